/* One tenant's segments, compiled. It holds scratch space, so one thread at a time uses it.
 *
 * Each segment has a bit in an entity's row of verdicts. A *plain* segment is one term, so all of those are computed
 * together. A *compound* one is a formula, which is evaluated only when one of its inputs has changed. Its inputs are
 * terms, other segments, times in the profile, and *facts*: the verdicts of aggregates, sequences and buckets. */
#pragma once

#include "engine/segments/names.h"
#include "engine/segments/record.h"
#include "engine/segments/rule.h"

typedef VEC(Criterion) Criteria;  /* One tenant's, live, by rising id. */
typedef VEC(uint32_t) Dependents; /* Compound segments, counted from the first. */
#define NO_FIELD UINT32_MAX

typedef enum FormulaKind {
    FORMULA_AT_LEAST, /* `index` of the children. */
    FORMULA_TERM,
    FORMULA_WINDOW, /* `condition` on the field `index`. */
    FORMULA_FACT,
    FORMULA_SEGMENT,
} FormulaKind;

typedef struct Formula {
    FormulaKind kind;
    bool negated;
    uint32_t index, child_count;
    union {
        const struct Formula *children;
        const Condition *condition;
    };
} Formula;

/* The events that an aggregate or a step looks at. */
typedef struct Selector {
    Formula where;
    uint32_t stream, fact;
    uint32_t field; /* Which they must have: `of` or `same`. Or NO_FIELD. */
    bool is_timed;
    bool only_gains; /* No event that it takes can make the fact false. */
    Bound from;      /* Of the fact's window. */
    uint32_t place;  /* Among those of its stream. */
} Selector;

typedef struct Fact {
    const Rule *rule;
    Selector *selectors; /* One for each step. */
    Dependents dependents;
} Fact;

/* The events of one name. */
typedef struct Stream {
    RecordLayout layout;
    VEC(const Selector *) selectors; /* Those of one fact are together. */
    Bound fixed_start, moving_start; /* No rule looks at or before the earlier of these. */
} Stream;

typedef struct Segment {
    const Criterion *criterion;
    const Rule *rule;     /* NULL if it is invalid. */
    const Error *problem; /* Then why. */
    StrList references;
    uint32_t bit;
    bool is_plain, is_referenced;
    Dependents dependents;
} Segment;

typedef struct Program {
    Arena *arena;
    uint64_t hash; /* Of the criteria. */
    VEC(Segment) segments;
    Names labels; /* Number them likewise. */
    const Segment **segment_of_bit;
    uint32_t *number_of_bit; /* The segments' numbers in Members, which the owner fills in. */

    Terms *plain;
    uint64_t *referenced_plain;
    size_t plain_words, verdict_words; /* Compound segments start at a word, each after those that it names. */
    VEC(Formula) compounds;
    RecordLayout profile;
    VEC(Dependents) term_dependents;
    Dependents timed; /* On times in the profile. */
    VEC(Fact) facts;
    VEC(uint32_t) buckets;
    Names fact_keys, stream_names;
    VEC(Stream) streams;

    uint64_t *before, *after; /* Rows of verdicts. */
    uint64_t *stale;          /* A bit for each compound segment that must be evaluated again. */
    uint64_t *record;
    uint64_t *facts_at_first; /* Of an entity with no events; NULL until a profile is made. */
    Buffer scratch;
} Program;

uint64_t criteria_hash(const Criteria *criteria);
/* Copies the criteria. One that is invalid, or in a cycle, becomes a segment with a problem and no members. */
MUST_USE bool program_compile(const Criteria *criteria, RuleOptions options, Program **out, Error *err);
void program_release(Program **program);
const Segment *program_segment(const Program *program, Str label); /* Or NULL. */
const Fact *program_fact(Program *program, const Rule *rule);      /* Of a node of a valid segment. */
MUST_USE bool program_check(const Program *program, Error *err);   /* Fails with the first problem. */
