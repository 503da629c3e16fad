/* Native: blocks of columns, matched by name and converted to the table's types. A block is taken whole or refused. */
#include "engine/functions/cast.h"
#include "ingest/binary.h"
#include "ingest/decoders.h"
#include "ingest/row_builder.h"

#include <inttypes.h>

typedef struct NativeDecoder {
    Decoder base;
    const Schema *schema;
    const TimeZone *zone;
    BatchList blocks, absences; /* In step. */
} NativeDecoder;

static bool read_uint64(Reader *in, uint64_t *value, Error *err) {
    reader_copy(in, value, sizeof *value);
    return binary_check_read(in, err);
}

static bool read_prefix(Reader *in, const Type *type, Error *err) {
    uint64_t version;
    if (type->low_cardinality || type->kind == TYPE_JSON) TRY(read_uint64(in, &version, err));
    if (type->low_cardinality && version != NATIVE_DICTIONARY_VERSION)
        return FAIL(err, ERR_INCORRECT_DATA, "LowCardinality has no version %" PRIu64, version);
    if (type->kind == TYPE_JSON && version != NATIVE_JSON_AS_STRING) {
        error_set(err, ERR_NOT_IMPLEMENTED, "JSON is read only as text");
        return WITH_HINT(err, "write the data with output_format_native_write_json_as_string = 1");
    }
    for (size_t i = 0; i < type->child_count; i++) TRY(read_prefix(in, type->children[i], err));
    return true;
}

static bool fill_codes(Column *column, Str indexes, size_t width, Error *err) {
    const Column *entries = column->values;
    size_t spelt_bytes = 0;
    for (size_t row = 0; row < column->rows; row++) {
        uint64_t index;
        memcpy(&index, indexes.data + row * width, sizeof index);
        index &= UINT64_MAX >> (64 - 8 * width);
        if (index >= entries->rows)
            return FAIL(err, ERR_INCORRECT_DATA, "index %" PRIu64 " is past a dictionary of %zu", index, entries->rows);
        column->codes[row] = (uint32_t)index;
        if (entries->offsets) spelt_bytes += column_length(entries, index);
    }
    return memory_admit(spelt_bytes, 1, err);
}

static bool read_dictionary(Reader *in, const Type *type, size_t rows, Column **out, Error *err) {
    enum { WIDTH_LOG2_MAX = 3 };
    static const uint8_t is_null = 1;
    uint64_t flags, size, count;
    TRY(read_uint64(in, &flags, err) && read_uint64(in, &size, err));
    if (flags - NATIVE_DICTIONARY_FLAGS > WIDTH_LOG2_MAX)
        return FAIL(err, ERR_INCORRECT_DATA, "a dictionary cannot have the flags %#" PRIx64, flags);
    AUTO(column) Column *entries = out ? column_new(type) : NULL;
    size_t null_entries = type->nullable && size, width = (size_t)1 << (flags - NATIVE_DICTIONARY_FLAGS);
    TRY(binary_read_scalars(in, type, null_entries, &is_null, entries, err));
    TRY(binary_read_scalars(in, type, size - null_entries, NULL, entries, err) && read_uint64(in, &count, err));
    if (count != rows) return FAIL(err, ERR_INCORRECT_DATA, "expected %zu indexes, but found %" PRIu64, rows, count);
    Str indexes = binary_read_items(in, rows, width);
    TRY(binary_check_read(in, err));
    if (out) *out = column_new_dictionary(entries, rows);
    return !out || fill_codes(*out, indexes, width, err);
}

static bool read_data(Reader *in, const Type *type, size_t rows, Column **out, Error *err);

static bool read_flat(Reader *in, const Type *type, size_t rows, Column **out, Error *err) {
    AUTO(column) Column *column = NULL;
    TRY(read_data(in, type, rows, out ? &column : NULL, err));
    if (out) *out = column_flatten(column);
    return true;
}

static bool read_arrays(Reader *in, const Type *type, size_t rows, Column **out, Error *err) {
    Str totals = binary_read_items(in, rows, sizeof(uint64_t));
    TRY(binary_check_read(in, err));
    uint64_t total = 0;
    for (size_t row = 0; row < rows; row++) {
        uint64_t previous = total;
        memcpy(&total, totals.data + row * sizeof total, sizeof total);
        if (total < previous) return FAIL(err, ERR_INCORRECT_DATA, "an array ends before it begins");
    }
    AUTO(column) Column *elements = NULL;
    TRY(read_flat(in, type->children[0], total, out ? &elements : NULL, err));
    if (!out) return true;
    *out = column_new_array(type, elements, NULL, rows);
    (*out)->offsets[0] = 0;
    memcpy((*out)->offsets + 1, totals.data, totals.size);
    return true;
}

static bool read_tuples(Reader *in, const Type *type, size_t rows, Column **out, Error *err) {
    AUTO(batch) Batch *fields = batch_new(type->child_count, rows);
    if (!type->child_count) reader_bytes(in, rows);
    TRY(binary_check_read(in, err));
    for (size_t i = 0; i < type->child_count; i++)
        TRY(read_flat(in, type->children[i], rows, out ? &fields->columns[i] : NULL, err));
    if (out) *out = column_new_tuple(type, fields->columns, rows);
    return true;
}

/* With NULL `out` the column is skipped. Otherwise the caller releases *out even after a failure. */
static bool read_data(Reader *in, const Type *type, size_t rows, Column **out, Error *err) {
    if (!rows) {
        if (out) *out = column_new(type);
        return true;
    }
    if (type->low_cardinality) return read_dictionary(in, type, rows, out, err);
    if (type->layout == LAYOUT_ARRAY) return read_arrays(in, type, rows, out, err);
    if (type->layout == LAYOUT_TUPLE) return read_tuples(in, type, rows, out, err);
    const uint8_t *nulls = type->nullable ? (const uint8_t *)reader_bytes(in, rows).data : NULL;
    TRY(binary_check_read(in, err));
    for (size_t row = 0; nulls && row < rows; row++)
        if (nulls[row] > 1) return FAIL(err, ERR_INCORRECT_DATA, "expected a flag of 0 or 1, but found %u", nulls[row]);
    if (out) *out = column_new(type);
    return binary_read_scalars(in, type, rows, nulls, out ? *out : NULL, err);
}

/* A NULL that the column cannot hold counts as left out, as in the text formats. */
static bool convert(NativeDecoder *decoder, const Column *given, const Type *type, Column **out, Column **absent,
                    Error *err) {
    if (given->type == type) {
        *out = column_retain(given);
        return true;
    }
    const Type *keeping_nulls = given->type->nullable ? type_nullable(type) : type;
    bool must_fit = type_is_integer(type) || type->kind == TYPE_DECIMAL;
    AUTO(column) Column *cast = NULL;
    TRY(cast_check(given->type, keeping_nulls, err) && memory_admit(given->rows, type->length, err));
    TRY(cast_column(given, keeping_nulls, must_fit ? CAST_ACCURATE : CAST_STORE, decoder->zone, &cast, err));
    if (keeping_nulls != type) {
        AUTO(column) Column *flat = column_flatten(cast);
        column_release(absent);
        *absent = column_new_fixed(type_of(TYPE_UINT8), flat->rows);
        memcpy((*absent)->data, flat->nulls, flat->rows);
    }
    return cast_column(cast, type, CAST_STORE, decoder->zone, out, err);
}

static size_t find_column(NativeDecoder *decoder, Str name, size_t rows) {
    VEC_EACH (field, decoder->schema)
        if (str_equal(str_from(field->name), name)) return (size_t)(field - decoder->schema->items);
    decoder->base.tallies.unknown_keys.count += rows;
    tally_add_name(&decoder->base.tallies.unknown_keys, name);
    return NOT_FOUND;
}

typedef struct Block {
    size_t rows;
    Batch *columns, *absent; /* NULL when the block is only being measured. */
} Block;

static void block_release(Block *block) {
    batch_release(&block->columns);
    batch_release(&block->absent);
}

static bool read_column(NativeDecoder *decoder, Reader *in, Str name, Block *block, Error *err) {
    const Type *type;
    TRY(binary_read_type(in, &type, err));
    if (!block->rows) return true;
    TRY(read_prefix(in, type, err));
    size_t index = decoder ? find_column(decoder, name, block->rows) : NOT_FOUND;
    if (index == NOT_FOUND) return read_data(in, type, block->rows, NULL, err);
    Column **place = &block->columns->columns[index];
    if (*place) return FAIL(err, ERR_DUPLICATE_COLUMN, "the block has it twice");
    AUTO(column) Column *given = NULL;
    return read_data(in, type, block->rows, &given, err) &&
           convert(decoder, given, decoder->schema->items[index].type, place, &block->absent->columns[index], err);
}

/* With a NULL decoder the block is skipped. */
static bool read_block(NativeDecoder *decoder, Reader *in, Block *block, Error *err) {
    uint64_t count = reader_varint(in);
    block->rows = reader_varint(in);
    TRY(binary_check_read(in, err));
    if (decoder) {
        block->columns = batch_new(decoder->schema->count, block->rows);
        block->absent = batch_new(decoder->schema->count, block->rows);
    }
    for (uint64_t i = 0; i < count; i++) {
        Str name = reader_sized(in);
        TRY(binary_check_read(in, err));
        TRY(read_column(decoder, in, name, block, err) || WITH_CONTEXT(err, "column %s", excerpt(name).text));
    }
    return true;
}

static Column *constant_flags(bool value, size_t rows) {
    AUTO(column) Column *flag = column_new(type_of(TYPE_UINT8));
    column_append_integer(flag, value);
    return column_new_constant(flag, 0, rows);
}

static bool keep_block(NativeDecoder *decoder, Block *block, Error *err) {
    const Schema *schema = decoder->schema;
    size_t missing = 0;
    for (size_t i = 0; i < schema->count; i++) missing += !block->columns->columns[i];
    if (missing == schema->count) return FAIL(err, ERR_INCORRECT_DATA, "it has none of the table's columns");
    for (size_t i = 0; i < schema->count; i++) {
        Column **column = &block->columns->columns[i], **absent = &block->absent->columns[i];
        if (!*absent) *absent = constant_flags(!*column, block->rows);
        if (*column) continue;
        *column = column_new_defaults(schema->items[i].type, block->rows);
        decoder->base.tallies.missing_keys.count += block->rows;
        tally_add_name(&decoder->base.tallies.missing_keys, str_from(schema->items[i].name));
    }
    decoder->base.rows += block->rows;
    VEC_PUSH(&decoder->blocks, TAKE(block->columns));
    VEC_PUSH(&decoder->absences, TAKE(block->absent));
    return true;
}

static bool decode(Decoder *base, Str bytes, Refusals refusals) {
    NativeDecoder *decoder = (NativeDecoder *)base;
    for (Reader in = {bytes}; in.rest.size;) {
        AUTO(block) Block block = {0};
        Str rest = in.rest;
        Error why;
        if (read_block(decoder, &in, &block, &why) && (!block.rows || keep_block(decoder, &block, &why))) continue;
        error_prepend(&why, "in the Native block that begins here");
        return refusals.refuse(refusals.context, rest, &why);
    }
    return true;
}

static Batch *join(BatchList *list, const Schema *schema) {
    Batch *joined = list->count ? batch_concat(list->items, list->count) : batch_new_empty(schema);
    batch_list_release(list);
    return joined;
}

static Batch *take(Decoder *base, Batch **absent) {
    NativeDecoder *decoder = (NativeDecoder *)base;
    Batch *rows = join(&decoder->blocks, decoder->schema);
    AUTO(batch) Batch *flags = join(&decoder->absences, decoder->schema);
    if (absent) *absent = batch_new(rows->column_count, rows->rows);
    for (size_t i = 0; absent && rows->rows && i < rows->column_count; i++) {
        AUTO(column) Column *flat = column_flatten(flags->columns[i]);
        if (memchr(flat->data, 1, flat->rows)) (*absent)->columns[i] = TAKE(flat);
    }
    base->rows = 0;
    return rows;
}

static void destroy(Decoder *base) {
    NativeDecoder *decoder = (NativeDecoder *)base;
    batch_list_release(&decoder->blocks);
    batch_list_release(&decoder->absences);
    memory_free(decoder);
}

bool native_open(const InputFormat *format, const DecodeOptions *options, Decoder **out, size_t *header_bytes,
                 Error *err) {
    NativeDecoder *decoder = NEW(NativeDecoder);
    *decoder = (NativeDecoder){.base = {.decode = decode, .take = take, .destroy = destroy},
                               .schema = options->schema,
                               .zone = options->settings->zone};
    *header_bytes = 0;
    *out = &decoder->base;
    return true;
}

size_t native_whole_rows(const InputFormat *format, const DecodeOptions *options, Str bytes) {
    Reader in = {bytes};
    size_t whole = 0;
    Error why;
    while (read_block(NULL, &in, &(Block){0}, &why)) whole = bytes.size - in.rest.size;
    return in.failed ? whole : bytes.size; /* More input cannot mend any other fault, which decoding will report. */
}
