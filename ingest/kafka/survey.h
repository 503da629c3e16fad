/* Asks the brokers which partitions a topic has, and where their logs begin and end. Each request has a time limit. */
#pragma once

#include "ingest/kafka/client.h"

enum { REQUEST_TIMEOUT_MS = 2000 };

/* Both are NO_OFFSET if the partition's leader did not answer. */
typedef struct LogBounds {
    int64_t begin, end;
} LogBounds;

typedef struct TopicSurvey {
    const char *topic;
    bool is_missing;
    bool is_uneven;            /* The shards cannot share its partitions, so none is listed. */
    VEC(LogBounds) partitions; /* By id. */
    Reason trouble;            /* Why the topic, or some partition of it, cannot be read now. */
} TopicSurvey;

/* Fails if no broker answers. */
MUST_USE bool survey_topic(Client *client, const char *topic, Shard shard, Arena *arena, TopicSurvey *out, Error *err);

/* Whether the survey found the bounds of this partition. */
static inline bool survey_reached(const TopicSurvey *survey, const PartitionStatus *partition) {
    return !strcmp(survey->topic, partition->topic) && (size_t)partition->id < survey->partitions.count &&
           survey->partitions.items[partition->id].end != NO_OFFSET;
}
