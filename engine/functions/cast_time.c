/* Conversions to dates and times. As in ClickHouse, a number beyond the type's range is clamped and a time wraps. */
#include "engine/functions/cast_internal.h"
#include "engine/types/calendar.h"
#include "engine/types/decimal.h"
#include "engine/types/timezone.h"

#include <math.h>

static int64_t clamp(int64_t value, int64_t min, int64_t max) { return MIN(MAX(value, min), max); }

/* ---- DateTime to Date, which stays in 32 bits ---- */

KERNEL void find_extremes(const uint32_t *times, size_t count, uint32_t *first, uint32_t *last) {
    uint32_t least = UINT32_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, times[i]);
        greatest = MAX(greatest, times[i]);
    }
    *first = least, *last = greatest;
}

KERNEL void dates_at_offset(const uint32_t *times, size_t count, int32_t offset, uint16_t *restrict dates) {
    for (size_t i = 0; i < count; i++) dates[i] = (uint16_t)((times[i] + (uint32_t)offset) / SECONDS_PER_DAY);
}

static bool datetime_to_date(const Cast *cast, Column *out) {
    ZoneCursor cursor = {.zone = cast_zone(cast, cast->from)};
    EACH_STRIP (begin, count, out) {
        const uint32_t *times = column_slot(cast->in, begin);
        uint16_t *dates = (uint16_t *)out->data + begin;
        uint32_t first, last;
        find_extremes(times, count, &first, &last);
        int64_t offset = zone_offset(&cursor, first);
        if (last < cursor.span.end && first + offset >= 0 && last + offset <= UINT32_MAX) {
            dates_at_offset(times, count, (int32_t)offset, dates);
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            int64_t local = zone_to_local(&cursor, times[i]);
            dates[i] = (uint16_t)(MAX(local, 0) / SECONDS_PER_DAY);
        }
    }
    return true;
}

/* ---- Between the other kinds of time ---- */

TEMPLATE void divide_down(const int64_t *ticks, size_t count, int64_t unit, int64_t *seconds) {
    for (size_t i = 0; i < count; i++) seconds[i] = floor_divide(ticks[i], unit);
}

/* A literal divisor becomes a multiplication. */
static void whole_seconds(const int64_t *ticks, size_t count, unsigned scale, int64_t *seconds) {
    switch (scale) {
    case 0: divide_down(ticks, count, 1, seconds); break;
    case 3: divide_down(ticks, count, 1000, seconds); break;
    case 6: divide_down(ticks, count, 1000000, seconds); break;
    case 9: divide_down(ticks, count, 1000000000, seconds); break;
    default: divide_down(ticks, count, (int64_t)powers_of_ten[scale], seconds);
    }
}

static bool scale_seconds(const Cast *cast, size_t begin, size_t count, int64_t *values) {
    int64_t unit = (int64_t)powers_of_ten[cast->to->scale];
    for (size_t i = 0; cast->to->scale && i < count; i++)
        if (UNLIKELY(__builtin_mul_overflow(values[i], unit, &values[i])))
            TRY(cast_refuse(cast, begin + i, ERR_DECIMAL_OVERFLOW, "it is out of range"));
    return true;
}

/* Midnight, or where the clocks jumped to if they skipped it. */
static int64_t first_moment(ZoneCursor *cursor, int64_t days) {
    int64_t midnight = days * SECONDS_PER_DAY, utc = zone_to_utc(cursor, midnight);
    return zone_to_local(cursor, utc) < midnight ? cursor->span.end : utc;
}

/* Everything but from one DateTime64 to another, which alone keeps a fraction. */
static bool time_to_time(const Cast *cast, Column *out) {
    bool from_date = type_is_date(cast->from), to_date = type_is_date(cast->to);
    ZoneCursor cursor = {.zone = cast_zone(cast, from_date ? cast->to : cast->from)};
    int64_t values[STRIP_ROWS];
    EACH_STRIP (begin, count, out) {
        const uint64_t *widened = column_widen_integers(cast->in, begin, count, (uint64_t *)values);
        whole_seconds((const int64_t *)widened, count, cast->from->scale, values);
        if (from_date && !to_date)
            for (size_t i = 0; i < count; i++) values[i] = first_moment(&cursor, values[i]);
        if (to_date && !from_date)
            for (size_t i = 0; i < count; i++)
                values[i] = floor_divide(zone_to_local(&cursor, values[i]), SECONDS_PER_DAY);
        TRY(scale_seconds(cast, begin, count, values));
        column_narrow_integers(out, begin, count, (const uint64_t *)values);
    }
    return true;
}

/* ---- From numbers ---- */

static const int64_t first_second = (int64_t)DATETIME64_MIN_DAYS * SECONDS_PER_DAY;
static const int64_t last_second = (DATETIME64_MAX_DAYS + 1LL) * SECONDS_PER_DAY - 1;

static bool scaled_to_datetime64(const Cast *cast, Column *out) {
    for (size_t row = 0; row < out->rows; row++) {
        Int128 ticks;
        bool fits = decimal_rescale(column_wide_integer(cast->in, row), cast->from->scale, cast->to->scale, &ticks);
        ((int64_t *)out->data)[row] = (int64_t)ticks;
        if (!fits || ticks != (int64_t)ticks) TRY(cast_refuse(cast, row, ERR_DECIMAL_OVERFLOW, "it is out of range"));
    }
    return true;
}

static bool float_to_datetime64(const Cast *cast, Column *out) {
    for (size_t row = 0; row < out->rows; row++) {
        double seconds = column_float(cast->in, row);
        double bounded = fmin(fmax(seconds, (double)first_second), (double)last_second);
        double ticks = cast_scale_float(cast, bounded);
        bool fits = !isnan(seconds) && fabs(ticks) < 0x1p63;
        ((int64_t *)out->data)[row] = fits ? (int64_t)ticks : 0;
        if (!fits) TRY(cast_refuse(cast, row, ERR_DECIMAL_OVERFLOW, "it is out of range"));
    }
    return true;
}

/* Whole numbers, no further out than any time can be. NaN counts as the least. */
static void read_clamped(const Column *in, size_t begin, size_t count, int64_t *values) {
    double strip[STRIP_ROWS];
    if (type_is_float(in->type)) {
        const double *floats = column_widen_floats(in, begin, count, strip);
        for (size_t i = 0; i < count; i++)
            values[i] = (int64_t)fmin(fmax(floats[i], (double)first_second), (double)last_second);
        return;
    }
    const uint64_t *integers = column_widen_integers(in, begin, count, (uint64_t *)values);
    if (in->type->layout == LAYOUT_SIGNED)
        for (size_t i = 0; i < count; i++) values[i] = clamp((int64_t)integers[i], first_second, last_second);
    else
        for (size_t i = 0; i < count; i++) values[i] = (int64_t)MIN(integers[i], (uint64_t)last_second);
}

/* A number that the date type holds counts days, and a larger one seconds. */
static void numbers_to_days(const Cast *cast, size_t count, int64_t *values) {
    bool is_wide = cast->to->kind == TYPE_DATE32;
    int64_t min = is_wide ? DATE32_MIN_DAYS : 0, max = is_wide ? DATE32_MAX_DAYS : UINT16_MAX;
    int64_t seconds_max = is_wide ? (max + 1) * SECONDS_PER_DAY - 1 : UINT32_MAX;
    ZoneCursor cursor = {.zone = cast->zone};
    for (size_t i = 0; i < count; i++) {
        if (values[i] > max) values[i] = zone_to_local(&cursor, MIN(values[i], seconds_max)) / SECONDS_PER_DAY;
        values[i] = clamp(values[i], min, max);
    }
}

static bool number_to_time(const Cast *cast, Column *out) {
    TypeKind kind = cast->to->kind;
    bool is_checked = cast->is_accurate && (kind == TYPE_DATE || kind == TYPE_DATETIME);
    int64_t values[STRIP_ROWS];
    EACH_STRIP (begin, count, out) {
        read_clamped(cast->in, begin, count, values);
        for (size_t i = 0; is_checked && i < count; i++)
            if (values[i] != (uint32_t)values[i])
                TRY(cast_refuse(cast, begin + i, ERR_CANNOT_CONVERT_TYPE, "it is out of range"));
        if (type_is_date(cast->to)) numbers_to_days(cast, count, values);
        for (size_t i = 0; kind == TYPE_DATETIME && i < count; i++) values[i] = clamp(values[i], 0, UINT32_MAX);
        TRY(scale_seconds(cast, begin, count, values));
        column_narrow_integers(out, begin, count, (const uint64_t *)values);
    }
    return true;
}

Converter cast_time_converter(const Type *from, const Type *to) {
    if (from->kind == TYPE_DATETIME && to->kind == TYPE_DATE) return datetime_to_date;
    if (to->kind == TYPE_DATETIME64 && cast_is_scaled(from)) return scaled_to_datetime64;
    if (to->kind == TYPE_DATETIME64 && type_is_float(from)) return float_to_datetime64;
    if (type_is_time(from)) return time_to_time;
    return type_is_float(from) || cast_is_plain_integer(from) ? number_to_time : NULL;
}
