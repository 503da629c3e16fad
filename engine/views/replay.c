#include "engine/views/replay.h"

#include "engine/catalog/change_state.h"
#include "engine/tables/granule.h"
#include "engine/views/dead_letters.h"

enum { ENGINE, DATABASE, TABLE, BYTES, TOPIC, PARTITION, OFFSET, KEY, FIELD_COUNT };
static const char *const field_names[] = {"table_engine",     "database",        "table",        "raw_message",
                                          "kafka_topic_name", "kafka_partition", "kafka_offset", "kafka_key"};

typedef struct Replay {
    Change *change;
    const Object *table, *queue;
    size_t fields[FIELD_COUNT]; /* The queue's columns. */
    Decoder *decoder;
    Staging *staging;
    Removals removals;
    ReplayCounts *counts;
} Replay;

static void replay_release(Replay *replay) {
    decoder_release(&replay->decoder);
    staging_release(&replay->staging);
    removals_release(&replay->removals);
}

static Str text_of(const Replay *replay, const Batch *letters, size_t field, size_t row) {
    const Column *flat = column_resolve(letters->columns[replay->fields[field]], &row);
    return column_string(flat, row);
}

static bool is_from_table(const Replay *replay, const Batch *letters, size_t row) {
    const Object *table = replay->table;
    return str_equal(text_of(replay, letters, ENGINE, row), str_from(table->table->engine)) &&
           str_equal(text_of(replay, letters, DATABASE, row), str_from(table->database)) &&
           str_equal(text_of(replay, letters, TABLE, row), str_from(table->name));
}

static bool stop_decoding(void *context, Str row, const Error *why) { return false; }

/* A letter that holds several rows stays: nothing says that none of them was taken. */
static Batch *decode_letters(Replay *replay, Granule *letters) {
    Decoder *decoder = replay->decoder;
    size_t count = letters->rows->rows;
    AUTO(selection) Selection usable = {NEW_ARRAY(uint32_t, count)}, rows = {NEW_ARRAY(uint32_t, count)};
    for (uint32_t letter = 0; letter < count; letter++) {
        if (!is_from_table(replay, letters->rows, letter)) continue;
        replay->counts->kept++;
        size_t before = decoder->rows;
        bool is_decoded =
            decoder->decode(decoder, text_of(replay, letters->rows, BYTES, letter), (Refusals){stop_decoding});
        if (!is_decoded || decoder->rows != before + 1) continue;
        usable.rows[usable.count++] = letter;
        rows.rows[rows.count++] = (uint32_t)before;
    }
    granule_keep(letters, usable);
    AUTO(batch) Batch *decoded = decoder->take(decoder, NULL);
    return batch_select(decoded, rows);
}

/* A letter has no timestamp and no headers. */
static Batch *add_virtual_columns(const Replay *replay, const Batch *declared, const Batch *letters) {
    static const size_t kept[][2] = {{VIRTUAL_TOPIC, TOPIC},
                                     {VIRTUAL_KEY, KEY},
                                     {VIRTUAL_PARTITION, PARTITION},
                                     {VIRTUAL_OFFSET, OFFSET},
                                     {VIRTUAL_TABLE, TABLE}};
    const Source *source = replay->table->source;
    Batch *rows = batch_new(source->declared.count + VIRTUAL_COUNT, declared->rows);
    for (size_t i = 0; i < source->declared.count; i++)
        if (declared->columns[i]) rows->columns[i] = column_retain(declared->columns[i]);
    Column **virtuals = rows->columns + source->declared.count;
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        virtuals[kept[i][0]] =
            column_retype(letters->columns[replay->fields[kept[i][1]]], source->virtuals[kept[i][0]].type);
    for (size_t i = 0; i < VIRTUAL_COUNT; i++)
        if (!virtuals[i]) virtuals[i] = column_new_defaults(source->virtuals[i].type, rows->rows);
    return rows;
}

static bool replay_granule(Replay *replay, Granule *letters, Removal *removal, Error *err) {
    TRY(exec_check(&replay->change->exec, err) && granule_load_all(letters, NULL, err));
    AUTO(batch) Batch *declared = decode_letters(replay, letters);
    if (!declared->rows) return true;
    AUTO(batch) Batch *rows = add_virtual_columns(replay, declared, letters->rows);
    AUTO(arena) Arena *arena = arena_new();
    Narrowing failures = {.arena = arena};
    TRY(staging_add_narrowing(replay->staging, replay->table, rows, &failures, err));
    for (size_t row = 0, failure = 0; row < rows->rows; row++) {
        if (failure < failures.failed_rows.count && failures.failed_rows.items[failure] == row) {
            failure++;
            continue;
        }
        VEC_PUSH(&removal->rows, (uint32_t)granule_part_row(letters, row));
        replay->counts->replayed++;
        replay->counts->kept--;
    }
    return staging_spill(replay->staging, err);
}

static bool prepare(Replay *replay, Error *err) {
    const Source *source = replay->table->source;
    if (!replay->table->readers.count)
        return FAIL(err, ERR_BAD_ARGUMENTS, "no view reads %s, so its rows would go nowhere",
                    excerpt(str_from(source->name)).text);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        replay->fields[i] = schema_find(&replay->queue->table->declared, field_names[i]);
        ASSERT(replay->fields[i] != NOT_FOUND);
    }
    DecodeOptions options = {&source->declared, source->wanted, source->settings, STR("")};
    size_t header_bytes;
    return source->format->open(source->format, &options, &replay->decoder, &header_bytes, err);
}

bool change_replay_dead_letters(Change *change, const Object *table, ReplayCounts *counts, Error *err) {
    const Object *queue = catalog_by_id(change_catalog(change), DEAD_LETTERS_ID);
    AUTO(replay) Replay replay = {change, table, queue, .counts = counts};
    replay.staging = staging_new(&change->exec, table->table->zone);
    TRY(prepare(&replay, err) && change_seal(change, queue, err));
    VEC_EACH (part, &snapshot_data(change->draft, queue)->parts) {
        VEC_PUSH(&replay.removals, (Removal){part_retain(part->part)});
        for (size_t i = 0; i < part->part->granule_count; i++) {
            AUTO(granule) Granule letters = granule_open(queue->table, &change->exec, part, i);
            TRY(replay_granule(&replay, &letters, &replay.removals.items[replay.removals.count - 1], err));
        }
    }
    return change_remove(change, queue, &replay.removals, err) && change_insert(change, replay.staging, err);
}
