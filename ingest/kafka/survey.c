#include "ingest/kafka/survey.h"

#include <glib.h>

static void metadata_release(const rd_kafka_metadata_t **metadata) {
    if (*metadata) rd_kafka_metadata_destroy(TAKE(*metadata));
}

/* Unlike rd_kafka_query_watermark_offsets, this keeps to its time limit and takes many partitions at once. */
static rd_kafka_topic_partition_list_t *ask_leader(Client *client, const rd_kafka_metadata_topic_t *topic,
                                                   int32_t leader, int64_t which_end) {
    AUTO(partition_list) rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    for (int i = 0; i < topic->partition_cnt; i++)
        if (topic->partitions[i].leader == leader)
            rd_kafka_topic_partition_list_add(list, topic->topic, topic->partitions[i].id)->offset = which_end;
    return list->cnt && !rd_kafka_offsets_for_times(client->handle, list, REQUEST_TIMEOUT_MS) ? TAKE(list) : NULL;
}

static void survey_leader(Client *client, const rd_kafka_metadata_topic_t *topic, int32_t leader, TopicSurvey *survey) {
    AUTO(partition_list) rd_kafka_topic_partition_list_t *begins = NULL, *ends = NULL;
    begins = ask_leader(client, topic, leader, RD_KAFKA_OFFSET_BEGINNING);
    if (begins) ends = ask_leader(client, topic, leader, RD_KAFKA_OFFSET_END);
    for (int i = 0; ends && i < ends->cnt; i++) {
        const rd_kafka_topic_partition_t *end = &ends->elems[i];
        const rd_kafka_topic_partition_t *begin =
            rd_kafka_topic_partition_list_find(begins, end->topic, end->partition);
        bool is_known = !begin->err && !end->err && begin->offset >= 0 && end->offset >= begin->offset;
        if (is_known && (size_t)end->partition < survey->partitions.count)
            survey->partitions.items[end->partition] = (LogBounds){begin->offset, end->offset};
    }
}

static bool fetch_metadata(Client *client, const char *name, const rd_kafka_metadata_t **out, Error *err) {
    rd_kafka_topic_t *topic;
    TRY(client_topic(client, name, &topic, err));
    rd_kafka_resp_err_t code = rd_kafka_metadata(client->handle, false, topic, out, REQUEST_TIMEOUT_MS);
    TRY(client_poll(client, err));
    if (!code && (*out)->topic_cnt == 1) {
        client->last_error = (Reason){0};
        return true;
    }
    return FAIL(err, ERR_NETWORK_ERROR, "waiting for a broker: %s",
                client->last_error.text[0] ? client->last_error.text : rd_kafka_err2str(code));
}

bool survey_topic(Client *client, const char *topic, Shard shard, Arena *arena, TopicSurvey *out, Error *err) {
    AUTO(metadata) const rd_kafka_metadata_t *metadata = NULL;
    TRY(fetch_metadata(client, topic, &metadata, err));
    const rd_kafka_metadata_topic_t *found = metadata->topics;
    *out = (TopicSurvey){.topic = topic, .is_missing = found->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART};
    if (found->err) {
        g_snprintf(out->trouble.text, REASON_BYTES, "waiting for topic %s: %s", topic,
                   out->is_missing ? "it does not exist" : rd_kafka_err2str(found->err));
        return true;
    }
    out->is_uneven = (uint32_t)found->partition_cnt % shard.count != 0;
    if (out->is_uneven) {
        g_snprintf(out->trouble.text, REASON_BYTES,
                   "topic %s has %d partitions, which is no multiple of the %u shards: add partitions, or set "
                   "kafka_broadcast = 1",
                   topic, found->partition_cnt, shard.count);
        return true;
    }
    for (int i = 0; i < found->partition_cnt; i++)
        ARENA_PUSH(arena, &out->partitions, (LogBounds){NO_OFFSET, NO_OFFSET});
    for (int i = 0; i < metadata->broker_cnt; i++) survey_leader(client, found, metadata->brokers[i].id, out);
    for (size_t id = shard.index; id < out->partitions.count && !out->trouble.text[0]; id += shard.count)
        if (out->partitions.items[id].end == NO_OFFSET)
            g_snprintf(out->trouble.text, REASON_BYTES, "waiting for the leader of topic %s, partition %zu", topic, id);
    return true;
}
