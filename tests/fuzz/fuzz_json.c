/* The scanner against yajl, and what is built on the scanner against itself. */
#include "engine/json/merge_patch.h"
#include "engine/json/normalize.h"
#include "engine/json/scanner.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/json_oracle.h"

#include <glib.h>

static void assert_is_document(Str text) {
    JsonScanner scanner = {0};
    Str value;
    ASSERT(json_scan_document(&scanner, text, &value));
}

static void check_rewriting(Str value) {
    Error err;
    AUTO(buffer) Buffer normal = {0}, patched = {0};
    if (json_normalize(value, &normal, &err)) assert_is_document(buffer_str(&normal));
    json_merge_patch(&patched, buffer_str(&normal), value);
    assert_is_document(buffer_str(&patched));
}

static void run(Str input) {
    /* yajl takes these for white space, lets a bare number or an open string end the text, and has no limit on depth.
     */
    if (memchr(input.data, '\v', input.size) || memchr(input.data, '\f', input.size)) return;
    if (!input.size || input.data[0] != '{') return;
    JsonScanner scanner = {.end = input.data + input.size};
    const char *stop = json_scan_value(&scanner, input.data);
    AUTO(buffer) Buffer theirs = {0}, ours = {0};
    bool yajl_agrees = yajl_accepts(input, &theirs) == (stop != NULL);
    ASSERT(yajl_agrees || (!stop && input.size > JSON_DEPTH_MAX));
    if (!stop) return;
    Str value = {input.data, (size_t)(stop - input.data)};
    scanner_events(value, &ours);
    /* Each has its own way with half of a surrogate pair. */
    ASSERT(scanner.saw_extremes || str_equal(buffer_str(&ours), buffer_str(&theirs)));
    if (json_scan_document(&scanner, value, &value)) check_rewriting(value);
}

static void seed(void) {
    add_seed(
        STR("{\"a\":[1,-2.5e3,true,false,null,{}],\"b.c\":{\"d\":\"\\u00e9\\n\\ud83d\\ude00\"}, \"b\" : {\"e\":[]}}"));
}

const Target json_target = {"json", run, seed};
