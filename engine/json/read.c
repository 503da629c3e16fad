#include "engine/json/read.h"

#include "engine/json/normalize.h"
#include "engine/json/scanner.h"
#include "engine/types/parse.h"

bool json_member_in_any_case(Str value, Str name, Buffer *scratch, Str *out) {
    bool found = false;
    for (JsonItems items = json_items(value); items.has_keys && json_next(&items);) {
        Str key = json_string(items.key, scratch);
        bool is_exact = str_equal(key, name);
        if (!is_exact && (found || !str_equal_ignoring_case(key, name))) continue;
        *out = items.value;
        found = true;
        if (is_exact) break;
    }
    return found;
}

static bool refuse_kind(const Column *column, Str value, const char *expected, Error *err) {
    return FAIL(err, ERR_CANNOT_PARSE_INPUT_ASSERTION_FAILED, "cannot read %s as %s: expected %s", excerpt(value).text,
                column->type->name, expected);
}

static bool read_array(Column *column, Str value, const TimeZone *zone, Buffer *scratch, Error *err) {
    if (json_kind(value) != JSON_ARRAY) return refuse_kind(column, value, "an array", err);
    for (JsonItems items = json_items(value); json_next(&items);)
        TRY(json_read_value(column->children[0], items.value, zone, scratch, err));
    column_end_nested(column);
    return true;
}

static bool read_map(Column *column, Str value, const TimeZone *zone, Buffer *scratch, Error *err) {
    if (json_kind(value) != JSON_OBJECT) return refuse_kind(column, value, "an object", err);
    Column *pairs = column->children[0];
    for (JsonItems items = json_items(value); json_next(&items);) {
        TRY(json_read_value(pairs->children[0], items.key, zone, scratch, err));
        TRY(json_read_value(pairs->children[1], items.value, zone, scratch, err));
        column_end_nested(pairs);
    }
    column_end_nested(column);
    return true;
}

static bool read_named_fields(Column *column, Str object, const TimeZone *zone, Buffer *scratch, Error *err) {
    for (size_t i = 0; i < column->type->child_count; i++) {
        const char *name = column->type->field_names[i];
        Str member;
        if (!json_member_in_any_case(object, str_from(name), scratch, &member))
            column_append_defaults(column->children[i], 1);
        else if (!json_read_value(column->children[i], member, zone, scratch, err))
            return WITH_CONTEXT(err, "field %s", name);
    }
    return true;
}

static bool read_tuple(Column *column, Str value, const TimeZone *zone, Buffer *scratch, Error *err) {
    const Type *type = column->type;
    if (json_kind(value) == JSON_OBJECT && type->field_names) {
        TRY(read_named_fields(column, value, zone, scratch, err));
    } else {
        if (json_kind(value) != JSON_ARRAY || json_length(value) != type->child_count)
            return refuse_kind(column, value, "an array with one item for each field", err);
        Column **field = column->children;
        for (JsonItems items = json_items(value); json_next(&items);)
            TRY(json_read_value(*field++, items.value, zone, scratch, err));
    }
    column_end_nested(column);
    return true;
}

static bool read_document(Column *column, Str value, Buffer *scratch, Error *err) {
    scratch->size = 0;
    TRY(json_normalize_scanned(value, scratch, err));
    column_append_string(column, buffer_str(scratch));
    return true;
}

static bool read_scalar(Column *column, Str value, const TimeZone *zone, Buffer *scratch, Error *err) {
    JsonKind kind = json_kind(value);
    Str text = kind == JSON_STRING ? json_string(value, scratch) : value;
    if (kind == JSON_BOOL && type_is_number(column->type)) text = value.data[0] == 't' ? STR("1") : STR("0");
    return parse_value(column, text, PARSE_INPUT, zone, err);
}

bool json_read_value(Column *column, Str value, const TimeZone *zone, Buffer *scratch, Error *err) {
    if (json_kind(value) == JSON_NULL) {
        column_append_defaults(column, 1);
        return true;
    }
    if (column->type->kind == TYPE_JSON && json_kind(value) != JSON_STRING)
        return read_document(column, value, scratch, err);
    switch (column->type->kind) {
    case TYPE_ARRAY: return read_array(column, value, zone, scratch, err);
    case TYPE_MAP: return read_map(column, value, zone, scratch, err);
    case TYPE_TUPLE: return read_tuple(column, value, zone, scratch, err);
    default: return read_scalar(column, value, zone, scratch, err);
    }
}
