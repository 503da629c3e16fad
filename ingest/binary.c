#include "ingest/binary.h"

#include "engine/json/normalize.h"
#include "engine/types/calendar.h"
#include "engine/types/decimal.h"
#include "ingest/decoders.h"

#include <inttypes.h>

size_t binary_inline_bytes(const InputFormat *format, Str rest_of_script) { return rest_of_script.size; }

bool binary_check_read(const Reader *in, Error *err) {
    if (LIKELY(!in->failed)) return true;
    error_set(err, ERR_CANNOT_READ_ALL_DATA, "the data ends in the middle of a value");
    return WITH_HINT(err, "check that it is complete, and that it was written in this format for these column types");
}

Str binary_read_items(Reader *in, uint64_t count, size_t item_bytes) {
    size_t bytes;
    return reader_bytes(in, __builtin_mul_overflow(count, item_bytes, &bytes) ? SIZE_MAX : bytes);
}

bool binary_check_type(const Type *type, Error *err) {
    if (!type_holds_states(type)) return true;
    error_set(err, ERR_NOT_IMPLEMENTED, "aggregate states, as in %s, cannot be read from input", type->name);
    return WITH_HINT(err, "insert the plain values, and make the states with a -State function");
}

bool binary_read_type(Reader *in, const Type **out, Error *err) {
    Str name = reader_sized(in);
    return binary_check_read(in, err) && type_parse(name, out, err) && binary_check_type(*out, err);
}

static bool is_valid(const Column *column, size_t row) {
    const Type *type = column->type;
    if (type->kind == TYPE_DECIMAL) {
        Int128 value = column_wide_integer(column, row), limit = power_of_ten(type->precision);
        return value > -limit && value < limit;
    }
    int64_t value = column_integer(column, row);
    switch (type->kind) {
    case TYPE_BOOL: return value <= 1;
    case TYPE_ENUM: return type_member_with_value(type, value);
    case TYPE_DATE32: return value >= DATE32_MIN_DAYS && value <= DATE32_MAX_DAYS;
    case TYPE_DATETIME64:
        value = floor_divide(value, (int64_t)powers_of_ten[type->scale] * SECONDS_PER_DAY);
        return value >= DATETIME64_MIN_DAYS && value <= DATETIME64_MAX_DAYS;
    default: UNREACHABLE();
    }
}

static bool refuse_value(const Column *column, size_t row, Error *err) {
    const Type *type = column->type->plain;
    if (type->kind == TYPE_DECIMAL)
        return FAIL(err, ERR_VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE, "a value has too many digits for %s", type->name);
    return FAIL(err, ERR_VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE, "the number %" PRId64 " stands for no value of %s",
                column_integer(column, row), type->name);
}

static bool append_fixed(Column *out, Str bytes, size_t count, const uint8_t *nulls, Error *err) {
    const Type *type = out->type;
    size_t first = out->rows;
    column_reserve(out, count);
    char *values = (char *)out->data + first * type->width;
    if (type->kind == TYPE_NOTHING)
        memset(values, 0, count);
    else
        memcpy(values, bytes.data, bytes.size);
    binary_swap_values(type, values, count);
    if (out->nulls && nulls) memcpy(out->nulls + first, nulls, count);
    if (out->nulls && !nulls) memset(out->nulls + first, 0, count);
    out->rows += count;
    bool has_gaps = type->kind == TYPE_BOOL || type->kind == TYPE_ENUM || type->kind == TYPE_DECIMAL ||
                    type->kind == TYPE_DATE32 || type->kind == TYPE_DATETIME64;
    for (size_t i = 0; has_gaps && i < count; i++) {
        if (LIKELY(is_valid(out, first + i))) continue;
        if (!nulls || !nulls[i]) return refuse_value(out, first + i, err);
        memset(values + i * type->width, 0, type->width);
        if (type->kind == TYPE_ENUM) memcpy(values + i * type->width, &type->members[0].value, type->width);
    }
    return true;
}

static bool append_json(Column *out, Str text, Error *err) {
    AUTO(buffer) Buffer normal = {0};
    TRY(json_normalize(text, &normal, err));
    column_append_string(out, buffer_str(&normal));
    return true;
}

bool binary_read_scalars(Reader *in, const Type *type, size_t count, const uint8_t *nulls, Column *out, Error *err) {
    if (type_is_fixed_width(type)) {
        Str bytes = binary_read_items(in, count, type->width);
        return binary_check_read(in, err) && (!out || !count || append_fixed(out, bytes, count, nulls, err));
    }
    for (size_t i = 0; i < count; i++) {
        Str text = type->kind == TYPE_FIXED_STRING ? reader_bytes(in, type->length) : reader_sized(in);
        if (UNLIKELY(in->failed)) return binary_check_read(in, err);
        if (!out) continue;
        if (nulls && nulls[i])
            column_append_defaults(out, 1);
        else if (type->kind == TYPE_JSON)
            TRY(append_json(out, text, err));
        else
            column_append_string(out, text);
    }
    return true;
}
