/* Chooses a scheme for a list of integers from one pass over it and a small sample. */
#include "engine/base/bitpack.h"
#include "engine/columns/key_table.h"
#include "sinks/parts/integer_codec.h"

enum {
    SHORT_LIST = 16,       /* No scheme pays for its header below this. */
    CORE_SAMPLES = 64,     /* Looked at to tell outliers from the rest. */
    CORE_TRIMMED = 3,      /* The core runs from the third lowest sample to the third highest. */
    PATCH_SHARE = 8,       /* At most one value in this many is patched. */
    PATCH_COST_BITS = 2,   /* What patches are guessed to add to every value. */
    RUN_COST_BITS = 8,     /* A run's length, and a penalty for decoding it. */
    DICTIONARY_MAX = 256,  /* Distinct values. */
    DICTIONARY_STEP = 320, /* Values looked up between checks that they are still few. */
};

/* A set of the schemes that a list may use besides PACKED. No scheme nests in itself, which bounds the depth. */
typedef unsigned Schemes;
#define ONLY(scheme) (1U << (scheme))
#define ANY_SCHEME (~0U)

static void encode(const uint64_t *values, size_t count, Schemes allowed, Buffer *out);

/* ---- Measuring ---- */

typedef struct Range {
    int64_t low, high;
} Range;

static uint64_t range_span(Range range) { return (uint64_t)range.high - (uint64_t)range.low; }

typedef struct Profile {
    Range values, deltas;
    size_t runs;
} Profile;

KERNEL Profile profile_of(const uint64_t *values, size_t count) {
    int64_t low = (int64_t)values[0], high = low, low_delta = INT64_MAX, high_delta = INT64_MIN;
    size_t runs = 1;
    for (size_t i = 1; i < count; i++) {
        int64_t value = (int64_t)values[i], delta = (int64_t)(values[i] - values[i - 1]);
        low = MIN(low, value);
        high = MAX(high, value);
        low_delta = MIN(low_delta, delta);
        high_delta = MAX(high_delta, delta);
        runs += delta != 0;
    }
    return (Profile){{low, high}, {low_delta, high_delta}, runs};
}

/* The greatest common divisor of the distances from `base`, as in times that are all whole hours. */
static uint64_t common_step(const uint64_t *values, size_t count, uint64_t base) {
    uint64_t step = 0;
    for (size_t i = 0; i < count && step != 1; i++) {
        if (i && values[i] == values[i - 1]) continue;
        uint64_t rest = step ? (values[i] - base) % step : values[i] - base;
        while (rest) {
            uint64_t next = step % rest;
            step = rest;
            rest = next;
        }
    }
    return MAX(step, 1);
}

/* Where most of the values lie, or most of their differences, with a margin for what the sample missed. */
static Range core_range(const uint64_t *values, size_t count, bool of_deltas, Range whole) {
    int64_t lowest[CORE_TRIMMED], highest[CORE_TRIMMED];
    for (size_t i = 0; i < CORE_TRIMMED; i++) lowest[i] = INT64_MAX, highest[i] = INT64_MIN;
    for (size_t sample = 0; sample < CORE_SAMPLES; sample++) {
        size_t row = 1 + sample * (count - 1) / CORE_SAMPLES;
        int64_t low = (int64_t)(values[row] - (of_deltas ? values[row - 1] : 0)), high = low;
        for (size_t i = 0; i < CORE_TRIMMED; i++) {
            int64_t lower = MIN(low, lowest[i]), higher = MAX(high, highest[i]);
            low = MAX(low, lowest[i]);
            high = MIN(high, highest[i]);
            lowest[i] = lower;
            highest[i] = higher;
        }
    }
    Range core = {lowest[CORE_TRIMMED - 1], highest[CORE_TRIMMED - 1]};
    Int128 margin = range_span(core) / 4;
    return (Range){(int64_t)MAX(core.low - margin, whole.low), (int64_t)MIN(core.high + margin, whole.high)};
}

KERNEL void subtract_neighbours(const uint64_t *values, size_t difference_count, uint64_t *restrict differences) {
    for (size_t i = 0; i < difference_count; i++) differences[i] = values[i + 1] - values[i];
}

/* ---- The schemes ---- */

static void append_zigzag(Buffer *out, uint64_t value) { buffer_append_varint(out, value << 1 ^ -(value >> 63)); }

/* Returns where the packed values go. */
static void *begin_packed(size_t count, uint64_t base, uint64_t step, unsigned bits, Buffer *out) {
    buffer_append_char(out, SCHEME_PACKED);
    append_zigzag(out, base);
    buffer_append_varint(out, step);
    buffer_append_varint(out, bits);
    char *packed = buffer_reserve(out, bitpack_bytes(count, bits));
    out->size += bitpack_bytes(count, bits);
    return packed;
}

static void encode_packed(const uint64_t *values, size_t count, Range range, uint64_t step, Buffer *out) {
    uint64_t base = (uint64_t)range.low;
    unsigned bits = bitpack_width(range_span(range) / step);
    void *packed = begin_packed(count, base, step, bits, out);
    if (step == 1) {
        bitpack_pack64(values, count, base, bits, packed);
        return;
    }
    AUTO(memory) uint64_t *steps = NEW_ARRAY(uint64_t, count);
    for (size_t i = 0; i < count; i++) steps[i] = (values[i] - base) / step;
    bitpack_pack64(steps, count, 0, bits, packed);
}

static void encode_delta(const uint64_t *values, size_t count, Schemes allowed, Buffer *out) {
    AUTO(memory) uint64_t *deltas = NEW_ARRAY(uint64_t, count - 1);
    subtract_neighbours(values, count - 1, deltas);
    buffer_append_char(out, SCHEME_DELTA);
    append_zigzag(out, values[0]);
    encode(deltas, count - 1, allowed, out);
}

static void encode_runs(const uint64_t *values, size_t count, size_t run_count, Schemes allowed, Buffer *out) {
    AUTO(memory) uint64_t *starts = NEW_ARRAY(uint64_t, run_count + 1);
    AUTO(memory) uint64_t *list = NEW_ARRAY(uint64_t, run_count);
    starts[0] = 0;
    for (size_t i = 1, run = 1; i < count; i++) {
        starts[run] = i;
        run += values[i] != values[i - 1];
    }
    starts[run_count] = count;
    buffer_append_char(out, SCHEME_RUNS);
    buffer_append_varint(out, run_count);
    for (size_t run = 0; run < run_count; run++) list[run] = values[starts[run]];
    encode(list, run_count, allowed, out);
    subtract_neighbours(starts, run_count, list);
    encode(list, run_count, ONLY(SCHEME_PATCHED), out);
}

/* Writes nothing if the sample misled and the outliers are many. */
static bool try_patched(const uint64_t *values, size_t count, Range core, Buffer *out) {
    AUTO(patches) Patches patches = {0};
    AUTO(memory) uint64_t *flattened = NEW_ARRAY(uint64_t, count);
    uint64_t base = (uint64_t)core.low, reach = bitpack_mask(bitpack_width(range_span(core)));
    for (size_t i = 0; i < count; i++) {
        flattened[i] = values[i];
        if (LIKELY(values[i] - base <= reach)) continue;
        if (patches.positions.count >= count / PATCH_SHARE) return false;
        patches_add(&patches, i, values[i]);
        flattened[i] = base;
    }
    buffer_append_char(out, SCHEME_PATCHED);
    encode(flattened, count, 0, out);
    patches_encode(&patches, out);
    return true;
}

/* Writes nothing unless the dictionary and its codes take less than `budget_bits`. */
static bool try_dictionary(const uint64_t *values, size_t count, unsigned bits, size_t budget_bits, Buffer *out) {
    const Type *type = type_of(TYPE_UINT64);
    AUTO(key_table) KeyTable *table = key_table_new(&type, 1);
    AUTO(memory) uint32_t *codes = NEW_ARRAY(uint32_t, count);
    size_t distinct = 0;
    for (size_t begin = 0; begin < count; begin += DICTIONARY_STEP) {
        AUTO(column) Column *keys = column_new_fixed(type, MIN(count - begin, DICTIONARY_STEP));
        memcpy(keys->data, values + begin, keys->rows * sizeof *values);
        Error ignored; /* Writing parts is how memory is freed, so it must go on without a dictionary. */
        TRY(key_table_insert(table, &keys, keys->rows, codes + begin, &ignored));
        distinct = key_table_count(table);
        TRY(distinct <= DICTIONARY_MAX && distinct * bits + count * bitpack_width(distinct - 1) < budget_bits);
    }
    buffer_append_char(out, SCHEME_DICTIONARY);
    buffer_append_varint(out, distinct);
    encode(key_table_keys(table)->columns[0]->data, distinct, 0, out);
    integers_encode_codes(codes, count, distinct, out);
    return true;
}

/* ---- Choosing ---- */

typedef struct Choice {
    Schemes allowed;
    IntegerScheme scheme;
    size_t cost_bits;
} Choice;

static void offer(Choice *choice, IntegerScheme scheme, size_t cost_bits) {
    if (!(choice->allowed & ONLY(scheme)) || cost_bits >= choice->cost_bits) return;
    choice->scheme = scheme;
    choice->cost_bits = cost_bits;
}

/* Plain packing is the fastest to read and reaches any row at once, so a rival must save a quarter. */
static size_t rival_budget_bits(size_t count, unsigned bits) { return count * bits * 3 / 4; }
static size_t runs_cost_bits(size_t runs, unsigned bits) { return runs * (bits + RUN_COST_BITS); }

static void encode(const uint64_t *values, size_t count, Schemes allowed, Buffer *out) {
    if (count == 0) return;
    Profile profile = profile_of(values, count);
    uint64_t step = profile.runs > 1 ? common_step(values, count, (uint64_t)profile.values.low) : 1;
    unsigned bits = bitpack_width(range_span(profile.values) / step);
    if (bits == 0 || count < SHORT_LIST || !allowed) {
        encode_packed(values, count, profile.values, step, out);
        return;
    }
    Range core = core_range(values, count, false, profile.values);
    Range delta_core = core_range(values, count, true, profile.deltas);
    Choice choice = {allowed, SCHEME_PACKED, rival_budget_bits(count, bits)};
    offer(&choice, SCHEME_RUNS, runs_cost_bits(profile.runs, bits));
    offer(&choice, SCHEME_PATCHED, count * (bitpack_width(range_span(core)) + PATCH_COST_BITS));
    offer(&choice, SCHEME_DELTA, count * bitpack_width(range_span(profile.deltas) / step));
    if (allowed & ONLY(SCHEME_PATCHED))
        offer(&choice, SCHEME_DELTA, count * (bitpack_width(range_span(delta_core) / step) + PATCH_COST_BITS));

    bool is_wide = choice.cost_bits > count * bitpack_width(DICTIONARY_MAX);
    if (is_wide && (allowed & ONLY(SCHEME_DICTIONARY)) && try_dictionary(values, count, bits, choice.cost_bits, out))
        return;
    Schemes inner = allowed & ~ONLY(choice.scheme);
    if (choice.scheme == SCHEME_RUNS)
        encode_runs(values, count, profile.runs, inner, out);
    else if (choice.scheme == SCHEME_DELTA)
        encode_delta(values, count, inner, out);
    else if (choice.scheme != SCHEME_PATCHED || !try_patched(values, count, core, out))
        encode_packed(values, count, profile.values, step, out);
}

void integers_encode(const uint64_t *values, size_t count, Buffer *out) { encode(values, count, ANY_SCHEME, out); }

KERNEL size_t count_code_runs(const uint32_t *codes, size_t count) {
    uint32_t changes = 0;
    for (size_t i = 1; i < count; i++) changes += codes[i] != codes[i - 1];
    return (size_t)changes + 1;
}

void integers_encode_codes(const uint32_t *codes, size_t count, size_t bound, Buffer *out) {
    if (count == 0) return;
    unsigned bits = bitpack_width(bound - 1);
    size_t runs = count_code_runs(codes, count);
    if (runs_cost_bits(runs, bits) >= rival_budget_bits(count, bits)) {
        bitpack_pack32(codes, count, 0, bits, begin_packed(count, 0, 1, bits, out));
        return;
    }
    AUTO(memory) uint64_t *wide = NEW_ARRAY(uint64_t, count);
    for (size_t i = 0; i < count; i++) wide[i] = codes[i];
    encode_runs(wide, count, runs, ONLY(SCHEME_DELTA), out);
}

void patches_release(Patches *patches) {
    vec_release(&patches->positions);
    vec_release(&patches->values);
}

void patches_add(Patches *patches, size_t position, uint64_t value) {
    VEC_PUSH(&patches->positions, position);
    VEC_PUSH(&patches->values, value);
}

void patches_encode(const Patches *patches, Buffer *out) {
    buffer_append_varint(out, patches->positions.count);
    encode(patches->positions.items, patches->positions.count, ONLY(SCHEME_DELTA), out);
    encode(patches->values.items, patches->values.count, 0, out);
}

void spans_encode(const uint64_t *offsets, size_t count, Buffer *out) {
    AUTO(memory) uint64_t *lengths = NEW_ARRAY(uint64_t, count);
    subtract_neighbours(offsets, count, lengths);
    integers_encode(lengths, count, out);
}
