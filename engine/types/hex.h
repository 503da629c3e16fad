/* Hexadecimal digits. */
#pragma once

#include "engine/base/base.h"

/* Writes eight digits for the four bytes at `bytes`, with `ten` for 10, and returns their end. */
TEMPLATE char *hex_spell_four(char *out, const char *bytes, char ten) {
    const uint64_t each_byte = 0x0101010101010101ULL, low_nibbles = 0x000f000f000f000fULL;
    uint64_t word = 0;
    memcpy(&word, bytes, sizeof(uint32_t));
    word = (word | word << 16) & 0x0000ffff0000ffffULL;
    word = (word | word << 8) & 0x00ff00ff00ff00ffULL;
    word = (word >> 4 & low_nibbles) | (word & low_nibbles) << 8;
    uint64_t letters = (word + 6 * each_byte) >> 4 & each_byte;
    word += '0' * each_byte + letters * (uint64_t)(ten - '9' - 1);
    return mempcpy(out, &word, sizeof word);
}

/* -1 if it is not a digit. */
TEMPLATE int hex_digit_value(char digit) {
    static const uint8_t plus_one[256] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
                                          12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    return plus_one[(uint8_t)digit] - 1;
}
