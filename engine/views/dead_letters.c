#include "engine/views/dead_letters.h"

#include "engine/catalog/change_state.h"
#include "engine/json/write.h"
#include "engine/views/staging_state.h"
#include "engine/views/view.h"

enum { REPEATED_KEY_BYTES_MAX = 256 }; /* A longer key is kept only with the first letter of its message. */

const char dead_letters_definition[] =
    "CREATE TABLE system.dead_letter_queue (table_engine LowCardinality(String), "
    "event_date Date DEFAULT toDate(event_time), event_time DateTime DEFAULT now(), "
    "event_time_microseconds DateTime64(6) DEFAULT now64(6), database LowCardinality(String), "
    "`table` LowCardinality(String), error String, raw_message String, kafka_topic_name String, "
    "kafka_partition UInt64, kafka_offset UInt64, kafka_key String) "
    "ENGINE = MergeTree PARTITION BY toYYYYMM(event_date) ORDER BY (event_date, event_time)";

/* The values for one column of `given`, which is left alone if the table has lost that column. */
static Column *add_column(Batch *given, const Table *table, const char *name, TypeKind kind, Arena *arena) {
    Column *column = column_give_to_arena(column_new(type_of(kind)), arena);
    size_t place = schema_find(&table->declared, name);
    if (place != NOT_FOUND) given->columns[place] = column_retain(column);
    return column;
}

static bool is_same_message(const Message *a, const Message *b) {
    return a->offset == b->offset && a->partition == b->partition && *a->topic && !strcmp(a->topic, b->topic);
}

bool staging_add_dead_letters(Staging *staging, const Object *origin, const DeadLetter *letters, size_t count,
                              Error *err) {
    if (!count) return true;
    const Object *object = catalog_by_id(staging->exec->snapshot->catalog, DEAD_LETTERS_ID);
    const Table *table = object->table;
    AUTO(arena) Arena *arena = arena_new();
    AUTO(batch) Batch *given = batch_new(table->declared_count, count);
    Column *engines = add_column(given, table, "table_engine", TYPE_STRING, arena);
    Column *databases = add_column(given, table, "database", TYPE_STRING, arena);
    Column *tables = add_column(given, table, "table", TYPE_STRING, arena);
    Column *reasons = add_column(given, table, "error", TYPE_STRING, arena);
    Column *values = add_column(given, table, "raw_message", TYPE_STRING, arena);
    Column *topics = add_column(given, table, "kafka_topic_name", TYPE_STRING, arena);
    Column *partitions = add_column(given, table, "kafka_partition", TYPE_UINT64, arena);
    Column *offsets = add_column(given, table, "kafka_offset", TYPE_UINT64, arena);
    Column *keys = add_column(given, table, "kafka_key", TYPE_STRING, arena);
    for (const DeadLetter *letter = letters; letter < letters + count; letter++) {
        column_append_string(engines, str_from(origin->table->engine));
        column_append_string(databases, str_from(origin->database));
        column_append_string(tables, str_from(origin->name));
        column_append_string(reasons, str_from(letter->reason));
        column_append_string(values, letter->message.value);
        column_append_string(topics, str_from(letter->message.topic));
        column_append_integer(partitions, (uint64_t)letter->message.partition);
        column_append_integer(offsets, (uint64_t)letter->message.offset);
        bool repeats_long_key = letter->message.key.size > REPEATED_KEY_BYTES_MAX && letter > letters &&
                                is_same_message(&letter->message, &letter[-1].message);
        column_append_string(keys, repeats_long_key ? STR("") : letter->message.key);
    }
    if (staging_add(staging, object, given, NULL, err)) return true;
    /* A view on the queue has failed. There is nowhere further to set the rows aside, and they must not block. */
    return !error_is_environmental(err) && staging_add_past_views(staging, object, given, err);
}

static bool narrow_range(Narrowing *narrowing, const Batch *all, size_t begin, size_t count, Error *err) {
    AUTO(batch) Batch *rows = batch_slice(all, begin, count);
    memory_watch();
    if (narrowing->attempt(narrowing->context, rows, begin, err)) return true;
    bool is_too_large = err->code == ERR_MEMORY_LIMIT_EXCEEDED && !memory_was_crowded_out();
    TRY(is_too_large || !error_is_environmental(err));
    if (count > 1)
        return narrow_range(narrowing, all, begin, count / 2, err) &&
               narrow_range(narrowing, all, begin + count / 2, count - count / 2, err);
    err->position = -1;
    ARENA_PUSH(narrowing->arena, &narrowing->failed_rows, begin);
    ARENA_PUSH(narrowing->arena, &narrowing->letters,
               (DeadLetter){.reason = arena_text(narrowing->arena, str_from(error_text(err).text))});
    return true;
}

bool narrow_down(Narrowing *narrowing, const Batch *rows, Error *err) {
    return !rows || !rows->rows || narrow_range(narrowing, rows, 0, rows->rows, err);
}

static Str row_as_json(Arena *arena, const Object *origin, const Batch *rows, size_t row) {
    AUTO(buffer) Buffer text = {0};
    buffer_append_char(&text, '{');
    for (size_t i = 0; i < origin->table->declared_count; i++) {
        if (!rows->columns[i]) continue;
        if (text.size > 1) buffer_append_char(&text, ',');
        json_write_string(&text, str_from(origin->table->declared.items[i].name));
        buffer_append_char(&text, ':');
        json_write_value(&text, rows->columns[i], row, origin->planning.settings);
    }
    buffer_append_char(&text, '}');
    return (Str){arena_text(arena, buffer_str(&text)), text.size};
}

void dead_letters_shorten_repeats(Narrowing *failures, const Object *origin, const Batch *rows) {
    for (size_t i = failures->letters.count; i-- > 1;) {
        Message *message = &failures->letters.items[i].message;
        if (is_same_message(message, &failures->letters.items[i - 1].message))
            message->value = row_as_json(failures->arena, origin, rows, failures->failed_rows.items[i]);
    }
}

bool change_set_aside(Change *change, const Object *origin, const Batch *rows, Narrowing *failures, Error *err) {
    if (!failures->letters.count || change->is_setting_aside) return true;
    for (size_t i = 0; i < failures->letters.count; i++)
        failures->letters.items[i].message = (Message){
            "", .key = STR(""), .value = row_as_json(failures->arena, origin, rows, failures->failed_rows.items[i])};
    AUTO(staging) Staging *staging = staging_new(&change->exec, origin->table->zone);
    TRY(staging_add_dead_letters(staging, origin, failures->letters.items, failures->letters.count, err));
    change->is_setting_aside = true;
    bool is_inserted = change_insert(change, staging, err);
    change->is_setting_aside = false;
    return is_inserted;
}

/* A view whose tables are missing fails on every row, and no row is to blame. */
static bool check_readers(const Object *table, Error *err) {
    VEC_EACH (reader, &table->readers) {
        if ((*reader)->problem) *err = *(*reader)->problem;
        TRY(!(*reader)->problem);
        const Object *target = (*reader)->view->target;
        TRY(target->source || check_readers(target, err));
    }
    return true;
}

typedef struct Passing {
    Staging *staging;
    const Object *origin;
} Passing;

static bool attempt_readers(void *context, const Batch *rows, size_t first_row, Error *err) {
    const Passing *passing = context;
    return staging_add_to_readers(passing->staging, passing->origin, rows, err);
}

bool staging_add_narrowing(Staging *staging, const Object *origin, const Batch *rows, Narrowing *failures, Error *err) {
    Passing passing = {staging, origin};
    failures->attempt = attempt_readers;
    failures->context = &passing;
    bool is_staged = check_readers(origin, err) && narrow_down(failures, rows, err);
    failures->context = NULL;
    return is_staged;
}

bool change_pass_on(Change *change, const Object *origin, const Batch *rows, Error *err) {
    if (!origin->readers.count) return true;
    AUTO(arena) Arena *arena = arena_new();
    AUTO(staging) Staging *staging = staging_new(&change->exec, origin->table->zone);
    Narrowing failures = {.arena = arena};
    return staging_add_narrowing(staging, origin, rows, &failures, err) && change_insert(change, staging, err) &&
           change_set_aside(change, origin, rows, &failures, err);
}
