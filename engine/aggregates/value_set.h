/* Distinct byte strings, numbered in order of arrival, for a state. Zeroed bytes are the empty set. */
#pragma once

#include "engine/aggregates/common.h"

typedef struct ValueEntry {
    uint64_t end; /* In `bytes`; it begins where the one before ends. */
    uint64_t hash;
} ValueEntry;

typedef struct ValueSet {
    char *bytes;
    ValueEntry *entries;
    uint32_t *slots; /* Twice `capacity` of them, each an entry's number plus 1, or 0. NULL while the set is tiny. */
    size_t byte_capacity;
    uint32_t count, capacity;
} ValueSet;

/* The value's number. It is new if that is the count from before. */
size_t value_set_add(ValueSet *set, Arena *arena, Str value);
/* Drops all values but those with some rising numbers, and numbers these afresh. Keeps its memory. */
void value_set_keep(ValueSet *set, const uint32_t *indexes, size_t count);

static inline Str value_set_at(const ValueSet *set, size_t index) {
    return str_slice((Str){set->bytes}, index ? set->entries[index - 1].end : 0, set->entries[index].end);
}
/* All values, end to end. */
static inline Str value_set_bytes(const ValueSet *set) {
    return set->count ? (Str){set->bytes, set->entries[set->count - 1].end} : STR("");
}

/* For sets whose values are packed rows of `types`. Stored as a varint count and the values. */
void value_set_save(const ValueSet *set, Buffer *out);
void value_set_load(ValueSet *set, Arena *arena, const Type *const *types, size_t type_count, Reader *in);
