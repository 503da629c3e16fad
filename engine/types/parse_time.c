/* Dates and times from text, under each set of rules. */
#include "engine/types/parse_scalar.h"
#include "engine/types/scan.h"
#include "engine/types/timezone.h"

#include <stdlib.h>
#include <time.h>

/* A time on its way to a column. */
typedef struct Moment {
    int64_t seconds;
    int32_t nanosecond;
    bool is_local;
} Moment;

static Moment moment_of_days(int64_t days) { return (Moment){days * SECONDS_PER_DAY, .is_local = true}; }

static Moment moment_of_ticks(Int128 ticks, unsigned scale) {
    ASSERT(scale <= DATETIME64_SCALE_MAX);
    Int128 unit = power_of_ten(scale), seconds = ticks / unit - (ticks % unit < 0);
    return (Moment){(int64_t)seconds, (int32_t)((ticks - seconds * unit) * power_of_ten(DATETIME64_SCALE_MAX - scale))};
}

static Moment moment_of_parts(const TimeParts *parts) {
    if (parts->has_epoch) return (Moment){parts->epoch, parts->nanosecond};
    int64_t days = days_from_civil(parts->year, (unsigned)parts->month, (unsigned)parts->day);
    int64_t clock = parts->hour * SECONDS_PER_HOUR + parts->minute * SECONDS_PER_MINUTE + parts->second;
    return (Moment){days * SECONDS_PER_DAY + clock - parts->offset, parts->nanosecond, !parts->has_offset};
}

static bool date_exists(const TimeParts *parts) {
    return parts->month >= 1 && parts->month <= 12 && parts->day >= 1 &&
           (unsigned)parts->day <= days_in_month(parts->year, (unsigned)parts->month);
}

/* The usual spellings, which mean the same under every set of rules. */
static bool read_usual(Str text, Moment *out) {
    char padded[SCAN_READ_BYTES] = {0};
    if (text.size == SCAN_DATETIME_BYTES) {
        *out = (Moment){.is_local = true};
        return scan_datetime(memcpy(padded, text.data, SCAN_DATETIME_BYTES), &out->seconds);
    }
    int32_t days;
    TRY(text.size == SCAN_DATE_BYTES && scan_date(memcpy(padded, text.data, SCAN_DATE_BYTES), &days));
    *out = moment_of_days(days);
    return true;
}

/* ---- Input ---- */

static bool is_packed_date(int64_t number, Moment *out) {
    TimeParts parts = {.year = (int32_t)(number / 10000), .month = number / 100 % 100, .day = number % 100};
    TRY(number >= 19000101 && number <= 22991231 && date_exists(&parts));
    *out = moment_of_parts(&parts);
    return true;
}

static Verdict read_input_epoch(const Numeral *numeral, const Type *type, Moment *out) {
    enum { SECONDS_DIGITS_MAX = 11, DAYS_LIMIT = 65536 };
    Int128 whole, nanoseconds;
    bool exact;
    if (!numeral_scaled(numeral, 0, &whole, &exact)) return VERDICT_OUT_OF_RANGE;
    Int128 size = whole < 0 ? -whole : whole;
    unsigned scale = 0;
    while (scale <= DATETIME64_SCALE_MAX && size >= power_of_ten(SECONDS_DIGITS_MAX + scale)) scale += 3;
    if (scale > DATETIME64_SCALE_MAX) return VERDICT_OUT_OF_RANGE;
    if (type_is_date(type) && exact && size < DAYS_LIMIT) {
        *out = moment_of_days((int64_t)whole);
    } else if (!type_is_date(type) || !exact || scale || !is_packed_date((int64_t)whole, out)) {
        if (!numeral_scaled(numeral, (int)(DATETIME64_SCALE_MAX - scale), &nanoseconds, &exact))
            return VERDICT_OUT_OF_RANGE;
        *out = moment_of_ticks(nanoseconds, DATETIME64_SCALE_MAX);
    }
    return VERDICT_OK;
}

static Verdict read_input(Str text, const Type *type, Moment *out) {
    enum { OFFSET_MAX_SECONDS = 18 * SECONDS_PER_HOUR };
    Numeral numeral;
    if (numeral_read(text, &numeral) == VERDICT_OK) return read_input_epoch(&numeral, type, out);
    TimeParts parts;
    if (time_parts_read(text, false, &parts) != VERDICT_OK || parts.has_epoch) return VERDICT_MALFORMED;
    if (parts.is_guessed) return VERDICT_AMBIGUOUS_DATE;
    if (!parts.has_year || (parts.has_offset && !parts.has_time)) return VERDICT_MALFORMED;
    if (!date_exists(&parts) || parts.hour >= 24 || parts.minute >= 60 || parts.second >= 60 ||
        abs(parts.offset) > OFFSET_MAX_SECONDS)
        return VERDICT_IMPOSSIBLE_DATE;
    *out = moment_of_parts(&parts);
    return VERDICT_OK;
}

/* ---- ClickHouse's rules ---- */

static Verdict read_best_effort(Str text, const Type *type, bool month_first, Moment *out) {
    TimeParts parts;
    Verdict verdict = time_parts_read(text, month_first, &parts);
    if (verdict != VERDICT_OK) return verdict;
    if (parts.has_epoch && type->kind == TYPE_DATETIME && memchr(text.data, '.', text.size)) return VERDICT_TRAILING;
    parts.month += !parts.month;
    parts.day += !parts.day;
    if (!parts.year) { /* The latest year in which that day has come. */
        int32_t today = (int32_t)(time(NULL) / SECONDS_PER_DAY);
        parts.year = civil_from_days(today).year;
        parts.year -= days_from_civil(parts.year, (unsigned)parts.month, (unsigned)parts.day) > today;
    }
    if (!date_exists(&parts)) return VERDICT_IMPOSSIBLE_DATE;
    *out = moment_of_parts(&parts);
    return VERDICT_OK;
}

/* Any one byte, and then `least` to two digits. */
static bool take_field(Str *text, size_t least, int32_t *out) {
    TRY(text->size);
    *text = str_slice(*text, 1, text->size);
    Str digits = take_digits(text);
    TRY(digits.size >= least && digits.size <= 2);
    *out = digits_value(digits);
    return true;
}

static Verdict read_basic_epoch(Str text, const Type *type, Moment *out) {
    enum { EPOCH_DIGITS_MIN = 5 };
    const int64_t seconds_limit = (DATE32_MAX_DAYS + 1LL) * SECONDS_PER_DAY;
    Numeral numeral;
    Int128 ticks;
    bool exact, has_fraction = type->kind == TYPE_DATETIME64;
    if (numeral_read(text, &numeral) != VERDICT_OK || numeral.exponent || (numeral.fraction.size && !has_fraction) ||
        numeral.whole.size < EPOCH_DIGITS_MIN || numeral.whole.size > SCAN_DIGITS_MAX ||
        !numeral_scaled(&numeral, type->scale, &ticks, &exact))
        return VERDICT_MALFORMED;
    Int128 whole = ticks / power_of_ten(type->scale);
    bool counts_ticks = has_fraction && !numeral.fraction.size && whole >= seconds_limit;
    *out = moment_of_ticks(counts_ticks ? whole : ticks, type->scale);
    return VERDICT_OK;
}

/* YYYY-MM-DD[ hh:mm:ss[.f]] with any marks. A day past its month's end runs on, and other nonsense gives zero. */
static Verdict read_basic(Str text, const Type *type, Moment *out) {
    bool is_date = type_is_date(type);
    Str rest = text, head = take_digits(&rest);
    if (!is_date && head.size != strlen("YYYY")) return read_basic_epoch(text, type, out);
    if (head.size < strlen("YYYY")) return VERDICT_MALFORMED;
    TimeParts parts = {.year = digits_value(str_slice(head, 0, 4))};
    if (head.size >= strlen("YYYYMMDD")) {
        parts.month = digits_value(str_slice(head, 4, 6));
        parts.day = digits_value(str_slice(head, 6, 8));
        rest = str_slice(text, 8, text.size);
    } else if (head.size != strlen("YYYY") || !take_field(&rest, 2 - is_date, &parts.month) ||
               !take_field(&rest, 2 - is_date, &parts.day)) {
        return VERDICT_MALFORMED;
    }
    if (rest.size && (rest.data[0] == ' ' || rest.data[0] == 'T')) {
        if (!take_field(&rest, 2, &parts.hour) || !take_field(&rest, 2, &parts.minute) ||
            !take_field(&rest, 2, &parts.second))
            return VERDICT_TRAILING;
        if (type->kind != TYPE_DATETIME && take_byte(&rest, '.'))
            parts.nanosecond = fraction_nanoseconds(take_digits(&rest));
    }
    if (rest.size) return VERDICT_TRAILING;
    if (parts.month < 1 || parts.month > 12 || parts.day < 1 || parts.day > 31)
        *out = is_date ? moment_of_days(DATE32_MIN_DAYS) : (Moment){0};
    else
        *out = is_date ? moment_of_days(days_from_civil(parts.year, (unsigned)parts.month, (unsigned)parts.day))
                       : moment_of_parts(&parts);
    return VERDICT_OK;
}

static Verdict store(Moment moment, const Type *type, ParseRules rules, const TimeZone *zone, Int128 *out) {
    int64_t value, min = 0, max = (int64_t)type_integer_max(type);
    if (type_is_date(type)) {
        value =
            floor_divide(moment.is_local ? moment.seconds : timezone_to_local(zone, moment.seconds), SECONDS_PER_DAY);
        if (type->kind == TYPE_DATE32) min = DATE32_MIN_DAYS, max = DATE32_MAX_DAYS;
    } else {
        value = moment.is_local ? timezone_to_utc(zone, moment.seconds) : moment.seconds;
    }
    if (type->kind == TYPE_DATETIME64) {
        *out = (Int128)value * powers_of_ten[type->scale] +
               moment.nanosecond / (int32_t)powers_of_ten[DATETIME64_SCALE_MAX - type->scale];
        int64_t days = floor_divide(moment.seconds, SECONDS_PER_DAY);
        bool fits = *out == (int64_t)*out && days >= DATETIME64_MIN_DAYS && days <= DATETIME64_MAX_DAYS;
        return fits ? VERDICT_OK : VERDICT_OUT_OF_RANGE;
    }
    *out = MIN(MAX(value, min), max);
    return *out == value || rules != PARSE_INPUT ? VERDICT_OK : VERDICT_OUT_OF_RANGE;
}

Verdict read_time(Str text, const Type *type, ParseRules rules, const TimeZone *zone, Int128 *out) {
    Moment moment;
    Verdict verdict = read_usual(text, &moment) ? VERDICT_OK
                      : rules == PARSE_INPUT    ? read_input(text, type, &moment)
                      : rules == PARSE_BASIC || type_is_date(type)
                          ? read_basic(text, type, &moment)
                          : read_best_effort(text, type, rules == PARSE_MONTH_FIRST, &moment);
    return verdict == VERDICT_OK ? store(moment, type, rules, type->zone ? type->zone : zone, out) : verdict;
}
