#include "engine/aggregates/id_run.h"

#include "engine/base/bitpack.h"

/* With k chosen as log2 of the mean gap, rounded down, unary codes take fewer than 3 bits an id. */
enum { BLOCK_IDS = 128, BLOCK_HEADER_BYTES = 2, UNARY_BYTES_MAX = 3 * BLOCK_IDS / 8, HEADER_IDS = 2 };
enum { BLOCK_BYTES_MAX = BLOCK_HEADER_BYTES + BLOCK_IDS * sizeof(uint64_t) + UNARY_BYTES_MAX };

typedef struct Block {
    size_t count;
    unsigned low_bits;
    const char *lows;
    Str unary;
} Block;

/* ---- Encoding ---- */

/* Codes ids[1] to ids[count], and returns the bytes written. */
KERNEL size_t encode_block(const uint64_t *ids, size_t count, char *out) {
    uint64_t mean_gap = (ids[count] - ids[0] - count) / count;
    unsigned low_bits = bitpack_width(mean_gap | 1) - 1;
    uint64_t lows[BLOCK_IDS], highs[BLOCK_IDS], low_mask = bitpack_mask(low_bits);
    for (size_t i = 0; i < count; i++) {
        uint64_t gap = ids[i + 1] - ids[i] - 1;
        lows[i] = gap & low_mask;
        highs[i] = (gap >> low_bits) + 1;
    }
    /* The word being filled stays in a register and is stored every time, which needs no branch. */
    uint64_t unary[UNARY_BYTES_MAX / 8] = {0}, word = 0;
    size_t bit = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t next = bit + highs[i];
        word = (word & -(uint64_t)((next ^ bit) < 64)) | UINT64_C(1) << next % 64;
        unary[next / 64] = word;
        bit = next;
    }
    size_t low_bytes = bitpack_bytes(count, low_bits), unary_bytes = bit / 8 + 1;
    out[0] = (char)low_bits;
    out[1] = (char)unary_bytes;
    bitpack_pack64(lows, count, 0, low_bits, out + BLOCK_HEADER_BYTES);
    memcpy(out + BLOCK_HEADER_BYTES + low_bytes, unary, sizeof unary);
    return BLOCK_HEADER_BYTES + low_bytes + unary_bytes;
}

void id_run_encode(const uint64_t *rising_ids, size_t count, Buffer *out) {
    buffer_append_varint(out, count);
    if (count > 0) buffer_append_varint(out, rising_ids[0]);
    if (count > 1) buffer_append_varint(out, rising_ids[count - 1] - rising_ids[0]);
    if (count <= HEADER_IDS) return;
    AUTO(buffer) Buffer blocks = {0};
    for (size_t done = 0; done < count - 1; done += BLOCK_IDS) {
        char *room = buffer_reserve(&blocks, BLOCK_BYTES_MAX);
        blocks.size += encode_block(rising_ids + done, MIN(count - 1 - done, (size_t)BLOCK_IDS), room);
    }
    buffer_append_sized(out, buffer_str(&blocks));
}

/* ---- Decoding ---- */

IdRun id_run_read(Reader *in) {
    IdRun run = {.count = reader_varint(in)};
    if (run.count > 0) run.range.greatest = run.range.least = reader_varint(in);
    if (run.count > 1) run.range.greatest += reader_varint(in);
    if (run.count > HEADER_IDS) run.blocks = reader_sized(in);
    return run;
}

TEMPLATE Block block_at(const char *start, size_t ids_left) {
    Block block = {MIN(ids_left, (size_t)BLOCK_IDS), (uint8_t)start[0], start + BLOCK_HEADER_BYTES};
    block.unary = (Str){block.lows + bitpack_bytes(block.count, block.low_bits), (uint8_t)start[1]};
    return block;
}

TEMPLATE const char *block_end(const Block *block) { return block->unary.data + block->unary.size; }

TEMPLATE uint64_t unary_word(const Block *block, size_t byte) {
    uint64_t word;
    memcpy(&word, block->unary.data + byte, sizeof word);
    return word & bitpack_mask(8 * (unsigned)(block->unary.size - byte));
}

/* How far the block's ids reach past the one before them, or 0 if it is malformed. */
KERNEL UInt128 block_span(const Block *block) {
    size_t ones = 0;
    for (size_t byte = 0; byte < block->unary.size; byte += 8)
        ones += (size_t)__builtin_popcountll(unary_word(block, byte));
    uint8_t last_byte = (uint8_t)block_end(block)[-1];
    if (ones != block->count || !last_byte) return 0;
    size_t zeros = 8 * (block->unary.size - 1) + bitpack_width(last_byte) - ones;
    uint64_t lows[BLOCK_IDS], low_halves = 0, high_halves = 0;
    bitpack_unpack64(block->lows, block->count, 0, block->low_bits, lows);
    for (size_t i = 0; i < block->count; i++) {
        low_halves += lows[i] & UINT32_MAX;
        high_halves += lows[i] >> 32;
    }
    return ((UInt128)zeros << block->low_bits) + ((UInt128)high_halves << 32) + low_halves + block->count;
}

bool id_run_is_sound(const IdRun *run) {
    if (run->count > 1 && run->range.greatest <= run->range.least) return false;
    if (run->count <= HEADER_IDS) return true;
    const char *next = run->blocks.data, *end = next + run->blocks.size;
    UInt128 reached = run->range.least;
    for (size_t left = run->count - 1; left;) {
        if (end - next < BLOCK_HEADER_BYTES) return false;
        size_t low_bits = (uint8_t)next[0], unary_bytes = (uint8_t)next[1];
        size_t bytes =
            BLOCK_HEADER_BYTES + bitpack_bytes(MIN(left, (size_t)BLOCK_IDS), (unsigned)low_bits) + unary_bytes;
        if (low_bits >= 64 || bytes > (size_t)(end - next)) return false;
        Block block = block_at(next, left);
        UInt128 span = block_span(&block);
        if (!span) return false;
        reached += span;
        left -= block.count;
        next += bytes;
    }
    return next == end && reached == run->range.greatest;
}

/* Calls `emit` on each id of the blocks, counted from `first`. */
TEMPLATE void each_id(const IdRun *run, uint64_t first, uint64_t *out, void (*emit)(uint64_t *, size_t, uint64_t)) {
    emit(out, 0, first);
    if (run->count <= HEADER_IDS) {
        emit(out, run->count - 1, first + (run->range.greatest - run->range.least));
        return;
    }
    const char *next = run->blocks.data;
    uint64_t id = first;
    for (size_t done = 1; done < run->count;) {
        Block block = block_at(next, run->count - done);
        uint64_t steps[BLOCK_IDS], low_sum = id;
        /* A code's place in the unary bits also counts the 1 bits before it, so each step takes one of those back. */
        uint64_t unit = UINT64_C(1) << block.low_bits;
        bitpack_unpack64(block.lows, block.count, 1 - unit, block.low_bits, steps);
        low_sum += unit;
        size_t i = 0;
        for (size_t byte = 0; byte < block.unary.size; byte += 8, low_sum += 64 * unit) {
            for (uint64_t word = unary_word(&block, byte); word; word &= word - 1, i++) {
                low_sum += steps[i];
                id = low_sum + ((uint64_t)__builtin_ctzll(word) << block.low_bits);
                emit(out, done + i, id);
            }
        }
        done += block.count;
        next = block_end(&block);
    }
}

TEMPLATE void store_id(uint64_t *ids, size_t index, uint64_t id) { ids[index] = id; }
TEMPLATE void mark_id(uint64_t *bitmap, size_t index, uint64_t id) { bitmap[id / 64] |= UINT64_C(1) << id % 64; }

KERNEL void store_ids(const IdRun *run, uint64_t *ids) { each_id(run, run->range.least, ids, store_id); }
KERNEL void mark_ids(const IdRun *run, uint64_t first, uint64_t *bitmap) { each_id(run, first, bitmap, mark_id); }

void id_run_decode(const IdRun *run, uint64_t *ids) {
    if (run->count) store_ids(run, ids);
}

void id_run_mark(const IdRun *run, uint64_t base, uint64_t *bitmap) {
    if (run->count) mark_ids(run, run->range.least - base, bitmap);
}
