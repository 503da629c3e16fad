/* Lists of integers, on which every other encoding is built. The reader knows how many there are; an empty list takes
 * no bytes. Otherwise a list is a scheme byte and then, with numbers as varints:
 *
 *   PACKED      base (zigzag), step, bits, packed values     value = base + step * packed; a constant has 0 bits
 *   DELTA       first (zigzag), list of differences
 *   RUNS        count, list of values, list of lengths
 *   DICTIONARY  count, list of values, list of codes
 *   PATCHED     list with its outliers flattened, patches
 *
 *   patches     count, list of rising positions, list of the values that belong there
 *   spans       list of lengths
 *
 * All arithmetic wraps, so signed and unsigned values are alike. Encoded bytes must be followed by PADDING_BYTES.
 * A decoder that returns false met malformed bytes. With a Selection it writes only those rows, which must rise. */
#pragma once

#include "engine/columns/column.h"

typedef enum IntegerScheme {
    SCHEME_PACKED,
    SCHEME_DELTA,
    SCHEME_RUNS,
    SCHEME_DICTIONARY,
    SCHEME_PATCHED,
} IntegerScheme;

static inline size_t selected_count(const Selection *rows, size_t all) { return rows ? rows->count : all; }
static inline size_t selected_row(const Selection *rows, size_t index) { return rows ? rows->rows[index] : index; }

void integers_encode(const uint64_t *values, size_t count, Buffer *out);
/* A quicker way for values that are known to be spread from 0 to below `bound`. */
void integers_encode_codes(const uint32_t *codes, size_t count, size_t bound, Buffer *out);
/* Writes the low `width` bytes (1, 2, 4 or 8) of each value. */
MUST_USE bool integers_decode(Reader *in, size_t count, const Selection *rows, size_t width, void *out);
MUST_USE bool integers_decode_codes(Reader *in, size_t count, const Selection *rows, size_t bound, uint32_t *out);

/* Values that replace some of those in a list. */
typedef struct Patches {
    VEC(uint64_t) positions, values;
} Patches;
void patches_release(Patches *patches);
void patches_add(Patches *patches, size_t position, uint64_t value);
void patches_encode(const Patches *patches, Buffer *out);
/* Applies them to `values`, which hold the `rows` of a list of `count`, 4 or 8 bytes each. */
MUST_USE bool patches_decode(Reader *in, size_t count, const Selection *rows, size_t width, void *values);

/* `offsets` has count + 1 items, as in a column. */
void spans_encode(const uint64_t *offsets, size_t count, Buffer *out);
MUST_USE bool spans_decode(Reader *in, size_t count, uint64_t *offsets);
