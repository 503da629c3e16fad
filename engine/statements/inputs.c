/* Finds what a definition reads from its syntax alone, so it works before the definition can be planned. */
#include "engine/statements/definition.h"

typedef struct Search {
    const char *database; /* Of the definition; NULL for a function. */
    Arena *arena;
    VisitInput visit;
    void *context;
} Search;

static void report(const Search *search, AstObjectKind kind, const char *database, const char *name) {
    if (name) search->visit(search->context, kind, database, name);
}

static void search_table(void *search, AstTableName *table) {
    report(search, AST_OBJECT_TABLE, table->database, table->name);
}

static bool search_expr(void *context, AstExpr *expr) {
    const Search *search = context;
    if (expr->kind != AST_CALL) return true;
    report(search, AST_OBJECT_FUNCTION, NULL, expr->name);
    const AstExpr *set = call_set_name(expr);
    if (set && search->database)
        report(search, AST_OBJECT_TABLE, set->parts.count > 1 ? set->parts.items[0] : search->database,
               set->parts.items[set->parts.count - 1]);
    const char *dictionary = call_dictionary_name(expr), *dot = dictionary ? strchr(dictionary, '.') : NULL;
    if (dot)
        report(search, AST_OBJECT_DICTIONARY, arena_text(search->arena, (Str){dictionary, (size_t)(dot - dictionary)}),
               dot + 1);
    else
        report(search, AST_OBJECT_DICTIONARY, "default", dictionary);
    return true;
}

static const char *source_option(const AstCreate *create, const char *name, const char *otherwise) {
    const AstSetting *option = ast_find_setting(&create->source.values, name);
    return option && option->value.kind == LITERAL_STRING ? option->value.text.data : otherwise;
}

void definition_visit_inputs(const AstCreate *create, Arena *arena, VisitInput visit, void *context) {
    Search search = {create->name.database, arena, visit, context};
    report(&search, AST_OBJECT_TABLE, source_option(create, "DB", search.database),
           source_option(create, "TABLE", NULL));
    ast_visit_create(create, &(AstVisitor){.expr = search_expr, .table = search_table, .context = &search});
}
