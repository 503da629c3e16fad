/* Kafka's rows and positions on their way in.
 *
 * A position is the note "position\0<group>\0<topic>\0<partition, 4 bytes>", whose value is the next offset in 8 bytes
 * and then the consumer's own note. */
#include "engine/catalog/change_state.h"
#include "engine/outbox/queue.h"
#include "engine/switches.h"
#include "engine/views/dead_letters.h"
#include "engine/views/staging_state.h"

#include <inttypes.h>
#include <time.h>

static SourceList list_tables(Engine *engine, bool only_read) {
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    SourceList list = {.catalog = catalog_retain(snapshot->catalog)};
    VEC_EACH (object, &list.catalog->objects) {
        if ((*object)->source && (!only_read || (*object)->readers.count)) VEC_PUSH(&list.sources, (*object)->source);
    }
    return list;
}

SourceList engine_sources(Engine *engine) { return list_tables(engine, true); }
SourceList engine_kafka_tables(Engine *engine) { return list_tables(engine, false); }

void source_list_release(SourceList *list) {
    vec_release(&list->sources);
    catalog_release((Catalog **)&list->catalog);
}

static Buffer group_prefix(const char *group) {
    Buffer key = {0};
    buffer_append(&key, "position", sizeof "position");
    buffer_append(&key, group, strlen(group) + 1);
    return key;
}

static void store_position(Snapshot *draft, const char *group, const Position *position) {
    AUTO(buffer) Buffer key = group_prefix(group);
    buffer_append(&key, position->topic, strlen(position->topic) + 1);
    buffer_append(&key, &position->partition, sizeof position->partition);
    AUTO(buffer) Buffer value = {0};
    buffer_append(&value, &position->next_offset, sizeof position->next_offset);
    buffer_append_str(&value, position->note);
    snapshot_set_note(draft, buffer_str(&key), buffer_str(&value));
}

PositionList engine_positions(Engine *engine, const char *group, bool durable, Arena *arena) {
    AUTO(snapshot) Snapshot *snapshot = durable ? engine_durable_snapshot(engine) : engine_snapshot(engine);
    AUTO(buffer) Buffer prefix = group_prefix(group);
    PositionList positions = {0};
    for (size_t i = snapshot_seek_note(snapshot, buffer_str(&prefix)); i < snapshot->notes.count; i++) {
        const Note *note = snapshot->notes.items[i];
        if (!str_starts_with(note->key, buffer_str(&prefix))) break;
        Position position;
        Reader key = {str_slice(note->key, prefix.size, note->key.size)}, value = {note->value};
        position.topic = arena_text(arena, reader_bytes(&key, key.rest.size - sizeof position.partition));
        reader_copy(&key, &position.partition, sizeof position.partition);
        reader_copy(&value, &position.next_offset, sizeof position.next_offset);
        position.note = (Str){arena_text(arena, value.rest), value.rest.size};
        ARENA_PUSH(arena, &positions, position);
    }
    return positions;
}

bool engine_move_positions(Engine *engine, const char *group, const PositionList *positions, Error *err) {
    AUTO(change) Change *change = change_begin(engine, NULL);
    VEC_EACH (position, positions) store_position(change->draft, group, position);
    return change_commit(change, err);
}

bool snapshot_has_positions(const Snapshot *snapshot) {
    Str prefix = {"position", sizeof "position"};
    size_t first = snapshot_seek_note(snapshot, prefix);
    return first < snapshot->notes.count && str_starts_with(snapshot->notes.items[first]->key, prefix);
}

bool engine_check_consuming(Engine *engine, const Source *source, Error *err) {
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    if (!switch_is_off(snapshot, SWITCH_CONSUMING, source)) return true;
    error_set(err, ERR_ABORTED, "consuming was stopped");
    return WITH_HINT(err, "SYSTEM START CONSUMING goes on");
}

static bool may_take(Engine *engine, const Delivery *delivery, Error *err) {
    return (!delivery->rows && !delivery->dead_letter_count) || engine_check_consuming(engine, delivery->source, err);
}

bool engine_has_room(const Engine *engine, Error *err) {
    if (engine->commit_error.code) {
        *err = engine->commit_error;
        return WITH_CONTEXT(err, "the last commit failed");
    }
    if (engine->fresh_bytes >= FRESH_BYTES_MAX)
        return FAIL(err, ERR_TOO_MANY_BYTES, "%" PRIu64 " MiB of rows are waiting for the disk",
                    engine->fresh_bytes >> 20);
    if (engine->merges_behind && engine->merge_error.code) {
        *err = engine->merge_error;
        return WITH_CONTEXT(err, "merges have fallen behind");
    }
    if (engine->merges_behind) return FAIL(err, ERR_TOO_MANY_PARTS, "merges have fallen behind");
    return memory_admit(0, 0, err);
}

static bool wait_for_room(Engine *engine, Error *err) {
    enum { PATIENCE_NS = 200 * 1000 * 1000 };
    LOCK(&engine->mutex);
    if (engine_has_room(engine, err)) return true;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t nanoseconds = now.tv_nsec + PATIENCE_NS;
    struct timespec deadline = {now.tv_sec + nanoseconds / NS_PER_SECOND, nanoseconds % NS_PER_SECOND};
    while (err->code == ERR_TOO_MANY_BYTES &&
           !pthread_cond_clockwait(&engine->committed, &engine->mutex, CLOCK_MONOTONIC, &deadline))
        if (engine_has_room(engine, err)) return true;
    return false;
}

static bool stage_delivery(Staging *staging, const Object *source, const Delivery *delivery, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    Narrowing failures = {.arena = arena};
    TRY(staging_add_narrowing(staging, source, delivery->rows, &failures, err));
    for (size_t i = 0; i < failures.letters.count; i++)
        failures.letters.items[i].message = delivery->message_of_row(delivery->context, failures.failed_rows.items[i]);
    TRY(dead_letters_cut_rows(&failures, source->source, staging->exec->engine, err));
    return staging_add_dead_letters(staging, source, delivery->dead_letters, delivery->dead_letter_count, err) &&
           staging_add_dead_letters(staging, source, failures.letters.items, failures.letters.count, err);
}

DeliveryOutcome engine_deliver(Engine *engine, const Delivery *delivery, Error *err) {
    if (!wait_for_room(engine, err)) return DELIVERY_HELD;
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    if (snapshot->catalog != delivery->list->catalog) return DELIVERY_STALE;
    const Object *source = catalog_by_id(snapshot->catalog, delivery->source->id);
    if (!may_take(engine, delivery, err)) return DELIVERY_HELD;
    if (source->feeds_kafka && delivery->rows && !outbox_admit(engine, err)) return DELIVERY_HELD;
    Exec exec = engine_exec(engine, snapshot, NULL);
    AUTO(staging) Staging *staging = staging_new(&exec, source->table->zone);
    if (!stage_delivery(staging, source, delivery, err)) return DELIVERY_HELD;
    AUTO(asides) Asides asides = staging_build_asides(staging);

    AUTO(change) Change *change = change_begin_quick(engine);
    if (change_catalog(change) != snapshot->catalog) return DELIVERY_STALE;
    /* Asked again under the lock, so that nothing arrives once SYSTEM STOP CONSUMING has been answered. */
    if (!may_take(engine, delivery, err) || !change_insert(change, staging, err)) return DELIVERY_HELD;
    for (size_t i = 0; i < delivery->position_count; i++)
        store_position(change->draft, delivery->source->group, &delivery->positions[i]);
    change_publish(change, true);
    return DELIVERY_DONE;
}
