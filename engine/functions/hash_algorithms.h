/* The hash algorithms that no library of ours has, in the versions that ClickHouse uses. */
#pragma once

#include "engine/base/str.h"

uint64_t city_hash64(Str bytes); /* CityHash 1.0.2. Later versions give other values. */
UInt128 city_hash128(Str bytes); /* The same version. */
uint64_t sip_hash64(Str bytes);  /* SipHash-2-4 with a key of zeros. */

static inline uint64_t rotate_right(uint64_t value, unsigned bits) { return value >> bits | value << (-bits & 63); }

/* CityHash's mix of 128 bits into 64. */
static inline uint64_t city_mix(uint64_t low, uint64_t high) {
    const uint64_t multiplier = 0x9ddfea08eb382d69;
    uint64_t a = (low ^ high) * multiplier;
    uint64_t b = (high ^ a ^ a >> 47) * multiplier;
    return (b ^ b >> 47) * multiplier;
}

/* MurmurHash3's finaliser, salted. */
static inline uint64_t int_hash64(uint64_t value) {
    value ^= 0x4cf2d2baae6da887;
    value = (value ^ value >> 33) * 0xff51afd7ed558ccd;
    value = (value ^ value >> 33) * 0xc4ceb9fe1a85ec53;
    return value ^ value >> 33;
}

/* Thomas Wang's hash of 64 bits to 32, with rotations for its shifts, and salted. */
static inline uint32_t int_hash32(uint64_t value) {
    value ^= 0x75d9543de018bf45;
    value = ~value + (value << 18);
    value = (value ^ rotate_right(value, 31)) * 21;
    value = (value ^ rotate_right(value, 11)) * 65;
    return (uint32_t)(value ^ rotate_right(value, 22));
}
