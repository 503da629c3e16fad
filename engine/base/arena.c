/* Small blocks are cut from chunks that double in size. A large block is a chunk of its own, so it can be resized. */
#include "engine/base/arena.h"

#include <stdarg.h>
#include <stdio.h>

enum { ALIGNMENT = 16, LARGE_BLOCK_BYTES = 2048, FIRST_CHUNK_BYTES = 4096, LAST_CHUNK_BYTES = 256 << 10 };

typedef struct Chunk {
    struct Chunk *next, **link; /* *link points here. */
} Chunk;

typedef struct Cleanup {
    void (*run)(void *object);
    void *object;
    struct Cleanup *next;
} Cleanup;

struct Arena {
    RefCount refs;
    Chunk *chunks;
    Cleanup *cleanups;
    char *free;
    size_t free_bytes, chunk_bytes, total_bytes;
};

Arena *arena_new(void) {
    Arena *arena = NEW(Arena);
    arena->refs = 1;
    arena->chunk_bytes = FIRST_CHUNK_BYTES;
    return arena;
}

Arena *arena_retain(Arena *arena) {
    ref_retain(&arena->refs);
    return arena;
}

void arena_release(Arena **arena) {
    Arena *dying = TAKE(*arena);
    if (!dying || !ref_drop(&dying->refs)) return;
    for (const Cleanup *cleanup = dying->cleanups; cleanup; cleanup = cleanup->next) cleanup->run(cleanup->object);
    for (Chunk *chunk = dying->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        memory_free(chunk);
    }
    memory_free(dying);
}

size_t arena_bytes(const Arena *arena) { return arena->total_bytes; }

static Chunk *unlink_block(Arena *arena, void *block, size_t bytes) {
    Chunk *chunk = (Chunk *)block - 1;
    *chunk->link = chunk->next;
    if (chunk->next) chunk->next->link = chunk->link;
    arena->total_bytes -= bytes;
    return chunk;
}

static void *link_chunk(Arena *arena, Chunk *reused, size_t bytes) {
    Chunk *chunk = memory_resize(reused, sizeof(Chunk) + bytes + PADDING_BYTES);
    *chunk = (Chunk){.next = arena->chunks, .link = &arena->chunks};
    if (chunk->next) chunk->next->link = &chunk->next;
    arena->chunks = chunk;
    arena->total_bytes += bytes;
    return chunk + 1;
}

static void *take_bytes(Arena *arena, size_t bytes) {
    if (bytes >= LARGE_BLOCK_BYTES) return link_chunk(arena, NULL, bytes);
    bytes = (MAX(bytes, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (bytes > arena->free_bytes) {
        arena->free_bytes = arena->chunk_bytes - sizeof(Chunk) - PADDING_BYTES;
        arena->free = link_chunk(arena, NULL, arena->free_bytes);
        arena->chunk_bytes = MIN(arena->chunk_bytes * 2, (size_t)LAST_CHUNK_BYTES);
    }
    void *block = arena->free;
    arena->free += bytes;
    arena->free_bytes -= bytes;
    return block;
}

void *arena_alloc(Arena *arena, size_t bytes) { return memset(take_bytes(arena, bytes), 0, bytes); }

void *arena_resize(Arena *arena, void *block, size_t old_bytes, size_t new_bytes) {
    Chunk *large = block && old_bytes >= LARGE_BLOCK_BYTES ? unlink_block(arena, block, old_bytes) : NULL;
    if (large && new_bytes >= LARGE_BLOCK_BYTES) return link_chunk(arena, large, new_bytes);
    void *moved = new_bytes ? take_bytes(arena, new_bytes) : NULL;
    if (moved && block) memcpy(moved, block, MIN(old_bytes, new_bytes));
    memory_free(large);
    return moved;
}

void *arena_copy(Arena *arena, const void *data, size_t bytes) {
    void *copy = take_bytes(arena, bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

char *arena_text(Arena *arena, Str text) {
    char *copy = arena_alloc(arena, text.size + 1);
    return text.size ? memcpy(copy, text.data, text.size) : copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    ASSERT(format); /* Under UBSan, GCC otherwise warns of the NULL that its own check lets through. */
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = take_bytes(arena, bytes);
    va_start(arguments, format);
    (void)vsnprintf(text, bytes, format, arguments);
    va_end(arguments);
    return text;
}

void arena_defer(Arena *arena, void (*cleanup)(void *object), void *object) {
    Cleanup *entry = ARENA_NEW(arena, Cleanup);
    *entry = (Cleanup){cleanup, object, arena->cleanups};
    arena->cleanups = entry;
}
