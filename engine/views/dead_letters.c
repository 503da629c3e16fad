#include "engine/views/dead_letters.h"

#include "engine/catalog/change_state.h"
#include "engine/engine_state.h"
#include "engine/json/write.h"
#include "engine/views/staging_state.h"
#include "engine/views/view.h"

const char dead_letters_definition[] =
    "CREATE TABLE system.dead_letter_queue (table_engine LowCardinality(String), "
    "event_date Date DEFAULT toDate(event_time), event_time DateTime DEFAULT now(), "
    "event_time_microseconds DateTime64(6) DEFAULT now64(6), database LowCardinality(String), "
    "`table` LowCardinality(String), error String, raw_message String, kafka_topic_name String, "
    "kafka_partition UInt64, kafka_offset UInt64, kafka_key String) "
    "ENGINE = MergeTree PARTITION BY toYYYYMM(event_date) ORDER BY (event_date, event_time)";

/* The values for one column of `given`, which is left alone if the table has lost that column. */
static Column *add_column(Batch *given, const Table *table, const char *name, TypeKind kind, Arena *arena) {
    Column *column = column_give_to_arena(column_new(type_of(kind)), arena);
    size_t place = schema_find(&table->declared, name);
    if (place != NOT_FOUND) given->columns[place] = column_retain(column);
    return column;
}

static bool is_same_message(const Message *a, const Message *b) {
    return a->offset == b->offset && a->partition == b->partition && *a->topic && !strcmp(a->topic, b->topic);
}

/* A copy of a huge key or header with each of many rows would grow with the square of the message's size. */
static bool is_worth_repeating(Str shared, Str row) {
    enum { FREE_BYTES = 1024, BYTES_PER_ROW_BYTE = 64 };
    return shared.size <= FREE_BYTES + BYTES_PER_ROW_BYTE * row.size;
}

Str dead_letter_value(Str header, Str row, Arena *arena) {
    if (!header.size || !is_worth_repeating(header, row)) return row;
    char *value = ARENA_ARRAY(arena, char, header.size + row.size);
    memcpy(value, header.data, header.size);
    memcpy(value + header.size, row.data, row.size);
    return (Str){value, header.size + row.size};
}

bool staging_add_dead_letters(Staging *staging, const Object *origin, const DeadLetter *letters, size_t count,
                              Error *err) {
    if (!count) return true;
    const Object *object = catalog_by_id(staging->exec->snapshot->catalog, DEAD_LETTERS_ID);
    const Table *table = object->table;
    AUTO(arena) Arena *arena = arena_new();
    AUTO(batch) Batch *given = batch_new(table->declared_count, count);
    Column *engines = add_column(given, table, "table_engine", TYPE_STRING, arena);
    Column *databases = add_column(given, table, "database", TYPE_STRING, arena);
    Column *tables = add_column(given, table, "table", TYPE_STRING, arena);
    Column *reasons = add_column(given, table, "error", TYPE_STRING, arena);
    Column *values = add_column(given, table, "raw_message", TYPE_STRING, arena);
    Column *topics = add_column(given, table, "kafka_topic_name", TYPE_STRING, arena);
    Column *partitions = add_column(given, table, "kafka_partition", TYPE_UINT64, arena);
    Column *offsets = add_column(given, table, "kafka_offset", TYPE_UINT64, arena);
    Column *keys = add_column(given, table, "kafka_key", TYPE_STRING, arena);
    for (const DeadLetter *letter = letters; letter < letters + count; letter++) {
        column_append_string(engines, str_from(origin->table->engine));
        column_append_string(databases, str_from(origin->database));
        column_append_string(tables, str_from(origin->name));
        column_append_string(reasons, str_from(letter->reason));
        column_append_string(values, letter->message.value);
        column_append_string(topics, str_from(letter->message.topic));
        column_append_integer(partitions, (uint64_t)letter->message.partition);
        column_append_integer(offsets, (uint64_t)letter->message.offset);
        bool repeats_long_key = !is_worth_repeating(letter->message.key, letter->message.value) && letter > letters &&
                                is_same_message(&letter->message, &letter[-1].message);
        column_append_string(keys, repeats_long_key ? STR("") : letter->message.key);
    }
    if (staging_add(staging, object, given, NULL, err)) return true;
    /* A view on the queue has failed. There is nowhere further to set the rows aside, and they must not block. */
    return !error_is_environmental(err) && staging_add_past_views(staging, object, given, err);
}

static bool narrow_range(Narrowing *narrowing, const Batch *all, size_t begin, size_t count, Error *err) {
    AUTO(batch) Batch *rows = batch_slice(all, begin, count);
    memory_watch();
    if (narrowing->attempt(narrowing->context, rows, begin, err)) return true;
    bool is_too_large = err->code == ERR_MEMORY_LIMIT_EXCEEDED && !memory_was_crowded_out();
    TRY(is_too_large || !error_is_environmental(err));
    if (count > 1)
        return narrow_range(narrowing, all, begin, count / 2, err) &&
               narrow_range(narrowing, all, begin + count / 2, count - count / 2, err);
    err->position = -1;
    ARENA_PUSH(narrowing->arena, &narrowing->failed_rows, begin);
    ARENA_PUSH(narrowing->arena, &narrowing->letters,
               (DeadLetter){.reason = arena_text(narrowing->arena, str_from(error_text(err).text))});
    return true;
}

bool narrow_down(Narrowing *narrowing, const Batch *rows, Error *err) {
    return !rows || !rows->rows || narrow_range(narrowing, rows, 0, rows->rows, err);
}

static Str row_as_json(Arena *arena, const Object *origin, const Batch *rows, size_t row) {
    AUTO(buffer) Buffer text = {0};
    buffer_append_char(&text, '{');
    for (size_t i = 0; i < origin->table->declared_count; i++) {
        if (!rows->columns[i]) continue;
        if (text.size > 1) buffer_append_char(&text, ',');
        json_write_string(&text, str_from(origin->table->declared.items[i].name));
        buffer_append_char(&text, ':');
        json_write_value(&text, rows->columns[i], row, origin->planning.settings);
    }
    buffer_append_char(&text, '}');
    return (Str){arena_text(arena, buffer_str(&text)), text.size};
}

static bool note_refusal(void *has_refusals, Str row, const Error *why) { return *(bool *)has_refusals = true; }

static bool open_decoder(const Source *source, const bool *wanted, Decoder **out, Error *err) {
    size_t header_bytes;
    DecodeOptions options = {&source->declared, wanted, source->settings, STR("")};
    return source->format->open(source->format, &options, out, &header_bytes, err);
}

typedef struct Cutting {
    const Source *source;
    const Engine *engine;
    Arena *arena;
    Decoder *decoder;
} Cutting;

/* A columnar format has no bytes that are one row's, so the row is encoded anew, with the columns that no view reads.
 * If those cannot be decoded, only the first letter keeps the message, and none can be replayed. */
static bool encode_rows(const Cutting *cutting, size_t row_count, DeadLetter *letters, size_t count, Error *err) {
    const Source *source = cutting->source;
    const OutputFormat *format;
    AUTO(decoder) Decoder *decoder = NULL;
    TRY(cutting->engine->host.find_output_format(source->format->name, &format, err) &&
        open_decoder(source, NULL, &decoder, err));
    decoder->decode(decoder, letters->message.value, (Refusals){note_refusal, &(bool){false}});
    AUTO(batch) Batch *rows = decoder->take(decoder, NULL);
    for (size_t i = 0; i < count; i++) {
        Message *message = &letters[i].message;
        if (rows->rows != row_count || message->row >= row_count) {
            if (i) message->value = STR("");
            continue;
        }
        AUTO(batch) Batch *row = batch_slice(rows, message->row, 1);
        AUTO(encoder) Encoder *encoder = format->open(format, &source->declared, source->settings);
        AUTO(buffer) Buffer bytes = {0};
        encoder->begin(encoder, &bytes);
        encoder->encode(encoder, row, &bytes);
        encoder->end(encoder, &(RunStatistics){0}, &bytes);
        message->value = (Str){arena_copy(cutting->arena, bytes.data, bytes.size), bytes.size};
    }
    return true;
}

/* The letters are those of one message. */
static bool cut_message(const Cutting *cutting, DeadLetter *letters, size_t count, Error *err) {
    Decoder *decoder = cutting->decoder;
    Str whole = letters->message.value;
    AUTO(vec) RowSpans spans = {0};
    bool has_refusals = false;
    decoder->spans = &spans;
    decoder->decode(decoder, whole, (Refusals){note_refusal, &has_refusals});
    decoder->spans = NULL;
    AUTO(batch) Batch *rows = decoder->take(decoder, NULL);
    bool is_one_row = has_refusals ? cutting->source->streams_errors : rows->rows == 1;
    if (is_one_row && count == 1) return true;
    if (letters[count - 1].message.row >= spans.count) return encode_rows(cutting, rows->rows, letters, count, err);
    Str header = str_slice(whole, 0, decoder->header_bytes);
    for (size_t i = 0; i < count; i++)
        letters[i].message.value = dead_letter_value(header, spans.items[letters[i].message.row], cutting->arena);
    return true;
}

bool dead_letters_cut_rows(Narrowing *failures, const Source *source, const Engine *engine, Error *err) {
    if (!failures->letters.count) return true;
    AUTO(decoder) Decoder *decoder = NULL;
    TRY(open_decoder(source, source->wanted, &decoder, err));
    Cutting cutting = {source, engine, failures->arena, decoder};
    DeadLetter *letters = failures->letters.items;
    for (size_t first = 0, end = 1; first < failures->letters.count; first = end++) {
        while (end < failures->letters.count && is_same_message(&letters[end].message, &letters[first].message)) end++;
        TRY(cut_message(&cutting, letters + first, end - first, err));
    }
    return true;
}

bool change_set_aside(Change *change, const Object *origin, const Batch *rows, Narrowing *failures, Error *err) {
    if (!failures->letters.count || change->is_setting_aside) return true;
    for (size_t i = 0; i < failures->letters.count; i++)
        failures->letters.items[i].message = (Message){
            "", .key = STR(""), .value = row_as_json(failures->arena, origin, rows, failures->failed_rows.items[i])};
    AUTO(staging) Staging *staging = staging_new(&change->exec, origin->table->zone);
    TRY(staging_add_dead_letters(staging, origin, failures->letters.items, failures->letters.count, err));
    change->is_setting_aside = true;
    bool is_inserted = change_insert(change, staging, err);
    change->is_setting_aside = false;
    return is_inserted;
}

/* A view whose tables are missing fails on every row, and no row is to blame. */
static bool check_readers(const Object *table, Error *err) {
    VEC_EACH (reader, &table->readers) {
        if ((*reader)->problem) *err = *(*reader)->problem;
        TRY(!(*reader)->problem);
        const Object *target = (*reader)->view->target;
        TRY(target->source || check_readers(target, err));
    }
    return true;
}

typedef struct Passing {
    Staging *staging;
    const Object *origin;
} Passing;

static bool attempt_readers(void *context, const Batch *rows, size_t first_row, Error *err) {
    const Passing *passing = context;
    return staging_add_to_readers(passing->staging, passing->origin, rows, err);
}

bool staging_add_narrowing(Staging *staging, const Object *origin, const Batch *rows, Narrowing *failures, Error *err) {
    Passing passing = {staging, origin};
    failures->attempt = attempt_readers;
    failures->context = &passing;
    bool is_staged = check_readers(origin, err) && narrow_down(failures, rows, err);
    failures->context = NULL;
    return is_staged;
}

bool change_pass_on(Change *change, const Object *origin, const Batch *rows, Error *err) {
    if (!origin->readers.count) return true;
    AUTO(arena) Arena *arena = arena_new();
    AUTO(staging) Staging *staging = staging_new(&change->exec, origin->table->zone);
    Narrowing failures = {.arena = arena};
    return staging_add_narrowing(staging, origin, rows, &failures, err) && change_insert(change, staging, err) &&
           change_set_aside(change, origin, rows, &failures, err);
}
