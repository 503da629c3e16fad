/* Copying rows onto the end of a flat column. */
#include "engine/columns/column_internal.h"

TEMPLATE void gather_width(char *restrict to, const char *restrict from, size_t width, const uint32_t *rows,
                           size_t count) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * width, from + rows[i] * width, width);
}

void gather_values(void *to, const void *from, size_t width, const uint32_t *rows, size_t count) {
    switch (width) {
    case 1: gather_width(to, from, 1, rows, count); break;
    case 2: gather_width(to, from, 2, rows, count); break;
    case 4: gather_width(to, from, 4, rows, count); break;
    case 8: gather_width(to, from, 8, rows, count); break;
    case 16: gather_width(to, from, 16, rows, count); break;
    default: gather_width(to, from, width, rows, count);
    }
}

void column_hold_arena(Column *column, Arena *arena) {
    for (size_t i = column->arenas.count; i--;)
        if (column->arenas.items[i] == arena) return;
    VEC_PUSH(&column->arenas, arena_retain(arena));
}

static void hold_arenas_of(Column *column, const Column *source) {
    if (source->lender) source = source->lender;
    size_t held = column->arenas.count, wanted = source->arenas.count;
    if (!wanted) return;
    bool just_held =
        held >= wanted && !memcmp(column->arenas.items + held - wanted, source->arenas.items, wanted * sizeof(Arena *));
    if (!just_held)
        VEC_EACH (arena, &source->arenas) column_hold_arena(column, *arena);
}

static char *end_of_values(const Column *column) { return (char *)column->data + column->rows * column->type->width; }

/* A fixed size is one or two moves; the padding takes the excess. */
TEMPLATE void copy_strings(char *to, const Column *source, const uint32_t *rows, size_t count, size_t short_bytes) {
    const char *from = source->data;
    const uint64_t *offsets = source->offsets;
    for (size_t i = 0; i < count; i++) {
        size_t row = rows[i], begin = offsets[row], size = offsets[row + 1] - begin;
        if (LIKELY(size <= short_bytes))
            memcpy(to, from + begin, short_bytes);
        else
            memcpy(to, from + begin, size);
        to += size;
    }
}

static void append_strings(Column *column, const Column *source, const uint32_t *rows, size_t count) {
    enum { TINY_STRING_BYTES = 16, SHORT_STRING_BYTES = 32 };
    uint64_t *offsets = column->offsets + column->rows, end = offsets[0], size_bits = 0;
    const uint64_t *bounds = source->offsets;
    for (size_t i = 0; i < count; i++) {
        size_t row = rows[i], size = bounds[row + 1] - bounds[row];
        offsets[i + 1] = end += size;
        size_bits |= size;
    }
    char *to = column_begin_string(column, end - offsets[0]);
    if (size_bits < TINY_STRING_BYTES)
        copy_strings(to, source, rows, count, TINY_STRING_BYTES);
    else
        copy_strings(to, source, rows, count, SHORT_STRING_BYTES);
}

/* Short arrays are listed element by element and gathered together, which beats a call for each. */
static void append_arrays(Column *column, const Column *source, const uint32_t *rows, size_t count) {
    enum { SHORT_ARRAY_LENGTH = 16 };
    Column *elements = column->children[0];
    uint64_t *offsets = column->offsets + column->rows;
    uint32_t listed[STRIP_ROWS];
    size_t listed_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t begin = source->offsets[rows[i]], length = column_length(source, rows[i]);
        bool is_short = length <= SHORT_ARRAY_LENGTH && begin + length <= UINT32_MAX;
        if (!is_short || listed_count + length > STRIP_ROWS) {
            column_append_rows(elements, source->children[0], listed, listed_count);
            listed_count = 0;
        }
        if (is_short)
            for (size_t j = 0; j < length; j++) listed[listed_count++] = (uint32_t)(begin + j);
        else
            column_append_range(elements, source->children[0], begin, length);
        offsets[i + 1] = offsets[i] + length;
    }
    column_append_rows(elements, source->children[0], listed, listed_count);
}

static void append_flat_rows(Column *column, const Column *source, const uint32_t *rows, size_t count) {
    column_reserve(column, count);
    if (column->nulls && source->nulls) gather_values(column->nulls + column->rows, source->nulls, 1, rows, count);
    if (column->nulls && !source->nulls) memset(column->nulls + column->rows, 0, count);
    switch (column->type->layout) {
    case LAYOUT_STRING: append_strings(column, source, rows, count); break;
    case LAYOUT_ARRAY: append_arrays(column, source, rows, count); break;
    case LAYOUT_TUPLE:
        for (size_t i = 0; i < column->type->child_count; i++)
            append_flat_rows(column->children[i], source->children[i], rows, count);
        break;
    case LAYOUT_STATE: hold_arenas_of(column, source); /* fallthrough */
    default: gather_values(end_of_values(column), source->data, column->type->width, rows, count);
    }
    column->rows += count;
}

static void append_repeats(Column *column, const Column *one_row, size_t count) {
    static const uint32_t first_row[STRIP_ROWS];
    column_reserve(column, count);
    if (column->type->width == 1 && column->type->layout <= LAYOUT_SIGNED && !column->nulls) {
        memset(end_of_values(column), *(const uint8_t *)one_row->data, count);
        column->rows += count;
        return;
    }
    for (size_t done = 0; done < count; done += STRIP_ROWS)
        append_flat_rows(column, one_row, first_row, MIN(count - done, (size_t)STRIP_ROWS));
}

static void assert_same_layout(const Column *column, const Column *source) {
    ASSERT(column->type->layout == source->type->layout && column->type->width == source->type->width);
}

void column_append_rows(Column *column, const Column *source, const uint32_t *rows, size_t count) {
    if (!count) return;
    assert_same_layout(column, source);
    switch (source->form) {
    case FORM_FLAT: append_flat_rows(column, source, rows, count); break;
    case FORM_CONSTANT: append_repeats(column, source->values, count); break;
    case FORM_DICTIONARY:
        column_reserve(column, count);
        for (size_t done = 0; done < count; done += STRIP_ROWS) {
            uint32_t codes[STRIP_ROWS];
            size_t strip = MIN(count - done, (size_t)STRIP_ROWS);
            gather_values(codes, source->codes, sizeof *codes, rows + done, strip);
            append_flat_rows(column, source->values, codes, strip);
        }
    }
}

static void append_flat_range(Column *column, const Column *source, size_t begin, size_t count) {
    column_reserve(column, count);
    if (column->nulls && source->nulls) memcpy(column->nulls + column->rows, source->nulls + begin, count);
    if (column->nulls && !source->nulls) memset(column->nulls + column->rows, 0, count);
    size_t inner_begin = begin, inner_count = count;
    if (column->offsets) {
        inner_begin = source->offsets[begin];
        inner_count = source->offsets[begin + count] - inner_begin;
        uint64_t *offsets = column->offsets + column->rows, shift = offsets[0] - inner_begin;
        for (size_t i = 1; i <= count; i++) offsets[i] = source->offsets[begin + i] + shift;
    }
    if (column->type->layout == LAYOUT_STRING) {
        char *room = column_begin_string(column, inner_count);
        memcpy(room, (const char *)source->data + inner_begin, inner_count);
    } else if (type_is_fixed_width(column->type)) {
        memcpy(end_of_values(column), column_slot(source, begin), count * column->type->width);
    }
    if (column->type->layout == LAYOUT_STATE) hold_arenas_of(column, source);
    for (size_t i = 0; i < column->type->child_count; i++)
        append_flat_range(column->children[i], source->children[i], inner_begin, inner_count);
    column->rows += count;
}

void column_append_range(Column *column, const Column *source, size_t begin, size_t count) {
    if (!count) return;
    assert_same_layout(column, source);
    switch (source->form) {
    case FORM_FLAT: append_flat_range(column, source, begin, count); break;
    case FORM_CONSTANT: append_repeats(column, source->values, count); break;
    case FORM_DICTIONARY: append_flat_rows(column, source->values, source->codes + begin, count);
    }
}

static void append_default_strings(Column *column, size_t count) {
    Str empty = column->type->kind == TYPE_JSON ? STR("{}") : STR("");
    size_t length = column->type->kind == TYPE_FIXED_STRING ? column->type->length : empty.size;
    char *room = memset(column_begin_string(column, length * count), 0, length * count);
    uint64_t *offsets = column->offsets + column->rows;
    for (size_t i = 0; i < count; i++) {
        memcpy(room + i * length, empty.data, empty.size);
        offsets[i + 1] = offsets[i] + length;
    }
}

void column_append_defaults(Column *column, size_t count) {
    const Type *type = column->type;
    column_reserve(column, count);
    if (column->nulls) memset(column->nulls + column->rows, 1, count);
    switch (type->layout) {
    case LAYOUT_STRING: append_default_strings(column, count); break;
    case LAYOUT_ARRAY:
        for (size_t i = 1; i <= count; i++) column->offsets[column->rows + i] = column->offsets[column->rows];
        break;
    case LAYOUT_TUPLE:
        for (size_t i = 0; i < type->child_count; i++) column_append_defaults(column->children[i], count);
        break;
    default: memset(end_of_values(column), 0, count * type->width);
    }
    for (size_t i = 0; type->kind == TYPE_ENUM && i < count; i++)
        memcpy(end_of_values(column) + i * type->width, &type->members[0].value, type->width);
    column->rows += count;
}

void column_append_float(Column *column, double value) {
    if (column->type->width == sizeof(float))
        *(float *)column_append_slot(column) = (float)value;
    else
        *(double *)column_append_slot(column) = value;
}

void column_truncate(Column *column, size_t rows) {
    ASSERT(rows <= column->rows);
    column->rows = rows;
    for (size_t i = 0; column->children && i < column->type->child_count; i++)
        column_truncate(column->children[i], column->offsets ? column->offsets[rows] : rows);
}
