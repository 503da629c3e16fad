/* Items in order of arrival, for a state. They lie in chunks that never move, and no item spans two. Zeroed bytes are
 * the empty list. */
#pragma once

#include "engine/aggregates/common.h"

typedef struct ListChunk {
    struct ListChunk *next;
    size_t size, capacity;
    char bytes[];
} ListChunk;

typedef struct List {
    ListChunk *first, *last;
    uint64_t count;
} List;

void list_add_chunk(List *list, Arena *arena, size_t bytes);

static inline void list_append(List *list, Arena *arena, Str items, size_t count) {
    if (!list->last || list->last->capacity - list->last->size < items.size) list_add_chunk(list, arena, items.size);
    memcpy(list->last->bytes + list->last->size, items.data, items.size);
    list->last->size += items.size;
    list->count += count;
}

static inline Str list_chunk_items(const ListChunk *chunk) { return (Str){chunk->bytes, chunk->size}; }
void list_copy_items(const List *list, Buffer *out);
MUST_USE bool list_append_list(List *list, Arena *arena, const List *other, Error *err);

/* Operations for a state that is a List. It is stored as a varint count and the items. */
void list_splice(States into, const uint32_t *groups, ConstStates from, size_t rows);
void list_save(const Aggregate *aggregate, const void *state, Buffer *out);
