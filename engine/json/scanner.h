/* The JSON scanner. It checks the grammar of RFC 8259 and builds nothing: a value is the slice of text that spells it.
 * PADDING_BYTES after any text given here must be readable, and may hold anything. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/json/lanes.h"

enum { JSON_DEPTH_MAX = 1024 };

/* A scan takes the position of a token and returns its end; or NULL, after noting the fault here. */
typedef struct JsonScanner {
    const char *end;
    const char *fault_at;
    const char *fault; /* Reads like "expected a colon". */
    bool saw_extremes; /* Surrogate escapes, or numbers that 64 bits may not hold. */
} JsonScanner;

const char *json_fault(JsonScanner *scanner, const char *at, const char *fault); /* Returns NULL. */
/* Fails with INCORRECT_DATA, saying what the fault is and what stands there. */
MUST_USE bool json_report_fault(const JsonScanner *scanner, Error *err);

static inline bool json_is_space(char byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }
static inline bool json_is_digit(char byte) { return byte >= '0' && byte <= '9'; }

TEMPLATE const char *json_skip_space(const char *at, const char *end) {
    while (UNLIKELY((uint8_t)*at <= ' ') && at < end && json_is_space(*at)) at++;
    return at;
}

/* The first quote, backslash or control character; or some position at or after `end`, within the padding. */
TEMPLATE const char *json_find_string_stop(const char *at, const char *end) {
    for (;; at += LANE_COUNT) {
        Lanes lanes = lanes_load(at);
        unsigned stops = LANES_MASK((lanes == '"') | (lanes == '\\') | (lanes < ' '));
        if (LIKELY(stops)) return at + __builtin_ctz(stops);
        if (at + LANE_COUNT >= end) return end;
    }
}

const char *json_scan_string_rest(JsonScanner *scanner, const char *at);
/* `at` is the opening quote. */
TEMPLATE const char *json_scan_string(JsonScanner *scanner, const char *at) {
    const char *stop = json_find_string_stop(at + 1, scanner->end);
    return LIKELY(stop < scanner->end && *stop == '"') ? stop + 1 : json_scan_string_rest(scanner, stop);
}
/* A key, the colon and the spaces around them. Returns the position of the value; `key` keeps its quotes. */
const char *json_scan_key(JsonScanner *scanner, const char *at, Str *key);
const char *json_scan_value(JsonScanner *scanner, const char *at);

/* Whether the text is exactly one value, in valid UTF-8. `value` gets it without the spaces around it. */
MUST_USE bool json_scan_document(JsonScanner *scanner, Str text, Str *value);

/* Names of nested members, to be found in the course of a scan. Of two with one name, the first counts. */
typedef struct JsonTrail {
    Str *names;
    size_t count; /* The scan may lower it. */
    Buffer *scratch;
    size_t followed; /* How many were found; the rest describe the last of those. */
    Str key;
    const char *value;
} JsonTrail;
MUST_USE bool json_scan_document_along(JsonScanner *scanner, Str text, JsonTrail *trail, Str *value);

/* ---- Reading values that a scan has accepted ---- */

typedef enum JsonKind { JSON_NULL, JSON_BOOL, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT } JsonKind;

static inline JsonKind json_kind(Str value) {
    switch (value.data[0]) {
    case 'n': return JSON_NULL;
    case 't':
    case 'f': return JSON_BOOL;
    case '"': return JSON_STRING;
    case '[': return JSON_ARRAY;
    case '{': return JSON_OBJECT;
    default: return JSON_NUMBER;
    }
}
static inline bool json_is_container(Str value) { return json_kind(value) >= JSON_ARRAY; }
bool json_is_integer(Str number); /* Whether it has neither a fraction nor an exponent. */

/* The bytes of a string value, padded: in place if it has no escapes, else in `scratch`, which is overwritten. Half of
 * a surrogate pair becomes U+FFFD. */
Str json_string(Str value, Buffer *scratch);
bool json_has_lone_surrogate(Str string);

/* Takes the next scalar or punctuation mark off the front of a value; empty at its end. */
Str json_next_token(Str *rest);
static inline bool json_token_is_number(Str token) { return token.data[0] == '-' || json_is_digit(token.data[0]); }

/* Walks an array or an object, and nothing for any other value:
 *     for (JsonItems items = json_items(value); json_next(&items);) */
typedef struct JsonItems {
    Str key; /* A string value; empty in an array. */
    Str value;
    const char *at, *end;
    bool has_keys;
} JsonItems;
JsonItems json_items(Str container);
bool json_next(JsonItems *items);

size_t json_length(Str value);
/* The first member of an object with this name. */
MUST_USE bool json_member(Str value, Str name, Buffer *scratch, Str *out);
