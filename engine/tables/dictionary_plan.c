/* What CREATE DICTIONARY means. */
#include "engine/catalog/catalog.h"
#include "engine/functions/cast.h"
#include "engine/sql/format.h"
#include "engine/sql/parser.h"
#include "engine/tables/dictionary.h"

/* All of these are held alike: in one hash table. */
static const char *const layouts[] = {"FLAT", "HASHED", "SPARSE_HASHED", "HASHED_ARRAY"};

static bool plan_layout(const AstCreate *create, Dictionary *dictionary, Error *err) {
    if (!create->layout.name) return FAIL(err, ERR_INCORRECT_DICTIONARY_DEFINITION, "a dictionary needs a LAYOUT");
    Str name = str_from(create->layout.name), prefix = STR("COMPLEX_KEY_");
    dictionary->has_complex_key = str_starts_with(name, prefix);
    if (dictionary->has_complex_key) name = str_slice(name, prefix.size, name.size);
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (str_equal(name, str_from(layouts[i]))) return true;
    error_set(err, ERR_UNKNOWN_ELEMENT_IN_CONFIG, "the layout %s is not supported",
              excerpt(str_from(create->layout.name)).text);
    return WITH_HINT(err, "there are FLAT, HASHED and COMPLEX_KEY_HASHED");
}

static bool plan_default(const Planning *planning, const AstColumn *ast, const Type *type, const Column **out,
                         Error *err) {
    AUTO(column) Column *value = ast->default_value ? NULL : column_new_defaults(type, 1);
    if (ast->default_value) {
        const Expr *expr;
        TRY(expr_bind(planning, ast->default_value, &(Schema){0}, &expr, err));
        if (expr->kind != EXPR_CONSTANT)
            return FAIL(err, ERR_BAD_ARGUMENTS, "a dictionary's DEFAULT must be a constant");
        TRY(cast_column(expr->constant, type, CAST_STORE, planning->settings->zone, &value, err));
    }
    *out = column_give_to_arena(column_flatten(value), planning->arena);
    return true;
}

static bool plan_columns(const Object *object, Dictionary *dictionary, Error *err) {
    Arena *arena = object->planning.arena;
    dictionary->defaults = ARENA_ARRAY(arena, const Column *, object->create->columns.count);
    VEC_EACH (ast, &object->create->columns) {
        const Type *type;
        TRY(type_parse(str_from(ast->type ? ast->type : ""), &type, err) || WITH_POSITION(err, ast->position));
        TRY(plan_default(&object->planning, ast, type, &dictionary->defaults[dictionary->columns.count], err) ||
            WITH_POSITION(err, ast->position));
        ARENA_PUSH(arena, &dictionary->columns, (Field){ast->name, type});
    }
    return true;
}

static bool plan_keys(const Object *object, Dictionary *dictionary, Error *err) {
    Arena *arena = object->planning.arena;
    AstExpr *key = object->create->primary_key;
    if (!key) return FAIL(err, ERR_INCORRECT_DICTIONARY_DEFINITION, "a dictionary needs a PRIMARY KEY");
    AstExprList names = ast_is_call(key, "tuple") ? key->args : (AstExprList){&key, 1};
    dictionary->key_types = ARENA_ARRAY(arena, const Type *, names.count);
    for (size_t i = 0; i < names.count; i++) {
        const AstExpr *name = names.items[i];
        size_t column = name->kind == AST_IDENTIFIER ? schema_find(&dictionary->columns, name->name) : NOT_FOUND;
        if (column == NOT_FOUND || type_holds_states(dictionary->columns.items[column].type))
            return FAIL_AT(err, name->position, ERR_INCORRECT_DICTIONARY_DEFINITION,
                           "the PRIMARY KEY must name the dictionary's columns");
        ARENA_PUSH(arena, &dictionary->keys, column);
        dictionary->key_types[i] = type_with_low_cardinality(dictionary->columns.items[column].type, false);
    }
    if (!names.count) return FAIL(err, ERR_INCORRECT_DICTIONARY_DEFINITION, "a dictionary needs a PRIMARY KEY");
    dictionary->has_complex_key |= names.count > 1 || !type_is_integer(dictionary->key_types[0]) ||
                                   dictionary->key_types[0]->layout == LAYOUT_SIGNED;
    if (!dictionary->has_complex_key) dictionary->key_types[0] = type_of(TYPE_UINT64);
    return true;
}

static const char *option(const Object *object, const char *name) {
    const AstSetting *setting = ast_find_setting(&object->create->source.values, name);
    return setting && setting->value.text.size ? arena_text(object->planning.arena, setting->value.text) : NULL;
}

static bool plan_table_source(const Object *object, Dictionary *dictionary, Error *err) {
    const char *host = option(object, "HOST"), *table = option(object, "TABLE"), *database = option(object, "DB");
    if (host && strcmp(host, "localhost") != 0 && strcmp(host, "127.0.0.1") != 0)
        return FAIL(err, ERR_NOT_IMPLEMENTED, "a dictionary cannot read from another server");
    AUTO(buffer) Buffer query = {0};
    if (option(object, "QUERY")) {
        buffer_append_text(&query, option(object, "QUERY"));
    } else if (table) {
        VEC_EACH (field, &dictionary->columns) {
            buffer_append_text(&query, field == dictionary->columns.items ? "SELECT " : ", ");
            format_name(&query, field->name);
        }
        buffer_append_text(&query, " FROM ");
        format_table_name(&query, &(AstTableName){database ? database : object->database, table});
        if (option(object, "WHERE")) buffer_printf(&query, " WHERE %s", option(object, "WHERE"));
    } else {
        return FAIL(err, ERR_BAD_ARGUMENTS, "SOURCE(CLICKHOUSE(...)) needs a TABLE or a QUERY");
    }
    AstQuery *ast;
    Str text = str_from(arena_text(object->planning.arena, buffer_str(&query)));
    if (!parse_query(text, object->planning.arena, &ast, err)) {
        err->position = -1;
        return WITH_CONTEXT(err, "the dictionary's source");
    }
    dictionary->query = ast;
    return true;
}

static bool plan_source(const Object *object, Dictionary *dictionary, Error *err) {
    const char *kind = object->create->source.name ? object->create->source.name : "";
    if (!strcmp(kind, "CLICKHOUSE")) return plan_table_source(object, dictionary, err);
    dictionary->path = option(object, "PATH");
    dictionary->format = option(object, "FORMAT");
    if (!strcmp(kind, "FILE") && dictionary->path && dictionary->format) return true;
    return FAIL(err, ERR_UNKNOWN_ELEMENT_IN_CONFIG,
                "a dictionary's SOURCE must be CLICKHOUSE(TABLE '...'), "
                "CLICKHOUSE(QUERY '...') or FILE(PATH '...' FORMAT '...')");
}

bool dictionary_plan(const Object *object, const Dictionary **out, Error *err) {
    Dictionary *dictionary = ARENA_NEW(object->planning.arena, Dictionary);
    dictionary->object = object;
    TRY(plan_layout(object->create, dictionary, err) && plan_columns(object, dictionary, err));
    TRY(plan_keys(object, dictionary, err) && plan_source(object, dictionary, err));
    *out = dictionary;
    return true;
}
