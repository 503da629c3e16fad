#include "sinks/kafka/transaction.h"

#include "ingest/kafka/client.h"

#include <glib.h>

enum { CALL_TIMEOUT_MS = 1000 };

static const KafkaProperty defaults[] = {
    {"partitioner", "murmur2_random"}, /* As Java clients do it. */
    {"transaction.timeout.ms", "30000"},
    {"retry.backoff.ms", "20"},
};

/* The sender bounds what is queued, by the size of its transactions. */
static const KafkaProperty fixed[] = {
    {"enable.idempotence", "true"},
    {"delivery.report.only.error", "true"},
    {"queue.buffering.max.messages", "10000000"},
    {"queue.buffering.max.kbytes", "2147483647"},
    {"allow.auto.create.topics", "true"},
};

struct Link {
    Arena *arena;
    const char *id, *topic_name, *brokers;
    bool (*is_worth_waiting)(void *context, const char *why);
    void *context;
    Client *client;
    rd_kafka_topic_t *topic;
    bool is_in_transaction;
    Rejections oversized;
};

void link_release(Link **link) {
    Link *dying = TAKE(*link);
    if (!dying) return;
    client_release(&dying->client);
    vec_release(&dying->oversized);
    arena_release(&dying->arena);
    memory_free(dying);
}

static bool keep_waiting(Link *link, Error *err) {
    TRY(client_poll(link->client, err));
    const char *cause = link->client->last_error.text;
    g_autofree char *why = cause[0] ? g_strdup_printf("waiting for the brokers %s: %s", link->brokers, cause) : NULL;
    return link->is_worth_waiting(link->context, why ? why : "") ||
           FAIL(err, ERR_NETWORK_ERROR, "the brokers %s did not answer", link->brokers);
}

/* Takes over the error, which may be NULL. */
static bool check_call(rd_kafka_error_t *error, const char *action, Error *err) {
    if (!error) return true;
    error_set(err, ERR_NETWORK_ERROR, "cannot %s: %s", action, rd_kafka_error_string(error));
    rd_kafka_error_destroy(error);
    return false;
}

/* A call that timed out is still running, and calling again resumes it. */
static bool call_patiently(Link *link, rd_kafka_error_t *(*call)(Link *link, void *argument), void *argument,
                           const char *action, Error *err) {
    for (;;) {
        rd_kafka_error_t *error = call(link, argument);
        if (!error) link->client->last_error = (Reason){0};
        if (!error || rd_kafka_error_txn_requires_abort(error) || !rd_kafka_error_is_retriable(error))
            return check_call(error, action, err);
        rd_kafka_error_destroy(error);
        TRY(keep_waiting(link, err));
    }
}

/* ---- Opening ---- */

static void add_properties(KafkaProperties *all, const KafkaProperty *more, size_t count, Arena *arena) {
    for (size_t i = 0; i < count; i++) ARENA_PUSH(arena, all, more[i]);
}

static KafkaProperties producer_properties(const KafkaProperties *common, const char *id, Arena *arena) {
    KafkaProperties all = {0};
    add_properties(&all, defaults, COUNT_OF(defaults), arena);
    add_properties(&all, common->items, common->count, arena);
    add_properties(&all, fixed, COUNT_OF(fixed), arena);
    ARENA_PUSH(arena, &all, (KafkaProperty){"transactional.id", id});
    return all;
}

bool link_check(const Source *route, const KafkaSections *sections, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    KafkaProperties common;
    TRY(kafka_properties_of(route, sections, arena, &common, err));
    KafkaProperties all = producer_properties(&common, "riffle", arena);
    return client_check(RD_KAFKA_PRODUCER, &all, err);
}

static bool open_producer(Link *link, const LinkOptions *options, const KafkaProperties *common, Error *err) {
    Arena *arena = link->arena;
    KafkaProperties all = producer_properties(common, link->id, arena);
    if (options->batch_messages)
        ARENA_PUSH(arena, &all,
                   (KafkaProperty){"batch.num.messages", arena_printf(arena, "%zu", options->batch_messages)});
    return client_open_producer(options->kafka, &all, &link->client, err) &&
           client_topic(link->client, link->topic_name, &link->topic, err);
}

static bool check_topic(Link *link, Error *err) {
    const rd_kafka_metadata_t *metadata;
    while (rd_kafka_metadata(link->client->handle, false, link->topic, &metadata, CALL_TIMEOUT_MS))
        TRY(keep_waiting(link, err));
    rd_kafka_resp_err_t code = metadata->topic_cnt ? metadata->topics[0].err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
    rd_kafka_metadata_destroy(metadata);
    return !code || FAIL(err, ERR_NETWORK_ERROR, "waiting for topic %s: %s", link->topic_name, rd_kafka_err2str(code));
}

static rd_kafka_error_t *call_init(Link *link, void *argument) {
    return rd_kafka_init_transactions(link->client->handle, CALL_TIMEOUT_MS);
}

static bool read_position(Link *link, const LinkOptions *options, KafkaProperties *properties, uint64_t *position,
                          Error *err) {
    ARENA_PUSH(link->arena, properties, (KafkaProperty){"group.id", link->id});
    /* The broker then holds back its answer while a transaction that moves the offset is ending. */
    ARENA_PUSH(link->arena, properties, (KafkaProperty){"isolation.level", "read_committed"});
    AUTO(client) Client *consumer = NULL;
    TRY(client_open(options->kafka, properties, NULL, &consumer, err));
    for (;;) {
        AUTO(partition_list) rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
        rd_kafka_topic_partition_list_add(list, link->topic_name, 0);
        rd_kafka_resp_err_t code = rd_kafka_committed(consumer->handle, list, CALL_TIMEOUT_MS);
        if (!code) code = list->elems[0].err;
        *position = (uint64_t)MAX(list->elems[0].offset, 0);
        if (code != RD_KAFKA_RESP_ERR__TIMED_OUT)
            return !code || FAIL(err, ERR_NETWORK_ERROR, "cannot read the offset of group %s: %s", link->id,
                                 rd_kafka_err2str(code));
        TRY(keep_waiting(link, err));
    }
}

bool link_open(const LinkOptions *options, Link **out, uint64_t *position, Error *err) {
    Arena *arena = arena_new();
    AUTO(link) Link *link = NEW(Link);
    *link = (Link){.arena = arena,
                   .id = arena_text(arena, str_from(options->id)),
                   .topic_name = arena_text(arena, str_from(options->route->topics.items[0])),
                   .brokers = arena_text(arena, str_from(options->route->brokers)),
                   .is_worth_waiting = options->is_worth_waiting,
                   .context = options->context};
    KafkaProperties common;
    TRY(kafka_properties_of(options->route, &options->kafka->sections, arena, &common, err));
    TRY(open_producer(link, options, &common, err) && check_topic(link, err));
    TRY(call_patiently(link, call_init, NULL, "start as a transactional producer", err));
    TRY(read_position(link, options, &common, position, err));
    *out = TAKE(link);
    return true;
}

/* ---- Sending ---- */

static rd_kafka_headers_t *headers_of(const Batch *messages, size_t row) {
    const Column *names = messages->columns[OUTBOX_HEADER_NAMES], *values = messages->columns[OUTBOX_HEADER_VALUES];
    size_t count = MIN(column_length(names, row), column_length(values, row));
    rd_kafka_headers_t *headers = count ? rd_kafka_headers_new(count) : NULL;
    for (size_t i = 0; i < count; i++) {
        Str name = column_string(names->children[0], names->offsets[row] + i);
        Str value = column_string(values->children[0], values->offsets[row] + i);
        rd_kafka_header_add(headers, name.size ? name.data : "", (ssize_t)name.size, value.size ? value.data : "",
                            (ssize_t)value.size);
    }
    return headers;
}

static rd_kafka_message_t message_at(const Batch *messages, size_t row) {
    Column *const *columns = messages->columns;
    Str key = column_string(columns[OUTBOX_KEY], row), value = column_string(columns[OUTBOX_VALUE], row);
    if (!key.size) key = STR("");
    if (column_is_null(columns[OUTBOX_KEY], row)) key = (Str){0};
    return (rd_kafka_message_t){.payload = (void *)value.data,
                                .len = value.size,
                                .key = (void *)key.data,
                                .key_len = key.size,
                                ._private = GSIZE_TO_POINTER(column_integer(columns[OUTBOX_NUMBER], row))};
}

static void produce_one(Link *link, const Batch *messages, size_t row, rd_kafka_message_t *message) {
    rd_kafka_headers_t *headers = headers_of(messages, row);
    message->err = rd_kafka_producev(
        link->client->handle, RD_KAFKA_V_RKT(link->topic), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_VALUE(message->payload, message->len), RD_KAFKA_V_KEY(message->key, message->key_len),
        RD_KAFKA_V_TIMESTAMP(column_integer(messages->columns[OUTBOX_TIMESTAMP_MS], row)), RD_KAFKA_V_HEADERS(headers),
        RD_KAFKA_V_OPAQUE(message->_private), RD_KAFKA_V_END);
    if (message->err && headers) rd_kafka_headers_destroy(headers);
}

static bool has_times_or_headers(const Batch *messages) {
    const int64_t *times = messages->columns[OUTBOX_TIMESTAMP_MS]->data;
    bool has_times = false;
    for (size_t row = 0; row < messages->rows; row++) has_times |= times[row] != 0;
    return has_times || messages->columns[OUTBOX_HEADER_NAMES]->offsets[messages->rows];
}

bool link_send(Link *link, const Batch *messages, Error *err) {
    if (!link->is_in_transaction)
        TRY(check_call(rd_kafka_begin_transaction(link->client->handle), "begin a transaction", err));
    link->is_in_transaction = true;
    AUTO(memory) rd_kafka_message_t *list = NEW_ARRAY(rd_kafka_message_t, messages->rows);
    for (size_t row = 0; row < messages->rows; row++) list[row] = message_at(messages, row);
    /* The call for many reads the clock and takes its locks only once, but takes neither times nor headers. */
    if (has_times_or_headers(messages))
        for (size_t row = 0; row < messages->rows; row++) produce_one(link, messages, row, &list[row]);
    else
        rd_kafka_produce_batch(link->topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, list, (int)messages->rows);
    for (const rd_kafka_message_t *message = list; message < list + messages->rows; message++) {
        if (message->err == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
            VEC_PUSH(&link->oversized, (Rejection){GPOINTER_TO_SIZE(message->_private),
                                                   "the message is larger than the producer's message.max.bytes"});
        else if (message->err)
            return FAIL(err, ERR_NETWORK_ERROR, "cannot send a message: %s", rd_kafka_err2str(message->err));
    }
    return true;
}

static rd_kafka_error_t *call_send_position(Link *link, void *list) {
    rd_kafka_consumer_group_metadata_t *group = rd_kafka_consumer_group_metadata_new(link->id);
    rd_kafka_error_t *error = rd_kafka_send_offsets_to_transaction(link->client->handle, list, group, CALL_TIMEOUT_MS);
    rd_kafka_consumer_group_metadata_destroy(group);
    return error;
}

static rd_kafka_error_t *call_commit(Link *link, void *argument) {
    return rd_kafka_commit_transaction(link->client->handle, CALL_TIMEOUT_MS);
}

bool link_commit(Link *link, uint64_t position, Error *err) {
    AUTO(partition_list) rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, link->topic_name, 0)->offset = (int64_t)position;
    link->is_in_transaction = false;
    return call_patiently(link, call_send_position, list, "add the position to the transaction", err) &&
           call_patiently(link, call_commit, NULL, "commit the transaction", err);
}

Rejections link_take_oversized(Link *link) {
    Rejections taken = link->oversized;
    link->oversized = (Rejections){0};
    return taken;
}

static bool blames_contents(rd_kafka_resp_err_t code) {
    return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE ||
           code == RD_KAFKA_RESP_ERR_INVALID_RECORD || code == RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP;
}

Rejections link_take_refused(Link *link) {
    /* The failure of a transaction can be known a moment before that of its messages. */
    enum { REPORT_WAIT_MS = 50 };
    while (rd_kafka_poll(link->client->handle, REPORT_WAIT_MS) > 0) continue;
    Rejections refused = {0};
    VEC_EACH (failure, &link->client->undelivered)
        if (blames_contents(failure->code))
            VEC_PUSH(&refused, (Rejection){GPOINTER_TO_SIZE(failure->opaque), rd_kafka_err2str(failure->code)});
    return refused;
}
