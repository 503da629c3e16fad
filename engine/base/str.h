/* Borrowed bytes. They may hold NULs and need not end with one. */
#pragma once

#include "engine/base/base.h"

typedef struct Str {
    const char *data;
    size_t size;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})
/* The arguments for "%.*s". */
#define STR_ARG(text) (int)(text).size, (text).data

static inline Str str_from(const char *text) { return (Str){text, strlen(text)}; }
static inline Str str_slice(Str text, size_t begin, size_t end) { return (Str){text.data + begin, end - begin}; }
static inline bool str_equal(Str a, Str b) { return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size)); }
static inline bool str_starts_with(Str text, Str prefix) {
    return text.size >= prefix.size && str_equal(str_slice(text, 0, prefix.size), prefix);
}
static inline int str_compare(Str a, Str b) {
    size_t shared = MIN(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}
bool str_equal_ignoring_case(Str a, Str b); /* ASCII letters only. */
Str str_trim(Str text);                     /* Without leading and trailing ASCII white space. */

/* Finds the known name that a misspelt one most likely meant: offer each candidate, then read `best`. */
typedef struct Suggestion {
    const char *wanted;
    const char *best; /* NULL while nothing is close. */
    size_t distance;
} Suggestion;
void suggestion_offer(Suggestion *suggestion, const char *candidate);
