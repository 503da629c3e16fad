#include "engine/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

enum { VARINT_MAX_BYTES = 10 };

void buffer_release(Buffer *buffer) {
    memory_free(buffer->data);
    *buffer = (Buffer){0};
}

void buffer_grow(Buffer *buffer, size_t extra_bytes) {
    size_t doubled = MAX(buffer->capacity * 2, 64);
    buffer->capacity = MAX(buffer->size + extra_bytes, doubled);
    buffer->data = memory_resize(buffer->data, buffer->capacity + PADDING_BYTES);
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    (void)vsnprintf(buffer_reserve(buffer, bytes), bytes + 1, format, arguments);
    va_end(arguments);
    buffer->size += bytes;
}

void buffer_append_varint(Buffer *buffer, uint64_t value) {
    buffer_reserve(buffer, VARINT_MAX_BYTES);
    for (; value >= 0x80; value >>= 7) buffer->data[buffer->size++] = (char)(value | 0x80);
    buffer->data[buffer->size++] = (char)value;
}

void buffer_append_sized(Buffer *buffer, Str bytes) {
    buffer_append_varint(buffer, bytes.size);
    buffer_append_str(buffer, bytes);
}

const char *buffer_text(Buffer *buffer) {
    *buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}

/* What is left stays within the input, so that its padding follows. */
static void fail_reading(Reader *reader) { *reader = (Reader){.rest = {reader->rest.data, 0}, .failed = true}; }

Str reader_bytes(Reader *reader, size_t bytes) {
    if (bytes > reader->rest.size) {
        fail_reading(reader);
        return reader->rest;
    }
    Str taken = {reader->rest.data, bytes};
    reader->rest = str_slice(reader->rest, bytes, reader->rest.size);
    return taken;
}

void reader_copy(Reader *reader, void *into, size_t bytes) {
    Str taken = reader_bytes(reader, bytes);
    if (taken.size)
        memcpy(into, taken.data, bytes);
    else if (bytes)
        memset(into, 0, bytes);
}

uint64_t reader_varint(Reader *reader) {
    uint64_t value = 0;
    for (size_t i = 0; i < MIN(reader->rest.size, (size_t)VARINT_MAX_BYTES); i++) {
        uint8_t byte = (uint8_t)reader->rest.data[i];
        value |= (uint64_t)(byte & 0x7f) << (7 * i);
        if (byte & 0x80) continue;
        reader->rest = str_slice(reader->rest, i + 1, reader->rest.size);
        return value;
    }
    fail_reading(reader);
    return 0;
}

bool reader_check(const Reader *reader, const char *what, Error *err) {
    return !reader->failed || FAIL(err, ERR_CORRUPTED_DATA, "%s is cut short or malformed", what);
}
