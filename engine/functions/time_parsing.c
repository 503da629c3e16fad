/* parseDateTime: reading times by a format. */
#include "engine/functions/time_format.h"

#include <glib.h>

enum { ABSENT = INT32_MIN, EPOCH_YEAR = 1970, LAST_YEAR = 2106 };

typedef struct FieldRange {
    int32_t least, greatest;
} FieldRange;

/* The numbers that can be read. */
static const FieldRange ranges[FIELD_COUNT] = {
    [FIELD_YEAR] = {EPOCH_YEAR, LAST_YEAR},
    [FIELD_SHORT_YEAR] = {0, 99},
    [FIELD_MONTH] = {1, MONTHS_PER_YEAR},
    [FIELD_DAY] = {1, 31},
    [FIELD_YEAR_DAY] = {1, 366},
    [FIELD_HOUR] = {0, 23},
    [FIELD_HOUR_OF_12] = {1, HALF_DAY_HOURS},
    [FIELD_MINUTE] = {0, 59},
    [FIELD_SECOND] = {0, 59},
    [FIELD_MICROSECOND] = {0, 999999},
};

static bool skip_byte(Str *text, char byte) {
    if (!text->size || text->data[0] != byte) return false;
    *text = str_slice(*text, 1, text->size);
    return true;
}

static bool read_digits(Str *text, size_t fewest, size_t most, int32_t *out) {
    size_t count = 0;
    for (*out = 0; count < MIN(most, text->size) && g_ascii_isdigit(text->data[count]); count++)
        *out = *out * 10 + (text->data[count] - '0');
    *text = str_slice(*text, count, text->size);
    return count >= fewest;
}

/* Gives the name's place in the list, from 1. */
static bool read_name(Str *text, const char *const *names, size_t count, size_t width, int32_t *out) {
    for (size_t i = 0; i < count; i++) {
        Str name = {names[i], width ? width : strlen(names[i])};
        if (text->size < name.size || !str_equal_ignoring_case(str_slice(*text, 0, name.size), name)) continue;
        *text = str_slice(*text, name.size, text->size);
        *out = (int32_t)i + 1;
        return true;
    }
    return false;
}

static bool read_offset(Str *text, int32_t *out) {
    bool is_negative = skip_byte(text, '-');
    int32_t hours, minutes;
    TRY((is_negative || skip_byte(text, '+')) && read_digits(text, 2, 2, &hours) && read_digits(text, 2, 2, &minutes));
    *out = (is_negative ? -1 : 1) * (hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE);
    return true;
}

static bool read_step(Str *text, Step step, int32_t *values) {
    static const char *const halves[] = {"AM", "PM"};
    int32_t *value = &values[step.field];
    switch (step.field) {
    case FIELD_NONE: return skip_byte(text, step.filler);
    case FIELD_MONTH_NAME: return read_name(text, month_names, COUNT_OF(month_names), step.width, &values[FIELD_MONTH]);
    case FIELD_WEEKDAY_NAME: return read_name(text, weekday_names, COUNT_OF(weekday_names), step.width, value);
    case FIELD_HALF_DAY: return read_name(text, halves, COUNT_OF(halves), 0, value);
    case FIELD_OFFSET: return read_offset(text, value);
    default:
        if (step.filler == ' ') skip_byte(text, ' ');
        return read_digits(text, step.may_be_short ? 1 : step.width, step.width, value) &&
               *value >= ranges[step.field].least && *value <= ranges[step.field].greatest;
    }
}

static bool assemble_day(const TimeFormat *format, const int32_t *values, int64_t *day) {
    int32_t year = values[FIELD_YEAR], short_year = values[FIELD_SHORT_YEAR];
    /* Two digits mean 1970 to 2069, but in %D 2000 to 2099. */
    if (short_year != ABSENT)
        year = short_year + (short_year < EPOCH_YEAR % 100 || strstr(format->text.data, "%D") ? 2000 : 1900);
    if (values[FIELD_YEAR_DAY] != ABSENT) {
        *day = days_from_civil(year, 1, values[FIELD_YEAR_DAY]);
        return *day < days_from_civil(year + 1, 1, 1);
    }
    *day = days_from_civil(year, values[FIELD_MONTH], values[FIELD_DAY]);
    return values[FIELD_DAY] <= (int32_t)days_in_month(year, values[FIELD_MONTH]);
}

static bool read_time(const TimeFormat *format, Str text, ZoneCursor *cursor, int64_t *utc) {
    int32_t values[FIELD_COUNT] = {
        [FIELD_YEAR] = EPOCH_YEAR, [FIELD_SHORT_YEAR] = ABSENT, [FIELD_MONTH] = 1,       [FIELD_DAY] = 1,
        [FIELD_YEAR_DAY] = ABSENT, [FIELD_HALF_DAY] = 1,        [FIELD_OFFSET] = ABSENT,
    };
    for (size_t i = 0; i < format->step_count; i++) TRY(read_step(&text, format->steps[i], values));
    int64_t day, hour = values[FIELD_HOUR];
    TRY(!text.size && assemble_day(format, values, &day));
    if (values[FIELD_HOUR_OF_12])
        hour = values[FIELD_HOUR_OF_12] % HALF_DAY_HOURS + (values[FIELD_HALF_DAY] - 1) * HALF_DAY_HOURS;
    int64_t local = day * SECONDS_PER_DAY + hour * SECONDS_PER_HOUR + values[FIELD_MINUTE] * SECONDS_PER_MINUTE +
                    values[FIELD_SECOND];
    *utc = values[FIELD_OFFSET] == ABSENT ? zone_to_utc(cursor, local) : local - values[FIELD_OFFSET];
    return *utc >= 0 && *utc <= UINT32_MAX;
}

typedef enum OnFailure { ON_FAILURE_FAIL, ON_FAILURE_ZERO, ON_FAILURE_NULL } OnFailure;

static bool run_parse(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const TimeFormat *format = call->data;
    ZoneCursor cursor = {.zone = call->result->zone};
    AUTO(column) Column *result = column_new_fixed(call->result, rows);
    uint32_t *times = result->data;
    for (size_t i = 0; i < rows; i++) {
        Str text = arg_string(args[0], i);
        int64_t utc;
        bool is_read = read_time(format, text, &cursor, &utc);
        if (!is_read && call->def->variant == ON_FAILURE_FAIL) {
            error_set(err, ERR_CANNOT_PARSE_DATETIME, "%s is not a time from %d to %d in the format %s",
                      excerpt(text).text, EPOCH_YEAR, LAST_YEAR, excerpt(format->text).text);
            return WITH_HINT(err, "parseDateTimeOrNull gives NULL for such text");
        }
        times[i] = is_read ? (uint32_t)utc : 0;
        if (result->nulls) result->nulls[i] = !is_read;
    }
    *out = TAKE(result);
    return true;
}

static bool bind_parse(const Planning *planning, Call *call, Error *err) {
    Str text = STR("%Y-%m-%d %H:%i:%s");
    const TimeZone *zone;
    TRY(call_expect(call, 0, type_is_text(call->arg_types[0]), "a string", err));
    if (call->arg_count > 1) TRY(call_constant_string(call, 1, &text, err));
    TRY(call_optional_zone(call, 2, &zone, err));
    TimeFormat *format = ARENA_NEW(planning->arena, TimeFormat);
    TRY(time_format_compile(format, planning->arena, text, err));
    for (size_t i = 0; i < format->step_count; i++) {
        TimeField field = format->steps[i].field;
        if (field != FIELD_NONE && field < FIELD_MONTH_NAME && !ranges[field].greatest)
            return FAIL(err, ERR_NOT_IMPLEMENTED, "%s does not read %%C, %%G, %%g, %%Q, %%u, %%V or %%w, as in %s",
                        call->def->name, excerpt(text).text);
    }
    call->result = type_with_nullable(type_datetime(zone ? zone : call->zone), call->def->variant == ON_FAILURE_NULL);
    call->run = run_parse;
    call->data = format;
    return true;
}

#define PARSER(function, on_failure) \
    .name = function, .args_min = 1, .args_max = 3, .bind = bind_parse, .variant = (on_failure)

const FunctionDef time_parsing_functions[] = {
    {PARSER("parseDateTime", ON_FAILURE_FAIL), .doc = "Reads a time by a constant format of MySQL's % codes.",
     .example = {"parseDateTime('05/03/2024', '%d/%m/%Y')", "2024-03-05 00:00:00"}},
    {PARSER("parseDateTimeOrZero", ON_FAILURE_ZERO), .doc = "Like parseDateTime, but 1970 for text that does not fit.",
     .example = {"parseDateTimeOrZero('soon', '%F', 'UTC')", "1970-01-01 00:00:00"}},
    {PARSER("parseDateTimeOrNull", ON_FAILURE_NULL), .aliases = {"str_to_date", "STR_TO_DATE"},
     .doc = "Like parseDateTime, but NULL for text that does not fit.",
     .example = {"parseDateTimeOrNull('soon', '%F')", "\\N"}},
    {0},
};
