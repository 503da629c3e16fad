/* Sends the outbox to Kafka, exactly once. docs/kafka.md describes the behaviour.
 *
 *   producers.c     a thread that looks at the outbox after each commit, and wakes the senders
 *   sender.c        a thread per destination: what to send next, and what to do about failures
 *   transaction.c   the calls to the brokers
 *
 * librdkafka's handles and their properties are those of ingest/kafka. */
#pragma once

#include "engine/outbox/outbox.h"
#include "ingest/kafka/kafka.h"

/* Counts start from zero with the process. */
typedef struct OutputStatus {
    const char *database, *name, *brokers, *topic;
    bool is_stopped;
    Reason waiting_for;
    Problem last_problem;
    uint64_t waiting_messages, stored_bytes;
    uint64_t messages, transactions, dead_letters;
} OutputStatus;

typedef struct ProducersStatus {
    uint64_t stored_bytes, max_bytes;
    VEC(OutputStatus) outputs; /* Those that have messages, or have had some and still have a table. */
} ProducersStatus;

typedef struct Producers Producers;

Producers *producers_new(const KafkaOptions *options);      /* What `options` points to must outlive it. */
void producers_start(Producers *producers, Engine *engine); /* Before anything can add to the outbox. */
/* Sends what is durable, for at most a few seconds whatever the brokers do, and then stops. */
void producers_stop(Producers *producers);
void producers_release(Producers **producers); /* After producers_stop, if it was started. */

/* Any thread may call these, and they do not block. */
void producers_note_commit(Producers *producers);
ProducersStatus producers_status(Producers *producers, Arena *arena);
