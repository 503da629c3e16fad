/* Keeping every value, and keeping a uniform sample of them. */
#include "engine/aggregates/sample.h"

#include "engine/aggregates/id_sort.h"
#include "engine/base/hash.h"

enum { RESERVOIR_WORDS = 8192 };

void sample_append(Sample *sample, Arena *arena, const uint64_t *words, size_t count) {
    if (!count) return;
    if (sample->capacity - sample->count < count) {
        size_t capacity = MAX(sample->count + count, 2 * sample->capacity);
        sample->words = arena_resize(arena, sample->words, sample->capacity * sizeof *words, capacity * sizeof *words);
        sample->capacity = capacity;
    }
    for (size_t i = 0; i < count; i++) sample->words[sample->count + i] = words[i];
    sample->count += count;
}

void append_estimate(Column *out, double value) {
    const double whole_max = 0x1p63 - 1024;
    if (type_is_float(out->type))
        column_append_float(out, value);
    else
        column_append_integer(out, (uint64_t)(int64_t)(value > -whole_max ? MIN(value, whole_max) : -whole_max));
}

static size_t sort_words(uint64_t *words, size_t count, uint64_t *spare) {
    ids_sort(words, count, spare);
    return count;
}

static void exact_add(Sample *sample, Arena *arena, const uint64_t *keys, size_t count) {
    sample_append(sample, arena, keys, count);
    sample->seen += count;
}

static void exact_merge(Sample *sample, Arena *arena, const Sample *other) {
    exact_add(sample, arena, other->words, other->count);
}
static bool exact_is_sound(const Sample *sample) { return sample->count == sample->seen; }

static void exact_read(const uint64_t *words, size_t count, double level, const Type *argument, Column *out) {
    append_order_key(out, words[MIN((size_t)(level * (double)count), count - 1)]);
}

/* Of the two middle values, the median is the lower. */
static void exact_low_read(const uint64_t *words, size_t count, double level, const Type *argument, Column *out) {
    if (level == 0.5)
        append_order_key(out, words[(count - 1) / 2]);
    else
        exact_read(words, count, level, argument, out);
}

static void timing_read(const uint64_t *words, size_t count, double level, const Type *argument, Column *out) {
    const double timing_max_ms = 30000;
    double value = order_key_number(argument, words[MIN((size_t)(level * (double)count), count - 1)]);
    column_append_float(out, (double)(int64_t)MIN(MAX(value, 0), timing_max_ms));
}

#define KEEPS_ALL(read) {"quantileExact", false, exact_add, exact_merge, exact_is_sound, sort_words, read}
const Summary exact_summary = KEEPS_ALL(exact_read), exact_low_summary = KEEPS_ALL(exact_low_read),
              timing_summary = KEEPS_ALL(timing_read);

/* The draws come from the data, so a run can be repeated. */
static uint64_t draw_below(uint64_t bound, uint64_t key) {
    return (uint64_t)((UInt128)hash_combine(bound, key) * bound >> 64);
}

static void reservoir_add(Sample *sample, Arena *arena, const uint64_t *keys, size_t count) {
    size_t kept = MIN(count, RESERVOIR_WORDS - sample->count);
    exact_add(sample, arena, keys, kept);
    for (size_t i = kept; i < count; i++) {
        uint64_t slot = draw_below(++sample->seen, keys[i]);
        uint64_t dropped, *places[] = {&dropped, sample->words + slot % RESERVOIR_WORDS};
        *places[slot < RESERVOIR_WORDS] = keys[i]; /* A branch on a random draw would be mispredicted. */
    }
}

static void reservoir_merge(Sample *sample, Arena *arena, const Sample *other) {
    if (other->seen == other->count) {
        reservoir_add(sample, arena, other->words, other->count);
    } else if (sample->seen == sample->count) {
        AUTO(buffer) Buffer own = {0};
        buffer_append(&own, sample->words, sample->count * sizeof(uint64_t));
        sample->count = 0;
        sample_append(sample, arena, other->words, other->count);
        sample->seen = other->seen;
        reservoir_add(sample, arena, (const uint64_t *)own.data, own.size / sizeof(uint64_t));
    } else {
        sample->seen += other->seen;
        for (size_t i = 0; i < RESERVOIR_WORDS; i++)
            if (draw_below(sample->seen, i) < other->seen) sample->words[i] = other->words[i];
    }
}

static bool reservoir_is_sound(const Sample *sample) {
    return sample->count == MIN(sample->seen, (uint64_t)RESERVOIR_WORDS);
}

static void reservoir_read(const uint64_t *words, size_t count, double level, const Type *argument, Column *out) {
    double place = level * (double)(count - 1);
    size_t below = (size_t)place;
    double value = order_key_number(argument, words[below]);
    if (below + 1 < count)
        value = value * ((double)below + 1 - place) +
                order_key_number(argument, words[below + 1]) * (place - (double)below);
    append_estimate(out, value);
}

const Summary reservoir_summary = {"quantile",         false,      reservoir_add, reservoir_merge,
                                   reservoir_is_sound, sort_words, reservoir_read};
