/* The simpleJSON functions do not parse a document: they read what follows the first `"key":`, at any depth. */
#include "engine/functions/text.h"
#include "engine/json/scanner.h"
#include "engine/types/parse.h"

typedef enum Reading { READ_HAS, READ_UINT, READ_INT, READ_FLOAT, READ_BOOL, READ_STRING, READ_RAW } Reading;

static size_t skip_digits(Str text, size_t at) {
    while (at < text.size && json_is_digit(text.data[at])) at++;
    return at;
}

static bool has_one_of(Str text, size_t at, char a, char b) {
    return at < text.size && (text.data[at] == a || text.data[at] == b);
}

static uint64_t leading_integer(Str text, bool is_signed) {
    bool negative = has_one_of(text, 0, '-', '-');
    uint64_t value = 0;
    for (size_t i = has_one_of(text, 0, '-', '+'), end = skip_digits(text, i); i < end; i++)
        value = value * 10 + (uint64_t)(text.data[i] - '0');
    return !negative ? value : is_signed ? 0 - value : 0;
}

static double leading_float(Str text) {
    size_t end = skip_digits(text, has_one_of(text, 0, '-', '+'));
    if (has_one_of(text, end, '.', '.')) end = skip_digits(text, end + 1);
    if (has_one_of(text, end, 'e', 'E')) {
        size_t exponent = end + 1 + has_one_of(text, end + 1, '-', '+');
        if (skip_digits(text, exponent) > exponent) end = skip_digits(text, exponent);
    }
    double value;
    return parse_double(str_slice(text, 0, end), &value) ? value : 0;
}

static Str leading_string(Str text, Buffer *scratch) {
    JsonScanner scanner = {.end = text.data + text.size};
    const char *stop = has_one_of(text, 0, '"', '"') ? json_scan_string(&scanner, text.data) : NULL;
    return stop ? json_string((Str){text.data, (size_t)(stop - text.data)}, scratch) : STR("");
}

/* Up to the comma or brace that ends the value; empty if there is none. */
static Str leading_raw(Str text) {
    size_t depth = 0;
    bool in_string = false;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '"')
            in_string = !in_string;
        else if (in_string)
            i += byte == '\\';
        else if (byte == '[' || byte == '{')
            depth++;
        else if (!depth && (byte == ',' || byte == '}'))
            return str_slice(text, 0, i);
        else if (depth && (byte == ']' || byte == '}'))
            depth--;
    }
    return STR("");
}

static void append_reading(Reading reading, Column *out, Str text, Buffer *scratch) {
    Str unquoted = str_slice(text, has_one_of(text, 0, '"', '"'), text.size);
    switch (reading) {
    case READ_HAS: column_append_integer(out, 1); break;
    case READ_UINT:
    case READ_INT: column_append_integer(out, leading_integer(unquoted, reading == READ_INT)); break;
    case READ_FLOAT: column_append_float(out, leading_float(unquoted)); break;
    case READ_BOOL: column_append_integer(out, str_starts_with(text, STR("true"))); break;
    case READ_STRING: column_append_string(out, leading_string(text, scratch)); break;
    case READ_RAW: column_append_string(out, leading_raw(text)); break;
    }
}

static bool run_simple(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(buffer) Buffer needle = {0};
    AUTO(buffer) Buffer scratch = {0};
    buffer_append_char(&needle, '"');
    buffer_append_str(&needle, arg_string(args[1], 0));
    buffer_append_text(&needle, "\":");
    *out = column_new_reserved(call->result, rows);
    for (size_t row = 0; row < rows; row++) {
        Str text = arg_string(args[0], row);
        size_t found = text_find(text, buffer_str(&needle), 0);
        if (found != TEXT_ABSENT)
            append_reading((Reading)call->def->variant, *out, text_from(text, found + needle.size), &scratch);
        else
            column_append_defaults(*out, 1);
    }
    return true;
}

static bool bind_simple(const Planning *planning, Call *call, Error *err) {
    static const TypeKind results[] = {
        [READ_HAS] = TYPE_UINT8,  [READ_UINT] = TYPE_UINT64,   [READ_INT] = TYPE_INT64, [READ_FLOAT] = TYPE_FLOAT64,
        [READ_BOOL] = TYPE_UINT8, [READ_STRING] = TYPE_STRING, [READ_RAW] = TYPE_STRING};
    Str key;
    call->result = type_of(results[call->def->variant]);
    return call_expect(call, 0, type_is_text(call->arg_types[0]), "a string", err) &&
           call_constant_string(call, 1, &key, err);
}

/* clang-format off */
#define SIMPLE(suffix, reading, description, value, answer)                                      \
    {.name = "simpleJSON" suffix, .aliases = {"visitParam" suffix}, .args_min = 2, .args_max = 2, \
     .bind = bind_simple, .run = run_simple, .variant = reading, .doc = description,              \
     .example = {"simpleJSON" suffix "('{\"k\":" value "}', 'k')", answer}}

const FunctionDef json_simple_functions[] = {
    SIMPLE("Has", READ_HAS, "Whether a key occurs at any depth of JSON written without spaces.", "null", "1"),
    SIMPLE("ExtractUInt", READ_UINT, "The digits after the first occurrence of a key, as a UInt64.", "\"12px\"", "12"),
    SIMPLE("ExtractInt", READ_INT, "The digits after the first occurrence of a key, as an Int64.", "-7", "-7"),
    SIMPLE("ExtractFloat", READ_FLOAT, "The number after the first occurrence of a key.", "2.5e1", "25"),
    SIMPLE("ExtractBool", READ_BOOL, "Whether true follows the first occurrence of a key.", "true", "1"),
    SIMPLE("ExtractString", READ_STRING, "The string after the first occurrence of a key.", "\"hi\"", "hi"),
    SIMPLE("ExtractRaw", READ_RAW, "The text of the value after the first occurrence of a key.", "[1,2]", "[1,2]"),
    {0},
};
/* clang-format on */
