/* A set of 64-bit ids that puts off all work until it is asked for its size or its bytes.
 *
 *   loose   7 3 7 9 ...               ids as they were added, with repeats
 *   runs    [2 3 5 8] [3 4 9] ...     encoded sets as they were loaded or merged in, which may overlap
 *
 * Adding appends an id, and merging appends bytes. The pieces are united, by a bitmap if the ids are dense and by
 * sorting and merging if not, into scratch memory when the set is read, and into the set itself when they take several
 * times the room that its distinct ids are known to need. Zeroed bytes are the empty set. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/buffer.h"

typedef struct IdRuns IdRuns;

typedef struct IdSet {
    union {
        uint64_t *loose;
        uint64_t only; /* The one loose id of a set with no capacity. */
    };
    uint32_t loose_count, capacity;
    IdRuns *runs;
} IdSet;

/* Working memory, kept from one set to the next. Starts as {0}. */
typedef struct IdScratch {
    Buffer ids, spare;
} IdScratch;
void id_scratch_release(IdScratch *scratch);

void id_set_add_to_full(IdSet *set, Arena *arena, uint64_t id);
static inline bool id_set_is_full(const IdSet *set) { return set->loose_count >= set->capacity; }
static inline void id_set_add(IdSet *set, Arena *arena, uint64_t id) {
    if (UNLIKELY(id_set_is_full(set)))
        id_set_add_to_full(set, arena, id);
    else
        set->loose[set->loose_count++] = id;
}
void id_set_add_many(IdSet *set, Arena *arena, const uint64_t *ids, size_t count);
void id_set_merge(IdSet *set, Arena *arena, const IdSet *other);
void id_set_clear(IdSet *set, Arena *arena);

size_t id_set_count(const IdSet *set, IdScratch *scratch);
size_t id_set_count_at_least(const IdSet *set); /* What is known without work. */
/* The distinct ids in rising order, until the next use of `scratch`. */
const uint64_t *id_set_members(const IdSet *set, IdScratch *scratch, size_t *count);

/* A set is stored as one run; see id_run.h. Malformed bytes fail the reader. */
void id_set_save(const IdSet *set, Buffer *out);
void id_set_load(IdSet *set, Arena *arena, Reader *in);
