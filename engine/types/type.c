#include "engine/types/type.h"

#include "engine/base/arena.h"
#include "engine/base/lock.h"
#include "engine/types/decimal.h"
#include "engine/types/intern.h"
#include "engine/types/print.h"
#include "engine/types/timezone.h"

#include <glib.h>

#define SIMPLE(type_kind, ...) [type_kind] = {.kind = type_kind, .plain = &simple_types[type_kind], __VA_ARGS__}
static const Type simple_types[TYPE_STATE + 1] = {
    SIMPLE(TYPE_NOTHING, .name = "Nothing", .layout = LAYOUT_UNSIGNED, .width = 1),
    SIMPLE(TYPE_BOOL, .name = "Bool", .layout = LAYOUT_UNSIGNED, .width = 1),
    SIMPLE(TYPE_UINT8, .name = "UInt8", .layout = LAYOUT_UNSIGNED, .width = 1),
    SIMPLE(TYPE_UINT16, .name = "UInt16", .layout = LAYOUT_UNSIGNED, .width = 2),
    SIMPLE(TYPE_UINT32, .name = "UInt32", .layout = LAYOUT_UNSIGNED, .width = 4),
    SIMPLE(TYPE_UINT64, .name = "UInt64", .layout = LAYOUT_UNSIGNED, .width = 8),
    SIMPLE(TYPE_INT8, .name = "Int8", .layout = LAYOUT_SIGNED, .width = 1),
    SIMPLE(TYPE_INT16, .name = "Int16", .layout = LAYOUT_SIGNED, .width = 2),
    SIMPLE(TYPE_INT32, .name = "Int32", .layout = LAYOUT_SIGNED, .width = 4),
    SIMPLE(TYPE_INT64, .name = "Int64", .layout = LAYOUT_SIGNED, .width = 8),
    SIMPLE(TYPE_FLOAT32, .name = "Float32", .layout = LAYOUT_FLOAT, .width = 4),
    SIMPLE(TYPE_FLOAT64, .name = "Float64", .layout = LAYOUT_FLOAT, .width = 8),
    SIMPLE(TYPE_DATE, .name = "Date", .layout = LAYOUT_UNSIGNED, .width = 2),
    SIMPLE(TYPE_DATE32, .name = "Date32", .layout = LAYOUT_SIGNED, .width = 4),
    SIMPLE(TYPE_DATETIME, .name = "DateTime", .layout = LAYOUT_UNSIGNED, .width = 4),
    SIMPLE(TYPE_UUID, .name = "UUID", .layout = LAYOUT_UNSIGNED, .width = 16),
    SIMPLE(TYPE_IPV4, .name = "IPv4", .layout = LAYOUT_UNSIGNED, .width = 4),
    SIMPLE(TYPE_IPV6, .name = "IPv6", .layout = LAYOUT_UNSIGNED, .width = 16),
    SIMPLE(TYPE_STRING, .name = "String", .layout = LAYOUT_STRING),
    SIMPLE(TYPE_JSON, .name = "JSON", .layout = LAYOUT_STRING),
};

static struct {
    Mutex mutex; /* Guards the rest. */
    GHashTable *by_name;
    Arena *arena;
} interned = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void copy_parts(Arena *arena, Type *type) {
    if (type->child_count) type->children = arena_copy(arena, type->children, type->child_count * sizeof(Type *));
    if (type->field_names) {
        const char **names = ARENA_ARRAY(arena, const char *, type->child_count);
        for (size_t i = 0; i < type->child_count; i++) names[i] = arena_text(arena, str_from(type->field_names[i]));
        type->field_names = names;
    }
    if (type->member_count) {
        EnumMember *members = arena_copy(arena, type->members, type->member_count * sizeof *members);
        for (size_t i = 0; i < type->member_count; i++) members[i].name.data = arena_text(arena, members[i].name);
        type->members = members;
    }
}

const Type *type_intern(const Type *draft, Buffer *name) {
    LOCK(&interned.mutex);
    if (!interned.by_name) {
        interned.by_name = g_hash_table_new(g_str_hash, g_str_equal);
        interned.arena = arena_new();
    }
    Type *type = g_hash_table_lookup(interned.by_name, buffer_text(name));
    if (type) return type;
    type = arena_copy(interned.arena, draft, sizeof *draft);
    type->name = arena_text(interned.arena, buffer_str(name));
    if (type->simple_aggregate) type->simple_aggregate = arena_text(interned.arena, str_from(type->simple_aggregate));
    if (!type->plain) {
        type->plain = type;
        copy_parts(interned.arena, type);
    }
    g_hash_table_insert(interned.by_name, (void *)type->name, type);
    return type;
}

const Type *type_of(TypeKind kind) {
    ASSERT(simple_types[kind].name);
    return &simple_types[kind];
}

const Type *type_integer(bool is_signed, size_t width) {
    ASSERT(width == 1 || width == 2 || width == 4 || width == 8);
    return &simple_types[(is_signed ? TYPE_INT8 : TYPE_UINT8) + __builtin_ctzll(width)];
}

const Type *type_decimal(unsigned precision, unsigned scale) {
    ASSERT(precision && precision <= DECIMAL_DIGITS_MAX && scale <= precision);
    AUTO(buffer) Buffer name = {0};
    buffer_printf(&name, "Decimal(%u, %u)", precision, scale);
    Type draft = {.kind = TYPE_DECIMAL, .layout = LAYOUT_SIGNED, .precision = precision, .scale = scale};
    draft.width = decimal_width(precision);
    return type_intern(&draft, &name);
}

const Type *type_datetime(const TimeZone *zone) {
    if (!zone) return type_of(TYPE_DATETIME);
    AUTO(buffer) Buffer name = {0};
    buffer_printf(&name, "DateTime('%s')", timezone_name(zone));
    return type_intern(&(Type){.kind = TYPE_DATETIME, .layout = LAYOUT_UNSIGNED, .width = 4, .zone = zone}, &name);
}

const Type *type_datetime64(unsigned scale, const TimeZone *zone) {
    ASSERT(scale <= DATETIME64_SCALE_MAX);
    AUTO(buffer) Buffer name = {0};
    buffer_printf(&name, "DateTime64(%u", scale);
    if (zone) buffer_printf(&name, ", '%s'", timezone_name(zone));
    buffer_append_char(&name, ')');
    Type draft = {.kind = TYPE_DATETIME64, .layout = LAYOUT_SIGNED, .width = 8, .scale = scale, .zone = zone};
    return type_intern(&draft, &name);
}

const Type *type_interval(IntervalUnit unit) {
    static const char *const units[] = {"Nanosecond", "Microsecond", "Millisecond", "Second",  "Minute", "Hour",
                                        "Day",        "Week",        "Month",       "Quarter", "Year"};
    AUTO(buffer) Buffer name = {0};
    buffer_printf(&name, "Interval%s", units[unit]);
    return type_intern(&(Type){.kind = TYPE_INTERVAL, .layout = LAYOUT_SIGNED, .width = 8, .unit = unit}, &name);
}

const Type *type_fixed_string(size_t length) {
    AUTO(buffer) Buffer name = {0};
    buffer_printf(&name, "FixedString(%zu)", length);
    return type_intern(&(Type){.kind = TYPE_FIXED_STRING, .layout = LAYOUT_STRING, .length = length}, &name);
}

static int compare_members(const void *a, const void *b) {
    return ((const EnumMember *)a)->value - ((const EnumMember *)b)->value;
}

const Type *type_enum(size_t width, const EnumMember *members, size_t count) {
    ASSERT(count);
    AUTO(memory) EnumMember *sorted = memcpy(NEW_ARRAY(EnumMember, count), members, count * sizeof *members);
    qsort(sorted, count, sizeof *sorted, compare_members);
    AUTO(buffer) Buffer name = {0};
    buffer_printf(&name, "Enum%zu(", width * 8);
    for (size_t i = 0; i < count; i++) {
        print_quoted(&name, sorted[i].name);
        buffer_printf(&name, " = %d%s", sorted[i].value, i + 1 < count ? ", " : ")");
    }
    Type draft = {.kind = TYPE_ENUM, .layout = LAYOUT_SIGNED, .width = width, .members = sorted, .member_count = count};
    return type_intern(&draft, &name);
}

const EnumMember *type_member_with_value(const Type *type, int64_t value) {
    if (value != (int16_t)value) return NULL;
    EnumMember wanted = {.value = (int16_t)value};
    return bsearch(&wanted, type->members, type->member_count, sizeof wanted, compare_members);
}

const EnumMember *type_member_named(const Type *type, Str name) {
    for (size_t i = 0; i < type->member_count; i++)
        if (str_equal(type->members[i].name, name)) return &type->members[i];
    return NULL;
}

const Type *type_array(const Type *element) {
    AUTO(buffer) Buffer name = {0};
    buffer_printf(&name, "Array(%s)", element->name);
    Type draft = {.kind = TYPE_ARRAY, .layout = LAYOUT_ARRAY, .child_count = 1, .children = &element};
    return type_intern(&draft, &name);
}

const Type *type_map(const Type *key, const Type *value) {
    const Type *entry = type_tuple((const Type *[]){key, value}, (const char *[]){"keys", "values"}, 2);
    AUTO(buffer) Buffer name = {0};
    buffer_printf(&name, "Map(%s, %s)", key->name, value->name);
    return type_intern(&(Type){.kind = TYPE_MAP, .layout = LAYOUT_ARRAY, .child_count = 1, .children = &entry}, &name);
}

const Type *type_tuple(const Type *const *fields, const char *const *names_or_null, size_t count) {
    AUTO(buffer) Buffer name = {0};
    buffer_append_text(&name, "Tuple(");
    for (size_t i = 0; i < count; i++) {
        if (i) buffer_append_text(&name, ", ");
        if (names_or_null) {
            print_identifier(&name, str_from(names_or_null[i]));
            buffer_append_char(&name, ' ');
        }
        buffer_append_text(&name, fields[i]->name);
    }
    buffer_append_char(&name, ')');
    Type draft = {.kind = TYPE_TUPLE, .layout = LAYOUT_TUPLE, .child_count = count};
    if (count) draft.children = fields, draft.field_names = names_or_null;
    return type_intern(&draft, &name);
}

static void write_on_lines(Buffer *out, const Type *type, int depth) {
    enum { INDENT_SPACES = 4 };
    if (!type->child_count || type->simple_aggregate) {
        buffer_append_text(out, type->name);
        return;
    }
    buffer_append_text(out, type->kind == TYPE_ARRAY ? "Array(" : type->kind == TYPE_MAP ? "Map(" : "Tuple(");
    const Type *parent = type->kind == TYPE_MAP ? type->children[0] : type;
    bool is_named = type->field_names;
    for (size_t i = 0; i < parent->child_count; i++) {
        if (i) buffer_append_text(out, is_named ? "," : ", ");
        if (is_named) {
            buffer_printf(out, "\n%*s", INDENT_SPACES * (depth + 1), "");
            print_identifier(out, str_from(type->field_names[i]));
            buffer_append_char(out, ' ');
        }
        write_on_lines(out, parent->children[i], depth + is_named);
    }
    buffer_append_char(out, ')');
}

const char *type_name_on_lines(Arena *arena, const Type *type) {
    AUTO(buffer) Buffer name = {0};
    write_on_lines(&name, type, 0);
    return arena_text(arena, buffer_str(&name));
}

const Type *type_simple_aggregate(const char *function, const Type *type) {
    AUTO(buffer) Buffer name = {0};
    buffer_printf(&name, "SimpleAggregateFunction(%s, %s)", function, type->name);
    Type draft = *type;
    draft.simple_aggregate = function;
    return type_intern(&draft, &name);
}

static const Type *with_flags(const Type *plain, bool nullable, bool low_cardinality) {
    if (!nullable && !low_cardinality) return plain;
    AUTO(buffer) Buffer name = {0};
    buffer_printf(&name, "%s%s%s%s%s", low_cardinality ? "LowCardinality(" : "", nullable ? "Nullable(" : "",
                  plain->name, nullable ? ")" : "", low_cardinality ? ")" : "");
    Type draft = *plain;
    draft.nullable = nullable;
    draft.low_cardinality = low_cardinality;
    return type_intern(&draft, &name);
}

const Type *type_with_nullable(const Type *type, bool nullable) {
    if (type->nullable == nullable || type->kind >= TYPE_ARRAY) return type;
    return with_flags(type->plain, nullable, type->low_cardinality);
}

const Type *type_with_low_cardinality(const Type *type, bool low_cardinality) {
    bool allowed = type->kind < TYPE_JSON && type->kind != TYPE_NOTHING && type->kind != TYPE_DECIMAL &&
                   type->kind != TYPE_DATETIME64 && type->kind != TYPE_ENUM;
    if (type->low_cardinality == low_cardinality || !allowed) return type;
    return with_flags(type->plain, type->nullable, low_cardinality);
}

const Type *type_without_low_cardinality(const Type *type) {
    if (!type->child_count) return type_with_low_cardinality(type, false);
    AUTO(memory) const Type **children = NEW_ARRAY(const Type *, type->child_count);
    for (size_t i = 0; i < type->child_count; i++) children[i] = type_without_low_cardinality(type->children[i]);
    if (type->kind == TYPE_TUPLE) return type_tuple(children, type->field_names, type->child_count);
    const Type *element = children[0];
    return type->kind == TYPE_ARRAY ? type_array(element) : type_map(element->children[0], element->children[1]);
}

const Type *type_of_literal(const Literal *literal) {
    size_t width = 1;
    switch (literal->kind) {
    case LITERAL_NULL: return type_nullable(type_of(TYPE_NOTHING));
    case LITERAL_BOOL: return type_of(TYPE_BOOL);
    case LITERAL_FLOAT: return type_of(TYPE_FLOAT64);
    case LITERAL_STRING: return type_of(TYPE_STRING);
    case LITERAL_UNSIGNED:
        while (width < 8 && literal->unsigned_value >> (8 * width)) width *= 2;
        return type_integer(false, width);
    case LITERAL_NEGATIVE:
        while (width < 8 && literal->negative_value < -(1LL << (8 * width - 1))) width *= 2;
        return type_integer(true, width);
    }
    UNREACHABLE();
}

bool type_holds_states(const Type *type) {
    for (size_t i = 0; i < type->child_count; i++)
        if (type_holds_states(type->children[i])) return true;
    return type->kind == TYPE_STATE;
}
