/* A segment's `rule` and `filters`, checked and parsed. */
#pragma once

#include "engine/segments/condition.h"

enum { RULE_DEPTH_MAX = 64, RULE_BYTES_MAX = 4 << 20, SEQUENCE_STEPS_MAX = 32 };

typedef enum RuleKind {
    RULE_ALL,
    RULE_ANY,
    RULE_NOT,
    RULE_PROP,
    RULE_SEQUENCE,
    RULE_EVENT,
    RULE_SEGMENT,
    RULE_BUCKET,
    RULE_KINDS,
} RuleKind;

typedef enum Aggregation { AGG_COUNT, AGG_UNIQ, AGG_SUM, AGG_AVG, AGG_MIN, AGG_MAX, AGG_FIRST, AGG_LAST } Aggregation;

typedef struct Rule Rule;
typedef VEC(Str) StrList;

typedef struct Step {
    Str event;
    const Rule *where; /* May be NULL. */
    bool is_absent;
} Step;

struct Rule {
    RuleKind kind;
    Str json; /* The node as it was written; a filter is put as an object. Empty for the `all` that joins them. */
    VEC(const Rule *) children;
    size_t min;
    Condition condition; /* Of a property; or of an aggregate, whose `of` is the path. */
    VEC(Step) steps;     /* An aggregate has one. */
    Window window;
    Aggregation aggregation;
    int64_t within_ns;
    StrList same;
    Str name;         /* A segment, or a bucket's salt. */
    double low, high; /* Of a bucket. */
};

typedef struct Filter {
    Str path, op, value, type;
} Filter;

/* A row of the criteria. */
typedef struct Criterion {
    Str id, label; /* The segment's id, and that as text. */
    Str rule;      /* Padded. */
    VEC(Filter) filters;
    Int128 version;
    bool is_deleted;
    uint64_t hash; /* Of the id, the rule and the filters. */
} Criterion;

typedef struct RuleOptions {
    Arena *arena;
    const TimeZone *zone;
    const Type *id_type; /* Of segments. */
    bool has_events;
} RuleOptions;

/* The rule borrows the criterion's texts. `references` gets the labels of the segments that it names. An error gives
 * the path of the fault. */
MUST_USE bool rule_parse(const Criterion *criterion, const RuleOptions *options, const Rule **out, StrList *references,
                         Error *err);
