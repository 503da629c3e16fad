#include "ingest/kafka/inbox.h"

#include "ingest/kafka/virtual_columns.h"

enum {
    DEFAULT_ROWS_MAX = 32768,
    DECODE_STEP_BYTES = 16 << 10,
    REFUSALS_PER_MESSAGE_MAX = 1000, /* Beyond these, the rest of a message is one dead letter. */
};

void inbox_release(Inbox *inbox) {
    decoder_release(&inbox->decoder);
    arena_release(&inbox->arena);
    inbox_shrink(inbox);
}

void inbox_shrink(Inbox *inbox) {
    buffer_release(&inbox->bytes);
    vec_release(&inbox->messages);
    vec_release(&inbox->refusals);
}

static void forget_decoding(Inbox *inbox) {
    inbox->decoded_messages = inbox->decoded_bytes = inbox->refusals.count = 0;
    arena_release(&inbox->arena);
    inbox->arena = arena_new();
}

void inbox_clear(Inbox *inbox) {
    inbox->bytes.size = inbox->messages.count = 0;
    forget_decoding(inbox);
}

bool inbox_set_source(Inbox *inbox, const Source *source, Error *err) {
    const bool *wanted_virtuals = source->wanted + source->declared.count;
    bool wants_headers = wanted_virtuals[VIRTUAL_HEADER_NAMES] || wanted_virtuals[VIRTUAL_HEADER_VALUES];
    decoder_release(&inbox->decoder);
    if (wants_headers && !inbox->keeps_headers && inbox->messages.count)
        return FAIL(err, ERR_ABORTED, "a view now reads the headers, so the latest messages are fetched again");
    inbox->source = source;
    inbox->keeps_headers = wants_headers;
    inbox->rows_max = source->max_batch_rows ? MIN(source->max_batch_rows, (size_t)DEFAULT_ROWS_MAX) : DEFAULT_ROWS_MAX;
    forget_decoding(inbox);
    DecodeOptions options = {
        .schema = &source->declared, .wanted = source->wanted, .settings = source->settings, .head = STR("")};
    size_t header_bytes;
    return source->format->open(source->format, &options, &inbox->decoder, &header_bytes, err);
}

typedef struct Decoding {
    Inbox *inbox;
    size_t message, refusals;
} Decoding;

static bool refuse_row(void *context, Str row, const Error *why) {
    Decoding *decoding = context;
    Inbox *inbox = decoding->inbox;
    const StoredMessage *message = &inbox->messages.items[decoding->message];
    Refusal refusal = {.message = decoding->message,
                       .start = (size_t)(row.data - inbox->bytes.data),
                       .bytes = row.size,
                       .header_bytes = inbox->decoder->header_bytes,
                       .reason = arena_text(inbox->arena, str_from(error_text(why).text))};
    bool goes_on = ++decoding->refusals < REFUSALS_PER_MESSAGE_MAX && !inbox->source->streams_errors;
    if (!goes_on) refusal.bytes = message->start + message->value_bytes - refusal.start;
    VEC_PUSH(&inbox->refusals, refusal);
    return goes_on;
}

__attribute__((cold)) static void refuse_short_message(Decoding *decoding, Str value) {
    Error why;
    error_set(&why, ERR_INCORRECT_DATA, "the message is shorter than kafka_schema_registry_skip_bytes");
    decoding->inbox->decoder->header_bytes = 0;
    refuse_row(decoding, value, &why);
}

static void decode_waiting_messages(Inbox *inbox) {
    Decoder *decoder = inbox->decoder;
    size_t skip_bytes = inbox->source->skip_bytes;
    for (size_t i = inbox->decoded_messages; i < inbox->messages.count; i++) {
        StoredMessage *message = &inbox->messages.items[i];
        Str value = {inbox->bytes.data + message->start, message->value_bytes};
        Decoding decoding = {.inbox = inbox, .message = i};
        if (LIKELY(value.size > skip_bytes))
            decoder->decode(decoder, str_slice(value, skip_bytes, value.size), (Refusals){refuse_row, &decoding});
        else if (value.size && value.size < skip_bytes)
            refuse_short_message(&decoding, value);
        message->rows_end = (uint32_t)decoder->rows;
    }
    inbox->decoded_messages = inbox->messages.count;
    inbox->decoded_bytes = inbox->bytes.size;
}

static void store_headers(Buffer *bytes, const rd_kafka_message_t *message) {
    rd_kafka_headers_t *headers;
    if (rd_kafka_message_headers(message, &headers)) return;
    const char *name;
    Str value;
    for (size_t i = 0; !rd_kafka_header_get_all(headers, i, &name, (const void **)&value.data, &value.size); i++) {
        buffer_append_sized(bytes, str_from(name));
        buffer_append_sized(bytes, value);
    }
}

void inbox_add(Inbox *inbox, const rd_kafka_message_t *message, size_t origin) {
    VEC_PUSH(&inbox->messages, (StoredMessage){.offset = message->offset,
                                               .timestamp_ms = rd_kafka_message_timestamp(message, NULL),
                                               .start = (uint32_t)inbox->bytes.size,
                                               .value_bytes = (uint32_t)message->len,
                                               .key_bytes = (uint32_t)message->key_len,
                                               .origin = (uint32_t)origin});
    buffer_append(&inbox->bytes, message->payload, message->len);
    buffer_append(&inbox->bytes, message->key, message->key_len);
    if (inbox->keeps_headers) store_headers(&inbox->bytes, message);
    if (inbox->bytes.size - inbox->decoded_bytes >= DECODE_STEP_BYTES) decode_waiting_messages(inbox);
}

/* In stream mode a message with a refusal gives one row of defaults, in place of all of its own. */
static Batch *replace_refused_messages(Inbox *inbox, const Batch *decoded) {
    AUTO(batch) Batch *defaults = batch_new(decoded->column_count, 1);
    for (size_t i = 0; i < decoded->column_count; i++)
        if (decoded->columns[i]) defaults->columns[i] = column_new_defaults(decoded->columns[i]->type, 1);
    AUTO(batch) Batch *both = batch_concat((Batch *[]){(Batch *)decoded, defaults}, 2);

    AUTO(vec) VEC(uint32_t) rows = {0};
    size_t next_refusal = 0;
    uint32_t first_row = 0;
    for (size_t i = 0; i < inbox->messages.count; i++) {
        StoredMessage *message = &inbox->messages.items[i];
        if (next_refusal < inbox->refusals.count && inbox->refusals.items[next_refusal].message == i) {
            next_refusal++;
            VEC_PUSH(&rows, (uint32_t)decoded->rows);
        } else {
            for (uint32_t row = first_row; row < message->rows_end; row++) VEC_PUSH(&rows, row);
        }
        first_row = message->rows_end;
        message->rows_end = (uint32_t)rows.count;
    }
    return batch_gather(both, rows.items, rows.count);
}

static Batch *take_declared_columns(Inbox *inbox) {
    decode_waiting_messages(inbox);
    AUTO(batch) Batch *decoded = inbox->decoder->take(inbox->decoder, NULL);
    if (inbox->source->streams_errors && inbox->refusals.count) return replace_refused_messages(inbox, decoded);
    return TAKE(decoded);
}

Batch *inbox_take_rows(Inbox *inbox) {
    if (!inbox->messages.count) return NULL;
    AUTO(batch) Batch *declared = take_declared_columns(inbox);
    if (!declared->rows) return NULL;
    size_t count = inbox->source->declared.count;
    Batch *rows = batch_new(count + VIRTUAL_COUNT, declared->rows);
    for (size_t i = 0; i < count; i++)
        if (declared->columns[i]) rows->columns[i] = column_retain(declared->columns[i]);
    for (VirtualColumn which = 0; which < VIRTUAL_COUNT; which++)
        if (inbox->source->wanted[count + which])
            rows->columns[count + which] = virtual_column(inbox, which, rows->rows);
    return rows;
}

Message inbox_message(const Inbox *inbox, size_t index) {
    const StoredMessage *stored = &inbox->messages.items[index];
    const char *value = inbox->bytes.data + stored->start;
    return (Message){.topic = inbox->origins[stored->origin].topic,
                     .partition = inbox->origins[stored->origin].partition,
                     .offset = stored->offset,
                     .key = {value + stored->value_bytes, stored->key_bytes},
                     .value = {value, stored->value_bytes}};
}

DeadLetterList inbox_dead_letters(Inbox *inbox) {
    DeadLetterList letters = {0};
    if (inbox->source->streams_errors) return letters;
    VEC_EACH (refusal, &inbox->refusals) {
        DeadLetter letter = {.message = inbox_message(inbox, refusal->message), .reason = refusal->reason};
        Str header = {letter.message.value.data + MIN(inbox->source->skip_bytes, letter.message.value.size),
                      refusal->header_bytes};
        letter.message.value =
            dead_letter_value(header, (Str){inbox->bytes.data + refusal->start, refusal->bytes}, inbox->arena);
        ARENA_PUSH(inbox->arena, &letters, letter);
    }
    return letters;
}

size_t inbox_message_of_row(const Inbox *inbox, size_t row) {
    size_t low = 0, high = inbox->messages.count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (inbox->messages.items[middle].rows_end > row)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
