/* JSONExtract and its kin: f(json, key or index...). Broken JSON and a missing value give the result's default. */
#include "engine/functions/function.h"
#include "engine/json/extract.h"
#include "engine/json/scanner.h"
#include "engine/json/write.h"
#include "engine/types/scan.h"

typedef enum Reading {
    READ_HAS,
    READ_LENGTH,
    READ_TYPE,
    READ_KEY,
    READ_INT,
    READ_UINT,
    READ_FLOAT,
    READ_BOOL,
    READ_STRING,
    READ_RAW,
    READ_ARRAY_RAW,
    READ_KEYS,
    READ_PAIRS_RAW,
    /* These take the name of a type last. */
    READ_PAIRS,
    READ_TYPED,
} Reading;

enum { TRAIL_NAMES_MAX = 8 };

static size_t path_end(const Call *call) { return call->arg_count - (call->def->variant >= READ_PAIRS); }

/* An index counts from 1, or back from -1. */
static bool step_by_index(JsonItems *at, Int128 index) {
    if (index < 0) index += (Int128)json_length(at->value) + 1;
    *at = json_items(at->value);
    for (Int128 i = 0; i < index; i++) TRY(json_next(at));
    return index > 0;
}

/* Leaves the value, and its key if it has one, in `at`. */
static bool follow_path(const Call *call, Extractor *extractor, const Arg *args, size_t row, JsonItems *at) {
    JsonTrail *trail = extractor->trail;
    *trail = (JsonTrail){trail->names, .scratch = &extractor->scratch};
    for (size_t i = 1; i < MIN(path_end(call), 1 + TRAIL_NAMES_MAX) && !type_is_integer(args[i].column->type); i++)
        trail->names[trail->count++] = arg_string(args[i], row);
    TRY(extractor_open(extractor, args[0].column, row & args[0].mask, &at->value));
    at->key = trail->key;
    if (trail->followed) {
        const char *end = json_scan_value(&(JsonScanner){.end = at->value.data + at->value.size}, trail->value);
        at->value = (Str){trail->value, (size_t)(end - trail->value)};
    }
    for (size_t i = 1 + trail->followed; i < path_end(call); i++) {
        if (type_is_integer(args[i].column->type)) {
            TRY(step_by_index(at, column_wide_integer(args[i].column, row & args[i].mask)));
            continue;
        }
        Str name = arg_string(args[i], row);
        *at = json_items(at->value);
        do TRY(at->has_keys && json_next(at));
        while (at->key.size < name.size + 2 || !str_equal(json_string(at->key, &extractor->scratch), name));
    }
    return true;
}

/* The values of JSONType's enum. */
static uint8_t type_code(Str value) {
    static const char codes[] = {[JSON_BOOL] = 'b', [JSON_STRING] = '"', [JSON_ARRAY] = '[', [JSON_OBJECT] = '{'};
    uint64_t magnitude;
    if (json_kind(value) != JSON_NUMBER) return (uint8_t)codes[json_kind(value)];
    if (!json_is_integer(value)) return 'd';
    return scan_unsigned(value.data, &magnitude) && magnitude > INT64_MAX ? 'u' : 'i';
}

static bool is_truthy(Str value) {
    if (json_kind(value) != JSON_NUMBER) return value.data[0] == 't';
    return json_is_integer(value) && value.data[value.data[0] == '-'] != '0';
}

static void append_pair(Extractor *extractor, Column *pairs, const JsonItems *member, bool raw) {
    if (raw)
        extract_raw(extractor, pairs->children[1], member->value);
    else if (!extract_value(extractor, pairs->children[1], member->value))
        return;
    column_append_string(pairs->children[0], json_string(member->key, &extractor->scratch));
    column_end_nested(pairs);
}

static bool append_items(Reading reading, Extractor *extractor, Column *out, Str container) {
    if (json_kind(container) != (reading == READ_ARRAY_RAW ? JSON_ARRAY : JSON_OBJECT)) return false;
    for (JsonItems items = json_items(container); json_next(&items);) {
        if (reading == READ_ARRAY_RAW)
            extract_raw(extractor, out->children[0], items.value);
        else if (reading == READ_KEYS)
            column_append_string(out->children[0], json_string(items.key, &extractor->scratch));
        else
            append_pair(extractor, out->children[0], &items, reading == READ_PAIRS_RAW);
    }
    column_end_nested(out);
    return true;
}

static bool append_reading(Reading reading, Extractor *extractor, Column *out, const JsonItems *found) {
    Str value = found->value;
    switch (reading) {
    case READ_HAS: column_append_integer(out, 1); return true;
    case READ_LENGTH: column_append_integer(out, json_length(value)); return true;
    case READ_TYPE: column_append_integer(out, type_code(value)); return true;
    case READ_BOOL: column_append_integer(out, is_truthy(value)); return true;
    case READ_RAW: extract_raw(extractor, out, value); return true;
    case READ_KEY: return found->key.size && extract_value(extractor, out, found->key);
    case READ_INT:
    case READ_UINT:
    case READ_FLOAT: return json_kind(value) != JSON_BOOL && extract_value(extractor, out, value);
    case READ_STRING:
    case READ_TYPED: return extract_value(extractor, out, value);
    default: return append_items(reading, extractor, out, value);
    }
}

static bool run_extract(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    Str names[TRAIL_NAMES_MAX];
    AUTO(extractor) Extractor extractor = {.zone = call->zone, .trail = &(JsonTrail){names}};
    AUTO(column) Column *result = column_new(call->result);
    column_reserve(result, rows);
    for (size_t row = 0; row < rows; row++) {
        JsonItems found;
        if (!follow_path(call, &extractor, args, row, &found) ||
            !append_reading((Reading)call->def->variant, &extractor, result, &found))
            column_append_defaults(result, 1);
        /* One constant document can be repeated in every row. */
        if (arg_is_constant(args[0])) TRY(memory_admit(0, 0, err));
    }
    *out = TAKE(result);
    return true;
}

static const Type *pairs_of(const Type *value) {
    return type_array(type_tuple((const Type *[]){type_of(TYPE_STRING), value}, NULL, 2));
}

static const Type *result_of(Reading reading, const Type *named) {
    const EnumMember kinds[] = {{STR("Null"), 0},     {STR("String"), '"'}, {STR("Array"), '['},  {STR("Bool"), 'b'},
                                {STR("Double"), 'd'}, {STR("Int64"), 'i'},  {STR("UInt64"), 'u'}, {STR("Object"), '{'}};
    switch (reading) {
    case READ_HAS:
    case READ_BOOL: return type_of(TYPE_UINT8);
    case READ_LENGTH:
    case READ_UINT: return type_of(TYPE_UINT64);
    case READ_INT: return type_of(TYPE_INT64);
    case READ_FLOAT: return type_of(TYPE_FLOAT64);
    case READ_TYPE: return type_enum(1, kinds, COUNT_OF(kinds));
    case READ_ARRAY_RAW:
    case READ_KEYS: return type_array(type_of(TYPE_STRING));
    case READ_PAIRS_RAW: return pairs_of(type_of(TYPE_STRING));
    case READ_PAIRS: return pairs_of(named);
    case READ_TYPED: return named;
    default: return type_of(TYPE_STRING);
    }
}

static bool expect_document(const Call *call, Error *err) {
    TypeKind kind = call->arg_types[0]->kind;
    return call_expect(call, 0, kind == TYPE_STRING || kind == TYPE_JSON, "a String or JSON", err);
}

static bool bind_extract(const Planning *planning, Call *call, Error *err) {
    TRY(expect_document(call, err));
    for (size_t i = 1; i < path_end(call); i++) {
        const Type *type = call->arg_types[i];
        TRY(call_expect(call, i, type->kind == TYPE_STRING || type_is_integer(type), "a key or an index", err));
    }
    const Type *named = NULL;
    if (path_end(call) < call->arg_count) {
        Str name;
        TRY(call_constant_string(call, path_end(call), &name, err) && type_parse(name, &named, err));
        TRY(extract_check_type(named, err));
    }
    call->result = result_of((Reading)call->def->variant, named);
    return true;
}

static bool bind_to_json(const Planning *planning, Call *call, Error *err) {
    call->result = type_of(TYPE_STRING);
    call->data = arena_copy(planning->arena, planning->settings, sizeof *planning->settings);
    return true;
}

static bool run_to_json(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    AUTO(buffer) Buffer text = {0};
    *out = column_new(call->result);
    for (size_t row = 0; row < rows; row++) {
        text.size = 0;
        json_write_value(&text, args[0].column, row & args[0].mask, call->data);
        column_append_string(*out, buffer_str(&text));
    }
    return true;
}

/* clang-format off */
#define EXTRACT(function, reading, description, arguments, answer)                                         \
    {.name = function, .args_min = 1 + (reading >= READ_PAIRS), .args_max = ARGS_ANY, .bind = bind_extract, \
     .flags = FUNCTION_NEVER_LOW_CARDINALITY,                                                               \
     .run = run_extract, .variant = reading, .doc = description, .example = {function "(" arguments ")", answer}}

const FunctionDef json_extract_functions[] = {
    {.name = "isValidJSON", .args_min = 1, .args_max = 1, .bind = bind_extract, .run = run_extract, .variant = READ_HAS,
     .flags = FUNCTION_NEVER_LOW_CARDINALITY,
     .doc = "Whether a string is one valid JSON value.", .example = {"isValidJSON('[1,]')", "0"}},
    EXTRACT("JSONHas", READ_HAS, "Whether JSON has a value at a path of keys and indexes.",
            "'{\"a\":[7]}', 'a', 2", "0"),
    EXTRACT("JSONLength", READ_LENGTH, "The number of items in the array or object at a path.",
            "'{\"a\":[7,8]}', 'a'", "2"),
    EXTRACT("JSONType", READ_TYPE, "The kind of value at a path.", "'[1,2.5]', 2", "Double"),
    EXTRACT("JSONKey", READ_KEY, "The key of the member at a path.", "'{\"a\":1,\"b\":2}', -1", "b"),
    EXTRACT("JSONExtractInt", READ_INT, "The value at a path as an Int64, or 0.", "'{\"n\":-4}', 'n'", "-4"),
    EXTRACT("JSONExtractUInt", READ_UINT, "The value at a path as a UInt64, or 0.", "'{\"n\":\"4\"}', 'n'", "4"),
    EXTRACT("JSONExtractFloat", READ_FLOAT, "The value at a path as a Float64, or 0.", "'[0.5]', 1", "0.5"),
    EXTRACT("JSONExtractBool", READ_BOOL, "Whether the value at a path is true or an integer other than 0.",
            "'[true]', 1", "1"),
    EXTRACT("JSONExtractString", READ_STRING, "The string at a path, or the JSON text of another value there.",
            "'{\"a\":{\"b\":\"hi\"}}', 'a', 'b'", "hi"),
    EXTRACT("JSONExtractRaw", READ_RAW, "The JSON text of the value at a path.", "'{\"a\": [1, 2]}', 'a'", "[1,2]"),
    EXTRACT("JSONExtractArrayRaw", READ_ARRAY_RAW, "The JSON text of each element of the array at a path.",
            "'[1,[2]]'", "['1','[2]']"),
    EXTRACT("JSONExtractKeys", READ_KEYS, "The keys of the object at a path.", "'{\"a\":1,\"b\":2}'", "['a','b']"),
    EXTRACT("JSONExtractKeysAndValuesRaw", READ_PAIRS_RAW, "Each key of the object at a path, with its JSON text.",
            "'{\"a\":[1]}'", "[('a','[1]')]"),
    EXTRACT("JSONExtractKeysAndValues", READ_PAIRS,
            "The members of the object at a path that convert to the type named last.",
            "'{\"a\":1,\"b\":\"x\"}', 'Int8'", "[('a',1)]"),
    EXTRACT("JSONExtract", READ_TYPED, "The value at a path as the type named last, or that type's default.",
            "'{\"a\":[1,2]}', 'a', 'Array(UInt8)'", "[1,2]"),
    {.name = "toJSONString", .args_min = 1, .args_max = 1, .bind = bind_to_json, .run = run_to_json,
     .doc = "A value as JSON text.", .example = {"toJSONString(map('a', [1]))", "{\"a\":[1]}"}},
    {0},
};
/* clang-format on */
