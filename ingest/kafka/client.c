#include "ingest/kafka/client.h"

#include <glib.h>
#include <syslog.h>

enum { FIRST_VERSION_WITH_SOUND_SCRAM = 0x020601ff };
#define FULL_QUEUE_BACKOFF_MS "2"

typedef struct Fetch {
    rd_kafka_topic_t *topic;
    int32_t partition;
} Fetch;

static void note_error(rd_kafka_t *handle, int code, const char *reason, void *context) {
    Client *client = context;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && client->last_error.text[0]) return; /* Keep the cause. */
    bool may_be_nonce = code == RD_KAFKA_RESP_ERR__AUTHENTICATION && client->uses_scram &&
                        rd_kafka_version() < FIRST_VERSION_WITH_SOUND_SCRAM;
    /* What follows is a timing, which would make each repeat look like a new error. */
    const char *timing = strstr(reason, " (after ");
    g_snprintf(client->last_error.text, sizeof client->last_error.text, "%.*s%s",
               (int)(timing ? (size_t)(timing - reason) : strlen(reason)), reason,
               may_be_nonce ? "; note that Kafka 4 refuses SCRAM from librdkafka before 2.6.1, whatever the password"
                            : "");
}

static void forward_log(const rd_kafka_t *handle, int priority, const char *facility, const char *line) {
    /* Failed connections reach note_error too, and the warnings about properties concern riffle's own choices. */
    if (!strcmp(facility, "FAIL") || !strcmp(facility, "CONFWARN")) return;
    const Client *client = rd_kafka_opaque(handle);
    client->log(priority <= LOG_WARNING ? LOG_WARNING : LOG_INFO, "librdkafka: %s: %s", facility, line);
}

static void note_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *context) {
    Client *client = context;
    if (message->err) VEC_PUSH(&client->undelivered, (Undelivered){message->_private, message->err});
}

static bool set_property(rd_kafka_conf_t *conf, const char *name, const char *value, Error *err) {
    Reason why;
    return rd_kafka_conf_set(conf, name, value, why.text, sizeof why.text) == RD_KAFKA_CONF_OK ||
           FAIL(err, ERR_INVALID_CONFIG_PARAMETER, "librdkafka says: %s", why.text);
}

static char *copy_property(const rd_kafka_conf_t *conf, const char *name) {
    size_t bytes = 0;
    if (rd_kafka_conf_get(conf, name, NULL, &bytes) != RD_KAFKA_CONF_OK) return memory_copy_text(STR(""));
    char *value = memory_alloc_zeroed(bytes + 1);
    rd_kafka_conf_get(conf, name, value, &bytes);
    return value;
}

static void conf_release(rd_kafka_conf_t **conf) {
    if (*conf) rd_kafka_conf_destroy(TAKE(*conf));
}

static bool configure(Client *client, rd_kafka_conf_t *conf, const KafkaProperties *properties, const char *group,
                      Error *err) {
    client->needs_waking = !set_property(conf, "fetch.queue.backoff.ms", FULL_QUEUE_BACKOFF_MS, err);
    VEC_EACH (property, properties) TRY(set_property(conf, property->name, property->value, err));
    if (group) {
        TRY(set_property(conf, "group.id", group, err));
        /* This client asks where logs end, and an open transaction must not hide that. */
        TRY(set_property(conf, "isolation.level", "read_uncommitted", err));
    }
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_error_cb(conf, note_error);
    rd_kafka_conf_set_log_cb(conf, forward_log);
    client->sasl_username = copy_property(conf, "sasl.username");
    client->sasl_password = copy_property(conf, "sasl.password");
    AUTO(memory) char *mechanism = copy_property(conf, "sasl.mechanisms");
    client->uses_scram = g_str_has_prefix(mechanism, "SCRAM");
    return true;
}

static bool open_handle(rd_kafka_type_t type, const KafkaOptions *options, const KafkaProperties *properties,
                        const char *group, Client **out, Error *err) {
    AUTO(client) Client *client = NEW(Client);
    client->log = options->log;
    client->has_group = group != NULL;
    AUTO(conf) rd_kafka_conf_t *conf = rd_kafka_conf_new();
    TRY(configure(client, conf, properties, group, err));
    if (type == RD_KAFKA_PRODUCER) rd_kafka_conf_set_dr_msg_cb(conf, note_delivery);
    Reason why;
    client->handle = rd_kafka_new(type, conf, why.text, sizeof why.text);
    if (!client->handle) return FAIL(err, ERR_INVALID_CONFIG_PARAMETER, "librdkafka says: %s", why.text);
    conf = NULL; /* The handle owns it now. */
    client->queue = rd_kafka_queue_new(client->handle);
    if (group) rd_kafka_poll_set_consumer(client->handle);
    *out = TAKE(client);
    return true;
}

bool client_open(const KafkaOptions *options, const KafkaProperties *properties, const char *group, Client **out,
                 Error *err) {
    return open_handle(RD_KAFKA_CONSUMER, options, properties, group, out, err);
}

bool client_open_producer(const KafkaOptions *options, const KafkaProperties *properties, Client **out, Error *err) {
    return open_handle(RD_KAFKA_PRODUCER, options, properties, NULL, out, err);
}

/* Without these a handle has no broker to call and no token to fetch. */
static bool reaches_out(const char *property) {
    return !strcmp(property, "bootstrap.servers") || g_str_has_prefix(property, "sasl.oauthbearer.");
}

bool client_check(rd_kafka_type_t type, const KafkaProperties *properties, Error *err) {
    AUTO(conf) rd_kafka_conf_t *conf = rd_kafka_conf_new();
    VEC_EACH (property, properties)
        if (!reaches_out(property->name)) TRY(set_property(conf, property->name, property->value, err));
    rd_kafka_conf_set(conf, "sasl.kerberos.min.time.before.relogin", "0", NULL, 0);
    rd_kafka_conf_set_log_cb(conf, NULL);
    Reason why;
    rd_kafka_t *handle = rd_kafka_new(type, conf, why.text, sizeof why.text);
    if (!handle) return FAIL(err, ERR_INVALID_CONFIG_PARAMETER, "librdkafka says: %s", why.text);
    conf = NULL; /* The handle owns it now. */
    rd_kafka_destroy(handle);
    return true;
}

static void *destroy(void *context) {
    Client *client = context;
    VEC_EACH (fetch, &client->fetches) rd_kafka_consume_stop(fetch->topic, fetch->partition);
    VEC_EACH (topic, &client->topics) rd_kafka_topic_destroy(*topic);
    if (client->queue) rd_kafka_queue_destroy(client->queue);
    if (client->handle) rd_kafka_destroy_flags(client->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    vec_release(&client->undelivered);
    vec_release(&client->fetches);
    vec_release(&client->topics);
    memory_free(client->sasl_username);
    memory_free(client->sasl_password);
    memory_free(client);
    return NULL;
}

void client_release(Client **client) {
    if (*client) g_thread_unref(g_thread_new("kafka-close", destroy, TAKE(*client)));
}

bool client_wait_until_all_gone(int timeout_ms) { return rd_kafka_wait_destroyed(timeout_ms) == 0; }

bool client_topic(Client *client, const char *name, rd_kafka_topic_t **out, Error *err) {
    VEC_EACH (topic, &client->topics) {
        *out = *topic;
        if (!strcmp(rd_kafka_topic_name(*topic), name)) return true;
    }
    *out = rd_kafka_topic_new(client->handle, name, NULL);
    if (!*out) return FAIL(err, ERR_BAD_ARGUMENTS, "%s cannot be a topic's name", excerpt(str_from(name)).text);
    VEC_PUSH(&client->topics, *out);
    return true;
}

bool client_fetch(Client *client, rd_kafka_topic_t *topic, int32_t partition, int64_t offset, Error *err) {
    if (rd_kafka_consume_start_queue(topic, partition, offset, client->queue))
        return FAIL(err, ERR_NETWORK_ERROR, "cannot fetch from topic %s: %s", rd_kafka_topic_name(topic),
                    rd_kafka_err2str(rd_kafka_last_error()));
    VEC_PUSH(&client->fetches, (Fetch){topic, partition});
    return true;
}

bool client_poll(Client *client, Error *err) {
    if (!client->has_group) rd_kafka_poll(client->handle, 0);
    for (rd_kafka_message_t *error; client->has_group && (error = rd_kafka_consumer_poll(client->handle, 0));) {
        note_error(client->handle, error->err, rd_kafka_message_errstr(error), client);
        rd_kafka_message_destroy(error);
    }
    Reason why;
    return !rd_kafka_fatal_error(client->handle, why.text, sizeof why.text) ||
           FAIL(err, ERR_NETWORK_ERROR, "librdkafka gave up: %s", why.text);
}

/* Before 2.2, a fetcher that finds the queue full sleeps for a second unless something wakes it. Setting the
 * credentials to what they already are is the one call that does so without a round trip or a lost prefetch. */
void client_resume_fetching(Client *client) {
    if (!client->needs_waking) return;
    rd_kafka_error_t *error =
        rd_kafka_sasl_set_credentials(client->handle, client->sasl_username, client->sasl_password);
    ASSERT(!error);
}
