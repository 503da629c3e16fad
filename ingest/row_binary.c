/* RowBinary: alone, after a header, or with a flag before each value that asks for the column's default. */
#include "ingest/binary.h"
#include "ingest/decoders.h"
#include "ingest/header.h"

typedef struct RowBinaryDecoder {
    RowBuilder builder;
    intptr_t variant;
    bool messages_have_headers, reads_json;
    FieldMap fields;
    VEC(const Type *) types; /* Of each field. */
} RowBinaryDecoder;

static bool read_flag(Reader *in, bool *flag, Error *err) {
    Str byte = reader_bytes(in, 1);
    TRY(binary_check_read(in, err));
    *flag = byte.data[0];
    return (uint8_t)byte.data[0] <= 1 ||
           FAIL(err, ERR_INCORRECT_DATA, "expected a flag of 0 or 1, but found %u", (uint8_t)byte.data[0]);
}

static bool read_value(RowBinaryDecoder *decoder, Reader *in, const Type *type, Column *out);

/* What follows the flag of a Nullable. With NULL `out` it is skipped. */
static bool read_present(RowBinaryDecoder *decoder, Reader *in, const Type *type, Column *out) {
    Error *why = &decoder->builder.why;
    if (type->kind == TYPE_JSON && !decoder->reads_json) {
        error_set(why, ERR_NOT_IMPLEMENTED, "JSON is read only as text");
        return WITH_HINT(why, "send it as a string, and set input_format_binary_read_json_as_string = 1");
    }
    if (type->layout < LAYOUT_ARRAY) return binary_read_scalars(in, type, 1, NULL, out, why);
    bool is_array = type->layout == LAYOUT_ARRAY;
    uint64_t count = is_array ? reader_varint(in) : type->child_count;
    TRY(binary_check_read(in, why));
    for (uint64_t i = 0; i < count; i++) {
        size_t child = is_array ? 0 : i, before = in->rest.size;
        TRY(read_value(decoder, in, type->children[child], out ? out->children[child] : NULL));
        if (is_array && in->rest.size == before)
            return FAIL(why, ERR_NOT_IMPLEMENTED, "an array's elements must take at least a byte each");
    }
    if (out) column_end_nested(out);
    return true;
}

static bool read_value(RowBinaryDecoder *decoder, Reader *in, const Type *type, Column *out) {
    bool is_null = false;
    if (type->nullable) TRY(read_flag(in, &is_null, &decoder->builder.why));
    if (is_null && out) column_append_defaults(out, 1);
    return is_null || read_present(decoder, in, type, out);
}

/* With a NULL slot the value is skipped. */
static bool read_field(RowBinaryDecoder *decoder, Reader *in, const Type *type, Slot *slot) {
    RowBuilder *builder = &decoder->builder;
    bool is_default = false, is_null = false;
    if (decoder->variant & INPUT_WITH_DEFAULTS) TRY(read_flag(in, &is_default, &builder->why));
    if (is_default) return true;
    if (slot) row_claim(builder, slot);
    if (!slot || slot->kind == SLOT_UNWANTED) return read_value(decoder, in, type, NULL);
    if (type->nullable) TRY(read_flag(in, &is_null, &builder->why));
    if (is_null) {
        row_put_null(builder, slot);
        return true;
    }
    if (!slot_is_string(slot)) return read_present(decoder, in, type, slot_open(slot, builder->base.rows));
    Str text = reader_sized(in);
    slot_put_string(slot, builder->base.rows, text);
    return binary_check_read(in, &builder->why);
}

static bool read_row(RowBinaryDecoder *decoder, Reader *in, bool keeps) {
    RowBuilder *builder = &decoder->builder;
    size_t before = in->rest.size;
    for (size_t i = 0; i < decoder->fields.count; i++) {
        Slot *slot = decoder->fields.items[i];
        builder->skipped += !slot;
        if (!read_field(decoder, in, decoder->types.items[i], keeps ? slot : NULL))
            return slot && row_blame(builder, slot);
    }
    return in->rest.size < before || FAIL(&builder->why, ERR_INCORRECT_DATA, "these columns take no bytes");
}

static bool read_field_type(RowBinaryDecoder *decoder, Reader *in, const Slot *slot, Str name) {
    Error *why = &decoder->builder.why;
    const Type *type = slot ? slot->field.type : NULL, *given = type;
    if (decoder->variant & INPUT_WITH_TYPES) TRY(binary_read_type(in, &given, why));
    if (!given)
        return FAIL(why, ERR_INCORRECT_DATA, "the header's %s is no column, and cannot be skipped without its type",
                    excerpt(name).text);
    if (type && type_without_low_cardinality(given) != type_without_low_cardinality(type))
        return FAIL(why, ERR_INCORRECT_DATA, "the header gives column %s the type %s, but it is %s", excerpt(name).text,
                    given->name, type->name);
    VEC_PUSH(&decoder->types, given);
    return true;
}

static bool read_header(RowBinaryDecoder *decoder, Reader *in) {
    RowBuilder *builder = &decoder->builder;
    if (!(decoder->variant & INPUT_WITH_NAMES) || !in->rest.size) return true;
    AUTO(column) Column *names = column_new(type_of(TYPE_STRING));
    uint64_t count = reader_varint(in);
    TRY(binary_check_read(in, &builder->why) &&
        binary_read_scalars(in, names->type, count, NULL, names, &builder->why));
    TRY(field_map_by_names(&decoder->fields, builder, names));
    decoder->types.count = 0;
    for (size_t i = 0; i < count; i++)
        TRY(read_field_type(decoder, in, decoder->fields.items[i], column_string(names, i)));
    return true;
}

static bool decode(Decoder *base, Str bytes, Refusals refusals) {
    RowBinaryDecoder *decoder = (RowBinaryDecoder *)base;
    RowBuilder *builder = &decoder->builder;
    Reader in = {bytes};
    base->header_bytes = 0;
    if (decoder->messages_have_headers && !read_header(decoder, &in))
        return refusals.refuse(refusals.context, bytes, &builder->why);
    base->header_bytes = bytes.size - in.rest.size;
    while (in.rest.size) {
        Str rest = in.rest;
        row_begin(builder);
        if (read_row(decoder, &in, true)) {
            row_commit(builder, rest.data, rest.data + (rest.size - in.rest.size));
            continue;
        }
        /* A bad value costs its row; bad structure costs all that follows, where no row's start can be found. */
        Error why = builder->why;
        in = (Reader){rest};
        if (!read_row(decoder, &in, false)) in.rest.size = 0;
        builder->why = why;
        TRY(row_refuse(builder, str_slice(rest, 0, rest.size - in.rest.size), refusals));
    }
    return true;
}

static void destroy(Decoder *base) {
    RowBinaryDecoder *decoder = (RowBinaryDecoder *)base;
    row_builder_release(&decoder->builder);
    vec_release(&decoder->fields);
    vec_release(&decoder->types);
    memory_free(decoder);
}

static Decoder *decoder_new(const InputFormat *format, const DecodeOptions *options) {
    RowBinaryDecoder *decoder = NEW(RowBinaryDecoder);
    decoder->builder.base = (Decoder){.decode = decode, .destroy = destroy};
    decoder->variant = format->variant;
    decoder->messages_have_headers = !options->head.size;
    decoder->reads_json = options->settings->input_format_binary_read_json_as_string;
    row_builder_init(&decoder->builder, options);
    field_map_in_order(&decoder->fields, &decoder->builder);
    VEC_EACH (field, options->schema) VEC_PUSH(&decoder->types, field->type);
    return &decoder->builder.base;
}

bool row_binary_open(const InputFormat *format, const DecodeOptions *options, Decoder **out, size_t *header_bytes,
                     Error *err) {
    if (!(format->variant & INPUT_WITH_TYPES)) /* Otherwise the header's types are checked. */
        VEC_EACH (field, options->schema) TRY(binary_check_type(field->type, err));
    AUTO(decoder) Decoder *decoder = decoder_new(format, options);
    Reader in = {options->head};
    if (!read_header((RowBinaryDecoder *)decoder, &in)) {
        *err = ((RowBuilder *)decoder)->why;
        return WITH_CONTEXT(err, "the header of %s", format->name);
    }
    *header_bytes = options->head.size - in.rest.size;
    *out = TAKE(decoder);
    return true;
}

size_t row_binary_whole_rows(const InputFormat *format, const DecodeOptions *options, Str bytes) {
    VEC_EACH (field, options->schema)
        if (type_holds_states(field->type) && !(format->variant & INPUT_WITH_TYPES)) return bytes.size;
    AUTO(decoder) Decoder *base = decoder_new(format, options);
    RowBinaryDecoder *decoder = (RowBinaryDecoder *)base;
    Reader in = {bytes}, head = {options->head};
    size_t whole = 0;
    if (read_header(decoder, options->head.size ? &head : &in))
        while (read_row(decoder, &in, false)) whole = bytes.size - in.rest.size;
    return in.failed ? whole : bytes.size; /* More input cannot mend any other fault, which decoding will report. */
}
