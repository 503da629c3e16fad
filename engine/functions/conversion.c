/* CAST, and the functions named after the type that they give. */
#include "engine/functions/cast.h"
#include "engine/functions/function.h"
#include "engine/types/calendar.h"
#include "engine/types/decimal.h"
#include "engine/types/timezone.h"

typedef struct Conversion {
    CastMode mode;
    const TimeZone *zone;
    bool has_rules;
    ParseRules rules;
    size_t fallback_arg;    /* What stands in for a value that cannot be converted, or 0... */
    const Column *fallback; /* ...and else this row. */
} Conversion;

static bool run_conversion(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Conversion *conversion = call->data;
    if (conversion->has_rules)
        return cast_text(args[0].column, call->result, conversion->mode, conversion->rules, conversion->zone, out, err);
    return cast_column(args[0].column, call->result, conversion->mode, conversion->zone, out, err);
}

static bool run_with_fallback(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out,
                              Error *err) {
    const Conversion *conversion = call->data;
    AUTO(column) Column *converted = NULL;
    TRY(cast_column(args[0].column, type_nullable(call->result), conversion->mode, conversion->zone, &converted, err));
    Arg value = {converted, args[0].mask};
    Arg fallback = conversion->fallback_arg ? args[conversion->fallback_arg] : (Arg){conversion->fallback};
    *out = column_new_reserved(call->result, rows);
    for (size_t begin = 0, end; begin < rows; begin = end) {
        Arg source = column_is_null(converted, begin & value.mask) ? fallback : value;
        end = begin + 1;
        while (source.column == converted && source.mask && end < rows && !column_is_null(converted, end)) end++;
        column_append_range(*out, source.column, begin & source.mask, end - begin);
    }
    return true;
}

static Conversion *start_conversion(const Planning *planning, Call *call, CastMode mode) {
    Conversion *conversion = ARENA_NEW(planning->arena, Conversion);
    *conversion = (Conversion){.mode = mode, .zone = call->zone};
    call->data = conversion;
    call->run = run_conversion;
    return conversion;
}

/* Takes the argument at `arg` if there is one, and else ClickHouse's default. */
static bool use_fallback(const Planning *planning, Call *call, Conversion *conversion, size_t arg, Error *err) {
    call->run = run_with_fallback;
    if (arg < call->arg_count) {
        conversion->fallback_arg = arg;
        const Type *given = call->arg_types[arg]->plain, *wanted = call->result->plain;
        call->arg_types[arg] = call->result;
        return given == wanted ||
               (type_is_time(given) && given->kind == wanted->kind && given->scale == wanted->scale) ||
               FAIL(err, ERR_BAD_ARGUMENTS, "the default of %s must be %s, not %s", call->def->name, wanted->name,
                    given->name);
    }
    Column *fallback = column_give_to_arena(column_new(call->result), planning->arena);
    if (call->result == type_of(TYPE_DATE32))
        column_append_integer(fallback, (uint64_t)DATE32_MIN_DAYS);
    else
        column_append_defaults(fallback, 1);
    conversion->fallback = fallback;
    return true;
}

static bool has_zone(const Type *type) { return type->kind == TYPE_DATETIME || type->kind == TYPE_DATETIME64; }

static const Type *with_zone(const Type *type, const TimeZone *zone) {
    if (!has_zone(type) || type->zone == zone) return type;
    const Type *plain = type->kind == TYPE_DATETIME ? type_datetime(zone) : type_datetime64(type->scale, zone);
    return type_with_low_cardinality(type_with_nullable(plain, type->nullable), type->low_cardinality);
}

/* ---- CAST(x, 'Type') ---- */

static bool read_target(Call *call, Error *err) {
    Str name;
    TRY(call_constant_string(call, 1, &name, err) && type_parse(name, &call->result, err));
    if (!call->result->zone) call->result = with_zone(call->result, call->arg_types[0]->zone);
    return cast_check(call->arg_types[0], call->result, err);
}

static bool expect_nullable_target(const Call *call, Error *err) {
    return (type_nullable(call->result)->nullable && !call->result->low_cardinality) ||
           FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%s cannot give %s, which cannot be inside Nullable",
                call->def->name, call->result->name);
}

static bool bind_cast(const Planning *planning, Call *call, Error *err) {
    const Type *from = call->arg_types[0];
    CastMode mode = start_conversion(planning, call, (CastMode)call->def->variant)->mode;
    TRY(read_target(call, err));
    if (mode == CAST_ACCURATE_OR_NULL) {
        TRY(expect_nullable_target(call, err));
        call->result = type_nullable(call->result);
    }
    if (from->kind != TYPE_NOTHING || !from->nullable || call->result->nullable) return true;
    error_set(err, ERR_CANNOT_CONVERT_TYPE, "cannot convert NULL to %s", call->result->name);
    return type_nullable(call->result)->nullable && WITH_HINT(err, "use %s", type_nullable(call->result)->name);
}

static bool bind_cast_or_default(const Planning *planning, Call *call, Error *err) {
    TRY(read_target(call, err) && expect_nullable_target(call, err));
    return use_fallback(planning, call, start_conversion(planning, call, CAST_ACCURATE_OR_NULL), 2, err);
}

/* ---- toType(x [, scale] [, zone] [, default]) ---- */

typedef enum Flavour { PLAIN, OR_NULL, OR_ZERO, OR_DEFAULT } Flavour;

/* A variant is a TypeKind and these. */
enum {
    KIND_BITS = 0xff,
    FLAVOUR_SHIFT = 8,
    FLAVOUR_BITS = 3,
    DAY_FIRST = 1 << 10,
    MONTH_FIRST = 1 << 11,
    WIDTH_SHIFT = 12
};

static bool next_is(const Call *call, size_t arg, bool (*is_right)(const Type *)) {
    return arg < call->arg_count && is_right(call->arg_types[arg]);
}

/* Reads the scale or the length, if the kind has one. */
static bool read_size(Call *call, TypeKind kind, size_t *arg, Error *err) {
    enum { USUAL_SCALE = 3 };
    int64_t size = USUAL_SCALE;
    if (kind == TYPE_DECIMAL) {
        unsigned digits = decimal_digits((unsigned)(call->def->variant >> WIDTH_SHIFT));
        TRY(call_constant_integer(call, (*arg)++, 0, digits, &size, err));
        call->result = type_decimal(digits, size);
    } else if (kind == TYPE_FIXED_STRING) {
        TRY(call_constant_integer(call, (*arg)++, 1, FIXED_STRING_MAX_BYTES, &size, err));
        call->result = type_fixed_string(size);
    } else if ((kind == TYPE_DATETIME || kind == TYPE_DATETIME64) && next_is(call, *arg, type_is_integer)) {
        TRY(call_constant_integer(call, (*arg)++, 0, DATETIME64_SCALE_MAX, &size, err));
        call->result = size || kind == TYPE_DATETIME64 ? type_datetime64(size, NULL) : type_of(kind);
    } else {
        call->result = kind == TYPE_DATETIME64 ? type_datetime64(size, NULL) : type_of(kind);
    }
    return true;
}

/* A zone among the arguments overrides the value's own. */
static bool read_zone(const Planning *planning, Call *call, Conversion *conversion, size_t *arg, Error *err) {
    const TimeZone *zone = call->arg_types[0]->zone;
    if ((type_is_time(call->result) || type_is_time(call->arg_types[0])) && next_is(call, *arg, type_is_text)) {
        Str name;
        TRY(call_constant_string(call, (*arg)++, &name, err));
        if (name.size) TRY(timezone_find(arena_text(planning->arena, name), &zone, err));
    }
    if (zone) conversion->zone = zone;
    call->arg_types[0] = with_zone(call->arg_types[0], zone);
    call->result = with_zone(call->result, zone);
    return true;
}

static bool bind_to_type(const Planning *planning, Call *call, Error *err);

static bool bind_to_type(const Planning *planning, Call *call, Error *err) {
    static const CastMode modes[] = {CAST_PLAIN, CAST_OR_NULL, CAST_OR_ZERO, CAST_ACCURATE_OR_NULL};
    intptr_t variant = call->def->variant;
    Flavour flavour = variant >> FLAVOUR_SHIFT & FLAVOUR_BITS;
    TypeKind kind = variant & KIND_BITS;
    Conversion *conversion = start_conversion(planning, call, modes[flavour]);
    conversion->has_rules = variant & (DAY_FIRST | MONTH_FIRST);
    conversion->rules = variant & MONTH_FIRST ? PARSE_MONTH_FIRST : PARSE_ACCURATE;
    if (flavour == OR_NULL || flavour == OR_ZERO || conversion->has_rules)
        TRY(call_expect(call, 0, type_is_text(call->arg_types[0]), "a string", err));

    size_t arg = 1;
    TRY(read_size(call, kind, &arg, err) && read_zone(planning, call, conversion, &arg, err));
    TRY(cast_check(call->arg_types[0], call->result, err));
    if (flavour == OR_NULL) call->result = type_nullable(call->result);
    if (flavour == OR_ZERO && kind == TYPE_DATE32) conversion->mode = CAST_OR_NULL;
    if (flavour == OR_DEFAULT || (flavour == OR_ZERO && kind == TYPE_DATE32))
        TRY(use_fallback(planning, call, conversion, flavour == OR_DEFAULT ? arg++ : call->arg_count, err));
    return arg >= call->arg_count || call_expect(call, arg, false, "a time zone, given for a time", err);
}

static bool bind_to_nullable(const Planning *planning, Call *call, Error *err) {
    start_conversion(planning, call, CAST_PLAIN);
    call->result = type_nullable(call->arg_types[0]);
    return call_expect(call, 0, call->result->nullable, "of a type that can be Nullable", err);
}

static bool bind_to_low_cardinality(const Planning *planning, Call *call, Error *err) {
    start_conversion(planning, call, CAST_PLAIN);
    call->result = type_with_low_cardinality(call->arg_types[0], true);
    return call_expect(call, 0, call->result->low_cardinality, "of a type that can be LowCardinality", err);
}

/* clang-format off */
#define FLAVOURED(function, base, least, most, what, good, bad, converted, zero)                                      \
    {.name = function "OrNull", .args_min = (least), .args_max = (most), .bind = bind_to_type,                        \
     .variant = (base) | OR_NULL << FLAVOUR_SHIFT, .doc = "Reads " what " from a string, or gives NULL.",             \
     .example = {function "OrNull(" good ")", converted}},                                                            \
    {.name = function "OrZero", .args_min = (least), .args_max = (most), .bind = bind_to_type,                        \
     .variant = (base) | OR_ZERO << FLAVOUR_SHIFT, .doc = "Reads " what " from a string, or gives zero.",             \
     .example = {function "OrZero(" bad ")", zero}}

#define TO_TYPE(type, base, least, most, own_flags, good, bad, converted, zero)                                       \
    {.name = "to" type, .args_min = (least), .args_max = (most), .flags = (own_flags), .bind = bind_to_type,          \
     .variant = (base), .doc = "Converts a value to " type ".", .example = {"to" type "(" good ")", converted}},      \
    {.name = "to" type "OrDefault", .args_min = (least), .args_max = (most) + 1, .flags = FUNCTION_SEES_NULLS,        \
     .bind = bind_to_type, .variant = (base) | OR_DEFAULT << FLAVOUR_SHIFT,                                           \
     .doc = "Converts a value to " type " if that type can hold it, and else gives the last argument, or zero.",      \
     .example = {"to" type "OrDefault(" bad ")", zero}},                                                              \
    FLAVOURED("to" type, base, least, most, "a value of " type, good, bad, converted, zero)

#define TO_NUMBER(type, kind) TO_TYPE(type, kind, 1, 1, 0, "'42'", "'n/a'", "42", "0")
#define TO_DECIMAL(type, width) \
    TO_TYPE(type, TYPE_DECIMAL | (width) << WIDTH_SHIFT, 2, 2, 0, "'1.239', 2", "'n/a', 2", "1.23", "0")

#define BEST_EFFORT(function, base, most, converted, zero)                                                            \
    {.name = (function), .args_min = 1, .args_max = (most), .bind = bind_to_type, .variant = (base),                  \
     .doc = "Reads a time in any common spelling: ISO 8601, RFC 2822, with a month's name, or an epoch.",             \
     .example = {function "('03/04/2024 5:06')", converted}},                                                         \
    FLAVOURED(function, base, 1, most, "a time in any common spelling", "'03/04/2024 5:06'", "'n/a'", converted, zero)

const FunctionDef conversion_functions[] = {
    {.name = "CAST", .aliases = {"_CAST"}, .args_min = 2, .args_max = 2, .flags = FUNCTION_ANY_CASE | FUNCTION_SEES_NULLS,
     .bind = bind_cast, .variant = CAST_PLAIN, .doc = "Converts a value to the named type. Integers wrap.",
     .example = {"CAST(300, 'UInt8')", "44"}},
    {.name = "accurateCast", .args_min = 2, .args_max = 2, .flags = FUNCTION_SEES_NULLS, .bind = bind_cast,
     .variant = CAST_ACCURATE, .doc = "Converts a value to the named type, and fails if that cannot hold it.",
     .example = {"accurateCast(3.0, 'UInt8')", "3"}},
    {.name = "accurateCastOrNull", .args_min = 2, .args_max = 2, .flags = FUNCTION_SEES_NULLS, .bind = bind_cast,
     .variant = CAST_ACCURATE_OR_NULL, .doc = "Converts a value to the named type, or gives NULL if that cannot hold it.",
     .example = {"accurateCastOrNull(300, 'UInt8')", "\\N"}},
    {.name = "accurateCastOrDefault", .args_min = 2, .args_max = 3, .flags = FUNCTION_SEES_NULLS,
     .bind = bind_cast_or_default,
     .doc = "Converts a value to the named type if that can hold it, and else gives the third argument, or zero.",
     .example = {"accurateCastOrDefault(300, 'UInt8', 7)", "7"}},
    TO_NUMBER("UInt8", TYPE_UINT8), TO_NUMBER("UInt16", TYPE_UINT16),
    TO_NUMBER("UInt32", TYPE_UINT32), TO_NUMBER("UInt64", TYPE_UINT64),
    TO_NUMBER("Int8", TYPE_INT8), TO_NUMBER("Int16", TYPE_INT16),
    TO_NUMBER("Int32", TYPE_INT32), TO_NUMBER("Int64", TYPE_INT64),
    TO_NUMBER("Float32", TYPE_FLOAT32), TO_NUMBER("Float64", TYPE_FLOAT64),
    TO_DECIMAL("Decimal32", 4), TO_DECIMAL("Decimal64", 8), TO_DECIMAL("Decimal128", 16),
    TO_TYPE("Date", TYPE_DATE, 1, 2, FUNCTION_MONOTONIC, "'2024-03-04'", "'n/a'", "2024-03-04", "1970-01-01"),
    TO_TYPE("Date32", TYPE_DATE32, 1, 2, FUNCTION_MONOTONIC, "'1950-03-04'", "'n/a'", "1950-03-04", "1900-01-01"),
    TO_TYPE("DateTime", TYPE_DATETIME, 1, 3, FUNCTION_MONOTONIC, "'1700000000', 'Asia/Tokyo'", "'n/a', 'UTC'",
            "2023-11-15 07:13:20", "1970-01-01 00:00:00"),
    TO_TYPE("DateTime64", TYPE_DATETIME64, 1, 3, FUNCTION_MONOTONIC, "'2024-03-04 05:06:07.891', 2", "'n/a', 2, 'UTC'",
            "2024-03-04 05:06:07.89", "1970-01-01 00:00:00.00"),
    TO_TYPE("UUID", TYPE_UUID, 1, 1, 0, "'0123456789abcdef0123456789abcdef'", "'n/a'",
            "01234567-89ab-cdef-0123-456789abcdef", "00000000-0000-0000-0000-000000000000"),
    TO_TYPE("IPv4", TYPE_IPV4, 1, 1, 0, "'192.0.2.1'", "'n/a'", "192.0.2.1", "0.0.0.0"),
    TO_TYPE("IPv6", TYPE_IPV6, 1, 1, 0, "'2001:db8:0::1'", "'n/a'", "2001:db8::1", "::"),
    BEST_EFFORT("parseDateTimeBestEffort", TYPE_DATETIME | DAY_FIRST, 2, "2024-04-03 05:06:00", "1970-01-01 00:00:00"),
    BEST_EFFORT("parseDateTime32BestEffort", TYPE_DATETIME | DAY_FIRST, 2, "2024-04-03 05:06:00", "1970-01-01 00:00:00"),
    BEST_EFFORT("parseDateTimeBestEffortUS", TYPE_DATETIME | MONTH_FIRST, 2, "2024-03-04 05:06:00",
                "1970-01-01 00:00:00"),
    BEST_EFFORT("parseDateTime64BestEffort", TYPE_DATETIME64 | DAY_FIRST, 3, "2024-04-03 05:06:00.000",
                "1970-01-01 00:00:00.000"),
    BEST_EFFORT("parseDateTime64BestEffortUS", TYPE_DATETIME64 | MONTH_FIRST, 3, "2024-03-04 05:06:00.000",
                "1970-01-01 00:00:00.000"),
    {.name = "DATE", .args_min = 1, .args_max = 2, .flags = FUNCTION_ANY_CASE | FUNCTION_MONOTONIC, .bind = bind_to_type,
     .variant = TYPE_DATE, .doc = "The same as toDate.", .example = {"date('2024-03-04 05:06:07')", "2024-03-04"}},
    {.name = "toBool", .args_min = 1, .args_max = 1, .bind = bind_to_type, .variant = TYPE_BOOL,
     .doc = "Converts a number, or a word such as true or no, to Bool.", .example = {"toBool('Yes')", "true"}},
    {.name = "toString", .args_min = 1, .args_max = 2, .bind = bind_to_type, .variant = TYPE_STRING,
     .doc = "A value as text; a time may be given a zone.", .example = {"toString([1.5, NULL])", "[1.5,NULL]"}},
    {.name = "toFixedString", .args_min = 2, .args_max = 2, .bind = bind_to_type, .variant = TYPE_FIXED_STRING,
     .doc = "Pads a string with zero bytes to a length.", .example = {"toFixedString('a', 2)", "a\\0"}},
    {.name = "toNullable", .args_min = 1, .args_max = 1, .flags = FUNCTION_SEES_NULLS, .bind = bind_to_nullable,
     .doc = "The same value with a Nullable type.", .example = {"toTypeName(toNullable(1))", "Nullable(UInt8)"}},
    {.name = "toLowCardinality", .args_min = 1, .args_max = 1, .flags = FUNCTION_SEES_NULLS,
     .bind = bind_to_low_cardinality, .doc = "The same value with a LowCardinality type.",
     .example = {"toTypeName(toLowCardinality('a'))", "LowCardinality(String)"}},
    {0},
};
/* clang-format on */
