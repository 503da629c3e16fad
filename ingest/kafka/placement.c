#include "ingest/kafka/placement.h"

#include <inttypes.h>

typedef struct Placing {
    Feed *feed;
    Client *client;
    const TopicSurvey *survey;
    Arena *arena;
    PositionList stored; /* Of this topic. */
    bool starts_at_end;
} Placing;

static const Position *stored_position(const Placing *placing, int32_t partition) {
    VEC_EACH (position, &placing->stored)
        if (position->partition == partition) return position;
    return NULL;
}

static PositionNote stored_note(const Placing *placing, int32_t partition) {
    const Position *stored = stored_position(placing, partition);
    return position_note_decode(stored ? stored->note : STR(""));
}

/* Leaves *offset alone if the group has none. */
static bool read_group_offset(const Placing *placing, int32_t partition, int64_t *offset, Error *err) {
    AUTO(partition_list) rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, placing->survey->topic, partition);
    rd_kafka_resp_err_t code = rd_kafka_committed(placing->client->handle, list, REQUEST_TIMEOUT_MS);
    if (!code) code = list->elems[0].err;
    if (code)
        return FAIL(err, ERR_NETWORK_ERROR, "waiting for the offsets of group %s: %s", placing->feed->status.group,
                    rd_kafka_err2str(code));
    if (list->elems[0].offset >= 0) *offset = list->elems[0].offset;
    return true;
}

static void skip_gap(Assignment *at, int64_t begin) {
    Gaps *gaps = &at->note.gaps;
    *gaps = (Gaps){.count = gaps->count + 1,
                   .offsets = gaps->offsets + (uint64_t)(begin - at->next_offset),
                   .last_begin = at->next_offset,
                   .last_end = begin};
    at->next_offset = begin;
}

static bool place(const Placing *placing, LogBounds log, Assignment *at, Error *err) {
    const Position *stored = stored_position(placing, at->partition);
    at->note = stored_note(placing, at->partition);
    at->next_offset = stored ? stored->next_offset : placing->starts_at_end ? log.end : log.begin;
    if (!stored && placing->feed->start == START_COMMITTED)
        TRY(read_group_offset(placing, at->partition, &at->next_offset, err));
    if (at->next_offset < log.begin) skip_gap(at, log.begin);
    at->fetch_offset = at->note.last_offset >= log.begin ? at->note.last_offset : at->next_offset;
    return true;
}

static bool store_positions(Feed *feed, const PositionList *positions, Error *err) {
    if (!positions->count) return true;
    for (DeliveryOutcome outcome = DELIVERY_STALE; outcome != DELIVERY_DONE;) {
        AUTO(source_list) SourceList list = engine_sources(feed->engine);
        Delivery delivery = {.list = &list,
                             .source = feed_find_source(feed, &list),
                             .positions = positions->items,
                             .position_count = positions->count};
        if (!delivery.source) return FAIL(err, ERR_ABORTED, "the table has changed");
        outcome = engine_deliver(feed->engine, &delivery, err);
        TRY(outcome != DELIVERY_HELD);
    }
    return engine_commit(feed->engine, err); /* Else a crash would let 'latest' mean a later offset. */
}

static void publish_placement(const Placing *placing, const Assignment *at, LogBounds log) {
    Feed *feed = placing->feed;
    if (at->note.gaps.count > stored_note(placing, at->partition).gaps.count)
        feed_report(feed, at->index, "retention removed offsets %" PRId64 " to %" PRId64 " before they were read",
                    at->note.gaps.last_begin, at->note.gaps.last_end - 1);
    if (at->next_offset > log.end)
        feed_stop_partition(feed, at->index,
                            "the log ends at offset %" PRId64 " and %" PRId64
                            " is due next: the topic was recreated or truncated",
                            log.end, at->next_offset);
    LOCK(&feed->mutex);
    PartitionStatus *status = &feed->status.partitions.items[at->index];
    status->next_offset = at->next_offset;
    status->gaps = at->note.gaps;
    if (status->state == PARTITION_WAITING) status->state = PARTITION_READING;
}

static bool place_all(const Placing *placing, AssignmentList *placed, Error *err) {
    const TopicSurvey *survey = placing->survey;
    SourceStatus status = feed_status(placing->feed, placing->arena);
    PositionList moved = {0};
    for (size_t index = 0; index < status.partitions.count; index++) {
        const PartitionStatus *partition = &status.partitions.items[index];
        if (partition->state != PARTITION_WAITING || !survey_reached(survey, partition)) continue;
        LogBounds log = survey->partitions.items[partition->id];
        Assignment at = {.index = index, .topic = survey->topic, .partition = partition->id};
        TRY(place(placing, log, &at, err));
        ARENA_PUSH(placing->arena, placed, at);
        const Position *stored = stored_position(placing, at.partition);
        if (at.next_offset <= log.end && (!stored || stored->next_offset != at.next_offset))
            ARENA_PUSH(
                placing->arena, &moved,
                (Position){at.topic, at.partition, at.next_offset, position_note_encode(&at.note, placing->arena)});
    }
    return store_positions(placing->feed, &moved, err);
}

static PositionList positions_in(Feed *feed, const char *topic, Arena *arena) {
    PositionList of_group = engine_positions(feed->engine, feed->status.group, false, arena), found = {0};
    VEC_EACH (position, &of_group)
        if (!strcmp(position->topic, topic)) ARENA_PUSH(arena, &found, *position);
    return found;
}

/* Any position in the topic spends 'latest', so one is stored for a partition that cannot exist. */
bool place_missing_topic(Feed *feed, const char *topic, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    if (feed->start != START_LATEST || positions_in(feed, topic, arena).count) return true;
    return store_positions(feed, &(PositionList){&(Position){topic, RD_KAFKA_PARTITION_UA, .note = STR("")}, 1}, err);
}

bool place_partitions(Feed *feed, Client *client, const TopicSurvey *survey, AssignmentList *assignments, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    Placing placing = {.feed = feed, .client = client, .survey = survey, .arena = arena};
    placing.stored = positions_in(feed, survey->topic, arena);
    /* 'latest' holds once, for all partitions together. One that turns up later is read whole. */
    placing.starts_at_end = feed->start == START_LATEST && !placing.stored.count;
    if (placing.starts_at_end && survey->trouble.text[0]) return true;

    AssignmentList placed = {0};
    TRY(place_all(&placing, &placed, err));
    VEC_EACH (at, &placed) {
        LogBounds log = survey->partitions.items[at->partition];
        publish_placement(&placing, at, log);
        if (at->next_offset <= log.end) VEC_PUSH(assignments, *at);
    }
    return true;
}
