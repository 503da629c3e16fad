/* A growing array of any type: `VEC(Part *) parts = {0}`. It lives wholly on the heap or wholly in one arena. */
#pragma once

#include "engine/base/arena.h"

#define VEC(Item)               \
    struct {                    \
        Item *items;            \
        size_t count, capacity; \
    }

/* Heap vectors end with AUTO(vec) or vec_release. */
#define VEC_PUSH(vec, ...) ARENA_PUSH(NULL, vec, __VA_ARGS__)
#define ARENA_PUSH(arena, vec, ...)                                                                      \
    do {                                                                                                 \
        __typeof__(*(vec)->items) pushed_item = __VA_ARGS__;                                             \
        if (UNLIKELY((vec)->count == (vec)->capacity))                                                   \
            (vec)->items = vec_grow(arena, (void *)(vec)->items, &(vec)->capacity, sizeof(pushed_item)); \
        (vec)->items[(vec)->count++] = pushed_item;                                                      \
    } while (0)

/* Declares `item` as a pointer to each element in turn. */
#define VEC_EACH(item, vec) \
    for (__typeof__((vec)->items + 0) item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)

static inline void *vec_grow(Arena *arena, void *items, size_t *capacity, size_t item_bytes) {
    size_t old_bytes = *capacity * item_bytes;
    *capacity = *capacity ? *capacity * 2 : 4;
    size_t new_bytes = *capacity * item_bytes;
    return arena ? arena_resize(arena, items, old_bytes, new_bytes) : memory_resize(items, new_bytes);
}

static inline void vec_release(void *vec) {
    memory_release(vec);
    memset(vec, 0, sizeof(VEC(char)));
}
