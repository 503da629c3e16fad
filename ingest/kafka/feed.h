/* What the threads of one Kafka table share: which table it is, and the status that they all write. */
#pragma once

#include "engine/base/lock.h"
#include "ingest/kafka/kafka.h"

typedef struct Feed {
    /* These never change. */
    Engine *engine;
    const KafkaOptions *options;
    Arena *arena; /* Holds the strings. */
    uint64_t table_id;
    const char *definition;
    VEC(const char *) topics;
    StartOffset start;
    Shard shard;
    KafkaProperties properties;

    /* Guards `status`, but not its names. Only the consumer's thread adds partitions, and an index stays valid. */
    Mutex mutex;
    SourceStatus status;
    int64_t surveyed_ns; /* When the last survey that reached every topic began. */
} Feed;

/* Copies what it needs, so that no version of the catalog is kept alive. It leaves `properties` to the caller. */
Feed *feed_new(Engine *engine, const KafkaOptions *options, const Source *source);
void feed_release(Feed **feed);

/* NULL if the table is gone, has changed, or has lost its views. */
const Source *feed_find_source(const Feed *feed, const SourceList *list);
SourceStatus feed_status(Feed *feed, Arena *arena);

/* Each logs as well. `partition` is an index in the status, or NOT_FOUND for a problem of the whole table. */
PRINTF(3) void feed_report(Feed *feed, size_t partition, const char *format, ...);
PRINTF(3) void feed_stop_partition(Feed *feed, size_t partition, const char *format, ...);
/* Sets `waiting_for` or `hold` of the status; empty text clears it. */
void feed_set_reason(Feed *feed, Reason *reason, const char *text);
/* Moves the counts into the status. */
void feed_add_tallies(Feed *feed, InputTallies *tallies);
/* Tells the engine up to what time the topics have been read. Returns whether a clock waits for that. */
bool feed_report_progress(Feed *feed);
