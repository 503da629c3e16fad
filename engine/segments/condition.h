/* One test of one property: how its JSON becomes a value, and whether that value passes. */
#pragma once

#include "engine/base/buffer.h"
#include "engine/functions/regexp.h"

#include <float.h>

/* Holds every double and every 64-bit integer exactly. A time is nanoseconds since 1970. */
typedef long double Number;
_Static_assert(LDBL_MANT_DIG >= 64, "integers must compare exactly");

#define NEVER INT64_MAX
static inline int64_t time_add(int64_t time_ns, int64_t offset_ns) {
    int64_t sum;
    return !__builtin_add_overflow(time_ns, offset_ns, &sum) ? sum : offset_ns < 0 ? INT64_MIN : NEVER;
}
static inline void lower_due(int64_t *due_ns, int64_t time_ns) { *due_ns = MIN(*due_ns, time_ns); }

typedef struct Bound {
    int64_t ns;
    bool is_offset; /* From now. */
} Bound;
static inline int64_t bound_at(Bound bound, int64_t now_ns) {
    return bound.is_offset ? time_add(now_ns, bound.ns) : bound.ns;
}
/* When the bound comes up to a time that is now beyond it. */
static inline int64_t bound_reaches(Bound bound, int64_t time_ns) {
    return bound.is_offset ? time_add(time_ns, -bound.ns) : NEVER;
}

typedef struct Window {
    Bound from, to; /* from < t <= to */
} Window;
#define ALL_TIME ((Window){{INT64_MIN}, {NEVER}})

typedef enum Reading {
    /* Rules convert as input does. */
    READ_NUMBER,
    READ_BOOLEAN,
    READ_TIME,
    /* Filters convert as accurateCastOrNull(JSONExtractString(...)) does. */
    READ_FILTER_NUMBER,
    READ_FILTER_BOOLEAN,
    READ_FILTER_TIME,
    /* The rest give text. */
    READ_FILTER_STRING,
    READ_STRING,
    READ_FOLDED_STRING,
    READ_JSON,
} Reading;
static inline bool reading_gives_text(Reading reading) { return reading >= READ_FILTER_STRING; }

typedef struct Value {
    Number number;
    Str text;
    bool is_present;
} Value;

/* `json` is a scanned value, or empty if the property is absent. Text may lie in `scratch`. */
void value_read(Str json, Reading reading, const TimeZone *zone, Buffer *scratch, Value *out);
/* The same from what a JSON string holds, for readings that give numbers. */
MUST_USE bool number_read(Str text, Reading reading, const TimeZone *zone, Number *out);
int value_compare(const Value *a, const Value *b, bool as_text);

typedef enum Comparison {
    OP_IN, /* Also `eq`. */
    OP_GT,
    OP_GTE,
    OP_LT,
    OP_LTE,
    OP_BETWEEN,
    OP_EXISTS,
    OP_IN_WINDOW,
    OP_CONTAINS,
    OP_STARTS_WITH,
    OP_ENDS_WITH,
    OP_REGEX,
    OP_HAS_ANY,
    OP_HAS_ALL,
} Comparison;

typedef struct Condition {
    Str path;
    Reading reading;
    Reading element_reading; /* Of has_any and has_all, which read the property as JSON. */
    Comparison op;
    bool negated, if_missing;
    const Value *operands; /* Rising and distinct where they are a set. */
    size_t operand_count;
    Window window;
    Matcher *matcher;
    const TimeZone *zone;
} Condition;

static inline bool condition_is_timed(const Condition *condition) {
    return condition->op == OP_IN_WINDOW && (condition->window.from.is_offset || condition->window.to.is_offset);
}
/* If the verdict can change with time alone, lowers *due_ns to when. One thread at a time. */
bool condition_passes(const Condition *condition, const Value *value, int64_t now_ns, int64_t *due_ns);
void condition_append_key(Buffer *out, const Condition *condition); /* Equal for conditions that mean the same. */
