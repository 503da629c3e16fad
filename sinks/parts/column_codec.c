#include "sinks/parts/column_codec.h"

#include "engine/aggregates/aggregate.h"
#include "engine/columns/batch.h"
#include "sinks/parts/float_codec.h"
#include "sinks/parts/string_codec.h"

/* ---- Encoding ---- */

static void encode_integers(const Column *flat, Buffer *out) {
    if (flat->type->width == sizeof(uint64_t)) {
        integers_encode(flat->data, flat->rows, out);
        return;
    }
    AUTO(memory) uint64_t *list = NEW_ARRAY(uint64_t, flat->rows);
    if (flat->type->width < sizeof(uint64_t)) {
        integers_encode(column_widen_integers(flat, 0, flat->rows, list), flat->rows, out);
        return;
    }
    for (size_t half = 0; half < 2; half++) {
        for (size_t row = 0; row < flat->rows; row++) list[row] = ((const uint64_t *)flat->data)[2 * row + half];
        integers_encode(list, flat->rows, out);
    }
}

size_t column_encode_states(const Column *states, size_t begin, size_t target_bytes, Buffer *out) {
    const Aggregate *aggregate = states->type->aggregate;
    AUTO(buffer) Buffer saved = {0};
    AUTO(vec) VEC(uint64_t) offsets = {0};
    VEC_PUSH(&offsets, 0);
    for (size_t next = begin; next < states->rows && saved.size < target_bytes; next++) {
        size_t row = next;
        const Column *flat = column_resolve(states, &row);
        aggregate->ops->save(aggregate, column_slot(flat, row), &saved);
        VEC_PUSH(&offsets, saved.size);
    }
    spans_encode(offsets.items, offsets.count - 1, out);
    buffer_append_str(out, buffer_str(&saved));
    return offsets.count - 1;
}

static void encode_values(const Column *column, Buffer *out) {
    const Type *type = column->type;
    if (type->layout == LAYOUT_STRING) {
        strings_encode(column, out);
        return;
    }
    AUTO(column) Column *flat = column_flatten(column);
    switch (type->layout) {
    case LAYOUT_FLOAT: floats_encode(flat->data, flat->rows, type->width, out); break;
    case LAYOUT_STATE: column_encode_states(flat, 0, SIZE_MAX, out); break;
    case LAYOUT_ARRAY: {
        AUTO(column) Column *elements = column_slice(flat->children[0], 0, flat->offsets[flat->rows]);
        spans_encode(flat->offsets, flat->rows, out);
        column_encode(elements, out);
        break;
    }
    case LAYOUT_TUPLE:
        for (size_t i = 0; i < type->child_count; i++) column_encode(flat->children[i], out);
        break;
    default: encode_integers(flat, out);
    }
}

void column_encode(const Column *column, Buffer *out) {
    if (!column->type->nullable) {
        encode_values(column, out);
        return;
    }
    AUTO(memory) uint32_t *nulls = NEW_ARRAY(uint32_t, column->rows);
    AUTO(selection) Selection present = {NEW_ARRAY(uint32_t, column->rows), 0};
    for (size_t i = 0; i < column->rows; i++) {
        size_t row = i;
        const Column *flat = column_resolve(column, &row);
        nulls[i] = flat->nulls[row];
        present.rows[present.count] = (uint32_t)i;
        present.count += !nulls[i];
    }
    buffer_append_varint(out, column->rows - present.count);
    if (present.count == column->rows) {
        encode_values(column, out);
        return;
    }
    integers_encode_codes(nulls, column->rows, 2, out);
    AUTO(column) Column *values = column_gather(column, present.rows, present.count);
    encode_values(values, out);
}

/* ---- Decoding ---- */

static bool well_formed(bool holds, Error *err) {
    return holds || FAIL(err, ERR_CORRUPTED_DATA, "an encoded column is cut short or malformed");
}

static bool decode_wide_integers(Reader *in, size_t count, const Selection *rows, Column *column) {
    AUTO(memory) uint64_t *list = NEW_ARRAY(uint64_t, column->rows);
    for (size_t half = 0; half < 2; half++) {
        TRY(integers_decode(in, count, rows, sizeof *list, list));
        for (size_t row = 0; row < column->rows; row++) ((uint64_t *)column->data)[2 * row + half] = list[row];
    }
    return true;
}

static bool decode_numbers(Reader *in, size_t count, const Selection *rows, Column *column) {
    size_t width = column->type->width;
    if (column->type->layout == LAYOUT_FLOAT) return floats_decode(in, count, rows, width, column->data);
    if (width > sizeof(uint64_t)) return decode_wide_integers(in, count, rows, column);
    return integers_decode(in, count, rows, width, column->data);
}

static bool decode_states(Reader *in, size_t count, const Selection *rows, Column *column, Error *err) {
    const Aggregate *aggregate = column->type->aggregate;
    AUTO(memory) uint64_t *offsets = NEW_ARRAY(uint64_t, count + 1);
    TRY(well_formed(spans_decode(in, count, offsets), err));
    Str saved = reader_bytes(in, offsets[count]);
    TRY(well_formed(!in->failed, err));
    AUTO(arena) Arena *arena = arena_new();
    for (size_t i = 0; i < column->rows; i++) {
        size_t row = selected_row(rows, i);
        Reader state = {str_slice(saved, offsets[row], offsets[row + 1])};
        void *slot = memset((char *)column->data + i * column->type->width, 0, column->type->width);
        TRY(aggregate->ops->load(aggregate, slot, arena, &state, err));
        TRY(well_formed(!state.failed && state.rest.size == 0, err));
    }
    column_hold_arena(column, arena);
    return true;
}

static bool decode_child(Reader *in, const Type *type, size_t count, const Selection *rows, Column **out, Error *err) {
    AUTO(column) Column *child = NULL;
    TRY(column_decode(in, type, count, rows, &child, err));
    *out = column_flatten(child);
    return true;
}

/* Returns the elements of the chosen arrays, and makes `offsets` describe those arrays alone. */
static Selection select_elements(uint64_t *offsets, const Selection *rows) {
    size_t total = 0;
    for (size_t i = 0; i < rows->count; i++) total += offsets[rows->rows[i] + 1] - offsets[rows->rows[i]];
    Selection elements = {NEW_ARRAY(uint32_t, total), 0};
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t begin = offsets[rows->rows[i]], end = offsets[rows->rows[i] + 1];
        offsets[i] = elements.count; /* The rows rise, so no later one looks here. */
        for (uint64_t element = begin; element < end; element++) elements.rows[elements.count++] = (uint32_t)element;
    }
    offsets[rows->count] = elements.count;
    return elements;
}

static bool decode_array(Reader *in, const Type *type, size_t count, const Selection *rows, Column **out, Error *err) {
    AUTO(memory) uint64_t *offsets = NEW_ARRAY(uint64_t, count + 1);
    TRY(well_formed(spans_decode(in, count, offsets) && offsets[count] <= UINT32_MAX, err));
    size_t element_count = offsets[count];
    /* A part's summary is decoded as the part is written, which must work when memory is at its limit. */
    if (element_count > BATCH_ROWS)
        TRY(memory_admit(element_count, MAX(type->children[0]->width, sizeof(uint64_t)), err));
    AUTO(selection) Selection chosen = rows ? select_elements(offsets, rows) : (Selection){0};
    AUTO(column) Column *elements = NULL;
    TRY(decode_child(in, type->children[0], element_count, rows ? &chosen : NULL, &elements, err));
    *out = column_new_array(type, elements, offsets, selected_count(rows, count));
    return true;
}

static bool decode_tuple(Reader *in, const Type *type, size_t count, const Selection *rows, Column **out, Error *err) {
    AUTO(batch) Batch *fields = batch_new(type->child_count, selected_count(rows, count));
    for (size_t i = 0; i < type->child_count; i++)
        TRY(decode_child(in, type->children[i], count, rows, &fields->columns[i], err));
    *out = column_new_tuple(type, fields->columns, fields->rows);
    return true;
}

static bool decode_values(Reader *in, const Type *type, size_t count, const Selection *rows, Column **out, Error *err) {
    if (type->layout == LAYOUT_ARRAY) return decode_array(in, type, count, rows, out, err);
    if (type->layout == LAYOUT_TUPLE) return decode_tuple(in, type, count, rows, out, err);
    if (type->layout == LAYOUT_STRING) {
        *out = strings_decode(in, type, count, rows);
        return well_formed(*out != NULL, err);
    }
    AUTO(column) Column *column = column_new_fixed(type, selected_count(rows, count));
    if (type->layout == LAYOUT_STATE)
        TRY(decode_states(in, count, rows, column, err));
    else
        TRY(well_formed(decode_numbers(in, count, rows, column), err));
    *out = TAKE(column);
    return true;
}

/* Puts NULLs back between `values`, which are the chosen rows that have none. A dictionary stays one. */
static Column *restore_nulls(const Column *values, const uint32_t *nulls, const Selection *rows, size_t row_count) {
    bool is_coded = values->form == FORM_DICTIONARY;
    const Column *source = is_coded ? values->values : values;
    AUTO(column) Column *pool = column_new(values->type);
    column_append_range(pool, source, 0, source->rows);
    column_append_defaults(pool, 1);
    AUTO(column) Column *column = column_new_dictionary(pool, row_count);
    for (uint32_t i = 0, next = 0; i < row_count; i++) {
        uint32_t is_null = nulls[selected_row(rows, i)];
        uint32_t code = is_coded ? values->codes[next] : next;
        column->codes[i] = is_null ? (uint32_t)source->rows : code;
        next += !is_null;
    }
    return is_coded ? TAKE(column) : column_flatten(column);
}

/* Numbers the chosen rows that are not NULL among all such rows. */
static Selection select_present(const uint32_t *nulls, const Selection *rows) {
    Selection present = {NEW_ARRAY(uint32_t, rows->count), 0};
    for (uint32_t i = 0, row = 0, rank = 0; i < rows->count; i++) {
        for (; row < rows->rows[i]; row++) rank += !nulls[row];
        if (!nulls[row]) present.rows[present.count++] = rank;
    }
    return present;
}

bool column_decode(Reader *in, const Type *type, size_t count, const Selection *rows, Column **out, Error *err) {
    uint64_t null_count = type->nullable ? reader_varint(in) : 0;
    if (null_count == 0) return decode_values(in, type, count, rows, out, err);
    AUTO(memory) uint32_t *nulls = NEW_ARRAY(uint32_t, count);
    TRY(well_formed(integers_decode_codes(in, count, NULL, 2, nulls), err));
    size_t flagged = 0;
    for (size_t row = 0; row < count; row++) flagged += nulls[row];
    TRY(well_formed(flagged == null_count, err));
    AUTO(selection) Selection present = rows ? select_present(nulls, rows) : (Selection){0};
    AUTO(column) Column *values = NULL;
    TRY(decode_values(in, type, count - null_count, rows ? &present : NULL, &values, err));
    *out = restore_nulls(values, nulls, rows, selected_count(rows, count));
    return true;
}
