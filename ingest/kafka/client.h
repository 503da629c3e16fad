/* A librdkafka handle, with one queue for results. One thread at a time. */
#pragma once

#include "ingest/kafka/kafka.h"

#include <librdkafka/rdkafka.h>

typedef struct Undelivered {
    void *opaque;
    rd_kafka_resp_err_t code;
} Undelivered;

typedef struct Client {
    rd_kafka_t *handle;
    rd_kafka_queue_t *queue;
    Reason last_error;            /* What client_poll last heard about connections. */
    VEC(Undelivered) undelivered; /* What it heard about a producer's messages. */

    VEC(rd_kafka_topic_t *) topics;
    VEC(struct Fetch) fetches;
    LogLine log;
    char *sasl_username, *sasl_password;
    bool has_group, needs_waking, uses_scram;
} Client;

/* A client with a `group` can read and commit its offsets, but never joins it. One without can fetch messages. */
MUST_USE bool client_open(const KafkaOptions *options, const KafkaProperties *properties, const char *group,
                          Client **out, Error *err);
MUST_USE bool client_open_producer(const KafkaOptions *options, const KafkaProperties *properties, Client **out,
                                   Error *err);
/* Whether librdkafka takes the properties together. It contacts nobody. */
MUST_USE bool client_check(rd_kafka_type_t type, const KafkaProperties *properties, Error *err);
/* Returns at once: librdkafka can take for ever to let go, so a thread of its own waits for that. */
void client_release(Client **client);
bool client_wait_until_all_gone(int timeout_ms);

MUST_USE bool client_topic(Client *client, const char *name, rd_kafka_topic_t **out, Error *err); /* Borrowed. */
/* Has the partition's messages, from `offset` on, arrive in the queue. */
MUST_USE bool client_fetch(Client *client, rd_kafka_topic_t *topic, int32_t partition, int64_t offset, Error *err);
/* Takes in pending errors. Fails if the handle is beyond use. */
MUST_USE bool client_poll(Client *client, Error *err);
/* Call after emptying the queue, so that fetching, which stops while the queue is full, goes on without delay. */
void client_resume_fetching(Client *client);

static inline void partition_list_release(rd_kafka_topic_partition_list_t **list) {
    if (*list) rd_kafka_topic_partition_list_destroy(TAKE(*list));
}
