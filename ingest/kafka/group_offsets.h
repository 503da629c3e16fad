/* Copies durable offsets to the consumer group, only so that lag monitors work. A failure is no more than a warning. */
#pragma once

#include "ingest/kafka/client.h"
#include "ingest/kafka/feed.h"

/* Starts as {0}, and belongs to one client. */
typedef struct GroupOffsets {
    bool awaits_answer, has_failed;
    uint64_t sent_sum; /* Offsets only rise, so their sum tells whether any has moved. */
    int64_t repeat_ms;
} GroupOffsets;

/* Takes in the answer to the last commit, and sends another if need be. It waits up to `timeout_ms` for each answer. */
void group_offsets_sync(GroupOffsets *state, Feed *feed, Client *client, int timeout_ms);
