/* The combinators that leave the state as it is: -If, -Array, -State, -SimpleState and -Merge. */
#include "engine/aggregates/combinator.h"

Aggregate *wrap_aggregate(const Request *request, const Aggregate *inner, const AggregateOps *ops) {
    Aggregate *aggregate = arena_copy(request->arena, inner, sizeof *inner);
    aggregate->ops = ops;
    aggregate->arguments = request->arguments;
    aggregate->argument_count = request->argument_count;
    aggregate->merges_states = false;
    aggregate->inner = inner;
    aggregate->data = NULL;
    return aggregate;
}

static bool forward_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                        size_t rows, Error *err) {
    return aggregate_add(aggregate->inner, into, groups, args, rows, err);
}

bool forward_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                   Error *err) {
    return aggregate->inner->ops->merge(aggregate->inner, into, groups, from, rows, err);
}

bool forward_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    return aggregate->inner->ops->finish(aggregate->inner, states, rows, out, err);
}

void forward_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    aggregate->inner->ops->save(aggregate->inner, state, out);
}

bool forward_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    return aggregate->inner->ops->load(aggregate->inner, state, arena, in, err);
}

/* ---- -If ---- */

bool add_selected(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                  Selection selected, Error *err) {
    if (selected.count == rows) return aggregate_add(aggregate, into, groups, args, rows, err);
    AUTO(arguments) Arguments kept = {0};
    for (size_t i = 0; i < aggregate->argument_count; i++)
        kept.columns[kept.count++] = column_gather(args[i], selected.rows, selected.count);
    AUTO(memory) uint32_t *kept_groups = groups ? NEW_ARRAY(uint32_t, selected.count) : NULL;
    for (size_t i = 0; groups && i < selected.count; i++) kept_groups[i] = groups[selected.rows[i]];
    return aggregate_add(aggregate, into, kept_groups, kept.columns, selected.count, err);
}

static bool if_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                   Error *err) {
    AUTO(selection) Selection selected = selection_where(args[aggregate->argument_count - 1]);
    return add_selected(aggregate->inner, into, groups, args, rows, selected, err);
}

bool bind_if(const Request *request, Aggregate **out, Error *err) {
    static const AggregateOps ops = {true, if_add, forward_merge, forward_finish, forward_save, forward_load};
    if (!request->argument_count)
        return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%.*sIf takes a condition as its last argument",
                    STR_ARG(request->name));
    Request unconditional = *request;
    const Type *condition = request->arguments[--unconditional.argument_count];
    if (condition->kind > TYPE_UINT8)
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "the last argument of %.*sIf must be a condition, not %s",
                    STR_ARG(request->name), condition->name);
    const Aggregate *inner;
    TRY(request_bind(&unconditional, &inner, err));
    *out = wrap_aggregate(request, inner, &ops);
    return true;
}

/* ---- -Array ---- */

bool expect_equal_lengths(const Aggregate *aggregate, Column *const *arrays, size_t count, ErrorCode code, Error *err) {
    for (size_t i = 1; i < count; i++)
        if (memcmp(arrays[i]->offsets, arrays[0]->offsets, (arrays[0]->rows + 1) * sizeof(uint64_t)) != 0)
            return FAIL(err, code, "the arrays given to %s differ in length", aggregate->name);
    return true;
}

static bool array_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                      Error *err) {
    TRY(expect_equal_lengths(aggregate, args, aggregate->argument_count, ERR_SIZES_OF_ARRAYS_DONT_MATCH, err));
    const uint64_t *offsets = args[0]->offsets;
    Column *elements[AGGREGATE_ARGUMENTS_MAX];
    for (size_t i = 0; i < aggregate->argument_count; i++) elements[i] = args[i]->children[0];
    AUTO(memory) uint32_t *element_groups = groups ? NEW_ARRAY(uint32_t, offsets[rows]) : NULL;
    for (size_t row = 0; groups && row < rows; row++)
        for (size_t i = offsets[row]; i < offsets[row + 1]; i++) element_groups[i] = groups[row];
    return aggregate_add(aggregate->inner, into, element_groups, elements, offsets[rows], err);
}

bool bind_array(const Request *request, Aggregate **out, Error *err) {
    static const AggregateOps ops = {false, array_add, forward_merge, forward_finish, forward_save, forward_load};
    if (!request->argument_count)
        return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%.*sArray takes at least one array",
                    STR_ARG(request->name));
    const Type **elements = ARENA_ARRAY(request->arena, const Type *, request->argument_count);
    for (size_t i = 0; i < request->argument_count; i++) {
        if (request->arguments[i]->kind != TYPE_ARRAY)
            return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "argument %zu of %.*sArray must be an array, not %s", i + 1,
                        STR_ARG(request->name), request->arguments[i]->name);
        elements[i] = request->arguments[i]->children[0];
    }
    Request of_elements = *request;
    of_elements.arguments = elements;
    of_elements.constants = NULL;
    const Aggregate *inner;
    TRY(request_bind(&of_elements, &inner, err));
    *out = wrap_aggregate(request, inner, &ops);
    return true;
}

/* ---- -State and -SimpleState ---- */

static const AggregateOps forward_ops = {true, forward_add, forward_merge, forward_finish, forward_save, forward_load};

/* Copies, for callers that go on adding. An accumulator shares its states instead. */
static bool state_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    if (!out->arenas.count) {
        AUTO(arena) Arena *arena = arena_new();
        column_hold_arena(out, arena);
    }
    for (size_t i = 0; i < rows; i++) {
        States copy = {memset(column_append_slot(out), 0, aggregate->state_bytes), 0, out->arenas.items[0]};
        TRY(forward_merge(aggregate, copy, NULL, (ConstStates){const_state_at(states, i)}, 1, err));
    }
    return true;
}

/* The aggregate that names the type of these states: for sumMerge and sumMergeIf it is sum. */
static const Aggregate *state_namer(const Aggregate *aggregate) {
    for (const Aggregate *level = aggregate; level; level = level->inner)
        if (level->merges_states && aggregate_states_match(level, aggregate)) return level->inner;
    return aggregate;
}

bool bind_state(const Request *request, Aggregate **out, Error *err) {
    static const AggregateOps ops = {true, forward_add, forward_merge, state_finish, forward_save, forward_load};
    const Aggregate *inner;
    TRY(request_bind(request, &inner, err));
    if (inner->result->kind == TYPE_NOTHING) {
        *out = wrap_aggregate(request, inner, &forward_ops);
        return true;
    }
    *out = wrap_aggregate(request, inner, &ops);
    (*out)->yields_states = true;
    const Aggregate *namer = state_namer(inner);
    return type_state(namer->name, namer->parameters, namer->parameter_count, namer->arguments, namer->argument_count,
                      &(*out)->result, err);
}

bool bind_simple_state(const Request *request, Aggregate **out, Error *err) {
    const Aggregate *inner;
    TRY(request_bind(request, &inner, err));
    if (!aggregate_is_simple(inner->name) || inner->parameter_count) {
        error_set(err, ERR_BAD_ARGUMENTS, "the result of %s cannot serve as its state", inner->name);
        return WITH_HINT(err, "use %sState", inner->name);
    }
    *out = wrap_aggregate(request, inner, &forward_ops);
    (*out)->result = type_simple_aggregate(inner->name, inner->result);
    return true;
}

/* ---- -Merge ---- */

static bool merge_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                      Error *err) {
    return forward_merge(aggregate, into, groups, (ConstStates){args[0]->data, args[0]->type->width}, rows, err);
}

bool bind_merge(const Request *request, Aggregate **out, Error *err) {
    static const AggregateOps ops = {false, merge_add, forward_merge, forward_finish, forward_save, forward_load};
    if (request->argument_count != 1)
        return FAIL(err, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "%.*sMerge takes 1 argument, not %zu",
                    STR_ARG(request->name), request->argument_count);
    const Type *type = request->arguments[0];
    /* The states may have been built through -If or -Array, whose arguments the reader does not take. */
    for (const Aggregate *level = type->aggregate; level; level = level->inner) {
        Request reader = *request;
        reader.arguments = level->arguments;
        reader.argument_count = level->argument_count;
        reader.constants = NULL;
        if (level->implies_parameters && !reader.parameter_count) {
            reader.parameters = level->parameters;
            reader.parameter_count = level->parameter_count;
        }
        const Aggregate *inner;
        if (!request_bind(&reader, &inner, err) || !aggregate_states_match(inner, type->aggregate)) continue;
        *out = wrap_aggregate(request, inner, &ops);
        (*out)->merges_states = true;
        return true;
    }
    error_set(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%.*sMerge cannot read %s", STR_ARG(request->name), type->name);
    if (!type->aggregate) return WITH_HINT(err, "for ordinary values use %.*s", STR_ARG(request->name));
    return WITH_HINT(err, "use %sMerge%s", type->aggregate->name,
                     type->aggregate->parameter_count ? ", with the same parameters" : "");
}
