#include "ingest/kafka/position_note.h"

#include <xxhash.h>

enum { NOTE_VERSION = 1 };

PositionNote position_note_decode(Str bytes) {
    Reader in = {.rest = bytes};
    uint64_t version = reader_varint(&in);
    PositionNote note;
    note.last_offset = (int64_t)(reader_varint(&in) - 1);
    note.last_fingerprint = reader_varint(&in);
    note.gaps.count = reader_varint(&in);
    note.gaps.offsets = reader_varint(&in);
    note.gaps.last_begin = (int64_t)reader_varint(&in);
    note.gaps.last_end = (int64_t)reader_varint(&in);
    return version == NOTE_VERSION && !in.failed ? note : (PositionNote){.last_offset = NO_OFFSET};
}

Str position_note_encode(const PositionNote *note, Arena *arena) {
    const uint64_t fields[] = {
        NOTE_VERSION,       (uint64_t)note->last_offset + 1, note->last_fingerprint,        note->gaps.count,
        note->gaps.offsets, (uint64_t)note->gaps.last_begin, (uint64_t)note->gaps.last_end,
    };
    AUTO(buffer) Buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++) buffer_append_varint(&out, fields[i]);
    return (Str){arena_copy(arena, out.data, out.size), out.size};
}

uint64_t position_note_fingerprint(Str value, int64_t timestamp_ms) {
    return XXH64(value.data, value.size, (uint64_t)timestamp_ms);
}
