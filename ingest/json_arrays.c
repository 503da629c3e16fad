/* JSONCompactEachRow, with or without a header: each row is an array of values. */
#include "ingest/decoders.h"
#include "ingest/header.h"
#include "ingest/json_decoder.h"

typedef struct ArrayDecoder {
    JsonDecoder json;
    FieldMap fields;
    intptr_t variant;
    bool messages_have_headers;
} ArrayDecoder;

static const char *refuse_length(ArrayDecoder *decoder, const char *start) {
    const char *stop = json_scan_value(&decoder->json.scanner, start);
    if (stop)
        refuse_field_count(&decoder->json.builder, decoder->fields.count,
                           json_length((Str){start, (size_t)(stop - start)}));
    return NULL;
}

TEMPLATE const char *read_array(JsonDecoder *json, const char *start, const char *end) {
    ArrayDecoder *decoder = (ArrayDecoder *)json;
    const char *at = start;
    for (size_t i = 0; i < decoder->fields.count; i++) {
        if (at == end || (i && *at != ',')) return refuse_length(decoder, start);
        at = json_skip_space(at + 1, end);
        if (*at == ']') return refuse_length(decoder, start);
        Slot *slot = decoder->fields.items[i];
        if (slot) {
            row_claim(&json->builder, slot);
            at = json_read_slot(json, slot, json->builder.base.rows, at, end);
        } else {
            json->builder.skipped++;
            at = json_scan_value(&json->scanner, at);
        }
        if (!at) return NULL;
        at = json_skip_space(at, end);
    }
    return at < end && *at == ']' ? at + 1 : refuse_length(decoder, start);
}

/* Moves an array of strings from the front of `input` into a column. */
static bool read_strings(RowBuilder *builder, Str *input, Column **out) {
    JsonScanner scanner = {.end = input->data + input->size};
    const char *start = json_skip_between_rows(input->data, scanner.end, '['), *stop = json_scan_value(&scanner, start);
    if (!stop) return json_report_fault(&scanner, &builder->why);
    Str array = {start, (size_t)(stop - start)};
    *input = (Str){stop, (size_t)(scanner.end - stop)};
    *out = column_new(type_of(TYPE_STRING));
    for (JsonItems items = json_items(array); json_next(&items);) {
        if (items.has_keys || json_kind(items.value) != JSON_STRING)
            return FAIL(&builder->why, ERR_INCORRECT_DATA, "expected a header, but found %s", excerpt(array).text);
        column_append_string(*out, json_string(items.value, &builder->scratch));
    }
    return true;
}

static bool read_header(ArrayDecoder *decoder, Str *input) {
    RowBuilder *builder = &decoder->json.builder;
    if (!(decoder->variant & INPUT_WITH_NAMES) || !str_trim(*input).size) return true;
    AUTO(column) Column *names = NULL;
    AUTO(column) Column *types = NULL;
    TRY(read_strings(builder, input, &names) && field_map_by_names(&decoder->fields, builder, names));
    return !(decoder->variant & INPUT_WITH_TYPES) ||
           (read_strings(builder, input, &types) && field_map_check_types(&decoder->fields, builder, types));
}

KERNEL bool decode(Decoder *base, Str bytes, Refusals refusals) {
    ArrayDecoder *decoder = (ArrayDecoder *)base;
    Str rows = bytes;
    base->header_bytes = 0;
    if (decoder->messages_have_headers && !read_header(decoder, &rows))
        return row_refuse(&decoder->json.builder, bytes, refusals);
    base->header_bytes = bytes.size - rows.size;
    return json_decode_rows(&decoder->json, rows, refusals, '[', read_array);
}

static void destroy(Decoder *base) {
    ArrayDecoder *decoder = (ArrayDecoder *)base;
    row_builder_release(&decoder->json.builder);
    vec_release(&decoder->fields);
    memory_free(decoder);
}

bool json_arrays_open(const InputFormat *format, const DecodeOptions *options, Decoder **out, size_t *header_bytes,
                      Error *err) {
    TRY(input_check_is_text(options->head, err));
    ArrayDecoder *decoder = NEW(ArrayDecoder);
    RowBuilder *builder = &decoder->json.builder;
    AUTO(decoder) Decoder *opened = &builder->base;
    *opened = (Decoder){.decode = decode, .destroy = destroy};
    row_builder_init(builder, options);
    field_map_in_order(&decoder->fields, builder);
    decoder->variant = format->variant;
    decoder->messages_have_headers = !options->head.size;

    AUTO(buffer) Buffer padded_head = {0};
    if (format->variant & INPUT_WITH_NAMES) buffer_append_str(&padded_head, options->head);
    Str rows = buffer_str(&padded_head);
    if (!read_header(decoder, &rows)) {
        *err = builder->why;
        return false;
    }
    *header_bytes = padded_head.size - rows.size;
    *out = TAKE(opened);
    return true;
}
