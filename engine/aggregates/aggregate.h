/* Aggregate functions.
 *
 * A state is `state_bytes` of plain memory, aligned to 8, which may point into an arena. Zeroed bytes are the empty
 * state, and states move by memcpy, so an array of them is at once a GROUP BY's working memory and the data of an
 * AggregateFunction column. States in a shared column are frozen: whatever takes ConstStates leaves them untouched,
 * and keeps no pointer into them. */
#pragma once

#include "engine/columns/column.h"

/* State i lies at base + i * stride, and grows in `arena`. */
typedef struct States {
    char *base;
    size_t stride;
    Arena *arena;
} States;

typedef struct ConstStates {
    const char *base;
    size_t stride;
} ConstStates;

/* In `add` and `merge`, row i goes to state groups[i], or to state 0 if `groups` is NULL. Order within a state is kept.
 */
typedef struct AggregateOps {
    bool takes_any_form;
    /* The arguments have the types in `arguments`, and are flat unless the above is set. */
    bool (*add)(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                Error *err);
    bool (*merge)(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                  Error *err);
    /* Appends each state's value to `out`, a column of the result type. */
    bool (*finish)(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err);
    /* A stored format: it never changes without a new part format version. `load` fills an empty state. */
    void (*save)(const Aggregate *aggregate, const void *state, Buffer *out);
    bool (*load)(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err);
    /* Optional. A `merge` that takes over the memory of `from`, whose arena the caller keeps alive. */
    void (*splice)(States into, const uint32_t *groups, ConstStates from, size_t rows);
} AggregateOps;

/* A function with its combinators, bound to argument types. Read-only, so threads may share it. */
struct Aggregate {
    const AggregateOps *ops;
    const char *name; /* With combinators: "sumIf". */
    const Literal *parameters;
    size_t parameter_count;
    const Type *const *arguments;
    size_t argument_count;
    const Type *result;
    size_t state_bytes;      /* A multiple of 8. */
    const char *state_key;   /* Equal for aggregates whose states are interchangeable. */
    bool yields_states;      /* -State: the result is the array of states itself. */
    bool merges_states;      /* -Merge: the argument is a column of states. */
    bool implies_parameters; /* -Merge may leave them out. */
    const Aggregate *inner;  /* What a combinator wraps. */
    const void *data;
};

enum { AGGREGATE_ARGUMENTS_MAX = 64 };

typedef struct AggregateDef AggregateDef;

/* What a function's `bind` works on. */
typedef struct AggregateBinding {
    Arena *arena;
    const AggregateDef *def;
    /* Comes with its name, parameters and plain arguments, and def->ops. `bind` sets the result and the rest. */
    Aggregate *aggregate;
    const Column *const *constants; /* As in aggregate_bind_call. */
} AggregateBinding;

typedef enum AggregateFlags {
    AGGREGATE_ANY_CASE = 1 << 0,   /* The name matches in any letter case, as aliases always do. */
    AGGREGATE_NEVER_NULL = 1 << 1, /* With nothing but NULLs it gives what it gives for no rows. */
    AGGREGATE_SIMPLE = 1 << 2,     /* Its result is its state, so SimpleAggregateFunction may name it. */
} AggregateFlags;

/* One entry in a family file. Lookup, arity errors, system.functions and a test of the example come from it. */
struct AggregateDef {
    const char *name;
    const char *aliases[3];
    uint16_t args_min, args_max, parameters_min, parameters_max;
    AggregateFlags flags;
    bool (*bind)(const AggregateBinding *binding, Error *err);
    const AggregateOps *ops;
    intptr_t variant; /* Tells apart functions that share code. */
    const char *doc;
    struct {
        const char *expression, *result; /* Of `SELECT expression FROM numbers(5)`, as TabSeparated. */
    } example;
};

const AggregateDef *aggregate_at(size_t index); /* NULL past the last. */
bool aggregate_exists(const char *name);        /* With any combinators. */
bool aggregate_is_simple(const char *name);     /* Whether SimpleAggregateFunction may name it. */
/* Offers the names, with combinators, that a misspelt one may have meant. They are made in `arena`. */
void aggregate_suggest(Arena *arena, Suggestion *suggestion);
MUST_USE bool aggregate_bind(Arena *arena, const char *name, const Literal *parameters, size_t parameter_count,
                             const Type *const *arguments, size_t argument_count, const Aggregate **out, Error *err);
/* For a call in a query. constants[i] is flat and of one row, or NULL if argument i is not known when planning.
 * HISTOGRAM takes its bins that way. */
MUST_USE bool aggregate_bind_call(Arena *arena, const char *name, const Literal *parameters, size_t parameter_count,
                                  const Type *const *arguments, const Column *const *constants, size_t argument_count,
                                  const Aggregate **out, Error *err);
/* A state's type must hold the bins, so a call of HISTOGRAM with -State has them as parameters. If this is one that has
 * them as arguments, `*moved` gets how many those are, after the first; else 0. */
MUST_USE bool histogram_bins_as_parameters(Arena *arena, const char *name, const Column *const *constants,
                                           size_t argument_count, size_t *moved, Literal **parameters,
                                           size_t *parameter_count, Error *err);
/* Whether a state of one serves as a state of the other, as it is: count() and count(x), sum and sumIf, quantiles at
 * different levels. */
static inline bool aggregate_states_match(const Aggregate *a, const Aggregate *b) {
    return !strcmp(a->state_key, b->state_key);
}

/* One aggregate's states for a growing number of groups. Starts as {.aggregate = ...}. One thread at a time. */
typedef struct Accumulator {
    const Aggregate *aggregate;
    Buffer states;
    Arena *arena;
} Accumulator;

void accumulator_release(Accumulator *accumulator);
void accumulator_grow(Accumulator *accumulator, size_t group_count); /* New groups are empty. */
/* The arguments have any form. */
MUST_USE bool accumulator_add(Accumulator *accumulator, const uint32_t *groups, Column *const *args, size_t rows,
                              Error *err);
/* Merges a column of this aggregate's states, of any form. */
MUST_USE bool accumulator_merge_column(Accumulator *accumulator, const uint32_t *groups, const Column *states,
                                       Error *err);
/* Merges group i of `from` into groups[i]. Only release is allowed on `from` afterwards. */
MUST_USE bool accumulator_absorb(Accumulator *accumulator, const uint32_t *groups, Accumulator *from, Error *err);
/* The results of some groups. Threads may do this together. If the aggregate yields states, the column shares them, so
 * nothing may be added afterwards. */
MUST_USE bool accumulator_finish(const Accumulator *accumulator, size_t begin, size_t count, Column **out, Error *err);
/* All the states, as a column of the AggregateFunction type `type`. Nothing may be added afterwards. */
Column *accumulator_states(const Accumulator *accumulator, const Type *type);
