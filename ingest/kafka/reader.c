#include "ingest/kafka/reader.h"

#include "engine/base/wakeup.h"
#include "ingest/kafka/client.h"
#include "ingest/kafka/inbox.h"

#include <glib.h>
#include <inttypes.h>

enum {
    DELIVERY_SPACING_MS = 5,  /* A batch that is not full waits until this long after the one before. */
    BACKLOG_MESSAGES = 2000,  /* With a greater lag, more messages are on their way, */
    BACKLOG_PATIENCE_MS = 40, /* and a batch waits this long to fill. */
    IDLE_POLL_MS = 500,
    HELD_PAUSE_MS = 20,
    BAD_ROW_REPORT_SPACING_MS = 10 * MS_PER_SECOND,
};

typedef struct Cursor {
    Assignment at; /* Counts the messages in the inbox as read. */
    rd_kafka_topic_t *topic;
    int64_t delivered_offset;
    size_t last_message;  /* In the inbox, or NOT_FOUND. */
    MessageCounts counts; /* Of the delivery in hand. */
    Reason last_refusal;
    int64_t next_report_ms;
} Cursor;

struct PartitionReader {
    Feed *feed;
    GThread *thread;
    Wakeup wakeup;
    _Atomic(bool) has_ended;
    Mutex mutex; /* Guards setting and clearing `client`. The rest belongs to the thread. */
    Client *client;

    Cursor *cursors;
    Origin *origins;
    size_t cursor_count, current;
    SourceList sources;
    Inbox inbox;
    bool is_ending, must_discard, must_resume_fetching;
    int64_t last_delivery_ms, opened_ms; /* The second is 0 while nothing awaits delivery. */
};

static void end_with_error(PartitionReader *reader, const Error *err) {
    feed_report(reader->feed, NOT_FOUND, "%s", error_text(err).text);
    reader->is_ending = true;
}

/* False if the reader cannot go on with this version of the catalog. */
static bool follow_catalog(PartitionReader *reader) {
    AUTO(source_list) SourceList latest = engine_sources(reader->feed->engine);
    if (reader->inbox.decoder && latest.catalog == reader->sources.catalog) return true;
    const Source *source = feed_find_source(reader->feed, &latest);
    Error err;
    bool can_go_on = source && inbox_set_source(&reader->inbox, source, &err);
    if (source && !can_go_on) end_with_error(reader, &err);
    if (!can_go_on) {
        reader->is_ending = reader->must_discard = true;
        return false;
    }
    SourceList earlier = reader->sources;
    reader->sources = latest;
    latest = earlier;
    return true;
}

/* ---- Delivering ---- */

static Cursor *cursor_of_message(PartitionReader *reader, size_t message) {
    return &reader->cursors[reader->inbox.messages.items[message].origin];
}

static Message blame_row(void *context, size_t row) {
    PartitionReader *reader = context;
    size_t index = inbox_message_of_row(&reader->inbox, row);
    Message message = inbox_message(&reader->inbox, index);
    message.value = str_slice(message.value, reader->inbox.source->skip_bytes, message.value.size);
    message.row = row - (index ? reader->inbox.messages.items[index - 1].rows_end : 0);
    Cursor *cursor = cursor_of_message(reader, index);
    cursor->counts.dead_letters++;
    g_snprintf(cursor->last_refusal.text, REASON_BYTES, "offset %" PRId64 ": a view failed on a row", message.offset);
    return message;
}

static PositionList moved_positions(PartitionReader *reader) {
    Inbox *inbox = &reader->inbox;
    PositionList positions = {0};
    for (Cursor *cursor = reader->cursors; cursor < reader->cursors + reader->cursor_count; cursor++) {
        Assignment *at = &cursor->at;
        if (at->next_offset == cursor->delivered_offset) continue;
        if (cursor->last_message != NOT_FOUND) {
            const StoredMessage *last = &inbox->messages.items[cursor->last_message];
            at->note.last_offset = last->offset;
            at->note.last_fingerprint =
                position_note_fingerprint(inbox_message(inbox, cursor->last_message).value, last->timestamp_ms);
        }
        ARENA_PUSH(
            inbox->arena, &positions,
            (Position){at->topic, at->partition, at->next_offset, position_note_encode(&at->note, inbox->arena)});
    }
    return positions;
}

static void forget_counts(PartitionReader *reader) {
    for (size_t i = 0; i < reader->cursor_count; i++) reader->cursors[i].counts = (MessageCounts){0};
}

/* Back-pressure is this wait: nobody empties the queue meanwhile, so fetching stops. */
static DeliveryOutcome deliver_when_there_is_room(PartitionReader *reader, const Delivery *delivery) {
    Feed *feed = reader->feed;
    for (bool was_held = false;; was_held = true) {
        Error err;
        forget_counts(reader);
        DeliveryOutcome outcome = engine_deliver(feed->engine, delivery, &err);
        if (outcome == DELIVERY_HELD && !was_held) feed_set_reason(feed, &feed->status.hold, error_text(&err).text);
        if (outcome == DELIVERY_HELD && wakeup_wait(&reader->wakeup, HELD_PAUSE_MS)) continue;
        if (was_held) feed_set_reason(feed, &feed->status.hold, "");
        return outcome;
    }
}

static DeliveryOutcome deliver_inbox(PartitionReader *reader) {
    AUTO(batch) Batch *rows = inbox_take_rows(&reader->inbox);
    DeadLetterList dead_letters = inbox_dead_letters(&reader->inbox);
    PositionList positions = moved_positions(reader);
    Delivery delivery = {
        .list = &reader->sources,
        .source = reader->inbox.source,
        .rows = rows,
        .dead_letters = dead_letters.items,
        .dead_letter_count = dead_letters.count,
        .positions = positions.items,
        .position_count = positions.count,
        .message_of_row = blame_row,
        .context = reader,
    };
    return deliver_when_there_is_room(reader, &delivery);
}

static void count_messages(PartitionReader *reader) {
    const Inbox *inbox = &reader->inbox;
    for (size_t i = 0, rows_before = 0; i < inbox->messages.count;) {
        /* Messages come in long runs from one partition. */
        const StoredMessage *messages = inbox->messages.items;
        size_t first = i, empty = 0;
        for (; i < inbox->messages.count && messages[i].origin == messages[first].origin; i++)
            empty += !messages[i].value_bytes;
        MessageCounts run = {
            .messages = i - first, .rows = messages[i - 1].rows_end - rows_before, .empty_messages = empty};
        message_counts_add(&cursor_of_message(reader, first)->counts, &run);
        rows_before = messages[i - 1].rows_end;
    }
    if (inbox->source->streams_errors) return;
    VEC_EACH (refusal, &inbox->refusals) {
        Cursor *cursor = cursor_of_message(reader, refusal->message);
        if (cursor->counts.dead_letters++) continue;
        g_snprintf(cursor->last_refusal.text, REASON_BYTES, "offset %" PRId64 ": %s",
                   inbox->messages.items[refusal->message].offset, refusal->reason);
    }
}

/* As of the latest fetch, or NO_OFFSET. */
static int64_t end_offset(const PartitionReader *reader, const Cursor *cursor) {
    int64_t low, high = NO_OFFSET;
    rd_kafka_get_watermark_offsets(reader->client->handle, cursor->at.topic, cursor->at.partition, &low, &high);
    return MAX(high, NO_OFFSET);
}

static void publish_progress(PartitionReader *reader, Cursor *cursor) {
    Feed *feed = reader->feed;
    if (cursor->counts.dead_letters && reader->last_delivery_ms >= cursor->next_report_ms) {
        cursor->next_report_ms = reader->last_delivery_ms + BAD_ROW_REPORT_SPACING_MS;
        feed_report(feed, cursor->at.index, "rows went to system.dead_letter_queue; %s", cursor->last_refusal.text);
    }
    int64_t end = end_offset(reader, cursor);
    LOCK(&feed->mutex);
    PartitionStatus *status = &feed->status.partitions.items[cursor->at.index];
    if (cursor->last_message != NOT_FOUND) {
        int64_t time_ms = reader->inbox.messages.items[cursor->last_message].timestamp_ms;
        status->last_message_ns = MIN(MAX(time_ms, 0), INT64_MAX / NS_PER_MS) * NS_PER_MS;
    }
    status->next_offset = cursor->delivered_offset;
    status->end_offset = MAX(MAX(status->end_offset, end), status->next_offset);
    message_counts_add(&status->counts, &cursor->counts);
    feed->status.last_delivery_seconds = time(NULL);
}

static void deliver(PartitionReader *reader) {
    reader->last_delivery_ms = monotonic_ms();
    DeliveryOutcome outcome = deliver_inbox(reader);
    while (outcome == DELIVERY_STALE && follow_catalog(reader)) outcome = deliver_inbox(reader);
    if (outcome != DELIVERY_DONE) {
        reader->is_ending = reader->must_discard = true;
        return;
    }
    count_messages(reader);
    feed_add_tallies(reader->feed, &reader->inbox.decoder->tallies);
    for (Cursor *cursor = reader->cursors; cursor < reader->cursors + reader->cursor_count; cursor++) {
        if (cursor->delivered_offset == cursor->at.next_offset) continue;
        cursor->delivered_offset = cursor->at.next_offset;
        publish_progress(reader, cursor);
        cursor->last_message = NOT_FOUND;
    }
    feed_report_progress(reader->feed);
    inbox_clear(&reader->inbox);
    reader->opened_ms = 0;
    if (reader->wakeup.stopped) reader->is_ending = true;
}

/* ---- Fetching ---- */

static Cursor *find_cursor(PartitionReader *reader, const rd_kafka_message_t *message) {
    for (size_t tried = 0; tried < reader->cursor_count; tried++) {
        Cursor *cursor = &reader->cursors[reader->current];
        if (LIKELY(cursor->at.partition == message->partition && cursor->topic == message->rkt)) return cursor;
        reader->current = (reader->current + 1) % reader->cursor_count;
    }
    return NULL;
}

static void advance(PartitionReader *reader, Cursor *cursor, int64_t next_offset) {
    cursor->at.next_offset = next_offset;
    if (UNLIKELY(!reader->opened_ms)) reader->opened_ms = monotonic_ms();
}

static void take_event(PartitionReader *reader, Cursor *cursor, const rd_kafka_message_t *event) {
    if (event->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        /* The log may end in transaction markers or aborted messages, which have offsets too. */
        if (cursor && event->offset > cursor->at.next_offset) advance(reader, cursor, event->offset);
        return;
    }
    reader->is_ending = true;
    /* librdkafka goes on after messages that it cannot unpack, which would pass for a harmless gap. */
    bool skips = event->err == RD_KAFKA_RESP_ERR__BAD_MSG || event->err == RD_KAFKA_RESP_ERR__BAD_COMPRESSION ||
                 event->err == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED;
    if (cursor && skips)
        feed_stop_partition(reader->feed, cursor->at.index, "the messages from offset %" PRId64 " are damaged (%s)",
                            cursor->at.next_offset, rd_kafka_message_errstr(event));
    else if (event->err != RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) /* The consumer will find out which end was passed. */
        feed_report(reader->feed, cursor ? cursor->at.index : NOT_FOUND, "%s", rd_kafka_message_errstr(event));
}

static void recognise_log(PartitionReader *reader, const Cursor *cursor, const rd_kafka_message_t *message) {
    const PositionNote *note = &cursor->at.note;
    Str value = {message->payload, message->len};
    if (message->offset != note->last_offset ||
        position_note_fingerprint(value, rd_kafka_message_timestamp(message, NULL)) == note->last_fingerprint)
        return;
    reader->is_ending = true;
    feed_stop_partition(reader->feed, cursor->at.index,
                        "the message at offset %" PRId64
                        " is not the one read before: the topic was recreated or truncated",
                        message->offset);
}

static void take_message(rd_kafka_message_t *message, void *context) {
    PartitionReader *reader = context;
    if (UNLIKELY(reader->is_ending)) return;
    if (UNLIKELY(reader->must_resume_fetching)) {
        /* The whole queue has just been taken, so the next fetch can overlap the work on it. */
        reader->must_resume_fetching = false;
        client_resume_fetching(reader->client);
    }
    Cursor *cursor = find_cursor(reader, message);
    if (UNLIKELY(message->err)) {
        take_event(reader, cursor, message);
    } else if (UNLIKELY(message->offset < cursor->at.next_offset)) {
        recognise_log(reader, cursor, message);
    } else {
        cursor->last_message = reader->inbox.messages.count;
        inbox_add(&reader->inbox, message, reader->current);
        advance(reader, cursor, message->offset + 1);
        if (UNLIKELY(inbox_is_full(&reader->inbox))) deliver(reader);
    }
}

static bool has_backlog(const PartitionReader *reader) {
    int64_t lag = 0;
    for (const Cursor *cursor = reader->cursors; cursor < reader->cursors + reader->cursor_count; cursor++)
        lag += MAX(end_offset(reader, cursor) - cursor->at.next_offset, 0);
    return lag > BACKLOG_MESSAGES;
}

static int take_messages(PartitionReader *reader, int64_t timeout_ms) {
    reader->must_resume_fetching = true;
    return rd_kafka_consume_callback_queue(reader->client->queue, (int)timeout_ms, take_message, reader);
}

static void read_step(PartitionReader *reader) {
    if (!reader->opened_ms) {
        if (take_messages(reader, IDLE_POLL_MS) > 0 || reader->opened_ms) return;
        inbox_shrink(&reader->inbox);
        follow_catalog(reader); /* So that what was dropped can go. */
        return;
    }
    int64_t now_ms = monotonic_ms();
    int64_t patience_ms = reader->opened_ms + BACKLOG_PATIENCE_MS - now_ms;
    if (patience_ms > 0 && has_backlog(reader)) {
        take_messages(reader, patience_ms);
        return;
    }
    /* Sleeping here, and not on the queue, saves a wake-up for every fetch. */
    int64_t pause_ms = reader->last_delivery_ms + DELIVERY_SPACING_MS - now_ms;
    if (pause_ms > 0 && wakeup_wait(&reader->wakeup, pause_ms)) take_messages(reader, 0);
    if (reader->opened_ms && !reader->must_discard) deliver(reader);
}

static void set_client(PartitionReader *reader, Client *client) {
    LOCK(&reader->mutex);
    reader->client = client;
}

static bool read_partitions(PartitionReader *reader, Error *err) {
    for (Cursor *cursor = reader->cursors; cursor < reader->cursors + reader->cursor_count; cursor++) {
        TRY(client_topic(reader->client, cursor->at.topic, &cursor->topic, err));
        TRY(client_fetch(reader->client, cursor->topic, cursor->at.partition, cursor->at.fetch_offset, err));
    }
    while (!reader->is_ending && !reader->wakeup.stopped) {
        TRY(client_poll(reader->client, err));
        read_step(reader);
    }
    if (reader->opened_ms && !reader->must_discard) deliver(reader);
    return true;
}

static void *run(void *context) {
    PartitionReader *reader = context;
    AUTO(client) Client *client = NULL;
    Error err;
    bool is_open = client_open(reader->feed->options, &reader->feed->properties, NULL, &client, &err);
    set_client(reader, client);
    if (!is_open || (follow_catalog(reader) && !read_partitions(reader, &err))) end_with_error(reader, &err);
    set_client(reader, NULL);
    inbox_release(&reader->inbox);
    source_list_release(&reader->sources);
    reader->has_ended = true;
    return NULL;
}

PartitionReader *partition_reader_start(Feed *feed, const Assignment *assignments, size_t count) {
    PartitionReader *reader = NEW(PartitionReader);
    *reader = (PartitionReader){.feed = feed,
                                .wakeup = WAKEUP_INIT,
                                .mutex = MUTEX_INIT,
                                .cursors = NEW_ARRAY(Cursor, count),
                                .origins = NEW_ARRAY(Origin, count),
                                .cursor_count = count};
    for (size_t i = 0; i < count; i++) {
        const Assignment *at = &assignments[i];
        reader->cursors[i] = (Cursor){.at = *at, .delivered_offset = at->next_offset, .last_message = NOT_FOUND};
        reader->origins[i] = (Origin){at->topic, at->partition};
    }
    reader->inbox = (Inbox){.origins = reader->origins, .origin_count = count};
    reader->thread = g_thread_new("kafka-reader", run, reader);
    return reader;
}

bool partition_reader_has_ended(const PartitionReader *reader) { return reader->has_ended; }

void partition_reader_ask_to_stop(PartitionReader *reader) {
    wakeup_stop(&reader->wakeup);
    LOCK(&reader->mutex);
    if (reader->client) rd_kafka_queue_yield(reader->client->queue);
}

void partition_reader_release(PartitionReader **reader) {
    PartitionReader *dying = TAKE(*reader);
    if (!dying) return;
    partition_reader_ask_to_stop(dying);
    g_thread_join(dying->thread);
    memory_free(dying->cursors);
    memory_free(dying->origins);
    memory_free(dying);
}
