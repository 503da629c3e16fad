/* SYSTEM REPLAY DEAD LETTERS: gives a Kafka table's refused rows another chance, under today's definitions. */
#pragma once

#include "engine/catalog/change.h"

typedef struct ReplayCounts {
    uint64_t replayed, kept;
} ReplayCounts;

/* Each letter that now passes goes through the table's views and leaves the queue; the others stay as they are. */
MUST_USE bool change_replay_dead_letters(Change *change, const Object *table, ReplayCounts *counts, Error *err);
