/* What the engine needs from input and output formats. ingest/ and sinks/formats/ fill these in. */
#pragma once

#include "engine/columns/batch.h"
#include "engine/query/exec.h"

/* ---- Rows in ---- */

/* What decoders let pass, counted for a source's status. Names are of the first few distinct keys. */
enum { TALLY_NAMES_MAX = 16, TALLY_NAME_BYTES = 64 };
typedef struct Tally {
    uint64_t count;
    size_t name_count;
    char names[TALLY_NAMES_MAX][TALLY_NAME_BYTES];
} Tally;

typedef struct InputTallies {
    Tally unknown_keys, missing_keys, null_values;
} InputTallies;

typedef struct DecodeOptions {
    const Schema *schema;
    const bool *wanted; /* Other columns' keys are known, but their values are skipped. NULL wants all. */
    const Settings *settings;
    /* The start of the whole input, for a format with a header: every decoder of one input is given the same. Empty for
     * Kafka, where each message stands alone. */
    Str head;
} DecodeOptions;

/* Told of a row that is refused: its bytes, which lie within the input, and why. Returning false stops decoding. */
typedef struct Refusals {
    bool (*refuse)(void *context, Str row, const Error *why);
    void *context;
} Refusals;

typedef VEC(Str) RowSpans;

/* Turns bytes into columns. One thread at a time. */
typedef struct Decoder Decoder;
struct Decoder {
    size_t rows;         /* Decoded and not yet taken. */
    RowSpans *spans;     /* If the caller sets it, gets the bytes of each decoded row, unless the format is columnar. */
    size_t header_bytes; /* Of the Kafka message that is being decoded, or was last. */
    InputTallies tallies;
    /* Decodes whole rows: a Kafka message, or a piece of a file. PADDING_BYTES after it can be read. A refused row adds
     * nothing, and its neighbours go through. False if `refusals` stopped it. */
    bool (*decode)(Decoder *decoder, Str bytes, Refusals refusals);
    /* Hands over the rows so far. A value that a row left out is its type's default; if `absent` is not NULL it gets a
     * batch with, for each column that has such rows, a UInt8 column that is 1 there. */
    Batch *(*take)(Decoder *decoder, Batch **absent);
    void (*destroy)(Decoder *decoder);
};
static inline void decoder_release(Decoder **decoder) {
    Decoder *dying = TAKE(*decoder);
    if (dying) dying->destroy(dying);
}

typedef struct InputFormat {
    const char *name;
    /* `header_bytes` gets how much of options->head comes before the first row. */
    bool (*open)(const struct InputFormat *format, const DecodeOptions *options, Decoder **out, size_t *header_bytes,
                 Error *err);
    /* How much of `bytes`, which start at a row, is surely whole rows; 0 if more is needed. Pieces cut like this can be
     * decoded side by side. While options->head is empty, `bytes` is the start of the input. */
    size_t (*whole_rows)(const struct InputFormat *format, const DecodeOptions *options, Str bytes);
    /* Where data that is written inside a script ends, and the next statement may begin. */
    size_t (*inline_bytes)(const struct InputFormat *format, Str rest_of_script);
    intptr_t variant;
} InputFormat;

/* A file, standard input, or a request's body. */
typedef struct ByteSource ByteSource;
struct ByteSource {
    bool (*read)(ByteSource *source, char *into, size_t capacity, size_t *got, Error *err); /* 0 bytes at the end. */
    void (*destroy)(ByteSource *source);
};
static inline void byte_source_release(ByteSource **source) {
    ByteSource *dying = TAKE(*source);
    if (dying) dying->destroy(dying);
}

/* ---- Rows out ---- */

typedef struct RunStatistics {
    double elapsed_seconds;
    uint64_t read_rows, read_bytes;
} RunStatistics;

/* Turns one result into bytes, appending them to `out`. It borrows the schema and the settings. */
typedef struct Encoder Encoder;
struct Encoder {
    void (*begin)(Encoder *encoder, Buffer *out);
    void (*encode)(Encoder *encoder, const Batch *batch, Buffer *out);
    void (*end)(Encoder *encoder, const RunStatistics *statistics, Buffer *out);
    void (*destroy)(Encoder *encoder);
    /* Only where each row's bytes are a whole result by themselves: encodes, and notes where in `out` each row ends. */
    void (*encode_apart)(Encoder *encoder, const Batch *batch, Buffer *out, uint64_t *row_ends);
};
static inline void encoder_release(Encoder **encoder) {
    Encoder *dying = TAKE(*encoder);
    if (dying) dying->destroy(dying);
}

typedef struct OutputFormat {
    const char *name;
    const char *content_type;
    Encoder *(*open)(const struct OutputFormat *format, const Schema *schema, const Settings *settings);
    intptr_t variant;
} OutputFormat;

/* Each fails with UNKNOWN_FORMAT and a suggestion. */
typedef bool (*FindInputFormat)(const char *name, const InputFormat **out, Error *err);
typedef bool (*FindOutputFormat)(const char *name, const OutputFormat **out, Error *err);

/* The name of the format that a file's extension stands for. */
MUST_USE bool format_of_path(const char *path, const char **out, Error *err);
