/* Where a destination's messages go: wherever its table says, and once that is gone, wherever it last said. */
#include "engine/catalog/change_state.h"
#include "engine/outbox/queue.h"
#include "engine/switches.h"

#define OWNER_PREFIX "outbox owner "

const char *destination_name(const Source *table, Arena *arena) {
    return arena_printf(arena, "%s.%s/%s", table->database, table->name, table->topics.items[0]);
}

static const Source *find_table(const Catalog *catalog, Str destination, Arena *arena) {
    VEC_EACH (object, &catalog->objects) {
        const Source *table = (*object)->source;
        if (table && str_equal(str_from(destination_name(table, arena)), destination)) return table;
    }
    return NULL;
}

bool outbox_has_table(Engine *engine, const char *destination) {
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    AUTO(arena) Arena *arena = arena_new();
    return find_table(snapshot->catalog, str_from(destination), arena);
}

static Buffer route_key(Str destination) {
    Buffer key = {0};
    buffer_printf(&key, "outbox route %.*s", STR_ARG(destination));
    return key;
}

static Buffer encode_route(const Source *table) {
    Buffer bytes = {0};
    const char *const texts[] = {table->database, table->name, table->brokers, table->topics.items[0]};
    for (size_t i = 0; i < COUNT_OF(texts); i++) buffer_append_sized(&bytes, str_from(texts[i]));
    VEC_EACH (property, &table->properties) {
        buffer_append_sized(&bytes, str_from(property->name));
        buffer_append_sized(&bytes, str_from(property->value));
    }
    return bytes;
}

static Source decode_route(Str bytes, Arena *arena) {
    Reader in = {bytes};
    Source route = {0};
    route.database = arena_text(arena, reader_sized(&in));
    route.name = arena_text(arena, reader_sized(&in));
    route.brokers = arena_text(arena, reader_sized(&in));
    ARENA_PUSH(arena, &route.topics, arena_text(arena, reader_sized(&in)));
    while (in.rest.size && !in.failed) {
        const char *name = arena_text(arena, reader_sized(&in));
        ARENA_PUSH(arena, &route.properties, (KafkaProperty){name, arena_text(arena, reader_sized(&in))});
    }
    return route;
}

bool outbox_find_route(const Snapshot *snapshot, const char *destination, Arena *arena, Source *out) {
    const Source *table = find_table(snapshot->catalog, str_from(destination), arena);
    AUTO(buffer) Buffer key = route_key(str_from(destination));
    const Note *note = snapshot_note(snapshot, buffer_str(&key));
    TRY(table || note);
    AUTO(buffer) Buffer current = table ? encode_route(table) : (Buffer){0};
    *out = decode_route(table ? buffer_str(&current) : note->value, arena);
    return true;
}

static Buffer owner_key(Str destination) {
    Buffer key = {0};
    buffer_printf(&key, OWNER_PREFIX "%.*s", STR_ARG(destination));
    return key;
}

/* The present names of the table that made a destination's messages, if it has been renamed since. */
static bool find_owner(const Snapshot *snapshot, Str destination, Arena *arena, Source *out) {
    AUTO(buffer) Buffer key = owner_key(destination);
    const Note *note = snapshot_note(snapshot, buffer_str(&key));
    TRY(note);
    Reader in = {note->value};
    *out = (Source){.database = arena_text(arena, reader_sized(&in))};
    out->name = arena_text(arena, reader_sized(&in));
    return true;
}

bool outbox_is_stopped(const Snapshot *snapshot, const Destination *destination, Arena *arena) {
    Source owner;
    Str name = str_from(destination->name);
    bool is_stopped = switch_is_off(snapshot, SWITCH_PRODUCING, &destination->route);
    if (!find_owner(snapshot, name, arena, &owner)) return is_stopped;
    /* If another table has taken the name, the messages of both wait in one line. */
    return switch_is_off(snapshot, SWITCH_PRODUCING, &owner) ||
           (is_stopped && find_table(snapshot->catalog, name, arena));
}

void outbox_follow_renames(Change *change, const Catalog *before) {
    Snapshot *draft = change->draft;
    const Object *outbox = catalog_outbox(draft->catalog);
    AUTO(arena) Arena *arena = arena_new();
    VEC(Str) done = {0};
    VEC_EACH (part, &snapshot_data(draft, outbox)->parts) {
        Str destination = destination_of_part(outbox, part);
        bool is_done = false;
        VEC_EACH (known, &done) is_done |= str_equal(*known, destination);
        if (is_done) continue;
        ARENA_PUSH(arena, &done, destination);
        Source names;
        const Source *owner =
            find_owner(draft, destination, arena, &names) ? &names : find_table(before, destination, arena);
        const Object *old = owner ? catalog_object(before, owner->database, owner->name) : NULL;
        const Source *now = old ? catalog_by_id(draft->catalog, old->definition.id)->source : NULL;
        if (!now || (!strcmp(now->database, owner->database) && !strcmp(now->name, owner->name))) continue;
        AUTO(buffer) Buffer key = owner_key(destination);
        AUTO(buffer) Buffer value = {0};
        buffer_append_sized(&value, str_from(now->database));
        buffer_append_sized(&value, str_from(now->name));
        snapshot_set_note(draft, buffer_str(&key), buffer_str(&value));
    }
}

/* TRUNCATE and DROP PARTITION leave notes behind, which must not bind a later table of the same name. */
static void forget_emptied(Snapshot *draft, const Object *outbox, Str prefix) {
    for (size_t i = snapshot_seek_note(draft, prefix);
         i < draft->notes.count && str_starts_with(draft->notes.items[i]->key, prefix);) {
        Str key = draft->notes.items[i]->key;
        bool has_messages = false;
        VEC_EACH (part, &snapshot_data(draft, outbox)->parts)
            has_messages |= str_equal(destination_of_part(outbox, part), str_slice(key, prefix.size, key.size));
        if (has_messages)
            i++;
        else
            snapshot_erase_note(draft, key);
    }
}

void outbox_forget_route(Snapshot *draft, Str destination) {
    AUTO(buffer) Buffer key = route_key(destination);
    snapshot_erase_note(draft, buffer_str(&key));
    AUTO(buffer) Buffer owner = owner_key(destination);
    snapshot_erase_note(draft, buffer_str(&owner));
}

bool outbox_keep_routes(Change *change, const Catalog *after, Error *err) {
    const Catalog *before = change_catalog(change);
    const Object *outbox = catalog_outbox(before);
    TRY(change_seal(change, outbox, err));
    forget_emptied(change->draft, outbox, STR(OWNER_PREFIX));
    VEC_EACH (part, &snapshot_data(change->draft, outbox)->parts) {
        AUTO(arena) Arena *arena = arena_new();
        Str destination = destination_of_part(outbox, part);
        const Source *table = find_table(before, destination, arena);
        if (!table || find_table(after, destination, arena)) continue;
        AUTO(buffer) Buffer key = route_key(destination);
        AUTO(buffer) Buffer route = encode_route(table);
        snapshot_set_note(change->draft, buffer_str(&key), buffer_str(&route));
    }
    return true;
}
