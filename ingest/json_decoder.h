/* What the JSON formats share: the loop over rows, and reading one value into a slot. */
#pragma once

#include "engine/json/scanner.h"
#include "ingest/json_framing.h"
#include "ingest/row_builder.h"

/* A reader returns the end of what it read. NULL means a fault in the scanner, or else a reason in builder.why. */
typedef struct JsonDecoder {
    RowBuilder builder;
    JsonScanner scanner;
} JsonDecoder;

/* These take a claimed slot. */
MUST_USE bool json_put_value(JsonDecoder *decoder, Slot *slot, Str scanned_value);
const char *json_read_any_value(JsonDecoder *decoder, Slot *slot, const char *at);

TEMPLATE bool json_is_whole_token(const char *start, const char *stop) {
    start += *start == '-';
    bool ends_here = *stop == ',' || *stop == '}' || *stop == ']' || json_is_space(*stop);
    return ends_here && (*start != '0' || !json_is_digit(start[1]));
}

TEMPLATE const char *json_read_slot(JsonDecoder *decoder, Slot *slot, size_t row, const char *at, const char *end) {
    const char *stop;
    if (slot->kind >= SLOT_CODED) {
        if (LIKELY(*at == '"') && LIKELY((stop = json_find_string_stop(at + 1, end)) < end && *stop == '"')) {
            if (slot->kind != SLOT_UNWANTED) slot_put_string(slot, row, (Str){at + 1, (size_t)(stop - at - 1)});
            return stop + 1;
        }
    } else if (*at == '"') {
        if (LIKELY((stop = slot_scan(slot, row, at + 1, true)) && stop < end && *stop == '"')) return stop + 1;
    } else if (LIKELY((stop = slot_scan(slot, row, at, false)) && stop < end && json_is_whole_token(at, stop))) {
        return stop;
    }
    return json_read_any_value(decoder, slot, at);
}

/* Skips the five bytes that Confluent's serializers put first: a zero and a schema's number. */
static inline const char *json_skip_schema_prefix(Str input) {
    enum { PREFIX_BYTES = 5 };
    return input.data + (UNLIKELY(input.size > PREFIX_BYTES && !input.data[0]) ? PREFIX_BYTES : 0);
}

/* Refuses what stands at `start`, and returns where to go on; or NULL if decoding must stop. */
const char *json_refuse_row(JsonDecoder *decoder, Str input, const char *start, char opener, Refusals refusals);

/* The whole of Decoder.decode, for rows that begin with `opener` and that `read_row` reads. */
TEMPLATE bool json_decode_rows(JsonDecoder *decoder, Str input, Refusals refusals, char opener,
                               const char *(*read_row)(JsonDecoder *decoder, const char *at, const char *end)) {
    const char *end = decoder->scanner.end = input.data + input.size;
    for (const char *at = json_skip_schema_prefix(input); at < end;) {
        if (UNLIKELY(*at != opener) && (at = json_skip_between_rows(at, end, opener)) == end) break;
        row_begin(&decoder->builder);
        const char *stop = LIKELY(*at == opener) ? read_row(decoder, at, end) : NULL;
        if (LIKELY(stop))
            row_commit(&decoder->builder, at, stop);
        else
            TRY(stop = json_refuse_row(decoder, input, at, opener, refusals));
        at = stop + (*stop == '\n');
    }
    return true;
}
