/* Editing definitions within a change. */
#include "engine/catalog/change_state.h"
#include "engine/outbox/queue.h"
#include "engine/segments/segments.h"
#include "engine/sql/format.h"
#include "engine/tables/key_index.h"
#include "engine/types/timezone.h"
#include "engine/views/follower.h"

#include <inttypes.h>

static Blueprints *edit_blueprints(Change *change) {
    if (!change->blueprints.count)
        VEC_EACH (object, &change->draft->catalog->objects)
            ARENA_PUSH(change->arena, &change->blueprints, (Blueprint){(*object)->definition});
    return &change->blueprints;
}

static Blueprint *find_blueprint(Change *change, uint64_t id) {
    VEC_EACH (blueprint, edit_blueprints(change)) {
        if (blueprint->definition.id == id) return blueprint;
    }
    UNREACHABLE();
}

static uint64_t take_number(Change *change) {
    const Str key = STR("next id");
    const Note *note = snapshot_note(change->draft, key);
    uint64_t number = note ? reader_varint(&(Reader){note->value}) : FIRST_USER_ID;
    AUTO(buffer) Buffer next = {0};
    buffer_append_varint(&next, number + 1);
    snapshot_set_note(change->draft, key, buffer_str(&next));
    return number;
}

/* A column that is added gets a stored name that no dropped or renamed one can have had. */
static StoredNames name_stored_columns(Change *change, const AstCreate *create, const StoredNames *before,
                                       bool is_new) {
    StoredNames names = {0};
    uint64_t number = 0;
    VEC_EACH (column, &create->columns) {
        if (column->default_kind == AST_DEFAULT_ALIAS) continue;
        const char *name = arena_text(change->arena, str_from(column->name)), *stored = is_new ? name : NULL;
        VEC_EACH (known, before) stored = strcmp(known->column, name) ? stored : known->stored;
        if (!stored && !number) number = take_number(change);
        if (!stored) stored = arena_printf(change->arena, "%s\n%" PRIu64, name, number);
        ARENA_PUSH(change->arena, &names, (StoredName){name, stored});
    }
    return names;
}

uint64_t change_define(Change *change, const AstCreate *create, DefineOptions options) {
    Arena *arena = change->arena;
    uint64_t id = options.id ? options.id : take_number(change);
    Blueprints *blueprints = edit_blueprints(change);
    if (!options.id) ARENA_PUSH(arena, blueprints, (Blueprint){{id}});
    Blueprint *blueprint = find_blueprint(change, id);
    Definition *definition = &blueprint->definition;
    AUTO(buffer) Buffer text = {0};
    format_create(&text, create, FORMAT_ONE_LINE);
    blueprint->written = create;
    definition->text = arena_text(arena, buffer_str(&text));
    definition->file = options.file ? arena_text(arena, str_from(options.file)) : NULL;
    bool stores_own_names = !options.id || id < FIRST_USER_ID; /* A built-in table lists none. */
    definition->stored_names = name_stored_columns(change, create, &definition->stored_names, stores_own_names);
    if (options.settings) {
        const TimeZone *zone = options.settings->zone;
        definition->zone = zone == change->engine->settings.zone ? NULL : timezone_name(zone);
        definition->join_use_nulls = options.settings->join_use_nulls;
    }
    return id;
}

void change_drop(Change *change, uint64_t id) {
    Blueprint *blueprint = find_blueprint(change, id), *end = change->blueprints.items + change->blueprints.count--;
    memmove(blueprint, blueprint + 1, (size_t)(end - blueprint - 1) * sizeof *blueprint);
}

void change_set_detached(Change *change, uint64_t id, bool detached) {
    find_blueprint(change, id)->definition.detached = detached;
}

void change_rename_column(Change *change, uint64_t id, const char *from, const char *to) {
    Definition *definition = &find_blueprint(change, id)->definition;
    StoredNames names = {0};
    VEC_EACH (name, &definition->stored_names) {
        if (strcmp(name->column, from) != 0)
            ARENA_PUSH(change->arena, &names, *name);
        else if (to)
            ARENA_PUSH(change->arena, &names, (StoredName){arena_text(change->arena, str_from(to)), name->stored});
    }
    definition->stored_names = names;
}

static bool build_catalog(Change *change, Catalog **out, uint64_t *culprit, Error *err) {
    BuildOptions options = {change->engine, change->draft->catalog};
    if (catalog_build(&change->blueprints, options, out, culprit, err)) return true;
    options.from_written = true;
    AUTO(catalog) Catalog *unused = NULL;
    Error placed;
    if (!catalog_build(&change->blueprints, options, &unused, culprit, &placed)) *err = placed;
    return false;
}

static bool is_redefined(const Object *before, const Object *after) {
    return strcmp(before->definition.text, after->definition.text) != 0;
}

/* A detached table has no plan to seal its rows with, so that comes first. */
static bool seal_detaching_tables(Change *change, const Catalog *after, Error *err) {
    VEC_EACH (object, &after->objects) {
        const Object *before = catalog_by_id(change->draft->catalog, (*object)->definition.id);
        if (before && before->table && (*object)->definition.detached) TRY(change_seal(change, before, err));
    }
    return true;
}

static bool follows_the_same(const Object *before, const Object *after) {
    if (!before->follows_displaced || !after->follows_displaced)
        return before->follows_displaced == after->follows_displaced;
    return !memcmp(before->followed, after->followed, after->table->columns.count);
}

/* A follower's rows are derived. If they no longer fit its table they go, and the follower makes them again. */
static bool carry_over_derived_rows(Change *change, const Object *before, const Object *after, Error *err) {
    /* While it was detached it had no plan, and its sources may have changed, so the parts themselves are asked. */
    Error ignored;
    bool fits = !before->table || table_check_successor(after->table, before->table, &ignored);
    VEC_EACH (part, &change->draft->data[after->index]->parts)
        fits &= schema_equal(&part->part->schema, &after->table->stored);
    if (fits) return true;
    if (before->readers.count && after->readers.count && change->draft->data[after->index]->parts.count) {
        error_set(err, ERR_NOT_IMPLEMENTED,
                  "its columns would change, and the view %s would not hear of the groups that go",
                  excerpt(str_from(after->readers.items[0]->name)).text);
        return WITH_HINT(err, "drop or detach that view first");
    }
    table_data_release(&change->draft->data[after->index]);
    change->draft->data[after->index] = table_data_new();
    return true;
}

static bool carry_over_rows(Change *change, const Object *before, const Object *after, Error *err) {
    bool keeps_index = after->table && before->table && !is_redefined(before, after) && follows_the_same(before, after);
    if (!keeps_index && change->draft->data[after->index]->key_index)
        key_index_release(&snapshot_edit_data(change->draft, after)->key_index);
    if (before->table && !before->follower && after->follower)
        return FAIL(err, ERR_NOT_IMPLEMENTED,
                    "a table that keeps rows cannot become a continuous view or a Segments table");
    if (after->follower) return carry_over_derived_rows(change, before, after, err);
    if (!before->table || !table_keeps_rows(before->table) || after->definition.detached ||
        !is_redefined(before, after))
        return true;
    if (!after->table) return FAIL(err, ERR_NOT_IMPLEMENTED, "a table that keeps rows cannot become a view");
    TRY(table_check_successor(after->table, before->table, err));
    VEC_EACH (part, &snapshot_edit_data(change->draft, after)->parts) part->ttl_applied_seconds = 0;
    return change_convert_columns(change, after, err);
}

bool change_rebuild(Change *change, uint64_t *culprit, Error *err) {
    if (!change->blueprints.count) return true;
    AUTO(catalog) Catalog *catalog = NULL;
    TRY(build_catalog(change, &catalog, culprit, err));
    TRY(seal_detaching_tables(change, catalog, err) && outbox_keep_routes(change, catalog, err));
    const Catalog *before = change->draft->catalog;
    VEC_EACH (object, &before->objects) TRY(segments_check_departure(*object, catalog, err));
    AUTO(snapshot) Snapshot *outgoing = snapshot_copy(change->draft);
    change->blueprints = (Blueprints){0};
    snapshot_set_catalog(change->draft, catalog);
    change_keep_catalog(change);
    VEC_EACH (object, &catalog->objects) {
        const Object *known = catalog_by_id(before, (*object)->definition.id);
        if ((!known || carry_over_rows(change, known, *object, err)) &&
            segments_inherit(change, outgoing, *object, err))
            continue;
        if (culprit) *culprit = (*object)->definition.id;
        return WITH_CONTEXT(err, "table %s", excerpt(str_from((*object)->name)).text);
    }
    VEC_EACH (object, &catalog->objects) {
        const Object *known = catalog_by_id(before, (*object)->definition.id);
        const Follower *follower = (*object)->follower;
        if (!follower || (known && known->follower && known->follower->plan_hash == follower->plan_hash)) continue;
        change->resyncing = segments_replaced_table(before, *object);
        TRY(follower_rebuild(change, *object, err));
    }
    return true;
}
