/* Dunning's t-digest. A word is a centroid: the order key of its Float32 mean, above the bits of its Float32 weight. */
#include "engine/aggregates/id_sort.h"
#include "engine/aggregates/sample.h"

#include <math.h>

enum { CENTROIDS_MAX = 4096 };
static const double RANK_ERROR = 0.01; /* At the median. It shrinks towards both ends. */
static const uint32_t SIGN_BIT = UINT32_C(1) << 31;

typedef struct Centroid {
    double mean, weight;
} Centroid;

typedef union FloatBits {
    float value;
    uint32_t bits;
} FloatBits;

static uint64_t word_of(Centroid centroid) {
    FloatBits mean = {(float)centroid.mean}, weight = {(float)centroid.weight};
    return (uint64_t)(mean.bits & SIGN_BIT ? ~mean.bits : mean.bits | SIGN_BIT) << 32 | weight.bits;
}

static Centroid centroid_of(uint64_t word) {
    uint32_t key = (uint32_t)(word >> 32);
    FloatBits mean = {.bits = key & SIGN_BIT ? key ^ SIGN_BIT : ~key}, weight = {.bits = (uint32_t)word};
    return (Centroid){mean.value, weight.value};
}

static double total_weight(const uint64_t *words, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) total += centroid_of(words[i]).weight;
    return total;
}

static double spread_at(double rank) { return rank * (1 - rank); }

/* Joins neighbours while a centroid stays light for its rank. */
static size_t compress(uint64_t *words, size_t count, uint64_t *spare) {
    if (!count) return 0;
    ids_sort(words, count, spare);
    double total = total_weight(words, count), before = 0;
    double share = 1 / total;
    Centroid open = centroid_of(words[0]);
    size_t kept = 0;
    for (size_t i = 1; i < count; i++) {
        Centroid next = centroid_of(words[i]);
        double spread = MIN(spread_at((before + open.weight / 2) * share),
                            spread_at((before + open.weight + next.weight / 2) * share));
        bool is_light = open.weight + next.weight <= 4 * RANK_ERROR * total * spread;
        if (is_light && (open.mean == next.mean || (isfinite(open.mean) && isfinite(next.mean)))) {
            open.weight += next.weight;
            if (open.mean != next.mean) open.mean += (next.mean - open.mean) * (next.weight / open.weight);
        } else {
            before += open.weight;
            words[kept++] = word_of(open);
            open = next;
        }
    }
    words[kept++] = word_of(open);
    return kept;
}

static inline void add_centroid(Sample *sample, Arena *arena, uint64_t word) {
    if (sample->count < sample->capacity)
        sample->words[sample->count++] = word;
    else
        sample_append(sample, arena, &word, 1);
    if (sample->count % CENTROIDS_MAX) return;
    AUTO(memory) uint64_t *spare = NEW_ARRAY(uint64_t, sample->count);
    sample->count = compress(sample->words, sample->count, spare);
}

static void digest_add(Sample *sample, Arena *arena, const uint64_t *keys, size_t count) {
    for (size_t i = 0; i < count; i++) add_centroid(sample, arena, word_of((Centroid){order_key_float(keys[i]), 1}));
    sample->seen += count;
}

static void digest_merge(Sample *sample, Arena *arena, const Sample *other) {
    for (size_t i = 0; i < other->count; i++) add_centroid(sample, arena, other->words[i]);
    sample->seen += other->seen;
}

static bool digest_is_sound(const Sample *sample) {
    for (size_t i = 0; i < sample->count; i++) {
        Centroid centroid = centroid_of(sample->words[i]);
        if (isnan(centroid.mean) || !isfinite(centroid.weight) || centroid.weight < 1) return false;
    }
    return true;
}

/* Interpolates between the middles of centroids, but a centroid of one value holds for its whole rank. */
static void digest_read(const uint64_t *words, size_t count, double level, const Type *argument, Column *out) {
    double wanted = level * total_weight(words, count), before = 0, left = 0;
    Centroid previous = centroid_of(words[0]);
    for (size_t i = 0; i < count; i++) {
        Centroid next = centroid_of(words[i]);
        double middle = before + next.weight / 2, reach = next.weight == 1 ? 0.5 : 0, right = middle - reach;
        if (middle >= wanted) {
            double share = (wanted - left) / (right - left);
            if (wanted > left)
                previous.mean = wanted >= right || previous.mean == next.mean
                                    ? next.mean
                                    : (1 - share) * previous.mean + share * next.mean;
            break;
        }
        before += next.weight;
        left = middle + reach;
        previous = next;
    }
    append_estimate(out, (float)previous.mean);
}

const Summary digest_summary = {"quantileTDigest", true,     digest_add, digest_merge,
                                digest_is_sound,   compress, digest_read};
