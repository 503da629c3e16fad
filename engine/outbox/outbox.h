/* Messages on their way to Kafka, as their producer sees them.
 *
 * They are rows of the table system.outbox, so they are committed with their cause, wait on disk, and are recovered
 * like any others. One counter numbers them all. Each destination, which is a table's name with its topic, is a
 * partition of that table, and is sent and trimmed by itself. */
#pragma once

#include "engine/source.h"

/* The columns of system.outbox. */
typedef enum OutboxColumn {
    OUTBOX_DESTINATION,
    OUTBOX_NUMBER,
    OUTBOX_KEY,
    OUTBOX_VALUE,
    OUTBOX_TIMESTAMP_MS, /* 0 for the time of sending. */
    OUTBOX_HEADER_NAMES,
    OUTBOX_HEADER_VALUES,
    OUTBOX_COLUMN_COUNT,
} OutboxColumn;

typedef struct Destination {
    const char *name;
    /* Only its names, brokers, topic and properties: those of the table, or what they last were if it has gone. */
    Source route;
    uint64_t sent_below; /* Kafka is known to have the messages with lower numbers. */
    uint64_t waiting_messages, stored_bytes;
    bool is_stopped; /* By SYSTEM STOP PRODUCING. */
} Destination;

/* Of what is durable. */
typedef struct OutboxState {
    const char *identity; /* Of this data directory, among all that produce. Empty before the first message. */
    uint64_t end;         /* The next message's number. */
    uint64_t stored_bytes, max_bytes;
    bool was_started;              /* SYSTEM START PRODUCING has been run: a replica has then taken over. */
    VEC(Destination) destinations; /* Those that hold messages. */
} OutboxState;
OutboxState outbox_state(Engine *engine, Arena *arena); /* Does not block. */
/* Whether a table can still add to the destination. Does not block. */
bool outbox_has_table(Engine *engine, const char *destination);

/* Gives a destination's durable messages from the number `first` on, in order, as flat columns. It stops at the first
 * batch that `take` returns false for. */
MUST_USE bool outbox_read(Engine *engine, const char *destination, uint64_t first,
                          bool (*take)(void *context, const Batch *messages), void *context, Error *err);
/* Records that Kafka has the messages below `number`, and frees their space. */
MUST_USE bool outbox_acknowledge(Engine *engine, const char *destination, uint64_t number, Error *err);

typedef struct Rejection {
    uint64_t number;
    const char *reason;
} Rejection;
/* Durably turns messages that Kafka will never take into dead letters. `rejections` come by rising number. */
MUST_USE bool outbox_reject(Engine *engine, const Destination *destination, const Rejection *rejections, size_t count,
                            Error *err);
/* For a data directory that proves to be a copy: stops producing, and makes it another producer from then on. */
MUST_USE bool outbox_disown(Engine *engine, Error *err);
