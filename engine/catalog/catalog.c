/* Finding things in a catalog. */
#include "engine/catalog/build.h"

#include <glib.h>

Catalog *catalog_retain(const Catalog *catalog) {
    ref_retain(&((Catalog *)catalog)->refs);
    return (Catalog *)catalog;
}

void catalog_release(Catalog **catalog) {
    Catalog *dying = TAKE(*catalog);
    if (!dying || !ref_drop(&dying->refs)) return;
    g_hash_table_unref(dying->by_name);
    arena_release(&dying->arena);
    memory_free(dying);
}

/* Databases and functions share no names with anything else, because these stand in for their database. */
static const char among_databases[] = "", among_functions[] = "\n";

static guint hash_name(const void *name) {
    return g_str_hash(((const AstTableName *)name)->database) * 31 + g_str_hash(((const AstTableName *)name)->name);
}

static gboolean is_same_name(const void *a, const void *b) {
    const AstTableName *first = a, *second = b;
    return !strcmp(first->database, second->database) && !strcmp(first->name, second->name);
}

Catalog *catalog_new(void) {
    Catalog *catalog = NEW(Catalog);
    *catalog = (Catalog){.refs = 1, .arena = arena_new(), .by_name = g_hash_table_new(hash_name, is_same_name)};
    return catalog;
}

const Object *catalog_add(Catalog *catalog, Object *object) {
    AstObjectKind kind = object->create->kind;
    AstTableName name = {kind == AST_OBJECT_DATABASE   ? among_databases
                         : kind == AST_OBJECT_FUNCTION ? among_functions
                                                       : object->database,
                         object->name};
    const Object *namesake = g_hash_table_lookup(catalog->by_name, &name);
    if (namesake) return namesake;
    g_hash_table_insert(catalog->by_name, arena_copy(catalog->arena, &name, sizeof name), object);
    object->index = catalog->objects.count;
    ARENA_PUSH(catalog->arena, &catalog->objects, object);
    return NULL;
}

const Object *catalog_by_id(const Catalog *catalog, uint64_t id) {
    size_t low = 0, high = catalog->objects.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const Object *object = catalog->objects.items[middle];
        if (object->definition.id == id) return object;
        if (object->definition.id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static const Object *find(const Catalog *catalog, const char *database, const char *name) {
    return g_hash_table_lookup(catalog->by_name, &(AstTableName){database, name});
}

const Object *catalog_database(const Catalog *catalog, const char *name) {
    return find(catalog, among_databases, name);
}
const Object *catalog_function(const Catalog *catalog, const char *name) {
    return find(catalog, among_functions, name);
}

const Object *catalog_object(const Catalog *catalog, const char *database, const char *name) {
    const Object *object = find(catalog, database, name);
    return object && object->database ? object : NULL;
}

const AstExpr *catalog_find_function(const Catalog *catalog, const char *name) {
    const Object *function = catalog ? catalog_function(catalog, name) : NULL;
    return function ? function->create->lambda : NULL;
}

bool catalog_require_database(const Catalog *catalog, const char *name, Error *err) {
    if (catalog_database(catalog, name)) return true;
    Suggestion suggestion = {.wanted = name};
    VEC_EACH (object, &catalog->objects) {
        if ((*object)->create->kind == AST_OBJECT_DATABASE) suggestion_offer(&suggestion, (*object)->name);
    }
    error_set(err, ERR_UNKNOWN_DATABASE, "there is no database %s", excerpt(str_from(name)).text);
    return WITH_SUGGESTION(err, &suggestion);
}

bool catalog_require(const Catalog *catalog, const char *database, const char *name, const Object **out, Error *err) {
    *out = catalog_object(catalog, database, name);
    if (*out && !(*out)->definition.detached) return true;
    TRY(catalog_require_database(catalog, database, err));
    error_set(err, ERR_UNKNOWN_TABLE, "there is no table %s in the database %s", excerpt(str_from(name)).text,
              excerpt(str_from(database)).text);
    if (*out) return WITH_HINT(err, "it is detached; ATTACH TABLE brings it back");
    Suggestion suggestion = {.wanted = name};
    VEC_EACH (other, &catalog->objects) {
        const char *home = (*other)->database;
        if (home && !strcmp(home, database)) suggestion_offer(&suggestion, (*other)->name);
        if (home && !strcmp((*other)->name, name)) error_set_hint(err, "there is one in the database '%s'", home);
    }
    for (size_t i = 0; !strcmp(database, "system") && system_relation_at(i); i++)
        suggestion_offer(&suggestion, system_relation_at(i)->name);
    return WITH_SUGGESTION(err, &suggestion);
}

bool object_storage(const Object *object, const Object **out, Error *err) {
    const AstTableName *to = &object->create->to;
    *out = object;
    if (to->name)
        TRY(catalog_require(object->planning.catalog, to->database, to->name, out, err) ||
            WITH_POSITION(err, to->position));
    return (*out)->table || FAIL(err, ERR_NOT_IMPLEMENTED, "%s is not a table, so it has no rows of its own",
                                 excerpt(str_from((*out)->name)).text);
}

bool object_check_writable(const Object *object, Error *err) {
    return !object->follower ||
           FAIL(err, ERR_NOT_IMPLEMENTED, "the rows of %s follow from other tables; change those instead",
                excerpt(str_from(object->name)).text);
}

bool object_check_insertable(const Object *object, Error *err) {
    if (object->definition.id != OUTBOX_ID) return object_check_writable(object, err);
    return FAIL(err, ERR_QUERY_NOT_ALLOWED, "messages enter system.outbox only through a Kafka table");
}

bool catalog_find_relation(const Catalog *catalog, const char *database, const char *name, const Relation **out,
                           Error *err) {
    for (size_t i = 0; !strcmp(database, "system") && (*out = system_relation_at(i)); i++)
        if (!strcmp((*out)->name, name)) return true;
    const Object *object;
    TRY(catalog_require(catalog, database, name, &object, err));
    if (object->create->to.name) TRY(object_storage(object, &object, err));
    *out = &object->relation;
    return object->relation.name ||
           FAIL(err, ERR_NOT_IMPLEMENTED, "a table's definition cannot read %s, which was created after it",
                excerpt(str_from(name)).text);
}
