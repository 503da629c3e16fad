/* From the rows of a Kafka table to messages. */
#include "engine/engine_state.h"
#include "engine/functions/cast.h"
#include "engine/outbox/queue.h"

enum { MILLISECOND_DIGITS = 3 };

/* The declared columns that make up a message's envelope; each may be NOT_FOUND. */
typedef struct Envelope {
    size_t key, timestamp, header_names, header_values;
} Envelope;

static size_t find_given(const Table *table, const char *name) {
    size_t column = schema_find(&table->declared, name);
    return column != NOT_FOUND && table->columns.items[column].stored_name ? column : NOT_FOUND;
}

static Envelope envelope_of(const Object *object) {
    const Table *table = object->table;
    bool has_headers = object->source->maps_virtuals_on_write;
    return (Envelope){find_given(table, "_key"), find_given(table, "_timestamp"),
                      has_headers ? find_given(table, "_headers.name") : NOT_FOUND,
                      has_headers ? find_given(table, "_headers.value") : NOT_FOUND};
}

static bool is_in_payload(const Object *object, const Envelope *envelope, size_t column) {
    bool is_in_envelope = column == envelope->key || column == envelope->timestamp ||
                          column == envelope->header_names || column == envelope->header_values;
    return object->table->columns.items[column].stored_name &&
           !(is_in_envelope && object->source->maps_virtuals_on_write);
}

static bool is_text(const Type *type) { return type->kind == TYPE_STRING; }
static bool is_moment(const Type *type) { return type->kind == TYPE_DATETIME || type->kind == TYPE_DATETIME64; }
static bool is_text_list(const Type *type) {
    return type->kind == TYPE_ARRAY && is_text(type->children[0]) && !type->children[0]->nullable;
}

static bool check_type(const Table *table, size_t column, bool (*suits)(const Type *), const char *wanted, Error *err) {
    if (column == NOT_FOUND || suits(table->declared.items[column].type)) return true;
    const Field *field = &table->declared.items[column];
    return FAIL(err, ERR_ILLEGAL_COLUMN, "to write messages, %s must be %s and not %s", field->name, wanted,
                field->type->name);
}

bool messages_check_table(const Object *object, const Engine *engine, Error *err) {
    const Table *table = object->table;
    if (object->source->topics.count != 1)
        return FAIL(err, ERR_NOT_IMPLEMENTED, "%s names several topics, so it cannot be written to",
                    excerpt(str_from(object->name)).text);
    Envelope envelope = envelope_of(object);
    TRY(check_type(table, envelope.key, is_text, "a String", err));
    TRY(check_type(table, envelope.timestamp, is_moment, "a DateTime or DateTime64", err));
    TRY(check_type(table, envelope.header_names, is_text_list, "an Array(String)", err));
    TRY(check_type(table, envelope.header_values, is_text_list, "an Array(String)", err));
    if ((envelope.header_names == NOT_FOUND) != (envelope.header_values == NOT_FOUND))
        return FAIL(err, ERR_ILLEGAL_COLUMN, "headers need both `_headers.name` and `_headers.value`");
    bool has_payload = false;
    for (size_t i = 0; i < table->declared_count; i++) has_payload |= is_in_payload(object, &envelope, i);
    if (!has_payload) return FAIL(err, ERR_ILLEGAL_COLUMN, "no column is left for the value of a message");
    const OutputFormat *format;
    return engine->host.find_output_format(object->source->format->name, &format, err);
}

/* Of each message. */
static Selection last_rows(size_t rows, size_t rows_per_message) {
    size_t count = (rows + rows_per_message - 1) / rows_per_message;
    Selection last = {NEW_ARRAY(uint32_t, count), count};
    for (size_t i = 0; i < count; i++) last.rows[i] = (uint32_t)(MIN((i + 1) * rows_per_message, rows) - 1);
    return last;
}

/* `ends` gets where each message ends in `text`. */
static void encode_payload(const OutputFormat *format, const Schema *schema, const Settings *settings,
                           const Batch *rows, Selection last, Buffer *text, uint64_t *ends) {
    AUTO(encoder) Encoder *encoder = format->open(format, schema, settings);
    if (encoder->encode_apart) {
        AUTO(memory) uint64_t *row_ends = NEW_ARRAY(uint64_t, rows->rows);
        encoder->encode_apart(encoder, rows, text, row_ends);
        for (size_t i = 0; i < last.count; i++) ends[i] = row_ends[last.rows[i]];
        return;
    }
    for (size_t i = 0, begin = 0; i < last.count; begin = last.rows[i++] + 1) {
        AUTO(batch) Batch *own = batch_slice(rows, begin, last.rows[i] + 1 - begin);
        if (!encoder) encoder = format->open(format, schema, settings);
        encoder->begin(encoder, text);
        encoder->encode(encoder, own, text);
        encoder->end(encoder, &(RunStatistics){0}, text);
        encoder_release(&encoder);
        ends[i] = text->size;
    }
}

static Column *encode_values(const Object *object, const OutputFormat *format, const Batch *rows, Selection last) {
    Envelope envelope = envelope_of(object);
    AUTO(vec) Schema schema = {0};
    for (size_t i = 0; i < object->table->declared_count; i++)
        if (is_in_payload(object, &envelope, i)) VEC_PUSH(&schema, object->table->declared.items[i]);
    AUTO(batch) Batch *payload = batch_new(schema.count, rows->rows);
    for (size_t i = 0, taken = 0; i < object->table->declared_count; i++)
        if (is_in_payload(object, &envelope, i)) payload->columns[taken++] = column_retain(rows->columns[i]);

    AUTO(buffer) Buffer text = {0};
    Column *values = column_new_reserved(type_of(TYPE_STRING), last.count);
    encode_payload(format, &schema, object->source->settings, payload, last, &text, values->offsets + 1);
    if (text.size) memcpy(column_begin_string(values, text.size), text.data, text.size);
    values->rows = last.count;
    return values;
}

static bool take_timestamps(const Column *times, const Table *table, Column **out, Error *err) {
    AUTO(column) Column *exact = NULL;
    TRY(cast_column(times, type_datetime64(MILLISECOND_DIGITS, NULL), CAST_STORE, table->zone, &exact, err));
    AUTO(column) Column *flat = column_flatten(exact);
    for (size_t row = 0; row < flat->rows; row++)
        if (column_integer(flat, row) < 0)
            return FAIL(err, ERR_INCORRECT_DATA, "the _timestamp of a message cannot be before 1970");
    *out = column_retype(flat, type_of(TYPE_INT64));
    return true;
}

static bool check_headers(const Batch *messages, Error *err) {
    AUTO(column) Column *names = column_flatten(messages->columns[OUTBOX_HEADER_NAMES]);
    AUTO(column) Column *values = column_flatten(messages->columns[OUTBOX_HEADER_VALUES]);
    return !memcmp(names->offsets, values->offsets, (names->rows + 1) * sizeof *names->offsets) ||
           FAIL(err, ERR_SIZES_OF_ARRAYS_DONT_MATCH, "`_headers.name` and `_headers.value` differ in length");
}

static bool fill_envelopes(const Object *object, const Schema *outbox, const Batch *rows, Batch *messages, Error *err) {
    Envelope envelope = envelope_of(object);
    const size_t copied[][2] = {{envelope.key, OUTBOX_KEY},
                                {envelope.header_names, OUTBOX_HEADER_NAMES},
                                {envelope.header_values, OUTBOX_HEADER_VALUES}};
    for (size_t i = 0; i < COUNT_OF(copied); i++) {
        size_t from = copied[i][0], to = copied[i][1];
        if (from != NOT_FOUND)
            TRY(cast_column(rows->columns[from], outbox->items[to].type, CAST_PLAIN, object->table->zone,
                            &messages->columns[to], err));
    }
    if (envelope.timestamp != NOT_FOUND)
        TRY(take_timestamps(rows->columns[envelope.timestamp], object->table, &messages->columns[OUTBOX_TIMESTAMP_MS],
                            err));
    return envelope.header_names == NOT_FOUND || check_headers(messages, err);
}

bool messages_encode(const Object *object, const Engine *engine, const Batch *rows, Batch **out, Error *err) {
    const Source *source = object->source;
    const OutputFormat *format;
    TRY(messages_check_table(object, engine, err) &&
        engine->host.find_output_format(source->format->name, &format, err));
    const Table *outbox = catalog_outbox(object->planning.catalog)->table;
    AUTO(selection) Selection last = last_rows(rows->rows, source->max_rows_per_message);
    AUTO(batch) Batch *last_of_each = batch_select(rows, last);
    AUTO(batch) Batch *messages = batch_new(OUTBOX_COLUMN_COUNT, last.count);
    TRY(fill_envelopes(object, &outbox->declared, last_of_each, messages, err));
    messages->columns[OUTBOX_VALUE] = encode_values(object, format, rows, last);

    AUTO(arena) Arena *arena = arena_new();
    AUTO(column) Column *name = column_new(outbox->declared.items[OUTBOX_DESTINATION].type);
    column_append_string(name, str_from(destination_name(source, arena)));
    messages->columns[OUTBOX_DESTINATION] = column_new_constant(name, 0, last.count);
    for (size_t i = 0; i < OUTBOX_COLUMN_COUNT; i++)
        if (!messages->columns[i])
            messages->columns[i] = column_new_defaults(outbox->declared.items[i].type, last.count);
    *out = TAKE(messages);
    return true;
}
