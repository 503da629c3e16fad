/* Takes apart a time in any common spelling: ISO 8601, RFC 2822, asctime, D/M/Y, month names, epochs. The text is a run
 * of numbers, words and marks, and each means the first thing that fits and has not been given yet. */
#include "engine/types/calendar.h"
#include "engine/types/decimal.h"
#include "engine/types/parse_scalar.h"

#include <glib.h>

typedef struct TimeReader {
    Str rest;
    bool month_first;
    TimeParts *parts;
} TimeReader;

enum { EPOCH_SECONDS_DIGITS = 10, SHORT_NAME_BYTES = 3, FIRST_SHORT_YEAR = 70 };

int32_t fraction_nanoseconds(Str digits) {
    digits.size = MIN(digits.size, DATETIME64_SCALE_MAX);
    return digits_value(digits) * (int32_t)powers_of_ten[DATETIME64_SCALE_MAX - digits.size];
}

static int32_t pair_at(Str digits, size_t at) { return digits_value(str_slice(digits, at, at + 2)); }

static bool take_small_number(TimeReader *reader, int32_t *out) {
    Str digits = take_digits(&reader->rest);
    if (digits.size < 1 || digits.size > 2) return false;
    *out = digits_value(digits);
    return true;
}

static bool take_date_mark(TimeReader *reader) {
    return take_byte(&reader->rest, '-') || take_byte(&reader->rest, '/') || take_byte(&reader->rest, '.');
}

static Str take_letters(TimeReader *reader) {
    Str word = {reader->rest.data, 0};
    while (word.size < reader->rest.size && g_ascii_isalpha(word.data[word.size])) word.size++;
    reader->rest = str_slice(reader->rest, word.size, reader->rest.size);
    return word;
}

/* From 1, or 0 if the word starts like none of the names. */
static int32_t find_name(Str word, const char *const *names, int32_t count) {
    for (int32_t i = 0; i < count && word.size >= SHORT_NAME_BYTES; i++)
        if (!g_ascii_strncasecmp(word.data, names[i], SHORT_NAME_BYTES)) return i + 1;
    return 0;
}

static bool read_year(TimeParts *parts, Str digits) {
    if (parts->has_year || (digits.size != 2 && digits.size != 4)) return false;
    parts->has_year = true;
    parts->year = digits_value(digits);
    if (digits.size == 2) parts->year += parts->year >= FIRST_SHORT_YEAR ? 1900 : 2000, parts->is_guessed = true;
    return true;
}

/* YYYYMM or YYYYMMDD. */
static bool read_packed_date(TimeParts *parts, Str digits) {
    TRY(!parts->month && !parts->day && read_year(parts, str_slice(digits, 0, 4)));
    parts->month = pair_at(digits, 4);
    if (digits.size == strlen("YYYYMMDD")) parts->day = pair_at(digits, 6);
    return true;
}

static bool read_packed_time(TimeParts *parts, Str digits) {
    TRY(!parts->has_time);
    parts->has_time = true;
    parts->hour = pair_at(digits, 0);
    parts->minute = pair_at(digits, 2);
    parts->second = pair_at(digits, 4);
    return true;
}

/* Seconds, and after the tenth digit their fraction. */
static bool read_epoch(TimeParts *parts, Str digits) {
    TRY(!parts->has_year && !parts->has_time);
    size_t whole = MIN(digits.size, EPOCH_SECONDS_DIGITS);
    parts->has_epoch = parts->has_time = true;
    for (size_t i = 0; i < whole; i++) parts->epoch = parts->epoch * 10 + (digits.data[i] - '0');
    parts->nanosecond = fraction_nanoseconds(str_slice(digits, whole, digits.size));
    return true;
}

/* What may follow a year: -MM and -DD. */
static bool read_after_year(TimeReader *reader) {
    TimeParts *parts = reader->parts;
    if (!take_date_mark(reader)) return true;
    TRY(!parts->month && take_small_number(reader, &parts->month));
    return !take_date_mark(reader) || (!parts->day && take_small_number(reader, &parts->day));
}

/* What follows the mark after a day: a month, by number or name, and perhaps a year. */
static bool read_after_day(TimeReader *reader, int32_t day) {
    TimeParts *parts = reader->parts;
    TRY(!parts->day && !parts->month);
    Str word = take_letters(reader);
    int32_t month = find_name(word, month_names, COUNT_OF(month_names));
    TRY(word.size ? month : take_small_number(reader, &month));
    bool swapped = !word.size && (reader->month_first ? day <= 12 : month > 12);
    parts->day = swapped ? month : day;
    parts->month = swapped ? day : month;
    parts->is_guessed |= !word.size;
    return !take_date_mark(reader) || read_year(parts, take_digits(&reader->rest));
}

static bool read_hour(TimeParts *parts, int32_t hour) {
    TRY(!parts->has_time);
    parts->has_time = true;
    parts->hour = hour;
    return true;
}

/* One or two digits: an hour or a day. */
static bool read_small_number(TimeReader *reader, int32_t number) {
    TimeParts *parts = reader->parts;
    if (take_byte(&reader->rest, ':'))
        return read_hour(parts, number) && take_small_number(reader, &parts->minute) &&
               (!take_byte(&reader->rest, ':') || take_small_number(reader, &parts->second));
    if (parts->day) return read_hour(parts, number);
    if (take_date_mark(reader)) return read_after_day(reader, number);
    parts->day = number;
    return true;
}

static bool read_number(TimeReader *reader) {
    TimeParts *parts = reader->parts;
    Str digits = take_digits(&reader->rest);
    switch (digits.size) {
    case 1:
    case 2: return read_small_number(reader, digits_value(digits));
    case 4: return read_year(parts, digits) && read_after_year(reader);
    case 6: return parts->has_year || parts->month ? read_packed_time(parts, digits) : read_packed_date(parts, digits);
    case 8: return read_packed_date(parts, digits);
    case 14:
        return read_packed_date(parts, str_slice(digits, 0, 8)) && read_packed_time(parts, str_slice(digits, 8, 14));
    case 9:
    case 10:
    case 13:
    case 16:
    case 19: return read_epoch(parts, digits);
    default: return false;
    }
}

/* h, hh, hmm, hhmm or hh:mm after a sign; or a time that a dash joins to its date. */
static bool read_offset(TimeReader *reader, int32_t sign) {
    TimeParts *parts = reader->parts;
    Str digits = take_digits(&reader->rest);
    if (digits.size == strlen("hhmmss") && parts->day) return read_packed_time(parts, digits);
    TRY(digits.size >= 1 && digits.size <= strlen("hhmm"));
    int32_t hours = digits_value(digits), minutes = 0;
    if (digits.size > 2)
        minutes = hours % 100, hours /= 100;
    else if (take_byte(&reader->rest, ':'))
        TRY(take_small_number(reader, &minutes));
    parts->has_offset = true;
    parts->offset = sign * (hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE);
    return true;
}

static bool read_word(TimeReader *reader) {
    static const struct {
        const char *name;
        int32_t hours;
    } zones[] = {{"Z", 0}, {"UTC", 0}, {"GMT", 0}, {"MSK", 3}, {"MSD", 4}};
    TimeParts *parts = reader->parts;
    Str word = take_letters(reader);
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        if (!str_equal_ignoring_case(word, str_from(zones[i].name))) continue;
        parts->has_offset = true;
        parts->offset = zones[i].hours * SECONDS_PER_HOUR;
        return true;
    }
    bool is_am = str_equal_ignoring_case(word, STR("AM"));
    if (is_am || str_equal_ignoring_case(word, STR("PM"))) {
        if (parts->hour <= 12) parts->hour = parts->hour % 12 + (is_am ? 0 : 12);
        return true;
    }
    if (str_equal_ignoring_case(word, STR("T")) || find_name(word, weekday_names, COUNT_OF(weekday_names))) return true;
    return !parts->month && (parts->month = find_name(word, month_names, COUNT_OF(month_names)));
}

static bool read_token(TimeReader *reader) {
    TimeParts *parts = reader->parts;
    Str *rest = &reader->rest;
    if (g_ascii_isdigit(rest->data[0])) return read_number(reader);
    if (g_ascii_isalpha(rest->data[0])) return read_word(reader);
    if (take_byte(rest, '+')) return read_offset(reader, 1);
    if (take_byte(rest, '-')) return read_offset(reader, -1);
    if (parts->has_time && take_byte(rest, '.')) {
        parts->nanosecond = fraction_nanoseconds(take_digits(rest));
        return true;
    }
    return take_byte(rest, ' ') || take_byte(rest, ',');
}

Verdict time_parts_read(Str text, bool month_first, TimeParts *out) {
    *out = (TimeParts){0};
    TimeReader reader = {text, month_first, out};
    while (reader.rest.size) {
        char next = reader.rest.data[0];
        bool starts_token = g_ascii_isalnum(next) || (next && strchr("+-., ", next));
        if (!starts_token && reader.rest.size < text.size) return VERDICT_TRAILING;
        if (!read_token(&reader)) return VERDICT_MALFORMED;
    }
    return out->has_year || out->month || out->day || out->has_time ? VERDICT_OK : VERDICT_MALFORMED;
}
