/* Times from the clock, from epochs and from their parts; and their zones. */
#include "engine/functions/composite.h"
#include "engine/functions/time_series.h"
#include "engine/types/decimal.h"

#include <glib.h>
#include <inttypes.h>

/* ---- The present ---- */

static bool run_now(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    int64_t value = floor_divide(exec->now_ns, (int64_t)powers_of_ten[NANOSECOND_SCALE - call->result->scale]);
    if (call->result->kind == TYPE_DATE)
        value = floor_divide(timezone_to_local(call->zone, value), SECONDS_PER_DAY) + call->def->variant;
    AUTO(column) Column *now = column_new(call->result);
    column_append_integer(now, value);
    *out = column_new_constant(now, 0, rows);
    return true;
}

static bool bind_now(const Planning *planning, Call *call, Error *err) {
    const TimeZone *zone;
    TRY(call_optional_zone(call, 0, &zone, err));
    call->result = type_datetime(zone);
    return true;
}

static bool bind_now64(const Planning *planning, Call *call, Error *err) {
    int64_t scale = unit_scale(UNIT_MILLISECOND);
    const TimeZone *zone;
    if (call->arg_count) TRY(call_constant_integer(call, 0, 0, DATETIME64_SCALE_MAX, &scale, err));
    TRY(call_optional_zone(call, 1, &zone, err));
    call->result = type_datetime64(scale, zone);
    return true;
}

static bool bind_today(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_DATE);
    return true;
}

/* ---- Epochs ---- */

STRIP_KERNEL1(copy_ticks, int64_t, int64_t, a)

static bool seconds_since_epoch(const Strip *strip, Error *err) {
    const Clock *clock = strip->data;
    Series utc;
    series_load_utc(&utc, clock, strip->in[0], strip->rows);
    if (clock->type->kind == TYPE_DATETIME64 && (utc.least < 0 || utc.greatest > UINT32_MAX)) {
        error_set(err, ERR_DECIMAL_OVERFLOW, "toUnixTimestamp takes times from 1970 to 2106");
        return WITH_HINT(err, "use toUnixTimestamp64Second");
    }
    memcpy(strip->out, utc.values, utc.rows * sizeof(int64_t));
    return true;
}

static bool bind_to_epoch(const Planning *planning, Call *call, Error *err) {
    const TimeZone *zone;
    TRY(call_optional_zone(call, 1, &zone, err));
    call->result = type_of(TYPE_UINT32);
    if (type_is_text(call->arg_types[0])) call->arg_types[0] = type_datetime(zone);
    if (type_is_number(call->arg_types[0])) call->arg_types[0] = call->result;
    if (call->arg_types[0] == call->result || call->arg_types[0]->kind == TYPE_DATETIME) {
        call_use_time_strips(planning, call, copy_ticks, 1, NULL);
        return true;
    }
    Clock *clock = ARENA_NEW(planning->arena, Clock);
    call_use_time_strips(planning, call, seconds_since_epoch, 1, clock);
    return call_clock(call, 0, 1, clock, err);
}

/* Cuts towards zero. */
static bool rescale_ticks(const Strip *strip, Error *err) {
    const Call *call = strip->call;
    const int64_t *ticks = strip->in[0];
    int64_t *out = strip->out;
    unsigned from = call->arg_types[0]->scale, to = (unsigned)call->def->variant;
    int64_t factor = (int64_t)powers_of_ten[MAX(from, to) - MIN(from, to)];
    for (size_t i = 0; i < strip->rows; i++) {
        if (from > to)
            out[i] = ticks[i] / factor;
        else if (__builtin_mul_overflow(ticks[i], factor, &out[i]))
            return FAIL(err, ERR_DECIMAL_OVERFLOW, "the result of %s does not fit Int64", call->def->name);
    }
    return true;
}

/* The variant of this and the next is the scale. */
static bool bind_to_epoch64(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_INT64);
    call_use_time_strips(planning, call, call->arg_types[0]->scale == call->def->variant ? copy_ticks : rescale_ticks,
                         1, NULL);
    return call_expect(call, 0, call->arg_types[0]->kind == TYPE_DATETIME64, "a DateTime64", err);
}

static bool bind_from_epoch64(const Planning *planning, Call *call, Error *err) {
    const TimeZone *zone;
    TRY(call_expect(call, 0, type_is_integer(call->arg_types[0]), "an integer", err));
    TRY(call_optional_zone(call, 1, &zone, err));
    call->result = type_datetime64(call->def->variant, zone);
    call_use_time_strips(planning, call, copy_ticks, 1, NULL);
    return true;
}

static bool bind_from_epoch(const Planning *planning, Call *call, Error *err) {
    const Type *type = call->arg_types[0];
    TRY(call_expect(call, 0, type_is_integer(type) || (type_is_time(type) && call->arg_count > 1), "an integer", err));
    const Expr *args[3], *body;
    for (size_t i = 0; i < call->arg_count; i++) args[i] = call_argument(planning, call, i);
    if (call->arg_count > 1 && !type_is_time(type))
        TRY(COMPOSE(planning, &args[0], err, "fromUnixTimestamp64Second", args[0]));
    TRY(expr_call(planning, call->arg_count > 1 ? "formatDateTime" : "toDateTime", args, call->arg_count, &body, err));
    call_use_expr(call, body);
    return true;
}

/* ---- From parts ---- */

enum { FIRST_YEAR = 1900, LAST_YEAR = 2299, MONTH_DAYS_MAX = 31, YEAR_DAYS_MAX = 366, CLOCK_FIELD_MAX = 99 };

static bool is_within(double value, double least, double greatest) { return value >= least && value <= greatest; }

/* Parts out of range give 1970-01-01, but the 30th of February runs on into March. */
static bool make_dates(const Strip *strip, Error *err) {
    const Call *call = strip->call;
    bool has_month = call->arg_count == 3, is_wide = call->result->kind == TYPE_DATE32;
    const double *years = strip->in[0], *months = strip->in[1], *days = strip->in[call->arg_count - 1];
    int64_t *out = strip->out;
    for (size_t i = 0; i < strip->rows; i++) {
        out[i] = 0;
        double month = has_month ? months[i] : 1;
        if (!is_within(years[i], FIRST_YEAR, LAST_YEAR) || !is_within(month, 1, MONTHS_PER_YEAR) ||
            !is_within(days[i], 1, has_month ? MONTH_DAYS_MAX : YEAR_DAYS_MAX))
            continue;
        int32_t day = days_from_civil((int32_t)years[i], (unsigned)month, (unsigned)days[i]);
        if (is_wide || is_within(day, 0, UINT16_MAX)) out[i] = day;
    }
    return true;
}

static bool expect_parts(const Call *call, size_t count, Error *err) {
    for (size_t i = 0; i < count; i++)
        TRY(call_expect(call, i, type_is_integer(call->arg_types[i]) || type_is_float(call->arg_types[i]), "a number",
                        err));
    return true;
}

static bool bind_make_date(const Planning *planning, Call *call, Error *err) {
    call->result = type_of((TypeKind)call->def->variant);
    call_use_strips(planning, call, LANE_FLOAT, make_dates);
    return expect_parts(call, call->arg_count, err);
}

enum { PART_YEAR, PART_MONTH, PART_DAY, PART_HOUR, PART_MINUTE, PART_SECOND, PART_COUNT };

static int64_t make_time(ZoneCursor *cursor, const double parts[PART_COUNT]) {
    bool is_valid = parts[PART_YEAR] >= FIRST_YEAR && is_within(parts[PART_MONTH], 1, MONTHS_PER_YEAR) &&
                    is_within(parts[PART_DAY], 1, MONTH_DAYS_MAX);
    for (size_t i = PART_HOUR; i < PART_COUNT; i++) is_valid &= is_within(parts[i], 0, CLOCK_FIELD_MAX);
    if (!is_valid) return 0;
    if (parts[PART_YEAR] > LAST_YEAR) return UINT32_MAX;
    int64_t day = days_from_civil((int32_t)parts[PART_YEAR], (unsigned)parts[PART_MONTH], (unsigned)parts[PART_DAY]);
    int64_t utc =
        zone_to_utc(cursor, day * SECONDS_PER_DAY + (int64_t)parts[PART_HOUR] * SECONDS_PER_HOUR +
                                (int64_t)parts[PART_MINUTE] * SECONDS_PER_MINUTE + (int64_t)parts[PART_SECOND]);
    return CLAMP(utc, 0, UINT32_MAX);
}

static bool run_make_time(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    ZoneCursor cursor = {.zone = call->result->zone ? call->result->zone : call->zone};
    *out = column_new_fixed(call->result, rows);
    uint32_t *times = (*out)->data;
    for (size_t row = 0; row < rows; row++) {
        double parts[PART_COUNT];
        for (size_t i = 0; i < PART_COUNT; i++) parts[i] = arg_float(args[i], row);
        times[row] = (uint32_t)make_time(&cursor, parts);
    }
    return true;
}

static bool bind_make_time(const Planning *planning, Call *call, Error *err) {
    const TimeZone *zone;
    TRY(call_optional_zone(call, PART_COUNT, &zone, err));
    call->result = type_datetime(zone);
    call->run = run_make_time;
    return expect_parts(call, PART_COUNT, err);
}

/* The fraction counts ticks of the scale, so it is added to the whole seconds as a Decimal of that scale. */
static bool bind_make_fine_time(const Planning *planning, Call *call, Error *err) {
    enum { FRACTION_ARG = PART_COUNT, SCALE_ARG, ZONE_ARG, DEFAULT_SCALE = 3 };
    int64_t scale = DEFAULT_SCALE;
    if (call->arg_count > SCALE_ARG) TRY(call_constant_integer(call, SCALE_ARG, 0, DATETIME64_SCALE_MAX, &scale, err));
    const char *zone = call->arg_count > ZONE_ARG ? ", i" : "", *fraction = call->arg_count > FRACTION_ARG ? "g" : "0";
    const char *formula = arena_printf(planning->arena,
                                       "toDateTime64(toDecimal64(toUnixTimestamp(makeDateTime(a, b, c, d, e, f%s)), "
                                       "%d) + toDecimal128(%s, %d) / %" PRIu64 ", %d%s)",
                                       zone, (int)scale, fraction, (int)scale, powers_of_ten[scale], (int)scale, zone);
    return call_use_formula(planning, call, formula, err);
}

/* ---- Zones ---- */

static bool bind_to_zone(const Planning *planning, Call *call, Error *err) {
    Clock clock;
    TRY(call_expect_time_of_day(call, 0, err));
    TRY(call_clock(call, 0, 1, &clock, err));
    call->result = type_in_zone(clock.type, clock.zone);
    call_use_time_strips(planning, call, copy_ticks, 1, NULL);
    return true;
}

static bool bind_zone_name(const Planning *planning, Call *call, Error *err) {
    if (call->arg_count) TRY(call_expect_time_of_day(call, 0, err));
    const TimeZone *zone = call->arg_count && call->arg_types[0]->zone ? call->arg_types[0]->zone : call->zone;
    call_use_text(planning, call, timezone_name(zone));
    return true;
}

#define PRESENT(function, binder, most_args)                                                                    \
    .name = function, .args_max = (most_args), .flags = FUNCTION_ANY_CASE | FUNCTION_PER_RUN, .bind = (binder), \
    .run = run_now
#define EPOCH_FUNCTIONS(Unit, units, scale, count, time)                                                \
    {.name = "toUnixTimestamp64" Unit,                                                                  \
     .args_min = 1,                                                                                     \
     .args_max = 1,                                                                                     \
     .flags = FUNCTION_MONOTONIC,                                                                       \
     .bind = bind_to_epoch64,                                                                           \
     .variant = (scale),                                                                                \
     .doc = "The " units " from 1970 to a DateTime64.",                                                 \
     .example = {"toUnixTimestamp64" Unit "(toDateTime64(2, 3))", count}},                              \
    {                                                                                                   \
        .name = "fromUnixTimestamp64" Unit, .args_min = 1, .args_max = 2, .bind = bind_from_epoch64,    \
        .variant = (scale), .doc = "The DateTime64 that is so many " units " after 1970.", .example = { \
            "fromUnixTimestamp64" Unit "(" count ", 'UTC')",                                            \
            "1970-01-01 " time                                                                          \
        }                                                                                               \
    }

const FunctionDef time_making_functions[] = {
    {PRESENT("now", bind_now, 1), .aliases = {"current_timestamp"},
     .doc = "The time at which the query or batch began.", .example = {"now()"}},
    {PRESENT("now64", bind_now64, 2), .doc = "Like now, as a DateTime64 of a scale that is 3 unless given.",
     .example = {"now64(6)"}},
    {PRESENT("today", bind_today, 0), .aliases = {"curdate", "current_date"}, .doc = "The date of now().",
     .example = {"today() = toDate(now())", "1"}},
    {PRESENT("yesterday", bind_today, 0), .variant = -1, .doc = "The day before today().",
     .example = {"today() - yesterday()", "1"}},
    {.name = "toUnixTimestamp",
     .args_min = 1,
     .args_max = 2,
     .bind = bind_to_epoch,
     .doc = "The seconds from 1970 to a date, a time or its text.",
     .example = {"toUnixTimestamp('1970-01-02 00:00:00', 'UTC')", "86400"}},
    {.name = "fromUnixTimestamp",
     .aliases = {"FROM_UNIXTIME"},
     .args_min = 1,
     .args_max = 3,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_from_epoch,
     .doc = "The time that is so many seconds after 1970; with a format, its text.",
     .example = {"fromUnixTimestamp(86400, '%F', 'UTC')", "1970-01-02"}},
    EPOCH_FUNCTIONS("Second", "seconds", 0, "2", "00:00:02"),
    EPOCH_FUNCTIONS("Milli", "milliseconds", 3, "2000", "00:00:02.000"),
    EPOCH_FUNCTIONS("Micro", "microseconds", 6, "2000000", "00:00:02.000000"),
    EPOCH_FUNCTIONS("Nano", "nanoseconds", 9, "2000000000", "00:00:02.000000000"),
    {.name = "makeDate",
     .args_min = 2,
     .args_max = 3,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_make_date,
     .variant = TYPE_DATE,
     .doc = "A Date from a year, month and day, or from a year and a day of it.",
     .example = {"makeDate(2024, 60)", "2024-02-29"}},
    {.name = "makeDate32",
     .args_min = 2,
     .args_max = 3,
     .bind = bind_make_date,
     .variant = TYPE_DATE32,
     .doc = "Like makeDate, as a Date32.",
     .example = {"makeDate32(1950, 3, 5)", "1950-03-05"}},
    {.name = "makeDateTime",
     .args_min = PART_COUNT,
     .args_max = PART_COUNT + 1,
     .bind = bind_make_time,
     .doc = "A DateTime from a year, month, day, hour, minute and second.",
     .example = {"makeDateTime(2024, 3, 5, 14, 47, 9)", "2024-03-05 14:47:09"}},
    {.name = "makeDateTime64",
     .args_min = PART_COUNT,
     .args_max = PART_COUNT + 3,
     .bind = bind_make_fine_time,
     .doc = "Like makeDateTime and for the same years, then a fraction, a scale and a zone.",
     .example = {"makeDateTime64(2024, 3, 5, 14, 47, 9, 25)", "2024-03-05 14:47:09.025"}},
    {.name = "toTimezone",
     .aliases = {"toTimeZone"},
     .args_min = 2,
     .args_max = 2,
     .flags = FUNCTION_MONOTONIC,
     .bind = bind_to_zone,
     .doc = "The same instant in another zone.",
     .example = {"toTimeZone(toDateTime(0), 'Asia/Kolkata')", "1970-01-01 05:30:00"}},
    {.name = "timezone",
     .aliases = {"timeZone"},
     .bind = bind_zone_name,
     .doc = "The name of the session's zone.",
     .example = {"timezone()"}},
    {.name = "timezoneOf",
     .aliases = {"timeZoneOf"},
     .args_min = 1,
     .args_max = 1,
     .bind = bind_zone_name,
     .doc = "The name of a time's zone.",
     .example = {"timezoneOf(now('Asia/Tokyo'))", "Asia/Tokyo"}},
    {0},
};
