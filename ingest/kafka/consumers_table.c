/* The rows of system.kafka_consumers: one for each Kafka table that is being read. */
#include "ingest/kafka/kafka.h"

static void append_assignments(Column *array, const char *field, const SourceStatus *source) {
    Column *elements = array->children[0];
    VEC_EACH (partition, &source->partitions) {
        if (partition->state != PARTITION_READING) continue;
        if (!strcmp(field, "topic"))
            column_append_string(elements, str_from(partition->topic));
        else if (!strcmp(field, "partition_id"))
            column_append_integer(elements, (uint64_t)partition->id);
        else if (!strcmp(field, "current_offset"))
            column_append_integer(elements, (uint64_t)partition->next_offset);
        else
            column_append_defaults(elements, 1);
    }
    column_end_nested(array);
}

static void append_exceptions(Column *array, const char *field, const SourceStatus *source) {
    for (const Problem *problem = source->problems; problem < source->problems + source->problem_count; problem++) {
        if (!strcmp(field, "time"))
            column_append_integer(array->children[0], (uint64_t)problem->time_seconds);
        else
            column_append_string(array->children[0], str_from(problem->reason.text));
    }
    column_end_nested(array);
}

static bool find_number(const char *name, const SourceStatus *source, uint64_t *out) {
    uint64_t messages = 0;
    VEC_EACH (partition, &source->partitions) messages += partition->counts.messages;
    const struct {
        const char *name;
        uint64_t value;
    } numbers[] = {
        {"last_poll_time", (uint64_t)source->last_delivery_seconds},
        {"num_messages_read", messages},
        {"last_commit_time", (uint64_t)source->last_group_commit_seconds},
        {"num_commits", source->group_commits},
        {"is_currently_used", 1},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        *out = numbers[i].value;
        if (!strcmp(name, numbers[i].name)) return true;
    }
    return false;
}

/* What concerns membership of a group, which riffle never has, keeps its default. */
static void append_field(Column *column, const char *name, const SourceStatus *source) {
    uint64_t number;
    if (!strcmp(name, "database"))
        column_append_string(column, str_from(source->database));
    else if (!strcmp(name, "table"))
        column_append_string(column, str_from(source->name));
    else if (str_starts_with(str_from(name), STR("assignments.")))
        append_assignments(column, strchr(name, '.') + 1, source);
    else if (str_starts_with(str_from(name), STR("exceptions.")))
        append_exceptions(column, strchr(name, '.') + 1, source);
    else if (find_number(name, source, &number))
        column_append_integer(column, number);
    else
        column_append_defaults(column, 1);
}

void kafka_describe_consumers(Kafka *kafka, const Schema *schema, Batch *rows) {
    AUTO(arena) Arena *arena = arena_new();
    SourceStatusList sources = kafka_status(kafka, arena);
    VEC_EACH (source, &sources) {
        for (size_t i = 0; i < schema->count; i++) append_field(rows->columns[i], schema->items[i].name, source);
        rows->rows++;
    }
}
