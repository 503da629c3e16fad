/* Making the catalog agree with the pipeline files, in one change.
 *
 * The statements go in as few waves as possible, because an object that is half-way between two versions of the files
 * may not be valid. A statement waits for a later wave only if its columns must be inferred from other objects, or if
 * it uses one that waits. */
#include "engine/engine_state.h"
#include "engine/segments/segments.h"
#include "engine/sql/format.h"
#include "engine/statements/definition.h"

#include <glib.h>

enum { ENTRIES_MAX = 10000 };

typedef struct Entry {
    const PipelineFile *file;
    int64_t position;
    AstCreate *create;
    Filling filling;
    VEC(struct Entry *) uses;
    size_t wave;
    uint64_t id; /* Once it has been defined. */
    bool is_new;
} Entry;

typedef struct Pipeline {
    Planning planning;
    Change *change;
    VEC(Entry) entries;
    GHashTable *by_key;
    Entry *current; /* The one whose uses are being found. */
} Pipeline;

static void pipeline_release(Pipeline *pipeline) {
    change_release(&pipeline->change);
    g_hash_table_destroy(pipeline->by_key);
}

static bool locate(const Entry *entry, Error *err) {
    error_set_position(err, entry->position);
    error_locate(err, entry->file->path, entry->file->text);
    return false;
}

/* ---- Reading the files ---- */

/* Databases, functions and everything else each have names of their own. */
static char *key_of(Arena *arena, AstObjectKind kind, const char *database, const char *name) {
    if (database) return arena_printf(arena, "%zu %s %s", strlen(database), database, name);
    return arena_printf(arena, "%s %s", kind_noun(kind), name);
}

static Entry *find_entry(const Pipeline *pipeline, AstObjectKind kind, const char *database, const char *name) {
    return g_hash_table_lookup(pipeline->by_key, key_of(pipeline->planning.arena, kind, database, name));
}

static bool read_file(Pipeline *pipeline, const PipelineFile *file, Error *err) {
    Arena *arena = pipeline->planning.arena;
    for (Script script = {file->text};;) {
        AstStatement *statement;
        TRY(memory_admit(0, 0, err) && parse_statement(&script, arena, &statement, err));
        if (!statement) return true;
        if (statement->kind != AST_CREATE) {
            error_set(err, ERR_QUERY_NOT_ALLOWED, "a pipeline file holds only CREATE statements");
            error_set_position(err, statement->position);
            return WITH_HINT(err, "run anything else with `riffle sql`");
        }
        if (pipeline->entries.count == ENTRIES_MAX)
            return FAIL_AT(err, statement->position, ERR_TOO_BIG_AST, "the files have over %d statements", ENTRIES_MAX);
        definition_qualify(&pipeline->planning, statement->create);
        ARENA_PUSH(arena, &pipeline->entries,
                   (Entry){file, statement->position, statement->create, definition_filling(statement->create)});
    }
}

static bool index_entries(Pipeline *pipeline, Error *err) {
    VEC_EACH (entry, &pipeline->entries) {
        const AstCreate *create = entry->create;
        const Entry *first = find_entry(pipeline, create->kind, create->name.database, create->name.name);
        if (first && create->kind != AST_OBJECT_DATABASE) {
            error_set(err, create->kind == AST_OBJECT_FUNCTION ? ERR_FUNCTION_ALREADY_EXISTS : ERR_TABLE_ALREADY_EXISTS,
                      "%s is also defined in %s", excerpt(str_from(create->name.name)).text, first->file->path);
            return locate(entry, err);
        }
        if (first) continue; /* Each file may create the database that it uses. */
        char *key = key_of(pipeline->planning.arena, create->kind, create->name.database, create->name.name);
        g_hash_table_insert(pipeline->by_key, key, entry);
    }
    return true;
}

/* ---- Waves ---- */

static void note_use(void *context, AstObjectKind kind, const char *database, const char *name) {
    Pipeline *pipeline = context;
    Entry *used = name ? find_entry(pipeline, kind, database, name) : NULL;
    if (used && used != pipeline->current) ARENA_PUSH(pipeline->planning.arena, &pipeline->current->uses, used);
}

static void find_uses(Pipeline *pipeline, Entry *entry) {
    AstCreate *create = entry->create;
    pipeline->current = entry;
    note_use(pipeline, AST_OBJECT_DATABASE, NULL, create->name.database);
    note_use(pipeline, AST_OBJECT_TABLE, create->to.database, create->to.name);
    note_use(pipeline, AST_OBJECT_TABLE, create->as_table.database, create->as_table.name);
    for (size_t i = 0; is_segments_definition(create) && i < create->engine->args.count; i++) {
        AstTableName table = segments_argument(create->engine->args.items[i]);
        note_use(pipeline, AST_OBJECT_TABLE, table.database, table.name);
    }
    definition_visit_inputs(create, pipeline->planning.arena, note_use, pipeline);
}

/* Raises each entry's wave to what its uses demand, until none rises. */
static bool assign_waves(Pipeline *pipeline, size_t *last_wave, Error *err) {
    VEC_EACH (entry, &pipeline->entries) find_uses(pipeline, entry);
    *last_wave = 0;
    for (bool raised = true; raised;) {
        raised = false;
        VEC_EACH (entry, &pipeline->entries) {
            size_t delay = definition_infers_columns(entry->create), wave = entry->wave;
            VEC_EACH (used, &entry->uses) entry->wave = MAX(entry->wave, (*used)->wave + delay);
            raised |= entry->wave > wave;
            *last_wave = MAX(*last_wave, entry->wave);
            if (entry->wave <= pipeline->entries.count) continue;
            error_set(err, ERR_INFINITE_LOOP, "%s takes its columns from objects that depend on each other",
                      excerpt(str_from(entry->create->name.name)).text);
            return locate(entry, err);
        }
    }
    return true;
}

/* ---- Comparing with what exists ---- */

static bool same_text(const AstCreate *a, const AstCreate *b) {
    AUTO(buffer) Buffer first = {0};
    AUTO(buffer) Buffer second = {0};
    format_create(&first, a, FORMAT_ONE_LINE);
    format_create(&second, b, FORMAT_ONE_LINE);
    return str_equal(buffer_str(&first), buffer_str(&second));
}

static bool same_column(AstColumn a, AstColumn b) {
    a.comment = b.comment = NULL;
    return same_text(&(AstCreate){.name.name = "t", .columns = {&a, 1}},
                     &(AstCreate){.name.name = "t", .columns = {&b, 1}});
}

/* What a stored table cannot take from a file, or NULL. */
static const char *refused_difference(Arena *arena, const AstCreate *old, const AstCreate *wanted) {
    if (!ast_expr_equal(old->engine, wanted->engine)) return "ENGINE";
    if (!ast_expr_equal(old->partition_by, wanted->partition_by)) return "PARTITION BY";
    if (!ast_expr_equal(old->order_by, wanted->order_by)) return "ORDER BY";
    if (!ast_expr_equal(old->primary_key, wanted->primary_key)) return "PRIMARY KEY";
    if (!ast_expr_equal(old->sample_by, wanted->sample_by)) return "SAMPLE BY";
    if (!same_text(&(AstCreate){.name.name = "t", .settings = old->settings},
                   &(AstCreate){.name.name = "t", .settings = wanted->settings}))
        return "SETTINGS";
    VEC_EACH (column, &old->columns) {
        size_t index = column_index(&wanted->columns, column->name);
        if (index == NOT_FOUND || !same_column(*column, wanted->columns.items[index]))
            return arena_printf(arena, "column %s", excerpt(str_from(column->name)).text);
    }
    return NULL;
}

static bool stores_rows(const AstCreate *create) {
    return create->engine && !is_segments_definition(create) && !ast_is_call(create->engine, "Kafka") &&
           !ast_is_call(create->engine, "Null");
}

static bool define_entry(Pipeline *pipeline, Entry *entry, Error *err) {
    AstCreate *create = entry->create;
    Planning draft = planning_in(&pipeline->planning, pipeline->change);
    if (find_entry(pipeline, create->kind, create->name.database, create->name.name) != entry) return true;
    if (create->name.database && !strcmp(create->name.database, "system"))
        return FAIL(err, ERR_QUERY_NOT_ALLOWED, "nothing can be added to the database 'system'");
    TRY(definition_complete(&draft, create, err));
    const Object *old = find_object(&draft, create->kind, &create->name);
    DefineOptions options = {old ? old->definition.id : 0, entry->file->path};
    bool same = old && same_text(old->create, create);
    if (old && (options.id < FIRST_USER_ID || (same && !g_strcmp0(old->definition.file, options.file)))) return true;

    if (old && stores_rows(old->create)) {
        const char *difference = refused_difference(draft.arena, old->create, create);
        if (difference) {
            error_set(err, ERR_TABLE_ALREADY_EXISTS, "%s holds rows, and its %s differs from the file's",
                      excerpt(str_from(old->name)).text, difference);
            return WITH_HINT(err,
                             "a file can add columns and change indexes and TTL; for anything else, give the table "
                             "a new name, or take it out of the file and ALTER it");
        }
    } else if (old && !same && create->kind != AST_OBJECT_DATABASE) {
        change_drop(pipeline->change, options.id);
        options.id = 0;
    }
    entry->is_new = !old;
    entry->id = change_define(pipeline->change, create, options);
    return true;
}

/* Takes away all but the rows: a view that has its own becomes a table, and what holds none goes. */
static void retire(Pipeline *pipeline, const Object *object) {
    AstCreate *create = definition_copy(pipeline->planning.arena, object);
    bool is_null_table = create->kind == AST_OBJECT_TABLE && ast_is_call(create->engine, "Null");
    if (create->kind != AST_OBJECT_DATABASE && !stores_rows(create) && !is_null_table) {
        change_drop(pipeline->change, object->definition.id);
        return;
    }
    if (create->kind == AST_OBJECT_MATERIALIZED_VIEW) create->kind = AST_OBJECT_TABLE;
    create->query = NULL;
    create->refresh = (AstRefresh){0};
    create->empty = false;
    change_define(pipeline->change, create, (DefineOptions){.id = object->definition.id});
}

/* Retires what has left the files; and changed views of later waves, whose old queries may not suit the earlier ones.
 */
static void clear_the_way(Pipeline *pipeline) {
    VEC_EACH (each, &pipeline->planning.catalog->objects) {
        const AstCreate *old = (*each)->create;
        const Entry *entry = find_entry(pipeline, old->kind, old->name.database, old->name.name);
        bool has_left = !entry && (*each)->definition.file;
        bool changes_later = entry && entry->wave && old->query && !ast_query_equal(old->query, entry->create->query);
        if (has_left || changes_later) retire(pipeline, *each);
    }
}

static bool apply_wave(Pipeline *pipeline, size_t wave, Error *err) {
    VEC_EACH (entry, &pipeline->entries)
        if (entry->wave == wave) TRY(define_entry(pipeline, entry, err) || locate(entry, err));
    uint64_t culprit = 0;
    if (change_rebuild(pipeline->change, &culprit, err)) return true;
    VEC_EACH (entry, &pipeline->entries) {
        if (!culprit || entry->id != culprit) continue;
        if (entry->wave != wave) err->position = -1;
        return locate(entry, err);
    }
    return false;
}

/* Rows come last, when every view that they should pass through exists. */
static bool finish_entry(Pipeline *pipeline, const Entry *entry, Error *err) {
    if (entry->is_new) return definition_fill(&pipeline->planning, pipeline->change, entry->id, entry->filling, err);
    const Object *object = entry->id ? catalog_by_id(change_catalog(pipeline->change), entry->id) : NULL;
    return !object || !object->table || !object->table->ttl.count || change_apply_ttl(pipeline->change, object, err);
}

bool engine_apply_pipeline(Engine *engine, const PipelineFile *files, size_t count, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    AUTO(pipeline) Pipeline pipeline = {.planning = {arena, .database = "default", .settings = &engine->settings},
                                        .by_key = g_hash_table_new(g_str_hash, g_str_equal)};
    for (size_t i = 0; i < count; i++) TRY(read_file(&pipeline, &files[i], err) || locate(&(Entry){&files[i]}, err));
    size_t last_wave;
    TRY(index_entries(&pipeline, err) && assign_waves(&pipeline, &last_wave, err));

    pipeline.change = change_begin(engine, NULL);
    pipeline.planning.catalog = change_catalog(pipeline.change);
    clear_the_way(&pipeline);
    for (size_t wave = 0; wave <= last_wave; wave++) TRY(apply_wave(&pipeline, wave, err));
    VEC_EACH (entry, &pipeline.entries) TRY(finish_entry(&pipeline, entry, err) || locate(entry, err));
    return change_catalog(pipeline.change) == pipeline.planning.catalog || change_commit(pipeline.change, err);
}
