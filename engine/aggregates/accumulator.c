#include "engine/aggregates/common.h"

static size_t group_count_of(const Accumulator *accumulator) {
    return accumulator->states.size / accumulator->aggregate->state_bytes;
}

static States states_of(const Accumulator *accumulator) {
    return (States){accumulator->states.data, accumulator->aggregate->state_bytes, accumulator->arena};
}

static ConstStates states_from(const Accumulator *accumulator, size_t begin) {
    return (ConstStates){state_at(states_of(accumulator), begin), accumulator->aggregate->state_bytes};
}

void accumulator_release(Accumulator *accumulator) {
    buffer_release(&accumulator->states);
    arena_release(&accumulator->arena);
}

void accumulator_grow(Accumulator *accumulator, size_t group_count) {
    if (!accumulator->arena) accumulator->arena = arena_new();
    Buffer *states = &accumulator->states;
    size_t bytes = group_count * accumulator->aggregate->state_bytes;
    if (bytes <= states->size) return;
    memset(buffer_reserve(states, bytes - states->size), 0, bytes - states->size);
    states->size = bytes;
}

bool accumulator_add(Accumulator *accumulator, const uint32_t *groups, Column *const *args, size_t rows, Error *err) {
    return aggregate_add(accumulator->aggregate, states_of(accumulator), groups, args, rows, err);
}

bool accumulator_merge_column(Accumulator *accumulator, const uint32_t *groups, const Column *states, Error *err) {
    const Aggregate *aggregate = accumulator->aggregate;
    AUTO(column) Column *flat = column_flatten(states);
    ConstStates from = {flat->data, flat->type->width};
    return aggregate->ops->merge(aggregate, states_of(accumulator), groups, from, flat->rows, err);
}

static void release_arena(void *arena) { arena_release(&(Arena *){arena}); }

bool accumulator_absorb(Accumulator *accumulator, const uint32_t *groups, Accumulator *from, Error *err) {
    const Aggregate *aggregate = accumulator->aggregate;
    size_t count = group_count_of(from);
    if (!count) return true;
    if (!aggregate->ops->splice)
        return aggregate->ops->merge(aggregate, states_of(accumulator), groups, states_from(from, 0), count, err);
    aggregate->ops->splice(states_of(accumulator), groups, states_from(from, 0), count);
    arena_defer(accumulator->arena, release_arena, arena_retain(from->arena));
    return true;
}

static Column *share_states(const Accumulator *accumulator, const Type *type, size_t begin, size_t count) {
    ASSERT(type->width == accumulator->aggregate->state_bytes);
    Column *column = column_new_fixed(type, count);
    if (!count) return column;
    memcpy(column->data, states_from(accumulator, begin).base, count * type->width);
    column_hold_arena(column, accumulator->arena);
    return column;
}

bool accumulator_finish(const Accumulator *accumulator, size_t begin, size_t count, Column **out, Error *err) {
    const Aggregate *aggregate = accumulator->aggregate;
    ASSERT(begin + count <= group_count_of(accumulator));
    if (aggregate->yields_states) {
        *out = share_states(accumulator, aggregate->result, begin, count);
        return true;
    }
    AUTO(column) Column *results = column_new(aggregate->result);
    column_reserve(results, count);
    if (count) TRY(aggregate->ops->finish(aggregate, states_from(accumulator, begin), count, results, err));
    *out = TAKE(results);
    return true;
}

Column *accumulator_states(const Accumulator *accumulator, const Type *type) {
    return share_states(accumulator, type, 0, group_count_of(accumulator));
}
