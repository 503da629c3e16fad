#include "ingest/kafka/kafka.h"

#include "engine/base/wakeup.h"
#include "ingest/kafka/client.h"
#include "ingest/kafka/consumer.h"
#include "ingest/kafka/seek.h"

#include <glib.h>

enum { CATALOG_WAIT_MS = 3600 * MS_PER_SECOND, CLIENTS_GONE_TIMEOUT_MS = 1000 };

typedef VEC(Consumer *) ConsumerList;

struct Kafka {
    KafkaOptions options;
    Engine *engine;
    Wakeup wakeup;
    GThread *thread;
    Mutex control_mutex; /* Held to start and stop consumers. */
    Mutex mutex;         /* Held besides to change `consumers`, and alone to read it. */
    ConsumerList consumers;
};

bool kafka_check_reading(const Source *source, const KafkaSections *sections, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    KafkaProperties properties;
    return kafka_properties_of(source, sections, arena, &properties, err) &&
           client_check(RD_KAFKA_CONSUMER, &properties, err);
}

Kafka *kafka_new(const KafkaOptions *options) {
    Kafka *kafka = NEW(Kafka);
    *kafka = (Kafka){.options = *options, .wakeup = WAKEUP_INIT, .control_mutex = MUTEX_INIT, .mutex = MUTEX_INIT};
    return kafka;
}

static ConsumerList take_outdated(Kafka *kafka, const SourceList *list) {
    ConsumerList outdated = {0};
    size_t kept = 0;
    LOCK(&kafka->mutex);
    VEC_EACH (consumer, &kafka->consumers) {
        if (feed_find_source(consumer_feed(*consumer), list))
            kafka->consumers.items[kept++] = *consumer;
        else
            VEC_PUSH(&outdated, *consumer);
    }
    kafka->consumers.count = kept;
    return outdated;
}

static void stop_outdated(Kafka *kafka, const SourceList *list) {
    AUTO(vec) ConsumerList outdated = take_outdated(kafka, list);
    VEC_EACH (consumer, &outdated) consumer_ask_to_stop(*consumer);
    VEC_EACH (consumer, &outdated) consumer_release(consumer);
}

static bool has_consumer(const Kafka *kafka, const Source *source) {
    VEC_EACH (consumer, &kafka->consumers)
        if (consumer_feed(*consumer)->table_id == source->id) return true;
    return false;
}

static void follow_catalog(Kafka *kafka) {
    AUTO(source_list) SourceList list = engine_sources(kafka->engine);
    stop_outdated(kafka, &list);
    VEC_EACH (source, &list.sources) {
        if (has_consumer(kafka, *source)) continue;
        Consumer *consumer = consumer_start(kafka->engine, &kafka->options, *source);
        LOCK(&kafka->mutex);
        VEC_PUSH(&kafka->consumers, consumer);
    }
}

static void *run(void *context) {
    Kafka *kafka = context;
    while (wakeup_wait(&kafka->wakeup, CATALOG_WAIT_MS)) {
        LOCK(&kafka->control_mutex);
        follow_catalog(kafka);
    }
    stop_outdated(kafka, &(SourceList){0});
    return NULL;
}

void kafka_start(Kafka *kafka, Engine *engine) {
    kafka->engine = engine;
    follow_catalog(kafka);
    kafka->thread = g_thread_new("kafka", run, kafka);
}

void kafka_stop(Kafka *kafka) {
    wakeup_stop(&kafka->wakeup);
    if (kafka->thread) g_thread_join(TAKE(kafka->thread));
}

bool kafka_wait_for_clients(void) { return client_wait_until_all_gone(CLIENTS_GONE_TIMEOUT_MS); }

void kafka_release(Kafka **kafka) {
    Kafka *dying = TAKE(*kafka);
    if (!dying) return;
    ASSERT(!dying->thread);
    vec_release(&dying->consumers);
    memory_free(dying);
}

static void stop_group(Kafka *kafka, const char *group) {
    AUTO(source_list) SourceList others = engine_sources(kafka->engine);
    size_t kept = 0;
    VEC_EACH (source, &others.sources)
        if (strcmp((*source)->group, group) != 0) others.sources.items[kept++] = *source;
    others.sources.count = kept;
    stop_outdated(kafka, &others);
}

bool kafka_seek(Kafka *kafka, const Source *source, const Seek *seek, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    PositionList positions;
    TRY(seek_positions(kafka->engine, &kafka->options, source, seek, arena, &positions, err));
    LOCK(&kafka->control_mutex);
    stop_group(kafka, source->group);
    bool has_moved = engine_move_positions(kafka->engine, source->group, &positions, err);
    follow_catalog(kafka);
    return has_moved;
}

void kafka_sources_changed(Kafka *kafka) { wakeup_ring(&kafka->wakeup); }

SourceStatusList kafka_status(Kafka *kafka, Arena *arena) {
    SourceStatusList list = {0};
    LOCK(&kafka->mutex);
    VEC_EACH (consumer, &kafka->consumers) ARENA_PUSH(arena, &list, feed_status(consumer_feed(*consumer), arena));
    /* A reader finds that out only when it has a message. */
    VEC_EACH (status, &list) {
        Error why;
        if (!engine_check_consuming(kafka->engine, &(Source){.database = status->database, .name = status->name}, &why))
            g_strlcpy(status->hold.text, error_text(&why).text, REASON_BYTES);
    }
    return list;
}
