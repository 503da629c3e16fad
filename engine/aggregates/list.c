#include "engine/aggregates/list.h"

enum { FIRST_CHUNK_BYTES = 40, GROWN_CHUNK_BYTES_MAX = 256 << 10 };

void list_add_chunk(List *list, Arena *arena, size_t bytes) {
    size_t grown = list->last ? list->last->capacity + list->last->capacity / 2 : FIRST_CHUNK_BYTES;
    size_t capacity = MAX(bytes, MIN(grown, (size_t)GROWN_CHUNK_BYTES_MAX));
    ListChunk *chunk = arena_resize(arena, NULL, 0, sizeof *chunk + capacity);
    *chunk = (ListChunk){.capacity = capacity};
    *(list->last ? &list->last->next : &list->first) = chunk;
    list->last = chunk;
}

void list_copy_items(const List *list, Buffer *out) {
    for (const ListChunk *chunk = list->first; chunk; chunk = chunk->next)
        buffer_append_str(out, list_chunk_items(chunk));
}

bool list_append_list(List *list, Arena *arena, const List *other, Error *err) {
    size_t bytes = 0;
    for (const ListChunk *chunk = other->first; chunk; chunk = chunk->next) bytes += chunk->size;
    if (!bytes) return true;
    if (!list->last || list->last->capacity - list->last->size < bytes) {
        TRY(memory_admit(bytes, 1, err));
        list_add_chunk(list, arena, bytes);
    }
    for (const ListChunk *chunk = other->first; chunk; chunk = chunk->next)
        list_append(list, arena, list_chunk_items(chunk), 0);
    list->count += other->count;
    return true;
}

void list_splice(States into, const uint32_t *groups, ConstStates from, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        List *list = state_of_row(into, groups, row);
        const List *other = const_state_at(from, row);
        if (!other->first) continue;
        *(list->last ? &list->last->next : &list->first) = other->first;
        list->last = other->last;
        list->count += other->count;
    }
}

void list_save(const Aggregate *aggregate, const void *state, Buffer *out) {
    buffer_append_varint(out, ((const List *)state)->count);
    list_copy_items(state, out);
}
