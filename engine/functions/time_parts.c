/* Numbers taken from a date or a time: toYear, toHour, toYYYYMM, toRelativeDayNum and their kin. */
#include "engine/functions/time_series.h"

typedef struct Part {
    TypeKind result;
    DayFunction of_day; /* Its context is the PartPlan. */
    StripKernel kernel; /* For a part that needs more than the day. */
    bool needs_time_of_day, takes_text;
    unsigned mode_max;        /* Not zero if a mode may follow the time. */
    int64_t divisor, modulus; /* For the kernel. */
} Part;

typedef struct PartPlan {
    const Part *part;
    Clock clock;
    unsigned mode;
} PartPlan;

/* ---- Of the day ---- */

static unsigned mode_of(const void *plan) { return ((const PartPlan *)plan)->mode; }

static int64_t year(const void *plan, int32_t day) { return civil_from_days(day).year; }
static int64_t quarter(const void *plan, int32_t day) { return (civil_from_days(day).month + 2) / 3; }
static int64_t month(const void *plan, int32_t day) { return civil_from_days(day).month; }
static int64_t month_day(const void *plan, int32_t day) { return civil_from_days(day).day; }
static int64_t year_day(const void *plan, int32_t day) { return day_of_year(day); }
static int64_t iso_year(const void *plan, int32_t day) { return week_of_day(day, WEEK_MODE_ISO, true).year; }
static int64_t iso_week(const void *plan, int32_t day) { return week_of_day(day, WEEK_MODE_ISO, true).week; }
static int64_t week(const void *plan, int32_t day) { return week_of_day(day, mode_of(plan), false).week; }
static int64_t relative_quarter(const void *plan, int32_t day) { return month_of_day(day) / 3; }
static int64_t relative_month(const void *plan, int32_t day) { return month_of_day(day) + 1; }
static int64_t relative_day(const void *plan, int32_t day) { return day; }

static int64_t relative_week(const void *plan, int32_t day) {
    return (first_day_of_week(day, true) + DAYS_PER_WEEK) / DAYS_PER_WEEK;
}

static int64_t weekday(const void *plan, int32_t day) {
    unsigned mode = mode_of(plan);
    bool monday_first = mode < 2, from_one = mode == 0 || mode == 3;
    return day - first_day_of_week(day, monday_first) + from_one;
}

static int64_t year_week(const void *plan, int32_t day) {
    YearWeek found = week_of_day(day, mode_of(plan), true);
    return found.year * 100 + found.week;
}

static int64_t yyyymmdd(const void *plan, int32_t day) {
    CivilDate date = civil_from_days(day);
    return date.year * 10000 + date.month * 100 + date.day;
}
static int64_t yyyymm(const void *plan, int32_t day) { return yyyymmdd(plan, day) / 100; }

static bool part_of_day(const Strip *strip, Error *err) {
    const PartPlan *plan = strip->data;
    Series days;
    series_load_days(&days, &plan->clock, strip->in[0], strip->rows);
    series_map_days(&days, plan->part->of_day, plan, strip->out);
    return true;
}

/* ---- Of the time ---- */

KERNEL bool clock_field(const Strip *strip, Error *err) {
    const PartPlan *plan = strip->data;
    uint32_t modulus = (uint32_t)plan->part->modulus;
    Series units;
    series_load_local(&units, &plan->clock, strip->in[0], strip->rows);
    series_divide(&units, plan->part->divisor);
    Series cycles = units;
    series_divide(&cycles, modulus);
    int64_t *restrict out = strip->out;
    for (size_t i = 0; i < units.rows; i++) out[i] = (uint32_t)units.values[i] - (uint32_t)cycles.values[i] * modulus;
    return true;
}

static bool millisecond(const Strip *strip, Error *err) {
    const PartPlan *plan = strip->data;
    const int64_t *values = strip->in[0];
    int64_t *out = strip->out;
    for (size_t i = 0; i < strip->rows; i++) out[i] = clock_nanoseconds(&plan->clock, values[i]) / 1000000;
    return true;
}

static bool yyyymmddhhmmss(const Strip *strip, Error *err) {
    const PartPlan *plan = strip->data;
    Series local;
    series_load_local(&local, &plan->clock, strip->in[0], strip->rows);
    Series days = local;
    series_divide(&days, SECONDS_PER_DAY);
    int64_t *out = strip->out;
    series_map_days(&days, yyyymmdd, plan, out);
    for (size_t i = 0; i < local.rows; i++) {
        uint32_t second = (uint32_t)(local.values[i] - days.values[i] * SECONDS_PER_DAY);
        uint32_t minute = second / SECONDS_PER_MINUTE;
        out[i] = out[i] * 1000000 + minute / 60 * 10000 + minute % 60 * 100 + second % SECONDS_PER_MINUTE;
    }
    return true;
}

/* Where a zone is not whole hours from UTC, ClickHouse counts hours from an origin that lies nearly a day earlier. */
static bool relative_time(const Strip *strip, Error *err) {
    const PartPlan *plan = strip->data;
    int64_t divisor = plan->part->divisor, offset = timezone_span(plan->clock.zone, 0).offset;
    int64_t shift = divisor == SECONDS_PER_HOUR && offset % SECONDS_PER_HOUR ? SECONDS_PER_DAY - offset : 0;
    Series utc;
    series_load_utc(&utc, &plan->clock, strip->in[0], strip->rows);
    series_add(&utc, shift);
    series_divide(&utc, divisor);
    memcpy(strip->out, utc.values, utc.rows * sizeof(int64_t));
    return true;
}

static bool zone_offsets(const Strip *strip, Error *err) {
    const PartPlan *plan = strip->data;
    Series utc;
    series_load_utc(&utc, &plan->clock, strip->in[0], strip->rows);
    ZoneCursor cursor = {.zone = plan->clock.zone};
    int64_t *out = strip->out;
    for (size_t i = 0; i < utc.rows; i++) out[i] = zone_offset(&cursor, utc.values[i]);
    return true;
}

static bool bind_part(const Planning *planning, Call *call, Error *err) {
    PartPlan *plan = ARENA_NEW(planning->arena, PartPlan);
    const Part *part = plan->part = (const Part *)call->def->variant;
    if (part->takes_text && type_is_text(call->arg_types[0])) call->arg_types[0] = type_datetime64(0, NULL);
    TRY(call_clock(call, 0, part->mode_max ? 2 : 1, &plan->clock, err));
    if (part->needs_time_of_day) TRY(call_expect_time_of_day(call, 0, err));
    int64_t mode = 0;
    if (part->mode_max && call->arg_count > 1) TRY(call_constant_integer(call, 1, 0, part->mode_max, &mode, err));
    plan->mode = (unsigned)mode;
    call->result = type_of(part->result);
    call_use_time_strips(planning, call, part->kernel ? part->kernel : part_of_day, 1, plan);
    return true;
}

#define PART(function, ...)                                                                                 \
    .name = function, .args_min = 1, .args_max = 2, .bind = bind_part, .variant = (intptr_t)&(const Part) { \
        __VA_ARGS__                                                                                         \
    }
#define PART_BY_MODE(function, ...)                                                                         \
    .name = function, .args_min = 1, .args_max = 3, .bind = bind_part, .variant = (intptr_t)&(const Part) { \
        __VA_ARGS__, .takes_text = true                                                                     \
    }
#define CLOCK_FIELD(function, seconds, count)                                                          \
    PART(function, TYPE_UINT8, .kernel = clock_field, .needs_time_of_day = true, .divisor = (seconds), \
         .modulus = (count))
#define RELATIVE_TIME(function, seconds) PART(function, TYPE_UINT32, .kernel = relative_time, .divisor = (seconds))
#define SQL_NAME(alias) .aliases = {alias}, .flags = FUNCTION_ANY_CASE
#define ON_DATE(function, result) .example = {function "(toDate('2024-03-05'))", result}
#define ON_TIME(function, result) .example = {function "(toDateTime64('2024-03-05 14:47:09.128', 3, 'UTC'))", result}

const FunctionDef time_parts_functions[] = {
    {PART("toYear", TYPE_UINT16, year), .aliases = {"YEAR"}, .flags = FUNCTION_ANY_CASE | FUNCTION_MONOTONIC,
     .doc = "The year.", ON_DATE("toYear", "2024")},
    {PART("toQuarter", TYPE_UINT8, quarter), SQL_NAME("QUARTER"), .doc = "The quarter, from 1 to 4.",
     ON_DATE("toQuarter", "1")},
    {PART("toMonth", TYPE_UINT8, month), SQL_NAME("MONTH"), .doc = "The month, from 1 to 12.", ON_DATE("toMonth", "3")},
    {PART("toDayOfMonth", TYPE_UINT8, month_day), .aliases = {"DAY", "DAYOFMONTH"}, .flags = FUNCTION_ANY_CASE,
     .doc = "The day of the month, from 1.", ON_DATE("toDayOfMonth", "5")},
    {PART("toDayOfYear", TYPE_UINT16, year_day), SQL_NAME("DAYOFYEAR"), .doc = "The day of the year, from 1.",
     ON_DATE("toDayOfYear", "65")},
    {PART_BY_MODE("toDayOfWeek", TYPE_UINT8, weekday, .mode_max = 3), SQL_NAME("DAYOFWEEK"),
     .doc = "The weekday. Monday is 1 in mode 0 and 0 in mode 1; Sunday is 0 in mode 2 and 1 in mode 3.",
     ON_DATE("toDayOfWeek", "2")},
    {PART("toISOYear", TYPE_UINT16, iso_year), .flags = FUNCTION_MONOTONIC,
     .doc = "The year that the ISO week belongs to.", ON_DATE("toISOYear", "2024")},
    {PART("toISOWeek", TYPE_UINT8, iso_week), .doc = "The ISO 8601 week, from 1 to 53.", ON_DATE("toISOWeek", "10")},
    {PART_BY_MODE("toWeek", TYPE_UINT8, week, .mode_max = WEEK_MODE_MAX), SQL_NAME("week"),
     .doc = "The week of the year, by a mode from 0 to 9.", ON_DATE("toWeek", "9")},
    {PART_BY_MODE("toYearWeek", TYPE_UINT32, year_week, .mode_max = WEEK_MODE_MAX), SQL_NAME("yearweek"),
     .doc = "The week's year times 100, plus the week.", ON_DATE("toYearWeek", "202409")},
    {PART("toYYYYMM", TYPE_UINT32, yyyymm), .flags = FUNCTION_MONOTONIC, .doc = "The year and month as one number.",
     ON_DATE("toYYYYMM", "202403")},
    {PART("toYYYYMMDD", TYPE_UINT32, yyyymmdd), .flags = FUNCTION_MONOTONIC, .doc = "The date as one number.",
     ON_DATE("toYYYYMMDD", "20240305")},
    {PART("toYYYYMMDDhhmmss", TYPE_UINT64, .kernel = yyyymmddhhmmss), .doc = "The date and time as one number.",
     ON_TIME("toYYYYMMDDhhmmss", "20240305144709")},
    {CLOCK_FIELD("toHour", SECONDS_PER_HOUR, 24), SQL_NAME("HOUR"), .doc = "The hour, from 0 to 23.",
     ON_TIME("toHour", "14")},
    {CLOCK_FIELD("toMinute", SECONDS_PER_MINUTE, 60), SQL_NAME("MINUTE"), .doc = "The minute of the hour.",
     ON_TIME("toMinute", "47")},
    {CLOCK_FIELD("toSecond", 1, SECONDS_PER_MINUTE), SQL_NAME("SECOND"), .doc = "The second of the minute.",
     ON_TIME("toSecond", "9")},
    {PART("toMillisecond", TYPE_UINT16, .kernel = millisecond, .needs_time_of_day = true), SQL_NAME("MILLISECOND"),
     .doc = "The millisecond of the second.", ON_TIME("toMillisecond", "128")},
    {PART("timezoneOffset", TYPE_INT32, .kernel = zone_offsets, .needs_time_of_day = true),
     .aliases = {"timeZoneOffset"}, .doc = "The seconds by which a time's zone is ahead of UTC.",
     ON_TIME("timezoneOffset", "0")},
    {PART("toRelativeYearNum", TYPE_UINT16, year), .flags = FUNCTION_MONOTONIC, .doc = "Years since a fixed point.",
     ON_DATE("toRelativeYearNum", "2024")},
    {PART("toRelativeQuarterNum", TYPE_UINT32, relative_quarter), .flags = FUNCTION_MONOTONIC,
     .doc = "Quarters since a fixed point.", ON_DATE("toRelativeQuarterNum", "8096")},
    {PART("toRelativeMonthNum", TYPE_UINT32, relative_month), .flags = FUNCTION_MONOTONIC,
     .doc = "Months since a fixed point.", ON_DATE("toRelativeMonthNum", "24291")},
    {PART("toRelativeWeekNum", TYPE_UINT32, relative_week), .doc = "Weeks since 1970.",
     ON_DATE("toRelativeWeekNum", "2827")},
    {PART("toRelativeDayNum", TYPE_UINT32, relative_day), .doc = "Days since 1970.",
     ON_DATE("toRelativeDayNum", "19787")},
    {RELATIVE_TIME("toRelativeHourNum", SECONDS_PER_HOUR), .doc = "Hours since 1970.",
     ON_TIME("toRelativeHourNum", "474902")},
    {RELATIVE_TIME("toRelativeMinuteNum", SECONDS_PER_MINUTE), .doc = "Minutes since 1970.",
     ON_TIME("toRelativeMinuteNum", "28494167")},
    {RELATIVE_TIME("toRelativeSecondNum", 1), .doc = "Seconds since 1970.",
     ON_TIME("toRelativeSecondNum", "1709650029")},
    {0},
};
