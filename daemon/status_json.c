#include "daemon/status_json.h"

#include <glib.h>
#include <unistd.h>
#include <yajl/yajl_gen.h>

static void put_text(yajl_gen json, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    yajl_gen_string(json, (const unsigned char *)valid, strlen(valid));
}

static void open_object(yajl_gen json, const char *key) {
    put_text(json, key);
    yajl_gen_map_open(json);
}

static void open_array(yajl_gen json, const char *key) {
    put_text(json, key);
    yajl_gen_array_open(json);
}

static void add_null(yajl_gen json, const char *key) {
    put_text(json, key);
    yajl_gen_null(json);
}

/* Null if there is no text. */
static void add_text(yajl_gen json, const char *key, const char *text) {
    put_text(json, key);
    if (text && text[0])
        put_text(json, text);
    else
        yajl_gen_null(json);
}

static void add_count(yajl_gen json, const char *key, uint64_t count) {
    put_text(json, key);
    yajl_gen_integer(json, (long long)count);
}

static void add_offset(yajl_gen json, const char *key, int64_t offset) {
    if (offset == NO_OFFSET)
        add_null(json, key);
    else
        add_count(json, key, (uint64_t)offset);
}

static void add_decimal(yajl_gen json, const char *key, double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.3f", value);
    put_text(json, key);
    yajl_gen_number(json, text, strlen(text));
}

static void add_time(yajl_gen json, const char *key, int64_t seconds) {
    g_autoptr(GDateTime) time = seconds ? g_date_time_new_from_unix_utc(seconds) : NULL;
    g_autofree char *text = time ? g_date_time_format_iso8601(time) : NULL;
    add_text(json, key, text);
}

static void add_last_error(yajl_gen json, const Problem *problem) {
    if (!problem || !problem->time_seconds) {
        add_null(json, "last_error");
        return;
    }
    open_object(json, "last_error");
    add_time(json, "time", problem->time_seconds);
    add_text(json, "message", problem->reason.text);
    yajl_gen_map_close(json);
}

static void add_traffic(yajl_gen json, const MessageCounts *counts, double messages_per_second) {
    add_decimal(json, "messages_per_second", messages_per_second);
    add_count(json, "messages", counts->messages);
    add_count(json, "rows", counts->rows);
    add_count(json, "dead_letters", counts->dead_letters);
    add_count(json, "empty_messages", counts->empty_messages);
}

static void add_gaps(yajl_gen json, const Gaps *gaps) {
    open_object(json, "gaps");
    add_count(json, "count", gaps->count);
    add_count(json, "offsets", gaps->offsets);
    add_offset(json, "last_begin", gaps->count ? gaps->last_begin : NO_OFFSET);
    add_offset(json, "last_end", gaps->count ? gaps->last_end : NO_OFFSET);
    yajl_gen_map_close(json);
}

static void put_partition(yajl_gen json, const PartitionStatus *partition) {
    static const char *const states[] = {
        [PARTITION_WAITING] = "waiting", [PARTITION_READING] = "reading", [PARTITION_STOPPED] = "stopped"};
    yajl_gen_map_open(json);
    add_text(json, "topic", partition->topic);
    add_count(json, "partition", (uint64_t)partition->id);
    add_text(json, "state", states[partition->state]);
    add_offset(json, "offset", partition->next_offset);
    add_offset(json, "durable_offset", partition->durable_offset);
    add_offset(json, "end_offset", partition->end_offset);
    add_offset(json, "lag", partition_lag(partition));
    add_traffic(json, &partition->counts, partition->messages_per_second);
    add_gaps(json, &partition->gaps);
    add_last_error(json, &partition->last_problem);
    yajl_gen_map_close(json);
}

static void add_tally(yajl_gen json, const char *key, const Tally *tally) {
    open_object(json, key);
    add_count(json, "count", tally->count);
    open_array(json, "names");
    for (size_t i = 0; i < tally->name_count; i++) put_text(json, tally->names[i]);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
}

static void put_source(yajl_gen json, const SourceStatus *source) {
    yajl_gen_map_open(json);
    add_text(json, "database", source->database);
    add_text(json, "name", source->name);
    add_text(json, "brokers", source->brokers);
    add_text(json, "group", source->group);
    add_text(json, "state", source_state(source));
    add_text(json, "waiting_for", source->waiting_for.text);
    SourceTotals totals = source_totals(source);
    add_offset(json, "lag", totals.lag);
    add_traffic(json, &totals.counts, totals.messages_per_second);
    add_tally(json, "unknown_keys", &source->tallies.unknown_keys);
    add_tally(json, "missing_keys", &source->tallies.missing_keys);
    add_tally(json, "null_values", &source->tallies.null_values);
    add_last_error(json, source->problem_count ? &source->problems[source->problem_count - 1] : NULL);
    open_array(json, "partitions");
    VEC_EACH (partition, &source->partitions) put_partition(json, partition);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
}

static void put_output(yajl_gen json, const OutputStatus *output) {
    yajl_gen_map_open(json);
    add_text(json, "database", output->database);
    add_text(json, "name", output->name);
    add_text(json, "brokers", output->brokers);
    add_text(json, "topic", output->topic);
    add_text(json, "state", output->is_stopped ? "stopped" : output->waiting_for.text[0] ? "waiting" : "sending");
    add_text(json, "waiting_for", output->waiting_for.text);
    add_count(json, "waiting_messages", output->waiting_messages);
    add_count(json, "stored_bytes", output->stored_bytes);
    add_count(json, "messages", output->messages);
    add_count(json, "transactions", output->transactions);
    add_count(json, "dead_letters", output->dead_letters);
    add_last_error(json, &output->last_problem);
    yajl_gen_map_close(json);
}

static void add_outbox(yajl_gen json, ProducersStatus status) {
    open_object(json, "outbox");
    add_count(json, "stored_bytes", status.stored_bytes);
    add_count(json, "max_bytes", status.max_bytes);
    open_array(json, "outputs");
    VEC_EACH (output, &status.outputs) put_output(json, output);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
}

static void put_segment(yajl_gen json, const SegmentStatus *segment) {
    yajl_gen_map_open(json);
    add_text(json, "tenant_id", segment->tenant.data);
    add_text(json, "segment_id", segment->segment.data);
    add_text(json, "state", segment->state);
    add_count(json, "members", segment->members);
    add_count(json, "entered", segment->entered);
    add_count(json, "exited", segment->exited);
    yajl_gen_map_close(json);
}

static void put_audience(yajl_gen json, const AudienceStatus *audience) {
    yajl_gen_map_open(json);
    add_text(json, "database", audience->database);
    add_text(json, "name", audience->name);
    add_time(json, "clock", audience->clock_ns / NS_PER_SECOND);
    add_text(json, "clock_held_by", audience->held_by);
    add_count(json, "events_of_unknown_entities", audience->unknown_events);
    add_count(json, "segment_count", audience->segment_count);
    open_array(json, "segments");
    VEC_EACH (segment, &audience->segments) put_segment(json, segment);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
}

static void put_table(yajl_gen json, const TableStatus *table) {
    yajl_gen_map_open(json);
    add_text(json, "database", table->database);
    add_text(json, "name", table->name);
    add_text(json, "engine", table->engine);
    add_count(json, "rows", table->rows);
    add_count(json, "parts", table->parts);
    add_count(json, "stored_bytes", table->stored_bytes);
    add_count(json, "memory_bytes", table->memory_bytes);
    yajl_gen_map_close(json);
}

static void add_memory(yajl_gen json, size_t resident_bytes) {
    open_object(json, "memory");
    add_count(json, "used_bytes", memory_used_bytes());
    add_count(json, "limit_bytes", memory_limit_bytes());
    add_count(json, "resident_bytes", resident_bytes);
    yajl_gen_map_close(json);
}

static void add_commits(yajl_gen json, const EngineStatus *engine) {
    open_object(json, "commits");
    add_count(json, "count", engine->commits);
    add_time(json, "last_time", engine->last_commit_ns / NS_PER_SECOND);
    add_decimal(json, "last_duration_ms", (double)engine->last_commit_duration_ns / NS_PER_MS);
    add_count(json, "uncommitted_bytes", engine->uncommitted_bytes);
    yajl_gen_map_close(json);
}

static void add_reloads(yajl_gen json, const ReloadStatus *reloads) {
    const char *verdict = reloads->refusal.text[0] ? "refused" : "applied";
    open_object(json, "reloads");
    add_text(json, "state", reloads->is_reloading ? "reloading" : verdict);
    add_count(json, "count", reloads->count);
    add_count(json, "refusals", reloads->refusals);
    add_time(json, "last_time", reloads->last_seconds);
    add_text(json, "refusal", reloads->refusal.text);
    yajl_gen_map_close(json);
}

static void put_graph_node(yajl_gen json, const GraphNode *node) {
    yajl_gen_map_open(json);
    add_text(json, "database", node->database);
    add_text(json, "name", node->name);
    add_text(json, "engine", node->engine);
    add_text(json, "state", node->is_active ? "active" : "inactive");
    open_array(json, "inputs");
    VEC_EACH (input, &node->inputs) yajl_gen_integer(json, (long long)*input);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
}

static void append_output(void *out, const char *text, size_t bytes) { buffer_append(out, text, bytes); }

void status_json_write(const Overview *overview, const Graph *graph, Buffer *out) {
    yajl_gen json = yajl_gen_alloc(NULL);
    yajl_gen_config(json, yajl_gen_beautify, 1);
    yajl_gen_config(json, yajl_gen_indent_string, "  ");
    yajl_gen_config(json, yajl_gen_print_callback, append_output, out);

    yajl_gen_map_open(json);
    add_text(json, "version", RIFFLE_VERSION);
    add_count(json, "pid", (uint64_t)getpid());
    add_count(json, "uptime_seconds", (uint64_t)overview->uptime_ms / MS_PER_SECOND);
    add_text(json, "hold", overview->hold);
    add_memory(json, overview->resident_bytes);
    add_commits(json, &overview->engine);
    add_reloads(json, &overview->reloads);
    open_array(json, "sources");
    VEC_EACH (source, &overview->sources) put_source(json, source);
    yajl_gen_array_close(json);
    add_outbox(json, overview->outbox);
    open_array(json, "segments");
    VEC_EACH (audience, &overview->audiences) put_audience(json, audience);
    yajl_gen_array_close(json);
    open_array(json, "tables");
    VEC_EACH (table, &overview->engine.tables) put_table(json, table);
    yajl_gen_array_close(json);
    open_array(json, "graph");
    VEC_EACH (node, graph) put_graph_node(json, node);
    yajl_gen_array_close(json);
    yajl_gen_map_close(json);
    yajl_gen_free(json);
}
