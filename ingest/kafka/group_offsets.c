#include "ingest/kafka/group_offsets.h"

#include "engine/base/wakeup.h"

#include <time.h>

enum {
    RETRY_MS = 5 * MS_PER_SECOND,
    REFRESH_MS = 600 * MS_PER_SECOND, /* Brokers forget offsets that are not committed for days. */
};

static void note_failure(GroupOffsets *state, Feed *feed, rd_kafka_resp_err_t code) {
    if (!state->has_failed)
        feed_report(feed, NOT_FOUND, "cannot copy offsets to group %s, which only affects lag monitors: %s",
                    feed->status.group,
                    code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID ? "other consumers are in it" : rd_kafka_err2str(code));
    state->has_failed = true;
    state->repeat_ms = monotonic_ms() + RETRY_MS;
}

static void take_answer(GroupOffsets *state, Feed *feed, Client *client, int timeout_ms) {
    rd_kafka_event_t *answer = state->awaits_answer ? rd_kafka_queue_poll(client->queue, timeout_ms) : NULL;
    if (!answer) return;
    rd_kafka_resp_err_t code = rd_kafka_event_error(answer);
    rd_kafka_event_destroy(answer);
    state->awaits_answer = false;
    if (code) {
        note_failure(state, feed, code);
        return;
    }
    state->has_failed = false;
    LOCK(&feed->mutex);
    feed->status.group_commits++;
    feed->status.last_group_commit_seconds = time(NULL);
}

/* Also shows them in the status. */
static rd_kafka_topic_partition_list_t *durable_offsets(Feed *feed) {
    AUTO(arena) Arena *arena = arena_new();
    PositionList positions = engine_positions(feed->engine, feed->status.group, true, arena);
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)positions.count);
    LOCK(&feed->mutex);
    VEC_EACH (position, &positions)
        VEC_EACH (partition, &feed->status.partitions) {
            if (partition->id != position->partition || strcmp(partition->topic, position->topic) != 0) continue;
            partition->durable_offset = position->next_offset;
            if (partition->state == PARTITION_READING)
                rd_kafka_topic_partition_list_add(list, partition->topic, partition->id)->offset =
                    position->next_offset;
        }
    return list;
}

void group_offsets_sync(GroupOffsets *state, Feed *feed, Client *client, int timeout_ms) {
    take_answer(state, feed, client, timeout_ms);
    AUTO(partition_list) rd_kafka_topic_partition_list_t *offsets = durable_offsets(feed);
    if (feed->options->is_replica) return; /* The group shows how far the primary has got. */
    uint64_t sum = 0;
    for (int i = 0; i < offsets->cnt; i++) sum += (uint64_t)offsets->elems[i].offset + 1;
    bool is_due = monotonic_ms() >= state->repeat_ms || (sum != state->sent_sum && !state->has_failed);
    if (!offsets->cnt || state->awaits_answer || !is_due) return;

    state->sent_sum = sum;
    state->repeat_ms = monotonic_ms() + REFRESH_MS;
    rd_kafka_resp_err_t code = rd_kafka_commit_queue(client->handle, offsets, client->queue, NULL, NULL);
    state->awaits_answer = !code;
    if (code) note_failure(state, feed, code);
    take_answer(state, feed, client, timeout_ms);
}
