/* Rows of bits. */
#pragma once

#include "engine/base/base.h"

static inline size_t words_for(size_t bits) { return (bits + 63) / 64; }
static inline bool bit_get(const uint64_t *words, size_t bit) { return words[bit / 64] >> bit % 64 & 1; }
static inline void bit_set(uint64_t *words, size_t bit) { words[bit / 64] |= 1ULL << bit % 64; }
static inline void bit_flip(uint64_t *words, size_t bit) { words[bit / 64] ^= 1ULL << bit % 64; }
/* Clears the lowest set bit of the word at `index`, and returns its number in the row. */
static inline size_t bit_take(uint64_t *word, size_t index) {
    size_t bit = index * 64 + (size_t)__builtin_ctzll(*word);
    *word &= *word - 1;
    return bit;
}
