/* uniqExact. One number of up to 8 bytes goes into an IdSet. Anything else is known by its 128-bit hash, and stored as
 * a varint count and the hashes. */
#include "engine/aggregates/id_set.h"
#include "engine/aggregates/row_hash.h"

/* ---- Numbers ---- */

static bool ids_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args, size_t rows,
                    Error *err) {
    uint64_t strip[STRIP_ROWS];
    for (size_t begin = 0; begin < rows; begin += STRIP_ROWS) {
        size_t count = MIN(rows - begin, (size_t)STRIP_ROWS);
        const uint64_t *ids = strip;
        if (args[0]->type->layout == LAYOUT_UNSIGNED)
            ids = column_widen_integers(args[0], begin, count, strip);
        else
            widen_order_keys(args[0], begin, count, strip);
        if (!groups) id_set_add_many(state_at(into, 0), into.arena, ids, count);
        for (size_t i = 0; groups && i < count; i++) id_set_add(state_at(into, groups[begin + i]), into.arena, ids[i]);
    }
    return true;
}

static bool ids_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                      Error *err) {
    for (size_t i = 0; i < rows; i++) {
        id_set_merge(state_of_row(into, groups, i), into.arena, const_state_at(from, i));
        TRY(memory_admit(0, 0, err));
    }
    return true;
}

static bool ids_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    AUTO(id_scratch) IdScratch scratch = {0};
    for (size_t i = 0; i < rows; i++) column_append_integer(out, id_set_count(const_state_at(states, i), &scratch));
    return true;
}

static void ids_save(const Aggregate *aggregate, const void *state, Buffer *out) { id_set_save(state, out); }

static bool ids_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    id_set_load(state, arena, in);
    return state_check(aggregate, in, true, err);
}

/* ---- Hashes ---- */

/* Open addressing. A slot is free if its high half is 0, so the lowest bit of that half is always set. */
typedef struct HashSet {
    RowHash *slots;
    size_t count, capacity;
} HashSet;

enum { FIRST_SLOTS = 2, PREFETCH_ROWS = 16 };

static bool place_hash(RowHash *slots, size_t capacity, RowHash hash) {
    size_t slot = hash.low & (capacity - 1);
    for (; slots[slot].high; slot = (slot + 1) & (capacity - 1))
        if (slots[slot].low == hash.low && slots[slot].high == hash.high) return false;
    slots[slot] = hash;
    return true;
}

static size_t load_limit(size_t capacity) { return capacity / 2 + capacity / 8; }

static bool reserve_hashes(HashSet *set, Arena *arena, size_t count, Error *err) {
    if (LIKELY(count <= load_limit(set->capacity))) return true;
    size_t capacity = MAX(set->capacity, (size_t)FIRST_SLOTS);
    while (load_limit(capacity) < count) capacity *= 2;
    TRY(memory_admit(capacity, sizeof(RowHash), err));
    RowHash *slots = ARENA_ARRAY(arena, RowHash, capacity);
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i].high) place_hash(slots, capacity, set->slots[i]);
    arena_resize(arena, set->slots, set->capacity * sizeof(RowHash), 0);
    set->slots = slots;
    set->capacity = capacity;
    return true;
}

static bool add_hash(HashSet *set, Arena *arena, RowHash hash, Error *err) {
    TRY(reserve_hashes(set, arena, set->count + 1, err));
    set->count += place_hash(set->slots, set->capacity, (RowHash){hash.low, hash.high | 1});
    return true;
}

static bool hashes_add(const Aggregate *aggregate, States into, const uint32_t *groups, Column *const *args,
                       size_t rows, Error *err) {
    AUTO(memory) RowHash *hashes = hash_rows(aggregate, args, rows);
    for (size_t row = 0; row < rows; row++) {
        size_t ahead = MIN(row + PREFETCH_ROWS, rows - 1);
        const HashSet *coming = state_of_row(into, groups, ahead);
        if (coming->slots) __builtin_prefetch(&coming->slots[hashes[ahead].low & (coming->capacity - 1)]);
        TRY(add_hash(state_of_row(into, groups, row), into.arena, hashes[row], err));
    }
    return true;
}

static bool hashes_merge(const Aggregate *aggregate, States into, const uint32_t *groups, ConstStates from, size_t rows,
                         Error *err) {
    for (size_t row = 0; row < rows; row++) {
        HashSet *set = state_of_row(into, groups, row);
        const HashSet *other = const_state_at(from, row);
        /* Hashes arrive in slot order, and would pile up in a table that had to grow on the way. */
        TRY(reserve_hashes(set, into.arena, set->count + other->count, err));
        for (size_t i = 0; i < other->capacity; i++)
            if (other->slots[i].high) set->count += place_hash(set->slots, set->capacity, other->slots[i]);
    }
    return true;
}

static bool hashes_finish(const Aggregate *aggregate, ConstStates states, size_t rows, Column *out, Error *err) {
    for (size_t i = 0; i < rows; i++) column_append_integer(out, ((const HashSet *)const_state_at(states, i))->count);
    return true;
}

static void hashes_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    const HashSet *set = state;
    buffer_append_varint(out, set->count);
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i].high) buffer_append(out, &set->slots[i], sizeof(RowHash));
}

static bool hashes_load(const Aggregate *aggregate, void *state, Arena *arena, Reader *in, Error *err) {
    uint64_t count = reader_varint(in);
    TRY(state_check(aggregate, in, count <= in->rest.size / sizeof(RowHash), err));
    TRY(reserve_hashes(state, arena, count, err));
    for (size_t i = 0; i < count; i++) {
        RowHash hash;
        reader_copy(in, &hash, sizeof hash);
        TRY(add_hash(state, arena, hash, err));
    }
    return true;
}

static bool bind_uniq_exact(const AggregateBinding *binding, Error *err) {
    static const AggregateOps id_ops = {false, ids_add, ids_merge, ids_finish, ids_save, ids_load};
    static const AggregateOps hash_ops = {true, hashes_add, hashes_merge, hashes_finish, hashes_save, hashes_load};
    Aggregate *aggregate = binding->aggregate;
    bool takes_ids = aggregate_takes_one_word(aggregate);
    aggregate->ops = takes_ids ? &id_ops : &hash_ops;
    aggregate->state_bytes = takes_ids ? sizeof(IdSet) : sizeof(HashSet);
    aggregate->result = type_of(TYPE_UINT64);
    return aggregate_expect_values(aggregate, err);
}

static bool bind_group_bitmap(const AggregateBinding *binding, Error *err) {
    Aggregate *aggregate = binding->aggregate;
    TRY(aggregate_expect(aggregate, 0, type_is_integer(aggregate->arguments[0]), "an integer", err));
    TRY(bind_uniq_exact(binding, err));
    aggregate->result = type_without_bool(aggregate->arguments[0]);
    return true;
}

const AggregateDef uniq_aggregates[] = {
    {.name = "uniqExact",
     .args_min = 1,
     .args_max = AGGREGATE_ARGUMENTS_MAX,
     .flags = AGGREGATE_NEVER_NULL,
     .bind = bind_uniq_exact,
     .doc = "The exact number of distinct values, or of distinct rows of several arguments.",
     .example = {"uniqExact(number % 3)", "3"}},
    {.name = "groupBitmap",
     .args_min = 1,
     .args_max = 1,
     .bind = bind_group_bitmap,
     .doc = "The number of distinct values. Its state is that of uniqExact, and no bitmap function reads it.",
     .example = {"groupBitmap(number % 3)", "3"}},
    {0},
};
