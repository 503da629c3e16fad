/* Rounding a date or a time down to the start of a period: toStartOfHour, toStartOfInterval, date_trunc and their kin.
 * A result that its type cannot hold is clamped, where ClickHouse sometimes wraps: granules are skipped on the promise
 * that these functions never fall. */
#include "engine/functions/time_series.h"

#include "engine/functions/composite.h"
#include "engine/types/decimal.h"

#include <glib.h>
#include <inttypes.h>

typedef struct Rounding {
    Clock clock;
    size_t time_arg;
    IntervalUnit unit;
    int64_t count;
    DayFunction of_day; /* For periods of days or more. Its context is this. */
    bool monday_first;
    int64_t least, greatest; /* What a result is clamped to. */
} Rounding;

enum { FIRST_MONDAY = 4, MONTH_ORIGIN = 1900 * MONTHS_PER_YEAR, PERIOD_COUNT_MAX = INT32_MAX };

/* ---- Periods of days ---- */

static int64_t round_down(int64_t value, int64_t origin, int64_t step) {
    return step == 1 ? value : value - floor_modulo(value - origin, step);
}

static int64_t start_of_period(const void *context, int32_t day) {
    const Rounding *rounding = context;
    int64_t step = rounding->count * unit_length(rounding->unit);
    switch (rounding->unit) {
    case UNIT_DAY: return day_start(rounding->clock.zone, round_down(day, 0, step));
    case UNIT_WEEK: return round_down(day, FIRST_MONDAY - !rounding->monday_first, step);
    case UNIT_YEAR: return first_day_of_month(round_down(month_of_day(day), 0, step));
    default: return first_day_of_month(round_down(month_of_day(day), MONTH_ORIGIN, step));
    }
}

static int64_t start_of_iso_year(const void *context, int32_t day) {
    return first_day_of_week_year(week_of_day(day, WEEK_MODE_ISO, true).year, WEEK_MODE_ISO);
}
static int64_t end_of_month(const void *context, int32_t day) { return first_day_of_month(month_of_day(day) + 1) - 1; }
static int64_t end_of_week(const void *context, int32_t day) {
    return start_of_period(context, day) + DAYS_PER_WEEK - 1;
}

static int64_t clamped_result(const void *context, int32_t day) {
    const Rounding *rounding = context;
    int64_t result = rounding->of_day(rounding, day);
    return CLAMP(result, rounding->least, rounding->greatest);
}

static bool round_days(const Strip *strip, Error *err) {
    const Rounding *rounding = strip->data;
    Series days;
    series_load_days(&days, &rounding->clock, strip->in[rounding->time_arg], strip->rows);
    series_map_days(&days, clamped_result, rounding, strip->out);
    return true;
}

/* ---- Shorter periods ---- */

KERNEL void multiply_series(const Series *series, uint64_t step, uint64_t shift, uint64_t *restrict out) {
    for (size_t i = 0, rows = series->rows; i < rows; i++) out[i] = (uint64_t)series->values[i] * step - shift;
}

/* Minutes count from 1970 in UTC, and so do seconds where the zone is whole hours away. The rest count from midnight.
 */
static bool counts_from_midnight(const Rounding *rounding, int64_t step, int64_t utc) {
    if (rounding->unit == UNIT_HOUR) return true;
    return step % SECONDS_PER_MINUTE && timezone_span(rounding->clock.zone, utc).offset % SECONDS_PER_HOUR;
}

static void round_from_midnight(const Rounding *rounding, const Series *utc, int64_t step, int64_t *out) {
    ZoneCursor from = {.zone = rounding->clock.zone}, to = from;
    for (size_t i = 0; i < utc->rows; i++) {
        int64_t local = zone_to_local(&from, utc->values[i]), excess = floor_modulo(local, SECONDS_PER_DAY) % step;
        out[i] = step <= SECONDS_PER_HOUR ? utc->values[i] - excess : zone_to_utc(&to, local - excess);
        if (step > SECONDS_PER_HOUR && zone_to_local(&to, out[i]) < local - excess)
            out[i] = to.span.end; /* The period's start was skipped. */
    }
}

/* Whether one offset from UTC, taken modulo `step`, holds for every row and for the period before it. */
static bool has_one_phase(const TimeZone *zone, const Series *utc, int64_t step, int64_t *phase) {
    ZoneSpan span = timezone_span(zone, utc->least - step);
    *phase = floor_modulo(span.offset, step);
    for (size_t changes = 0; span.end <= utc->greatest; changes++) {
        span = timezone_span(zone, span.end);
        if (changes > utc->rows || floor_modulo(span.offset, step) != *phase) return false;
    }
    return true;
}

static bool round_seconds(const Strip *strip, Error *err) {
    const Rounding *rounding = strip->data;
    int64_t step = rounding->count * unit_length(rounding->unit), phase = 0;
    Series utc;
    series_load_utc(&utc, &rounding->clock, strip->in[rounding->time_arg], strip->rows);
    bool may_not_fit = utc.least - step - SECONDS_PER_DAY < rounding->least || utc.greatest > rounding->greatest;
    int64_t *out = strip->out;
    if (counts_from_midnight(rounding, step, utc.least) &&
        (SECONDS_PER_DAY % step || !has_one_phase(rounding->clock.zone, &utc, step, &phase))) {
        round_from_midnight(rounding, &utc, step, out);
    } else {
        series_add(&utc, phase);
        series_divide(&utc, step);
        multiply_series(&utc, step, phase, strip->out);
    }
    if (may_not_fit)
        for (size_t i = 0; i < utc.rows; i++) out[i] = CLAMP(out[i], rounding->least, rounding->greatest);
    return true;
}

/* The result is a DateTime64, whose scale may be finer than both the argument's and the unit's. */
static bool round_ticks(const Strip *strip, Error *err) {
    const Rounding *rounding = strip->data;
    unsigned own_scale = rounding->clock.type->scale, scale = unit_scale(rounding->unit);
    const int64_t *ticks = strip->in[rounding->time_arg];
    int64_t refined[STRIP_ROWS];
    if (scale > own_scale) {
        for (size_t i = 0; i < strip->rows; i++)
            if (__builtin_mul_overflow(ticks[i], powers_of_ten[scale - own_scale], &refined[i]))
                return FAIL(err, ERR_DECIMAL_OVERFLOW, "a time in %s does not fit %s", strip->call->def->name,
                            strip->call->result->name);
        ticks = refined;
    }
    Series series;
    series_load(&series, ticks, strip->rows);
    series_divide(&series, rounding->count * (int64_t)powers_of_ten[MAX(own_scale, scale) - scale]);
    multiply_series(&series, rounding->count * powers_of_ten[strip->call->result->scale - scale], 0, strip->out);
    return true;
}

/* ---- Binding ---- */

static Rounding *new_rounding(const Planning *planning, IntervalUnit unit, int64_t count) {
    Rounding *rounding = ARENA_NEW(planning->arena, Rounding);
    *rounding = (Rounding){.unit = unit,
                           .count = count,
                           .of_day = start_of_period,
                           .monday_first = true,
                           .least = INT64_MIN,
                           .greatest = INT64_MAX};
    return rounding;
}

static bool expect_ticks(const Call *call, size_t arg, Error *err) {
    return call_expect(call, arg, call->arg_types[arg]->kind == TYPE_DATETIME64, "a DateTime64", err);
}

/* A wide result is a Date32 or a DateTime64 where a Date or a DateTime is usual. */
static bool bind_rounding(const Planning *planning, Call *call, Rounding *rounding, size_t zone_arg, bool is_wide,
                          Error *err) {
    TRY(call_clock(call, rounding->time_arg, zone_arg, &rounding->clock, err));
    const TimeZone *zone = rounding->clock.named_zone;
    StripKernel kernel = round_days;
    call->result = is_wide ? type_datetime64(0, zone) : type_datetime(zone);
    if (rounding->unit > UNIT_DAY) {
        call->result = type_of(is_wide ? TYPE_DATE32 : TYPE_DATE);
    } else if (unit_is_subsecond(rounding->unit)) {
        TRY(expect_ticks(call, rounding->time_arg, err));
        call->result = type_datetime64(unit_scale(rounding->unit), zone);
        kernel = round_ticks;
    } else if (rounding->unit < UNIT_DAY) {
        TRY(call_expect_time_of_day(call, rounding->time_arg, err));
        kernel = round_seconds;
    }
    if (call->result->layout == LAYOUT_UNSIGNED) {
        rounding->least = 0;
        rounding->greatest = call->result->kind == TYPE_DATE ? UINT16_MAX : UINT32_MAX;
    }
    call_use_time_strips(planning, call, kernel, rounding->time_arg + 1, rounding);
    return true;
}

typedef struct Period {
    IntervalUnit unit;
    int64_t count;
    DayFunction of_day; /* If it is not the period's start. */
} Period;

static bool bind_period(const Planning *planning, Call *call, Error *err) {
    const Period *period = (const Period *)call->def->variant;
    Rounding *rounding = new_rounding(planning, period->unit, period->count);
    if (period->of_day) rounding->of_day = period->of_day;
    bool takes_mode = call->def->args_max == 3;
    int64_t mode = 0;
    if (takes_mode && call->arg_count > 1) TRY(call_constant_integer(call, 1, 0, WEEK_MODE_MAX, &mode, err));
    if (takes_mode) rounding->monday_first = mode % 2;
    return bind_rounding(planning, call, rounding, takes_mode ? 2 : 1, false, err);
}

/* These keep the argument's scale if it is fine enough. */
static bool bind_fraction(const Planning *planning, Call *call, Error *err) {
    Rounding *rounding = new_rounding(planning, (IntervalUnit)call->def->variant, 1);
    TRY(expect_ticks(call, 0, err));
    TRY(call_clock(call, 0, 1, &rounding->clock, err));
    call->result =
        type_datetime64(MAX(call->arg_types[0]->scale, unit_scale(rounding->unit)), rounding->clock.named_zone);
    call_use_time_strips(planning, call, round_ticks, 1, rounding);
    return true;
}

/* As in ClickHouse, the seconds since the origin are rounded as if they were a time, so hours start anew each day. */
static bool bind_from_origin(const Planning *planning, Call *call, Error *err) {
    const Type *type = call->arg_types[0];
    IntervalUnit unit = call->arg_types[1]->unit;
    TRY(call_expect(call, 2, call->arg_types[2]->kind == type->kind, "of the type of the time", err));
    if (unit_is_subsecond(unit) || call->arg_count > 3 || (type_is_date(type) ? unit < UNIT_WEEK : unit > UNIT_HOUR))
        return FAIL(
            err, ERR_NOT_IMPLEMENTED,
            "with an origin, %s takes a time and seconds, minutes or hours, or a date and weeks or more, and no zone",
            call->def->name);
    const char *name = unit >= UNIT_MONTH ? "Month" : unit == UNIT_WEEK ? "Day" : "Second";
    const char *elapsed =
        arena_printf(planning->arena, "age('%s', c, a) + throwIf(a < c, 'the origin is after the time')", name);
    int64_t step = column_integer(call->constants[1], 0) * unit_length(unit);
    const char *formula =
        type_is_date(type)
            ? arena_printf(planning->arena, "add%ss(c, intDiv(%s, %" PRId64 ") * %" PRId64 ")", name, elapsed, step,
                           step)
            : arena_printf(planning->arena,
                           "addSeconds(c, toUInt32(toStartOfInterval(toDateTime(%s, timezoneOf(a)), b)))", elapsed);
    return call_use_formula(planning, call, formula, err);
}

static bool bind_start_of_interval(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect(call, 1, call->arg_types[1]->kind == TYPE_INTERVAL, "an interval", err));
    TRY(call_expect_constant(call, 1, err));
    int64_t count = column_integer(call->constants[1], 0);
    if (count < 1 || count > PERIOD_COUNT_MAX)
        return FAIL(err, ERR_ARGUMENT_OUT_OF_BOUND, "the interval of %s must be between 1 and %d", call->def->name,
                    PERIOD_COUNT_MAX);
    if (call->arg_count > 2 && type_is_time(call->arg_types[2])) return bind_from_origin(planning, call, err);
    return bind_rounding(planning, call, new_rounding(planning, call->arg_types[1]->unit, count), 2, false, err);
}

static bool bind_date_trunc(const Planning *planning, Call *call, Error *err) {
    IntervalUnit unit;
    TRY(call_constant_unit(call, 0, &unit, err));
    Rounding *rounding = new_rounding(planning, unit, 1);
    rounding->time_arg = 1;
    TypeKind kind = call->arg_types[1]->kind;
    return bind_rounding(planning, call, rounding, 2, kind == TYPE_DATE32 || kind == TYPE_DATETIME64, err);
}

#define PERIOD_OF(function, most_args, ...)                                                                     \
    .name = function, .args_min = 1, .args_max = (most_args), .flags = FUNCTION_MONOTONIC, .bind = bind_period, \
    .variant = (intptr_t)&(const Period) {                                                                      \
        __VA_ARGS__                                                                                             \
    }
#define PERIOD(function, ...) PERIOD_OF(function, 2, __VA_ARGS__)
#define FRACTION(function, unit)                                                                        \
    .name = function, .args_min = 1, .args_max = 2, .flags = FUNCTION_MONOTONIC, .bind = bind_fraction, \
    .variant = (unit)
#define ON_DATE(function, result) .example = {function "(toDate('2024-05-14'))", result}
#define ON_TIME(function, time) \
    .example = {function "(toDateTime64('2024-05-14 14:59:09.1284', 4))", "2024-05-14 " time}

const FunctionDef time_rounding_functions[] = {
    {PERIOD("toStartOfYear", UNIT_YEAR, 1), .doc = "The year's first day.", ON_DATE("toStartOfYear", "2024-01-01")},
    {PERIOD("toStartOfISOYear", UNIT_YEAR, 1, start_of_iso_year), .doc = "The Monday of the ISO year's first week.",
     ON_DATE("toStartOfISOYear", "2024-01-01")},
    {PERIOD("toStartOfQuarter", UNIT_QUARTER, 1), .doc = "The quarter's first day.",
     ON_DATE("toStartOfQuarter", "2024-04-01")},
    {PERIOD("toStartOfMonth", UNIT_MONTH, 1), .doc = "The month's first day.", ON_DATE("toStartOfMonth", "2024-05-01")},
    {PERIOD("toLastDayOfMonth", UNIT_MONTH, 1, end_of_month), .aliases = {"LAST_DAY", "last_day"},
     .doc = "The month's last day.", ON_DATE("toLastDayOfMonth", "2024-05-31")},
    {PERIOD("toMonday", UNIT_WEEK, 1), .doc = "The Monday on or before a day.", ON_DATE("toMonday", "2024-05-13")},
    {PERIOD_OF("toStartOfWeek", 3, UNIT_WEEK, 1), .doc = "The week's first day: Sunday, or Monday in an odd mode.",
     ON_DATE("toStartOfWeek", "2024-05-12")},
    {PERIOD_OF("toLastDayOfWeek", 3, UNIT_WEEK, 1, end_of_week),
     .doc = "The week's last day: Saturday, or Sunday in an odd mode.", ON_DATE("toLastDayOfWeek", "2024-05-18")},
    {PERIOD("toStartOfDay", UNIT_DAY, 1), .doc = "The day's first instant.", ON_TIME("toStartOfDay", "00:00:00")},
    {PERIOD("toStartOfHour", UNIT_HOUR, 1), .doc = "Rounds down to the hour.", ON_TIME("toStartOfHour", "14:00:00")},
    {PERIOD("timeSlot", UNIT_MINUTE, 30), .doc = "Rounds down to the half hour.", ON_TIME("timeSlot", "14:30:00")},
    {PERIOD("toStartOfFifteenMinutes", UNIT_MINUTE, 15), .doc = "Rounds down to 15 minutes.",
     ON_TIME("toStartOfFifteenMinutes", "14:45:00")},
    {PERIOD("toStartOfTenMinutes", UNIT_MINUTE, 10), .doc = "Rounds down to 10 minutes.",
     ON_TIME("toStartOfTenMinutes", "14:50:00")},
    {PERIOD("toStartOfFiveMinutes", UNIT_MINUTE, 5), .aliases = {"toStartOfFiveMinute"},
     .doc = "Rounds down to 5 minutes.", ON_TIME("toStartOfFiveMinutes", "14:55:00")},
    {PERIOD("toStartOfMinute", UNIT_MINUTE, 1), .doc = "Rounds down to the minute.",
     ON_TIME("toStartOfMinute", "14:59:00")},
    {FRACTION("toStartOfSecond", UNIT_SECOND), .doc = "Rounds down to the second.",
     ON_TIME("toStartOfSecond", "14:59:09.0000")},
    {FRACTION("toStartOfMillisecond", UNIT_MILLISECOND), .doc = "Rounds down to the millisecond.",
     ON_TIME("toStartOfMillisecond", "14:59:09.1280")},
    {FRACTION("toStartOfMicrosecond", UNIT_MICROSECOND), .doc = "Rounds down to the microsecond.",
     ON_TIME("toStartOfMicrosecond", "14:59:09.128400")},
    {FRACTION("toStartOfNanosecond", UNIT_NANOSECOND), .doc = "The same time, in nanoseconds.",
     ON_TIME("toStartOfNanosecond", "14:59:09.128400000")},
    {.name = "toStartOfInterval",
     .args_min = 2,
     .args_max = 4,
     .flags = FUNCTION_MONOTONIC,
     .bind = bind_start_of_interval,
     .doc = "Rounds down to a multiple of a constant interval.",
     .example = {"toStartOfInterval(toDateTime('2024-05-14 14:59:09'), INTERVAL 6 HOUR)", "2024-05-14 12:00:00"}},
    {.name = "dateTrunc",
     .aliases = {"date_trunc"},
     .args_min = 2,
     .args_max = 3,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_date_trunc,
     .doc = "Rounds the second argument down to the unit that the first names.",
     .example = {"date_trunc('month', toDate('2024-05-14'))", "2024-05-01"}},
    {0},
};
