#include "ingest/kafka/virtual_columns.h"

#include "engine/base/wakeup.h"

static Column *topic_column(const Inbox *inbox, const Type *type, size_t rows) {
    AUTO(column) Column *names = column_new(type);
    for (size_t i = 0; i < inbox->origin_count; i++) column_append_string(names, str_from(inbox->origins[i].topic));
    Column *column = column_new_dictionary(names, rows);
    size_t row = 0;
    VEC_EACH (message, &inbox->messages)
        while (row < message->rows_end) column->codes[row++] = message->origin;
    return column;
}

static Column *constant_text(const char *text, const Type *type, size_t rows) {
    AUTO(column) Column *value = column_new(type);
    column_append_string(value, str_from(text));
    return column_new_constant(value, 0, rows);
}

static void append_time(Column *column, int64_t timestamp_ms, int64_t ms_per_tick) {
    if (timestamp_ms < 0)
        column_append_defaults(column, 1);
    else
        column_append_integer(column, (uint64_t)(timestamp_ms / ms_per_tick));
}

static void append_headers(Column *column, const Inbox *inbox, size_t index, bool names) {
    const StoredMessage *message = &inbox->messages.items[index];
    size_t begin = (size_t)message->start + message->value_bytes + message->key_bytes;
    size_t end = index + 1 < inbox->messages.count ? message[1].start : inbox->bytes.size;
    for (Reader in = {.rest = str_slice(buffer_str(&inbox->bytes), begin, end)}; in.rest.size;) {
        Str name = reader_sized(&in), value = reader_sized(&in);
        column_append_string(column->children[0], names ? name : value);
    }
    column_end_nested(column);
}

static void append_value(Column *column, const Inbox *inbox, VirtualColumn which, size_t index, const char *error) {
    const StoredMessage *message = &inbox->messages.items[index];
    switch (which) {
    case VIRTUAL_KEY: column_append_string(column, inbox_message(inbox, index).key); break;
    case VIRTUAL_OFFSET: column_append_integer(column, (uint64_t)message->offset); break;
    case VIRTUAL_PARTITION: column_append_integer(column, (uint64_t)inbox->origins[message->origin].partition); break;
    case VIRTUAL_TIMESTAMP: append_time(column, message->timestamp_ms, MS_PER_SECOND); break;
    case VIRTUAL_TIMESTAMP_MS: append_time(column, message->timestamp_ms, 1); break;
    case VIRTUAL_HEADER_NAMES: append_headers(column, inbox, index, true); break;
    case VIRTUAL_HEADER_VALUES: append_headers(column, inbox, index, false); break;
    case VIRTUAL_RAW_MESSAGE: column_append_string(column, error ? inbox_message(inbox, index).value : STR("")); break;
    case VIRTUAL_ERROR: column_append_string(column, str_from(error ? error : "")); break;
    default: UNREACHABLE();
    }
}

Column *virtual_column(const Inbox *inbox, VirtualColumn which, size_t rows) {
    const Type *type = inbox->source->virtuals[which].type;
    if (which == VIRTUAL_TOPIC) return topic_column(inbox, type, rows);
    if (which == VIRTUAL_TABLE) return constant_text(inbox->source->name, type, rows);
    Column *column = column_new(type);
    column_reserve(column, rows);
    size_t next_refusal = 0;
    for (size_t i = 0; i < inbox->messages.count; i++) {
        const char *error = NULL;
        while (next_refusal < inbox->refusals.count && inbox->refusals.items[next_refusal].message == i)
            error = inbox->refusals.items[next_refusal++].reason;
        while (column->rows < inbox->messages.items[i].rows_end) append_value(column, inbox, which, i, error);
    }
    return column;
}
