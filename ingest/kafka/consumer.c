#include "ingest/kafka/consumer.h"

#include "engine/base/wakeup.h"
#include "ingest/kafka/group_offsets.h"
#include "ingest/kafka/placement.h"

#include <glib.h>
#include <syslog.h>

enum {
    TICK_MS = 500,
    SURVEY_INTERVAL_MS = 3000, /* While all is well and no clock waits for the table; else at every tick. */
    RATE_WINDOW_MS = 1000,
    LAST_COMMIT_TIMEOUT_MS = 500,
};

typedef VEC(TopicSurvey) SurveyList;

struct Consumer {
    Feed *feed;
    Wakeup wakeup;
    GThread *thread; /* NULL if the configuration rules the table out. The rest is the thread's own. */

    Client *client;
    GroupOffsets group_offsets;
    VEC(PartitionReader *) readers;
    int64_t next_survey_ms, rate_window_start_ms;
    VEC(uint64_t) messages_at_window_start; /* For each partition of the status. */
};

static void stop_readers(Consumer *consumer) {
    VEC_EACH (reader, &consumer->readers) partition_reader_ask_to_stop(*reader);
    VEC_EACH (reader, &consumer->readers) partition_reader_release(reader);
    vec_release(&consumer->readers);
}

static void unassign(Consumer *consumer) {
    stop_readers(consumer);
    LOCK(&consumer->feed->mutex);
    VEC_EACH (partition, &consumer->feed->status.partitions)
        if (partition->state == PARTITION_READING) partition->state = PARTITION_WAITING;
}

static void start_readers(Consumer *consumer, const AssignmentList *assignments) {
    const Feed *feed = consumer->feed;
    size_t reader_count = MIN(assignments->count, feed->options->readers_max);
    for (size_t i = 0; i < reader_count; i++) {
        AUTO(vec) AssignmentList share = {0};
        for (size_t j = i; j < assignments->count; j += reader_count) VEC_PUSH(&share, assignments->items[j]);
        VEC_PUSH(&consumer->readers, partition_reader_start(consumer->feed, share.items, share.count));
    }
    if (reader_count)
        feed->options->log(LOG_INFO, "%s.%s: reading %zu partitions from %s", feed->status.database, feed->status.name,
                           assignments->count, feed->status.brokers);
}

static bool some_reader_ended(const Consumer *consumer) {
    VEC_EACH (reader, &consumer->readers)
        if (partition_reader_has_ended(*reader)) return true;
    return false;
}

static void publish_survey(Feed *feed, const TopicSurvey *survey, int64_t began_ns) {
    LOCK(&feed->mutex);
    size_t known = 0;
    VEC_EACH (partition, &feed->status.partitions) known += partition->topic == survey->topic;
    for (size_t id = feed->shard.index + known * feed->shard.count; id < survey->partitions.count;
         id += feed->shard.count)
        VEC_PUSH(&feed->status.partitions, (PartitionStatus){.topic = survey->topic,
                                                             .id = (int32_t)id,
                                                             .next_offset = NO_OFFSET,
                                                             .durable_offset = NO_OFFSET,
                                                             .end_offset = NO_OFFSET});
    VEC_EACH (partition, &feed->status.partitions) {
        if (!survey_reached(survey, partition)) continue;
        int64_t end = survey->partitions.items[partition->id].end;
        partition->surveyed_ns = began_ns;
        partition->surveyed_end = end;
        /* A reader may have seen a later end since. */
        partition->end_offset = partition->state == PARTITION_READING ? MAX(end, partition->end_offset) : end;
    }
}

static bool survey_topics(Consumer *consumer, Arena *arena, SurveyList *out, Error *err) {
    Feed *feed = consumer->feed;
    *out = (SurveyList){0};
    int64_t began_ns = g_get_real_time() * (NS_PER_SECOND / G_USEC_PER_SEC);
    bool is_complete = true;
    for (size_t i = 0; i < feed->topics.count && !consumer->wakeup.stopped; i++) {
        TopicSurvey survey;
        TRY(survey_topic(consumer->client, feed->topics.items[i], feed->shard, arena, &survey, err));
        if (survey.is_missing) TRY(place_missing_topic(feed, survey.topic, err));
        is_complete &= survey.is_missing || survey.partitions.count;
        publish_survey(feed, &survey, began_ns);
        ARENA_PUSH(arena, out, survey);
    }
    LOCK(&feed->mutex);
    if (is_complete && out->count == feed->topics.count) feed->surveyed_ns = began_ns;
    return true;
}

/* Whether a partition has become readable, or one that is being read is gone. */
static bool assignment_is_outdated(Feed *feed, const SurveyList *surveys) {
    LOCK(&feed->mutex);
    VEC_EACH (survey, surveys)
        VEC_EACH (partition, &feed->status.partitions) {
            if (partition->state == PARTITION_WAITING && survey_reached(survey, partition)) return true;
            if (partition->state == PARTITION_READING && partition->topic == survey->topic &&
                (survey->is_missing || survey->is_uneven))
                return true;
        }
    return false;
}

/* A topic that cannot be placed does not keep the others from being read. */
static bool assign(Consumer *consumer, const SurveyList *surveys, Error *err) {
    AUTO(vec) AssignmentList assignments = {0};
    bool placed_all = true;
    for (size_t i = 0; i < surveys->count; i++)
        placed_all &= place_partitions(consumer->feed, consumer->client, &surveys->items[i], &assignments, err);
    start_readers(consumer, &assignments);
    return placed_all;
}

static bool review_partitions(Consumer *consumer, Reason *trouble, Error *err) {
    Feed *feed = consumer->feed;
    if (!consumer->client)
        TRY(client_open(feed->options, &feed->properties, feed->status.group, &consumer->client, err));
    AUTO(arena) Arena *arena = arena_new();
    SurveyList surveys;
    TRY(survey_topics(consumer, arena, &surveys, err));
    if (consumer->readers.count && assignment_is_outdated(feed, &surveys)) {
        unassign(consumer);
        TRY(survey_topics(consumer, arena, &surveys, err)); /* The readers may have passed the ends found before. */
    }
    if (!consumer->readers.count && !consumer->wakeup.stopped) TRY(assign(consumer, &surveys, err));
    VEC_EACH (survey, &surveys)
        if (!trouble->text[0]) *trouble = survey->trouble;
    return true;
}

static void keep_readers_running(Consumer *consumer) {
    if (some_reader_ended(consumer))
        unassign(consumer);
    else if (monotonic_ms() < consumer->next_survey_ms)
        return;
    Reason trouble = {0};
    Error err;
    if (!review_partitions(consumer, &trouble, &err)) g_strlcpy(trouble.text, err.message, REASON_BYTES);
    feed_set_reason(consumer->feed, &consumer->feed->status.waiting_for, trouble.text);
    bool is_awaited = feed_report_progress(consumer->feed);
    consumer->next_survey_ms = trouble.text[0] || is_awaited ? 0 : monotonic_ms() + SURVEY_INTERVAL_MS;
    if (consumer->client && !client_poll(consumer->client, &err)) {
        client_release(&consumer->client);
        consumer->group_offsets = (GroupOffsets){0};
    }
}

static void measure_rates(Consumer *consumer) {
    int64_t now_ms = monotonic_ms(), window_ms = now_ms - consumer->rate_window_start_ms;
    if (window_ms < RATE_WINDOW_MS) return;
    consumer->rate_window_start_ms = now_ms;
    LOCK(&consumer->feed->mutex);
    for (size_t i = 0; i < consumer->feed->status.partitions.count; i++) {
        PartitionStatus *partition = &consumer->feed->status.partitions.items[i];
        if (i == consumer->messages_at_window_start.count) VEC_PUSH(&consumer->messages_at_window_start, 0);
        uint64_t *before = &consumer->messages_at_window_start.items[i];
        partition->messages_per_second =
            (double)(partition->counts.messages - *before) * MS_PER_SECOND / (double)window_ms;
        *before = partition->counts.messages;
    }
}

static void *run(void *context) {
    Consumer *consumer = context;
    Feed *feed = consumer->feed;
    consumer->rate_window_start_ms = monotonic_ms();
    do {
        keep_readers_running(consumer);
        if (consumer->client) group_offsets_sync(&consumer->group_offsets, feed, consumer->client, 0);
        measure_rates(consumer);
    } while (wakeup_wait(&consumer->wakeup, TICK_MS));
    stop_readers(consumer);
    Error err; /* Reporting a failed commit is the host's job. */
    if (consumer->client && engine_commit(feed->engine, &err))
        group_offsets_sync(&consumer->group_offsets, feed, consumer->client, LAST_COMMIT_TIMEOUT_MS);
    client_release(&consumer->client);
    return NULL;
}

Consumer *consumer_start(Engine *engine, const KafkaOptions *options, const Source *source) {
    Consumer *consumer = NEW(Consumer);
    Feed *feed = feed_new(engine, options, source);
    *consumer = (Consumer){.feed = feed, .wakeup = WAKEUP_INIT};
    Error err;
    if (kafka_properties_of(source, &options->sections, feed->arena, &feed->properties, &err))
        consumer->thread = g_thread_new("kafka-consumer", run, consumer);
    else
        feed_set_reason(feed, &feed->status.waiting_for, error_text(&err).text);
    return consumer;
}

Feed *consumer_feed(const Consumer *consumer) { return consumer->feed; }
void consumer_ask_to_stop(Consumer *consumer) { wakeup_stop(&consumer->wakeup); }

void consumer_release(Consumer **consumer) {
    Consumer *dying = TAKE(*consumer);
    if (!dying) return;
    consumer_ask_to_stop(dying);
    if (dying->thread) g_thread_join(dying->thread);
    feed_release(&dying->feed);
    vec_release(&dying->messages_at_window_start);
    memory_free(dying);
}
