/* Statements on whole objects: CREATE, DROP, DETACH, ATTACH, RENAME, EXCHANGE, TRUNCATE and OPTIMIZE. */
#include "engine/catalog/change_state.h"
#include "engine/outbox/queue.h"
#include "engine/statements/definition.h"
#include "engine/switches.h"

#include <inttypes.h>

static bool fail_exists(const Object *object, int64_t position, Error *err) {
    AstObjectKind kind = object->create->kind;
    ErrorCode code = kind == AST_OBJECT_DATABASE     ? ERR_DATABASE_ALREADY_EXISTS
                     : kind == AST_OBJECT_FUNCTION   ? ERR_FUNCTION_ALREADY_EXISTS
                     : kind == AST_OBJECT_DICTIONARY ? ERR_DICTIONARY_ALREADY_EXISTS
                                                     : ERR_TABLE_ALREADY_EXISTS;
    return FAIL_AT(err, position, code, "the %s %s already exists%s", kind_noun(kind),
                   excerpt(str_from(object->name)).text, object->definition.detached ? ", and is detached" : "");
}

static bool check_new_name(const Planning *planning, const AstTableName *name, Error *err) {
    const Object *database;
    if (!name->database) return true;
    TRY(require_database(planning->catalog, name->database, &database, err) || WITH_POSITION(err, name->position));
    return database->definition.id != SYSTEM_DATABASE_ID ||
           FAIL_AT(err, name->position, ERR_QUERY_NOT_ALLOWED, "nothing can be added to the database 'system'");
}

/* The new table is filled under a passing name, because its SELECT may read the table that it replaces. */
static bool replace_filled(const Planning *planning, Change *change, const AstCreate *create, const Object *old,
                           Filling filling, Error *err) {
    AstCreate passing = *create;
    passing.name.name = arena_printf(planning->arena, ".replacing.%" PRIu64, old->definition.id);
    uint64_t id = change_define(change, &passing, (DefineOptions){.settings = planning->settings});
    TRY(change_rebuild(change, NULL, err) && definition_fill(planning, change, id, filling, err));
    change_drop(change, old->definition.id);
    change_define(change, create, (DefineOptions){.id = id});
    return change_rebuild(change, NULL, err);
}

bool run_create(Run *run, const Planning *planning, Change *change, Error *err) {
    AstCreate *create = run->statement->create;
    definition_qualify(planning, create);
    TRY(check_new_name(planning, &create->name, err));
    const Object *old = find_object(planning, create->kind, &create->name);
    if (old && create->if_not_exists) return true;
    if (old && (!create->or_replace || create->kind == AST_OBJECT_DATABASE || old->definition.detached))
        return fail_exists(old, create->name.position, err);
    if (old) TRY(definition_check_editable(old, err));

    Filling filling = definition_filling(create);
    TRY(definition_complete(planning, create, err));
    if (old && filling.query) return replace_filled(planning, change, create, old, filling, err);
    if (old) change_drop(change, old->definition.id);
    uint64_t id = change_define(change, create, (DefineOptions){.settings = planning->settings});
    return change_rebuild(change, NULL, err) && definition_fill(planning, change, id, filling, err);
}

/* As in ClickHouse, TABLE also names a view, and VIEW a materialized one. */
static bool check_kind(const AstStatement *statement, const Object *object, Error *err) {
    AstObjectKind said = statement->object, is = object->create->kind;
    if (said == is || (said == AST_OBJECT_TABLE && is != AST_OBJECT_DICTIONARY) ||
        (said == AST_OBJECT_VIEW && is == AST_OBJECT_MATERIALIZED_VIEW))
        return true;
    return FAIL_AT(err, statement->table.position, ERR_INCORRECT_QUERY, "%s is a %s, not a %s",
                   excerpt(str_from(object->name)).text, kind_noun(is), kind_noun(said));
}

/* *out is NULL if there is none and the statement says IF EXISTS. */
static bool find_subject(const AstStatement *statement, const Planning *planning, const Object **out, Error *err) {
    const AstTableName *name = &statement->table;
    if ((*out = find_object(planning, statement->object, name))) return check_kind(statement, *out, err);
    if (statement->if_exists && statement->kind != AST_ATTACH) return true;
    if (statement->object == AST_OBJECT_DATABASE) return require_database(planning->catalog, name->name, out, err);
    if (statement->object == AST_OBJECT_FUNCTION)
        return FAIL(err, ERR_UNKNOWN_FUNCTION, "CREATE FUNCTION has made none named %s",
                    excerpt(str_from(name->name)).text);
    return require_object(planning, name, out, err);
}

static bool drop_object(Change *change, const Object *object, Error *err) {
    TRY(definition_check_editable(object, err));
    change_drop(change, object->definition.id);
    return true;
}

static bool drop_subject(const AstStatement *statement, const Planning *planning, Change *change, Error *err) {
    const Object *object;
    TRY(find_subject(statement, planning, &object, err));
    if (!object) return true;
    TRY(drop_object(change, object, err));
    if (object->create->kind == AST_OBJECT_DATABASE) {
        VEC_EACH (member, &planning->catalog->objects) {
            const char *database = (*member)->create->name.database;
            if (database && !strcmp(database, object->name)) TRY(drop_object(change, *member, err));
        }
    }
    return change_rebuild(change, NULL, err);
}

bool run_drop(Run *run, const Planning *planning, Change *change, Error *err) {
    AstStatement each = *run->statement;
    TRY(drop_subject(&each, planning, change, err));
    VEC_EACH (name, &each.more_tables) {
        Planning draft = planning_in(planning, change);
        each.table = *name;
        TRY(drop_subject(&each, &draft, change, err));
    }
    return true;
}

static bool set_detached(Change *change, const Object *object, bool detached, Error *err) {
    if (!object->create->name.database || object->definition.id < FIRST_USER_ID)
        return FAIL(err, ERR_NOT_IMPLEMENTED, "only your own tables, views and dictionaries can be detached");
    change_set_detached(change, object->definition.id, detached);
    return change_rebuild(change, NULL, err);
}

bool run_detach(Run *run, const Planning *planning, Change *change, Error *err) {
    const Object *object;
    TRY(find_subject(run->statement, planning, &object, err));
    if (object && !object->definition.detached) return set_detached(change, object, true, err);
    return run->statement->if_exists || require_object(planning, &run->statement->table, &object, err);
}

bool run_attach(Run *run, const Planning *planning, Change *change, Error *err) {
    const Object *object;
    TRY(find_subject(run->statement, planning, &object, err));
    if (object->definition.detached) return set_detached(change, object, false, err);
    return run->statement->if_exists || fail_exists(object, run->statement->table.position, err);
}

static bool give_name(const Planning *planning, Change *change, const AstTableName *from, const AstTableName *to,
                      Error *err) {
    const Object *object;
    TRY(require_object(planning, from, &object, err) && definition_check_editable(object, err));
    AstCreate *create = definition_copy(planning->arena, object);
    create->name = (AstTableName){database_of(planning, to), to->name, to->position};
    TRY(check_new_name(planning, &create->name, err));
    change_define(change, create, (DefineOptions){.id = object->definition.id});
    return true;
}

static bool apply_names(Change *change, Error *err) {
    const Catalog *before = change_catalog(change);
    TRY(change_rebuild(change, NULL, err));
    switches_follow_renames(change->draft, before);
    outbox_follow_renames(change, before);
    return true;
}

bool run_rename(Run *run, const Planning *planning, Change *change, Error *err) {
    if (run->statement->object == AST_OBJECT_DATABASE || run->statement->object == AST_OBJECT_FUNCTION) {
        error_set(err, ERR_NOT_IMPLEMENTED, "renaming a %s is not supported", kind_noun(run->statement->object));
        return WITH_HINT(err, "create a new one; RENAME TABLE moves tables between databases");
    }
    VEC_EACH (rename, &run->statement->renames) {
        Planning draft = planning_in(planning, change);
        TRY(give_name(&draft, change, &rename->from, &rename->to, err));
        const Object *taken = find_object(&draft, AST_OBJECT_TABLE, &rename->to);
        if (taken) return fail_exists(taken, rename->to.position, err);
        TRY(apply_names(change, err));
    }
    return true;
}

bool run_exchange(Run *run, const Planning *planning, Change *change, Error *err) {
    const AstRename *pair = run->statement->renames.items;
    TRY(give_name(planning, change, &pair->from, &pair->to, err));
    TRY(give_name(planning, change, &pair->to, &pair->from, err));
    return apply_names(change, err);
}

bool run_truncate(Run *run, const Planning *planning, Change *change, Error *err) {
    const AstStatement *statement = run->statement;
    if (statement->object == AST_OBJECT_DATABASE || statement->object == AST_OBJECT_FUNCTION)
        return FAIL(err, ERR_NOT_IMPLEMENTED, "truncating a %s is not supported", kind_noun(statement->object));
    if (statement->if_exists && !find_object(planning, AST_OBJECT_TABLE, &statement->table)) return true;
    const Object *table;
    TRY(require_storage(planning, &statement->table, &table, err));
    return table->table->kind == TABLE_NULL || change_delete(change, table, NULL, err);
}

bool run_optimize(Run *run, const Planning *planning, Change *change, Error *err) {
    const Object *table;
    return require_storage(planning, &run->statement->table, &table, err) && change_optimize(change, table, err);
}
