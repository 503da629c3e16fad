#include "engine/functions/time_series.h"

#include "engine/functions/divider.h"
#include "engine/types/decimal.h"

#include <glib.h>

KERNEL void copy_with_bounds(Series *restrict series, const int64_t *values, size_t rows) {
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; i < rows; i++) {
        series->values[i] = values[i];
        least = MIN(least, values[i]);
        greatest = MAX(greatest, values[i]);
    }
    series->rows = rows;
    series->least = least;
    series->greatest = greatest;
}

void series_load(Series *series, const int64_t *values, size_t rows) { copy_with_bounds(series, values, rows); }

KERNEL void fill(int64_t *out, int64_t value, size_t rows) {
    for (size_t i = 0; i < rows; i++) out[i] = value;
}

KERNEL void divide_nearby(int64_t *values, int64_t first_quotient, int64_t divisor, size_t rows) {
    Divider by = divider_for(divisor, 32);
    uint32_t base = (uint32_t)((uint64_t)first_quotient * divisor);
    for (size_t i = 0; i < rows; i++) values[i] = first_quotient + divide32((uint32_t)values[i] - base, by);
}

void series_divide(Series *series, int64_t divisor) {
    if (divisor == 1) return;
    int64_t least = floor_divide(series->least, divisor), greatest = floor_divide(series->greatest, divisor);
    if (least == greatest) {
        fill(series->values, least, series->rows);
    } else if (series->greatest - (Int128)least * divisor <= UINT32_MAX) {
        divide_nearby(series->values, least, divisor, series->rows);
    } else {
        Divider by = divider_for(divisor, 64);
        for (size_t i = 0, rows = series->rows; i < rows; i++) series->values[i] = divide_down(series->values[i], by);
    }
    series->least = least;
    series->greatest = greatest;
}

KERNEL void add_from(const int64_t *utc, int64_t begin, int64_t amount, int64_t *restrict local, size_t rows) {
    for (size_t i = 0; i < rows; i++) local[i] += utc[i] >= begin ? amount : 0;
}

KERNEL void add_to_all(Series *series, int64_t amount) {
    for (size_t i = 0, rows = series->rows; i < rows; i++) series->values[i] += amount;
    series->least += amount;
    series->greatest += amount;
}

void series_add(Series *series, int64_t amount) {
    if (amount) add_to_all(series, amount);
}

void series_to_local(Series *series, const TimeZone *zone) {
    /* Up to here, one pass for each change of offset beats a search for each row. */
    const int64_t passes_max_seconds = INT64_C(10) * 365 * SECONDS_PER_DAY;
    ZoneCursor cursor = {zone, timezone_span(zone, series->least)};
    if (series->greatest < cursor.span.end) {
        series_add(series, cursor.span.offset);
        return;
    }
    Series utc = *series;
    if (utc.greatest - utc.least > passes_max_seconds) {
        for (size_t i = 0; i < utc.rows; i++) series->values[i] = zone_to_local(&cursor, utc.values[i]);
    } else {
        series_add(series, cursor.span.offset);
        for (ZoneSpan span = cursor.span; span.end <= utc.greatest;) {
            ZoneSpan next = timezone_span(zone, span.end);
            add_from(utc.values, span.end, next.offset - span.offset, series->values, utc.rows);
            span = next;
        }
    }
    series->least = utc.least - SECONDS_PER_DAY;
    series->greatest = utc.greatest + SECONDS_PER_DAY;
}

static void series_clamp(Series *series, int64_t least, int64_t greatest) {
    if (series->least >= least && series->greatest <= greatest) return;
    for (size_t i = 0; i < series->rows; i++) series->values[i] = CLAMP(series->values[i], least, greatest);
    series->least = CLAMP(series->least, least, greatest);
    series->greatest = CLAMP(series->greatest, least, greatest);
}

int64_t day_start(const TimeZone *zone, int64_t day) {
    int64_t midnight = day * SECONDS_PER_DAY, utc = timezone_to_utc(zone, midnight);
    ZoneSpan span = timezone_span(zone, utc);
    return utc + span.offset < midnight ? span.end : utc;
}

static int64_t start_in_zone(const void *zone, int32_t day) { return day_start(zone, day); }

void series_load_utc(Series *series, const Clock *clock, const int64_t *values, size_t rows) {
    if (type_is_date(clock->type)) {
        int64_t starts[STRIP_ROWS];
        series_load_days(series, clock, values, rows);
        series_map_days(series, start_in_zone, clock->zone, starts);
        series_load(series, starts, rows);
        return;
    }
    series_load(series, values, rows);
    series_divide(series, (int64_t)powers_of_ten[clock->type->scale]);
    series_clamp(series, TIME_MIN_SECONDS, TIME_MAX_SECONDS);
}

void series_load_local(Series *series, const Clock *clock, const int64_t *values, size_t rows) {
    series_load_utc(series, clock, values, rows);
    series_to_local(series, clock->zone);
}

void series_load_days(Series *series, const Clock *clock, const int64_t *values, size_t rows) {
    if (type_is_date(clock->type)) {
        series_load(series, values, rows);
        series_clamp(series, TIME_MIN_SECONDS / SECONDS_PER_DAY, TIME_MAX_SECONDS / SECONDS_PER_DAY);
    } else {
        series_load_local(series, clock, values, rows);
        series_divide(series, SECONDS_PER_DAY);
    }
}

void series_map_days(const Series *days, DayFunction function, const void *context, int64_t *out) {
    size_t rows = days->rows, count = (size_t)(days->greatest - days->least) + 1;
    int64_t first = days->least;
    if (count == 1) {
        fill(out, function(context, (int32_t)first), rows);
    } else if (count < rows) {
        int64_t results[STRIP_ROWS];
        for (size_t i = 0; i < count; i++) results[i] = function(context, (int32_t)(first + (int64_t)i));
        for (size_t i = 0; i < rows; i++) out[i] = results[days->values[i] - first];
    } else {
        for (size_t i = 0; i < rows; i++) out[i] = function(context, (int32_t)days->values[i]);
    }
}

int64_t clock_nanoseconds(const Clock *clock, int64_t value) {
    unsigned scale = clock->type->scale;
    return scale ? floor_modulo(value, (int64_t)powers_of_ten[scale]) * (int64_t)powers_of_ten[NANOSECOND_SCALE - scale]
                 : 0;
}

/* ---- Weeks ---- */

enum { WEEK_MONDAY_FIRST = 1, WEEK_IN_YEAR = 2, WEEK_OTHER_RULE = 4, WEEK_HOLDS_NEW_YEAR = 8 };

/* Week 1 holds 1 January, or is the first with four days in the year, or is the first that lies wholly in it. */
int32_t first_day_of_week_year(int32_t year, unsigned mode) {
    bool monday_first = mode & WEEK_MONDAY_FIRST, needs_four_days = monday_first != !!(mode & WEEK_OTHER_RULE);
    unsigned held_day = mode & WEEK_HOLDS_NEW_YEAR ? 1 : needs_four_days ? 4 : DAYS_PER_WEEK;
    return first_day_of_week(days_from_civil(year, 1, held_day), monday_first);
}

YearWeek week_of_day(int32_t day, unsigned mode, bool always_in_year) {
    bool in_year = always_in_year || mode & (WEEK_IN_YEAR | WEEK_HOLDS_NEW_YEAR);
    int32_t year = civil_from_days(day).year;
    if (day < first_day_of_week_year(year, mode)) {
        if (!in_year) return (YearWeek){year, 0};
        year--;
    } else if (in_year && day >= first_day_of_week_year(year + 1, mode)) {
        year++;
    }
    return (YearWeek){year, (day - first_day_of_week_year(year, mode)) / DAYS_PER_WEEK + 1};
}

/* ---- Arguments ---- */

bool call_optional_zone(const Call *call, size_t arg, const TimeZone **out, Error *err) {
    *out = NULL;
    if (arg >= call->arg_count) return true;
    Str name;
    TRY(call_constant_string(call, arg, &name, err));
    AUTO(memory) char *text = memory_copy_text(name);
    return timezone_find(text, out, err);
}

bool call_clock(const Call *call, size_t time_arg, size_t zone_arg, Clock *out, Error *err) {
    out->type = call->arg_types[time_arg];
    if (!call_expect(call, time_arg, type_is_time(out->type), "a date or a time", err))
        return WITH_HINT(err, "convert it with toDate or toDateTime");
    TRY(call_optional_zone(call, zone_arg, &out->named_zone, err));
    if (!out->named_zone) out->named_zone = out->type->zone;
    out->zone = out->named_zone ? out->named_zone : call->zone;
    return true;
}

bool call_expect_time_of_day(const Call *call, size_t arg, Error *err) {
    const Type *type = call->arg_types[arg];
    return call_expect(call, arg, type_is_time(type) && !type_is_date(type), "a DateTime or a DateTime64", err);
}

static const struct {
    int64_t length;
    const char *names[5];
} units[] = {
    [UNIT_NANOSECOND] = {1, {"nanosecond", "nanoseconds", "ns"}},
    [UNIT_MICROSECOND] = {1, {"microsecond", "microseconds", "us", "u"}},
    [UNIT_MILLISECOND] = {1, {"millisecond", "milliseconds", "ms"}},
    [UNIT_SECOND] = {1, {"second", "seconds", "ss", "s"}},
    [UNIT_MINUTE] = {SECONDS_PER_MINUTE, {"minute", "minutes", "mi", "n"}},
    [UNIT_HOUR] = {SECONDS_PER_HOUR, {"hour", "hours", "hh", "h"}},
    [UNIT_DAY] = {1, {"day", "days", "dd", "d"}},
    [UNIT_WEEK] = {DAYS_PER_WEEK, {"week", "weeks", "wk", "ww"}},
    [UNIT_MONTH] = {1, {"month", "months", "mm", "m"}},
    [UNIT_QUARTER] = {3, {"quarter", "quarters", "qq", "q"}},
    [UNIT_YEAR] = {MONTHS_PER_YEAR, {"year", "years", "yyyy", "yy"}},
};

int64_t unit_length(IntervalUnit unit) { return units[unit].length; }

bool call_constant_unit(const Call *call, size_t arg, IntervalUnit *out, Error *err) {
    Str name;
    TRY(call_constant_string(call, arg, &name, err));
    for (*out = UNIT_NANOSECOND; *out <= UNIT_YEAR; ++*out)
        for (const char *const *known = units[*out].names; *known; known++)
            if (str_equal_ignoring_case(name, str_from(*known))) return true;
    error_set(err, ERR_BAD_ARGUMENTS, "%s knows no unit named %s", call->def->name, excerpt(name).text);
    return WITH_HINT(
        err, "use year, quarter, month, week, day, hour, minute, second, millisecond, microsecond or nanosecond");
}
