#include "engine/tables/key_map.h"

#include "engine/base/hash.h"
#include "engine/json/lanes.h"

#include <math.h>

enum {
    BUCKET_KEYS = 12,
    MEAN_BUCKET_KEYS_MAX = 10,
    STEP_ROWS = 128, /* The cache lines of this many rows are fetched side by side. */
    KEYS_MAX = INT32_MAX,
};

typedef struct Bucket {
    uint8_t tags[BUCKET_KEYS]; /* A byte of each key's hash. */
    uint32_t count;            /* A key that does not fit goes on to the next bucket. */
    uint32_t ids[BUCKET_KEYS];
} Bucket;

void key_map_release(KeyMap *map) {
    pages_release(&map->records);
    pages_release(&map->buckets);
    arena_release(&map->arena);
    *map = (KeyMap){0};
}

/* ---- Keys as bytes, which are equal exactly when the values sort as equal ---- */

static void serialise(Buffer *out, const Column *column, size_t row) {
    column = column_resolve(column, &row);
    if (column->nulls) buffer_append_char(out, (char)column->nulls[row]);
    if (column_is_null(column, row)) return;
    switch (column->type->layout) {
    case LAYOUT_STRING: buffer_append_sized(out, column_string(column, row)); break;
    case LAYOUT_ARRAY:
        buffer_append_varint(out, column_length(column, row));
        for (size_t i = column->offsets[row]; i < column->offsets[row + 1]; i++) serialise(out, column->children[0], i);
        break;
    case LAYOUT_TUPLE:
        for (size_t i = 0; i < column->type->child_count; i++) serialise(out, column->children[i], row);
        break;
    case LAYOUT_FLOAT: {
        double value = column_float(column, row);
        buffer_append(out, &(double){isnan(value) ? NAN : value + 0.0}, sizeof value);
        break;
    }
    default: buffer_append(out, column_slot(column, row), column->type->width);
    }
}

typedef struct Step {
    size_t count;
    Buffer bytes;
    size_t starts[STEP_ROWS + 1];
    uint64_t hashes[STEP_ROWS];
} Step;

static void step_release(Step *step) { buffer_release(&step->bytes); }
static Str step_key(const Step *step, size_t i) {
    return str_slice(buffer_str(&step->bytes), step->starts[i], step->starts[i + 1]);
}

/* Each value is copied in 16 bytes, whose excess the next value or the padding takes. */
static void lay_out_inline(const KeyMap *map, Column *const *keys, size_t key_count, size_t begin, Step *step) {
    char *to = buffer_reserve(&step->bytes, step->count * map->key_bytes);
    for (size_t i = 0; i < step->count; i++) {
        for (size_t key = 0; key < key_count; key++) {
            size_t row = begin + i;
            const Column *flat = column_resolve(keys[key], &row);
            memcpy(to, column_slot(flat, row), sizeof(Int128));
            to += flat->type->width;
        }
        step->starts[i + 1] = step->bytes.size += map->key_bytes;
    }
}

static void lay_out_keys(const KeyMap *map, Column *const *keys, size_t key_count, size_t begin, Step *step) {
    step->bytes.size = 0;
    if (map->is_inline) lay_out_inline(map, keys, key_count, begin, step);
    for (size_t i = 0; !map->is_inline && i < step->count; i++) {
        for (size_t key = 0; key < key_count; key++) serialise(&step->bytes, keys[key], begin + i);
        step->starts[i + 1] = step->bytes.size;
    }
}

/* ---- Records ---- */

/* A serialised key has its size in the four bytes before it. */
static const char *stored_key_bytes(const KeyMap *map, uint32_t id) {
    const char *bytes = (const char *)key_map_payload(map, id) + KEY_PAYLOAD_BYTES;
    return map->is_inline ? bytes : *(const char *const *)bytes;
}

static Str stored_key(const KeyMap *map, uint32_t id) {
    const char *bytes = stored_key_bytes(map, id);
    uint32_t size = (uint32_t)map->key_bytes;
    if (!map->is_inline) memcpy(&size, bytes - sizeof size, sizeof size);
    return (Str){bytes, size};
}

static uint32_t add_record(KeyMap *map, Str key) {
    char *record = key_map_payload(map, (uint32_t)map->count);
    const char *serialised = NULL;
    if (!map->is_inline) {
        uint32_t size = (uint32_t)key.size;
        char *block = memcpy(arena_alloc(map->arena, sizeof size + size), &size, sizeof size);
        serialised = memcpy(block + sizeof size, key.data, size);
    }
    memcpy(record + KEY_PAYLOAD_BYTES, map->is_inline ? key.data : (const void *)&serialised, map->key_bytes);
    return (uint32_t)map->count++;
}

/* ---- Buckets ---- */

static Bucket *first_bucket(const KeyMap *map) { return (Bucket *)map->buckets.data; }
static Bucket *home_bucket(const KeyMap *map, uint64_t hash) {
    return first_bucket(map) + ((UInt128)hash * map->bucket_count >> 64);
}
static Bucket *next_bucket(const KeyMap *map, Bucket *bucket) {
    return ++bucket == first_bucket(map) + map->bucket_count ? first_bucket(map) : bucket;
}

static unsigned matching_tags(const Bucket *bucket, uint64_t hash) {
    return LANES_MASK(lanes_load((const char *)bucket->tags) == (uint8_t)hash) & ((1U << bucket->count) - 1);
}

static void place(const KeyMap *map, Bucket *bucket, uint64_t hash, uint32_t id) {
    while (bucket->count == BUCKET_KEYS) bucket = next_bucket(map, bucket);
    bucket->tags[bucket->count] = (uint8_t)hash;
    bucket->ids[bucket->count++] = id;
}

/* The records have the keys, so the buckets can grow in place and be filled afresh. */
static bool make_room(KeyMap *map, Error *err) {
    pages_reserve(&map->records, (map->count + STEP_ROWS) * (KEY_PAYLOAD_BYTES + map->key_bytes));
    if (map->count + STEP_ROWS <= map->bucket_count * MEAN_BUCKET_KEYS_MAX) return true;
    if (map->count > KEYS_MAX)
        return FAIL(err, ERR_MEMORY_LIMIT_EXCEEDED, "a table can have at most %d keys", KEYS_MAX);
    size_t bucket_count = (map->count + map->count * 2 / 3 + STEP_ROWS) / MEAN_BUCKET_KEYS_MAX + 1;
    TRY(memory_admit(bucket_count - map->bucket_count, sizeof(Bucket), err));
    pages_reserve(&map->buckets, bucket_count * sizeof(Bucket));
    memset(map->buckets.data, 0, map->bucket_count * sizeof(Bucket));
    map->bucket_count = bucket_count;
    for (uint32_t begin = 0; begin < map->count; begin += STEP_ROWS) {
        uint64_t hashes[STEP_ROWS];
        uint32_t count = (uint32_t)MIN(map->count - begin, (size_t)STEP_ROWS);
        for (uint32_t i = 0; i < count; i++)
            __builtin_prefetch(home_bucket(map, hashes[i] = hash_bytes(stored_key(map, begin + i))), 1);
        for (uint32_t i = 0; i < count; i++) place(map, home_bucket(map, hashes[i]), hashes[i], begin + i);
    }
    return true;
}

/* Both are padded. Most keys are short, and a call to memcmp would cost more than finding them. */
static bool is_same_key(Str a, Str b) {
    if (a.size != b.size || a.size > LANE_COUNT) return str_equal(a, b);
    return !(LANES_MASK(lanes_load(a.data) != lanes_load(b.data)) & ((1U << a.size) - 1));
}

static uint32_t find_or_add(KeyMap *map, Str key, uint64_t hash) {
    Bucket *bucket = home_bucket(map, hash);
    for (;; bucket = next_bucket(map, bucket)) {
        for (unsigned matches = matching_tags(bucket, hash); matches; matches &= matches - 1) {
            uint32_t id = bucket->ids[__builtin_ctz(matches)];
            if (LIKELY(is_same_key(stored_key(map, id), key))) return id;
        }
        if (bucket->count < BUCKET_KEYS) break;
    }
    uint32_t id = add_record(map, key);
    place(map, bucket, hash, id);
    return id;
}

/* Each pass asks for the memory that the next one reads. */
static void insert_step(KeyMap *map, Step *step, uint32_t *ids) {
    for (size_t i = 0; i < step->count; i++) {
        const Bucket *home = home_bucket(map, step->hashes[i] = hash_bytes(step_key(step, i)));
        __builtin_prefetch(home);
    }
    for (size_t i = 0; i < step->count; i++) {
        Bucket *home = home_bucket(map, step->hashes[i]);
        unsigned matches = matching_tags(home, step->hashes[i]);
        ids[i] = matches ? home->ids[__builtin_ctz(matches)] : UINT32_MAX;
        const char *next =
            matches ? (const char *)key_map_payload(map, ids[i]) : (const char *)(home + (home->count == BUCKET_KEYS));
        __builtin_prefetch(next);
        __builtin_prefetch(next + KEY_PAYLOAD_BYTES + map->key_bytes - 1);
    }
    for (size_t i = 0; !map->is_inline && i < step->count; i++)
        if (ids[i] != UINT32_MAX) __builtin_prefetch(stored_key_bytes(map, ids[i]));
    for (size_t i = 0; i < step->count; i++) ids[i] = find_or_add(map, step_key(step, i), step->hashes[i]);
}

static void choose_layout(KeyMap *map, Column *const *keys, size_t key_count) {
    map->arena = arena_new();
    map->is_inline = true;
    for (size_t i = 0; i < key_count; i++) {
        map->is_inline &= keys[i]->type->layout <= LAYOUT_SIGNED && !keys[i]->type->nullable;
        map->key_bytes += keys[i]->type->width;
    }
    if (!map->is_inline) map->key_bytes = sizeof(char *);
}

bool key_map_insert(KeyMap *map, Column *const *keys, size_t key_count, size_t rows, uint32_t *ids, Error *err) {
    if (!map->arena) choose_layout(map, keys, key_count);
    AUTO(step) Step step = {0};
    for (size_t begin = 0; begin < rows; begin += STEP_ROWS) {
        TRY(make_room(map, err));
        step.count = MIN(rows - begin, (size_t)STEP_ROWS);
        lay_out_keys(map, keys, key_count, begin, &step);
        insert_step(map, &step, ids + begin);
    }
    return true;
}
