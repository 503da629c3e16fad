/* What the converters of scalars share. Each makes a flat column of `to` from a flat one. */
#pragma once

#include "engine/functions/cast.h"
#include "engine/types/decimal.h"

typedef struct Cast {
    const Column *in;
    const Type *from, *to; /* Plain. */
    const TimeZone *zone;  /* For types that name none. */
    ParseRules rules;
    bool is_accurate;
    uint8_t *refused; /* If present, a value that cannot be converted is flagged here and is no error. */
    Error *err;
} Cast;

typedef bool (*Converter)(const Cast *cast, Column *out);

/* Says that a row cannot be converted. True if the cast goes on regardless: it is lenient, or the row is NULL. */
MUST_USE bool cast_refuse(const Cast *cast, size_t row, ErrorCode code, const char *cause);

/* Each finds the converter for a pair of plain types in its field, or NULL. Those of numbers and times fill a column
 * from column_new_fixed, and those of text append to an empty one. */
Converter cast_number_converter(const Type *from, const Type *to);
Converter cast_time_converter(const Type *from, const Type *to);
Converter cast_text_converter(const Type *from, const Type *to);

/* Whether the stored integer is the value, as far as conversions to numbers go. */
static inline bool cast_is_plain_integer(const Type *type) {
    return type_is_integer(type) || (type_is_time(type) && type->kind != TYPE_DATETIME64) || type->kind == TYPE_ENUM ||
           type->kind == TYPE_INTERVAL;
}
static inline bool cast_is_scaled(const Type *type) {
    return type->kind == TYPE_DECIMAL || type->kind == TYPE_DATETIME64;
}

static inline const TimeZone *cast_zone(const Cast *cast, const Type *type) {
    return type->zone ? type->zone : cast->zone;
}

/* Multiplies by the target's power of ten, with the precision of the source. */
static inline double cast_scale_float(const Cast *cast, double value) {
    double unit = float_powers_of_ten[cast->to->scale];
    return cast->from->kind == TYPE_FLOAT32 ? (float)value * (float)unit : value * unit;
}

/* Declares `begin` and `count` for each strip of a column in turn. */
#define EACH_STRIP(begin, count, column) \
    for (size_t begin = 0, count; (count = MIN((column)->rows - begin, (size_t)STRIP_ROWS)); begin += count)
