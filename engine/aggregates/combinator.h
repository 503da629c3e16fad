/* A combinator is a suffix that wraps any aggregate. The NULL adapter is one without a name, and lies innermost. */
#pragma once

#include "engine/aggregates/common.h"

/* A call that is being bound. */
typedef struct Request {
    Arena *arena;
    Str name;
    const Literal *parameters;
    size_t parameter_count;
    const Type *const *arguments;
    const Column *const *constants; /* May be NULL. */
    size_t argument_count;
} Request;

MUST_USE bool request_bind(const Request *request, const Aggregate **out, Error *err);

/* Each gets the request with its suffix taken off the name. The registry then names the result. */
typedef bool CombinatorBind(const Request *request, Aggregate **out, Error *err);
CombinatorBind bind_if, bind_array, bind_state, bind_simple_state, bind_merge, bind_distinct, bind_or_null,
    bind_or_default, bind_map;

/* An aggregate that takes the request's arguments, and otherwise has the state and the result of `inner`. */
Aggregate *wrap_aggregate(const Request *request, const Aggregate *inner, const AggregateOps *ops);
/* Skips rows with a NULL. Unless `never_null`, the result is NULL when no row is left, if its type allows. */
const Aggregate *adapt_to_nulls(const Request *request, const Aggregate *inner, bool never_null);
/* For an argument that is always NULL: ignores every row, and gives the default of `result`. */
const Aggregate *aggregate_of_nothing(const Request *request, const char *name, const Type *result);

/* Operations that pass the call on to aggregate->inner. */
bool forward_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                   Error *err);
bool forward_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err);
void forward_save(const Aggregate *aggregate, const void *state, Buffer *out);
bool forward_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err);
/* Adds only some of the rows. */
MUST_USE bool add_selected(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                           size_t rows, Selection selected, Error *err);
/* Fails with `code` unless the arrays of each row are equally long. The columns are flat. */
MUST_USE bool expect_equal_lengths(const Aggregate *aggregate, Column *const *arrays, size_t count, ErrorCode code,
                                   Error *err);
