/* Hashes for tables in memory. Nothing stored may depend on them. */
#pragma once

#include "engine/base/str.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t hash_integer(uint64_t value) {
    UInt128 product = (UInt128)(value ^ 0x2d358dccaa6c78a5ULL) * 0x9e3779b97f4a7c15ULL;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}
static inline uint64_t hash_combine(uint64_t seed, uint64_t value) { return hash_integer(hash_integer(seed) + value); }
static inline uint64_t hash_bytes(Str bytes) { return XXH3_64bits(bytes.data, bytes.size); }
