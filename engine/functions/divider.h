/* Division by a number that is fixed for many rows, done by multiplying (Granlund and Montgomery's round-up method). */
#pragma once

#include "engine/base/base.h"

typedef struct Divider {
    uint64_t multiplier;
    unsigned first_shift, second_shift;
} Divider;

/* For dividends of `bits` bits, 32 or 64. The divisor is not zero, and has no more bits. */
static inline Divider divider_for(uint64_t divisor, unsigned bits) {
    unsigned log2_up = divisor == 1 ? 0 : 64 - __builtin_clzll(divisor - 1);
    return (Divider){
        .multiplier = (uint64_t)(((((UInt128)1 << log2_up) - divisor) << bits) / divisor) + 1,
        .first_shift = MIN(log2_up, 1),
        .second_shift = MAX(log2_up, 1) - 1,
    };
}

static inline uint64_t divide64(uint64_t value, Divider by) {
    uint64_t high = (uint64_t)((UInt128)value * by.multiplier >> 64);
    return (high + ((value - high) >> by.first_shift)) >> by.second_shift;
}

/* Unlike divide64, this vectorises. */
static inline uint32_t divide32(uint32_t value, Divider by) {
    uint32_t high = (uint32_t)((uint64_t)value * (uint32_t)by.multiplier >> 32);
    return (high + ((value - high) >> by.first_shift)) >> by.second_shift;
}

/* Rounds down. */
static inline int64_t divide_down(int64_t value, Divider by) {
    uint64_t sign = (uint64_t)(value >> 63);
    return (int64_t)(divide64((uint64_t)value ^ sign, by) ^ sign);
}

static inline uint64_t magnitude(int64_t value) { return value < 0 ? -(uint64_t)value : (uint64_t)value; }
