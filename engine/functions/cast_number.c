/* Conversions to numbers, enums, intervals and addresses. */
#include "engine/functions/cast_internal.h"
#include "engine/types/decimal.h"

#include <math.h>

static bool refuse_inexact(const Cast *cast, size_t row) {
    return cast_refuse(cast, row, ERR_CANNOT_CONVERT_TYPE, "that type cannot hold it exactly");
}
static bool refuse_overflow(const Cast *cast, size_t row) {
    return cast_refuse(cast, row, ERR_DECIMAL_OVERFLOW, "it is out of range");
}

static bool fits_integer(const Type *type, Int128 value) {
    return value >= type_integer_min(type) && value <= type_integer_max(type);
}

/* Rows are written in rising order, so the excess bytes fall on later rows or the padding. */
static void put_integer(Column *out, size_t row, Int128 value) {
    memcpy((void *)column_slot(out, row), &value, sizeof value);
}

static bool integer_to_integer(const Cast *cast, Column *out) {
    uint64_t strip[STRIP_ROWS];
    EACH_STRIP (begin, count, out)
        column_narrow_integers(out, begin, count, column_widen_integers(cast->in, begin, count, strip));
    for (size_t row = 0; cast->is_accurate && type_is_integer(cast->from) && row < out->rows; row++)
        if (!fits_integer(cast->to, column_wide_integer(cast->in, row))) TRY(refuse_inexact(cast, row));
    return true;
}

static bool is_same_number(const Column *in, size_t row, double value) {
    if (type_is_float(in->type)) return isnan(value) || value == column_float(in, row);
    return (Int128)value == column_wide_integer(in, row);
}

static bool number_to_float(const Cast *cast, Column *out) {
    double strip[STRIP_ROWS], unit = float_powers_of_ten[cast->from->scale];
    EACH_STRIP (begin, count, out) {
        const double *values = column_widen_floats(cast->in, begin, count, strip);
        for (size_t i = 0; cast->from->scale && i < count; i++) strip[i] /= unit;
        column_narrow_floats(out, begin, count, values);
    }
    bool is_checked = cast->is_accurate && (type_is_integer(cast->from) || type_is_float(cast->from));
    for (size_t row = 0; is_checked && row < out->rows; row++)
        if (!is_same_number(cast->in, row, column_float(out, row))) TRY(refuse_inexact(cast, row));
    return true;
}

/* Out of range, these give what ClickHouse does on x86-64, without C's undefined behaviour. */
static uint64_t truncate_to_32(double value) { return (uint64_t)(int32_t)(fabs(value) < 0x1p31 ? value : -0x1p31); }
static uint64_t truncate_to_64(double value) { return (uint64_t)(int64_t)(fabs(value) < 0x1p63 ? value : -0x1p63); }
static uint64_t truncate_to_unsigned(double value) {
    return value >= 0x1p63 && value < 0x1p64 ? (uint64_t)value : truncate_to_64(value);
}

TEMPLATE bool truncate_each(uint64_t (*truncate)(double), const double *values, size_t count, uint64_t *restrict out) {
    size_t finite = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = truncate(values[i]);
        finite += fabs(values[i]) < INFINITY;
    }
    return finite == count;
}

/* Returns whether every value was finite. */
KERNEL bool truncate_floats(const Type *to, const double *values, size_t count, uint64_t *restrict out) {
    if (to->kind == TYPE_UINT64) return truncate_each(truncate_to_unsigned, values, count, out);
    if (to->width == 8 || to->kind == TYPE_UINT32) return truncate_each(truncate_to_64, values, count, out);
    return truncate_each(truncate_to_32, values, count, out);
}

static bool float_to_integer(const Cast *cast, Column *out) {
    double strip[STRIP_ROWS];
    uint64_t integers[STRIP_ROWS];
    EACH_STRIP (begin, count, out) {
        const double *values = column_widen_floats(cast->in, begin, count, strip);
        bool all_finite = truncate_floats(cast->to, values, count, integers);
        column_narrow_integers(out, begin, count, integers);
        for (size_t i = 0; (cast->is_accurate || !all_finite) && i < count; i++)
            if (!isfinite(values[i]) || (cast->is_accurate && column_float(out, begin + i) != values[i]))
                TRY(refuse_inexact(cast, begin + i));
    }
    return true;
}

static bool number_to_bool(const Cast *cast, Column *out) {
    double strip[STRIP_ROWS];
    uint8_t *flags = out->data;
    EACH_STRIP (begin, count, out) {
        const double *values = column_widen_floats(cast->in, begin, count, strip);
        for (size_t i = 0; i < count; i++) flags[begin + i] = values[i] != 0;
    }
    return true;
}

/* From an integer or a scaled number to either. */
static bool rescale(const Cast *cast, Column *out) {
    const Type *to = cast->to;
    for (size_t row = 0; row < out->rows; row++) {
        Int128 value;
        bool fits = decimal_rescale(column_wide_integer(cast->in, row), cast->from->scale, to->scale, &value) &&
                    (to->kind == TYPE_DECIMAL ? decimal_fits_width(value, to->width) : fits_integer(to, value));
        put_integer(out, row, value);
        if (!fits) TRY(refuse_overflow(cast, row));
    }
    return true;
}

static bool float_to_decimal(const Cast *cast, Column *out) {
    double strip[STRIP_ROWS], limit = ldexp(1, 8 * (int)cast->to->width - 1), narrow_limit = MIN(limit, 0x1p63);
    EACH_STRIP (begin, count, out) {
        const double *values = column_widen_floats(cast->in, begin, count, strip);
        for (size_t i = 0; i < count; i++) strip[i] = cast_scale_float(cast, values[i]);
        char *slot = (char *)column_slot(out, begin);
        for (size_t i = 0, width = cast->to->width; i < count; i++, slot += width) {
            if (LIKELY(fabs(strip[i]) < narrow_limit)) {
                memcpy(slot, &(Int128){(int64_t)strip[i]}, sizeof(Int128));
                continue;
            }
            bool fits = fabs(strip[i]) < limit;
            put_integer(out, begin + i, fits ? (Int128)strip[i] : 0);
            if (!fits) TRY(refuse_overflow(cast, begin + i));
        }
    }
    return true;
}

static bool number_to_enum(const Cast *cast, Column *out) {
    for (size_t row = 0; row < out->rows; row++) {
        const EnumMember *member =
            type_member_with_value(cast->to, (int64_t)truncate_to_64(column_float(cast->in, row)));
        put_integer(out, row, (member ? member : cast->to->members)->value);
        if (!member) TRY(cast_refuse(cast, row, ERR_UNKNOWN_ELEMENT_OF_ENUM, "no member has that value"));
    }
    return true;
}

static bool interval_to_interval(const Cast *cast, Column *out) {
    /* How many of the unit before make each unit. ClickHouse counts four weeks to a month. */
    static const int64_t steps[] = {1, 1000, 1000, 1000, 60, 60, 24, 7, 4, 3, 4};
    IntervalUnit from = cast->from->unit, to = cast->to->unit;
    int64_t ratio = 1;
    for (IntervalUnit unit = MIN(from, to) + 1; unit <= MAX(from, to); unit++) ratio *= steps[unit];
    for (size_t row = 0; row < out->rows; row++) {
        Int128 count = column_integer(cast->in, row);
        put_integer(out, row, from > to ? count * ratio : count / ratio);
    }
    return true;
}

static bool ipv4_to_ipv6(const Cast *cast, Column *out) {
    for (size_t row = 0; row < out->rows; row++)
        put_integer(out, row, IPV4_MAPPED_PREFIX | column_integer(cast->in, row));
    return true;
}

static bool ipv6_to_ipv4(const Cast *cast, Column *out) {
    for (size_t row = 0; row < out->rows; row++) {
        Int128 address = column_wide_integer(cast->in, row);
        put_integer(out, row, address);
        if (address - (uint32_t)address != IPV4_MAPPED_PREFIX)
            TRY(cast_refuse(cast, row, ERR_CANNOT_CONVERT_TYPE, "it is outside ::ffff:0:0/96"));
    }
    return true;
}

static Converter address_converter(const Type *from, const Type *to) {
    if (from->kind == TYPE_IPV4 && to->kind == TYPE_IPV6) return ipv4_to_ipv6;
    if (from->kind == TYPE_IPV6 && to->kind == TYPE_IPV4) return ipv6_to_ipv4;
    if (from->kind == TYPE_IPV4 && to->kind == TYPE_BOOL) return number_to_bool;
    if (from->kind == TYPE_IPV4) return to->kind == TYPE_UINT32 || to->kind == TYPE_UINT64 ? integer_to_integer : NULL;
    return to->kind == TYPE_IPV4 && type_is_integer(from) && from->layout == LAYOUT_UNSIGNED ? integer_to_integer
                                                                                             : NULL;
}

Converter cast_number_converter(const Type *from, const Type *to) {
    bool is_float = type_is_float(from), is_scaled = cast_is_scaled(from);
    if (to->kind == TYPE_IPV4 || !(is_float || is_scaled || cast_is_plain_integer(from)))
        return address_converter(from, to);
    if (to->kind == TYPE_BOOL) return number_to_bool;
    if (to->kind == TYPE_ENUM) return is_scaled ? NULL : number_to_enum;
    if (to->kind == TYPE_DECIMAL)
        return is_float ? float_to_decimal : is_scaled || type_is_integer(from) ? rescale : NULL;
    if (to->kind == TYPE_INTERVAL && from->kind == TYPE_INTERVAL) return interval_to_interval;
    if (type_is_float(to)) return number_to_float;
    if (!type_is_integer(to) && to->kind != TYPE_INTERVAL) return NULL;
    return is_float ? float_to_integer : is_scaled ? rescale : integer_to_integer;
}
