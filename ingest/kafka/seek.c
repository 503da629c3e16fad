#include "ingest/kafka/seek.h"

#include "ingest/kafka/position_note.h"
#include "ingest/kafka/survey.h"

#include <inttypes.h>

static bool offset_at_time(Client *client, const Position *at, int64_t time_ms, LogBounds log, int64_t *out,
                           Error *err) {
    AUTO(partition_list) rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, at->topic, at->partition)->offset = MAX(time_ms, 0);
    rd_kafka_resp_err_t code = rd_kafka_offsets_for_times(client->handle, list, REQUEST_TIMEOUT_MS);
    if (!code) code = list->elems[0].err;
    if (code) return FAIL(err, ERR_NETWORK_ERROR, "cannot look up the time: %s", rd_kafka_err2str(code));
    *out = list->elems[0].offset < 0 ? log.end : list->elems[0].offset;
    return true;
}

static bool find_offset(Client *client, const Seek *seek, LogBounds log, Position *at, Error *err) {
    if (log.end == NO_OFFSET) return FAIL(err, ERR_NETWORK_ERROR, "its leader does not answer");
    switch (seek->kind) {
    case SEEK_EARLIEST: at->next_offset = log.begin; return true;
    case SEEK_LATEST: at->next_offset = log.end; return true;
    case SEEK_TIME: return offset_at_time(client, at, seek->time_ms, log, &at->next_offset, err);
    case SEEK_OFFSET: break;
    }
    at->next_offset = (int64_t)seek->offset;
    return (at->next_offset >= log.begin && at->next_offset <= log.end) ||
           FAIL(err, ERR_BAD_ARGUMENTS, "the offset must be from %" PRId64 " to %" PRId64, log.begin, log.end);
}

/* The gaps stay on record. The last message is forgotten, since the log may be another one. */
static Str note_after_seek(const PositionList *stored, const Position *at, Arena *arena) {
    PositionNote note = {.last_offset = NO_OFFSET};
    VEC_EACH (before, stored)
        if (before->partition == at->partition && !strcmp(before->topic, at->topic))
            note.gaps = position_note_decode(before->note).gaps;
    return position_note_encode(&note, arena);
}

bool seek_positions(Engine *engine, const KafkaOptions *options, const Source *source, const Seek *seek, Arena *arena,
                    PositionList *out, Error *err) {
    KafkaProperties properties;
    AUTO(client) Client *client = NULL;
    TRY(kafka_properties_of(source, &options->sections, arena, &properties, err) &&
        client_open(options, &properties, source->group, &client, err));
    Shard shard = shard_of_source(options, source);
    PositionList stored = engine_positions(engine, source->group, false, arena);
    *out = (PositionList){0};
    VEC_EACH (topic, &source->topics) {
        TopicSurvey survey;
        TRY(survey_topic(client, *topic, shard, arena, &survey, err));
        if (!survey.partitions.count) return FAIL(err, ERR_NETWORK_ERROR, "%s", survey.trouble.text);
        for (size_t id = 0; id < survey.partitions.count; id++) {
            Position at = {*topic, (int32_t)id};
            if (!shard_has(shard, at.partition) || (seek->has_partition && seek->partition != id)) continue;
            TRY(find_offset(client, seek, survey.partitions.items[id], &at, err) ||
                WITH_CONTEXT(err, "topic %s, partition %zu", *topic, id));
            at.note = note_after_seek(&stored, &at, arena);
            ARENA_PUSH(arena, out, at);
        }
    }
    return out->count || FAIL(err, ERR_BAD_ARGUMENTS, "%s reads no partition %" PRIu64 " here",
                              excerpt(str_from(source->name)).text, seek->partition);
}
