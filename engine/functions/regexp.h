/* Regular expressions in RE2's syntax, which is ClickHouse's, run by PCRE2 under a limit on backtracking. */
#pragma once

#include "engine/functions/text.h"

typedef struct Regexp Regexp; /* Threads may share one. */

/* A pattern that will be `reused` is worth compiling to machine code. It lives as long as the arena. */
MUST_USE bool regexp_compile(Arena *arena, Str pattern, bool reused, const Regexp **out, Error *err);
size_t regexp_group_count(const Regexp *regexp);
/* For `bind`: if the argument is a constant, compiles it into call->data. */
MUST_USE bool call_compile_regexp(const Planning *planning, Call *call, size_t arg, Error *err);

/* One thread's use of a regular expression. Starts as {.regexp = ...}, or as {0} before matcher_use. */
typedef struct Matcher {
    const Regexp *regexp;
    /* Set by matcher_find. */
    bool found;
    size_t begin, end;

    Str text;
    size_t texts, rejected_texts; /* Given to matcher_find_first, and found to lack the prefix. */
    Arena *arena;                 /* Holds what matcher_use compiled. */
    void *match_data, *context, *stack;
} Matcher;

void matcher_release(Matcher *matcher);
/* For patterns that vary by row. Compiles one unless it is the same as the last. */
MUST_USE bool matcher_use(Matcher *matcher, Str pattern, Error *err);
/* Looks for the first match at or after `from`. Fails only if that takes too much work. */
MUST_USE bool matcher_find(Matcher *matcher, Str text, size_t from, Error *err);
/* The same from the start of padded text, which is quicker if the pattern begins with plain characters. */
MUST_USE bool matcher_find_first(Matcher *matcher, Str text, Error *err);
Str matcher_group(const Matcher *matcher, size_t group); /* Of the last match; empty if the group took no part. */
