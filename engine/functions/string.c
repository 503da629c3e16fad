/* Sizes of strings, and changes to their letters and order. */
#include "engine/functions/text.h"

#include <glib.h>

/* ---- Sizes ---- */

static bool has_length(const Type *type) { return type_is_text(type) || type->layout == LAYOUT_ARRAY; }

static bool bind_length(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_UINT64);
    return call_expect(call, 0, has_length(call->arg_types[0]), "a string, an array or a map", err);
}

static bool run_length(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    *out = column_new_fixed(call->result, rows);
    uint64_t *restrict lengths = (*out)->data;
    const uint64_t *offsets = args[0].column->offsets;
    for (size_t i = 0; i < rows; i++) lengths[i] = offsets[i + 1] - offsets[i];
    return true;
}

static bool is_all_zeros(Str bytes) {
    return !bytes.size || (!bytes.data[0] && !memcmp(bytes.data, bytes.data + 1, bytes.size - 1));
}

static bool bind_empty(const Planning *planning, Call *call, Error *err) {
    const Type *type = call->arg_types[0];
    bool is_identifier = type->kind == TYPE_UUID || type->kind == TYPE_IPV4 || type->kind == TYPE_IPV6;
    call->result = type_of(TYPE_UINT8);
    return call_expect(call, 0, has_length(type) || is_identifier, "a string, an array, a map, a UUID or an address",
                       err);
}

static bool run_empty(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    *out = column_new_fixed(call->result, rows);
    uint8_t *restrict results = (*out)->data;
    const Column *column = args[0].column;
    const Type *type = call->arg_types[0];
    bool negated = call->def->variant;
    if (type->width)
        for (size_t i = 0; i < rows; i++)
            results[i] = is_all_zeros((Str){column_slot(column, i), type->width}) != negated;
    else if (type->kind == TYPE_FIXED_STRING)
        for (size_t i = 0; i < rows; i++) results[i] = is_all_zeros(column_string(column, i)) != negated;
    else
        for (size_t i = 0; i < rows; i++) results[i] = !column_length(column, i) != negated;
    return true;
}

SIGNATURE(bind_length_utf8, "s", type_of(TYPE_UINT64))
ROW_KERNEL(run_length_utf8) { return yield_integer(out, utf8_length(row_string(row, 0))); }

/* ---- Letter case ---- */

enum { TO_LOWER, TO_UPPER };

static bool bind_same_text(const Planning *planning, Call *call, Error *err) {
    TRY(bind_text_to_text(planning, call, err));
    call->result = call->arg_types[0];
    return true;
}

static Str all_bytes(const Column *strings, size_t rows) { return (Str){strings->data, strings->offsets[rows]}; }

KERNEL void change_ascii_case(Str text, bool to_upper, char *restrict out) {
    if (to_upper)
        for (size_t i = 0; i < text.size; i++) out[i] = ascii_upper(text.data[i]);
    else
        for (size_t i = 0; i < text.size; i++) out[i] = ascii_lower(text.data[i]);
}

static bool run_ascii_case(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    Str bytes = all_bytes(args[0].column, rows);
    Column *results = *out = column_new(call->result);
    column_reserve(results, rows);
    change_ascii_case(bytes, call->def->variant == TO_UPPER, column_begin_string(results, bytes.size));
    memcpy(results->offsets, args[0].column->offsets, (rows + 1) * sizeof(uint64_t));
    results->rows = rows;
    return true;
}

/* NULs and bytes that are not UTF-8 stay as they are. */
static bool append_unicode_case(Row row, Column *out, Error *err) {
    Buffer *changed = row.scratch;
    changed->size = 0;
    for (Str rest = row_string(row, 0); rest.size;) {
        const char *end;
        g_utf8_validate_len(rest.data, rest.size, &end);
        size_t valid = (size_t)(end - rest.data), taken = MIN(valid + 1, rest.size);
        g_autofree char *piece =
            (row_variant(row) == TO_UPPER ? g_utf8_strup : g_utf8_strdown)(rest.data, (gssize)valid);
        buffer_append_text(changed, piece);
        buffer_append_str(changed, str_slice(rest, valid, taken));
        rest = text_from(rest, taken);
    }
    return yield_text(out, buffer_str(changed));
}

static bool run_unicode_case(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out,
                             Error *err) {
    if (text_is_ascii(all_bytes(args[0].column, rows))) return run_ascii_case(call, exec, args, rows, out, err);
    AUTO(buffer) Buffer changed = {0};
    return run_rows(append_unicode_case, (Row){call, args, .scratch = &changed}, rows, out, err);
}

ROW_KERNEL(run_initcap) {
    Str text = row_string(row, 0);
    char *to = column_begin_string(out, text.size);
    for (size_t i = 0; i < text.size; i++)
        to[i] = i && g_ascii_isalnum(text.data[i - 1]) ? ascii_lower(text.data[i]) : ascii_upper(text.data[i]);
    return yield_written(out, text.size);
}

/* ---- Order ---- */

ROW_KERNEL(run_reverse) {
    Str text = row_string(row, 0);
    char *to = column_begin_string(out, text.size);
    for (size_t i = 0; i < text.size; i++) to[i] = text.data[text.size - 1 - i];
    return yield_written(out, text.size);
}

static bool bind_reverse(const Planning *planning, Call *call, Error *err) {
    if (call->arg_types[0]->kind == TYPE_ARRAY) return call_delegate(planning, call, "arrayReverse", err);
    call->result = call->arg_types[0];
    return call_expect(call, 0, type_is_text(call->result), "a string or an array", err);
}

ROW_KERNEL(run_reverse_utf8) {
    Str text = row_string(row, 0);
    char *to = column_begin_string(out, text.size);
    for (size_t begin = 0, end = 0; begin < text.size; begin = end) {
        while (++end < text.size && utf8_continues(text.data[end])) continue;
        memcpy(to + text.size - end, text.data + begin, end - begin);
    }
    return yield_written(out, text.size);
}

/* ---- Bytes and code points ---- */

ROW_KERNEL(run_is_valid_utf8) {
    Str text = row_string(row, 0);
    return yield_integer(out, utf8_valid_bytes(text) == text.size);
}

ROW_KERNEL(run_to_valid_utf8) {
    const Str replacement = STR("\xef\xbf\xbd");
    Str rest = row_string(row, 0);
    char *start = column_begin_string(out, rest.size * replacement.size), *to = start;
    while (rest.size) {
        size_t valid = utf8_valid_bytes(rest);
        to = mempcpy(to, rest.data, valid);
        if (valid == rest.size) break;
        if (valid || to == start) to = mempcpy(to, replacement.data, replacement.size);
        rest = text_from(rest, valid + 1);
    }
    return yield_written(out, (size_t)(to - start));
}

SIGNATURE(bind_ascii, "s", type_of(TYPE_INT32))
ROW_KERNEL(run_ascii) {
    Str text = row_string(row, 0);
    return yield_integer(out, text.size ? (uint8_t)text.data[0] : 0);
}

SIGNATURE(bind_char, "n", type_of(TYPE_STRING))
ROW_KERNEL(run_char) {
    char *to = column_begin_string(out, row.call->arg_count);
    for (size_t i = 0; i < row.call->arg_count; i++) to[i] = (char)arg_integer(row.args[i], row.index);
    return yield_written(out, row.call->arg_count);
}

#define UNARY(function, binder, kernel) .name = function, .args_min = 1, .args_max = 1, .bind = binder, .run = kernel

const FunctionDef string_functions[] = {
    {UNARY("length", bind_length, run_length), .aliases = {"OCTET_LENGTH", "CARDINALITY"}, .flags = FUNCTION_ANY_CASE,
     .doc = "The bytes in a string, or the elements in an array or a map.", .example = {"length('été')", "5"}},
    {UNARY("lengthUTF8", bind_length_utf8, run_length_utf8), .aliases = {"CHAR_LENGTH", "CHARACTER_LENGTH"},
     .flags = FUNCTION_ANY_CASE, .doc = "The code points in a string.", .example = {"lengthUTF8('été')", "3"}},
    {UNARY("empty", bind_empty, run_empty),
     .doc = "Whether a string, an array or a map is empty, or a UUID or an address is zero.",
     .example = {"empty('')", "1"}},
    {UNARY("notEmpty", bind_empty, run_empty), .variant = true, .doc = "The opposite of empty.",
     .example = {"notEmpty([0])", "1"}},
    {UNARY("lower", bind_same_text, run_ascii_case), .aliases = {"lcase"}, .flags = FUNCTION_ANY_CASE,
     .variant = TO_LOWER, .doc = "The string with its ASCII letters in lower case.",
     .example = {"lower('RiFFle')", "riffle"}},
    {UNARY("upper", bind_same_text, run_ascii_case), .aliases = {"ucase"}, .flags = FUNCTION_ANY_CASE,
     .variant = TO_UPPER, .doc = "The string with its ASCII letters in upper case.",
     .example = {"upper('riffle')", "RIFFLE"}},
    {UNARY("lowerUTF8", bind_text_to_text, run_unicode_case), .variant = TO_LOWER,
     .doc = "The string with all its letters in lower case.", .example = {"lowerUTF8('ÉTÉ')", "été"}},
    {UNARY("upperUTF8", bind_text_to_text, run_unicode_case), .variant = TO_UPPER,
     .doc = "The string with all its letters in upper case.", .example = {"upperUTF8('été')", "ÉTÉ"}},
    {UNARY("initcap", bind_same_text, run_initcap), .flags = FUNCTION_ANY_CASE,
     .doc = "The string with each word's first letter in upper case and the rest in lower.",
     .example = {"initcap('new YORK')", "New York"}},
    {UNARY("reverse", bind_reverse, run_reverse), .flags = FUNCTION_ANY_CASE,
     .doc = "A string's bytes, or an array's elements, last first.", .example = {"reverse('abc')", "cba"}},
    {UNARY("reverseUTF8", bind_text_to_text, run_reverse_utf8), .doc = "A string's code points, last first.",
     .example = {"reverseUTF8('né')", "én"}},
    {UNARY("isValidUTF8", bind_text_to_condition, run_is_valid_utf8), .doc = "Whether a string is well-formed UTF-8.",
     .example = {"isValidUTF8(char(255))", "0"}},
    {UNARY("toValidUTF8", bind_text_to_text, run_to_valid_utf8),
     .doc = "The string with U+FFFD for each run of bytes that is not UTF-8.",
     .example = {"hex(toValidUTF8(char(255, 255)))", "EFBFBD"}},
    {UNARY("ascii", bind_ascii, run_ascii), .flags = FUNCTION_ANY_CASE, .doc = "The first byte of a string, or 0.",
     .example = {"ascii('A')", "65"}},
    {.name = "char",
     .args_min = 1,
     .args_max = ARGS_ANY,
     .flags = FUNCTION_ANY_CASE,
     .bind = bind_char,
     .run = run_char,
     .doc = "A string with one byte for each number.",
     .example = {"char(104, 105)", "hi"}},
    {0},
};
