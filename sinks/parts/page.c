#include "sinks/parts/page.h"

#include "sinks/parts/column_codec.h"

#include <glib.h>
#include <zstd.h>

enum { PAGE_PLAIN, PAGE_ZSTD };
enum {
    STATE_PAGE_BYTES = 32 << 10,
    DEFAULT_ZSTD_LEVEL = 1,
    ZSTD_BYTES_MIN = 256, /* A smaller page is not worth setting up a decoder for. */
    BULKY_ROW_BYTES = 4,
    SKIP_PAGES_MIN = 8,
    SKIP_PAGES_MAX = 128,
};

void page_encoder_release(PageEncoder *encoder) {
    ZSTD_freeCCtx(TAKE(encoder->zstd));
    buffer_release(&encoder->compressed);
}

/* Undoing zstd costs several times as much as unpacking bits, so rows that are already small must be halved. */
static size_t worthwhile_bytes(const ZstdPolicy *policy, size_t bytes, size_t rows) {
    if (policy->level) return bytes;
    return bytes > rows * BULKY_ROW_BYTES ? bytes * 4 / 5 : bytes / 2;
}

static bool try_zstd(PageEncoder *encoder, ZstdPolicy *policy, Str plain, size_t rows) {
    if (plain.size < ZSTD_BYTES_MIN) return false;
    if (policy->pages_to_skip) {
        policy->pages_to_skip--;
        return false;
    }
    if (!encoder->zstd) encoder->zstd = ZSTD_createCCtx();
    TRY(encoder->zstd);
    size_t room = ZSTD_compressBound(plain.size);
    encoder->compressed.size = 0;
    size_t size = ZSTD_compressCCtx(encoder->zstd, buffer_reserve(&encoder->compressed, room), room, plain.data,
                                    plain.size, policy->level ? policy->level : DEFAULT_ZSTD_LEVEL);
    if (!ZSTD_isError(size) && size < worthwhile_bytes(policy, plain.size, rows)) {
        encoder->compressed.size = size;
        policy->last_skip = 0;
        return true;
    }
    if (!policy->level)
        policy->pages_to_skip = policy->last_skip = CLAMP(2 * policy->last_skip, SKIP_PAGES_MIN, SKIP_PAGES_MAX);
    return false;
}

size_t page_encode(PageEncoder *encoder, ZstdPolicy *policy, const Column *column, size_t begin, Buffer *out) {
    size_t start = out->size, rows = column->rows;
    buffer_append_char(out, PAGE_PLAIN);
    if (column->type->layout == LAYOUT_STATE)
        rows = column_encode_states(column, begin, STATE_PAGE_BYTES, out);
    else
        column_encode(column, out);
    if (try_zstd(encoder, policy, str_slice(buffer_str(out), start + 1, out->size), rows)) {
        out->size = start;
        buffer_append_char(out, PAGE_ZSTD);
        buffer_append_str(out, buffer_str(&encoder->compressed));
    }
    return rows;
}

static void free_decoder(void *decoder) { ZSTD_freeDCtx(decoder); }

static bool decompress(Str frame, Buffer *plain, Error *err) {
    static GPrivate thread_decoder = G_PRIVATE_INIT(free_decoder);
    if (!g_private_get(&thread_decoder)) g_private_set(&thread_decoder, ZSTD_createDCtx());
    ZSTD_DCtx *decoder = g_private_get(&thread_decoder);
    if (!decoder) return FAIL(err, ERR_MEMORY_LIMIT_EXCEEDED, "the system refused memory for a zstd decoder");
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (size >= ZSTD_CONTENTSIZE_ERROR) return FAIL(err, ERR_CORRUPTED_DATA, "a page is not a zstd frame");
    TRY(memory_admit(size, 1, err));
    size_t result = ZSTD_decompressDCtx(decoder, buffer_reserve(plain, size), size, frame.data, frame.size);
    if (ZSTD_isError(result)) return FAIL(err, ERR_CORRUPTED_DATA, "zstd: %s", ZSTD_getErrorName(result));
    plain->size = result;
    return true;
}

bool page_decode(Str page, const Type *type, size_t count, const Selection *rows, Column **out, Error *err) {
    Reader in = {page};
    AUTO(buffer) Buffer plain = {0};
    if (reader_varint(&in) == PAGE_ZSTD) {
        TRY(decompress(in.rest, &plain, err));
        in.rest = buffer_str(&plain);
    }
    return column_decode(&in, type, count, rows, out, err);
}
