/* Formats that put each row, as it stands, in one column: JSONAsString and LineAsString. */
#include "ingest/decoders.h"
#include "ingest/json_decoder.h"

static const char *read_whole_object(JsonDecoder *decoder, const char *at, const char *end) {
    row_claim(&decoder->builder, decoder->builder.slots);
    return json_read_any_value(decoder, decoder->builder.slots, at);
}

static bool decode_objects(Decoder *decoder, Str bytes, Refusals refusals) {
    return json_decode_rows((JsonDecoder *)decoder, bytes, refusals, '{', read_whole_object);
}

static bool decode_lines(Decoder *decoder, Str bytes, Refusals refusals) {
    RowBuilder *builder = (RowBuilder *)decoder;
    bytes = without_byte_order_mark(bytes);
    for (const char *at = bytes.data, *end = at + bytes.size, *stop; at < end; at = stop + 1) {
        stop = lanes_find(at, end, '\n', '\n', '\n');
        Str line = {at, (size_t)(stop - at) - (stop > at && stop[-1] == '\r')};
        row_begin(builder);
        row_claim(builder, builder->slots);
        if (builder->slots->kind != SLOT_UNWANTED) slot_put_string(builder->slots, decoder->rows, line);
        row_commit(builder, at, stop + (stop < end));
    }
    return true;
}

static void destroy(Decoder *decoder) {
    row_builder_release((RowBuilder *)decoder);
    memory_free(decoder);
}

static bool open_single(const InputFormat *format, const DecodeOptions *options, bool is_json, Decoder **out,
                        Error *err) {
    TypeKind kind = options->schema->count == 1 ? options->schema->items[0].type->kind : TYPE_NOTHING;
    if (kind != TYPE_STRING && !(is_json && kind == TYPE_JSON))
        return FAIL(err, ERR_BAD_ARGUMENTS, "the format %s needs exactly one column, of type String%s", format->name,
                    is_json ? " or JSON" : "");
    TRY(input_check_is_text(options->head, err));
    RowBuilder *builder = is_json ? &NEW(JsonDecoder)->builder : NEW(RowBuilder);
    builder->base = (Decoder){.decode = is_json ? decode_objects : decode_lines, .destroy = destroy};
    row_builder_init(builder, options);
    *out = &builder->base;
    return true;
}

bool json_as_string_open(const InputFormat *format, const DecodeOptions *options, Decoder **out, size_t *header_bytes,
                         Error *err) {
    *header_bytes = 0;
    return open_single(format, options, true, out, err);
}

bool lines_open(const InputFormat *format, const DecodeOptions *options, Decoder **out, size_t *header_bytes,
                Error *err) {
    *header_bytes = 0;
    return open_single(format, options, false, out, err);
}
