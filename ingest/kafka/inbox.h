/* Messages that were fetched and are not yet delivered, and the rows decoded from them. One thread at a time.
 *
 * The bytes are copied out of librdkafka's buffers: decoders need padding, and a message is needed again if a view
 * fails on one of its rows or the catalog changes. They are decoded a few at a time, while still in the cache. */
#pragma once

#include "ingest/kafka/status.h"

#include <librdkafka/rdkafka.h>

/* A partition that messages come from. */
typedef struct Origin {
    const char *topic;
    int32_t partition;
} Origin;

typedef struct StoredMessage {
    int64_t offset, timestamp_ms; /* The time is -1 if there is none. */
    uint32_t start;               /* In `bytes`: the value, then the key, then the headers' names and values, sized. */
    uint32_t value_bytes, key_bytes;
    uint32_t origin;
    uint32_t rows_end; /* How many rows there are up to and including its own, once it is decoded. */
} StoredMessage;

typedef struct Refusal {
    size_t message, start, bytes, header_bytes;
    const char *reason;
} Refusal;

typedef struct Inbox {
    const Origin *origins;
    size_t origin_count;
    const Source *source;
    Decoder *decoder;
    bool keeps_headers;
    size_t rows_max;

    Buffer bytes;
    VEC(StoredMessage) messages;
    size_t decoded_messages, decoded_bytes;
    VEC(Refusal) refusals;
    Arena *arena; /* For what lasts until the inbox is cleared. */
} Inbox;

void inbox_release(Inbox *inbox);
/* Call first, and whenever the catalog has changed. What was decoded for an earlier source will be decoded again. Fails
 * if the messages were kept without something that is now wanted. */
MUST_USE bool inbox_set_source(Inbox *inbox, const Source *source, Error *err);

void inbox_add(Inbox *inbox, const rd_kafka_message_t *message, size_t origin);
enum { INBOX_BYTES_MAX = 8 << 20 };
static inline bool inbox_is_full(const Inbox *inbox) {
    return inbox->messages.count >= inbox->rows_max ||
           inbox->decoder->rows + inbox->refusals.count >= inbox->rows_max || inbox->bytes.size >= INBOX_BYTES_MAX;
}

typedef VEC(DeadLetter) DeadLetterList;
/* The declared and the virtual columns, or NULL if there are no rows. Once for each source that is set. */
Batch *inbox_take_rows(Inbox *inbox);
DeadLetterList inbox_dead_letters(Inbox *inbox); /* After the rows were taken. */
size_t inbox_message_of_row(const Inbox *inbox, size_t row);
Message inbox_message(const Inbox *inbox, size_t index);
void inbox_clear(Inbox *inbox);
void inbox_shrink(Inbox *inbox); /* Gives back the memory of an empty inbox. */
