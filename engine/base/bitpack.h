/* Unsigned integers of `bits` bits each, end to end: value i starts at bit i * bits, lowest bit first. This is a stored
 * format. Every eighth value starts on a byte, so a run can be packed or unpacked in pieces of a multiple of 8 values.
 *
 * Packing subtracts `base` from each value, and what is left must fit; unpacking adds it back. Both wrap. Packed bytes
 * must be followed by PADDING_BYTES, which unpacking may read and packing may overwrite. */
#pragma once

#include "engine/base/base.h"

/* The fewest bits that hold `largest`: 0 for 0. */
static inline unsigned bitpack_width(uint64_t largest) { return largest ? 64 - (unsigned)__builtin_clzll(largest) : 0; }
static inline size_t bitpack_bytes(size_t count, unsigned bits) { return (count * bits + 7) / 8; }
static inline uint64_t bitpack_mask(unsigned bits) { return bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX; }

void bitpack_pack32(const uint32_t *values, size_t count, uint32_t base, unsigned bits, void *packed);
void bitpack_pack64(const uint64_t *values, size_t count, uint64_t base, unsigned bits, void *packed);
/* These write exactly `count` values. */
void bitpack_unpack32(const void *packed, size_t count, uint32_t base, unsigned bits, uint32_t *values);
void bitpack_unpack64(const void *packed, size_t count, uint64_t base, unsigned bits, uint64_t *values);

/* The widest value that one 8-byte load holds wherever in a byte it starts. */
enum { BITPACK_ONE_LOAD_BITS = 57 };

/* One value, without the base. */
static inline uint64_t bitpack_get(const void *packed, size_t index, unsigned bits) {
    size_t bit = index * bits;
    const uint8_t *start = (const uint8_t *)packed + bit / 8;
    uint64_t word;
    memcpy(&word, start, sizeof word);
    word >>= bit % 8;
    if (UNLIKELY(bits > BITPACK_ONE_LOAD_BITS)) word |= (uint64_t)start[8] << 1 << (63 - bit % 8);
    return word & bitpack_mask(bits);
}
