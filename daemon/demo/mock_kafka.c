#include "daemon/demo/mock_kafka.h"

#include "daemon/demo/scenes.h"
#include "engine/base/wakeup.h"

#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

enum { PARTITIONS = 4, BURST_INTERVAL_MS = 20 };

struct MockKafka {
    rd_kafka_t *producer; /* It owns the cluster. */
    rd_kafka_mock_cluster_t *cluster;
    Wakeup wakeup;
    GThread *thread;
    int rate_percent;
};

bool mock_kafka_open(MockKafka **out, Error *err) {
    /* The mock keeps 5 MiB of a partition, which compression stretches to many seconds of events. */
    static const char *const properties[][2] = {
        {"test.mock.num.brokers", "1"}, {"compression.type", "lz4"}, {"linger.ms", "20"}, {"log_level", "0"}};
    char why[256];
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        ASSERT(rd_kafka_conf_set(conf, properties[i][0], properties[i][1], why, sizeof why) == RD_KAFKA_CONF_OK);
    rd_kafka_t *producer = rd_kafka_new(RD_KAFKA_PRODUCER, conf, why, sizeof why);
    if (!producer) return FAIL(err, ERR_NETWORK_ERROR, "cannot start the embedded broker: %s", why);
    MockKafka *mock = NEW(MockKafka);
    *mock = (MockKafka){.producer = producer, .cluster = rd_kafka_handle_mock_cluster(producer), .wakeup = WAKEUP_INIT};
    for (const Scene *scene = scenes; scene->topic; scene++)
        rd_kafka_mock_topic_create(mock->cluster, scene->topic, PARTITIONS, 1);
    *out = mock;
    return true;
}

const char *mock_kafka_address(const MockKafka *mock) { return rd_kafka_mock_cluster_bootstraps(mock->cluster); }

static void produce_burst(const MockKafka *mock, const Scene *scene, int64_t count, GRand *random) {
    AUTO(buffer) Buffer event = {0};
    int64_t now_seconds = time(NULL);
    for (int64_t i = 0; i < count; i++) {
        event.size = 0;
        scene->write_event(random, now_seconds, &event);
        /* An event that does not fit the producer's queue is simply never made. */
        rd_kafka_producev(mock->producer, RD_KAFKA_V_TOPIC(scene->topic), RD_KAFKA_V_VALUE(event.data, event.size),
                          RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_END);
    }
}

static int64_t events_due(const MockKafka *mock, const Scene *scene, int64_t by_ms) {
    return (int64_t)((double)by_ms * scene->events_per_second * mock->rate_percent / 100 / MS_PER_SECOND);
}

static void *produce(void *context) {
    MockKafka *mock = context;
    g_autoptr(GRand) random = g_rand_new();
    for (int64_t before_ms = monotonic_ms(); wakeup_wait(&mock->wakeup, BURST_INTERVAL_MS);) {
        int64_t now_ms = monotonic_ms(), elapsed_ms = MIN(now_ms - before_ms, MS_PER_SECOND);
        before_ms = now_ms;
        for (const Scene *scene = scenes; scene->topic; scene++)
            produce_burst(mock, scene, events_due(mock, scene, now_ms) - events_due(mock, scene, now_ms - elapsed_ms),
                          random);
        rd_kafka_poll(mock->producer, 0);
    }
    return NULL;
}

void mock_kafka_start_producing(MockKafka *mock, int rate_percent) {
    mock->rate_percent = rate_percent;
    mock->thread = g_thread_new("demo-producer", produce, mock);
}

void mock_kafka_release(MockKafka **mock) {
    MockKafka *dying = TAKE(*mock);
    if (!dying) return;
    wakeup_stop(&dying->wakeup);
    if (dying->thread) g_thread_join(dying->thread);
    rd_kafka_purge(dying->producer, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
    rd_kafka_destroy(dying->producer);
    memory_free(dying);
}
