#include "engine/statements/run.h"

#include "engine/catalog/build.h"

#include <glib.h>

int64_t run_elapsed_ns(const Run *run) { return g_get_monotonic_time() * 1000 - run->started_ns; }

bool require_database(const Catalog *catalog, const char *name, const Object **out, Error *err) {
    *out = catalog_database(catalog, name);
    return catalog_require_database(catalog, name, err);
}

bool require_object(const Planning *planning, const AstTableName *name, const Object **out, Error *err) {
    return catalog_require(planning->catalog, database_of(planning, name), name->name, out, err) ||
           WITH_POSITION(err, name->position);
}

bool require_storage(const Planning *planning, const AstTableName *name, const Object **out, Error *err) {
    const Object *object;
    TRY(require_object(planning, name, &object, err));
    return object_storage(object, out, err) || WITH_POSITION(err, name->position);
}

const Object *find_object(const Planning *planning, AstObjectKind kind, const AstTableName *name) {
    if (kind == AST_OBJECT_DATABASE) return catalog_database(planning->catalog, name->name);
    if (kind == AST_OBJECT_FUNCTION) return catalog_function(planning->catalog, name->name);
    return catalog_object(planning->catalog, database_of(planning, name), name->name);
}

const char *kind_noun(AstObjectKind kind) {
    static const char *const nouns[] = {[AST_OBJECT_TABLE] = "table",
                                        [AST_OBJECT_VIEW] = "view",
                                        [AST_OBJECT_MATERIALIZED_VIEW] = "materialized view",
                                        [AST_OBJECT_DICTIONARY] = "dictionary",
                                        [AST_OBJECT_FUNCTION] = "function",
                                        [AST_OBJECT_DATABASE] = "database"};
    return nouns[kind];
}

bool evaluate_constant(const Planning *planning, const Exec *exec, const AstExpr *ast, Column **out, Error *err) {
    const Expr *expr;
    TRY(expr_bind(planning, ast, &(Schema){0}, &expr, err));
    AUTO(batch) Batch *one_row = batch_new(0, 1);
    AUTO(column) Column *value = NULL;
    TRY(expr_eval(expr, exec, one_row, &value, err));
    *out = column_flatten(value);
    return true;
}
