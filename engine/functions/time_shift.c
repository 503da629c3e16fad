/* Intervals, and adding them to times. Hours and shorter units are exact lengths; days and longer ones move the date
 * and keep the time on the clock. A result beyond its type's range wraps, as in ClickHouse, except that months stop at
 * 1970. */
#include "engine/functions/time_shift.h"

#include "engine/functions/time_series.h"
#include "engine/types/decimal.h"

#include <glib.h>

typedef struct Shift {
    Clock clock;
    size_t time_arg;
    IntervalUnit unit;
    int64_t factor; /* Turns the amount into the time's own ticks, or into days or months. */
} Shift;

enum { CALENDAR_STEPS_MAX = 10000 * 366, MONTH_MAX = 10000 * MONTHS_PER_YEAR - 1 };

KERNEL void add_constant(const uint64_t *times, uint64_t ticks, uint64_t *restrict out, size_t rows) {
    for (size_t i = 0; i < rows; i++) out[i] = times[i] + ticks;
}

KERNEL bool shift_ticks(const Strip *strip, Error *err) {
    const Shift *shift = strip->data;
    const uint64_t *times = strip->in[shift->time_arg], *amounts = strip->in[!shift->time_arg];
    uint64_t *restrict out = strip->out, factor = shift->factor;
    if (strip->is_constant[!shift->time_arg])
        add_constant(times, amounts[0] * factor, out, strip->rows);
    else
        for (size_t i = 0, rows = strip->rows; i < rows; i++) out[i] = times[i] + amounts[i] * factor;
    return true;
}

static int64_t calendar_steps(const Shift *shift, int64_t amount) {
    return CLAMP(amount, -CALENDAR_STEPS_MAX, CALENDAR_STEPS_MAX) * shift->factor;
}

/* The 31st becomes the last day of a shorter month. */
static int64_t add_months(int32_t day, int64_t months) {
    CivilDate date = civil_from_days(day);
    int64_t unbounded = (int64_t)date.year * MONTHS_PER_YEAR + date.month - 1 + months;
    uint32_t target = (uint32_t)CLAMP(unbounded, 0, MONTH_MAX), month = target % MONTHS_PER_YEAR + 1;
    int32_t year = (int32_t)(target / MONTHS_PER_YEAR);
    return days_from_civil(year, month, MIN(date.day, days_in_month(year, month)));
}

static int64_t add_constant_months(const void *months, int32_t day) {
    return add_months(day, *(const int64_t *)months);
}

static void move_days(const Strip *strip, const Series *days, int64_t *out) {
    const Shift *shift = strip->data;
    const int64_t *amounts = strip->in[!shift->time_arg];
    if (shift->unit < UNIT_MONTH) {
        for (size_t i = 0; i < days->rows; i++) out[i] = days->values[i] + calendar_steps(shift, amounts[i]);
    } else if (strip->is_constant[!shift->time_arg]) {
        series_map_days(days, add_constant_months, &(int64_t){calendar_steps(shift, amounts[0])}, out);
    } else {
        for (size_t i = 0; i < days->rows; i++)
            out[i] = add_months((int32_t)days->values[i], calendar_steps(shift, amounts[i]));
    }
}

static bool shift_dates(const Strip *strip, Error *err) {
    const Shift *shift = strip->data;
    Series days;
    series_load_days(&days, &shift->clock, strip->in[shift->time_arg], strip->rows);
    int64_t *out = strip->out;
    move_days(strip, &days, out);
    if (shift->clock.type->kind == TYPE_DATE)
        for (size_t i = 0; i < days.rows; i++) out[i] = MAX(out[i], 0);
    return true;
}

/* Whether a number of days is the same number of seconds for every row, as it is away from changes of offset. */
static bool days_as_seconds(const TimeZone *zone, const Series *utc, int64_t days, int64_t *seconds) {
    int32_t from, to;
    *seconds = days * SECONDS_PER_DAY;
    if (!timezone_fixed_between(zone, utc->least, utc->greatest, &from) ||
        !timezone_fixed_between(zone, utc->least + *seconds - ZONE_JUMP_MAX_SECONDS,
                                utc->greatest + *seconds + ZONE_JUMP_MAX_SECONDS, &to))
        return false;
    *seconds += from - to;
    return true;
}

static bool shift_local_times(const Strip *strip, Error *err) {
    const Shift *shift = strip->data;
    const uint64_t *times = strip->in[shift->time_arg];
    const int64_t *amounts = strip->in[!shift->time_arg];
    uint64_t *out = strip->out, ticks_per_second = powers_of_ten[shift->clock.type->scale];
    Series utc;
    series_load_utc(&utc, &shift->clock, strip->in[shift->time_arg], strip->rows);
    int64_t seconds;
    if (shift->unit < UNIT_MONTH && strip->is_constant[!shift->time_arg] &&
        days_as_seconds(shift->clock.zone, &utc, calendar_steps(shift, amounts[0]), &seconds)) {
        add_constant(times, seconds * ticks_per_second, out, utc.rows);
        return true;
    }
    Series local = utc;
    series_to_local(&local, shift->clock.zone);
    Series days = local;
    series_divide(&days, SECONDS_PER_DAY);
    int64_t moved_days[STRIP_ROWS];
    move_days(strip, &days, moved_days);
    int64_t earliest = shift->unit >= UNIT_MONTH && shift->clock.type->kind == TYPE_DATETIME ? 0 : INT64_MIN;
    ZoneCursor cursor = {.zone = shift->clock.zone};
    for (size_t i = 0; i < utc.rows; i++) {
        int64_t moved = zone_to_utc(&cursor, local.values[i] + (moved_days[i] - days.values[i]) * SECONDS_PER_DAY);
        out[i] = times[i] + (MAX(moved, earliest) - utc.values[i]) * ticks_per_second;
    }
    return true;
}

/* The type that holds a time moved by a unit. */
static const Type *shifted_type(const Type *type, IntervalUnit unit) {
    enum { DEFAULT_SCALE = 3 };
    if (type_is_text(type)) return type_datetime64(MAX(DEFAULT_SCALE, unit_scale(unit)), NULL);
    if (!type_is_time(type) || unit >= UNIT_DAY) return type;
    if (type->kind == TYPE_DATE) return type_datetime(NULL);
    if (type->kind == TYPE_DATE32) return type_datetime64(DEFAULT_SCALE, NULL);
    return unit_is_subsecond(unit) ? type_datetime64(MAX(type->scale, unit_scale(unit)), type->zone) : type;
}

bool bind_time_shift(const Planning *planning, Call *call, size_t time_arg, IntervalUnit unit, bool backwards,
                     Error *err) {
    if (unit_is_subsecond(unit) && type_is_date(call->arg_types[time_arg]))
        return call_expect_time_of_day(call, time_arg, err);
    if (call->arg_count > 2) TRY(call_expect_time_of_day(call, time_arg, err));
    const Type *type = call->arg_types[time_arg] = shifted_type(call->arg_types[time_arg], unit);
    if (type_is_float(call->arg_types[!time_arg])) call->arg_types[!time_arg] = type_of(TYPE_INT64);
    Shift *shift = ARENA_NEW(planning->arena, Shift);
    *shift = (Shift){.time_arg = time_arg, .unit = unit, .factor = backwards ? -unit_length(unit) : unit_length(unit)};
    TRY(call_clock(call, time_arg, 2, &shift->clock, err));
    call->result = type_in_zone(type, shift->clock.named_zone);

    StripKernel kernel = shift_ticks;
    if (unit < UNIT_DAY)
        shift->factor *= (int64_t)powers_of_ten[type->scale - unit_scale(unit)];
    else if (!type_is_date(type))
        kernel = shift_local_times;
    else if (unit >= UNIT_MONTH)
        kernel = shift_dates;
    call_use_time_strips(planning, call, kernel, 2, shift);
    return true;
}

enum { BACKWARDS = 1 << 8 }; /* In a variant, beside the unit. */

static bool bind_add_units(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect(call, 1, type_is_integer(call->arg_types[1]) || type_is_float(call->arg_types[1]), "a number",
                    err));
    return bind_time_shift(planning, call, 0, (IntervalUnit)(call->def->variant & ~BACKWARDS),
                           call->def->variant & BACKWARDS, err);
}

static bool bind_add_interval(const Planning *planning, Call *call, Error *err) {
    TRY(call_expect(call, 1, call->arg_types[1]->kind == TYPE_INTERVAL, "an interval", err));
    return bind_time_shift(planning, call, 0, call->arg_types[1]->unit, call->def->variant & BACKWARDS, err);
}

STRIP_KERNEL1(copy_integers, uint64_t, uint64_t, a)

static bool bind_to_interval(const Planning *planning, Call *call, Error *err) {
    const Type *type = call->arg_types[0];
    call->result = type_interval((IntervalUnit)call->def->variant);
    TRY(call_expect(call, 0, type_is_number(type) || type_is_text(type) || type == call->result, "a number", err));
    if (!type_is_integer(type) && type != call->result) call->arg_types[0] = type_of(TYPE_INT64);
    call_use_strips(planning, call, LANE_INTEGER, copy_integers);
    return true;
}

#define SHIFT(function, how) .name = function, .args_min = 2, .args_max = 3, .bind = bind_add_units, .variant = (how)
#define ON_TIME(function, result) .example = {function "(toDateTime('2024-01-31 12:00:00'), 1)", result}
#define UNIT_FUNCTIONS(Unit, units, unit, later, earlier)                                                              \
    {.name = "toInterval" Unit,                                                                                        \
     .args_min = 1,                                                                                                    \
     .args_max = 1,                                                                                                    \
     .bind = bind_to_interval,                                                                                         \
     .variant = (unit),                                                                                                \
     .doc = "An interval of so many " units ".",                                                                       \
     .example = {"toTypeName(toInterval" Unit "(1))", "Interval" Unit}},                                               \
        {SHIFT("add" Unit "s", unit), .doc = "Adds " units " to a date or a time.", ON_TIME("add" Unit "s", later)}, { \
        SHIFT("subtract" Unit "s", (unit) | BACKWARDS), .doc = "Takes " units " from a date or a time.",               \
            ON_TIME("subtract" Unit "s", earlier)                                                                      \
    }

const FunctionDef time_shift_functions[] = {
    UNIT_FUNCTIONS("Nanosecond", "nanoseconds", UNIT_NANOSECOND, "2024-01-31 12:00:00.000000001",
                   "2024-01-31 11:59:59.999999999"),
    UNIT_FUNCTIONS("Microsecond", "microseconds", UNIT_MICROSECOND, "2024-01-31 12:00:00.000001",
                   "2024-01-31 11:59:59.999999"),
    UNIT_FUNCTIONS("Millisecond", "milliseconds", UNIT_MILLISECOND, "2024-01-31 12:00:00.001",
                   "2024-01-31 11:59:59.999"),
    UNIT_FUNCTIONS("Second", "seconds", UNIT_SECOND, "2024-01-31 12:00:01", "2024-01-31 11:59:59"),
    UNIT_FUNCTIONS("Minute", "minutes", UNIT_MINUTE, "2024-01-31 12:01:00", "2024-01-31 11:59:00"),
    UNIT_FUNCTIONS("Hour", "hours", UNIT_HOUR, "2024-01-31 13:00:00", "2024-01-31 11:00:00"),
    UNIT_FUNCTIONS("Day", "days", UNIT_DAY, "2024-02-01 12:00:00", "2024-01-30 12:00:00"),
    UNIT_FUNCTIONS("Week", "weeks", UNIT_WEEK, "2024-02-07 12:00:00", "2024-01-24 12:00:00"),
    UNIT_FUNCTIONS("Month", "months", UNIT_MONTH, "2024-02-29 12:00:00", "2023-12-31 12:00:00"),
    UNIT_FUNCTIONS("Quarter", "quarters", UNIT_QUARTER, "2024-04-30 12:00:00", "2023-10-31 12:00:00"),
    UNIT_FUNCTIONS("Year", "years", UNIT_YEAR, "2025-01-31 12:00:00", "2023-01-31 12:00:00"),
    {.name = "addDate",
     .args_min = 2,
     .args_max = 2,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_add_interval,
     .doc = "Adds an interval to a date or a time.",
     .example = {"addDate(toDate('2024-01-31'), INTERVAL 1 DAY)", "2024-02-01"}},
    {.name = "subDate",
     .args_min = 2,
     .args_max = 2,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_add_interval,
     .variant = BACKWARDS,
     .doc = "Takes an interval from a date or a time.",
     .example = {"subDate(toDate('2024-01-31'), INTERVAL 1 DAY)", "2024-01-30"}},
    {0},
};
