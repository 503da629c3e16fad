/* The steps that functions of time are made of. Each works on a whole strip and keeps track of its bounds: rows are
 * usually close in time, so that one offset, one day or 32-bit arithmetic serves them all. */
#pragma once

#include "engine/functions/strips.h"
#include "engine/types/calendar.h"
#include "engine/types/timezone.h"

/* The years 0 to 9999. Times outside them are read as these. */
#define TIME_MIN_SECONDS INT64_C(-62167219200)
#define TIME_MAX_SECONDS INT64_C(253402300799)
enum { NANOSECOND_SCALE = 9, DAYS_PER_WEEK = 7, MONTHS_PER_YEAR = 12 };

typedef struct Series {
    size_t rows;
    int64_t least, greatest; /* No value lies outside. */
    int64_t values[STRIP_ROWS];
} Series;

/* How to read one argument of a call. */
typedef struct Clock {
    const Type *type;
    const TimeZone *zone;       /* Never NULL. */
    const TimeZone *named_zone; /* For the type of a result: NULL if it is the session's. */
} Clock;

void series_load(Series *series, const int64_t *values, size_t rows);
void series_add(Series *series, int64_t amount);
void series_divide(Series *series, int64_t divisor); /* Rounds down. The divisor is positive. */
void series_to_local(Series *series, const TimeZone *zone);
/* These read a strip of any time type. A date stands for its first instant. */
void series_load_utc(Series *series, const Clock *clock, const int64_t *values, size_t rows);
void series_load_local(Series *series, const Clock *clock, const int64_t *values, size_t rows);
void series_load_days(Series *series, const Clock *clock, const int64_t *values, size_t rows);

/* Applies a function to a series of days, once for each day between its bounds if those are fewer than its rows.
 * `out` may be the series' own values. */
typedef int64_t (*DayFunction)(const void *context, int32_t day);
void series_map_days(const Series *days, DayFunction function, const void *context, int64_t *out);

int64_t day_start(const TimeZone *zone, int64_t day);         /* Also of a day whose midnight was skipped. */
int64_t clock_nanoseconds(const Clock *clock, int64_t value); /* Past the second. */

/* Reads argument `time_arg` in the zone that argument `zone_arg` names, if the call has one, or else in its own. */
MUST_USE bool call_clock(const Call *call, size_t time_arg, size_t zone_arg, Clock *out, Error *err);
/* The zone that an argument names, or NULL if the call has no such argument. */
MUST_USE bool call_optional_zone(const Call *call, size_t arg, const TimeZone **out, Error *err);
MUST_USE bool call_expect_time_of_day(const Call *call, size_t arg, Error *err);
/* A constant such as 'day', 'days' or 'dd', in any letter case. */
MUST_USE bool call_constant_unit(const Call *call, size_t arg, IntervalUnit *out, Error *err);

static inline bool unit_is_subsecond(IntervalUnit unit) { return unit < UNIT_SECOND; }
static inline unsigned unit_scale(IntervalUnit unit) { return unit_is_subsecond(unit) ? 3 * (UNIT_SECOND - unit) : 0; }
/* In seconds for a second, minute or hour; in days for a day or week; in months for longer units; else 1. */
int64_t unit_length(IntervalUnit unit);

/* Months count from January of year 0. */
static inline int64_t month_of_day(int32_t day) {
    CivilDate date = civil_from_days(day);
    return (int64_t)date.year * MONTHS_PER_YEAR + date.month - 1;
}
static inline int32_t first_day_of_month(int64_t month) {
    return days_from_civil((int32_t)floor_divide(month, MONTHS_PER_YEAR), floor_modulo(month, MONTHS_PER_YEAR) + 1, 1);
}
static inline int32_t first_day_of_week(int32_t day, bool monday_first) {
    return day - (int32_t)((day_of_week(day) - monday_first) % DAYS_PER_WEEK);
}
static inline int32_t day_of_year(int32_t day) { return day - days_from_civil(civil_from_days(day).year, 1, 1) + 1; }

/* Numbers weeks by one of toWeek's modes. With `always_in_year`, days before week 1 belong to the year before. */
enum { WEEK_MODE_ISO = 3, WEEK_MODE_MAX = 9 };
typedef struct YearWeek {
    int32_t year, week;
} YearWeek;
YearWeek week_of_day(int32_t day, unsigned mode, bool always_in_year);
int32_t first_day_of_week_year(int32_t year, unsigned mode);

/* call_use_strips, for a kernel that reads the first `arg_count` arguments as integers. */
static inline void call_use_time_strips(const Planning *planning, Call *call, StripKernel kernel, size_t arg_count,
                                        const void *data) {
    StripPlan *plan = call_use_strips(planning, call, LANE_INTEGER, kernel);
    plan->arg_count = arg_count;
    plan->data = data;
}

static inline const Type *type_in_zone(const Type *time, const TimeZone *zone) {
    if (type_is_date(time)) return time;
    return time->kind == TYPE_DATETIME ? type_datetime(zone) : type_datetime64(time->scale, zone);
}
