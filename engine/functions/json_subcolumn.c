/* getSubcolumn(json, 'a.b' [, 'Type']), which is what `json.a.b` means.
 *
 * ClickHouse gives a Dynamic value, whose type varies by row. Here it is that value's text, as Nullable(String), which
 * prints the same. With a type, it is what CAST makes of the Dynamic value: a missing path gives the default. */
#include "engine/functions/function.h"
#include "engine/json/extract.h"
#include "engine/json/scanner.h"
#include "engine/types/parse.h"
#include "engine/types/print.h"

/* In the normal form a key can occur twice: once for a value, and once for an object. Only values have paths. */
static bool find_leaf(Str value, Str path, Buffer *scratch, Str *out) {
    for (const char *dot = path.data; dot;) {
        dot = memchr(path.data, '.', path.size);
        Str name = dot ? str_slice(path, 0, (size_t)(dot - path.data)) : path;
        JsonItems items = json_items(value);
        do TRY(json_next(&items));
        while ((json_kind(items.value) == JSON_OBJECT) != (dot != NULL) ||
               !str_equal(json_string(items.key, scratch), name));
        value = items.value;
        if (dot) path = str_slice(path, name.size + 1, path.size);
    }
    *out = value;
    return true;
}

/* As SQL prints an array. */
static void print_item(Extractor *extractor, Str value) {
    Buffer *out = &extractor->text;
    size_t count = 0;
    switch (json_kind(value)) {
    case JSON_NULL: buffer_append_text(out, "NULL"); break;
    case JSON_STRING: print_quoted(out, json_string(value, &extractor->scratch)); break;
    case JSON_OBJECT: print_quoted(out, value); break;
    case JSON_ARRAY:
        buffer_append_char(out, '[');
        for (JsonItems items = json_items(value); json_next(&items); print_item(extractor, items.value))
            if (count++) buffer_append_char(out, ',');
        buffer_append_char(out, ']');
        break;
    default: buffer_append_str(out, value);
    }
}

static Str text_of(Extractor *extractor, Str value) {
    if (json_kind(value) == JSON_STRING) return json_string(value, &extractor->scratch);
    if (json_kind(value) != JSON_ARRAY) return value;
    extractor->text.size = 0;
    print_item(extractor, value);
    return buffer_str(&extractor->text);
}

/* Converts as CAST would from the value's own type. */
static bool append_cast(Extractor *extractor, Column *out, Str value, Error *err) {
    JsonKind kind = json_kind(value);
    if (type_is_number(out->type) && (kind == JSON_NUMBER || kind == JSON_BOOL) && extract_value(extractor, out, value))
        return true;
    return parse_value(out, text_of(extractor, value), PARSE_CAST, extractor->zone, err);
}

static bool run_subcolumn(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(extractor) Extractor extractor = {.zone = call->zone};
    AUTO(column) Column *result = column_new(call->result);
    Str path = arg_string(args[1], 0);
    for (size_t row = 0; row < rows; row++) {
        Str value;
        if (column_is_null(args[0].column, row & args[0].mask) ||
            !extractor_open(&extractor, args[0].column, row & args[0].mask, &value) ||
            !find_leaf(value, path, &extractor.scratch, &value))
            column_append_defaults(result, 1);
        else if (!append_cast(&extractor, result, value, err))
            return WITH_CONTEXT(err, "the JSON path %s", excerpt(path).text);
    }
    *out = TAKE(result);
    return true;
}

static bool bind_subcolumn(const Planning *planning, Call *call, Error *err) {
    Str text;
    TRY(call_expect(call, 0, call->arg_types[0]->kind == TYPE_JSON, "JSON", err));
    TRY(call_constant_string(call, 1, &text, err));
    call->result = type_nullable(type_of(TYPE_STRING));
    return call->arg_count == 2 || (call_constant_string(call, 2, &text, err) && type_parse(text, &call->result, err));
}

/* clang-format off */
const FunctionDef json_subcolumn_functions[] = {
    {.name = "getSubcolumn", .args_min = 2, .args_max = 3, .flags = FUNCTION_SEES_NULLS,
     .bind = bind_subcolumn, .run = run_subcolumn,
     .doc = "The value at a dotted path of a JSON column, as text or as the type named last. Also written json.a.b.",
     .example = {"getSubcolumn('{\"a\":{\"b\":7}}'::JSON, 'a.b')", "7"}},
    {0},
};
/* clang-format on */
