/* Hexadecimal digits. */
#pragma once

#include "engine/json/lanes.h"

typedef uint16_t HexPairs __attribute__((vector_size(LANE_COUNT)));
typedef uint8_t HexBytes __attribute__((vector_size(LANE_COUNT / 2)));

/* Writes sixteen digits for the eight bytes at `bytes`, with `ten` for 10, and returns their end. */
TEMPLATE char *hex_spell_eight(char *out, const void *bytes, char ten) {
    typedef uint64_t Halves __attribute__((vector_size(LANE_COUNT)));
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    Lanes highs = (Lanes)(Halves){word >> 4}, lows = (Lanes)(Halves){word};
    Lanes digits = __builtin_shufflevector(highs, lows, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23) & 0xf;
    digits += '0' + ((Lanes)((LaneFlags)digits > 9) & (uint8_t)(ten - '9' - 1));
    return mempcpy(out, &digits, sizeof digits);
}

/* Like hex_digit_value, for each lane. */
TEMPLATE Lanes hex_digit_values(Lanes text) {
    Lanes digits = text - '0', letters = (text | 0x20) - 'a';
    return (digits | (Lanes)(digits > 9)) & ((letters + 10) | (Lanes)(letters > 5));
}

/* The eight bytes that the values of sixteen digits stand for. */
TEMPLATE uint64_t hex_join(Lanes values) {
    HexPairs pairs = (HexPairs)values;
    return (uint64_t)__builtin_convertvector((pairs << 4) + (pairs >> 8), HexBytes);
}

/* -1 if it is not a digit. */
TEMPLATE int hex_digit_value(char digit) {
    static const uint8_t plus_one[256] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
                                          12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    return plus_one[(uint8_t)digit] - 1;
}
