#include "tests/unit/json_oracle.h"

#include "engine/json/scanner.h"

#include <yajl/yajl_parse.h>

static int note_string(void *events, const unsigned char *text, size_t size) {
    buffer_append_sized(events, (Str){(const char *)text, size});
    return true;
}

static int note_number(void *events, const char *text, size_t size) {
    buffer_append(events, text, size);
    return true;
}

bool yajl_accepts(Str text, Buffer *events) {
    yajl_callbacks callbacks = {.yajl_number = note_number, .yajl_string = note_string, .yajl_map_key = note_string};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, events);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    yajl_config(parser, yajl_allow_trailing_garbage, 1);
    bool accepts = yajl_parse(parser, (const unsigned char *)text.data, text.size) == yajl_status_ok &&
                   yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return accepts;
}

static void note_events(Str value, Buffer *events, Buffer *scratch) {
    if (json_kind(value) == JSON_NUMBER) buffer_append_str(events, value);
    if (json_kind(value) == JSON_STRING) buffer_append_sized(events, json_string(value, scratch));
    for (JsonItems items = json_items(value); json_next(&items); note_events(items.value, events, scratch))
        if (items.has_keys) note_events(items.key, events, scratch);
}

void scanner_events(Str accepted_value, Buffer *events) {
    AUTO(buffer) Buffer scratch = {0};
    note_events(accepted_value, events, &scratch);
}
