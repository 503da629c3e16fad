/* Plans every definition, in an order in which each finds what it needs: dictionaries, tables, views, and then the
 * routes that new rows take. */
#include "engine/catalog/build.h"

#include "engine/base/hash.h"
#include "engine/engine_state.h"
#include "engine/outbox/queue.h"
#include "engine/segments/segments.h"
#include "engine/sql/parser.h"
#include "engine/tables/dictionary.h"
#include "engine/tables/kafka_table.h"
#include "engine/types/timezone.h"
#include "engine/views/continuous.h"
#include "engine/views/dead_letters.h"
#include "engine/views/view.h"

enum { VIEW_CHAIN_MAX = 64 };

typedef struct Builder {
    BuildOptions options;
    const Blueprints *blueprints;
    Catalog *catalog;
} Builder;

bool blueprints_add_built_in(Arena *arena, Blueprints *blueprints) {
    static const Definition built_in[] = {
        {DEFAULT_DATABASE_ID, "CREATE DATABASE default"},
        {SYSTEM_DATABASE_ID, "CREATE DATABASE system"},
        {DEAD_LETTERS_ID, dead_letters_definition},
        {OUTBOX_ID, outbox_definition},
    };
    size_t before = blueprints->count;
    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        bool is_there = false;
        VEC_EACH (blueprint, blueprints) is_there |= blueprint->definition.id == built_in[i].id;
        if (!is_there) ARENA_PUSH(arena, blueprints, (Blueprint){built_in[i]});
    }
    return blueprints->count > before;
}

static const char *copy_text(Arena *arena, const char *text) { return text ? arena_text(arena, str_from(text)) : NULL; }

static Definition copy_definition(Arena *arena, const Definition *from) {
    Definition copy = {from->id,       copy_text(arena, from->text), copy_text(arena, from->file),
                       from->detached, copy_text(arena, from->zone), from->join_use_nulls};
    VEC_EACH (name, &from->stored_names)
        ARENA_PUSH(arena, &copy.stored_names,
                   (StoredName){copy_text(arena, name->column), copy_text(arena, name->stored)});
    return copy;
}

static bool refuse_namesake(const Object *namesake, Error *err) {
    AstObjectKind kind = namesake->create->kind;
    error_set(err,
              kind == AST_OBJECT_DATABASE   ? ERR_DATABASE_ALREADY_EXISTS
              : kind == AST_OBJECT_FUNCTION ? ERR_FUNCTION_ALREADY_EXISTS
                                            : ERR_TABLE_ALREADY_EXISTS,
              "%s already exists%s", excerpt(str_from(namesake->name)).text,
              namesake->definition.detached ? ", detached" : "");
    return false;
}

static bool declare_object(Builder *builder, const Blueprint *blueprint, Error *err) {
    Arena *arena = builder->catalog->arena;
    Object *object = ARENA_NEW(arena, Object);
    object->definition = copy_definition(arena, &blueprint->definition);
    AstCreate *create = (AstCreate *)blueprint->written;
    if (!create || !builder->options.from_written)
        TRY(parse_create(str_from(object->definition.text), arena, &create, err));
    object->create = create;
    object->name = create->name.name;
    if (create->kind != AST_OBJECT_DATABASE && create->kind != AST_OBJECT_FUNCTION) {
        object->database = create->name.database;
        if (!object->database) return FAIL(err, ERR_CORRUPTED_DATA, "a stored definition names no database");
    }

    Settings *settings = arena_copy(arena, &builder->options.engine->settings, sizeof *settings);
    settings->join_use_nulls = object->definition.join_use_nulls;
    if (object->definition.zone) TRY(timezone_find(object->definition.zone, &settings->zone, err));
    object->planning = (Planning){arena, builder->catalog, object->database ? object->database : "default", settings};
    const Object *namesake = catalog_add(builder->catalog, object);
    return !namesake || refuse_namesake(namesake, err) || WITH_POSITION(err, create->name.position);
}

static uint64_t hash_definition(uint64_t hash, const Object *object) {
    hash = hash_combine(hash_combine(hash, object->definition.id), hash_bytes(str_from(object->definition.text)));
    VEC_EACH (name, &object->definition.stored_names) hash = hash_combine(hash, hash_bytes(str_from(name->stored)));
    return hash;
}

static bool is_redefined(const Builder *builder, const Object *object) {
    return builder->blueprints->items[object->index].written;
}

static bool plan_dictionary_or_plain_view(Builder *builder, Object *object, Error *err) {
    if (object->database) TRY(catalog_require_database(builder->catalog, object->database, err));
    if (object->create->kind == AST_OBJECT_DICTIONARY) TRY(dictionary_plan(object, &object->dictionary, err));
    if (object->create->kind == AST_OBJECT_DICTIONARY || object->create->kind == AST_OBJECT_VIEW)
        object_make_relation(object);
    return true;
}

static bool check_disks(const Builder *builder, const Table *table, Error *err) {
    Store *store = builder->options.engine->host.store;
    VEC_EACH (rule, &table->ttl) {
        if (!rule->to_disk || !strcmp(rule->to_disk, "default") || store->has_disk(store, rule->to_disk)) continue;
        error_set(err, ERR_BAD_TTL_EXPRESSION, "there is no disk %s", excerpt(str_from(rule->to_disk)).text);
        return WITH_HINT(err, "name its directory in the configuration file");
    }
    return true;
}

static bool plan_table(Builder *builder, Object *object, Error *err) {
    const AstCreate *create = object->create;
    if (create->kind != AST_OBJECT_TABLE && (create->kind != AST_OBJECT_MATERIALIZED_VIEW || create->to.name))
        return true;
    if (create->refresh.kind == AST_REFRESH_CONTINUOUSLY || is_segments_definition(create)) return true;
    TRY(table_plan_keeping_order(&object->planning, create, &object->definition.stored_names,
                                 segments_tied_columns(object), &object->table, err));
    if (is_redefined(builder, object)) TRY(check_disks(builder, object->table, err));
    if (object->table->kind == TABLE_KAFKA)
        TRY(kafka_table_plan(object, builder->options.engine->host.find_input_format, &object->source, err));
    object_make_relation(object);
    return true;
}

static void subscribe(Builder *builder, const Object *object) {
    Arena *arena = builder->catalog->arena;
    Follower *follower = (Follower *)object->follower;
    uint64_t hash = hash_definition(0, object);
    VEC_EACH (other, &builder->catalog->objects)
        if ((*other)->create->kind == AST_OBJECT_FUNCTION) hash = hash_definition(hash, *other);
    VEC_EACH (followed, &follower->tables) {
        Object *table = (Object *)followed->table;
        ARENA_PUSH(arena, &table->followers, object);
        if (!table->followed) table->followed = ARENA_ARRAY(arena, bool, table->table->columns.count);
        for (size_t i = 0; i < table->table->declared_count; i++)
            table->followed[i] |= followed->columns[i] || i == table->table->is_deleted;
        if (table->table->arrival != NOT_FOUND) table->followed[table->table->arrival] = true;
        table->follows_displaced |= followed->needs_displaced;
        hash = hash_definition(hash, table);
    }
    follower->plan_hash = hash;
}

static bool plan_segments(Builder *builder, Object *object, Error *err) {
    if (!is_segments_definition(object->create)) return true;
    TRY(segments_plan(object, &object->table, &object->follower, err));
    object_make_relation(object);
    subscribe(builder, object);
    return true;
}

/* A continuous view's table comes from its query, so the view that it selects from is planned first. */
static bool plan_continuous_chain(Builder *builder, Object *object, size_t depth, Error *err) {
    if (object->create->refresh.kind != AST_REFRESH_CONTINUOUSLY || object->follower) return true;
    if (depth > VIEW_CHAIN_MAX)
        return FAIL(err, ERR_INFINITE_LOOP, "continuous views select from one another in a loop");
    Object *source = (Object *)view_find_source(object);
    if (source && !source->definition.detached) TRY(plan_continuous_chain(builder, source, depth + 1, err));
    TRY(continuous_plan(object, &object->table, &object->follower, err));
    object_make_relation(object);
    subscribe(builder, object);
    return true;
}

static bool plan_follower(Builder *builder, Object *object, Error *err) {
    return plan_continuous_chain(builder, object, 0, err);
}

static bool may_be_broken(const Builder *builder, const Object *object, const Error *why) {
    if (!builder->options.before) return true;
    if (is_redefined(builder, object)) return false;
    const Object *before = catalog_by_id(builder->options.before, object->definition.id);
    return why->code == ERR_UNKNOWN_TABLE || why->code == ERR_UNKNOWN_DATABASE || (before && before->problem);
}

static bool plan_view(Builder *builder, Object *object, Error *err) {
    Arena *arena = builder->catalog->arena;
    const Query *query;
    if (object->create->kind == AST_OBJECT_VIEW && is_redefined(builder, object))
        return query_plan(&object->planning, object->create->query, &query, err);
    if (object->create->kind != AST_OBJECT_MATERIALIZED_VIEW || object->follower) return true;
    if (!view_plan(object, builder->options.engine, &object->view, err)) {
        TRY(may_be_broken(builder, object, err));
        err->position = -1;
        error_prepend(err, "the view %s cannot run", excerpt(str_from(object->name)).text);
        object->problem = arena_copy(arena, err, sizeof *err);
    }
    Object *source = (Object *)(object->view ? object->view->source : view_find_source(object));
    if (source) ARENA_PUSH(arena, &source->readers, object);
    return true;
}

static uint64_t hash_target(const Object *target) {
    return target->source ? hash_definition(0, target) : target->flow_hash;
}

/* A follower hears of a change before any that feeds it. What that one writes can make it read the table afresh, and it
 * would then count the change a second time. */
static void order_followers(Object *table) {
    const Object **followers = table->followers.items;
    for (size_t i = 1; i < table->followers.count; i++) {
        const Object *follower = followers[i];
        size_t place = i;
        for (; place && followers[place - 1]->flow_depth > follower->flow_depth; place--)
            followers[place] = followers[place - 1];
        followers[place] = follower;
    }
}

static bool hash_flow(Object *table, size_t depth, Error *err) {
    if (table->flow_hash) return true;
    if (depth > VIEW_CHAIN_MAX)
        return FAIL(err, ERR_INFINITE_LOOP, "views feed the rows of %s back to it, or through over %d tables",
                    excerpt(str_from(table->name)).text, VIEW_CHAIN_MAX);
    uint64_t hash = hash_definition(table->table->arrival, table);
    VEC_EACH (reader, &table->readers) {
        Object *target = (*reader)->view ? (Object *)(*reader)->view->target : NULL;
        /* What is written to a Kafka table reaches its views only by way of the topic. */
        if (target && !target->source) TRY(hash_flow(target, depth + 1, err));
        if (target && !target->source) table->flow_depth = MAX(table->flow_depth, target->flow_depth + 1);
        table->feeds_kafka |= target && (target->source || target->feeds_kafka);
        hash = hash_combine(hash_definition(hash, *reader), target ? hash_target(target) : 0);
    }
    /* Followers run when rows are published, under the catalog of that moment, so they only count for loops. */
    VEC_EACH (follower, &table->followers) {
        TRY(hash_flow((Object *)*follower, depth + 1, err));
        table->feeds_kafka |= (*follower)->feeds_kafka;
        table->flow_depth = MAX(table->flow_depth, (*follower)->flow_depth + 1);
    }
    order_followers(table);
    table->flow_hash = hash | 1;
    return true;
}

/* Positions belong to the group, so two tables in one group would each skip what the other had read. */
static bool check_group(const Builder *builder, const Object *object, Error *err) {
    VEC_EACH (item, &builder->catalog->objects) {
        const Source *other = (*item)->source;
        if (*item == object) break;
        if (!other || strcmp(other->group, object->source->group) != 0 || !(*item)->readers.count) continue;
        VEC_EACH (topic, &object->source->topics)
            VEC_EACH (other_topic, &other->topics) {
                if (strcmp(*topic, *other_topic) != 0) continue;
                error_set(err, ERR_BAD_ARGUMENTS, "%s already reads the topic '%s' in the group %s",
                          excerpt(str_from(other->name)).text, *topic, excerpt(str_from(other->group)).text);
                return WITH_HINT(err, "attach the view to that table, or give this one its own kafka_group_name");
            }
    }
    return true;
}

static bool plan_flow(Builder *builder, Object *object, Error *err) {
    if (!object->table) return true;
    TRY(hash_flow(object, 0, err));
    if (!object->source) return true;
    bool *wanted = ARENA_ARRAY(builder->catalog->arena, bool, object->table->declared_count + VIRTUAL_COUNT);
    object->source->wanted = wanted;
    VEC_EACH (reader, &object->readers) {
        for (size_t i = 0; (*reader)->view && i < object->relation.columns.count; i++)
            wanted[i] |= query_fed_columns((*reader)->view->query)[i];
    }
    return !object->readers.count || check_group(builder, object, err);
}

static bool blame(const Builder *builder, const Blueprint *blueprint, const char *name, uint64_t *culprit, Error *err) {
    if (culprit) *culprit = blueprint->definition.id;
    if (!blueprint->written || !builder->options.from_written) err->position = -1;
    if (!blueprint->written && name)
        error_prepend(err, "%s %s", builder->options.before ? "this would break" : "in", excerpt(str_from(name)).text);
    return false;
}

bool catalog_build(const Blueprints *blueprints, BuildOptions options, Catalog **out, uint64_t *culprit, Error *err) {
    static bool (*const steps[])(Builder *, Object *, Error *) = {
        plan_dictionary_or_plain_view, plan_table, plan_segments, plan_follower, plan_view, plan_flow};
    AUTO(catalog) Catalog *catalog = catalog_new();
    Builder builder = {options, blueprints, catalog};
    VEC_EACH (blueprint, blueprints)
        TRY(declare_object(&builder, blueprint, err) || blame(&builder, blueprint, NULL, culprit, err));
    for (size_t step = 0; step < COUNT_OF(steps); step++) {
        VEC_EACH (item, &catalog->objects) {
            Object *object = *item;
            if (!object->definition.detached && !steps[step](&builder, object, err))
                return blame(&builder, &blueprints->items[object->index], object->name, culprit, err);
        }
    }
    *out = TAKE(catalog);
    return true;
}
