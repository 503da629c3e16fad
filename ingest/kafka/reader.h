/* A thread that reads a fixed set of partitions and delivers their rows.
 *
 * Each has a librdkafka handle of its own: fetching then scales with the readers too, and one whose queue is full never
 * waits behind the long poll of another. A reader mends nothing. At any trouble it ends, and its consumer starts new
 * ones from the engine's positions, which are always right. */
#pragma once

#include "ingest/kafka/feed.h"
#include "ingest/kafka/position_note.h"

typedef struct Assignment {
    size_t index; /* In the feed's status. */
    const char *topic;
    int32_t partition;
    int64_t next_offset;
    int64_t fetch_offset; /* The note's last message, if the log still has it; else next_offset. */
    PositionNote note;
} Assignment;

typedef struct PartitionReader PartitionReader;

PartitionReader *partition_reader_start(Feed *feed, const Assignment *assignments, size_t count);
bool partition_reader_has_ended(const PartitionReader *reader);
void partition_reader_ask_to_stop(PartitionReader *reader);
void partition_reader_release(PartitionReader **reader); /* Stops it and waits, but never on a broker. */
