/* Memory that dies together. One thread allocates at a time; any thread may hold a reference. */
#pragma once

#include "engine/base/memory.h"

typedef struct Arena Arena;

Arena *arena_new(void);
Arena *arena_retain(Arena *arena);
void arena_release(Arena **arena);
size_t arena_bytes(const Arena *arena);

/* Zeroed, aligned to 16 bytes, and followed by PADDING_BYTES that may be read but not written. */
__attribute__((returns_nonnull)) void *arena_alloc(Arena *arena, size_t bytes);
/* Like realloc, for a block of this arena or NULL; new bytes are not zeroed. A large block really is moved or given
 * back, so a growing array wastes little. Zero `new_bytes` frees the block and gives NULL. */
void *arena_resize(Arena *arena, void *block, size_t old_bytes, size_t new_bytes);
void *arena_copy(Arena *arena, const void *data, size_t bytes);
char *arena_text(Arena *arena, Str text); /* A copy that ends with NUL. */
PRINTF(2) char *arena_printf(Arena *arena, const char *format, ...);
/* Runs `cleanup(object)` when the arena dies, latest first. */
void arena_defer(Arena *arena, void (*cleanup)(void *object), void *object);

#define ARENA_NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (count)))
