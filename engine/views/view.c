#include "engine/views/view.h"

#include "engine/functions/cast.h"
#include "engine/outbox/queue.h"

static bool is_writable(const TableColumn *column) {
    return column->default_kind == AST_DEFAULT_NONE || column->default_kind == AST_DEFAULT_VALUE;
}

static bool refuse_column(const Object *target, const Field *field, Error *err) {
    Suggestion suggestion = {.wanted = field->name};
    VEC_EACH (column, &target->table->declared) suggestion_offer(&suggestion, column->name);
    error_set(err, ERR_THERE_IS_NO_COLUMN, "%s has no column %s to take the view's",
              excerpt(str_from(target->name)).text, excerpt(str_from(field->name)).text);
    error_set_hint(err, "give it the name of a column there, with AS");
    return WITH_SUGGESTION(err, &suggestion);
}

/* By name; a column without a namesake goes by position, if the counts agree and the type there is the same. */
static bool bind_columns(const Object *target, const Schema *result, size_t *columns, Error *err) {
    const Table *table = target->table;
    AUTO(vec) IndexList writable = {0};
    for (size_t i = 0; i < table->declared_count; i++)
        if (is_writable(&table->columns.items[i])) VEC_PUSH(&writable, i);
    AUTO(memory) bool *is_taken = NEW_ZEROED_ARRAY(bool, table->declared_count);
    for (size_t i = 0; i < result->count; i++) {
        const Field *field = &result->items[i];
        size_t column = columns[i] = schema_find(&table->declared, field->name);
        if (column == NOT_FOUND) continue;
        if (is_taken[column] || !table->columns.items[column].stored_name)
            return FAIL(err, ERR_ILLEGAL_COLUMN, "the view gives column %s twice, or it is an ALIAS",
                        excerpt(str_from(field->name)).text);
        is_taken[column] = true;
        TRY(cast_check(field->type, table->declared.items[column].type, err) ||
            WITH_CONTEXT(err, "column %s", excerpt(str_from(field->name)).text));
    }
    for (size_t i = 0; i < result->count; i++) {
        if (columns[i] != NOT_FOUND) continue;
        if (result->count != writable.count) return refuse_column(target, &result->items[i], err);
        columns[i] = writable.items[i];
        const Type *given = result->items[i].type, *wanted = table->declared.items[columns[i]].type;
        bool is_same = given->plain == wanted->plain && given->nullable == wanted->nullable;
        if (given->kind == TYPE_STATE && wanted->kind == TYPE_STATE)
            is_same = aggregate_states_match(given->aggregate, wanted->aggregate);
        if (is_taken[columns[i]] || !is_same) return refuse_column(target, &result->items[i], err);
    }
    return true;
}

static const Object *object_of(const Catalog *catalog, const char *database, const char *name) {
    const Object *object = catalog_object(catalog, database, name);
    const AstTableName *to = object ? &object->create->to : NULL;
    return to && to->name ? catalog_object(catalog, to->database, to->name) : object;
}

static bool plan_fed_query(const Object *object, View *view, Error *err) {
    TRY(query_plan_fed(&object->planning, object->create->query, &view->query, err));
    const Relation *relation = query_fed_relation(view->query);
    view->source =
        relation && relation->database ? object_of(object->planning.catalog, relation->database, relation->name) : NULL;
    if (view->source && object_is_outbox(view->source))
        return FAIL(err, ERR_QUERY_IS_NOT_SUPPORTED_IN_MATERIALIZED_VIEW, "messages in the outbox reach no view");
    if (view->source && view->source->table) return true;
    error_set(err, ERR_QUERY_IS_NOT_SUPPORTED_IN_MATERIALIZED_VIEW, "a materialized view must select from a table");
    return WITH_HINT(err, "REFRESH EVERY runs any query on a timer");
}

bool view_plan(const Object *object, const Engine *engine, const View **out, Error *err) {
    const AstCreate *create = object->create;
    View *view = ARENA_NEW(object->planning.arena, View);
    TRY(object_storage(object, &view->target, err));
    if (view->target->source) TRY(messages_check_table(view->target, engine, err));
    TRY(object_check_insertable(view->target, err));
    if (create->refresh.kind == AST_REFRESH_NONE)
        TRY(plan_fed_query(object, view, err));
    else
        TRY(query_plan(&object->planning, create->query, &view->query, err));
    const Schema *result = query_schema(view->query);
    size_t *columns = ARENA_ARRAY(object->planning.arena, size_t, result->count);
    TRY(bind_columns(view->target, result, columns, err) || WITH_POSITION(err, create->query->position));
    view->columns = columns;
    *out = view;
    return true;
}

const Object *view_find_source(const Object *object) {
    AstRefreshKind kind = object->create->refresh.kind;
    const AstQuery *query = kind == AST_REFRESH_NONE || kind == AST_REFRESH_CONTINUOUSLY ? object->create->query : NULL;
    for (size_t depth = 0; query && depth < AST_DEPTH_MAX; depth++) {
        while (query->operands.count) query = query->operands.items[0];
        const AstTable *from = query->from;
        const AstQuery *inner = from ? from->subquery : NULL;
        if (from && from->table.name && !from->table.database)
            VEC_EACH (named, &object->create->query->with_queries)
                inner = strcmp(named->name, from->table.name) ? inner : named->query;
        if (from && from->table.name && !inner)
            return object_of(object->planning.catalog, from->table.database ? from->table.database : object->database,
                             from->table.name);
        query = inner;
    }
    return NULL;
}
