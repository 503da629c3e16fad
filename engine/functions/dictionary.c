/* dictGet and its kin. */
#include "engine/tables/dictionary.h"
#include "engine/columns/key_table.h"
#include "engine/functions/cast.h"
#include "engine/functions/function.h"

/* A variant is one of these, or the TypeKind of a dictGetString and the like, with or without GETS_OR_DEFAULT. */
enum { GETS_OR_DEFAULT = 1 << 8, GETS_OR_NULL = 1 << 9, HAS_KEY = 1 << 10, KIND_BITS = GETS_OR_DEFAULT - 1 };

typedef struct Lookup {
    const Dictionary *dictionary;
    size_t key_arg;
    bool key_is_tuple;
    IndexList attributes;
    bool gives_tuple;
} Lookup;

static bool find_dictionary(const Planning *planning, const Call *call, const Dictionary **out, Error *err) {
    Str text;
    TRY(call_constant_string(call, 0, &text, err));
    char *name = arena_text(planning->arena, text), *dot = strchr(name, '.');
    if (dot) *dot = '\0';
    const Object *object =
        planning->catalog ? catalog_object(planning->catalog, dot ? name : planning->database, dot ? dot + 1 : name)
                          : NULL;
    *out = object ? object->dictionary : NULL;
    return *out || FAIL(err, ERR_BAD_ARGUMENTS, "there is no dictionary %s", excerpt(text).text);
}

static bool bind_key(const Call *call, Lookup *lookup, Error *err) {
    const Dictionary *dictionary = lookup->dictionary;
    const Type *key = call->arg_types[lookup->key_arg];
    lookup->key_is_tuple = key->kind == TYPE_TUPLE && dictionary->has_complex_key;
    if ((lookup->key_is_tuple ? key->child_count : 1) != dictionary->keys.count)
        return FAIL(err, ERR_TYPE_MISMATCH, "the dictionary's key has %zu parts, and %s was given",
                    dictionary->keys.count, key->name);
    for (size_t i = 0; i < dictionary->keys.count; i++)
        TRY(cast_check(lookup->key_is_tuple ? key->children[i] : key, dictionary->key_types[i], err));
    return true;
}

static bool bind_attributes(Arena *arena, Call *call, Lookup *lookup, Error *err) {
    const Schema *columns = &lookup->dictionary->columns;
    const Column *names = call->constants[1];
    if (!names) return FAIL(err, ERR_ILLEGAL_COLUMN, "argument 2 of %s must be a constant", call->def->name);
    lookup->gives_tuple = names->type->kind == TYPE_TUPLE;
    size_t count = lookup->gives_tuple ? names->type->child_count : 1;
    const Type **types = ARENA_ARRAY(arena, const Type *, count);
    const char **fields = ARENA_ARRAY(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        const Column *name = lookup->gives_tuple ? names->children[i] : names;
        TRY(call_expect(call, 1, type_is_text(name->type), "a string or a tuple of strings", err));
        Suggestion suggestion = {.wanted = fields[i] = arena_text(arena, column_string(name, 0))};
        size_t column = schema_find(columns, fields[i]);
        if (column == NOT_FOUND) {
            VEC_EACH (field, columns) suggestion_offer(&suggestion, field->name);
            error_set(err, ERR_BAD_ARGUMENTS, "the dictionary has no attribute %s", excerpt(str_from(fields[i])).text);
            return WITH_SUGGESTION(err, &suggestion);
        }
        ARENA_PUSH(arena, &lookup->attributes, column);
        types[i] = type_with_low_cardinality(columns->items[column].type, false);
        if (call->def->variant & GETS_OR_NULL) types[i] = type_nullable(types[i]);
    }
    call->result = lookup->gives_tuple ? type_tuple(types, fields, count) : types[0];
    return true;
}

static bool bind_lookup(const Planning *planning, Call *call, Error *err) {
    intptr_t variant = call->def->variant;
    Lookup *lookup = ARENA_NEW(planning->arena, Lookup);
    call->data = lookup;
    lookup->key_arg = variant & HAS_KEY ? 1 : 2;
    TRY(find_dictionary(planning, call, &lookup->dictionary, err) && bind_key(call, lookup, err));
    call->result = type_of(TYPE_UINT8);
    if (!(variant & HAS_KEY)) TRY(bind_attributes(planning->arena, call, lookup, err));
    if (variant & KIND_BITS && call->result->kind != (variant & KIND_BITS))
        return FAIL(err, ERR_TYPE_MISMATCH, "%s cannot give an attribute of type %s", call->def->name,
                    call->result->name);
    if (variant & GETS_OR_DEFAULT) call->arg_types[3] = call->result;
    if (call->arg_types[lookup->key_arg]->nullable) call->result = type_nullable(call->result);
    return true;
}

/* Each row's place in the contents, which for a missing key is that of the defaults. */
static bool find_rows(const Call *call, const DictionaryContents *contents, const Column *key, uint32_t *places,
                      Error *err) {
    const Lookup *lookup = call->data;
    const Dictionary *dictionary = lookup->dictionary;
    AUTO(batch) Batch *keys = batch_new(dictionary->keys.count, key->rows);
    for (size_t i = 0; i < keys->column_count; i++) {
        const Column *part = lookup->key_is_tuple ? key->children[i] : key;
        const Type *type =
            type_with_nullable(dictionary->key_types[i], part->type->nullable || dictionary->key_types[i]->nullable);
        bool is_plain = !dictionary->has_complex_key || part->type->plain == type->plain;
        TRY(cast_column(part, type, is_plain ? CAST_PLAIN : CAST_ACCURATE, call->zone, &keys->columns[i], err));
    }
    key_table_find(contents->keys, keys->columns, key->rows, places);
    uint32_t missing = (uint32_t)contents->rows->rows - 1;
    for (size_t row = 0; row < key->rows; row++) places[row] = MIN(places[row], missing);
    return true;
}

static Column *get_attributes(const Call *call, const DictionaryContents *contents, const uint32_t *places,
                              const uint8_t *is_missing, size_t rows) {
    const Lookup *lookup = call->data;
    AUTO(batch) Batch *values = batch_new(lookup->attributes.count, rows);
    for (size_t i = 0; i < values->column_count; i++) {
        const Column *attribute = contents->rows->columns[lookup->attributes.items[i]];
        AUTO(column) Column *coded = column_new_dictionary(attribute, rows);
        memcpy(coded->codes, places, rows * sizeof *places);
        if (call->def->variant & GETS_OR_NULL)
            values->columns[i] = column_add_nulls(coded, is_missing);
        else
            values->columns[i] = attribute->rows <= rows && attribute->offsets ? TAKE(coded) : column_flatten(coded);
    }
    return lookup->gives_tuple ? column_new_tuple(call->result, values->columns, rows) : TAKE(values->columns[0]);
}

static Column *whole_column(Arg arg, size_t rows) {
    return arg_is_constant(arg) ? column_new_constant(arg.column, 0, rows) : column_retain(arg.column);
}

static bool run_lookup(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err) {
    const Lookup *lookup = call->data;
    AUTO(dictionary_contents) DictionaryContents *contents = NULL;
    TRY(dictionary_contents(lookup->dictionary, exec, &contents, err));
    AUTO(column) Column *given = whole_column(args[lookup->key_arg], rows);
    AUTO(column) Column *key = column_flatten(given);
    AUTO(memory) uint32_t *places = NEW_ARRAY(uint32_t, rows);
    TRY(find_rows(call, contents, key, places, err));
    AUTO(column) Column *result = column_new_fixed(type_of(TYPE_UINT8), rows);
    uint8_t *flags = result->data;
    bool gives_flags = call->def->variant & HAS_KEY;
    for (size_t row = 0, missing = contents->rows->rows - 1; row < rows; row++)
        flags[row] = (places[row] == missing) ^ gives_flags;
    if (!gives_flags) {
        AUTO(column) Column *is_missing = TAKE(result);
        result = get_attributes(call, contents, places, is_missing->data, rows);
        if (call->def->variant & GETS_OR_DEFAULT) {
            AUTO(selection) Selection gaps = selection_of_nonzero(flags, rows);
            AUTO(column) Column *defaults = whole_column(args[3], rows);
            AUTO(column) Column *fillers = column_gather(defaults, gaps.rows, gaps.count);
            AUTO(column) Column *found = TAKE(result);
            result = column_patch(found, gaps, fillers);
        }
    }
    *out = key->nulls ? column_add_nulls(result, key->nulls) : TAKE(result);
    return true;
}

#define LOOKUP(function, args, lookup_variant, description) \
    {.name = (function),                                    \
     .args_min = (args),                                    \
     .args_max = (args),                                    \
     .flags = FUNCTION_PER_RUN | FUNCTION_SEES_NULLS,       \
     .bind = bind_lookup,                                   \
     .run = run_lookup,                                     \
     .variant = (lookup_variant),                           \
     .doc = (description)}
#define TYPED_LOOKUPS(type, kind)                                                  \
    LOOKUP("dictGet" type, 3, kind, "dictGet, of an attribute of type " type "."), \
        LOOKUP("dictGet" type "OrDefault", 4, (kind) | GETS_OR_DEFAULT,            \
               "dictGetOrDefault, of an attribute of type " type ".")

const FunctionDef dictionary_functions[] = {
    LOOKUP("dictGet", 3, 0, "An attribute of a dictionary by key, or its DEFAULT if the key is missing."),
    LOOKUP("dictGetOrDefault", 4, GETS_OR_DEFAULT, "An attribute of a dictionary by key, or else the last argument."),
    LOOKUP("dictGetOrNull", 3, GETS_OR_NULL, "An attribute of a dictionary by key, or else NULL."),
    LOOKUP("dictHas", 2, HAS_KEY, "Whether a dictionary has a key."),
    TYPED_LOOKUPS("String", TYPE_STRING),
    TYPED_LOOKUPS("UInt8", TYPE_UINT8),
    TYPED_LOOKUPS("UInt16", TYPE_UINT16),
    TYPED_LOOKUPS("UInt32", TYPE_UINT32),
    TYPED_LOOKUPS("UInt64", TYPE_UINT64),
    TYPED_LOOKUPS("Int8", TYPE_INT8),
    TYPED_LOOKUPS("Int16", TYPE_INT16),
    TYPED_LOOKUPS("Int32", TYPE_INT32),
    TYPED_LOOKUPS("Int64", TYPE_INT64),
    TYPED_LOOKUPS("Float32", TYPE_FLOAT32),
    TYPED_LOOKUPS("Float64", TYPE_FLOAT64),
    TYPED_LOOKUPS("Date", TYPE_DATE),
    TYPED_LOOKUPS("DateTime", TYPE_DATETIME),
    TYPED_LOOKUPS("UUID", TYPE_UUID),
    {0},
};
