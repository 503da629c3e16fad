/* What is stored with a partition's offset.
 *
 *   varint   version, 1
 *   varint   offset of the last message read, plus 1; 0 if there is none
 *   varint   its fingerprint
 *   varint   number of gaps; offsets lost in them; where the last began; where it ended
 */
#pragma once

#include "ingest/kafka/status.h"

/* Kafka does not say when a topic was made anew, so a reader starts by checking that the last message is unchanged. */
typedef struct PositionNote {
    int64_t last_offset; /* May be NO_OFFSET. */
    uint64_t last_fingerprint;
    Gaps gaps;
} PositionNote;

PositionNote position_note_decode(Str bytes); /* Bytes that are no note give an empty one. */
Str position_note_encode(const PositionNote *note, Arena *arena);
uint64_t position_note_fingerprint(Str value, int64_t timestamp_ms);
