#include "daemon/metrics.h"

#include "daemon/exposition.h"

#include <math.h>

/* A family whose samples are one uint64_t field of each item in a list. */
typedef struct CountFamily {
    const char *name;
    size_t field_offset;
    const char *help;
} CountFamily;

typedef struct Labelled {
    const char *labels;
    const void *item;
} Labelled;
typedef VEC(Labelled) LabelledList;

static void write_counts(Exposition *page, const CountFamily *families, const LabelledList *list) {
    for (const CountFamily *family = families; family->name; family++) {
        exposition_family(page, family->name, family->help);
        VEC_EACH (each, list) {
            const uint64_t *count = (const uint64_t *)((const char *)each->item + family->field_offset);
            exposition_sample(page, each->labels, (double)*count);
        }
    }
}

static void write_one(Exposition *page, const char *name, double value, const char *help) {
    exposition_family(page, name, help);
    exposition_sample(page, "", value);
}

static const char *table_labels(const Exposition *page, const char *database, const char *name) {
    return exposition_label(page, exposition_label(page, "", "database", database), "table", name);
}

static void write_process(Exposition *page, const Overview *overview) {
    exposition_family(page, "build_info", "Always 1; the label has the version.");
    exposition_sample(page, exposition_label(page, "", "version", RIFFLE_VERSION), 1);
    write_one(page, "uptime_seconds", (double)overview->uptime_ms / MS_PER_SECOND, "Time since the daemon started.");
    write_one(page, "memory_used_bytes", (double)memory_used_bytes(), "Memory that counts against max_memory.");
    write_one(page, "memory_limit_bytes", (double)memory_limit_bytes(), "The setting max_memory.");
    write_one(page, "memory_resident_bytes", (double)overview->resident_bytes, "Resident memory of the process.");
    write_one(page, "ingestion_held", overview->hold != NULL, "1 while ingestion is held back; the status says why.");
    write_one(page, "reloads_total", (double)overview->reloads.count, "Reloads of the pipeline files.");
    write_one(page, "last_reload_refused", overview->reloads.refusal.text[0] != '\0',
              "1 if the last reload was refused, so that the files are not what runs.");
}

static void write_commits(Exposition *page, const EngineStatus *engine) {
    exposition_histogram_family(page, "commit_duration_seconds", "Time that a commit takes.");
    exposition_histogram(page, "", &engine->commit_durations);
    write_one(page, "last_commit_timestamp_seconds",
              engine->last_commit_ns ? (double)engine->last_commit_ns / NS_PER_SECOND : NAN,
              "When the last commit ended. An idle daemon makes none.");
    write_one(page, "uncommitted_bytes", (double)engine->uncommitted_bytes,
              "Rows that are visible but not yet durable.");
}

static void write_queries(Exposition *page, const EngineStatus *engine) {
    static const char *const labels[STATEMENT_CLASSES] = {[STATEMENT_SELECT] = "kind=\"select\"",
                                                          [STATEMENT_INSERT] = "kind=\"insert\"",
                                                          [STATEMENT_OTHER] = "kind=\"other\""};
    static const CountFamily families[] = {
        {"query_failures_total", offsetof(StatementTotals, failures), "Statements that parsed but then failed."},
        {"query_read_rows_total", offsetof(StatementTotals, read_rows), "Rows that statements read."},
        {0},
    };
    LabelledList list = {0};
    exposition_histogram_family(page, "query_duration_seconds", "Time that a statement takes.");
    for (size_t i = 0; i < STATEMENT_CLASSES; i++) {
        exposition_histogram(page, labels[i], &engine->statements[i].durations);
        ARENA_PUSH(page->arena, &list, (Labelled){labels[i], &engine->statements[i]});
    }
    write_counts(page, families, &list);
}

static void write_tables(Exposition *page, const EngineStatus *engine) {
    static const CountFamily families[] = {
        {"table_rows", offsetof(TableStatus, rows), "Rows in a table."},
        {"table_parts", offsetof(TableStatus, parts), "Parts of a table on disk."},
        {"table_stored_bytes", offsetof(TableStatus, stored_bytes), "Size of a table on disk."},
        {"table_memory_bytes", offsetof(TableStatus, memory_bytes), "Size of a table's rows that are in memory."},
        {0},
    };
    LabelledList list = {0};
    VEC_EACH (table, &engine->tables)
        ARENA_PUSH(page->arena, &list, (Labelled){table_labels(page, table->database, table->name), table});
    write_counts(page, families, &list);
}

static void write_offsets(Exposition *page, const LabelledList *partitions) {
    exposition_family(page, "partition_lag_messages", "Offsets that are still to be read; absent while unknown.");
    VEC_EACH (each, partitions) {
        int64_t lag = partition_lag(each->item);
        exposition_sample(page, each->labels, lag == NO_OFFSET ? NAN : (double)lag);
    }
    exposition_family(page, "partition_offset", "The next offset to read.");
    VEC_EACH (each, partitions) {
        int64_t offset = ((const PartitionStatus *)each->item)->next_offset;
        exposition_sample(page, each->labels, offset == NO_OFFSET ? NAN : (double)offset);
    }
}

static void write_partitions(Exposition *page, const LabelledList *sources) {
    static const CountFamily families[] = {
        {"partition_messages_total", offsetof(PartitionStatus, counts.messages), "Messages read."},
        {"partition_rows_total", offsetof(PartitionStatus, counts.rows), "Rows that those messages held."},
        {"partition_dead_letters_total", offsetof(PartitionStatus, counts.dead_letters), "Rows that were set aside."},
        {"partition_empty_messages_total", offsetof(PartitionStatus, counts.empty_messages), "Messages with no value."},
        {"partition_lost_offsets_total", offsetof(PartitionStatus, gaps.offsets), "Removed unread by retention."},
        {0},
    };
    LabelledList list = {0};
    VEC_EACH (source, sources)
        VEC_EACH (partition, &((const SourceStatus *)source->item)->partitions) {
            const char *labels = exposition_label(page, source->labels, "topic", partition->topic);
            labels = exposition_label(page, labels, "partition", arena_printf(page->arena, "%d", partition->id));
            ARENA_PUSH(page->arena, &list, (Labelled){labels, partition});
        }
    write_offsets(page, &list);
    write_counts(page, families, &list);
}

static void write_sources(Exposition *page, const SourceStatusList *sources) {
    static const CountFamily families[] = {
        {"source_unknown_keys_total", offsetof(SourceStatus, tallies.unknown_keys.count), "Keys that were skipped."},
        {"source_missing_keys_total", offsetof(SourceStatus, tallies.missing_keys.count), "Absent keys, defaulted."},
        {"source_null_values_total", offsetof(SourceStatus, tallies.null_values.count), "Nulls that were defaulted."},
        {0},
    };
    LabelledList list = {0};
    exposition_family(page, "source_state", "1 for the state that a Kafka table is in, and 0 for the others.");
    VEC_EACH (source, sources) {
        const char *labels = table_labels(page, source->database, source->name);
        for (size_t i = 0; i < COUNT_OF(source_states); i++)
            exposition_sample(page, exposition_label(page, labels, "state", source_states[i]),
                              source_state(source) == source_states[i]);
        ARENA_PUSH(page->arena, &list, (Labelled){labels, source});
    }
    write_counts(page, families, &list);
    write_partitions(page, &list);
}

static void write_outbox(Exposition *page, const ProducersStatus *outbox) {
    static const CountFamily families[] = {
        {"output_waiting_messages", offsetof(OutputStatus, waiting_messages), "Messages in the outbox."},
        {"output_messages_total", offsetof(OutputStatus, messages), "Messages sent."},
        {"output_transactions_total", offsetof(OutputStatus, transactions), "Kafka transactions that carried them."},
        {"output_dead_letters_total", offsetof(OutputStatus, dead_letters), "Messages that the topic refused."},
        {0},
    };
    write_one(page, "outbox_stored_bytes", (double)outbox->stored_bytes, "Size of the messages that wait to be sent.");
    write_one(page, "outbox_limit_bytes", (double)outbox->max_bytes, "The size at which ingestion pauses.");
    LabelledList list = {0};
    VEC_EACH (output, &outbox->outputs) {
        const char *labels = table_labels(page, output->database, output->name);
        labels =
            exposition_label(page, exposition_label(page, labels, "brokers", output->brokers), "topic", output->topic);
        ARENA_PUSH(page->arena, &list, (Labelled){labels, output});
    }
    write_counts(page, families, &list);
}

static void write_segments(Exposition *page, const LabelledList *audiences) {
    static const CountFamily families[] = {
        {"segment_members", offsetof(SegmentStatus, members), "Entities that are in a segment."},
        {"segment_entered_total", offsetof(SegmentStatus, entered), "Times that an entity entered it."},
        {"segment_exited_total", offsetof(SegmentStatus, exited), "Times that an entity left it."},
        {0},
    };
    LabelledList list = {0};
    VEC_EACH (audience, audiences)
        VEC_EACH (segment, &((const AudienceStatus *)audience->item)->segments) {
            const char *labels = exposition_label_bytes(page, audience->labels, "tenant", segment->tenant);
            labels = exposition_label_bytes(page, labels, "segment", segment->segment);
            ARENA_PUSH(page->arena, &list, (Labelled){labels, segment});
        }
    write_counts(page, families, &list);
}

static void write_audiences(Exposition *page, const AudienceStatusList *audiences) {
    static const CountFamily families[] = {
        {"segments_defined", offsetof(AudienceStatus, segment_count), "Segments of a table, listed here or not."},
        {0},
    };
    LabelledList list = {0};
    exposition_family(page, "segments_clock_held", "1 while a source that is behind holds the segments' clock back.");
    VEC_EACH (audience, audiences) {
        const char *labels = table_labels(page, audience->database, audience->name);
        exposition_sample(page, labels, audience->held_by != NULL);
        ARENA_PUSH(page->arena, &list, (Labelled){labels, audience});
    }
    write_counts(page, families, &list);
    write_segments(page, &list);
}

void metrics_write(const Overview *overview, Buffer *out) {
    Exposition page = {out, overview->arena};
    write_process(&page, overview);
    write_commits(&page, &overview->engine);
    write_queries(&page, &overview->engine);
    write_sources(&page, &overview->sources);
    write_outbox(&page, &overview->outbox);
    write_audiences(&page, &overview->audiences);
    write_tables(&page, &overview->engine);
}
