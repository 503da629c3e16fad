#include "engine/json/extract.h"

#include "engine/json/normalize.h"
#include "engine/json/scanner.h"
#include "engine/json/write.h"
#include "engine/types/parse.h"
#include "engine/types/scan.h"

#include <math.h>

void extractor_release(Extractor *extractor) {
    buffer_release(&extractor->scratch);
    buffer_release(&extractor->text);
    buffer_release(&extractor->number);
}

bool extractor_open(Extractor *extractor, const Column *documents, size_t row, Str *value) {
    *value = column_string(documents, row);
    if (documents->type->kind == TYPE_JSON) return value->size > 0;
    JsonScanner scanner;
    TRY(json_scan_document_along(&scanner, *value, extractor->trail, value));
    for (Str rest = *value, token; scanner.saw_extremes && (token = json_next_token(&rest)).size;) {
        extractor->text.size = 0;
        if (token.data[0] == '"' && json_has_lone_surrogate(token)) return false;
        if (json_token_is_number(token)) TRY(json_write_number(&extractor->text, token));
    }
    if (json_kind(*value) != JSON_NUMBER) return true;
    /* Numbers are read up to the first byte that ends them, and here the next row's digits may follow. */
    extractor->number.size = 0;
    buffer_append_str(&extractor->number, *value);
    value->data = buffer_text(&extractor->number);
    return true;
}

bool extract_check_type(const Type *type, Error *err) {
    if (type->kind == TYPE_STATE || type->kind == TYPE_INTERVAL)
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%s cannot be extracted from JSON", type->name);
    if (type->kind == TYPE_MAP && type->children[0]->children[0]->kind != TYPE_STRING)
        return FAIL(err, ERR_ILLEGAL_TYPE_OF_ARGUMENT, "%s cannot be extracted from JSON, whose keys are strings",
                    type->name);
    for (size_t i = 0; i < type->child_count; i++) TRY(extract_check_type(type->children[i], err));
    return true;
}

/* A string's contents, or the JSON text of anything else. */
static Str text_of(Extractor *extractor, Str value) {
    if (json_kind(value) == JSON_STRING) return json_string(value, &extractor->scratch);
    extractor->text.size = 0;
    json_write_compact(&extractor->text, value, &extractor->scratch);
    return buffer_str(&extractor->text);
}

void extract_raw(Extractor *extractor, Column *column, Str value) {
    extractor->text.size = 0;
    json_write_compact(&extractor->text, value, &extractor->scratch);
    column_append_string(column, buffer_str(&extractor->text));
}

/* Exact for a whole number of up to 64 bits; otherwise its nearest double, cut towards zero. */
static bool read_truncated(Str text, Int128 *out, bool *is_negative) {
    size_t sign = text.size && (text.data[0] == '-' || text.data[0] == '+');
    uint64_t magnitude;
    double real;
    if (scan_unsigned(text.data + sign, &magnitude) == text.data + text.size) {
        *out = text.data[0] == '-' ? -(Int128)magnitude : magnitude;
        *is_negative = *out < 0;
        return true;
    }
    if (!parse_double(text, &real) || !(fabs(real) < 0x1p64)) return false;
    *out = (Int128)real;
    *is_negative = real < 0;
    return true;
}

static bool append_integer(Column *column, Str text) {
    const Type *type = column->type;
    Int128 value, limit = (Int128)1 << (8 * type->width - (type->layout == LAYOUT_SIGNED));
    bool is_negative;
    TRY(read_truncated(text, &value, &is_negative));
    if (value >= limit || (type->layout == LAYOUT_SIGNED ? value < -limit : is_negative)) return false;
    column_append_integer(column, type->kind == TYPE_BOOL ? value != 0 : (uint64_t)value);
    return true;
}

static bool append_float(Column *column, Str text) {
    double value;
    TRY(scan_float(text.data, &value) == text.data + text.size || parse_double(text, &value));
    column_append_float(column, value);
    return true;
}

/* An integer counts the type's own ticks, and a number with a fraction counts seconds. */
static bool append_numeric_time(Column *column, Str number) {
    Int128 value;
    bool is_negative;
    if (json_is_integer(number)) {
        TRY(read_truncated(number, &value, &is_negative));
        if (column->type->kind == TYPE_DATETIME && is_negative) return false;
        column_append_integer(column, (uint64_t)value);
        return true;
    }
    double seconds;
    TRY(column->type->kind == TYPE_DATETIME64 && parse_double(number, &seconds));
    double ticks = seconds * float_powers_of_ten[column->type->scale];
    if (!(fabs(ticks) < 0x1p63)) return false;
    column_append_integer(column, (uint64_t)(int64_t)ticks);
    return true;
}

static bool append_member(Extractor *extractor, Column *column, Str value) {
    int64_t number;
    const EnumMember *member = NULL;
    if (json_kind(value) == JSON_STRING)
        member = type_member_named(column->type, json_string(value, &extractor->scratch));
    else if (scan_signed(value.data, &number) == value.data + value.size)
        member = type_member_with_value(column->type, number);
    if (member) column_append_integer(column, (uint64_t)member->value);
    return member;
}

static bool extract_scalar(Extractor *extractor, Column *column, Str value) {
    const Type *type = column->type;
    JsonKind kind = json_kind(value);
    if (type->kind == TYPE_STRING) {
        column_append_string(column, text_of(extractor, value));
        return true;
    }
    if (type->kind == TYPE_FIXED_STRING)
        return parse_value(column, text_of(extractor, value), PARSE_CAST, extractor->zone, NULL);
    if (type->kind == TYPE_ENUM) return append_member(extractor, column, value);
    if (json_is_container(value)) return false;
    Str text = kind == JSON_STRING ? json_string(value, &extractor->scratch) : value;
    if (str_equal(value, STR("-0"))) text = str_slice(value, 1, value.size); /* An integer, so it has no sign. */
    if (type_is_integer(type) || type_is_float(type)) {
        if (kind != JSON_BOOL) return type_is_float(type) ? append_float(column, text) : append_integer(column, text);
        return parse_value(column, value.data[0] == 't' ? STR("1") : STR("0"), PARSE_CAST, extractor->zone, NULL);
    }
    bool has_time_of_day = type->kind == TYPE_DATETIME || type->kind == TYPE_DATETIME64;
    if (kind == JSON_NUMBER && has_time_of_day) return append_numeric_time(column, value);
    if (kind != JSON_STRING && !(kind == JSON_NUMBER && type->kind == TYPE_DECIMAL)) return false;
    return text.size && parse_value(column, text, PARSE_CAST, extractor->zone, NULL);
}

static bool extract_or_default(Extractor *extractor, Column *column, Str value) {
    bool converted = value.size && extract_value(extractor, column, value);
    if (!converted) column_append_defaults(column, 1);
    return converted;
}

/* Each of these three says whether any item could be converted. */
static bool extract_elements(Extractor *extractor, Column *column, Str array) {
    bool any = false;
    for (JsonItems items = json_items(array); json_next(&items);)
        any |= extract_or_default(extractor, column->children[0], items.value);
    return any || !json_length(array);
}

static bool extract_pairs(Extractor *extractor, Column *pairs, Str object) {
    for (JsonItems items = json_items(object); json_next(&items);) {
        column_append_string(pairs->children[0], json_string(items.key, &extractor->scratch));
        extract_or_default(extractor, pairs->children[1], items.value);
        column_end_nested(pairs);
    }
    return true;
}

static bool extract_fields(Extractor *extractor, Column *column, Str container) {
    const Type *type = column->type;
    JsonItems items = json_items(container);
    bool any = false;
    for (size_t i = 0; i < type->child_count; i++) {
        Str item = {0};
        if (type->field_names && items.has_keys)
            (void)!json_member(container, str_from(type->field_names[i]), &extractor->scratch, &item);
        else if (json_next(&items))
            item = items.value;
        any |= extract_or_default(extractor, column->children[i], item);
    }
    return any;
}

static bool extract_document(Extractor *extractor, Column *column, Str value) {
    Error ignored;
    extractor->text.size = 0;
    TRY(json_normalize_scanned(value, &extractor->text, &ignored));
    column_append_string(column, buffer_str(&extractor->text));
    return true;
}

bool extract_value(Extractor *extractor, Column *column, Str value) {
    JsonKind kind = json_kind(value);
    if (kind == JSON_NULL) {
        if (column->nulls) column_append_defaults(column, 1);
        return column->nulls;
    }
    bool converted;
    switch (column->type->kind) {
    case TYPE_ARRAY: converted = kind == JSON_ARRAY && extract_elements(extractor, column, value); break;
    case TYPE_MAP: converted = kind == JSON_OBJECT && extract_pairs(extractor, column->children[0], value); break;
    case TYPE_TUPLE: converted = json_is_container(value) && extract_fields(extractor, column, value); break;
    case TYPE_JSON: return extract_document(extractor, column, value);
    default: return extract_scalar(extractor, column, value);
    }
    if (converted)
        column_end_nested(column);
    else
        column_truncate(column, column->rows);
    return converted;
}
