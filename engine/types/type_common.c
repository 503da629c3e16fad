/* The least common supertype, by ClickHouse's rules. */
#include "engine/base/memory.h"
#include "engine/types/decimal.h"
#include "engine/types/type.h"

static const Type *common(const Type *a, const Type *b);

/* Enums and IPv4 addresses count as the integers they are stored as. */
static bool counts_as_integer(const Type *type) {
    return type_is_integer(type) || type->kind == TYPE_ENUM || type->kind == TYPE_IPV4;
}

static const Type *common_integer(const Type *a, const Type *b) {
    if (a->layout == b->layout) {
        if (a->kind == TYPE_BOOL && b->width == 1) return a;
        return type_integer(a->layout == LAYOUT_SIGNED, MAX(a->width, b->width));
    }
    if (a->kind == TYPE_IPV4 || b->kind == TYPE_IPV4) return NULL;
    size_t width = a->layout == LAYOUT_SIGNED ? MAX(a->width, 2 * b->width) : MAX(2 * a->width, b->width);
    return width <= 8 ? type_integer(true, width) : NULL;
}

static const Type *common_with_float(const Type *real, const Type *other) {
    if (!type_is_float(other) && !type_is_integer(other) && other->kind != TYPE_ENUM) return NULL;
    size_t width = MAX(real->width, type_is_float(other) ? other->width : 2 * other->width);
    return width <= 8 ? type_of(width == 4 ? TYPE_FLOAT32 : TYPE_FLOAT64) : NULL;
}

static unsigned integer_digits(const Type *type) {
    switch (type->width) {
    case 1: return 3;
    case 2: return 5;
    case 4: return 10;
    default: return type->layout == LAYOUT_SIGNED ? 19 : 20;
    }
}

static const Type *common_with_decimal(const Type *decimal, const Type *other) {
    if (other->kind != TYPE_DECIMAL && !type_is_integer(other)) return NULL;
    unsigned scale = MAX(decimal->scale, other->scale);
    unsigned digits = other->kind == TYPE_DECIMAL ? other->precision : scale + integer_digits(other);
    if (digits > DECIMAL_DIGITS_MAX) return NULL;
    return type_decimal(decimal_digits(MAX(decimal->width, decimal_width(digits))), scale);
}

static const Type *common_time(const Type *a, const Type *b) {
    if (a->kind == b->kind) return b->scale > a->scale ? b : a;
    const Type *coarse = a->kind < b->kind ? a : b, *fine = a->kind < b->kind ? b : a;
    return coarse->kind == TYPE_DATE32 && fine->kind == TYPE_DATETIME ? type_datetime64(0, NULL) : fine;
}

static const Type *common_tuple(const Type *a, const Type *b) {
    if (a->child_count != b->child_count) return NULL;
    AUTO(memory) const Type **fields = NEW_ARRAY(const Type *, a->child_count);
    bool same_names = a->field_names && b->field_names;
    for (size_t i = 0; i < a->child_count; i++) {
        if (!(fields[i] = common(a->children[i], b->children[i]))) return NULL;
        same_names = same_names && !strcmp(a->field_names[i], b->field_names[i]);
    }
    return type_tuple(fields, same_names ? a->field_names : NULL, a->child_count);
}

static const Type *common_nested(const Type *a, const Type *b) {
    if (a->kind != b->kind) return NULL;
    if (a->kind == TYPE_TUPLE) return common_tuple(a, b);
    const Type *element = common(a->children[0], b->children[0]);
    if (!element) return NULL;
    return a->kind == TYPE_ARRAY ? type_array(element) : type_map(element->children[0], element->children[1]);
}

static const Type *common_plain(const Type *a, const Type *b) {
    if (a == b || b->kind == TYPE_NOTHING) return a;
    if (a->kind == TYPE_NOTHING) return b;
    if (a->layout >= LAYOUT_ARRAY) return common_nested(a, b);
    if (type_is_text(a) || type_is_text(b)) {
        const Type *other = type_is_text(a) ? b : a;
        return type_is_text(other) || other->kind == TYPE_ENUM ? type_of(TYPE_STRING) : NULL;
    }
    if (type_is_time(a) && type_is_time(b)) return common_time(a, b);
    if (a->kind == TYPE_INTERVAL && b->kind == TYPE_INTERVAL)
        return (a->unit >= UNIT_MONTH) != (b->unit >= UNIT_MONTH) ? NULL : type_interval(MIN(a->unit, b->unit));
    if (a->kind == TYPE_DECIMAL) return common_with_decimal(a, b);
    if (b->kind == TYPE_DECIMAL) return common_with_decimal(b, a);
    if (type_is_float(a)) return common_with_float(a, b);
    if (type_is_float(b)) return common_with_float(b, a);
    return counts_as_integer(a) && counts_as_integer(b) ? common_integer(a, b) : NULL;
}

static const Type *common(const Type *a, const Type *b) {
    if (a == b || b == type_of(TYPE_NOTHING)) return a;
    if (a == type_of(TYPE_NOTHING)) return b;
    const Type *type = common_plain(a->plain, b->plain);
    if (!type) return NULL;
    bool nullable = a->nullable || b->nullable;
    type = type_with_low_cardinality(type_with_nullable(type, nullable), a->low_cardinality && b->low_cardinality);
    return type->nullable == nullable ? type : NULL;
}

bool type_common(const Type *a, const Type *b, const Type **out, Error *err) {
    const Type *type = common(a, b);
    if (!type) {
        error_set(err, ERR_NO_COMMON_TYPE, "no type holds every value of both %s and %s", a->name, b->name);
        return WITH_HINT(err, "convert one of them with CAST");
    }
    *out = type;
    return true;
}
