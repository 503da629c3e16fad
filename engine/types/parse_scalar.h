/* The readers behind parse.h, one for each family of scalars. They take the whole text. */
#pragma once

#include "engine/types/parse.h"

/* Why a text was not taken. */
typedef enum Verdict {
    VERDICT_OK,
    VERDICT_EMPTY,
    VERDICT_MALFORMED,
    VERDICT_TRAILING, /* It starts well, but something else follows. */
    VERDICT_FRACTION, /* An integer was needed. */
    VERDICT_OUT_OF_RANGE,
    VERDICT_IMPOSSIBLE_DATE,
    VERDICT_AMBIGUOUS_DATE,
} Verdict;

/* These take something off the front of a text, if it is there. */
static inline Str take_digits(Str *text) {
    size_t count = 0;
    while (count < text->size && (uint8_t)(text->data[count] - '0') < 10) count++;
    Str digits = str_slice(*text, 0, count);
    *text = str_slice(*text, count, text->size);
    return digits;
}
static inline bool take_byte(Str *text, char byte) {
    if (!text->size || text->data[0] != byte) return false;
    *text = str_slice(*text, 1, text->size);
    return true;
}
/* The value of at most nine digits. */
static inline int32_t digits_value(Str digits) {
    int32_t value = 0;
    for (size_t i = 0; i < digits.size; i++) value = value * 10 + (digits.data[i] - '0');
    return value;
}

/* A number in decimal notation: [sign] digits [. digits] [e [sign] digits]. */
typedef struct Numeral {
    bool negative;
    Str whole, fraction; /* Digits. At least one has some. */
    int32_t exponent;
} Numeral;

Verdict numeral_read(Str text, Numeral *out);
/* The number times 10^scale, cut towards zero, if that has at most 38 digits. Sets *exact if nothing was cut. */
MUST_USE bool numeral_scaled(const Numeral *numeral, int scale, Int128 *out, bool *exact);

/* A time as it was written. What was not given is zero. */
typedef struct TimeParts {
    int32_t year, month, day, hour, minute, second, nanosecond;
    int32_t offset; /* From UTC, in seconds. */
    int64_t epoch;
    bool has_year, has_time, has_offset, has_epoch;
    bool is_guessed; /* The order of day and month, or the century, could be read another way. */
} TimeParts;

/* Takes the many spellings of parseDateTimeBestEffort. It does not check that the date exists. */
Verdict time_parts_read(Str text, bool month_first, TimeParts *out);
int32_t fraction_nanoseconds(Str digits);

/* Each gives the value as a column of `type` stores it. */
Verdict read_bool(Str text, Int128 *out);
Verdict read_whole_number(Str text, const Type *type, ParseRules rules, Int128 *out);
Verdict read_decimal_number(Str text, const Type *type, Int128 *out);
Verdict read_real_number(Str text, const Type *type, ParseRules rules, double *out);
Verdict read_time(Str text, const Type *type, ParseRules rules, const TimeZone *zone, Int128 *out);
