/* A page is what is read and checked at once: a byte that says whether zstd was used, then an encoded column or one
 * zstd frame of it. A column of a granule is one page, except that aggregate states, which can be huge, fill several.
 */
#pragma once

#include "engine/columns/column.h"

/* Whether to try zstd on the next page of one column. Starts as {.level = from CODEC, or 0}. */
typedef struct ZstdPolicy {
    int level;
    unsigned pages_to_skip, last_skip;
} ZstdPolicy;

/* Starts as {0}. One thread at a time. */
typedef struct PageEncoder {
    struct ZSTD_CCtx_s *zstd;
    Buffer compressed;
} PageEncoder;
void page_encoder_release(PageEncoder *encoder);

/* Appends a page of the rows from `begin` on, and returns how many it took. */
size_t page_encode(PageEncoder *encoder, ZstdPolicy *policy, const Column *column, size_t begin, Buffer *out);
/* As column_decode. */
MUST_USE bool page_decode(Str page, const Type *type, size_t count, const Selection *rows, Column **out, Error *err);
