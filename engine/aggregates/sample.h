/* The three ways to summarise numbers for quantiles. Each keeps an array of words that sort as the numbers do. */
#pragma once

#include "engine/aggregates/common.h"

typedef struct Sample {
    uint64_t *words;
    size_t count, capacity;
    uint64_t seen; /* Values that it stands for. */
} Sample;

typedef struct Summary {
    const char *name;
    /* `keys` are order keys, of Float32 values if `takes_float32`. */
    bool takes_float32;
    void (*add)(Sample *sample, Arena *arena, const uint64_t *keys, size_t count);
    void (*merge)(Sample *sample, Arena *arena, const Sample *other);
    bool (*is_sound)(const Sample *sample); /* After loading. */
    /* Puts a copy of the words in order, and returns how many are left. */
    size_t (*settle)(uint64_t *words, size_t count, uint64_t *spare);
    /* Appends the quantile of at least one settled word, which came from a column of type `argument`. */
    void (*read)(const uint64_t *words, size_t count, double level, const Type *argument, Column *out);
} Summary;

extern const Summary exact_summary, exact_low_summary, timing_summary;
extern const Summary reservoir_summary, digest_summary;

void sample_append(Sample *sample, Arena *arena, const uint64_t *words, size_t count); /* Leaves `seen` alone. */
/* To a float column, or cut to a whole number of the column's units. */
void append_estimate(Column *out, double value);
