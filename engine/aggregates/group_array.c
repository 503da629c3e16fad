/* groupArray. The state is a list of packed values. */
#include "engine/aggregates/list.h"
#include "engine/aggregates/packed.h"

static bool array_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                      Error *err) {
    AUTO(packed_rows) PackedRows packed = packed_rows(aggregate->arguments, args, 1, rows);
    uint64_t limit = aggregate_limit(aggregate);
    for (size_t begin = 0, end; begin < rows; begin = end) {
        end = group_run_end(groups, begin, rows);
        List *list = state_of_row(into, groups, begin);
        size_t count = MIN(end - begin, limit - list->count);
        if (count) list_append(list, into.arena, packed_range(&packed, begin, begin + count), count);
    }
    return true;
}

static void append_until_full(const Aggregate *aggregate, List *list, Arena *arena, Reader *values, uint64_t count) {
    Str start = values->rest;
    size_t taken = 0;
    for (; taken < count && list->count + taken < aggregate_limit(aggregate) && values->rest.size; taken++)
        packed_skip(aggregate->arguments[0], values);
    if (taken && !values->failed) list_append(list, arena, str_slice(start, 0, start.size - values->rest.size), taken);
}

static bool array_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                        Error *err) {
    for (size_t row = 0; row < rows; row++) {
        List *list = state_of_row(into, groups, row);
        const List *other = const_state_at(from, row);
        if (other->count <= aggregate_limit(aggregate) - list->count) {
            TRY(list_append_list(list, into.arena, other, err));
            continue;
        }
        for (const ListChunk *chunk = other->first; chunk; chunk = chunk->next)
            append_until_full(aggregate, list, into.arena, &(Reader){list_chunk_items(chunk)}, other->count);
    }
    return true;
}

static bool array_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    enum { GATHERED_BYTES = 64 << 10 }; /* Chunks are unpacked many at a time, while they are in the cache. */
    AUTO(buffer) Buffer gathered = {0};
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        const List *list = const_state_at(states, row);
        if (row + 1 < rows) __builtin_prefetch(((const List *)const_state_at(states, row + 1))->first);
        list_copy_items(list, &gathered);
        count += list->count;
        size_t slot = column_add_row(out);
        out->offsets[slot + 1] = out->offsets[slot] + list->count;
        if (gathered.size < GATHERED_BYTES && row + 1 < rows) continue;
        TRY(memory_admit(gathered.size, 2, err));
        packed_read_all(aggregate->arguments[0], buffer_str(&gathered), count, out->children[0]);
        gathered.size = count = 0;
    }
    return true;
}

static bool array_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    uint64_t count = reader_varint(in);
    append_until_full(aggregate, state, arena, in, count);
    return state_check(aggregate, in, ((List *)state)->count == count, err);
}

static bool bind_group_array(const AggregateBinding *binding, Error *err) {
    static const AggregateOps limited = {false, array_add, array_merge, array_finish, list_save, array_load};
    static const AggregateOps whole = {false, array_add, array_merge, array_finish, list_save, array_load, list_splice};
    binding->aggregate->ops = binding->aggregate->parameter_count ? &limited : &whole;
    binding->aggregate->state_bytes = sizeof(List);
    return bind_limited_array(binding, err);
}

const AggregateDef group_array_aggregates[] = {
    {.name = "groupArray",
     .aliases = {"array_agg"},
     .args_min = 1,
     .args_max = 1,
     .parameters_max = 1,
     .bind = bind_group_array,
     .doc = "The values as an array; groupArray(n) keeps the first n.",
     .example = {"groupArray(3)(number)", "[0,1,2]"}},
    {0},
};
