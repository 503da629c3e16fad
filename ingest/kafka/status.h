/* How a Kafka table is doing. Counts start from zero when its consumer starts, except those of gaps. */
#pragma once

#include "engine/source.h"

enum { NO_OFFSET = -1, REASON_BYTES = 640, RECENT_PROBLEMS_MAX = 10 };

typedef struct Reason {
    char text[REASON_BYTES]; /* Empty if there is none. */
} Reason;

typedef struct Problem {
    int64_t time_seconds;
    Reason reason;
} Problem;

typedef enum PartitionState {
    PARTITION_WAITING,
    PARTITION_READING,
    PARTITION_STOPPED, /* Its log is not the one that was read before, or is damaged. */
} PartitionState;

typedef struct MessageCounts {
    uint64_t messages, rows, dead_letters, empty_messages;
} MessageCounts;

static inline void message_counts_add(MessageCounts *total, const MessageCounts *more) {
    total->messages += more->messages;
    total->rows += more->rows;
    total->dead_letters += more->dead_letters;
    total->empty_messages += more->empty_messages;
}

/* Offsets that retention removed before they were read. */
typedef struct Gaps {
    uint64_t count, offsets;
    int64_t last_begin, last_end;
} Gaps;

typedef struct PartitionStatus {
    const char *topic;
    int32_t id;
    PartitionState state;
    int64_t next_offset, durable_offset, end_offset; /* Each may be NO_OFFSET. */
    MessageCounts counts;
    double messages_per_second;
    Gaps gaps;
    Problem last_problem;
    /* How far it has been read, in time. Each is 0 until it is known. */
    int64_t last_message_ns; /* The Kafka timestamp of the last one delivered. */
    int64_t caught_up_ns;    /* Everything that was in the log then has been delivered. */
    int64_t surveyed_ns, surveyed_end;
} PartitionStatus;

/* NO_OFFSET while it is unknown. */
static inline int64_t partition_lag(const PartitionStatus *partition) {
    if (partition->next_offset == NO_OFFSET || partition->end_offset == NO_OFFSET) return NO_OFFSET;
    return MAX(partition->end_offset - partition->next_offset, 0);
}

typedef struct SourceStatus {
    const char *database, *name, *brokers, *group;
    Reason waiting_for; /* A broker, a topic, or a mended configuration. */
    Reason hold;        /* Why the engine takes no rows just now. */
    Problem problems[RECENT_PROBLEMS_MAX];
    size_t problem_count; /* The latest comes last. */
    InputTallies tallies;
    uint64_t group_commits;
    int64_t last_group_commit_seconds, last_delivery_seconds; /* 0 before the first. */
    VEC(PartitionStatus) partitions;
} SourceStatus;

typedef VEC(SourceStatus) SourceStatusList;
