/* A column of values of one type. It is built by one thread, and frozen from the moment it is shared.
 *
 *   flat        the values themselves
 *   constant    `values` has one row, which every row repeats
 *   dictionary  row i is row codes[i] of `values`, which may hold repeats, NULLs and unused rows
 *
 * The children of a flat column, and `values`, are always flat. Every array is followed by PADDING_BYTES. Under a NULL
 * lies some valid value. Functions that return a Column give the caller a reference, and borrow their arguments. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/base/vec.h"
#include "engine/types/type.h"

typedef enum ColumnForm { FORM_FLAT, FORM_CONSTANT, FORM_DICTIONARY } ColumnForm;

typedef struct Column Column;
struct Column {
    RefCount refs;
    ColumnForm form;
    const Type *type;
    size_t rows;

    void *data;        /* Fixed-width values, or the bytes of strings. */
    uint64_t *offsets; /* Strings and arrays: row i spans offsets[i] to offsets[i + 1], and offsets[0] is 0. */
    uint8_t *nulls;    /* 1 for NULL, else 0. Present exactly when a flat column's type is nullable. */
    Column **children; /* One for each of type->children. */

    Column *values;
    uint32_t *codes;

    size_t row_capacity, byte_capacity;
    Column *lender;      /* Owns `data`, `offsets`, `codes` and `arenas` when this column only borrows them. */
    VEC(Arena *) arenas; /* What aggregate states point into. */
};

/* Some rows of a column, by number. */
typedef struct Selection {
    uint32_t *rows;
    size_t count;
} Selection;
void selection_release(Selection *selection);
Selection selection_of_nonzero(const uint8_t *flags, size_t rows);
/* The rows where a number column of any form is neither zero nor NULL. */
Selection selection_where(const Column *condition);

Column *column_retain(const Column *column);
void column_release(Column **column);
Column *column_give_to_arena(Column *column, Arena *arena); /* The arena takes over the caller's reference. */
size_t column_bytes(const Column *column);                  /* Memory held, arenas included. */

/* ---- Making columns ---- */

Column *column_new(const Type *type);                       /* Flat and empty. */
Column *column_new_reserved(const Type *type, size_t rows); /* The same, with room for that many rows. */
/* Flat, of a fixed-width type, with no NULLs. The caller fills in `data`. */
Column *column_new_fixed(const Type *type, size_t rows);
Column *column_new_constant(const Column *source, size_t row, size_t rows);
Column *column_new_defaults(const Type *type, size_t rows); /* A constant: zero, empty or NULL. */
/* Over flat `values`, whose type it has. The caller fills in `codes`. */
Column *column_new_dictionary(const Column *values, size_t rows);
/* An array or a map over `elements`. With NULL `offsets` the caller fills them in; else rows + 1 are copied. */
Column *column_new_array(const Type *type, const Column *elements, const uint64_t *offsets, size_t rows);
Column *column_new_tuple(const Type *type, Column *const *fields, size_t rows);
Column *column_from_literal(const Literal *literal); /* Flat, of one row. */

/* ---- Appending to a flat column that is not shared yet ---- */

void column_grow(Column *column, size_t extra_rows);
void column_grow_bytes(Column *column, size_t extra_bytes);
static inline void column_reserve(Column *column, size_t extra_rows) {
    if (UNLIKELY(column->row_capacity - column->rows < extra_rows)) column_grow(column, extra_rows);
}
/* Adds a row that is not NULL, and returns its number. */
static inline size_t column_add_row(Column *column) {
    column_reserve(column, 1);
    if (column->nulls) column->nulls[column->rows] = 0;
    return column->rows++;
}
/* Adds a fixed-width value and returns where the caller must write it. */
static inline void *column_append_slot(Column *column) {
    size_t row = column_add_row(column);
    return (char *)column->data + row * column->type->width;
}
/* Adds the low bytes of an integer, to any column with an integer layout of up to 8 bytes. */
static inline void column_append_integer(Column *column, uint64_t value) {
    memcpy(column_append_slot(column), &value, sizeof value); /* The excess falls on later rows or the padding. */
}
void column_append_float(Column *column, double value);
/* Returns room for the next string, which column_end_string then adds with its real size. */
static inline char *column_begin_string(Column *column, size_t max_bytes) {
    uint64_t used = column->offsets[column->rows];
    if (UNLIKELY(column->byte_capacity - used < max_bytes)) column_grow_bytes(column, max_bytes);
    return (char *)column->data + used;
}
static inline void column_end_string(Column *column, size_t bytes) {
    size_t row = column_add_row(column);
    column->offsets[row + 1] = column->offsets[row] + bytes;
}
static inline void column_append_string(Column *column, Str text) {
    char *room = column_begin_string(column, text.size);
    if (text.size) memcpy(room, text.data, text.size);
    column_end_string(column, text.size);
}
/* Adds the array, map or tuple whose contents were just appended to the children. */
static inline void column_end_nested(Column *column) {
    size_t row = column_add_row(column);
    if (column->offsets) column->offsets[row + 1] = column->children[0]->rows;
}
void column_append_defaults(Column *column, size_t count); /* NULLs if nullable. An enum's default is its first. */
/* `source` has any form and the same layout. It may differ in being nullable: a NULL that cannot be kept leaves the
 * value under it. */
void column_append_range(Column *column, const Column *source, size_t begin, size_t count);
void column_append_rows(Column *column, const Column *source, const uint32_t *rows, size_t count);
static inline void column_append_row(Column *column, const Column *source, size_t row) {
    column_append_range(column, source, row, 1);
}
void column_truncate(Column *column, size_t rows); /* Also undoes a half-appended nested row. */
void column_hold_arena(Column *column, Arena *arena);

/* ---- Deriving columns, from any form ---- */

Column *column_flatten(const Column *column);
Column *column_gather(const Column *column, const uint32_t *rows, size_t count); /* Keeps the form. */
Column *column_slice(const Column *column, size_t begin, size_t count);          /* Keeps the form. */
/* At least one piece. String dictionaries that are small beside their rows stay dictionaries. */
Column *column_concat(Column *const *pieces, size_t count);
/* The column with row rows[i] replaced by row i of `values`. */
Column *column_patch(const Column *column, Selection rows, const Column *values);
/* The same values under a type of the same layout and width, without copying them. NULLs stay if it is nullable. */
Column *column_retype(const Column *column, const Type *type);
/* A flat, nullable column that is NULL where `nulls` is 1 and where `column` was. */
Column *column_add_nulls(const Column *column, const uint8_t *nulls);

/* ---- Reading ---- */

/* Turns a row of a column of any form into a row of the flat column that is returned. */
static inline const Column *column_resolve(const Column *column, size_t *row) {
    if (column->form == FORM_FLAT) return column;
    *row = column->form == FORM_DICTIONARY ? column->codes[*row] : 0;
    return column->values;
}

/* These take flat columns. */
static inline bool column_is_null(const Column *column, size_t row) { return column->nulls && column->nulls[row]; }
static inline size_t column_length(const Column *column, size_t row) {
    return column->offsets[row + 1] - column->offsets[row];
}
static inline Str column_string(const Column *column, size_t row) {
    return (Str){(const char *)column->data + column->offsets[row], column_length(column, row)};
}
static inline const void *column_slot(const Column *column, size_t row) {
    return (const char *)column->data + row * column->type->width;
}
/* Any integer layout of up to 8 bytes, extended by its sign. A UInt64 keeps its bits. */
static inline int64_t column_integer(const Column *column, size_t row) {
    uint64_t bits;
    memcpy(&bits, column_slot(column, row), sizeof bits);
    unsigned spare = 64 - 8 * column->type->width;
    bits <<= spare;
    return column->type->layout == LAYOUT_SIGNED ? (int64_t)bits >> spare : (int64_t)(bits >> spare);
}
Int128 column_wide_integer(const Column *column, size_t row); /* Any integer layout, 16 bytes included. */
double column_float(const Column *column, size_t row);        /* Any number layout. A Decimal is not scaled. */

/* Kernels compute in 64 bits, a cache-sized strip at a time. Widening returns the column's own memory if it already has
 * that width, and else `strip`, filled. Narrowing writes into a column from column_new_fixed. */
enum { STRIP_ROWS = 1024 };
const uint64_t *column_widen_integers(const Column *column, size_t begin, size_t count, uint64_t *strip);
const double *column_widen_floats(const Column *column, size_t begin, size_t count, double *strip);
void column_narrow_integers(Column *column, size_t begin, size_t count, const uint64_t *strip);
void column_narrow_floats(Column *column, size_t begin, size_t count, const double *strip);
