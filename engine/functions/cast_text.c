/* Conversions from and to text. */
#include "engine/functions/cast_internal.h"
#include "engine/json/write.h"
#include "engine/types/print.h"
#include "engine/types/scan.h"
#include "engine/types/timezone.h"

/* A FixedString's padding is no part of its text. */
static Str text_at(const Column *column, size_t row) {
    Str text = column_string(column, row);
    while (column->type->kind == TYPE_FIXED_STRING && text.size && !text.data[text.size - 1]) text.size--;
    return text;
}

/* Appends a short run of digits that the type can hold. The column's padding makes the wide read safe. */
static bool append_short_integer(Column *out, Str text) {
    TRY(text.size - 1 < sizeof(uint64_t));
    uint64_t word = scan_load(text.data) << (64 - 8 * text.size), value = scan_eight_digits(word);
    TRY(!scan_non_digits(word) && value <= type_integer_max(out->type));
    column_append_integer(out, value);
    return true;
}

static bool append_usual_datetime(Column *out, Str text, ZoneCursor *cursor) {
    int64_t local;
    TRY(text.size == SCAN_DATETIME_BYTES && scan_datetime(text.data, &local));
    int64_t utc = zone_to_utc(cursor, local);
    TRY(utc == (uint32_t)utc);
    column_append_integer(out, (uint64_t)utc);
    return true;
}

static bool append_parsed(const Cast *cast, size_t row, Str text, Column *out) {
    bool is_null = column_is_null(cast->in, row);
    if (!is_null && parse_value(out, text, cast->rules, cast->zone, cast->refused ? NULL : cast->err)) return true;
    if (cast->refused) cast->refused[row] = 1;
    column_append_defaults(out, 1);
    return is_null || cast->refused;
}

static bool text_to_value(const Cast *cast, Column *out) {
    bool is_integer = type_is_integer(cast->to) && cast->to->kind != TYPE_BOOL;
    bool keeps_padding = cast->to->kind == TYPE_FIXED_STRING;
    ZoneCursor cursor = {.zone = cast_zone(cast, cast->to)};
    if (keeps_padding) TRY(memory_admit(cast->in->rows, cast->to->length, cast->err));
    for (size_t row = 0; row < cast->in->rows; row++) {
        Str text = keeps_padding ? column_string(cast->in, row) : text_at(cast->in, row);
        if (is_integer && append_short_integer(out, text)) continue;
        if (cast->to->kind == TYPE_DATETIME && append_usual_datetime(out, text, &cursor)) continue;
        TRY(append_parsed(cast, row, text, out));
    }
    return true;
}

static bool bytes_to_ipv6(const Cast *cast, Column *out) {
    for (size_t row = 0; row < cast->in->rows; row++) {
        UInt128 address;
        memcpy(&address, column_string(cast->in, row).data, sizeof address);
        address = ipv6_swap_bytes(address);
        memcpy(column_append_slot(out), &address, sizeof address);
    }
    return true;
}

static bool scalar_to_string(const Cast *cast, Column *out) {
    for (size_t row = 0; row < cast->in->rows; row++) {
        char *room = column_begin_string(out, SPELL_MAX_BYTES);
        column_end_string(out, (size_t)(spell_value(room, cast->in, row, cast->zone) - room));
    }
    return true;
}

static bool integer_to_string(const Cast *cast, Column *out) {
    print_integers(out, cast->in);
    return true;
}

static bool datetime_to_string(const Cast *cast, Column *out) {
    ZoneCursor cursor = {.zone = cast_zone(cast, cast->from)};
    for (size_t row = 0; row < cast->in->rows; row++) {
        int64_t local = zone_to_local(&cursor, column_integer(cast->in, row));
        char *room = column_begin_string(out, SPELL_MAX_BYTES);
        column_end_string(out, (size_t)(spell_datetime(room, local) - room));
    }
    return true;
}

static bool value_to_string(const Cast *cast, Column *out) {
    AUTO(buffer) Buffer text = {0};
    for (size_t row = 0; row < cast->in->rows; row++, text.size = 0) {
        print_value(&text, cast->in, row, cast->zone);
        column_append_string(out, buffer_str(&text));
    }
    return true;
}

static bool object_to_json(const Cast *cast, Column *out) {
    AUTO(buffer) Buffer text = {0};
    Settings settings = {.zone = cast->zone};
    for (size_t row = 0; row < cast->in->rows; row++, text.size = 0) {
        json_write_value(&text, cast->in, row, &settings);
        TRY(append_parsed(cast, row, buffer_str(&text), out));
    }
    return true;
}

Converter cast_text_converter(const Type *from, const Type *to) {
    if (from->kind == TYPE_FIXED_STRING && from->length == sizeof(UInt128) && to->kind == TYPE_IPV6)
        return bytes_to_ipv6;
    if (type_is_text(from)) return type_holds_states(to) || to->kind == TYPE_NOTHING ? NULL : text_to_value;
    if (to->kind == TYPE_JSON) return from->kind == TYPE_MAP || from->field_names ? object_to_json : NULL;
    if (to->kind != TYPE_STRING) return NULL;
    if (type_is_integer(from) && from->kind != TYPE_BOOL) return integer_to_string;
    if (from->kind == TYPE_DATETIME) return datetime_to_string;
    return from->layout < LAYOUT_STATE && from->kind != TYPE_ENUM ? scalar_to_string : value_to_string;
}
