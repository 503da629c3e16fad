/* SQL types. They are interned and live for ever, so equal types are equal pointers. Any thread may make one.
 *
 * Nullable and LowCardinality are flags and not wrappers: the `kind` of Nullable(Int8) is TYPE_INT8. */
#pragma once

#include "engine/base/arena.h"
#include "engine/base/error.h"
#include "engine/types/literal.h"

typedef struct Aggregate Aggregate;
typedef struct TimeZone TimeZone;

typedef enum TypeKind {
    TYPE_NOTHING, /* Of NULL, and of the elements of []. One zero byte. */
    TYPE_BOOL,
    TYPE_UINT8,
    TYPE_UINT16,
    TYPE_UINT32,
    TYPE_UINT64,
    TYPE_INT8,
    TYPE_INT16,
    TYPE_INT32,
    TYPE_INT64,
    TYPE_FLOAT32,
    TYPE_FLOAT64,
    TYPE_DECIMAL,    /* The value times 10^scale, in 4, 8 or 16 bytes by precision. */
    TYPE_DATE,       /* uint16_t days since 1970. */
    TYPE_DATE32,     /* int32_t days. */
    TYPE_DATETIME,   /* uint32_t seconds. */
    TYPE_DATETIME64, /* int64_t ticks of 10^-scale seconds. */
    TYPE_INTERVAL,   /* int64_t units. */
    TYPE_ENUM,       /* int8_t or int16_t. */
    TYPE_UUID,       /* UInt128. The half that is written first is the low one, which gives ClickHouse's order. */
    TYPE_IPV4,       /* uint32_t. */
    TYPE_IPV6,       /* UInt128, the first byte highest. */
    TYPE_STRING,
    TYPE_FIXED_STRING, /* Laid out as strings, each of `length` bytes. */
    TYPE_JSON,         /* Laid out as strings, each an object in normal form. */
    TYPE_ARRAY,
    TYPE_MAP, /* Laid out as an array of Tuple(keys, values). */
    TYPE_TUPLE,
    TYPE_STATE, /* AggregateFunction(...). */
} TypeKind;

/* How a value lies in a column. Code that moves, compares, hashes or stores values needs only this and the width. */
typedef enum Layout {
    LAYOUT_UNSIGNED,
    LAYOUT_SIGNED,
    LAYOUT_FLOAT,
    LAYOUT_STATE, /* Fixed-width like those above, but may point into the column's arenas. */
    LAYOUT_STRING,
    LAYOUT_ARRAY,
    LAYOUT_TUPLE,
} Layout;

typedef enum IntervalUnit {
    UNIT_NANOSECOND,
    UNIT_MICROSECOND,
    UNIT_MILLISECOND,
    UNIT_SECOND,
    UNIT_MINUTE,
    UNIT_HOUR,
    UNIT_DAY,
    UNIT_WEEK,
    UNIT_MONTH,
    UNIT_QUARTER,
    UNIT_YEAR,
} IntervalUnit;

typedef struct EnumMember {
    Str name;
    int16_t value;
} EnumMember;

typedef struct Type Type;
struct Type {
    const char *name; /* As ClickHouse prints it. */
    TypeKind kind;
    Layout layout;
    uint32_t width; /* Bytes per value, or 0 for strings, arrays and tuples. */
    bool nullable;
    bool low_cardinality;           /* Only a name and a hint: any column may be dictionary-coded. */
    const char *simple_aggregate;   /* The function of SimpleAggregateFunction(function, this type), or NULL. */
    const Type *plain;              /* This type without the three above. */
    uint8_t precision, scale;       /* Decimal; DateTime64 has a scale. */
    uint32_t length;                /* FixedString. */
    IntervalUnit unit;              /* Interval. */
    const TimeZone *zone;           /* DateTime and DateTime64; NULL means the session's. */
    size_t child_count;             /* 1 for an array or a map. */
    const Type *const *children;    /* An array's element, a map's Tuple(keys, values), a tuple's fields. */
    const char *const *field_names; /* NULL unless the tuple is named. */
    size_t member_count;
    const EnumMember *members;  /* By rising value. */
    const Aggregate *aggregate; /* Whose states these are. */
};

enum { TYPE_DEPTH_MAX = 64, FIXED_STRING_MAX_BYTES = 65536 };

/* Between an IPv6 value and the order in which its bytes are sent. */
static inline UInt128 ipv6_swap_bytes(UInt128 address) {
    return (UInt128)__builtin_bswap64((uint64_t)address) << 64 | __builtin_bswap64((uint64_t)(address >> 64));
}
#define IPV4_MAPPED_PREFIX ((Int128)0xffff << 32) /* An IPv4 address as IPv6 is ::ffff:a.b.c.d. */

/* A kind that needs no parameters; for TYPE_DATETIME, the one without a zone. */
const Type *type_of(TypeKind kind);
const Type *type_integer(bool is_signed, size_t width);
const Type *type_decimal(unsigned precision, unsigned scale);
const Type *type_datetime(const TimeZone *zone);
const Type *type_datetime64(unsigned scale, const TimeZone *zone);
const Type *type_interval(IntervalUnit unit);
const Type *type_fixed_string(size_t length);
const Type *type_enum(size_t width, const EnumMember *members, size_t count);
const Type *type_array(const Type *element);
const Type *type_map(const Type *key, const Type *value);
const Type *type_tuple(const Type *const *fields, const char *const *names_or_null, size_t count);
const Type *type_simple_aggregate(const char *function, const Type *type);
/* AggregateFunction(function(parameters), arguments). Fails as aggregate_bind does. */
MUST_USE bool type_state(const char *function, const Literal *parameters, size_t parameter_count,
                         const Type *const *arguments, size_t argument_count, const Type **out, Error *err);

/* Each sets or clears one flag. Where ClickHouse allows no such type, as with Nullable(Array), the type is unchanged.
 */
const Type *type_with_nullable(const Type *type, bool nullable);
const Type *type_with_low_cardinality(const Type *type, bool low_cardinality);
static inline const Type *type_nullable(const Type *type) { return type_with_nullable(type, true); }

const Type *type_without_low_cardinality(const Type *type); /* At any depth. */

/* The name as toTypeName and DESCRIBE show it, with a line for each field of a named tuple. */
const char *type_name_on_lines(Arena *arena, const Type *type);

/* Reads a type's name, in ClickHouse's spelling or standard SQL's. */
MUST_USE bool type_parse(Str text, const Type **out, Error *err);
/* The narrowest type that holds every value of both, or NO_COMMON_TYPE. */
MUST_USE bool type_common(const Type *a, const Type *b, const Type **out, Error *err);
/* The narrowest type for a literal: UInt8 for 1, Nullable(Nothing) for NULL. */
const Type *type_of_literal(const Literal *literal);

/* An enum's member, or NULL. */
const EnumMember *type_member_with_value(const Type *type, int64_t value);
const EnumMember *type_member_named(const Type *type, Str name);

static inline bool type_is_fixed_width(const Type *type) { return type->layout <= LAYOUT_STATE; }
static inline bool type_is_integer(const Type *type) { return type->kind >= TYPE_BOOL && type->kind <= TYPE_INT64; }
static inline bool type_is_float(const Type *type) { return type->layout == LAYOUT_FLOAT; }
static inline bool type_is_number(const Type *type) { return type->kind >= TYPE_BOOL && type->kind <= TYPE_DECIMAL; }
static inline bool type_is_date(const Type *type) { return type->kind == TYPE_DATE || type->kind == TYPE_DATE32; }
static inline bool type_is_time(const Type *type) { return type->kind >= TYPE_DATE && type->kind <= TYPE_DATETIME64; }
static inline bool type_is_text(const Type *type) {
    return type->kind == TYPE_STRING || type->kind == TYPE_FIXED_STRING;
}
/* The range of an integer layout of up to 8 bytes. */
static inline int64_t type_integer_min(const Type *type) {
    return type->layout == LAYOUT_SIGNED ? INT64_MIN >> (64 - 8 * type->width) : 0;
}
static inline uint64_t type_integer_max(const Type *type) {
    return UINT64_MAX >> (64 - 8 * type->width + (type->layout == LAYOUT_SIGNED));
}
bool type_holds_states(const Type *type); /* At any depth. Such values cannot be compared, sorted or hashed. */

/* X(C type, layout) for every fixed-width number of up to 8 bytes. */
#define EACH_NATIVE_NUMBER(X)    \
    X(uint8_t, LAYOUT_UNSIGNED)  \
    X(uint16_t, LAYOUT_UNSIGNED) \
    X(uint32_t, LAYOUT_UNSIGNED) \
    X(uint64_t, LAYOUT_UNSIGNED) \
    X(int8_t, LAYOUT_SIGNED)     \
    X(int16_t, LAYOUT_SIGNED)    \
    X(int32_t, LAYOUT_SIGNED)    \
    X(int64_t, LAYOUT_SIGNED)    \
    X(float, LAYOUT_FLOAT)       \
    X(double, LAYOUT_FLOAT)
/* To switch over them: `switch (type_number_code(type))` with `case NUMBER_CODE(layout, sizeof(C type))`. */
#define NUMBER_CODE(layout, width) ((size_t)(layout) * 32 + (width))
static inline size_t type_number_code(const Type *type) { return NUMBER_CODE(type->layout, type->width); }
