/* Where a destination's messages go: wherever its table says, and once that is gone, wherever it last said. */
#include "engine/catalog/change_state.h"
#include "engine/outbox/queue.h"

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

void outbox_forget_route(Snapshot *draft, Str destination) {
    AUTO(buffer) Buffer key = route_key(destination);
    snapshot_erase_note(draft, buffer_str(&key));
}

bool outbox_keep_routes(Change *change, const Catalog *after, Error *err) {
    const Catalog *before = change_catalog(change);
    const Object *outbox = catalog_outbox(before);
    TRY(change_seal(change, outbox, err));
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
