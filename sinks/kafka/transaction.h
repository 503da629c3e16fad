/* A transactional producer for one topic. One thread at a time.
 *
 * After a crash the disk cannot tell whether the last transaction reached Kafka, so each one carries the position in
 * the outbox that it leads to: as the offset of partition 0, in a consumer group that has the transactional id's name
 * and no members. */
#pragma once

#include "engine/outbox/outbox.h"
#include "ingest/kafka/kafka.h"

typedef struct LinkOptions {
    const KafkaOptions *kafka;
    const Source *route;
    const char *id;
    size_t batch_messages; /* At most, or 0. */
    /* Asked about once a second while a call waits for the brokers. `why` may be empty. */
    bool (*is_worth_waiting)(void *context, const char *why);
    void *context;
} LinkOptions;

typedef struct Link Link;
typedef VEC(Rejection) Rejections;

/* Whether a producer for the table could be made. It contacts nobody. */
MUST_USE bool link_check(const Source *route, const KafkaSections *sections, Error *err);
/* Fences earlier producers with this id, and settles their transaction. `position` gets 0 if Kafka has none. */
MUST_USE bool link_open(const LinkOptions *options, Link **out, uint64_t *position, Error *err);
void link_release(Link **link); /* Does not wait. */

/* After a failure of either, the link can send nothing more, and the commit may or may not have happened. */
MUST_USE bool link_send(Link *link, const Batch *messages, Error *err); /* Begins a transaction if none is open. */
MUST_USE bool link_commit(Link *link, uint64_t position, Error *err);

/* Each is on the heap. The first has the messages that link_send left out as too large. The second has those of the
 * batches that a broker refused for their contents, which made the transaction fail. */
Rejections link_take_oversized(Link *link);
Rejections link_take_refused(Link *link);
