#include "ingest/kafka/feed.h"

#include <glib.h>
#include <syslog.h>

static const char *copy(Arena *arena, const char *text) { return arena_text(arena, str_from(text)); }

static bool has_topic(const Feed *feed, const char *topic) {
    VEC_EACH (own, &feed->topics)
        if (!strcmp(*own, topic)) return true;
    return false;
}

Feed *feed_new(Engine *engine, const KafkaOptions *options, const Source *source) {
    Arena *arena = arena_new();
    Feed *feed = NEW(Feed);
    *feed = (Feed){
        .engine = engine,
        .options = options,
        .arena = arena,
        .table_id = source->id,
        .definition = copy(arena, source->definition),
        .start = source->start,
        .shard = shard_of_source(options, source),
        .mutex = MUTEX_INIT,
        .status = {.database = copy(arena, source->database),
                   .name = copy(arena, source->name),
                   .brokers = copy(arena, source->brokers),
                   .group = copy(arena, source->group),
                   .waiting_for = {"connecting to the brokers"}},
    };
    VEC_EACH (topic, &source->topics)
        if (!has_topic(feed, *topic)) ARENA_PUSH(arena, &feed->topics, copy(arena, *topic));
    return feed;
}

void feed_release(Feed **feed) {
    Feed *dying = TAKE(*feed);
    if (!dying) return;
    vec_release(&dying->status.partitions);
    arena_release(&dying->arena);
    memory_free(dying);
}

const Source *feed_find_source(const Feed *feed, const SourceList *list) {
    VEC_EACH (each, &list->sources) {
        const Source *source = *each;
        if (source->id == feed->table_id && !strcmp(source->definition, feed->definition) &&
            !strcmp(source->database, feed->status.database) && !strcmp(source->name, feed->status.name))
            return source;
    }
    return NULL;
}

SourceStatus feed_status(Feed *feed, Arena *arena) {
    LOCK(&feed->mutex);
    SourceStatus status = feed->status;
    status.database = copy(arena, status.database);
    status.name = copy(arena, status.name);
    status.brokers = copy(arena, status.brokers);
    status.group = copy(arena, status.group);
    memset(&status.partitions, 0, sizeof status.partitions);
    VEC_EACH (partition, &feed->status.partitions) {
        PartitionStatus own = *partition;
        own.topic = copy(arena, own.topic);
        ARENA_PUSH(arena, &status.partitions, own);
    }
    return status;
}

static void remember_problem(SourceStatus *status, const Problem *problem) {
    if (status->problem_count == RECENT_PROBLEMS_MAX)
        memmove(status->problems, status->problems + 1, --status->problem_count * sizeof(Problem));
    status->problems[status->problem_count++] = *problem;
}

static void report(Feed *feed, size_t index, int priority, const char *text) {
    Problem problem = {.time_seconds = time(NULL)};
    g_strlcpy(problem.reason.text, text, REASON_BYTES);
    {
        LOCK(&feed->mutex);
        if (index != NOT_FOUND) {
            PartitionStatus *partition = &feed->status.partitions.items[index];
            partition->last_problem = problem;
            g_snprintf(problem.reason.text, REASON_BYTES, "topic %s, partition %d: %s", partition->topic, partition->id,
                       text);
        }
        remember_problem(&feed->status, &problem);
    }
    feed->options->log(priority, "%s.%s: %s", feed->status.database, feed->status.name, problem.reason.text);
}

void feed_report(Feed *feed, size_t partition, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    report(feed, partition, LOG_WARNING, text);
}

static int32_t partition_id(Feed *feed, size_t index) {
    LOCK(&feed->mutex);
    return feed->status.partitions.items[index].id;
}

void feed_stop_partition(Feed *feed, size_t partition, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text =
        g_strdup_printf("stopped, because %s. Restart riffle once the log is back, or go on with SYSTEM SEEK %s.%s "
                        "PARTITION %d TO EARLIEST, LATEST, OFFSET n or TIME '...'",
                        cause, feed->status.database, feed->status.name, partition_id(feed, partition));
    report(feed, partition, LOG_ERR, text);
    LOCK(&feed->mutex);
    feed->status.partitions.items[partition].state = PARTITION_STOPPED;
}

void feed_set_reason(Feed *feed, Reason *reason, const char *text) {
    {
        LOCK(&feed->mutex);
        if (!strncmp(reason->text, text, REASON_BYTES - 1)) return;
        g_strlcpy(reason->text, text, REASON_BYTES);
    }
    if (text[0]) report(feed, NOT_FOUND, LOG_WARNING, text);
}

static bool has_name(const Tally *tally, const char *name) {
    for (size_t i = 0; i < tally->name_count; i++)
        if (!strcmp(tally->names[i], name)) return true;
    return false;
}

static void move_tally(Tally *total, Tally *more) {
    if (!more->count) return;
    total->count += more->count;
    more->count = 0;
    for (size_t i = 0; i < more->name_count && total->name_count < TALLY_NAMES_MAX; i++)
        if (!has_name(total, more->names[i]))
            memcpy(total->names[total->name_count++], more->names[i], TALLY_NAME_BYTES);
}

void feed_add_tallies(Feed *feed, InputTallies *tallies) {
    LOCK(&feed->mutex);
    move_tally(&feed->status.tallies.unknown_keys, &tallies->unknown_keys);
    move_tally(&feed->status.tallies.missing_keys, &tallies->missing_keys);
    move_tally(&feed->status.tallies.null_values, &tallies->null_values);
}

/* Having caught up counts for a little longer than the next survey takes to come, so the clock runs smoothly while all
 * is well, and stops by itself when the brokers fall silent or this process is frozen. */
bool feed_report_progress(Feed *feed) {
    const int64_t trust_ns = 1200LL * NS_PER_MS;
    LOCK(&feed->mutex);
    int64_t until_ns = feed->surveyed_ns ? feed->surveyed_ns + trust_ns : 0;
    VEC_EACH (partition, &feed->status.partitions) {
        if (partition->next_offset >= partition->surveyed_end) partition->caught_up_ns = partition->surveyed_ns;
        bool is_trusted = partition->caught_up_ns && !partition_lag(partition) && partition->state != PARTITION_STOPPED;
        until_ns = MIN(until_ns, MAX(partition->last_message_ns, partition->caught_up_ns + is_trusted * trust_ns));
    }
    return engine_report_progress(feed->engine, feed->table_id, until_ns);
}
