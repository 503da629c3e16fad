/* Kafka tables, as their consumers see them. */
#pragma once

#include "engine/engine.h"

typedef enum StartOffset { START_EARLIEST, START_LATEST, START_COMMITTED } StartOffset;

/* These follow the declared columns in a delivered batch. */
typedef enum VirtualColumn {
    VIRTUAL_TOPIC,
    VIRTUAL_KEY,
    VIRTUAL_OFFSET,
    VIRTUAL_PARTITION,
    VIRTUAL_TIMESTAMP,
    VIRTUAL_TIMESTAMP_MS,
    VIRTUAL_HEADER_NAMES,
    VIRTUAL_HEADER_VALUES,
    VIRTUAL_TABLE,
    VIRTUAL_RAW_MESSAGE, /* This and the next are wanted only if `streams_errors`. */
    VIRTUAL_ERROR,
    VIRTUAL_COUNT,
} VirtualColumn;

typedef struct KafkaProperty {
    const char *name, *value; /* In librdkafka's spelling. */
} KafkaProperty;

struct Source {
    uint64_t id; /* Of the table. */
    const char *database, *name;
    const char *definition; /* Its CREATE statement: a consumer can carry on while this stays the same. */
    const char *brokers, *group;
    VEC(const char *) topics;
    VEC(KafkaProperty) properties; /* From settings such as kafka_sasl_username. */
    StartOffset start;
    bool streams_errors;   /* kafka_handle_error_mode = 'stream'. */
    size_t skip_bytes;     /* kafka_schema_registry_skip_bytes. */
    size_t max_batch_rows; /* kafka_max_block_size, or 0. */
    bool is_broadcast;     /* Every shard reads all of it. */
    size_t max_rows_per_message;
    bool maps_virtuals_on_write; /* kafka_map_virtual_columns_on_write. */
    const InputFormat *format;
    const Settings *settings;
    Schema declared;
    Field virtuals[VIRTUAL_COUNT];
    const bool *wanted; /* For declared, then virtual columns: whether some view reads it. */
};

/* The Kafka tables that have a view attached, in one version of the catalog. */
typedef struct SourceList {
    VEC(const Source *) sources;
    const Catalog *catalog;
} SourceList;
SourceList engine_sources(Engine *engine);      /* Does not block. */
SourceList engine_kafka_tables(Engine *engine); /* Also those without a view. */
void source_list_release(SourceList *list);

/* Where a group stands in a partition. Positions outlive the table that read them. */
typedef struct Position {
    const char *topic;
    int32_t partition;
    int64_t next_offset;
    /* The consumer's own note, stored with the offset, by which it recognises the log and remembers gaps. */
    Str note;
} Position;

typedef VEC(Position) PositionList;
/* What queries see now, or only what is on disk. Does not block. */
PositionList engine_positions(Engine *engine, const char *group, bool durable, Arena *arena);

/* Durably. Nothing may be reading those partitions. */
MUST_USE bool engine_move_positions(Engine *engine, const char *group, const PositionList *positions, Error *err);
bool snapshot_has_positions(const Snapshot *snapshot);
/* Fails, saying why, after SYSTEM STOP CONSUMING. Only the names of `source` count. Does not block. */
MUST_USE bool engine_check_consuming(Engine *engine, const Source *source, Error *err);

typedef enum SeekKind { SEEK_EARLIEST, SEEK_LATEST, SEEK_OFFSET, SEEK_TIME } SeekKind;
struct Seek {
    SeekKind kind;
    bool has_partition;
    uint64_t partition, offset;
    int64_t time_ms;
};

typedef struct Message {
    const char *topic;
    int32_t partition;
    int64_t offset;
    Str key, value; /* From message_of_row, PADDING_BYTES after the value can be read. */
    size_t row;     /* From message_of_row: which of the rows decoded from `value` is meant. */
} Message;

typedef struct DeadLetter {
    Message message; /* Its value is the refused row, or the whole message if rows cannot be told apart. */
    const char *reason;
} DeadLetter;
/* A row of a message, with the message's header in front, so that it can be decoded alone. */
Str dead_letter_value(Str header, Str row, Arena *arena);

/* Rows, the refusals among them, and the positions after them. They become visible, and later durable, together. */
typedef struct Delivery {
    const SourceList *list;
    const Source *source;
    const Batch *rows; /* May be NULL. Columns that are not wanted may be NULL. */
    const DeadLetter *dead_letters;
    size_t dead_letter_count;
    const Position *positions;
    size_t position_count;

    /* Asked for each row on which a view fails, which then becomes a dead letter too. */
    Message (*message_of_row)(void *context, size_t row);
    void *context;
} Delivery;

typedef enum DeliveryOutcome {
    DELIVERY_DONE,
    DELIVERY_STALE, /* The catalog has changed: take a new list, decode the messages again, and deliver those. */
    DELIVERY_HELD,  /* Memory or disk is behind, or consuming is stopped, as `err` says. Deliver the same again in a
                       while. */
} DeliveryOutcome;

/* Runs the views on the calling thread; deliveries of different partitions may run side by side. Unless the outcome is
 * DELIVERY_DONE, nothing has changed. May wait briefly for a running commit to make room. */
DeliveryOutcome engine_deliver(Engine *engine, const Delivery *delivery, Error *err);

/* Says that a Kafka table has delivered every message from before `until_ns`, as far as its consumer can tell. The
 * clock of a Segments table that it feeds does not pass that time. Returns whether there is one, and so whether to
 * report often. */
bool engine_report_progress(Engine *engine, uint64_t source_id, int64_t until_ns);
