#include "engine/views/dead_letters.h"

#include "engine/views/staging_state.h"

const char dead_letters_definition[] =
    "CREATE TABLE system.dead_letter_queue (table_engine LowCardinality(String) DEFAULT 'Kafka', "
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

bool staging_add_dead_letters(Staging *staging, const Source *source, const DeadLetter *letters, size_t count,
                              Error *err) {
    if (!count) return true;
    const Object *object = catalog_by_id(staging->exec->snapshot->catalog, DEAD_LETTERS_ID);
    const Table *table = object->table;
    AUTO(arena) Arena *arena = arena_new();
    AUTO(batch) Batch *given = batch_new(table->declared_count, count);
    Column *databases = add_column(given, table, "database", TYPE_STRING, arena);
    Column *tables = add_column(given, table, "table", TYPE_STRING, arena);
    Column *reasons = add_column(given, table, "error", TYPE_STRING, arena);
    Column *values = add_column(given, table, "raw_message", TYPE_STRING, arena);
    Column *topics = add_column(given, table, "kafka_topic_name", TYPE_STRING, arena);
    Column *partitions = add_column(given, table, "kafka_partition", TYPE_UINT64, arena);
    Column *offsets = add_column(given, table, "kafka_offset", TYPE_UINT64, arena);
    Column *keys = add_column(given, table, "kafka_key", TYPE_STRING, arena);
    for (const DeadLetter *letter = letters; letter < letters + count; letter++) {
        column_append_string(databases, str_from(source->database));
        column_append_string(tables, str_from(source->name));
        column_append_string(reasons, str_from(letter->reason));
        column_append_string(values, letter->message.value);
        column_append_string(topics, str_from(letter->message.topic));
        column_append_integer(partitions, (uint64_t)letter->message.partition);
        column_append_integer(offsets, (uint64_t)letter->message.offset);
        column_append_string(keys, letter->message.key);
    }
    if (staging_add(staging, object, given, NULL, err)) return true;
    /* A view on the queue has failed. There is nowhere further to set the rows aside, and they must not block. */
    return !error_is_environmental(err) && staging_add_past_views(staging, object, given, err);
}
