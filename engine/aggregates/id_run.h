/* A run: distinct ids in rising order, Rice-coded, at about 1.6 bits more than log2 of the mean gap. A stored format.
 *
 *   varint   count
 *   varint   the first id                         if count > 0
 *   varint   the last id less the first           if count > 1
 *   varint   bytes of blocks, then the blocks     if count > 2
 *
 * A block codes the next 128 ids after the first, or what is left of them, by their gaps: id - previous id - 1.
 *
 *   byte     k
 *   byte     bytes of unary codes
 *            the low k bits of each gap, bit-packed
 *            the rest of each gap in unary: that many 0 bits, then a 1
 *
 * Where ids are dense k is 0, and the unary codes are a plain bitmap. Encoded bytes are followed by PADDING_BYTES. */
#pragma once

#include "engine/aggregates/id_sort.h"
#include "engine/base/buffer.h"

typedef struct IdRun {
    size_t count;
    IdRange range;
    Str blocks;
} IdRun;

void id_run_encode(const uint64_t *rising_ids, size_t count, Buffer *out);
/* Steps over a run, and reads only its header. */
IdRun id_run_read(Reader *in);
/* Whether the blocks agree with the header. What follows takes only runs for which they do. */
bool id_run_is_sound(const IdRun *run);
void id_run_decode(const IdRun *run, uint64_t *ids);
/* Sets bit `id - base` for each id. */
void id_run_mark(const IdRun *run, uint64_t base, uint64_t *bitmap);
