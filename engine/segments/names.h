/* Numbers byte strings 0, 1, 2... Unlike a KeyTable it can be read while it grows: a copy from names_share stays valid
 * and unchanged, with no lock, whatever the one writer adds afterwards. Starts as {0}. */
#pragma once

#include "engine/base/hash.h"
#include "engine/base/memory.h"

/* Memory that a writer appends to while readers use what it held before. To grow, the writer moves to a new one. */
typedef struct Block {
    RefCount refs;
    size_t capacity, mapped_bytes;
    _Alignas(uint64_t) char bytes[];
} Block;
Block *block_new(size_t capacity);
Block *block_share(Block *block); /* Accepts NULL. */
void block_release(Block **block);

#define NO_NAME UINT32_MAX

typedef struct Names {
    Block *entries; /* Each is a number and a size of 4 bytes, then the name. */
    Block *starts;  /* Where each number's entry is. */
    Block *slots;   /* The top of a name's hash, over the start of its entry plus one. */
    size_t entry_bytes;
    uint32_t count;
} Names;

Names names_share(const Names *names);
void names_release(Names *names);

uint32_t names_find_hashed(const Names *names, Str name, uint64_t hash); /* Or NO_NAME. */
uint32_t names_add_hashed(Names *names, Str name, uint64_t hash);        /* Gives a known name its old number. */
static inline uint32_t names_find(const Names *names, Str name) {
    return names_find_hashed(names, name, hash_bytes(name));
}
static inline uint32_t names_add(Names *names, Str name) { return names_add_hashed(names, name, hash_bytes(name)); }
Str names_get(const Names *names, uint32_t number);

/* Calling one and then the other for many hashes overlaps the cache misses of their look-ups. */
void names_prefetch_slot(const Names *names, uint64_t hash);
void names_prefetch_entry(const Names *names, uint64_t hash);
