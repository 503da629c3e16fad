/* Numbers and booleans from text. */
#include "engine/types/decimal.h"
#include "engine/types/float_text.h"
#include "engine/types/parse_scalar.h"

#include <math.h>

enum { EXPONENT_MAX = 1000000 }; /* Any larger one means the same. */

static bool take_minus(Str *text) { return !take_byte(text, '+') && take_byte(text, '-'); }

Verdict numeral_read(Str text, Numeral *out) {
    if (!text.size) return VERDICT_EMPTY;
    *out = (Numeral){.negative = take_minus(&text)};
    out->whole = take_digits(&text);
    if (take_byte(&text, '.')) out->fraction = take_digits(&text);
    if (!out->whole.size && !out->fraction.size) return VERDICT_MALFORMED;
    if (take_byte(&text, 'e') || take_byte(&text, 'E')) {
        bool negative = take_minus(&text);
        Str digits = take_digits(&text);
        if (!digits.size) return VERDICT_TRAILING;
        for (size_t i = 0; i < digits.size; i++)
            out->exponent = MIN(out->exponent * 10 + (digits.data[i] - '0'), EXPONENT_MAX);
        if (negative) out->exponent = -out->exponent;
    }
    return text.size ? VERDICT_TRAILING : VERDICT_OK;
}

bool numeral_scaled(const Numeral *numeral, int scale, Int128 *out, bool *exact) {
    const Int128 full = power_of_ten(DECIMAL_DIGITS_MAX - 1);
    int64_t whole = (int64_t)numeral->whole.size, given = whole + (int64_t)numeral->fraction.size;
    int64_t kept = whole + numeral->exponent + scale;
    Int128 value = 0;
    *exact = true;
    for (int64_t i = 0; i < given || (i < kept && value); i++) {
        int digit = i >= given ? 0 : (i < whole ? numeral->whole.data[i] : numeral->fraction.data[i - whole]) - '0';
        if (i >= kept)
            *exact &= !digit;
        else if (value < full)
            value = value * 10 + digit;
        else
            return false;
    }
    *out = numeral->negative ? -value : value;
    return true;
}

Verdict read_bool(Str text, Int128 *out) {
    static const char *const words[] = {"false", "true", "0",   "1",  "f",       "t",      "no",       "yes",
                                        "n",     "y",    "off", "on", "disable", "enable", "disabled", "enabled"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *out = i % 2;
        if (str_equal_ignoring_case(text, str_from(words[i]))) return VERDICT_OK;
    }
    return VERDICT_MALFORMED;
}

static Verdict check_range(const Type *type, Int128 value) {
    return value >= type_integer_min(type) && value <= type_integer_max(type) ? VERDICT_OK : VERDICT_OUT_OF_RANGE;
}

static Verdict read_any_whole_spelling(Str text, const Type *type, Int128 *out) {
    Numeral numeral;
    bool exact;
    if (numeral_read(text, &numeral) != VERDICT_OK) {
        bool is_bool = str_equal_ignoring_case(text, STR("true")) || str_equal_ignoring_case(text, STR("false"));
        return is_bool ? read_bool(text, out) : VERDICT_TRAILING;
    }
    if (!numeral_scaled(&numeral, 0, out, &exact)) return VERDICT_OUT_OF_RANGE;
    return exact ? check_range(type, *out) : VERDICT_FRACTION;
}

Verdict read_whole_number(Str text, const Type *type, ParseRules rules, Int128 *out) {
    if (!text.size) return VERDICT_EMPTY;
    Str rest = text;
    bool negative = take_minus(&rest), wrapped = false, has_sign = rest.size < text.size;
    Str digits = take_digits(&rest);
    if (rules == PARSE_INPUT) {
        if (rest.size || !digits.size) return read_any_whole_spelling(text, type, out);
    } else if ((has_sign && !digits.size) || (negative && type->layout == LAYOUT_UNSIGNED)) {
        return VERDICT_MALFORMED;
    } else if (rest.size) {
        return VERDICT_TRAILING;
    }
    uint64_t magnitude = 0;
    for (size_t i = 0; i < digits.size; i++) {
        wrapped |= __builtin_mul_overflow(magnitude, 10, &magnitude);
        wrapped |= __builtin_add_overflow(magnitude, digits.data[i] - '0', &magnitude);
    }
    *out = negative ? -(Int128)magnitude : magnitude;
    if (rules == PARSE_CAST) return VERDICT_OK;
    return wrapped ? VERDICT_OUT_OF_RANGE : check_range(type, *out);
}

Verdict read_decimal_number(Str text, const Type *type, Int128 *out) {
    Numeral numeral;
    bool exact;
    Verdict verdict = numeral_read(text, &numeral);
    if (verdict != VERDICT_OK) return verdict;
    Int128 limit = power_of_ten(type->precision);
    bool fits = numeral_scaled(&numeral, type->scale, out, &exact) && *out < limit && *out > -limit;
    return fits ? VERDICT_OK : VERDICT_OUT_OF_RANGE;
}

Verdict read_real_number(Str text, const Type *type, ParseRules rules, double *out) {
    Str rest = text;
    if (take_byte(&rest, '+') && take_byte(&rest, '-')) return VERDICT_MALFORMED;
    float narrow = 0;
    FloatReading reading = type->width == 8 ? float_text_read_double(rest.data, rest.data + rest.size, out)
                                            : float_text_read_float(rest.data, rest.data + rest.size, &narrow);
    if (type->width != 8) *out = narrow;
    if (reading == FLOAT_READ) return VERDICT_OK;

    Numeral numeral;
    Verdict verdict = numeral_read(text, &numeral);
    if (verdict != VERDICT_OK) return verdict == VERDICT_TRAILING ? verdict : VERDICT_MALFORMED;
    Int128 whole;
    bool exact, too_large = !numeral_scaled(&numeral, 0, &whole, &exact) || whole;
    *out = copysign(too_large ? INFINITY : 0, numeral.negative ? -1 : 1);
    return too_large && rules == PARSE_INPUT ? VERDICT_OUT_OF_RANGE : VERDICT_OK;
}

bool parse_double(Str text, double *out) {
    return read_real_number(text, type_of(TYPE_FLOAT64), PARSE_CAST, out) == VERDICT_OK;
}
