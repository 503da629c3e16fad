#include "engine/types/print.h"

#include "engine/aggregates/aggregate.h"
#include "engine/types/calendar.h"
#include "engine/types/decimal.h"
#include "engine/types/timezone.h"

static char *spell_time(char *out, const Type *type, int64_t ticks, const TimeZone *zone) {
    int64_t unit = (int64_t)powers_of_ten[type->scale];
    int64_t seconds = type->scale ? floor_divide(ticks, unit) : ticks;
    out = spell_datetime(out, timezone_to_local(type->zone ? type->zone : zone, seconds));
    if (!type->scale) return out;
    *out++ = '.';
    return spell_padded(out, (uint64_t)floor_modulo(ticks, unit), type->scale);
}

char *spell_value(char *out, const Column *column, size_t row, const TimeZone *zone) {
    const Type *type = column->type;
    switch (type->kind) {
    case TYPE_NOTHING: return out;
    case TYPE_BOOL: return column_integer(column, row) ? mempcpy(out, "true", 4) : mempcpy(out, "false", 5);
    case TYPE_UINT64: return spell_unsigned(out, (uint64_t)column_integer(column, row));
    case TYPE_FLOAT32: return spell_float(out, ((const float *)column->data)[row]);
    case TYPE_FLOAT64: return spell_double(out, ((const double *)column->data)[row]);
    case TYPE_DECIMAL: return spell_decimal(out, column_wide_integer(column, row), type->scale);
    case TYPE_DATE:
    case TYPE_DATE32: return spell_date(out, (int32_t)column_integer(column, row));
    case TYPE_DATETIME:
    case TYPE_DATETIME64: return spell_time(out, type, column_integer(column, row), zone);
    case TYPE_UUID: return spell_uuid(out, (UInt128)column_wide_integer(column, row));
    case TYPE_IPV4: return spell_ipv4(out, (uint32_t)column_integer(column, row));
    case TYPE_IPV6: return spell_ipv6(out, (UInt128)column_wide_integer(column, row));
    default: return spell_signed(out, column_integer(column, row));
    }
}

static void print_elements(Buffer *out, const Column *column, size_t row, const TimeZone *zone) {
    const Column *elements = column->children[0];
    bool is_map = column->type->kind == TYPE_MAP;
    buffer_append_char(out, is_map ? '{' : '[');
    for (size_t i = column->offsets[row]; i < column->offsets[row + 1]; i++) {
        if (i > column->offsets[row]) buffer_append_char(out, ',');
        if (is_map) {
            print_quoted_value(out, elements->children[0], i, zone);
            buffer_append_char(out, ':');
        }
        print_quoted_value(out, is_map ? elements->children[1] : elements, i, zone);
    }
    buffer_append_char(out, is_map ? '}' : ']');
}

static void print_fields(Buffer *out, const Column *column, size_t row, const TimeZone *zone) {
    buffer_append_char(out, '(');
    for (size_t i = 0; i < column->type->child_count; i++) {
        if (i) buffer_append_char(out, ',');
        print_quoted_value(out, column->children[i], row, zone);
    }
    buffer_append_char(out, ')');
}

void print_value(Buffer *out, const Column *column, size_t row, const TimeZone *zone) {
    column = column_resolve(column, &row);
    const Type *type = column->type;
    const EnumMember *member;
    if (column_is_null(column, row)) {
        buffer_append_text(out, "NULL");
    } else if (type->layout == LAYOUT_STRING) {
        buffer_append_str(out, column_string(column, row));
    } else if (type->layout == LAYOUT_ARRAY) {
        print_elements(out, column, row, zone);
    } else if (type->layout == LAYOUT_TUPLE) {
        print_fields(out, column, row, zone);
    } else if (type->layout == LAYOUT_STATE) {
        type->aggregate->ops->save(type->aggregate, column_slot(column, row), out);
    } else if (type->kind == TYPE_ENUM && (member = type_member_with_value(type, column_integer(column, row)))) {
        buffer_append_str(out, member->name);
    } else {
        char *end = spell_value(buffer_reserve(out, SPELL_MAX_BYTES), column, row, zone);
        out->size = (size_t)(end - out->data);
    }
}

void print_quoted_value(Buffer *out, const Column *column, size_t row, const TimeZone *zone) {
    column = column_resolve(column, &row);
    const Type *type = column->type;
    if (column_is_null(column, row) || type_is_number(type) || type->kind == TYPE_INTERVAL ||
        type->layout >= LAYOUT_ARRAY) {
        print_value(out, column, row, zone);
    } else if (type->layout == LAYOUT_STRING) {
        print_quoted(out, column_string(column, row));
    } else if (type->kind == TYPE_ENUM || type->kind == TYPE_STATE) {
        AUTO(buffer) Buffer text = {0};
        print_value(&text, column, row, zone);
        print_quoted(out, buffer_str(&text));
    } else {
        buffer_append_char(out, '\'');
        print_value(out, column, row, zone);
        buffer_append_char(out, '\'');
    }
}
