#include "engine/json/write.h"

#include "engine/json/scanner.h"
#include "engine/types/parse.h"
#include "engine/types/print.h"

#include <math.h>

#define LINE_SEPARATOR "\xe2\x80\xa8"
#define PARAGRAPH_SEPARATOR "\xe2\x80\xa9"

/* Appends the character that `rest` starts with, escaped if need be, and returns how many bytes it took. */
static size_t write_special(Buffer *out, Str rest) {
    static const char letters[256] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    uint8_t byte = (uint8_t)rest.data[0];
    bool is_line = str_starts_with(rest, STR(LINE_SEPARATOR));
    if (is_line || str_starts_with(rest, STR(PARAGRAPH_SEPARATOR))) {
        buffer_append_text(out, is_line ? "\\u2028" : "\\u2029");
        return strlen(LINE_SEPARATOR);
    }
    if (letters[byte])
        buffer_append(out, (char[]){'\\', letters[byte]}, 2);
    else if (byte < ' ')
        buffer_printf(out, "\\u%04X", byte);
    else
        buffer_append_char(out, (char)byte);
    return 1;
}

TEMPLATE void write_string(Buffer *out, Str text, bool is_padded, bool escapes_slashes) {
    const uint8_t slash = escapes_slashes ? '/' : '"', separator_lead = (uint8_t)LINE_SEPARATOR[0];
    const char *at = text.data, *end = at + text.size;
    char *to = buffer_reserve(out, text.size + 2);
    *to++ = '"';
    while (at < end) {
        Lanes lanes = is_padded ? lanes_load(at) : lanes_load_before(at, end);
        unsigned special =
            LANES_MASK((lanes == '"') | (lanes == '\\') | (lanes < ' ') | (lanes == slash) | (lanes == separator_lead));
        size_t plain = MIN((size_t)__builtin_ctz(special | 1 << LANE_COUNT), (size_t)(end - at));
        memcpy(to, &lanes, LANE_COUNT);
        to += plain;
        at += plain;
        if (plain == LANE_COUNT || at == end) continue;
        out->size = (size_t)(to - out->data);
        at += write_special(out, (Str){at, (size_t)(end - at)});
        to = buffer_reserve(out, (size_t)(end - at) + 1);
    }
    *to++ = '"';
    out->size = (size_t)(to - out->data);
}

void json_write_string(Buffer *out, Str text) { write_string(out, text, false, true); }
void json_write_padded_string(Buffer *out, Str text) { write_string(out, text, true, true); }

bool json_write_number(Buffer *out, Str number) {
    bool fits;
    if (json_is_integer(number)) {
        bool negative = number.data[0] == '-';
        Str digits = str_slice(number, negative, number.size);
        Str limit = negative ? STR("9223372036854775808") : STR("18446744073709551615");
        fits = digits.size < limit.size || (digits.size == limit.size && str_compare(digits, limit) <= 0);
        if (digits.data[0] == '0') number = digits;
    } else {
        double value;
        if ((fits = parse_double(number, &value) && isfinite(value))) {
            char *room = buffer_reserve(out, SPELL_MAX_BYTES);
            out->size += (size_t)(spell_double(room, value) - room);
            return true;
        }
    }
    buffer_append_str(out, number);
    return fits;
}

void json_write_compact(Buffer *out, Str value, Buffer *scratch) {
    for (Str token; (token = json_next_token(&value)).size;) {
        if (token.data[0] == '"')
            write_string(out, json_string(token, scratch), true, false);
        else if (json_token_is_number(token))
            json_write_number(out, token);
        else
            buffer_append_str(out, token);
    }
}

static void new_line(Buffer *out, JsonIndent indent) {
    if (!indent.step) return;
    buffer_append_char(out, '\n');
    for (size_t i = 0; i < indent.depth; i++) buffer_append_text(out, indent.step);
}

static JsonIndent deeper(JsonIndent indent) { return (JsonIndent){indent.step, indent.depth + 1}; }

static void begin_item(Buffer *out, size_t index, JsonIndent outer) {
    if (index) buffer_append_char(out, ',');
    new_line(out, deeper(outer));
}

static void end_key(Buffer *out, JsonIndent indent) { buffer_append_text(out, indent.step ? ": " : ":"); }

static void end_items(Buffer *out, size_t count, char closer, JsonIndent indent) {
    if (!count && indent.step) buffer_append_char(out, '\n');
    new_line(out, indent);
    buffer_append_char(out, closer);
}

/* A value of the JSON type, or a part of one. */
static void write_document(Buffer *out, Str value, JsonIndent indent) {
    JsonItems items = json_items(value), first = items;
    bool holds_objects = items.has_keys || (json_next(&first) && json_kind(first.value) == JSON_OBJECT);
    if (!holds_objects) {
        buffer_append_str(out, value);
        return;
    }
    buffer_append_char(out, value.data[0]);
    size_t count = 0;
    while (json_next(&items)) {
        begin_item(out, count++, indent);
        buffer_append_str(out, items.key);
        if (items.has_keys) end_key(out, indent);
        write_document(out, items.value, deeper(indent));
    }
    end_items(out, count, value.data[value.size - 1], indent);
}

static void write_array(Buffer *out, const Column *column, size_t row, const Settings *settings, JsonIndent indent) {
    const Type *element = column->type->children[0];
    size_t count = column_length(column, row);
    if (!count || !(element->child_count || element->kind == TYPE_JSON)) indent.step = NULL;
    buffer_append_char(out, '[');
    for (size_t i = 0; i < count; i++) {
        begin_item(out, i, indent);
        json_write_indented(out, column->children[0], column->offsets[row] + i, settings, deeper(indent));
    }
    end_items(out, count, ']', indent);
}

static void write_text_as_string(Buffer *out, const Column *column, size_t row, const Settings *settings) {
    if (type_is_text(column->type)) {
        json_write_padded_string(out, column_string(column, row));
        return;
    }
    AUTO(buffer) Buffer text = {0};
    print_value(&text, column, row, settings->zone);
    json_write_string(out, buffer_str(&text));
}

static void write_map(Buffer *out, const Column *column, size_t row, const Settings *settings, JsonIndent indent) {
    Column *const *pairs = column->children[0]->children;
    size_t count = column_length(column, row);
    if (!count) indent.step = NULL;
    buffer_append_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        begin_item(out, i, indent);
        write_text_as_string(out, pairs[0], column->offsets[row] + i, settings);
        end_key(out, indent);
        json_write_indented(out, pairs[1], column->offsets[row] + i, settings, deeper(indent));
    }
    end_items(out, count, '}', indent);
}

static void write_tuple(Buffer *out, const Column *column, size_t row, const Settings *settings, JsonIndent indent) {
    const char *const *names = column->type->field_names;
    buffer_append_char(out, names ? '{' : '[');
    for (size_t i = 0; i < column->type->child_count; i++) {
        begin_item(out, i, indent);
        if (names) {
            json_write_string(out, str_from(names[i]));
            end_key(out, indent);
        }
        json_write_indented(out, column->children[i], row, settings, deeper(indent));
    }
    end_items(out, column->type->child_count, names ? '}' : ']', indent);
}

/* A value whose text needs no escapes. */
static void write_plain(Buffer *out, const Column *column, size_t row, const Settings *settings, bool quoted) {
    if (quoted) buffer_append_char(out, '"');
    print_value(out, column, row, settings->zone);
    if (quoted) buffer_append_char(out, '"');
}

void json_write_indented(Buffer *out, const Column *column, size_t row, const Settings *settings, JsonIndent indent) {
    column = column_resolve(column, &row);
    const Type *type = column->type;
    if (column_is_null(column, row) || (type_is_float(type) && !isfinite(column_float(column, row)))) {
        buffer_append_text(out, "null");
        return;
    }
    switch (type->kind) {
    case TYPE_ARRAY: write_array(out, column, row, settings, indent); break;
    case TYPE_MAP: write_map(out, column, row, settings, indent); break;
    case TYPE_TUPLE: write_tuple(out, column, row, settings, indent); break;
    case TYPE_JSON:
        if (indent.step && column_length(column, row))
            write_document(out, column_string(column, row), indent);
        else
            print_value(out, column, row, settings->zone);
        break;
    case TYPE_STRING:
    case TYPE_FIXED_STRING:
    case TYPE_ENUM:
    case TYPE_STATE: write_text_as_string(out, column, row, settings); break;
    case TYPE_UINT64:
    case TYPE_INT64:
    case TYPE_INTERVAL:
        write_plain(out, column, row, settings, settings->output_format_json_quote_64bit_integers);
        break;
    case TYPE_DECIMAL: write_plain(out, column, row, settings, settings->output_format_json_quote_decimals); break;
    default: write_plain(out, column, row, settings, !type_is_number(type));
    }
}

void json_write_value(Buffer *out, const Column *column, size_t row, const Settings *settings) {
    json_write_indented(out, column, row, settings, (JsonIndent){0});
}
