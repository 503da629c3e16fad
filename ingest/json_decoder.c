#include "ingest/json_decoder.h"

#include "engine/json/read.h"
#include "ingest/decoders.h"

bool json_put_value(JsonDecoder *decoder, Slot *slot, Str value) {
    RowBuilder *builder = &decoder->builder;
    size_t row = builder->base.rows;
    JsonKind kind = json_kind(value);
    if (slot->kind == SLOT_UNWANTED) return true;
    if (kind == JSON_NULL)
        row_put_null(builder, slot);
    else if (slot_is_string(slot))
        slot_put_string(slot, row, kind == JSON_STRING ? json_string(value, &builder->scratch) : value);
    else if (!json_read_value(slot_open(slot, row), value, builder->zone, &builder->scratch, &builder->why))
        return row_blame(builder, slot);
    return true;
}

const char *json_read_any_value(JsonDecoder *decoder, Slot *slot, const char *at) {
    at = json_skip_space(at, decoder->scanner.end);
    const char *stop = json_scan_value(&decoder->scanner, at);
    return stop && json_put_value(decoder, slot, (Str){at, (size_t)(stop - at)}) ? stop : NULL;
}

/* Whether a value is an item of an array of rows, and not the first word of a line of something else. */
static bool is_array_item(const char *stop, const char *end) {
    stop = json_skip_space(stop, end);
    return stop < end && (*stop == ',' || *stop == ']');
}

const char *json_refuse_row(JsonDecoder *decoder, Str input, const char *start, char opener, Refusals refusals) {
    Error *why = &decoder->builder.why;
    JsonScanner scanner = {.end = input.data + input.size};
    const char *stop = json_scan_value(&scanner, start);
    bool is_row = *start == opener;
    if (!stop && is_row) (void)!json_report_fault(&scanner, why);
    if (!stop || !(is_row || is_array_item(stop, scanner.end))) stop = json_resynchronize(input, start, opener);
    Str row = {start, (size_t)(stop - start)};
    while (row.size && json_is_space(row.data[row.size - 1])) row.size--;
    if (!is_row && input_check_is_text(row, why))
        error_set(why, ERR_INCORRECT_DATA, "expected a JSON %s for each row, but found %s",
                  opener == '{' ? "object" : "array", excerpt(row).text);
    return row_refuse(&decoder->builder, row, refusals) ? stop : NULL;
}
