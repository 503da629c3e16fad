#include "engine/aggregates/value_set.h"

#include "engine/aggregates/packed.h"
#include "engine/base/hash.h"

enum { FIRST_CAPACITY = 2, SCANNED_CAPACITY_MAX = 8 };

static size_t slot_mask(const ValueSet *set) { return 2 * (size_t)set->capacity - 1; }

static void index_entry(ValueSet *set, size_t index) {
    size_t slot = set->entries[index].hash & slot_mask(set);
    while (set->slots[slot]) slot = (slot + 1) & slot_mask(set);
    set->slots[slot] = (uint32_t)index + 1;
}

static void grow_entries(ValueSet *set, Arena *arena) {
    size_t old_capacity = set->capacity;
    ASSERT(old_capacity <= UINT32_MAX / 2);
    set->capacity = old_capacity ? 2 * set->capacity : FIRST_CAPACITY;
    set->entries =
        arena_resize(arena, set->entries, old_capacity * sizeof(ValueEntry), set->capacity * sizeof(ValueEntry));
    if (set->capacity <= SCANNED_CAPACITY_MAX) return;
    arena_resize(arena, set->slots, 2 * old_capacity * sizeof(uint32_t), 0);
    set->slots = ARENA_ARRAY(arena, uint32_t, 2 * (size_t)set->capacity);
    for (size_t i = 0; i < set->count; i++) index_entry(set, i);
}

static size_t append_entry(ValueSet *set, Arena *arena, Str value, uint64_t hash) {
    if (set->count == set->capacity) grow_entries(set, arena);
    size_t used = value_set_bytes(set).size;
    if (set->byte_capacity - used < value.size) {
        size_t capacity = MAX(used + value.size, 2 * set->byte_capacity);
        set->bytes = arena_resize(arena, set->bytes, set->byte_capacity, capacity);
        set->byte_capacity = capacity;
    }
    memcpy(set->bytes + used, value.data, value.size);
    set->entries[set->count] = (ValueEntry){used + value.size, hash};
    if (set->slots) index_entry(set, set->count);
    return set->count++;
}

static bool entry_is(const ValueSet *set, size_t index, Str value, uint64_t hash) {
    return set->entries[index].hash == hash && str_equal(value_set_at(set, index), value);
}

size_t value_set_add(ValueSet *set, Arena *arena, Str value) {
    uint64_t hash = hash_bytes(value);
    if (set->slots) {
        for (size_t slot = hash & slot_mask(set); set->slots[slot]; slot = (slot + 1) & slot_mask(set))
            if (entry_is(set, set->slots[slot] - 1, value, hash)) return set->slots[slot] - 1;
    } else {
        for (size_t i = 0; i < set->count; i++)
            if (entry_is(set, i, value, hash)) return i;
    }
    return append_entry(set, arena, value, hash);
}

void value_set_keep(ValueSet *set, const uint32_t *indexes, size_t count) {
    size_t same = 0;
    while (same < count && indexes[same] == same) same++;
    for (size_t i = same, used = same ? set->entries[same - 1].end : 0; i < count; i++) {
        Str value = value_set_at(set, indexes[i]);
        memmove(set->bytes + used, value.data, value.size);
        set->entries[i] = (ValueEntry){used += value.size, set->entries[indexes[i]].hash};
    }
    set->count = (uint32_t)count;
    if (!set->slots) return;
    memset(set->slots, 0, (slot_mask(set) + 1) * sizeof *set->slots);
    for (size_t i = 0; i < count; i++) index_entry(set, i);
}

void value_set_save(const ValueSet *set, Buffer *out) {
    buffer_append_varint(out, set->count);
    buffer_append_str(out, value_set_bytes(set));
}

void value_set_load(ValueSet *set, Arena *arena, const Type *const *types, size_t type_count, Reader *in) {
    uint64_t count = reader_varint(in);
    for (size_t index = 0; index < count && !in->failed; index++) {
        Str rest = in->rest;
        for (size_t i = 0; i < type_count; i++) packed_skip(types[i], in);
        if (!in->failed) in->failed = value_set_add(set, arena, str_slice(rest, 0, rest.size - in->rest.size)) != index;
    }
}
