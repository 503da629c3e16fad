/* Rows from a file or a request, of any size, in bounded memory.
 *
 * The input goes in rounds. In a round each worker in turn reads a piece that ends at a row's end, and then, beside the
 * others, decodes it and runs it through the views while it is still in that core's cache. Between rounds the pieces'
 * results are joined in input order, and spilled to parts with every worker free to help. */
#include "engine/base/lock.h"
#include "engine/statements/insert.h"

#include <inttypes.h>

enum {
    PIECE_BYTES = 2 << 20,
    PIECES_PER_WORKER = 8, /* In a round: enough that little time is lost waiting for its last piece. */
    ROUND_PIECES_MAX = 128,
    ROW_BYTES_MAX = 256 << 20,
};

typedef struct Piece {
    Staging *staging;
    uint64_t rows; /* Up to the refused one, if there is one. */
    bool failed, refused_row;
    Error error;
} Piece;

/* A worker's own. */
typedef struct Lane {
    Buffer bytes;
    Decoder *decoder;
} Lane;

typedef struct Stream {
    Insert *insert;
    const InputFormat *format;
    DecodeOptions options;
    Buffer head; /* The first piece, from which every decoder learns the header. */
    Lane *lanes;
    size_t lane_count;
    Piece *pieces; /* Of this round. */

    Mutex mutex; /* Guards the rest during a round. */
    ByteSource *source;
    Buffer unfinished; /* The start of the row at which the last piece was cut. */
    size_t piece_count;
    _Atomic(bool) ended; /* By the end of the input, or by a failure. */
} Stream;

static void stream_release(Stream *stream) {
    for (size_t i = 0; i < stream->lane_count; i++) {
        buffer_release(&stream->lanes[i].bytes);
        decoder_release(&stream->lanes[i].decoder);
    }
    for (size_t i = 0; i < stream->piece_count; i++) staging_release(&stream->pieces[i].staging);
    buffer_release(&stream->head);
    buffer_release(&stream->unfinished);
    memory_free(stream->pieces);
}

/* Reads until `bytes` has `size` of them, or the input ends. */
static bool fill(Stream *stream, Buffer *bytes, size_t size, Error *err) {
    while (bytes->size < size && !stream->ended) {
        size_t wanted = size - bytes->size, got;
        TRY(stream->source->read(stream->source, buffer_reserve(bytes, wanted), wanted, &got, err));
        bytes->size += got;
        stream->insert->run->exec.progress->read_bytes += got;
        if (!got) stream->ended = true;
    }
    return true;
}

static bool read_piece(Stream *stream, Buffer *bytes, Error *err) {
    bytes->size = 0;
    buffer_append_str(bytes, buffer_str(&stream->unfinished));
    stream->unfinished.size = 0;
    for (size_t size = PIECE_BYTES; size <= ROW_BYTES_MAX; size *= 2) {
        TRY(memory_admit(size, 1, err) && fill(stream, bytes, size, err));
        if (stream->ended) return true;
        size_t whole = stream->format->whole_rows(stream->format, &stream->options, buffer_str(bytes));
        if (!whole) continue;
        buffer_append_str(&stream->unfinished, str_slice(buffer_str(bytes), whole, bytes->size));
        bytes->size = whole;
        return true;
    }
    error_set(err, ERR_INCORRECT_DATA, "no row ends within %d MiB", ROW_BYTES_MAX >> 20);
    return WITH_HINT(err, "check that the data is %s, and look for a quote that is not closed", stream->format->name);
}

static bool stop_at_refusal(void *context, Str row, const Error *why) {
    Piece *piece = context;
    piece->error = *why;
    piece->refused_row = true;
    return false;
}

static bool stage_piece(Stream *stream, Lane *lane, Piece *piece, bool is_head) {
    Error *err = &piece->error;
    size_t header_bytes = 0;
    if (!lane->decoder) TRY(stream->format->open(stream->format, &stream->options, &lane->decoder, &header_bytes, err));
    Decoder *decoder = lane->decoder;
    Str bytes = is_head ? str_slice(stream->options.head, header_bytes, stream->head.size) : buffer_str(&lane->bytes);
    bool decoded = !bytes.size || decoder->decode(decoder, bytes, (Refusals){stop_at_refusal, piece});
    piece->rows = decoder->rows;
    if (!decoded) return false;

    const Run *run = stream->insert->run;
    run->exec.progress->read_rows += piece->rows;
    AUTO(batch) Batch *absent = NULL;
    AUTO(batch) Batch *rows = decoder->take(decoder, &absent);
    piece->staging = staging_new(&run->exec, run->settings.zone);
    return insert_stage(stream->insert, piece->staging, rows, absent, err);
}

/* NULL if the input has ended. */
static Piece *claim_piece(Stream *stream, Lane *lane) {
    LOCK(&stream->mutex);
    if (stream->ended) return NULL;
    Piece *piece = &stream->pieces[stream->piece_count++];
    *piece = (Piece){0};
    if (!read_piece(stream, &lane->bytes, &piece->error)) stream->ended = piece->failed = true;
    return piece;
}

/* A failure stays in its piece: only when those before it are done is it known which comes first, and at what row. */
static bool run_piece(void *context, size_t task, size_t worker, Error *unused) {
    Stream *stream = context;
    Piece *piece = claim_piece(stream, &stream->lanes[worker]);
    if (!piece || piece->failed || stage_piece(stream, &stream->lanes[worker], piece, false)) return true;
    LOCK(&stream->mutex);
    stream->ended = piece->failed = true;
    return true;
}

static bool finish_round(Stream *stream, Error *err) {
    Insert *insert = stream->insert;
    for (size_t i = 0; i < stream->piece_count; i++) {
        Piece *piece = &stream->pieces[i];
        insert->run->written_rows += piece->rows;
        if (piece->failed) {
            *err = piece->error;
            if (piece->refused_row) error_prepend(err, "row %" PRIu64, insert->run->written_rows + 1);
            err->position = -1;
            return false;
        }
        staging_take(insert->staging, piece->staging);
        staging_release(&piece->staging);
    }
    stream->piece_count = 0;
    return staging_spill(insert->staging, err);
}

bool insert_stream(Insert *insert, const InputFormat *format, ByteSource *source, Error *err) {
    Run *run = insert->run;
    Workers *workers = run->settings.max_threads == 1 ? NULL : run->exec.workers;
    size_t lane_count = workers_count(workers), round_pieces = MIN(lane_count * PIECES_PER_WORKER, ROUND_PIECES_MAX);
    AUTO(stream) Stream stream = {
        .insert = insert,
        .format = format,
        .options = {&insert->schema, .settings = &run->settings},
        .lanes = ARENA_ARRAY(run->arena, Lane, lane_count),
        .lane_count = lane_count,
        .pieces = NEW_ARRAY(Piece, round_pieces),
        .mutex = MUTEX_INIT,
        .source = source,
    };
    TRY(read_piece(&stream, &stream.head, err));
    stream.options.head = buffer_str(&stream.head);
    Piece *head = &stream.pieces[stream.piece_count++];
    *head = (Piece){0};
    head->failed = !stage_piece(&stream, &stream.lanes[0], head, true);
    TRY(finish_round(&stream, err));
    while (!stream.ended)
        TRY(workers_run(workers, round_pieces, run_piece, &stream, err) && finish_round(&stream, err));
    return true;
}
