/* Decodes in lanes of 4 or 8 bytes. The arithmetic wraps, so the narrow lane gives the low half of the wide one. */
#include "engine/base/bitpack.h"
#include "sinks/parts/integer_codec.h"

enum { NARROW = sizeof(uint32_t), WIDE = sizeof(uint64_t), NESTING_MAX = 8 };

/* Calls a TEMPLATE with the lane's width as a literal first argument. */
#define BY_LANE(width, function, ...) ((width) == NARROW ? function(NARROW, __VA_ARGS__) : function(WIDE, __VA_ARGS__))

TEMPLATE uint64_t lane_get(size_t width, const void *values, size_t index) {
    return width == NARROW ? ((const uint32_t *)values)[index] : ((const uint64_t *)values)[index];
}

TEMPLATE void lane_set(size_t width, void *values, size_t index, uint64_t value) {
    if (width == NARROW)
        ((uint32_t *)values)[index] = (uint32_t)value;
    else
        ((uint64_t *)values)[index] = value;
}

typedef struct Request {
    size_t count;
    const Selection *rows;
    size_t width;
    void *out;
    unsigned depth;
} Request;

static bool decode(Reader *in, Request request);

static bool decode_whole(Reader *in, size_t count, size_t width, void *out, unsigned outer_depth) {
    return decode(in, (Request){count, NULL, width, out, outer_depth + 1});
}

static uint64_t read_zigzag(Reader *in) {
    uint64_t folded = reader_varint(in);
    return folded >> 1 ^ -(folded & 1);
}

TEMPLATE void gather(size_t width, const void *values, const uint32_t *rows, size_t count, void *restrict out) {
    for (size_t i = 0; i < count; i++) lane_set(width, out, i, lane_get(width, values, rows[i]));
}

/* ---- PACKED ---- */

typedef struct Packed {
    const void *data;
    uint64_t base, step;
    unsigned bits;
} Packed;

TEMPLATE void pick_packed(size_t width, Packed packed, const Selection *rows, size_t count, void *restrict out) {
    for (size_t i = 0; i < count; i++)
        lane_set(width, out, i,
                 packed.base + packed.step * bitpack_get(packed.data, selected_row(rows, i), packed.bits));
}

TEMPLATE void scale(size_t width, Packed packed, size_t count, void *values) {
    for (size_t i = 0; i < count; i++)
        lane_set(width, values, i, packed.base + packed.step * lane_get(width, values, i));
}

KERNEL void unpack(Packed packed, Request request) {
    if (request.rows || packed.bits > 8 * request.width) {
        size_t count = selected_count(request.rows, request.count);
        BY_LANE(request.width, pick_packed, packed, request.rows, count, request.out);
        return;
    }
    uint64_t base = packed.step == 1 ? packed.base : 0;
    if (request.width == NARROW)
        bitpack_unpack32(packed.data, request.count, (uint32_t)base, packed.bits, request.out);
    else
        bitpack_unpack64(packed.data, request.count, base, packed.bits, request.out);
    if (packed.step != 1) BY_LANE(request.width, scale, packed, request.count, request.out);
}

static bool decode_packed(Reader *in, Request request) {
    uint64_t base = read_zigzag(in), step = reader_varint(in), bits = reader_varint(in);
    TRY(bits <= 64);
    Str data = reader_bytes(in, bitpack_bytes(request.count, (unsigned)bits));
    TRY(!in->failed);
    unpack((Packed){data.data, base, step, (unsigned)bits}, request);
    return true;
}

/* ---- DELTA ---- */

TEMPLATE void add_up(size_t width, uint64_t sum, size_t count, void *values) {
    lane_set(width, values, 0, sum);
    for (size_t i = 1; i < count; i++) lane_set(width, values, i, sum += lane_get(width, values, i));
}

static bool decode_delta(Reader *in, Request request) {
    uint64_t first = read_zigzag(in);
    AUTO(memory) char *scratch = request.rows ? NEW_ARRAY(char, request.count *request.width) : NULL;
    char *all = request.rows ? scratch : request.out;
    TRY(decode_whole(in, request.count - 1, request.width, all + request.width, request.depth));
    BY_LANE(request.width, add_up, first, request.count, all);
    if (request.rows) BY_LANE(request.width, gather, all, request.rows->rows, request.rows->count, request.out);
    return true;
}

/* ---- RUNS ---- */

/* Writes whole vectors while they fit, so that a short run costs one store and no mispredicted tail. */
TEMPLATE void expand_runs(size_t width, const uint64_t *values, const uint64_t *lengths, size_t count,
                          void *restrict out) {
    enum { BURST = 16 };
    for (size_t run = 0, row = 0; row < count; run++) {
        uint64_t value = values[run];
        size_t end = row + lengths[run];
        for (; row < end && row + BURST <= count; row += BURST)
            for (size_t i = 0; i < BURST; i++) lane_set(width, out, row + i, value);
        for (; row < end; row++) lane_set(width, out, row, value);
        row = end;
    }
}

TEMPLATE void pick_runs(size_t width, const uint64_t *values, const uint64_t *lengths, Selection rows,
                        void *restrict out) {
    size_t run = 0, end = lengths[0];
    for (size_t i = 0; i < rows.count; i++) {
        while (end <= rows.rows[i]) end += lengths[++run];
        lane_set(width, out, i, values[run]);
    }
}

KERNEL void write_runs(const uint64_t *values, const uint64_t *lengths, Request request) {
    if (request.rows)
        BY_LANE(request.width, pick_runs, values, lengths, *request.rows, request.out);
    else
        BY_LANE(request.width, expand_runs, values, lengths, request.count, request.out);
}

static bool decode_runs(Reader *in, Request request) {
    uint64_t run_count = reader_varint(in);
    TRY(run_count <= request.count);
    AUTO(memory) uint64_t *values = NEW_ARRAY(uint64_t, 2 * run_count);
    uint64_t *lengths = values + run_count;
    TRY(decode_whole(in, run_count, WIDE, values, request.depth));
    TRY(decode_whole(in, run_count, WIDE, lengths, request.depth));
    UInt128 total = 0;
    for (size_t run = 0; run < run_count; run++) total += lengths[run];
    TRY(total == request.count);
    write_runs(values, lengths, request);
    return true;
}

/* ---- DICTIONARY ---- */

KERNEL uint32_t largest_code(const uint32_t *codes, size_t count) {
    uint32_t largest = 0;
    for (size_t i = 0; i < count; i++) largest = MAX(largest, codes[i]);
    return largest;
}

static bool decode_codes(Reader *in, Request request, size_t bound) {
    size_t count = selected_count(request.rows, request.count);
    return decode(in, request) && (count == 0 || largest_code(request.out, count) < bound);
}

static bool decode_dictionary(Reader *in, Request request) {
    uint64_t distinct = reader_varint(in);
    TRY(distinct <= request.count);
    size_t count = selected_count(request.rows, request.count);
    AUTO(memory) uint64_t *values = NEW_ARRAY(uint64_t, distinct);
    AUTO(memory) uint32_t *codes = NEW_ARRAY(uint32_t, count);
    TRY(decode_whole(in, distinct, request.width, values, request.depth));
    TRY(decode_codes(in, (Request){request.count, request.rows, NARROW, codes, request.depth + 1}, distinct));
    BY_LANE(request.width, gather, values, codes, count, request.out);
    return true;
}

/* ---- PATCHED ---- */

static bool apply_patches(Reader *in, Request request) {
    uint64_t patch_count = reader_varint(in);
    TRY(!in->failed && patch_count <= request.count);
    if (patch_count == 0) return true;
    AUTO(memory) uint64_t *positions = NEW_ARRAY(uint64_t, 2 * patch_count);
    uint64_t *values = positions + patch_count;
    TRY(decode_whole(in, patch_count, WIDE, positions, request.depth));
    TRY(decode_whole(in, patch_count, WIDE, values, request.depth));
    const Selection *rows = request.rows;
    for (size_t patch = 0, next = 0; patch < patch_count; patch++) {
        TRY(positions[patch] < request.count);
        if (!rows) lane_set(request.width, request.out, positions[patch], values[patch]);
        for (; rows && next < rows->count && rows->rows[next] <= positions[patch]; next++)
            if (rows->rows[next] == positions[patch]) lane_set(request.width, request.out, next, values[patch]);
    }
    return true;
}

static bool decode(Reader *in, Request request) {
    if (request.count == 0) return true;
    uint64_t scheme = reader_varint(in);
    TRY(!in->failed && request.depth < NESTING_MAX);
    switch (scheme) {
    case SCHEME_PACKED: return decode_packed(in, request);
    case SCHEME_DELTA: return decode_delta(in, request);
    case SCHEME_RUNS: return decode_runs(in, request);
    case SCHEME_DICTIONARY: return decode_dictionary(in, request);
    case SCHEME_PATCHED: request.depth++; return decode(in, request) && apply_patches(in, request);
    default: return false;
    }
}

KERNEL void narrow(const uint32_t *values, size_t count, size_t width, void *restrict out) {
    if (width == sizeof(uint8_t))
        for (size_t i = 0; i < count; i++) ((uint8_t *)out)[i] = (uint8_t)values[i];
    else
        for (size_t i = 0; i < count; i++) ((uint16_t *)out)[i] = (uint16_t)values[i];
}

bool integers_decode(Reader *in, size_t count, const Selection *rows, size_t width, void *out) {
    if (width >= NARROW) return decode(in, (Request){count, rows, width, out});
    AUTO(memory) uint32_t *lanes = NEW_ARRAY(uint32_t, selected_count(rows, count));
    TRY(decode(in, (Request){count, rows, NARROW, lanes}));
    narrow(lanes, selected_count(rows, count), width, out);
    return true;
}

bool integers_decode_codes(Reader *in, size_t count, const Selection *rows, size_t bound, uint32_t *out) {
    return decode_codes(in, (Request){count, rows, NARROW, out}, bound);
}

bool patches_decode(Reader *in, size_t count, const Selection *rows, size_t width, void *values) {
    return apply_patches(in, (Request){count, rows, width, values});
}

bool spans_decode(Reader *in, size_t count, uint64_t *offsets) {
    offsets[0] = 0;
    TRY(integers_decode(in, count, NULL, WIDE, offsets + 1));
    bool overflowed = false;
    for (size_t i = 1; i <= count; i++) overflowed |= __builtin_add_overflow(offsets[i - 1], offsets[i], &offsets[i]);
    return !overflowed;
}
