/* Sixteen bytes at a time, for scanning text. The compiler maps these vectors to what every CPU of the target has
 * (SSE2, NEON); most keys and values fit in one, so wider ones would gain nothing. */
#pragma once

#include "engine/base/base.h"

enum { LANE_COUNT = 16, ALL_LANES = 0xffff };
typedef uint8_t Lanes __attribute__((vector_size(LANE_COUNT)));
typedef char LaneFlags __attribute__((vector_size(LANE_COUNT))); /* What comparing Lanes gives: all ones, or zero. */

TEMPLATE Lanes lanes_load(const void *bytes) {
    Lanes lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

/* For text without padding: lanes from `end` onwards hold a letter. */
TEMPLATE Lanes lanes_load_before(const char *at, const char *end) {
    if (LIKELY(end - at >= LANE_COUNT)) return lanes_load(at);
    Lanes lanes = (Lanes){0} + 'x';
    for (int i = 0; i < end - at; i++) lanes[i] = (uint8_t)at[i];
    return lanes;
}

TEMPLATE unsigned lanes_mask_portable(LaneFlags flags) {
    const uint64_t high_bits = 0x8080808080808080ULL, gather = 0x0002040810204081ULL;
    uint64_t halves[2];
    memcpy(halves, &flags, sizeof halves);
    return (unsigned)((halves[0] & high_bits) * gather >> 56 | (halves[1] & high_bits) * gather >> 56 << 8);
}

/* Bit i is the highest bit of lane i. */
#if defined(__SSE2__) && !defined(RIFFLE_PORTABLE)
#define LANES_MASK(flags) ((unsigned)__builtin_ia32_pmovmskb128((LaneFlags)(flags)))
#else
#define LANES_MASK(flags) lanes_mask_portable((LaneFlags)(flags))
#endif

/* Bit i is whether byte i of a block is the one wanted. */
enum { LANES_BLOCK_BYTES = 4 * LANE_COUNT };
TEMPLATE uint64_t lanes_block_mask(const char *block, uint8_t wanted) {
    uint64_t mask = 0;
    for (size_t at = 0; at < LANES_BLOCK_BYTES; at += LANE_COUNT)
        mask |= (uint64_t)LANES_MASK(lanes_load(block + at) == wanted) << at;
    return mask;
}

TEMPLATE const char *lanes_search(const char *at, const char *end, bool is_padded, uint8_t a, uint8_t b, uint8_t c) {
    for (; at < end; at += LANE_COUNT) {
        Lanes lanes = is_padded ? lanes_load(at) : lanes_load_before(at, end);
        unsigned found = LANES_MASK((lanes == a) | (lanes == b) | (lanes == c));
        if (found) return MIN(at + __builtin_ctz(found), end);
    }
    return end;
}
/* The first of three bytes, or `end`. The text needs no padding, but short text is much faster with it. */
TEMPLATE const char *lanes_find(const char *at, const char *end, uint8_t a, uint8_t b, uint8_t c) {
    return lanes_search(at, end, false, a, b, c);
}
TEMPLATE const char *lanes_find_padded(const char *at, const char *end, uint8_t byte) {
    return lanes_search(at, end, true, byte, byte, byte);
}

/* Copies whole vectors, so both sides must be padded. Returns the end of the copy. */
TEMPLATE char *lanes_copy(char *to, const char *from, size_t bytes) {
    if (LIKELY(bytes <= 2 * LANE_COUNT))
        memcpy(to, from, 2 * LANE_COUNT);
    else
        memcpy(to, from, bytes);
    return to + bytes;
}
