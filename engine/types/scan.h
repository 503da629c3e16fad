/* Fast paths for the commonest spellings of numbers and times, for decoders to inline.
 *
 * Each reads from a pointer up to the first byte that cannot belong to the value, so the caller checks where it
 * stopped. SCAN_READ_BYTES from the pointer must be readable. Whatever these decline goes to parse.h, which gives the
 * same value wherever they succeed. */
#pragma once

#include "engine/types/calendar.h"
#include "engine/types/decimal.h"
#include "engine/types/type.h"

enum { SCAN_READ_BYTES = 48, SCAN_DIGITS_MAX = 19, SCAN_DATE_BYTES = 10, SCAN_DATETIME_BYTES = 19 };

#define EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

/* Eight bytes in which each digit has become its value. */
static inline uint64_t scan_load(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word ^ EACH_BYTE('0');
}
/* Zero if every byte is below ten; else its lowest bit lies in the first byte that is not. */
static inline uint64_t scan_non_digits(uint64_t word) { return ((word + EACH_BYTE(0x76)) | word) & EACH_BYTE(0x80); }
/* Each byte becomes the two-digit number that starts there. */
static inline uint64_t scan_pairs(uint64_t word) { return word * 10 + (word >> 8); }
static inline uint64_t scan_eight_digits(uint64_t word) {
    word = scan_pairs(word) & 0x00ff00ff00ff00ffULL;
    word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffffULL;
    return (word * (10000ULL << 32 | 1)) >> 32;
}

/* Appends a run of digits to *value, which may wrap, and returns how many there were, or 24 for a longer run. */
TEMPLATE size_t scan_digits(const char *text, uint64_t *value) {
    for (size_t done = 0; done < 24; done += 8) {
        uint64_t word = scan_load(text + done), stops = scan_non_digits(word);
        if (stops) {
            unsigned count = (unsigned)__builtin_ctzll(stops) / 8;
            *value = *value * powers_of_ten[count] + scan_eight_digits(word << (56 - 8 * count) << 8);
            return done + count;
        }
        *value = *value * 100000000 + scan_eight_digits(word);
    }
    return 24;
}

/* Digits, leading zeros included, whose value fits. Returns their end, or NULL. */
TEMPLATE const char *scan_unsigned(const char *text, uint64_t *out) {
    *out = 0;
    size_t count = scan_digits(text, out);
    if (LIKELY(count - 1 < SCAN_DIGITS_MAX)) return text + count;
    /* Twenty digits that start with 1 can only wrap to a value below 1e19. */
    return count == SCAN_DIGITS_MAX + 1 && text[0] == '1' && *out >= powers_of_ten[19] ? text + count : NULL;
}

/* The same after an optional minus. */
TEMPLATE const char *scan_signed(const char *text, int64_t *out) {
    bool negative = text[0] == '-';
    uint64_t magnitude;
    const char *end = scan_unsigned(text + negative, &magnitude);
    *out = (int64_t)(negative ? 0 - magnitude : magnitude);
    return magnitude <= (uint64_t)INT64_MAX ? end : NULL;
}

/* [-]digits[.digits], few enough that one division gives the nearest double. It stops before an exponent. */
TEMPLATE const char *scan_float(const char *text, double *out) {
    bool negative = text[0] == '-';
    text += negative;
    uint64_t digits = 0;
    size_t whole = scan_digits(text, &digits), fraction = 0;
    if (UNLIKELY(whole - 1 >= SCAN_DIGITS_MAX)) return NULL;
    text += whole;
    if (text[0] == '.') {
        fraction = scan_digits(text + 1, &digits);
        if (UNLIKELY(!fraction || whole + fraction > SCAN_DIGITS_MAX)) return NULL;
        text += 1 + fraction;
    }
    if (UNLIKELY(digits > 1ULL << 53)) return NULL;
    double magnitude = (double)(int64_t)digits / float_powers_of_ten[fraction];
    *out = negative ? -magnitude : magnitude;
    return text;
}

/* A real date as YYYY-MM-DD. */
TEMPLATE bool scan_date(const char *text, int32_t *days) {
    const uint64_t dashes = EACH_BYTE('-' ^ '0'), head_gaps = 0xff0000ff00000000ULL;
    uint64_t head = scan_load(text) ^ (dashes & head_gaps), tail = scan_load(text + 8) & 0xffff;
    if (UNLIKELY(scan_non_digits(head) | scan_non_digits(tail) | (head & head_gaps))) return false;
    head = scan_pairs(head);
    int32_t year = (uint8_t)head * 100 + (uint8_t)(head >> 16);
    unsigned month = (uint8_t)(head >> 40), day = (uint8_t)scan_pairs(tail);
    if (UNLIKELY(month - 1 >= 12 || (day - 1 >= 28 && day - 1 >= days_in_month(year, month)))) return false;
    *days = days_from_civil(year, month, day);
    return true;
}

/* A real time of day as hh:mm:ss. */
TEMPLATE bool scan_time_of_day(const char *text, int32_t *seconds) {
    const uint64_t colons = EACH_BYTE(':' ^ '0'), gaps = 0x0000ff0000ff0000ULL;
    uint64_t word = scan_load(text) ^ (colons & gaps);
    if (UNLIKELY(scan_non_digits(word) | (word & gaps))) return false;
    word = scan_pairs(word);
    int32_t hour = (uint8_t)word, minute = (uint8_t)(word >> 24), second = (uint8_t)(word >> 48);
    *seconds = hour * SECONDS_PER_HOUR + minute * SECONDS_PER_MINUTE + second;
    return hour < 24 && minute < 60 && second < 60;
}

/* YYYY-MM-DD hh:mm:ss, or the same with a T, as a local time. The caller applies the zone and checks the range. */
TEMPLATE bool scan_datetime(const char *text, int64_t *local) {
    int32_t days, seconds;
    char gap = text[SCAN_DATE_BYTES];
    if (UNLIKELY((gap != ' ' && gap != 'T') || !scan_date(text, &days) ||
                 !scan_time_of_day(text + SCAN_DATE_BYTES + 1, &seconds)))
        return false;
    *local = (int64_t)days * SECONDS_PER_DAY + seconds;
    return true;
}
