/* Numbering, reading and trimming the outbox. */
#include "engine/outbox/queue.h"

#include "engine/catalog/change_state.h"
#include "engine/switches.h"
#include "engine/tables/granule.h"
#include "engine/views/dead_letters.h"
#include "engine/views/follower.h"
#include "engine/views/staging_state.h"

#include <glib.h>
#include <inttypes.h>

#define IDENTITY_NOTE STR("outbox identity")
#define END_NOTE STR("outbox end")

const char outbox_definition[] =
    "CREATE TABLE system.outbox (destination LowCardinality(String), number UInt64, `key` Nullable(String), "
    "`value` String, timestamp_ms Int64, header_names Array(String), header_values Array(String)) "
    "ENGINE = MergeTree PARTITION BY destination ORDER BY number";

static uint64_t read_number(const Snapshot *snapshot, Str key) {
    const Note *note = snapshot_note(snapshot, key);
    return note ? reader_varint(&(Reader){note->value}) : 0;
}

static void write_number(Snapshot *draft, Str key, uint64_t number) {
    AUTO(buffer) Buffer value = {0};
    buffer_append_varint(&value, number);
    snapshot_set_note(draft, key, buffer_str(&value));
}

static Str sent_key(const char *destination, Arena *arena) {
    return str_from(arena_printf(arena, "outbox sent %s", destination));
}

Str destination_of_part(const Object *outbox, const TablePart *part) {
    size_t row = 0;
    const Column *names = column_resolve(table_part_partition(outbox->table, part), &row);
    return column_string(names, row);
}

/* The number of the last message of a granule. */
static uint64_t last_number_in(const Object *outbox, const TablePart *part, size_t granule) {
    const Table *table = outbox->table;
    const Column *greatest = table_part_summary(table, part, table->columns.items[OUTBOX_NUMBER].bounds + 1);
    const Column *flat = column_resolve(greatest, &granule);
    return (uint64_t)column_integer(flat, granule);
}

static bool is_bound_for(const Object *outbox, const TablePart *part, const char *destination) {
    return !table_part_is_fresh(part) && str_equal(destination_of_part(outbox, part), str_from(destination));
}

/* ---- Adding ---- */

void outbox_renew_identity(Snapshot *draft) {
    g_autofree char *identity = g_uuid_string_random();
    snapshot_set_note(draft, IDENTITY_NOTE, str_from(identity));
}

Batch *outbox_number(Change *change, const Batch *messages) {
    if (!snapshot_note(change->draft, IDENTITY_NOTE)) outbox_renew_identity(change->draft);
    uint64_t first = read_number(change->draft, END_NOTE);
    write_number(change->draft, END_NOTE, first + messages->rows);
    Batch *numbered = batch_new(OUTBOX_COLUMN_COUNT, messages->rows);
    for (size_t i = 0; i < OUTBOX_COLUMN_COUNT; i++)
        numbered->columns[i] = i == OUTBOX_NUMBER ? column_new_fixed(type_of(TYPE_UINT64), messages->rows)
                                                  : column_retain(messages->columns[i]);
    uint64_t *numbers = numbered->columns[OUTBOX_NUMBER]->data;
    for (size_t row = 0, rows = messages->rows; row < rows; row++) numbers[row] = first + row;
    change->has_messages = true;
    return numbered;
}

bool outbox_admit(Engine *engine, Error *err) {
    uint64_t max_bytes = engine->host.outbox_max_bytes;
    if (!max_bytes) return true;
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    if (table_data_size(snapshot_data(snapshot, catalog_outbox(snapshot->catalog))).stored_bytes < max_bytes)
        return true;
    error_set(err, ERR_TOO_MANY_BYTES, "the outbox is full: %" PRIu64 " MiB of messages are waiting for Kafka",
              max_bytes >> 20);
    return WITH_HINT(err,
                     "`riffle status` says why they are not sent; outbox_max_size in the configuration bounds them");
}

/* ---- Sending ---- */

static Destination *find_or_add(OutboxState *state, const Snapshot *latest, Str name, Arena *arena) {
    VEC_EACH (known, &state->destinations)
        if (str_equal(str_from(known->name), name)) return known;
    Destination destination = {.name = arena_text(arena, name)};
    if (!outbox_find_route(latest, destination.name, arena, &destination.route)) return NULL; /* All sent since. */
    destination.sent_below = read_number(latest, sent_key(destination.name, arena));
    destination.is_stopped = outbox_is_stopped(latest, &destination, arena);
    ARENA_PUSH(arena, &state->destinations, destination);
    return &state->destinations.items[state->destinations.count - 1];
}

OutboxState outbox_state(Engine *engine, Arena *arena) {
    AUTO(snapshot) Snapshot *durable = engine_durable_snapshot(engine);
    AUTO(snapshot) Snapshot *latest = engine_snapshot(engine);
    const Note *identity = snapshot_note(durable, IDENTITY_NOTE);
    OutboxState state = {.identity = identity ? arena_text(arena, identity->value) : "",
                         .end = read_number(durable, END_NOTE),
                         .max_bytes = engine->host.outbox_max_bytes,
                         .was_started = switch_was_started(latest)};
    const Object *outbox = catalog_outbox(durable->catalog);
    VEC_EACH (part, &snapshot_data(durable, outbox)->parts) {
        state.stored_bytes += part->part->bytes;
        Destination *destination = find_or_add(&state, latest, destination_of_part(outbox, part), arena);
        if (!destination) continue;
        destination->stored_bytes += part->part->bytes;
        size_t sent = 0;
        while (sent < part->part->granule_count && last_number_in(outbox, part, sent) < destination->sent_below) sent++;
        destination->waiting_messages +=
            MIN(part->part->rows - part->part->granule_starts[sent], table_part_live_rows(part));
    }
    return state;
}

static bool load_flat(Granule *granule, size_t column, Error *err) {
    TRY(granule_load(granule, column, err));
    AUTO(column) Column *loaded = granule->rows->columns[column];
    granule->rows->columns[column] = column_flatten(loaded);
    return true;
}

static bool load_from(Granule *granule, uint64_t first, Error *err) {
    TRY(load_flat(granule, OUTBOX_NUMBER, err));
    const uint64_t *numbers = granule->rows->columns[OUTBOX_NUMBER]->data;
    AUTO(selection) Selection unsent = {NEW_ARRAY(uint32_t, granule->picked.count)};
    for (uint32_t row = 0; row < granule->picked.count; row++)
        if (numbers[row] >= first) unsent.rows[unsent.count++] = row;
    granule_keep(granule, unsent);
    for (size_t i = OUTBOX_KEY; i < OUTBOX_COLUMN_COUNT; i++) TRY(load_flat(granule, i, err));
    return true;
}

bool outbox_read(Engine *engine, const char *destination, uint64_t first,
                 bool (*take)(void *context, const Batch *messages), void *context, Error *err) {
    AUTO(snapshot) Snapshot *durable = engine_durable_snapshot(engine);
    Exec exec = engine_exec(engine, durable, NULL);
    const Object *outbox = catalog_outbox(durable->catalog);
    VEC_EACH (part, &snapshot_data(durable, outbox)->parts) {
        if (!is_bound_for(outbox, part, destination)) continue;
        for (size_t i = 0; i < part->part->granule_count; i++) {
            if (last_number_in(outbox, part, i) < first) continue;
            AUTO(granule) Granule granule = granule_open(outbox->table, &exec, part, i);
            TRY(load_from(&granule, first, err));
            if (granule.rows->rows && !take(context, granule.rows)) return true;
        }
    }
    return true;
}

/* Says whether any part went. */
static bool drop_sent_parts(Change *change, const Object *outbox, const char *destination, uint64_t number) {
    TableData *data = change_edit_data(change, outbox);
    size_t kept = 0, before = data->parts.count;
    bool has_more = false;
    VEC_EACH (part, &data->parts) {
        bool is_own = is_bound_for(outbox, part, destination);
        if (is_own &&
            (last_number_in(outbox, part, part->part->granule_count - 1) < number || !table_part_live_rows(part))) {
            table_part_release(part);
            continue;
        }
        has_more |= is_own;
        data->parts.items[kept++] = *part;
    }
    data->parts.count = kept;
    if (!has_more) outbox_forget_route(change->draft, str_from(destination));
    return kept < before;
}

bool outbox_acknowledge(Engine *engine, const char *destination, uint64_t number, Error *err) {
    AUTO(change) Change *change = change_begin_quick(engine);
    const Object *outbox = catalog_outbox(change_catalog(change));
    Str key = sent_key(destination, change->arena);
    bool has_moved = number > read_number(change->draft, key);
    if (has_moved) write_number(change->draft, key, number);
    TRY(followers_prepare(change, outbox, err));
    bool has_shrunk = drop_sent_parts(change, outbox, destination, number);
    if (has_shrunk) TRY(followers_resync(change, outbox, err));
    change_publish(change, has_moved || has_shrunk);
    return true;
}

/* ---- Giving up ---- */

typedef struct Rejecting {
    Change *change;
    const Destination *destination;
    const Rejection *next, *end;
    DeadLetters letters;
    Removals removals;
} Rejecting;

static void rejecting_release(Rejecting *rejecting) { removals_release(&rejecting->removals); }

static Str copy_string(Arena *arena, const Column *flat, size_t row) {
    Str text = column_string(flat, row);
    return (Str){arena_text(arena, text), text.size};
}

static bool reject_in_granule(Rejecting *rejecting, Granule *granule, Removal *removal, Error *err) {
    Arena *arena = rejecting->change->arena;
    TRY(load_from(granule, rejecting->next->number, err));
    Column *const *columns = granule->rows->columns;
    for (size_t row = 0; row < granule->rows->rows; row++) {
        uint64_t number = (uint64_t)column_integer(columns[OUTBOX_NUMBER], row);
        while (rejecting->next < rejecting->end && rejecting->next->number < number) rejecting->next++;
        if (rejecting->next == rejecting->end || rejecting->next->number != number) continue;
        Message message = {rejecting->destination->route.topics.items[0],
                           .key = copy_string(arena, columns[OUTBOX_KEY], row),
                           .value = copy_string(arena, columns[OUTBOX_VALUE], row)};
        ARENA_PUSH(arena, &rejecting->letters, (DeadLetter){message, rejecting->next++->reason});
        VEC_PUSH(&removal->rows, (uint32_t)granule_part_row(granule, row));
    }
    return true;
}

static bool find_rejected(Rejecting *rejecting, const Object *outbox, Error *err) {
    Change *change = rejecting->change;
    VEC_EACH (part, &snapshot_data(change->draft, outbox)->parts) {
        if (!is_bound_for(outbox, part, rejecting->destination->name)) continue;
        VEC_PUSH(&rejecting->removals, (Removal){part_retain(part->part)});
        Removal *removal = &rejecting->removals.items[rejecting->removals.count - 1];
        for (size_t i = 0; i < part->part->granule_count && rejecting->next < rejecting->end; i++) {
            if (last_number_in(outbox, part, i) < rejecting->next->number) continue;
            AUTO(granule) Granule granule = granule_open(outbox->table, &change->exec, part, i);
            TRY(reject_in_granule(rejecting, &granule, removal, err));
        }
    }
    return true;
}

bool outbox_reject(Engine *engine, const Destination *destination, const Rejection *rejections, size_t count,
                   Error *err) {
    AUTO(change) Change *change = change_begin(engine, NULL);
    const Object *outbox = catalog_outbox(change_catalog(change));
    AUTO(rejecting) Rejecting rejecting = {change, destination, rejections, rejections + count};
    TRY(change_seal(change, outbox, err) && find_rejected(&rejecting, outbox, err));
    /* The table itself may be gone. */
    Object origin = {.database = destination->route.database,
                     .name = destination->route.name,
                     .table = &(Table){.engine = "Outbox"}};
    AUTO(staging) Staging *staging = staging_new(&change->exec, outbox->table->zone);
    staging->drops_messages = true; /* Or a view from the dead letters to a topic would offer them again for ever. */
    return staging_add_dead_letters(staging, &origin, rejecting.letters.items, rejecting.letters.count, err) &&
           change_remove(change, outbox, &rejecting.removals, err) && change_insert(change, staging, err) &&
           change_commit(change, err);
}

bool outbox_disown(Engine *engine, Error *err) {
    AUTO(change) Change *change = change_begin(engine, NULL);
    outbox_renew_identity(change->draft);
    switch_set(change->draft, SWITCH_PRODUCING, NULL, true);
    return change_commit(change, err);
}
