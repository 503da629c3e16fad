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

/* A number in decimal notation: [sign] digits [. digits] [e [sign] digits]. */
typedef struct Numeral {
    bool negative;
    Str whole, fraction; /* Digits. At least one has some. */
    int32_t exponent;
} Numeral;

Verdict numeral_read(Str text, Numeral *out);
/* The number times 10^scale, cut towards zero, if that has at most 38 digits. Sets *exact if nothing was cut. */
MUST_USE bool numeral_scaled(const Numeral *numeral, int scale, Int128 *out, bool *exact);

/* Each gives the value as a column of `type` stores it. */
Verdict read_bool(Str text, Int128 *out);
Verdict read_whole_number(Str text, const Type *type, ParseRules rules, Int128 *out);
Verdict read_decimal_number(Str text, const Type *type, ParseRules rules, Int128 *out);
Verdict read_real_number(Str text, const Type *type, ParseRules rules, double *out);
Verdict read_time(Str text, const Type *type, ParseRules rules, const TimeZone *zone, Int128 *out);
