/* Making columns, growing them and freeing them. */
#include "engine/columns/column.h"

#include "engine/columns/column_internal.h"

Column *column_new_shell(const Type *type, ColumnForm form, size_t rows) {
    size_t child_count = form == FORM_FLAT ? type->child_count : 0;
    Column *column = memory_alloc_zeroed(sizeof(Column) + child_count * sizeof(Column *));
    column->refs = 1;
    column->form = form;
    column->type = type;
    column->rows = rows;
    if (child_count) column->children = (Column **)(column + 1);
    return column;
}

static void set_row_capacity(Column *column, size_t rows) {
    const Type *type = column->type;
    column->row_capacity = rows;
    if (type->nullable) column->nulls = memory_resize(column->nulls, rows + PADDING_BYTES);
    if (type_is_fixed_width(type)) {
        column->data = memory_resize(column->data, rows * type->width + PADDING_BYTES);
    } else if (type->layout != LAYOUT_TUPLE) {
        column->offsets = memory_resize(column->offsets, (rows + 1) * sizeof(uint64_t) + PADDING_BYTES);
        column->offsets[0] = 0;
    }
}

Column *column_new_reserved(const Type *type, size_t rows) {
    Column *column = column_new_shell(type, FORM_FLAT, 0);
    set_row_capacity(column, rows);
    if (type->layout == LAYOUT_STRING) column->data = memory_alloc(PADDING_BYTES);
    for (size_t i = 0; i < type->child_count; i++) column->children[i] = column_new_reserved(type->children[i], rows);
    return column;
}

Column *column_new(const Type *type) { return column_new_reserved(type, 1); }

Column *column_new_fixed(const Type *type, size_t rows) {
    ASSERT(type_is_fixed_width(type));
    Column *column = column_new_reserved(type, rows);
    column->rows = rows;
    if (column->nulls) memset(column->nulls, 0, rows);
    return column;
}

Column *column_new_constant(const Column *source, size_t row, size_t rows) {
    source = column_resolve(source, &row);
    Column *column = column_new_shell(source->type, FORM_CONSTANT, rows);
    column->values = column_slice(source, row, 1);
    return column;
}

Column *column_new_defaults(const Type *type, size_t rows) {
    Column *column = column_new_shell(type, FORM_CONSTANT, rows);
    column->values = column_new(type);
    column_append_defaults(column->values, 1);
    return column;
}

Column *column_new_dictionary(const Column *values, size_t rows) {
    ASSERT(values->form == FORM_FLAT);
    Column *column = column_new_shell(values->type, FORM_DICTIONARY, rows);
    column->values = column_retain(values);
    column->codes = NEW_ARRAY(uint32_t, rows);
    column->row_capacity = rows;
    return column;
}

static Column *new_nested(const Type *type, Column *const *children, size_t rows) {
    Column *column = column_new_shell(type, FORM_FLAT, rows);
    set_row_capacity(column, rows);
    if (column->nulls) memset(column->nulls, 0, rows);
    for (size_t i = 0; i < type->child_count; i++) {
        AUTO(column) Column *flat = column_flatten(children[i]);
        column->children[i] = column_retype(flat, type->children[i]);
    }
    return column;
}

Column *column_new_array(const Type *type, const Column *elements, const uint64_t *offsets, size_t rows) {
    Column *column = new_nested(type, (Column *const *)&elements, rows);
    if (offsets) memcpy(column->offsets, offsets, (rows + 1) * sizeof *offsets);
    return column;
}

Column *column_new_tuple(const Type *type, Column *const *fields, size_t rows) {
    return new_nested(type, fields, rows);
}

Column *column_from_literal(const Literal *literal) {
    Column *column = column_new(type_of_literal(literal));
    switch (literal->kind) {
    case LITERAL_NULL: column_append_defaults(column, 1); break;
    case LITERAL_FLOAT: column_append_float(column, literal->float_value); break;
    case LITERAL_STRING: column_append_string(column, literal->text); break;
    default: column_append_integer(column, literal->unsigned_value);
    }
    return column;
}

void column_grow(Column *column, size_t extra_rows) {
    ASSERT(column->form == FORM_FLAT && !column->lender);
    size_t doubled = MAX(column->row_capacity * 2, 16);
    set_row_capacity(column, MAX(column->rows + extra_rows, doubled));
}

void column_grow_bytes(Column *column, size_t extra_bytes) {
    ASSERT(!column->lender);
    size_t doubled = MAX(column->byte_capacity * 2, 64);
    column->byte_capacity = MAX(column->offsets[column->rows] + extra_bytes, doubled);
    column->data = memory_resize(column->data, column->byte_capacity + PADDING_BYTES);
}

Column *column_retain(const Column *column) {
    ref_retain(&((Column *)column)->refs);
    return (Column *)column;
}

void column_release(Column **column) {
    Column *dying = TAKE(*column);
    if (!dying || !ref_drop(&dying->refs)) return;
    if (!dying->lender) {
        memory_free(dying->data);
        memory_free(dying->offsets);
        memory_free(dying->codes);
    }
    memory_free(dying->nulls);
    for (size_t i = 0; dying->children && i < dying->type->child_count; i++) column_release(&dying->children[i]);
    column_release(&dying->values);
    column_release(&dying->lender);
    VEC_EACH (arena, &dying->arenas) arena_release(arena);
    vec_release(&dying->arenas);
    memory_free(dying);
}

static void release_column(void *column) { column_release((Column **)&column); }

Column *column_give_to_arena(Column *column, Arena *arena) {
    arena_defer(arena, release_column, column);
    return column;
}

size_t column_bytes(const Column *column) {
    if (column->lender) return sizeof *column + column_bytes(column->lender);
    size_t row_bytes = (column->nulls ? 1 : 0) + (column->offsets ? sizeof(uint64_t) : 0) +
                       (column->codes ? sizeof(uint32_t) : 0) + (column->data ? column->type->width : 0);
    size_t bytes = sizeof *column + column->row_capacity * row_bytes + column->byte_capacity;
    if (column->values) bytes += column_bytes(column->values);
    for (size_t i = 0; column->children && i < column->type->child_count; i++)
        bytes += column_bytes(column->children[i]);
    VEC_EACH (arena, &column->arenas) bytes += arena_bytes(*arena);
    return bytes;
}
