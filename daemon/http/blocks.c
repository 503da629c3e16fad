/* ClickHouse's own compression, which the parameters `compress` and `decompress` ask for. Blocks follow one another:
 *
 *   16  CityHash128 of all that follows in the block
 *    1  method
 *    4  bytes from the method to the block's end
 *    4  bytes when decompressed
 *       the compressed bytes */
#include "daemon/http/compression.h"
#include "engine/functions/hash_algorithms.h"

#include <lz4.h>
#include <zstd.h>

enum { METHOD_NONE = 0x02, METHOD_LZ4 = 0x82, METHOD_ZSTD = 0x90 };
enum { WRITTEN_BLOCK_BYTES = 1 << 20, BLOCK_BYTES_MAX = 256 << 20, READ_STEP_BYTES = 1 << 20 };

typedef struct __attribute__((packed)) BlockHeader {
    UInt128 checksum;
    uint8_t method;
    uint32_t checked_bytes, plain_bytes;
} BlockHeader;
enum { CHECKSUM_BYTES = sizeof(UInt128), CHECKED_HEADER_BYTES = sizeof(BlockHeader) - CHECKSUM_BYTES };

static UInt128 checksum_of(const BlockHeader *header) {
    return city_hash128((Str){(const char *)header + CHECKSUM_BYTES, header->checked_bytes});
}

void blocks_append(Str bytes, Buffer *out) {
    for (size_t done = 0; done < bytes.size; done += WRITTEN_BLOCK_BYTES) {
        int plain_bytes = (int)MIN(bytes.size - done, (size_t)WRITTEN_BLOCK_BYTES),
            room = LZ4_compressBound(plain_bytes);
        BlockHeader *header = (BlockHeader *)buffer_reserve(out, sizeof *header + (size_t)room);
        int packed_bytes = LZ4_compress_default(bytes.data + done, (char *)(header + 1), plain_bytes, room);
        *header = (BlockHeader){0, METHOD_LZ4, (uint32_t)packed_bytes + CHECKED_HEADER_BYTES, (uint32_t)plain_bytes};
        header->checksum = checksum_of(header);
        out->size += sizeof *header + (size_t)packed_bytes;
    }
}

typedef struct BlockSource {
    ByteSource base;
    ByteSource *source;
    Buffer block, plain;
    size_t read_bytes; /* Of `plain`. */
} BlockSource;

/* Stops short only at the end of the input. */
static bool fill_block(BlockSource *self, size_t size, Error *err) {
    for (size_t got = 1; got && self->block.size < size; self->block.size += got) {
        size_t wanted = MIN(size - self->block.size, (size_t)READ_STEP_BYTES);
        TRY(self->source->read(self->source, buffer_reserve(&self->block, wanted), wanted, &got, err));
    }
    return !self->block.size || self->block.size == size ||
           FAIL(err, ERR_CANNOT_DECOMPRESS, "the body ends in the middle of a compressed block");
}

static bool unpack(const BlockHeader *header, char *into) {
    const char *packed = (const char *)(header + 1);
    size_t packed_bytes = header->checked_bytes - CHECKED_HEADER_BYTES, plain_bytes = header->plain_bytes;
    if (header->method == METHOD_ZSTD) return ZSTD_decompress(into, plain_bytes, packed, packed_bytes) == plain_bytes;
    if (header->method == METHOD_LZ4)
        return LZ4_decompress_safe(packed, into, (int)packed_bytes, (int)plain_bytes) == (int)plain_bytes;
    if (packed_bytes == plain_bytes) memcpy(into, packed, plain_bytes);
    return packed_bytes == plain_bytes;
}

/* Leaves `block` empty at the end of the input. */
static bool read_block(BlockSource *self, Error *err) {
    self->block.size = self->plain.size = self->read_bytes = 0;
    TRY(fill_block(self, sizeof(BlockHeader), err));
    if (!self->block.size) return true;
    BlockHeader header = *(BlockHeader *)self->block.data;
    if (header.method != METHOD_LZ4 && header.method != METHOD_ZSTD && header.method != METHOD_NONE) {
        error_set(err, ERR_UNKNOWN_COMPRESSION_METHOD, "a block has the unknown method %#x", header.method);
        return WITH_HINT(err,
                         "decompress=1 is for ClickHouse's own blocks; for gzip and its like use Content-Encoding");
    }
    if (header.checked_bytes < CHECKED_HEADER_BYTES || MAX(header.checked_bytes, header.plain_bytes) > BLOCK_BYTES_MAX)
        return FAIL(err, ERR_CANNOT_DECOMPRESS, "a block's size is impossible, or above %d MiB", BLOCK_BYTES_MAX >> 20);
    TRY(memory_admit(header.checked_bytes + header.plain_bytes, 1, err));
    TRY(fill_block(self, CHECKSUM_BYTES + header.checked_bytes, err));
    const BlockHeader *block = (BlockHeader *)self->block.data;
    if (checksum_of(block) != header.checksum)
        return FAIL(err, ERR_CHECKSUM_DOESNT_MATCH, "a compressed block of the body is damaged");
    if (!unpack(block, buffer_reserve(&self->plain, header.plain_bytes)))
        return FAIL(err, ERR_CANNOT_DECOMPRESS, "a block does not decompress to the size that it gives");
    self->plain.size = header.plain_bytes;
    return true;
}

static bool read_plain(ByteSource *base, char *into, size_t capacity, size_t *got, Error *err) {
    BlockSource *self = (BlockSource *)base;
    while (self->read_bytes == self->plain.size) {
        TRY(read_block(self, err));
        if (!self->block.size) break;
    }
    *got = MIN(capacity, self->plain.size - self->read_bytes);
    memcpy(into, buffer_str(&self->plain).data + self->read_bytes, *got);
    self->read_bytes += *got;
    return true;
}

static void destroy(ByteSource *base) {
    BlockSource *self = (BlockSource *)base;
    buffer_release(&self->block);
    buffer_release(&self->plain);
    memory_free(self);
}

ByteSource *blocks_source_new(ByteSource *source) {
    BlockSource *self = NEW(BlockSource);
    *self = (BlockSource){{read_plain, destroy}, source};
    return &self->base;
}
