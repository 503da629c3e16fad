/* The NULL adapter, -OrNull and -OrDefault. Each skips the rows that have a NULL. Where the result depends on whether
 * any row was left, the inner state is followed by a flag, and is stored as that byte and then, if it is 1, the state.
 */
#include "engine/aggregates/combinator.h"

static bool *flag_of(const Aggregate *aggregate, const void *state) {
    return (bool *)state + aggregate->inner->state_bytes;
}

static Selection rows_without_nulls(Column *const *args, size_t count, size_t rows) {
    AUTO(memory) uint8_t *keep = memset(NEW_ARRAY(uint8_t, rows), 1, rows);
    for (size_t i = 0; i < count; i++) {
        const Column *column = args[i];
        if (!column->type->nullable) continue;
        if (column->form == FORM_FLAT) {
            const uint8_t *restrict nulls = column->nulls;
            for (size_t row = 0; row < rows; row++) keep[row] &= nulls[row] ^ 1;
            continue;
        }
        for (size_t row = 0; row < rows; row++) {
            size_t value_row = row;
            const Column *values = column_resolve(column, &value_row);
            keep[row] &= !column_is_null(values, value_row);
        }
    }
    return selection_of_nonzero(keep, rows);
}

static bool skipping_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                         size_t rows, Error *err) {
    AUTO(selection) Selection selected = rows_without_nulls(args, aggregate->argument_count, rows);
    if (aggregate->state_bytes > aggregate->inner->state_bytes)
        for (size_t i = 0; i < (groups ? selected.count : MIN(selected.count, 1)); i++)
            *flag_of(aggregate, state_of_row(into, groups, selected.rows[i])) = true;
    AUTO(arguments) Arguments typed = {0};
    for (size_t i = 0; i < aggregate->argument_count; i++)
        typed.columns[typed.count++] = column_retype(args[i], aggregate->inner->arguments[i]);
    return add_selected(aggregate->inner, into, groups, typed.columns, rows, selected, err);
}

static bool flagged_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from,
                          size_t rows, Error *err) {
    for (size_t i = 0; i < rows; i++)
        *flag_of(aggregate, state_of_row(into, groups, i)) |= *flag_of(aggregate, const_state_at(from, i));
    return forward_merge(aggregate, into, groups, from, rows, err);
}

static bool flagged_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    for (size_t begin = 0, end = 0; begin < rows; begin = end) {
        ConstStates run = {const_state_at(states, begin), states.stride};
        bool has_rows = *flag_of(aggregate, run.base);
        while (end < rows && *flag_of(aggregate, const_state_at(states, end)) == has_rows) end++;
        if (has_rows)
            TRY(forward_finish(aggregate, run, end - begin, out, err));
        else
            column_append_defaults(out, end - begin);
    }
    return true;
}

static void flagged_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    buffer_append_char(out, *flag_of(aggregate, state));
    if (*flag_of(aggregate, state)) forward_save(aggregate, state, out);
}

static bool flagged_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    uint64_t flag = reader_varint(in);
    TRY(state_check(aggregate, in, flag <= 1, err));
    *flag_of(aggregate, state) = flag;
    return !flag || forward_load(aggregate, state, arena, in, err);
}

static Aggregate *wrap_with_flag(const Request *request, const Aggregate *inner, const Type *result) {
    static const AggregateOps ops = {true, skipping_add, flagged_merge, flagged_finish, flagged_save, flagged_load};
    Aggregate *aggregate = wrap_aggregate(request, inner, &ops);
    aggregate->result = result;
    aggregate->state_bytes += sizeof(uint64_t);
    aggregate->state_key = arena_printf(request->arena, "flagged(%s)", inner->state_key);
    aggregate->yields_states = false;
    return aggregate;
}

const Aggregate *adapt_to_nulls(const Request *request, const Aggregate *inner, bool never_null) {
    static const AggregateOps ops = {true, skipping_add, forward_merge, forward_finish, forward_save, forward_load};
    const Type *result = type_nullable(inner->result);
    if (never_null || !result->nullable) return wrap_aggregate(request, inner, &ops);
    return wrap_with_flag(request, inner, result);
}

static bool nothing_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                        size_t rows, Error *err) {
    return true;
}

static bool nothing_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from,
                          size_t rows, Error *err) {
    return true;
}

static bool nothing_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    column_append_defaults(out, rows);
    return true;
}

const Aggregate *aggregate_of_nothing(const Request *request, const char *name, const Type *result) {
    static const AggregateOps ops = {true,           nothing_add,      nothing_merge,
                                     nothing_finish, plain_state_save, plain_state_load};
    Aggregate aggregate = {.ops = &ops,
                           .name = name,
                           .parameters = request->parameters,
                           .parameter_count = request->parameter_count,
                           .arguments = request->arguments,
                           .argument_count = request->argument_count,
                           .result = result,
                           .state_bytes = sizeof(uint64_t),
                           .state_key = "nothing"};
    return arena_copy(request->arena, &aggregate, sizeof aggregate);
}

bool bind_or_null(const Request *request, Aggregate **out, Error *err) {
    const Aggregate *inner;
    TRY(request_bind(request, &inner, err));
    *out =
        wrap_with_flag(request, inner, inner->ops->add == nothing_add ? inner->result : type_nullable(inner->result));
    return true;
}

bool bind_or_default(const Request *request, Aggregate **out, Error *err) {
    const Aggregate *inner;
    TRY(request_bind(request, &inner, err));
    *out = wrap_with_flag(request, inner, inner->result);
    return true;
}
