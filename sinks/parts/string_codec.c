#include "sinks/parts/string_codec.h"

#include "engine/columns/key_table.h"

enum {
    PROBE_ROWS = 512,     /* Looked up first, to give up early on strings that never repeat. */
    PROBE_REPEATS = 16,   /* As many as 8,192 values drawn evenly would show in a probe. */
    SPARSE_DICTIONARY = 8 /* A dictionary this many times longer than its column is not worth walking. */
};

typedef struct Dictionary {
    Column *values; /* Distinct, and all used. */
    uint32_t *codes;
} Dictionary;

static void dictionary_release(Dictionary *dictionary) {
    column_release(&dictionary->values);
    memory_release(&dictionary->codes);
}

static bool number_rows(KeyTable *table, const Column *column, size_t begin, size_t count, uint32_t *codes) {
    AUTO(column) Column *keys = column_slice(column, begin, count);
    Error ignored; /* Writing parts is how memory is freed, so it must go on without a dictionary. */
    return key_table_insert(table, &keys, count, codes + begin, &ignored);
}

static bool find_dictionary(const Column *flat, Dictionary *dictionary) {
    AUTO(key_table) KeyTable *table = key_table_new(&flat->type, 1);
    size_t probed = MIN(flat->rows, PROBE_ROWS);
    TRY(number_rows(table, flat, 0, probed, dictionary->codes));
    if (probed < flat->rows) {
        TRY(key_table_count(table) + PROBE_REPEATS <= probed);
        TRY(number_rows(table, flat, probed, flat->rows - probed, dictionary->codes));
    }
    dictionary->values = column_retain(key_table_keys(table)->columns[0]);
    return true;
}

KERNEL void translate(const uint32_t *codes, size_t count, const uint32_t *table, uint32_t *restrict out) {
    for (size_t i = 0; i < count; i++) out[i] = table[codes[i]];
}

/* Drops the unused and repeated values of a column in dictionary form, looking at each string once. */
static bool prune_dictionary(const Column *column, Dictionary *dictionary) {
    const Column *values = column->values;
    const uint32_t *codes = column->codes;
    AUTO(memory) uint8_t *is_used = NEW_ZEROED_ARRAY(uint8_t, values->rows);
    for (size_t row = 0, rows = column->rows; row < rows; row++) is_used[codes[row]] = 1;
    AUTO(selection) Selection used = selection_of_nonzero(is_used, values->rows);
    AUTO(column) Column *used_values = column_gather(values, used.rows, used.count);

    AUTO(key_table) KeyTable *table = key_table_new(&values->type, 1);
    AUTO(memory) uint32_t *numbers = NEW_ARRAY(uint32_t, used.count);
    TRY(number_rows(table, used_values, 0, used.count, numbers));
    AUTO(memory) uint32_t *new_codes = NEW_ARRAY(uint32_t, values->rows);
    for (size_t i = 0; i < used.count; i++) new_codes[used.rows[i]] = numbers[i];
    translate(codes, column->rows, new_codes, dictionary->codes);
    dictionary->values = column_retain(key_table_keys(table)->columns[0]);
    return true;
}

static bool make_dictionary(const Column *column, Dictionary *dictionary) {
    dictionary->codes = NEW_ARRAY(uint32_t, column->rows);
    if (column->form == FORM_CONSTANT) {
        memset(dictionary->codes, 0, column->rows * sizeof *dictionary->codes);
        dictionary->values = column_retain(column->values);
        return true;
    }
    if (column->form == FORM_DICTIONARY && column->values->rows / SPARSE_DICTIONARY <= column->rows)
        return prune_dictionary(column, dictionary);
    AUTO(column) Column *flat = column_flatten(column);
    return find_dictionary(flat, dictionary);
}

static void encode_flat(const Column *flat, Buffer *out) {
    spans_encode(flat->offsets, flat->rows, out);
    buffer_append(out, flat->data, flat->offsets[flat->rows]);
}

void strings_encode(const Column *column, Buffer *out) {
    AUTO(dictionary) Dictionary dictionary = {0};
    if (column->rows && make_dictionary(column, &dictionary) && dictionary.values->rows <= column->rows * 2 / 3) {
        buffer_append_varint(out, dictionary.values->rows);
        encode_flat(dictionary.values, out);
        integers_encode_codes(dictionary.codes, column->rows, dictionary.values->rows, out);
        return;
    }
    AUTO(column) Column *flat = column_flatten(column);
    buffer_append_varint(out, 0);
    encode_flat(flat, out);
}

static Column *decode_flat(Reader *in, const Type *type, size_t count, const Selection *rows) {
    AUTO(memory) uint64_t *offsets = NEW_ARRAY(uint64_t, count + 1);
    if (!spans_decode(in, count, offsets)) return NULL;
    Str bytes = reader_bytes(in, offsets[count]);
    if (in->failed) return NULL;
    Column *column = column_new(type);
    column_reserve(column, selected_count(rows, count));
    if (rows) {
        for (size_t i = 0; i < rows->count; i++)
            column_append_string(column, str_slice(bytes, offsets[rows->rows[i]], offsets[rows->rows[i] + 1]));
    } else if (count) {
        if (bytes.size) memcpy(column_begin_string(column, bytes.size), bytes.data, bytes.size);
        memcpy(column->offsets, offsets, (count + 1) * sizeof *offsets);
        if (column->nulls) memset(column->nulls, 0, count);
        column->rows = count;
    }
    return column;
}

Column *strings_decode(Reader *in, const Type *type, size_t count, const Selection *rows) {
    uint64_t distinct = reader_varint(in);
    if (distinct == 0) return decode_flat(in, type, count, rows);
    AUTO(column) Column *values = distinct <= count ? decode_flat(in, type, distinct, NULL) : NULL;
    if (!values) return NULL;
    AUTO(column) Column *column = column_new_dictionary(values, selected_count(rows, count));
    if (!integers_decode_codes(in, count, rows, distinct, column->codes)) return NULL;
    /* Callers work once per value of a dictionary, which is a loss when the rows are fewer. */
    return column->rows < distinct ? column_flatten(column) : TAKE(column);
}
