/* Every input format. An input is a byte for the format, one for the columns, and then the data. */
#include "engine/types/timezone.h"
#include "ingest/input_formats.h"
#include "sinks/formats/output_formats.h"
#include "tests/fuzz/fuzz.h"

enum { COLUMNS = 4, SEED_ROWS = 3 };
enum { AS_MESSAGE = 0x80, SKIPS_A_COLUMN = 0x40, OF_COMPOSITES = 0x20, FIRST_COLUMN = 0x1f };

static const Sample *sample_for(uint8_t choice) {
    return sample(choice & OF_COMPOSITES ? SAMPLE_COMPOSITES : SAMPLE_SCALARS);
}

static size_t first_column(uint8_t choice) {
    return (choice & FIRST_COLUMN) % (sample_for(choice)->schema.count - COLUMNS + 1);
}

static Schema schema_for(uint8_t choice) {
    return (Schema){sample_for(choice)->schema.items + first_column(choice), COLUMNS};
}

static bool check_refusal(void *context, Str row, const Error *why) {
    const Str *input = context;
    ASSERT(row.data >= input->data && row.data + row.size <= input->data + input->size);
    ASSERT(why->code && why->message[0]);
    return true;
}

static void run(Str input) {
    const InputFormat *format = input.size > 2 ? input_format_at((uint8_t)input.data[0]) : NULL;
    if (!format) return;
    uint8_t choice = (uint8_t)input.data[1];
    Str data = str_slice(input, 2, input.size);
    Schema schema = schema_for(choice);
    Settings settings = settings_default(timezone_utc());
    bool wanted[COLUMNS] = {true, !(choice & SKIPS_A_COLUMN), true, true};
    DecodeOptions options = {&schema, wanted, &settings, STR("")};
    ASSERT(format->whole_rows(format, &options, data) <= data.size);
    if (!(choice & AS_MESSAGE)) options.head = data;
    AUTO(decoder) Decoder *decoder = NULL;
    size_t header_bytes;
    Error err;
    if (!format->open(format, &options, &decoder, &header_bytes, &err)) return;
    ASSERT(header_bytes <= options.head.size);
    /* Twice, because a decoder expects each row to be like the one before. */
    for (int i = 0; i < 2 && header_bytes < data.size; i++)
        decoder->decode(decoder, str_slice(data, header_bytes, data.size), (Refusals){check_refusal, &data});
    size_t count = decoder->rows;
    AUTO(batch) Batch *absent = NULL, *rows = decoder->take(decoder, &absent);
    ASSERT(rows->rows == count);
    for (size_t i = 0; i < COLUMNS; i++) {
        if (!wanted[i]) continue;
        ASSERT(rows->columns[i]->rows == count);
        touch_values(rows->columns[i]);
    }
}

static void seed_with(uint8_t format_index, uint8_t choice) {
    Error err;
    const OutputFormat *format;
    if (!output_format_find(input_format_at(format_index)->name, &format, &err))
        MUST(output_format_find("JSONEachRow", &format, &err));
    Schema schema = schema_for(choice);
    Settings settings = settings_default(timezone_utc());
    AUTO(batch) Batch *all = batch_slice(sample_for(choice)->rows, 1, SEED_ROWS), *rows = batch_new(COLUMNS, SEED_ROWS);
    for (size_t i = 0; i < COLUMNS; i++) rows->columns[i] = column_retain(all->columns[first_column(choice) + i]);
    AUTO(buffer) Buffer input = {0};
    buffer_append(&input, (uint8_t[]){format_index, choice}, 2);
    AUTO(encoder) Encoder *encoder = format->open(format, &schema, &settings);
    encoder->begin(encoder, &input);
    encoder->encode(encoder, rows, &input);
    encoder->end(encoder, &(RunStatistics){0}, &input);
    add_seed(buffer_str(&input));
}

static void seed(void) {
    for (uint8_t format = 0; input_format_at(format); format++)
        for (int choice = 0; choice < SKIPS_A_COLUMN; choice += COLUMNS) seed_with(format, (uint8_t)choice);
}

const Target formats_target = {"formats", run, seed};
