#include "daemon/http/compression.h"

#define ZLIB_CONST
#include <glib.h>
#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>

enum {
    FASTEST_LEVEL = 1,
    STEP_BYTES = 128 << 10,
    ZSTD_WINDOW_LOG_MAX = 25, /* The window is memory that a client makes the daemon take. */
    ZLIB_MEMORY_LEVEL = 8,
    ZLIB_GZIP = 16,   /* Added to the window's bits. */
    ZLIB_DETECT = 32, /* Likewise: gzip or zlib, by the header. */
};

static const char *const names[] = {"identity", "zstd", "lz4", "gzip", "deflate"};

const char *coding_name(Coding coding) { return names[coding]; }

bool coding_find(const char *content_encoding, Coding *out, Error *err) {
    for (*out = 0; *out < COUNT_OF(names); ++*out)
        if (!content_encoding[0] || !g_ascii_strcasecmp(content_encoding, names[*out])) return true;
    error_set(err, ERR_NOT_IMPLEMENTED, "Content-Encoding %s is not supported",
              excerpt(str_from(content_encoding)).text);
    return WITH_HINT(err, "use zstd, lz4, gzip or deflate");
}

Coding coding_choose(const char *accept_encoding) {
    g_auto(GStrv) offers = g_strsplit(accept_encoding, ",", -1);
    for (Coding coding = CODING_ZSTD; coding < COUNT_OF(names); coding++) {
        for (char **offer = offers; *offer; offer++) {
            const char *weight = strstr(*offer, "q=");
            bool is_declined = weight && g_ascii_strtod(weight + strlen("q="), NULL) <= 0;
            Str name = str_trim((Str){*offer, strcspn(*offer, ";")});
            if (!is_declined && str_equal_ignoring_case(name, str_from(names[coding]))) return coding;
        }
    }
    return CODING_NONE;
}

/* ---- Compressing ---- */

struct Compressor {
    Coding coding;
    ZSTD_CCtx *zstd;
    LZ4F_cctx *lz4; /* NULL until the frame's header is written. */
    z_stream zlib;
};

Compressor *compressor_new(Coding coding) {
    Compressor *compressor = NEW(Compressor);
    compressor->coding = coding;
    if (coding == CODING_ZSTD) {
        compressor->zstd = ZSTD_createCCtx();
        ASSERT(compressor->zstd);
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_compressionLevel, FASTEST_LEVEL);
    } else if (coding == CODING_GZIP || coding == CODING_DEFLATE) {
        ASSERT(deflateInit2(&compressor->zlib, FASTEST_LEVEL, Z_DEFLATED,
                            MAX_WBITS + (coding == CODING_GZIP ? ZLIB_GZIP : 0), ZLIB_MEMORY_LEVEL,
                            Z_DEFAULT_STRATEGY) == Z_OK);
    }
    return compressor;
}

void compressor_release(Compressor **compressor) {
    if (!*compressor) return;
    ZSTD_freeCCtx((*compressor)->zstd);
    LZ4F_freeCompressionContext((*compressor)->lz4);
    if ((*compressor)->zlib.state) deflateEnd(&(*compressor)->zlib);
    memory_release(compressor);
}

static void add_zstd(Compressor *compressor, Str bytes, bool ends, Buffer *out) {
    ZSTD_inBuffer input = {bytes.data, bytes.size};
    for (size_t unflushed = 1; unflushed;) {
        ZSTD_outBuffer output = {buffer_reserve(out, STEP_BYTES), STEP_BYTES};
        unflushed = ZSTD_compressStream2(compressor->zstd, &output, &input, ends ? ZSTD_e_end : ZSTD_e_flush);
        ASSERT(!ZSTD_isError(unflushed));
        out->size += output.pos;
    }
}

static size_t lz4_written(size_t result) {
    ASSERT(!LZ4F_isError(result));
    return result;
}

static void add_lz4(Compressor *compressor, Str bytes, bool ends, Buffer *out) {
    const LZ4F_preferences_t preferences = {.autoFlush = true};
    size_t room = LZ4F_HEADER_SIZE_MAX + LZ4F_compressBound(bytes.size, NULL);
    char *at = buffer_reserve(out, room), *end = at + room;
    if (!compressor->lz4) {
        lz4_written(LZ4F_createCompressionContext(&compressor->lz4, LZ4F_VERSION));
        at += lz4_written(LZ4F_compressBegin(compressor->lz4, at, room, &preferences));
    }
    at += lz4_written(LZ4F_compressUpdate(compressor->lz4, at, (size_t)(end - at), bytes.data, bytes.size, NULL));
    if (ends) at += lz4_written(LZ4F_compressEnd(compressor->lz4, at, (size_t)(end - at), NULL));
    out->size = (size_t)(at - out->data);
}

static void add_zlib(z_stream *stream, Str bytes, bool ends, Buffer *out) {
    stream->next_in = (const Bytef *)bytes.data;
    do {
        /* zlib counts in 32 bits. */
        size_t rest = (size_t)(bytes.data + bytes.size - (const char *)stream->next_in);
        stream->avail_in = (uInt)MIN(rest, UINT32_MAX);
        stream->next_out = (Bytef *)buffer_reserve(out, STEP_BYTES);
        stream->avail_out = STEP_BYTES;
        deflate(stream, ends && rest == stream->avail_in ? Z_FINISH : Z_SYNC_FLUSH);
        out->size += STEP_BYTES - stream->avail_out;
    } while (!stream->avail_out || (const char *)stream->next_in < bytes.data + bytes.size);
}

void compressor_add(Compressor *compressor, Str bytes, bool ends, Buffer *out) {
    switch (compressor->coding) {
    case CODING_NONE: buffer_append_str(out, bytes); break;
    case CODING_ZSTD: add_zstd(compressor, bytes, ends, out); break;
    case CODING_LZ4: add_lz4(compressor, bytes, ends, out); break;
    case CODING_BLOCKS: blocks_append(bytes, out); break;
    default: add_zlib(&compressor->zlib, bytes, ends, out);
    }
}

/* ---- Decompressing ---- */

typedef struct Decompressor {
    ByteSource base;
    ByteSource *source;
    Coding coding;
    ZSTD_DCtx *zstd;
    LZ4F_dctx *lz4;
    z_stream zlib;
    bool is_inside_frame;
    Str unread; /* Within `input`. */
    char input[STEP_BYTES];
} Decompressor;

/* One call of a library. The sizes start as what is there, and end as what was used. */
typedef struct Step {
    char *output;
    size_t input_bytes, output_bytes;
    bool ended_frame;
    const char *fault;
} Step;

static void step_zstd(Decompressor *self, Step *step) {
    ZSTD_inBuffer input = {self->unread.data, step->input_bytes};
    ZSTD_outBuffer output = {step->output, step->output_bytes};
    size_t result = ZSTD_decompressStream(self->zstd, &output, &input);
    *step =
        (Step){step->output, input.pos, output.pos, !result, ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL};
}

static void step_lz4(Decompressor *self, Step *step) {
    size_t result =
        LZ4F_decompress(self->lz4, step->output, &step->output_bytes, self->unread.data, &step->input_bytes, NULL);
    step->ended_frame = !result;
    step->fault = LZ4F_isError(result) ? LZ4F_getErrorName(result) : NULL;
}

static void step_zlib(Decompressor *self, Step *step) {
    z_stream *stream = &self->zlib;
    stream->next_in = (const Bytef *)self->unread.data;
    stream->avail_in = (uInt)step->input_bytes;
    stream->next_out = (Bytef *)step->output;
    stream->avail_out = (uInt)step->output_bytes;
    int result = inflate(stream, Z_NO_FLUSH);
    step->input_bytes -= stream->avail_in;
    step->output_bytes -= stream->avail_out;
    step->ended_frame = result == Z_STREAM_END;
    if (step->ended_frame)
        inflateReset(stream);
    else if (result != Z_OK && result != Z_BUF_ERROR)
        step->fault = stream->msg ? stream->msg : zError(result);
}

static bool read_decompressed(ByteSource *base, char *into, size_t capacity, size_t *got, Error *err) {
    Decompressor *self = (Decompressor *)base;
    const char *name = coding_name(self->coding);
    for (*got = 0; !*got;) {
        if (!self->unread.size) {
            self->unread.data = self->input;
            TRY(self->source->read(self->source, self->input, sizeof self->input, &self->unread.size, err));
        }
        bool has_ended = !self->unread.size;
        if (has_ended && !self->is_inside_frame) return true;
        Step step = {into, self->unread.size, MIN(capacity, UINT32_MAX)};
        (self->coding == CODING_ZSTD ? step_zstd : self->coding == CODING_LZ4 ? step_lz4 : step_zlib)(self, &step);
        if (step.fault) return FAIL(err, ERR_CANNOT_DECOMPRESS, "the body is not valid %s: %s", name, step.fault);
        self->unread = str_slice(self->unread, step.input_bytes, self->unread.size);
        self->is_inside_frame = !step.ended_frame;
        *got = step.output_bytes;
        if (has_ended && !*got && self->is_inside_frame)
            return FAIL(err, ERR_CANNOT_DECOMPRESS, "the body ends in the middle of its %s stream", name);
    }
    return true;
}

static void destroy_decompressor(ByteSource *base) {
    Decompressor *self = (Decompressor *)base;
    ZSTD_freeDCtx(self->zstd);
    LZ4F_freeDecompressionContext(self->lz4);
    if (self->zlib.state) inflateEnd(&self->zlib);
    memory_free(self);
}

ByteSource *decompressor_new(Coding coding, ByteSource *source) {
    if (coding == CODING_BLOCKS) return blocks_source_new(source);
    Decompressor *self = NEW(Decompressor);
    self->base = (ByteSource){read_decompressed, destroy_decompressor};
    self->source = source;
    self->coding = coding;
    if (coding == CODING_ZSTD) {
        self->zstd = ZSTD_createDCtx();
        ASSERT(self->zstd);
        ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_LOG_MAX);
    } else if (coding == CODING_LZ4) {
        ASSERT(!LZ4F_isError(LZ4F_createDecompressionContext(&self->lz4, LZ4F_VERSION)));
    } else {
        ASSERT(inflateInit2(&self->zlib, MAX_WBITS + ZLIB_DETECT) == Z_OK);
    }
    return &self->base;
}
