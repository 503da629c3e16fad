/* A lookup has two stages.
 *
 * 1. Where every key column has few values in this batch (a constant, a dictionary, an integer with a narrow range or
 *    few distinct values), the columns' codes are combined into one small number per row. Only the first row of each
 *    combination goes on to stage 2, and the rest copy its answer from an array.
 * 2. Each row becomes one 64-bit word. Numbers that fit are packed into the word; for other keys it is a hash. Packed
 *    words that lie close together, as identifiers do, index an array. All others are looked up by linear probing.
 *
 * Equal hashes are taken for equal keys, and then a whole batch is confirmed against the stored keys, column by column.
 * Should that fail, the batch is looked up again, comparing keys along the way. */
#include "engine/columns/key_table.h"

#include "engine/base/hash.h"
#include "engine/columns/compare.h"

enum {
    PROBE_ROWS = 256, /* Slots are reserved, and prefetched, for this many rows at a time. */
    CACHED_SLOTS_MAX = 1 << 13,
    /* A small table is kept nearly empty, so that looking for an absent key seldom takes a second step. */
    ROOMY_SLOTS_PER_KEY = 32,
    ROOMY_SLOTS_MAX = 512,
    COMBINE_ROWS_MIN = 32,
    COMBINATIONS_PER_ROW = 8,
    COMBINATIONS_MAX = 1 << 19,
    SPARSE_BITS = 10,
    SPARSE_VALUES_MAX = 1 << (SPARSE_BITS - 2),
    /* The range of the words, for each key, below which the array is taken up and above which it is given up. */
    DENSE_ENTER_SPREAD = 8,
    DENSE_LEAVE_SPREAD = 16,
    DENSE_SPAN_ALWAYS = 1024, /* Such an array is no larger than roomy slots. */
    KEYS_MAX = 1 << 30,
};

typedef struct __attribute__((packed, aligned(4))) Slot {
    uint64_t word;
    uint32_t id_plus_one; /* 0 in a free slot. */
} Slot;

struct KeyTable {
    Batch *keys;
    bool packed;
    bool has_collision; /* Two of its keys share a hash. */
    Slot *slots;
    size_t slot_count;        /* A power of two, at most half used; or 0. */
    uint64_t least, greatest; /* Of the packed words so far. */
    uint32_t *dense;          /* In place of the slots: the id plus one of each word from `dense_first` on. */
    uint64_t dense_first, dense_count;
};

static bool is_native_integer(const Type *type) {
    return type->layout <= LAYOUT_SIGNED && type->width <= sizeof(uint64_t);
}

KeyTable *key_table_new(const Type *const *types, size_t type_count) {
    KeyTable *table = NEW(KeyTable);
    table->keys = batch_new(type_count, 0);
    table->packed = true;
    table->least = UINT64_MAX;
    size_t bits = 0;
    for (size_t i = 0; i < type_count; i++) {
        table->keys->columns[i] = column_new(types[i]);
        bits += 8 * types[i]->width + types[i]->nullable;
        table->packed &= types[i]->layout <= LAYOUT_FLOAT && bits <= 64;
    }
    return table;
}

void key_table_release(KeyTable **table) {
    KeyTable *dying = TAKE(*table);
    if (!dying) return;
    batch_release(&dying->keys);
    memory_free(dying->slots);
    memory_free(dying->dense);
    memory_free(dying);
}

size_t key_table_count(const KeyTable *table) { return table->keys->rows; }
const Batch *key_table_keys(const KeyTable *table) { return table->keys; }

/* `span` finds the range of some values, and `add` adds each one's distance from the least, times a weight, to its
 * code. Signed values count as unsigned, which only makes a range across zero look wide. */
#define DEFINE_RANGE_KERNELS(Item)                                                                                   \
    KERNEL uint64_t span_##Item(const void *data, size_t rows, uint64_t *least) {                                    \
        const Item *values = data;                                                                                   \
        Item low = values[0], high = values[0];                                                                      \
        for (size_t i = 0; i < rows; i++) low = MIN(low, values[i]), high = MAX(high, values[i]);                    \
        *least = low;                                                                                                \
        return (uint64_t)high - low;                                                                                 \
    }                                                                                                                \
    KERNEL void add_##Item(uint32_t *restrict codes, const void *data, size_t rows, uint64_t least, size_t weight) { \
        const Item *values = data;                                                                                   \
        for (size_t i = 0; i < rows; i++) codes[i] += (uint32_t)(values[i] - (Item)least) * (uint32_t)weight;        \
    }
DEFINE_RANGE_KERNELS(uint8_t)
DEFINE_RANGE_KERNELS(uint16_t)
DEFINE_RANGE_KERNELS(uint32_t)
DEFINE_RANGE_KERNELS(uint64_t)

static const struct {
    uint64_t (*span)(const void *data, size_t rows, uint64_t *least);
    void (*add)(uint32_t *codes, const void *data, size_t rows, uint64_t least, size_t weight);
} range_kernels[] = {
    [1] = {span_uint8_t, add_uint8_t},
    [2] = {span_uint16_t, add_uint16_t},
    [4] = {span_uint32_t, add_uint32_t},
    [8] = {span_uint64_t, add_uint64_t},
};

/* ---- Stage 2: probing ---- */

typedef struct Probe {
    const KeyTable *table;
    Column *const *keys;
    const uint64_t *words;
    uint32_t *ids;
    bool compares_keys;
    Selection added; /* The rows that hold new keys, which are stored together at the end. */
} Probe;

/* `*owned` is what the caller must free afterwards. */
static const uint64_t *make_words(const KeyTable *table, Column *const *keys, size_t rows, uint64_t **owned) {
    size_t key_count = table->keys->column_count;
    if (table->packed && key_count == 1 && keys[0]->form == FORM_FLAT && is_native_integer(keys[0]->type) &&
        keys[0]->type->width == sizeof(uint64_t))
        return keys[0]->data;
    *owned = NEW_ZEROED_ARRAY(uint64_t, rows);
    for (size_t i = 0; i < key_count; i++) {
        if (table->packed)
            column_pack(keys[i], table->keys->columns[i]->type->nullable, *owned);
        else
            column_hash(keys[i], *owned);
    }
    return *owned;
}

static inline bool row_has_key(const Probe *probe, size_t row, size_t id) {
    const Batch *stored = probe->table->keys;
    Column *const *others = id < stored->rows ? stored->columns : probe->keys;
    size_t other_row = id < stored->rows ? id : probe->added.rows[id - stored->rows];
    for (size_t i = 0; i < stored->column_count; i++)
        if (column_compare(probe->keys[i], row, others[i], other_row)) return false;
    return true;
}

TEMPLATE void probe_rows(Probe *probe, size_t begin, size_t count, bool packed, bool inserting) {
    Slot *slots = probe->table->slots;
    size_t mask = probe->table->slot_count - 1;
    const uint64_t *words = probe->words + begin;
    uint32_t *ids = probe->ids + begin;
    bool trusts_words = packed || !probe->compares_keys;
    for (size_t i = 0; i < count; i++) {
        ids[i] = (uint32_t)((packed ? hash_integer(words[i]) : words[i]) & mask);
        if (mask >= CACHED_SLOTS_MAX) __builtin_prefetch(&slots[ids[i]], 0, 2);
    }
    for (size_t i = 0; i < count; i++) {
        size_t at = ids[i];
        while (slots[at].id_plus_one && !(slots[at].word == words[i] &&
                                          (trusts_words || row_has_key(probe, begin + i, slots[at].id_plus_one - 1))))
            at = (at + 1) & mask;
        if (inserting && !slots[at].id_plus_one) {
            probe->added.rows[probe->added.count++] = (uint32_t)(begin + i);
            slots[at] = (Slot){words[i], (uint32_t)(probe->table->keys->rows + probe->added.count)};
        }
        ids[i] = slots[at].id_plus_one - 1;
    }
}

static inline void place_slot(KeyTable *table, Slot slot) {
    size_t mask = table->slot_count - 1, at = (table->packed ? hash_integer(slot.word) : slot.word) & mask;
    while (table->slots[at].id_plus_one) at = (at + 1) & mask;
    table->slots[at] = slot;
}

static void reserve_slots(KeyTable *table, size_t key_count) {
    if (2 * key_count <= table->slot_count) return;
    AUTO(memory) Slot *old = table->slots;
    size_t old_count = table->slot_count;
    size_t wanted = MAX(2 * key_count, MIN(ROOMY_SLOTS_PER_KEY * key_count, (size_t)ROOMY_SLOTS_MAX)), used = 0;
    for (table->slot_count = 8; table->slot_count < wanted;) table->slot_count *= 2;
    table->slots = NEW_ZEROED_ARRAY(Slot, table->slot_count);
    for (size_t i = 0; i < old_count; i++) { /* Without a branch, which would be mispredicted half of the time. */
        old[used] = old[i];
        used += old[i].id_plus_one != 0;
    }
    for (size_t i = 0; i < used; i++) place_slot(table, old[i]);
}

static void insert_hashed(KeyTable *table, Probe *probe, size_t rows) {
    for (size_t begin = 0; begin < rows; begin += PROBE_ROWS) {
        size_t count = MIN((size_t)PROBE_ROWS, rows - begin);
        reserve_slots(table, table->keys->rows + probe->added.count + count);
        if (table->packed)
            probe_rows(probe, begin, count, true, true);
        else
            probe_rows(probe, begin, count, false, true);
    }
}

static void insert_dense(const KeyTable *table, Probe *probe, size_t rows) {
    const uint64_t *restrict words = probe->words, first = table->dense_first;
    uint32_t *restrict dense = table->dense, *restrict ids = probe->ids, *restrict added = probe->added.rows;
    size_t known = table->keys->rows, count = 0;
    for (size_t row = 0; row < rows; row++) {
        uint32_t *entry = &dense[words[row] - first];
        if (!*entry) {
            added[count] = (uint32_t)row;
            *entry = (uint32_t)(known + ++count);
        }
        ids[row] = *entry - 1;
    }
    probe->added.count = count;
}

/* Indexes the stored keys afresh. The array gets room to grow at both ends. */
static void reindex(KeyTable *table, bool dense) {
    memory_release(&table->slots);
    memory_release(&table->dense);
    table->slot_count = 0;
    size_t count = table->keys->rows;
    uint64_t span = table->greatest - table->least;
    if (dense) {
        table->dense_first = table->least - (count ? MIN(table->least, span / 4) : 0);
        table->dense_count = (count ? 2 * span : span) + 1;
        table->dense = NEW_ZEROED_ARRAY(uint32_t, table->dense_count);
    } else {
        reserve_slots(table, count);
    }
    if (!count) return;
    AUTO(memory) uint64_t *owned_words = NULL;
    const uint64_t *words = make_words(table, table->keys->columns, count, &owned_words);
    for (uint32_t id = 0; id < count; id++) {
        if (dense)
            table->dense[words[id] - table->dense_first] = id + 1;
        else
            place_slot(table, (Slot){words[id], id + 1});
    }
}

/* Readies the array or the slots, whichever suits the packed words once these are among them. */
static void choose_index(KeyTable *table, const uint64_t *words, size_t rows) {
    uint64_t least, span = span_uint64_t(words, rows, &least);
    table->least = MIN(table->least, least);
    table->greatest = MAX(table->greatest, least + span);
    span = table->greatest - table->least;
    if (table->dense && table->least >= table->dense_first && table->greatest - table->dense_first < table->dense_count)
        return;
    size_t spread = table->dense ? DENSE_LEAVE_SPREAD : DENSE_ENTER_SPREAD;
    bool dense = span < MAX((table->keys->rows + rows) * spread, (size_t)DENSE_SPAN_ALWAYS);
    if (dense || table->dense) reindex(table, dense);
}

static bool confirm(const KeyTable *table, Column *const *keys, const uint32_t *ids) {
    for (size_t i = 0; !table->packed && i < table->keys->column_count; i++)
        TRY(column_matches_rows(keys[i], table->keys->columns[i], ids));
    return true;
}

/* False if two keys were taken for one. */
static bool try_insert_rows(KeyTable *table, Column *const *keys, size_t rows, uint32_t *ids) {
    AUTO(memory) uint64_t *owned_words = NULL;
    AUTO(memory) uint32_t *added = NEW_ARRAY(uint32_t, rows);
    Probe probe = {table, keys, make_words(table, keys, rows, &owned_words), ids, table->has_collision, {added}};
    if (table->packed) choose_index(table, probe.words, rows);
    if (table->dense)
        insert_dense(table, &probe, rows);
    else
        insert_hashed(table, &probe, rows);
    for (size_t i = 0; i < table->keys->column_count; i++)
        column_append_rows(table->keys->columns[i], keys[i], added, probe.added.count);
    table->keys->rows += probe.added.count;
    return probe.compares_keys || probe.added.count == rows || confirm(table, keys, ids);
}

static void insert_rows(KeyTable *table, Column *const *keys, size_t rows, uint32_t *ids) {
    size_t known = table->keys->rows;
    while (!try_insert_rows(table, keys, rows, ids)) {
        table->keys->rows = known;
        for (size_t i = 0; i < table->keys->column_count; i++) column_truncate(table->keys->columns[i], known);
        table->has_collision = true;
        reindex(table, false);
    }
}

/* Where the table has no NULLs, a packed word holds the value under one, which must match nothing. */
static void forget_null_rows(const Column *key, uint32_t *ids) {
    if (!key->type->nullable) return;
    for (size_t i = 0; i < key->rows; i++) {
        size_t row = i;
        const Column *flat = column_resolve(key, &row);
        if (column_is_null(flat, row)) ids[i] = KEY_ABSENT;
    }
}

static void find_hashed(Probe *probe, size_t rows) {
    for (size_t begin = 0; begin < rows; begin += PROBE_ROWS) {
        size_t count = MIN((size_t)PROBE_ROWS, rows - begin);
        if (probe->table->packed)
            probe_rows(probe, begin, count, true, false);
        else
            probe_rows(probe, begin, count, false, false);
    }
}

static void find_rows(const KeyTable *table, Column *const *keys, size_t rows, uint32_t *ids) {
    AUTO(memory) uint64_t *owned_words = NULL;
    Probe probe = {table, keys, make_words(table, keys, rows, &owned_words), ids, table->has_collision};
    const uint32_t *dense = table->dense;
    for (uint64_t row = 0, first = table->dense_first, count = table->dense_count; dense && row < rows; row++) {
        uint64_t at = probe.words[row] - first,
                 in_range = -(uint64_t)(at < count); /* A branch would be mispredicted. */
        ids[row] = (dense[at & in_range] & (uint32_t)in_range) - 1;
    }
    if (!table->dense) find_hashed(&probe, rows);
    if (!probe.compares_keys && !confirm(table, keys, ids)) {
        probe.compares_keys = true;
        find_hashed(&probe, rows);
    }
    for (size_t i = 0; table->packed && i < table->keys->column_count; i++)
        if (!table->keys->columns[i]->type->nullable) forget_null_rows(keys[i], ids);
}

/* ---- Stage 1: combining codes ---- */

/* Row i's combination is codes[i], below `count`. A column is added as a new leading digit. */
typedef struct Combinations {
    uint32_t *codes;
    size_t rows, count, count_max;
} Combinations;

static size_t digit_room(const Combinations *combinations) { return combinations->count_max / combinations->count; }

static bool add_digits(Combinations *combinations, const void *data, size_t width, uint64_t least, size_t base) {
    if (base > digit_room(combinations)) return false;
    if (base > 1) range_kernels[width].add(combinations->codes, data, combinations->rows, least, combinations->count);
    combinations->count *= base;
    return true;
}

/* Numbers values that are few but far apart, such as the starts of hours. */
static bool add_sparse_digits(Combinations *combinations, const Column *key) {
    uint16_t slots[1 << SPARSE_BITS] = {0};
    uint64_t seen[SPARSE_VALUES_MAX + 1], strip[STRIP_ROWS];
    size_t base = 0, base_max = MIN(digit_room(combinations), (size_t)SPARSE_VALUES_MAX);
    uint32_t weight = (uint32_t)combinations->count;
    for (size_t begin = 0; begin < key->rows; begin += STRIP_ROWS) {
        size_t count = MIN((size_t)STRIP_ROWS, key->rows - begin);
        const uint64_t *values = column_widen_integers(key, begin, count, strip);
        uint32_t *codes = combinations->codes + begin;
        for (size_t i = 0; i < count; i++) {
            size_t at = (values[i] * 0x9e3779b97f4a7c15ULL) >> (64 - SPARSE_BITS);
            while (UNLIKELY(!slots[at] || seen[slots[at]] != values[i])) {
                if (slots[at]) {
                    at = (at + 1) % COUNT_OF(slots);
                    continue;
                }
                if (base == base_max) return false;
                slots[at] = (uint16_t)++base;
                seen[base] = values[i];
            }
            codes[i] += (slots[at] - 1U) * weight;
        }
    }
    combinations->count *= base;
    return true;
}

static bool add_integer_digits(Combinations *combinations, const Column *key, bool alone) {
    if (key->nulls && !add_digits(combinations, key->nulls, 1, 0, 2)) return false;
    size_t width = key->type->width;
    uint64_t least, span = range_kernels[width].span(key->data, key->rows, &least);
    if (span < digit_room(combinations)) return add_digits(combinations, key->data, width, least, span + 1);
    return !alone && add_sparse_digits(combinations, key);
}

static bool combine_codes(Combinations *combinations, Column *const *keys, size_t key_count) {
    for (size_t i = 0; i < key_count; i++)
        if (keys[i]->form == FORM_FLAT && !is_native_integer(keys[i]->type)) return false;
    memset(combinations->codes, 0, combinations->rows * sizeof(uint32_t));
    /* Dictionaries go first: their size is not negotiable, and integers adapt to the room that is left. */
    for (size_t i = 0; i < key_count; i++)
        if (keys[i]->form == FORM_DICTIONARY)
            TRY(add_digits(combinations, keys[i]->codes, sizeof(uint32_t), 0, keys[i]->values->rows));
    for (size_t i = 0; i < key_count; i++)
        if (keys[i]->form == FORM_FLAT) TRY(add_integer_digits(combinations, keys[i], key_count == 1));
    return true;
}

/* The keys of the first row of each combination. `ids` becomes each row's place among them. NULL if not worthwhile. */
static Batch *distinct_combinations(const KeyTable *table, Column *const *keys, size_t rows, uint32_t *ids) {
    size_t key_count = table->keys->column_count;
    Combinations combinations = {ids, rows, 1, MIN(rows * COMBINATIONS_PER_ROW, (size_t)COMBINATIONS_MAX)};
    bool is_one_word = table->packed && key_count == 1 && keys[0]->form == FORM_FLAT;
    if (rows < COMBINE_ROWS_MIN || is_one_word || !combine_codes(&combinations, keys, key_count)) return NULL;
    AUTO(memory) uint32_t *places = NEW_ZEROED_ARRAY(uint32_t, combinations.count);
    AUTO(memory) uint32_t *first_rows = NEW_ARRAY(uint32_t, MIN(rows, combinations.count));
    uint32_t distinct = 0;
    bool often_new = combinations.count > rows / 8; /* A branch on that would often be mispredicted. */
    for (size_t row = 0; row < rows; row++) {
        uint32_t *place = &places[ids[row]];
        if (often_new) {
            uint32_t is_new = !*place;
            first_rows[distinct] = (uint32_t)row;
            distinct += is_new;
            *place |= distinct & -is_new;
        } else if (UNLIKELY(!*place)) {
            first_rows[distinct] = (uint32_t)row;
            *place = ++distinct;
        }
        ids[row] = *place - 1;
    }
    Batch *firsts = batch_new(key_count, distinct);
    for (size_t i = 0; i < key_count; i++) firsts->columns[i] = column_gather(keys[i], first_rows, distinct);
    return firsts;
}

static void spread_ids(uint32_t *restrict ids, size_t rows, const uint32_t *restrict first_ids) {
    for (size_t row = 0; row < rows; row++) ids[row] = first_ids[ids[row]];
}

bool key_table_insert(KeyTable *table, Column *const *keys, size_t rows, uint32_t *ids, Error *err) {
    size_t count = key_table_count(table);
    if (count + rows > KEYS_MAX) return FAIL(err, ERR_MEMORY_LIMIT_EXCEEDED, "more than %d distinct keys", KEYS_MAX);
    if (2 * (count + rows) > table->slot_count) TRY(memory_admit(4 * count, sizeof(Slot), err));
    if (!rows) return true;
    AUTO(batch) Batch *firsts = distinct_combinations(table, keys, rows, ids);
    if (!firsts) {
        insert_rows(table, keys, rows, ids);
        return true;
    }
    AUTO(memory) uint32_t *first_ids = NEW_ARRAY(uint32_t, firsts->rows);
    insert_rows(table, firsts->columns, firsts->rows, first_ids);
    if (count || key_table_count(table) != firsts->rows) spread_ids(ids, rows, first_ids); /* Else places are ids. */
    return true;
}

void key_table_find(const KeyTable *table, Column *const *keys, size_t rows, uint32_t *ids) {
    if (!key_table_count(table) || !rows) {
        for (size_t row = 0; row < rows; row++) ids[row] = KEY_ABSENT;
        return;
    }
    if (table->keys->column_count == 1 && keys[0]->form == FORM_DICTIONARY && keys[0]->values->rows <= rows) {
        AUTO(memory) uint32_t *value_ids = NEW_ARRAY(uint32_t, keys[0]->values->rows);
        find_rows(table, &keys[0]->values, keys[0]->values->rows, value_ids);
        spread_ids(memcpy(ids, keys[0]->codes, rows * sizeof *ids), rows, value_ids);
        return;
    }
    AUTO(batch) Batch *firsts = distinct_combinations(table, keys, rows, ids);
    if (!firsts) {
        find_rows(table, keys, rows, ids);
        return;
    }
    AUTO(memory) uint32_t *first_ids = NEW_ARRAY(uint32_t, firsts->rows);
    find_rows(table, firsts->columns, firsts->rows, first_ids);
    spread_ids(ids, rows, first_ids);
}
