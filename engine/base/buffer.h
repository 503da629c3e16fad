/* Writing bytes, and reading them back. Fixed-width numbers are little-endian; a varint is LEB128. */
#pragma once

#include "engine/base/memory.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored formats copy numbers as they lie in memory");

/* Starts as {0}. Once anything is reserved, PADDING_BYTES follow the capacity. */
typedef struct Buffer {
    char *data;
    size_t size, capacity;
} Buffer;

void buffer_release(Buffer *buffer);
void buffer_grow(Buffer *buffer, size_t extra_bytes);

/* Makes room and returns the end. The caller writes there and adds what it wrote to `size`. */
static inline char *buffer_reserve(Buffer *buffer, size_t extra_bytes) {
    if (UNLIKELY(buffer->capacity - buffer->size < extra_bytes || !buffer->data)) buffer_grow(buffer, extra_bytes);
    return buffer->data + buffer->size;
}
static inline void buffer_append(Buffer *buffer, const void *data, size_t bytes) {
    char *end = buffer_reserve(buffer, bytes);
    if (bytes) memcpy(end, data, bytes);
    buffer->size += bytes;
}
static inline void buffer_append_char(Buffer *buffer, char byte) { buffer_append(buffer, &byte, 1); }
static inline void buffer_append_str(Buffer *buffer, Str text) { buffer_append(buffer, text.data, text.size); }
static inline void buffer_append_text(Buffer *buffer, const char *text) { buffer_append(buffer, text, strlen(text)); }
PRINTF(2) void buffer_printf(Buffer *buffer, const char *format, ...);
void buffer_append_varint(Buffer *buffer, uint64_t value);
void buffer_append_sized(Buffer *buffer, Str bytes); /* A varint length, then the bytes. */

static inline Str buffer_str(const Buffer *buffer) { return (Str){buffer->data ? buffer->data : "", buffer->size}; }
const char *buffer_text(Buffer *buffer); /* The contents with a NUL after them, until the next change. */

/* Reading past the end gives zeros and sets `failed`, so a decoder checks once, and before it trusts a size. */
typedef struct Reader {
    Str rest;
    bool failed;
} Reader;

Str reader_bytes(Reader *reader, size_t bytes); /* Empty on failure. */
void reader_copy(Reader *reader, void *into, size_t bytes);
uint64_t reader_varint(Reader *reader);
static inline Str reader_sized(Reader *reader) {
    Str rest = reader->rest;
    size_t size = rest.size ? (uint8_t)rest.data[0] : 0;
    if (UNLIKELY(size >= MIN(rest.size, (size_t)0x80))) return reader_bytes(reader, reader_varint(reader));
    reader->rest = str_slice(rest, 1 + size, rest.size);
    return str_slice(rest, 1, 1 + size);
}
/* Fails with CORRUPTED_DATA, naming `what`, if a read has failed. */
MUST_USE bool reader_check(const Reader *reader, const char *what, Error *err);
