#include "engine/segments/plan.h"

#include "engine/query/expr_internal.h"

bool is_segments_definition(const AstCreate *create) {
    return create->engine && ast_is_call(create->engine, "Segments");
}

AstTableName segments_argument(const AstExpr *argument) {
    if (argument->kind != AST_IDENTIFIER || argument->parts.count > 2) return (AstTableName){0};
    bool is_qualified = argument->parts.count == 2;
    return (AstTableName){is_qualified ? argument->parts.items[0] : NULL,
                          is_qualified ? argument->parts.items[1] : argument->name, argument->position};
}

const char *const *segments_tied_columns(const Object *table) {
    static const char *const columns[] = {"tenant_id", "entity_id", "event_time", NULL};
    const Catalog *catalog = table->planning.catalog;
    VEC_EACH (object, &catalog->objects) {
        const AstCreate *create = (*object)->create;
        if (!is_segments_definition(create) || create->engine->args.count <= CAUSE_EVENT) continue;
        AstTableName events = segments_argument(create->engine->args.items[CAUSE_EVENT]);
        if (events.name &&
            catalog_object(catalog, events.database ? events.database : (*object)->database, events.name) == table)
            return columns;
    }
    return NULL;
}

RuleOptions plan_rule_options(const SegmentsPlan *plan) {
    return (RuleOptions){.zone = plan->object->table->zone,
                         .id_type = plan_type(plan, COLUMN_SEGMENT),
                         .has_events = plan->feeders[CAUSE_EVENT].table != NULL};
}

Cause plan_cause(const SegmentsPlan *plan, const Object *table) {
    Cause cause = CAUSE_ENTITY;
    while (cause < CAUSE_CLOCK && plan->feeders[cause].table != table) cause++;
    return cause;
}

static bool is_id(const Type *type) { return id_types_match(type, type); }
static bool is_string(const Type *type) { return type->kind == TYPE_STRING; }
static bool is_json(const Type *type) { return type->kind == TYPE_STRING || type->kind == TYPE_JSON; }
static bool is_moment(const Type *type) {
    return !type->nullable && (type->kind == TYPE_DATETIME || type->kind == TYPE_DATETIME64);
}
static bool is_filter_list(const Type *type) {
    const Type *filter = type->kind == TYPE_ARRAY ? type->children[0] : NULL;
    TRY(filter && filter->kind == TYPE_TUPLE && filter->child_count == FILTER_FIELDS);
    for (size_t i = 0; i < FILTER_FIELDS; i++)
        TRY(is_string(filter->children[i]) || filter->children[i]->kind == TYPE_ENUM);
    return true;
}

typedef struct Need {
    bool (*suits)(const Type *type);
    const char *wording;
    bool is_optional;
} Need;

static bool find_column(Feeder *feeder, const char *name, Need need, size_t *out, Error *err) {
    const Table *table = feeder->table->table;
    *out = schema_find(&table->declared, name);
    if (*out == NOT_FOUND && need.is_optional) return true;
    if (*out == NOT_FOUND || !table->columns.items[*out].stored_name)
        return FAIL(err, ERR_NO_SUCH_COLUMN_IN_TABLE, "it needs a stored column %s, %s", name, need.wording);
    feeder->columns[*out] = true;
    const Type *type = table->declared.items[*out].type;
    return need.suits(type) ||
           FAIL(err, ERR_BAD_TYPE_OF_FIELD, "its column %s must be %s, not %s", name, need.wording, type->name);
}

static bool check_keys(const Feeder *feeder, Cause cause, Error *err) {
    const Table *table = feeder->table->table;
    if (cause == CAUSE_EVENT)
        return table->kind == TABLE_MERGE_TREE || FAIL(err, ERR_BAD_ARGUMENTS, "it must be a MergeTree");
    bool is_keyed = table->kind == TABLE_REPLACING && table->order_by.count == 2 &&
                    table->order_by.items[0] != table->order_by.items[1];
    VEC_EACH (key, &table->order_by) is_keyed &= *key == feeder->tenant || *key == feeder->id;
    if (!is_keyed)
        return FAIL(err, ERR_BAD_ARGUMENTS, "it must be a ReplacingMergeTree with ORDER BY (tenant_id, %s)",
                    table->declared.items[feeder->id].name);
    return table->partition_follows_key ||
           FAIL(err, ERR_BAD_ARGUMENTS, "its PARTITION BY could put the rows of one key in two partitions") ||
           WITH_HINT(err, "partition by the key's columns alone, or not at all");
}

static bool find_criteria_columns(SegmentsPlan *plan, Feeder *feeder, Error *err) {
    static const char *const fields[FILTER_FIELDS] = {"property_path", "operator", "value", "data_type"};
    const Need filters = {is_filter_list, "an Array(Tuple(...)) of four strings", true};
    TRY(find_column(feeder, "filters", filters, &feeder->filters, err) &&
        find_column(feeder, "rule", (Need){is_string, "a String", true}, &feeder->rule, err));
    const Table *table = feeder->table->table;
    if (table->version != NOT_FOUND) feeder->columns[table->version] = true;
    if (feeder->filters == NOT_FOUND)
        return feeder->rule != NOT_FOUND || FAIL(err, ERR_NO_SUCH_COLUMN_IN_TABLE, "it needs a column rule or filters");
    const char *const *names = table->declared.items[feeder->filters].type->children[0]->field_names;
    for (size_t i = 0; i < FILTER_FIELDS; i++) {
        plan->filter_fields[i] = i;
        for (size_t j = 0; names && j < FILTER_FIELDS; j++)
            if (!strcmp(names[j], fields[i])) plan->filter_fields[i] = j;
    }
    return true;
}

static bool check_same_id(const Feeder *feeder, size_t column, const Feeder *entities, size_t theirs, Error *err) {
    const Field *own = &feeder->table->table->declared.items[column];
    const Type *other = entities->table->table->declared.items[theirs].type;
    return ids_are_comparable(own->type, other) ||
           FAIL(err, ERR_TYPE_MISMATCH, "its %s is %s, but that of the entities is %s", own->name, own->type->name,
                other->name);
}

static bool plan_feeder(SegmentsPlan *plan, Cause cause, const Object *table, Error *err) {
    const Need id = {is_id, "an integer, a string or a UUID"};
    Arena *arena = plan->object->planning.arena;
    if (!table->table || table->follower || plan_cause(plan, table) != CAUSE_CLOCK)
        return FAIL(err, ERR_BAD_ARGUMENTS, "it must be an ordinary table, and not one of the other arguments");
    Feeder *feeder = &plan->feeders[cause], *entities = &plan->feeders[CAUSE_ENTITY];
    *feeder = (Feeder){table, .columns = ARENA_ARRAY(arena, bool, table->table->columns.count)};
    TRY(find_column(feeder, "tenant_id", id, &feeder->tenant, err) &&
        find_column(feeder, cause == CAUSE_CRITERIA ? "segment_id" : "entity_id", id, &feeder->id, err) &&
        check_keys(feeder, cause, err) && check_same_id(feeder, feeder->tenant, entities, entities->tenant, err));
    if (table->table->arrival != NOT_FOUND) feeder->columns[table->table->arrival] = true;
    ARENA_PUSH(arena, &plan->follower.tables, (Followed){table, feeder->columns});
    if (cause == CAUSE_CRITERIA) return find_criteria_columns(plan, feeder, err);
    TRY(find_column(feeder, "properties", (Need){is_json, "JSON or a String"}, &feeder->properties, err));
    return cause == CAUSE_ENTITY ||
           (check_same_id(feeder, feeder->id, entities, entities->id, err) &&
            find_column(feeder, "event", (Need){is_string, "a String"}, &feeder->event, err) &&
            find_column(feeder, "event_time", (Need){is_moment, "a DateTime or DateTime64"}, &feeder->time, err));
}

static bool plan_own_table(const SegmentsPlan *plan, const Table **out, Error *err) {
    Arena *arena = plan->object->planning.arena;
    const Feeder *entities = &plan->feeders[CAUSE_ENTITY], *criteria = &plan->feeders[CAUSE_CRITERIA];
    const Field *of_entities = entities->table->table->declared.items;
    const AstColumn columns[SEGMENTS_COLUMNS] = {
        {-1, "tenant_id", of_entities[entities->tenant].type->plain->name},
        {-1, "segment_id", criteria->table->table->declared.items[criteria->id].type->plain->name},
        {-1, "entity_id", of_entities[entities->id].type->plain->name},
        {-1, "_change", "LowCardinality(String)", AST_DEFAULT_MATERIALIZED},
        {-1, "_cause", "LowCardinality(String)", AST_DEFAULT_MATERIALIZED},
        {-1, "_changed_at", "DateTime64(3)", AST_DEFAULT_MATERIALIZED},
    };
    AstCreate *create = ARENA_NEW(arena, AstCreate);
    create->engine = ast_call(arena, "Segments", NULL, 0);
    for (size_t i = 0; i < SEGMENTS_COLUMNS; i++) ARENA_PUSH(arena, &create->columns, columns[i]);
    return table_plan(&plan->object->planning, create, &(StoredNames){0}, out, err);
}

bool segments_plan(const Object *object, const Table **table, const Follower **follower, Error *err) {
    static const char *const roles[] = {"entities", "criteria", "events"};
    const AstCreate *create = object->create;
    const AstExprList *args = &create->engine->args;
    if (create->kind != AST_OBJECT_TABLE || create->columns.count || create->order_by || create->partition_by ||
        create->primary_key || create->sample_by || create->ttl.count || create->indexes.count ||
        create->settings.count)
        return FAIL_AT(err, create->engine->position, ERR_BAD_ARGUMENTS,
                       "a Segments table has no columns, keys, TTL, settings or query of its own");
    if (args->count < CAUSE_EVENT || args->count > CAUSE_CLOCK)
        return FAIL_AT(err, create->engine->position, ERR_NUMBER_OF_ARGUMENTS_DOESNT_MATCH,
                       "Segments takes the tables (entities, criteria) or (entities, criteria, events)");
    SegmentsPlan *plan = ARENA_NEW(object->planning.arena, SegmentsPlan);
    *plan = (SegmentsPlan){{&segments_ops}, object};
    for (size_t i = 0; i < args->count; i++) {
        AstTableName name = segments_argument(args->items[i]);
        const Object *feeder;
        if (!name.name)
            return FAIL_AT(err, args->items[i]->position, ERR_BAD_ARGUMENTS, "the arguments of Segments name tables");
        TRY(catalog_require(object->planning.catalog, name.database ? name.database : object->database, name.name,
                            &feeder, err) ||
            WITH_POSITION(err, name.position));
        TRY(plan_feeder(plan, (Cause)i, feeder, err) || WITH_POSITION(err, name.position) ||
            WITH_CONTEXT(err, "%s cannot hold the %s", excerpt(str_from(name.name)).text, roles[i]));
    }
    *follower = &plan->follower;
    return plan_own_table(plan, table, err);
}

/* ---- Reading the tables ---- */

static bool add_id_condition(Arena *arena, const Table *table, size_t column, Column *ids, ExprList *conditions,
                             Error *err) {
    AUTO(batch) Batch *rows = batch_new(table->columns.count, ids->rows);
    rows->columns[column] = ids;
    const Expr *condition;
    TRY(key_is_among(arena, table, column, rows, &condition, err));
    ARENA_PUSH(arena, conditions, condition);
    return true;
}

bool feeder_read(const Feeder *feeder, const Exec *exec, const Names *tenants, const Str *id, BatchSink sink,
                 Error *err) {
    const Table *table = feeder->table->table;
    AUTO(arena) Arena *arena = arena_new();
    Planning planning = feeder->table->planning;
    planning.arena = arena;
    ExprList conditions = {0};
    if (tenants) {
        Column *ids = column_new(table->declared.items[feeder->tenant].type);
        for (uint32_t i = 0; i < tenants->count; i++)
            if (id_fits(ids->type, names_get(tenants, i))) id_append(ids, names_get(tenants, i));
        TRY(add_id_condition(arena, table, feeder->tenant, ids, &conditions, err));
    }
    if (id) {
        Column *ids = column_new(table->declared.items[feeder->id].type);
        if (id_fits(ids->type, *id)) id_append(ids, *id);
        TRY(add_id_condition(arena, table, feeder->id, ids, &conditions, err));
    }
    const Expr *filter;
    return expr_conjunction(&planning, &conditions, &filter, err) &&
           exec_read_table(exec, feeder->table, (ScanRequest){feeder->columns, filter, .with_computed = true}, sink,
                           err);
}

bool feeder_row_is_deleted(const Feeder *feeder, const Batch *rows, size_t row) {
    size_t slot = feeder->table->table->is_deleted;
    const Column *flags = slot != NOT_FOUND && rows->columns[slot] ? column_resolve(rows->columns[slot], &row) : NULL;
    return flags && column_integer(flags, row);
}

Event feeder_row_event(const Feeder *feeder, const Batch *rows, size_t row, uint32_t stream, Profile *profile) {
    size_t slot = feeder->table->table->arrival;
    Event event = {stream, feeder_row_time(feeder, rows, row), text_of_row(rows->columns[feeder->properties], row),
                   profile->arrivals++, slot != NOT_FOUND};
    const Column *arrivals = event.is_numbered ? column_resolve(rows->columns[slot], &row) : NULL;
    if (arrivals) event.arrival = (uint32_t)column_integer(arrivals, row);
    return event;
}
