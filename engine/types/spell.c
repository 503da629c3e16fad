/* Scalars as text. */
#include "engine/types/calendar.h"
#include "engine/types/decimal.h"
#include "engine/types/float_text.h"
#include "engine/types/hex.h"
#include "engine/types/print.h"

#include <arpa/inet.h>
#include <math.h>

static char *spell_pair(char *out, unsigned value) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                                "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                                "8081828384858687888990919293949596979899";
    return mempcpy(out, pairs + 2 * value, 2);
}

char *spell_padded(char *out, uint64_t value, unsigned digits) {
    char *at = out + digits;
    for (; at - out >= 2; value /= 100) spell_pair(at -= 2, value % 100);
    if (at > out) *out = (char)('0' + value % 10);
    return out + digits;
}

enum { WORD_DIGITS = 8, WORD_LIMIT = 100000000 };
static const uint64_t ZERO_DIGITS = 0x3030303030303030ULL;

/* The digits of two values below 10,000, one to a byte in writing order. Each step halves every group at once. */
TEMPLATE uint64_t split_fours(uint64_t fours) {
    uint64_t high = fours * 10486 >> 20 & 0x0000007f0000007fULL, twos = high | (fours - 100 * high) << 16;
    high = twos * 103 >> 10 & 0x000f000f000f000fULL;
    return high | (twos - 10 * high) << 8;
}

/* These take values below WORD_LIMIT. */
TEMPLATE uint64_t fours_of(uint32_t value) { return value / 10000 | (uint64_t)(value % 10000) << 32; }
TEMPLATE uint64_t split_digits(uint32_t value) { return split_fours(fours_of(value)); }

TEMPLATE char *spell_word(char *out, uint64_t digits, unsigned count) {
    memcpy(out, &(uint64_t){digits | ZERO_DIGITS}, sizeof digits);
    return out + count;
}

TEMPLATE char *spell_first_word(char *out, uint64_t digits) {
    unsigned zeros = (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8;
    return spell_word(out, digits >> 8 * zeros, WORD_DIGITS - zeros);
}

/* split_digits of two values, side by side in one vector. */
TEMPLATE void split_two(uint32_t first, uint32_t second, uint64_t digits[2]) {
    typedef uint64_t Halves __attribute__((vector_size(16)));
    typedef uint32_t Fours __attribute__((vector_size(16)));
    typedef uint16_t Twos __attribute__((vector_size(16)));
    Twos fours = (Twos)(Halves){fours_of(first), fours_of(second)};
    Twos high = fours / 100, twos = high | (Twos)((Fours)(fours - 100 * high) << 16);
    high = twos * 103 >> 10;
    Twos ones = high | (twos - 10 * high) << 8;
    memcpy(digits, &ones, sizeof ones);
}

TEMPLATE char *spell_magnitude(char *out, uint64_t value) {
    if (value < WORD_LIMIT) return spell_first_word(out, split_digits((uint32_t)value));
    uint64_t high = value / WORD_LIMIT, top = value / ((uint64_t)WORD_LIMIT * WORD_LIMIT), digits[2];
    split_two((uint32_t)(high - top * WORD_LIMIT), (uint32_t)(value - high * WORD_LIMIT), digits);
    if (top)
        out = spell_word(spell_first_word(out, split_fours(top << 32)), digits[0], WORD_DIGITS);
    else
        out = spell_first_word(out, digits[0]);
    return spell_word(out, digits[1], WORD_DIGITS);
}

char *spell_unsigned(char *out, uint64_t value) { return spell_magnitude(out, value); }

TEMPLATE char *spell_integer(char *out, uint64_t bits, bool is_signed) {
    uint64_t sign = -(bits >> 63 & is_signed);
    *out = '-';
    return spell_magnitude(out + (sign & 1), (bits ^ sign) - sign);
}

char *spell_signed(char *out, int64_t value) { return spell_integer(out, (uint64_t)value, true); }

KERNEL void spell_each(char *text, const uint64_t *values, size_t count, bool is_signed, uint64_t *restrict offsets) {
    char *at = text + offsets[0];
    for (size_t i = 0; i < count; i++) {
        at = spell_integer(at, values[i], is_signed);
        offsets[i + 1] = (uint64_t)(at - text);
    }
}

void print_integers(Column *out, const Column *integers) {
    uint64_t strip[STRIP_ROWS];
    size_t most_bytes = 5 * integers->type->width / 2 + 2;
    column_reserve(out, integers->rows);
    for (size_t begin = 0; begin < integers->rows; begin += STRIP_ROWS) {
        size_t count = MIN(integers->rows - begin, (size_t)STRIP_ROWS);
        column_begin_string(out, count * most_bytes);
        spell_each(out->data, column_widen_integers(integers, begin, count, strip), count,
                   integers->type->layout == LAYOUT_SIGNED, out->offsets + out->rows);
        if (out->nulls) memset(out->nulls + out->rows, 0, count);
        out->rows += count;
    }
}

/* A point and the digits of `fraction` / WORD_LIMIT, without trailing zeros; or nothing for 0. */
static char *spell_fraction(char *out, uint32_t fraction) {
    if (!fraction) return out;
    uint64_t digits = split_digits(fraction);
    *out = '.';
    return spell_word(out + 1, digits, WORD_DIGITS - (unsigned)__builtin_clzll(digits) / 8);
}

/* Rewrites d[.ddd]e±dd in place, without the exponent where ClickHouse has none. */
static char *place_point(char *out, char *end) {
    enum { PLAIN_EXPONENT_MIN = -6, PLAIN_EXPONENT_MAX = 20 };
    out += *out == '-';
    char *mark = memchr(out, 'e', (size_t)(end - out));
    int exponent = 0;
    for (const char *digit = mark + 2; digit < end; digit++) exponent = exponent * 10 + *digit - '0';
    if (mark[1] == '-') exponent = -exponent;
    if (exponent < PLAIN_EXPONENT_MIN || exponent > PLAIN_EXPONENT_MAX) return spell_signed(mark + 1, exponent);

    char digits[SPELL_MAX_BYTES];
    int count = mark == out + 1 ? 1 : (int)(mark - out) - 1, whole = exponent + 1;
    memset(digits, '0', sizeof digits);
    digits[0] = out[0];
    memcpy(digits + 1, out + 2, (size_t)count - 1);
    if (whole <= 0) return mempcpy(mempcpy(out, "0.00000", (size_t)(2 - whole)), digits, (size_t)count);
    out = mempcpy(out, digits, (size_t)whole);
    if (count <= whole) return out;
    *out++ = '.';
    return mempcpy(out, digits + whole, (size_t)(count - whole));
}

static char *spell_non_finite(char *out, double value) {
    Str word = isnan(value) ? STR("nan") : value < 0 ? STR("-inf") : STR("inf");
    return mempcpy(out, word.data, word.size);
}

/* Prices and measurements have few decimals. No two decimals of up to 15 digits share a double, so one that reads back
 * as the value is its shortest spelling. */
char *spell_double(char *out, double value) {
    enum { SCALE = 1000000, WHOLE_LIMIT = 1000000000 };
    double magnitude = fabs(value);
    uint64_t scaled = magnitude < WHOLE_LIMIT ? (uint64_t)(int64_t)(magnitude * SCALE + 0.5) : 0;
    if (scaled && (double)(int64_t)scaled / SCALE == magnitude) {
        *out = '-';
        return spell_fraction(spell_unsigned(out + (value < 0), scaled / SCALE), scaled % SCALE * (WORD_LIMIT / SCALE));
    }
    if (!isfinite(value)) return spell_non_finite(out, value);
    if (value != 0 && fabs(value) < 1e15 && value == (double)(int64_t)value) return spell_signed(out, (int64_t)value);
    return place_point(out, float_text_write_double(out, out + SPELL_MAX_BYTES, value));
}

char *spell_float(char *out, float value) {
    if (!isfinite(value)) return spell_non_finite(out, value);
    return place_point(out, float_text_write_float(out, out + SPELL_MAX_BYTES, value));
}

enum { CHUNK_DIGITS = 19 }; /* The most that always fit in 64 bits. */

static char *spell_wide_padded(char *out, UInt128 value, unsigned digits) {
    if (digits <= CHUNK_DIGITS) return spell_padded(out, (uint64_t)value, digits);
    out = spell_padded(out, (uint64_t)(value / powers_of_ten[CHUNK_DIGITS]), digits - CHUNK_DIGITS);
    return spell_padded(out, (uint64_t)(value % powers_of_ten[CHUNK_DIGITS]), CHUNK_DIGITS);
}

char *spell_decimal(char *out, Int128 value, unsigned scale) {
    if (value < 0) *out++ = '-';
    UInt128 magnitude = value < 0 ? 0 - (UInt128)value : (UInt128)value, unit = (UInt128)power_of_ten(scale);
    if (magnitude <= UINT64_MAX && scale <= WORD_DIGITS)
        return spell_fraction(spell_unsigned(out, (uint64_t)magnitude / powers_of_ten[scale]),
                              (uint64_t)magnitude % powers_of_ten[scale] * powers_of_ten[WORD_DIGITS - scale]);
    UInt128 whole = magnitude / unit, fraction = magnitude - whole * unit;
    if (whole > UINT64_MAX) {
        out = spell_unsigned(out, (uint64_t)(whole / powers_of_ten[CHUNK_DIGITS]));
        out = spell_padded(out, (uint64_t)(whole % powers_of_ten[CHUNK_DIGITS]), CHUNK_DIGITS);
    } else {
        out = spell_unsigned(out, (uint64_t)whole);
    }
    if (!fraction) return out;
    *out++ = '.';
    out = spell_wide_padded(out, fraction, scale);
    while (out[-1] == '0') out--;
    return out;
}

char *spell_date(char *out, int32_t days) {
    CivilDate date = civil_from_days(MIN(MAX(days, DATETIME64_MIN_DAYS), DATETIME64_MAX_DAYS));
    out = spell_pair(spell_pair(out, (unsigned)date.year / 100), (unsigned)date.year % 100);
    *out++ = '-';
    out = spell_pair(out, date.month);
    *out++ = '-';
    return spell_pair(out, date.day);
}

char *spell_datetime(char *out, int64_t local) {
    int64_t days = floor_divide(local, SECONDS_PER_DAY);
    unsigned seconds = (unsigned)floor_modulo(local, SECONDS_PER_DAY);
    out = spell_date(out, (int32_t)MIN(MAX(days, INT32_MIN), INT32_MAX));
    *out++ = ' ';
    out = spell_pair(out, seconds / SECONDS_PER_HOUR);
    *out++ = ':';
    out = spell_pair(out, seconds / SECONDS_PER_MINUTE % 60);
    *out++ = ':';
    return spell_pair(out, seconds % SECONDS_PER_MINUTE);
}

char *spell_uuid(char *out, UInt128 value) {
    uint64_t halves[] = {__builtin_bswap64((uint64_t)value), __builtin_bswap64((uint64_t)(value >> 64))};
    char digits[2 * sizeof halves];
    hex_spell_eight(hex_spell_eight(digits, &halves[0], 'a'), &halves[1], 'a');
    out = mempcpy(out, digits, 8);
    for (size_t done = 8; done < 24; done += 4) out = mempcpy(mempcpy(out, "-", 1), digits + done, 4);
    return mempcpy(out, digits + 24, 8);
}

char *spell_ipv4(char *out, uint32_t value) {
    for (int shift = 24; shift >= 0; shift -= 8) {
        out = spell_unsigned(out, value >> shift & 0xff);
        if (shift) *out++ = '.';
    }
    return out;
}

char *spell_ipv6(char *out, UInt128 value) {
    UInt128 network_order = ipv6_swap_bytes(value);
    inet_ntop(AF_INET6, &network_order, out, SPELL_MAX_BYTES);
    return out + strlen(out);
}
