/* Numbers kept as integers times a power of ten: Decimal, and the ticks of DateTime64. */
#pragma once

#include "engine/base/base.h"

enum { DECIMAL32_DIGITS = 9, DECIMAL64_DIGITS = 18, DECIMAL_DIGITS_MAX = 38, DATETIME64_SCALE_MAX = 9 };

extern const uint64_t powers_of_ten[20];
extern const double float_powers_of_ten[DECIMAL_DIGITS_MAX + 1]; /* Exact up to 1e22. */

/* For exponents up to DECIMAL_DIGITS_MAX. */
static inline Int128 power_of_ten(unsigned exponent) {
    return exponent <= 19 ? (Int128)powers_of_ten[exponent] : (Int128)powers_of_ten[19] * powers_of_ten[exponent - 19];
}

/* The bytes that a Decimal of some precision takes, and the greatest precision that those bytes serve. */
static inline unsigned decimal_width(unsigned precision) {
    return precision <= DECIMAL32_DIGITS ? 4 : precision <= DECIMAL64_DIGITS ? 8 : 16;
}
static inline unsigned decimal_digits(unsigned width) {
    return width == 4 ? DECIMAL32_DIGITS : width == 8 ? DECIMAL64_DIGITS : DECIMAL_DIGITS_MAX;
}

/* Cuts off digits towards zero. False if the result passes 128 bits. */
MUST_USE static inline bool decimal_rescale(Int128 value, unsigned from_scale, unsigned to_scale, Int128 *out) {
    if (to_scale >= from_scale) return !__builtin_mul_overflow(value, power_of_ten(to_scale - from_scale), out);
    *out = value / power_of_ten(from_scale - to_scale);
    return true;
}

/* Whether a value fits in a Decimal of 4, 8 or 16 bytes. This, and not the precision, is what ClickHouse checks. */
static inline bool decimal_fits_width(Int128 value, size_t width) {
    return width == 16 || (width == 8 ? value == (int64_t)value : value == (int32_t)value);
}
