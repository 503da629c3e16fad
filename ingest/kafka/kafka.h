/* Keeps one consumer running for each Kafka table that has a view. docs/kafka.md describes the behaviour.
 *
 *   kafka.c      a thread that follows the catalog, and starts and stops consumers
 *   consumer.c   a thread per table, for all that may wait on a broker: finding partitions, committing to the group
 *   reader.c     a thread per share of the partitions, which fetches, decodes and runs the views
 */
#pragma once

#include "engine/operations.h"
#include "ingest/kafka/properties.h"
#include "ingest/kafka/status.h"

typedef PRINTF(2) void (*LogLine)(int syslog_priority, const char *format, ...);

typedef struct KafkaOptions {
    KafkaSections sections;
    Shard shard;
    bool is_replica;
    size_t readers_max; /* Per table. */
    LogLine log;        /* From any thread, until the process ends. */
} KafkaOptions;

static inline Shard shard_of_source(const KafkaOptions *options, const Source *source) {
    return source->is_broadcast ? ONLY_SHARD : options->shard;
}

/* Whether a client to read the table could be made. It contacts nobody. */
MUST_USE bool kafka_check_reading(const Source *source, const KafkaSections *sections, Error *err);

typedef struct Kafka Kafka;

Kafka *kafka_new(const KafkaOptions *options); /* What `options` points to must outlive it. */
void kafka_start(Kafka *kafka, Engine *engine);
/* Stops reading and tells the groups how far it got, within a few seconds whatever the brokers do. */
void kafka_stop(Kafka *kafka);
void kafka_release(Kafka **kafka); /* After kafka_stop, if it was started. */
/* librdkafka lets go in the background. False if it still has threads after a second. */
bool kafka_wait_for_clients(void);

/* Any thread may call this between kafka_start and kafka_stop. It waits for the brokers, within a time limit. */
MUST_USE bool kafka_seek(Kafka *kafka, const Source *source, const Seek *seek, Error *err);

/* Any thread may call these, and they do not block. */
void kafka_sources_changed(Kafka *kafka);
SourceStatusList kafka_status(Kafka *kafka, Arena *arena);
void kafka_describe_consumers(Kafka *kafka, const Schema *schema, Batch *rows);
