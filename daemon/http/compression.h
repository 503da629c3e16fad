/* Compressed bodies: HTTP's content codings, and ClickHouse's own checksummed blocks. One thread at a time. */
#pragma once

#include "engine/formats.h"

typedef enum Coding { CODING_NONE, CODING_ZSTD, CODING_LZ4, CODING_GZIP, CODING_DEFLATE, CODING_BLOCKS } Coding;

const char *coding_name(Coding coding); /* As in Content-Encoding. */
MUST_USE bool coding_find(const char *content_encoding, Coding *out, Error *err);
Coding coding_choose(const char *accept_encoding); /* The cheapest that the client takes. */

typedef struct Compressor Compressor;
Compressor *compressor_new(Coding coding);
void compressor_release(Compressor **compressor);
/* Appends bytes from which all that was added so far can be decoded. `ends` closes the stream. */
void compressor_add(Compressor *compressor, Str bytes, bool ends, Buffer *out);

/* Borrows `source`. Frames may follow one another; a source that ends inside one is an error. */
ByteSource *decompressor_new(Coding coding, ByteSource *source);

/* ---- blocks.c ---- */

void blocks_append(Str bytes, Buffer *out);
ByteSource *blocks_source_new(ByteSource *source);
