#include "engine/tables/key_index.h"

#include "engine/columns/key_table.h"
#include "engine/tables/granule.h"

typedef struct Entry {
    uint32_t slot, row; /* Slot 0: the key has no live row. */
    uint64_t version;   /* Made unsigned. */
} Entry;

struct KeyIndex {
    RefCount refs;
    bool spoiled;
    KeyTable *keys;
    Buffer entries; /* An Entry for each key. */
    size_t live_keys;
};

enum { PREFETCH_ROWS = 16, FREED_KEYS_TOLERATED = 1 << 16 };

KeyIndex *key_index_retain(KeyIndex *index) {
    ref_retain(&index->refs);
    return index;
}

void key_index_spoil(KeyIndex *index) {
    index->spoiled = true;
    key_table_release(&index->keys);
    buffer_release(&index->entries);
}

void key_index_release(KeyIndex **index) {
    KeyIndex *dying = TAKE(*index);
    if (!dying || !ref_drop(&dying->refs)) return;
    key_index_spoil(dying);
    memory_free(dying);
}

bool key_index_is_usable(const KeyIndex *index) { return index && !index->spoiled; }

static Entry *entries_of(const KeyIndex *index) { return (Entry *)index->entries.data; }

static IndexList key_columns(const Table *table) {
    IndexList columns = {0};
    VEC_EACH (column, &table->order_by) VEC_PUSH(&columns, *column);
    if (!table->partition_follows_key) VEC_PUSH(&columns, table->partition);
    return columns;
}

static bool number_keys(KeyIndex *index, const Table *table, const Batch *rows, uint32_t *ids, Error *err) {
    AUTO(vec) IndexList columns = key_columns(table);
    AUTO(memory) Column **keys = NEW_ARRAY(Column *, columns.count);
    AUTO(memory) const Type **types = NEW_ARRAY(const Type *, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        keys[i] = rows->columns[columns.items[i]];
        types[i] = keys[i]->type;
    }
    if (!index->keys) index->keys = key_table_new(types, columns.count);
    TRY(key_table_insert(index->keys, keys, rows->rows, ids, err));
    size_t new_bytes = key_table_count(index->keys) * sizeof(Entry) - index->entries.size;
    memset(buffer_reserve(&index->entries, new_bytes), 0, new_bytes);
    index->entries.size += new_bytes;
    return true;
}

/* The rows' versions, in the order of unsigned integers; all 0 if the table has none. */
static uint64_t *read_versions(const Table *table, const Batch *rows) {
    uint64_t *versions = NEW_ZEROED_ARRAY(uint64_t, rows->rows);
    if (table->version == NOT_FOUND) return versions;
    AUTO(column) Column *flat = column_flatten(rows->columns[table->version]);
    const uint64_t *wide = column_widen_integers(flat, 0, flat->rows, versions);
    uint64_t flip = flat->type->layout == LAYOUT_SIGNED ? 1ULL << 63 : 0;
    for (size_t row = 0; row < flat->rows; row++) versions[row] = wide[row] ^ flip;
    return versions;
}

static bool index_granule(KeyIndex *index, Granule *granule, uint32_t *part_ids, Error *err) {
    const Table *table = granule->table;
    AUTO(vec) IndexList columns = key_columns(table);
    if (table->version != NOT_FOUND) VEC_PUSH(&columns, table->version);
    VEC_EACH (column, &columns) TRY(granule_load(granule, *column, err));
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, granule->rows->rows);
    TRY(number_keys(index, table, granule->rows, ids, err));
    AUTO(memory) uint64_t *versions = read_versions(table, granule->rows);
    for (size_t row = 0; row < granule->rows->rows; row++) {
        size_t part_row = granule_part_row(granule, row);
        part_ids[part_row] = ids[row];
        entries_of(index)[ids[row]] = (Entry){granule->part->slot, (uint32_t)part_row, versions[row]};
    }
    index->live_keys += granule->rows->rows;
    return true;
}

static bool build_index(const Table *table, const Exec *exec, TableData *data, Error *err) {
    if (data->key_index) key_index_spoil(data->key_index);
    key_index_release(&data->key_index);
    KeyIndex *index = data->key_index = NEW(KeyIndex);
    index->refs = 1;
    uint32_t slot = 0;
    VEC_EACH (part, &data->parts) {
        part->slot = ++slot;
        column_release(&part->key_ids);
        part->key_ids = column_new_fixed(type_of(TYPE_UINT32), part->part->rows);
        memset(part->key_ids->data, 0, part->part->rows * sizeof(uint32_t));
        for (size_t i = 0; i < part->part->granule_count; i++) {
            AUTO(granule) Granule granule = granule_open(table, exec, part, i);
            TRY(index_granule(index, &granule, part->key_ids->data, err));
        }
    }
    return true;
}

/* A KeyTable cannot drop keys, so one that is mostly freed keys is built again. */
static bool needs_building(const KeyIndex *index) {
    return !key_index_is_usable(index) ||
           index->entries.size / sizeof(Entry) > 2 * index->live_keys + FREED_KEYS_TOLERATED;
}

/* For each slot below *count, its part or NULL. At least `spare` slots from 1 on are free. */
static TablePart **parts_by_slot(const TableData *data, size_t spare, size_t *count) {
    *count = data->parts.count + spare + 1;
    VEC_EACH (part, &data->parts) *count = MAX(*count, part->slot + 1);
    TablePart **parts = NEW_ZEROED_ARRAY(TablePart *, *count);
    VEC_EACH (part, &data->parts) parts[part->slot] = part;
    return parts;
}

static void take_free_slot(TablePart **by_slot, TablePart *part) {
    for (part->slot = 1; by_slot[part->slot];) part->slot++;
    by_slot[part->slot] = part;
}

bool key_index_upsert(const Table *table, const Exec *exec, TableData *data, const Batch *rows, Error *err) {
    if (needs_building(data->key_index)) TRY(build_index(table, exec, data, err));
    KeyIndex *index = data->key_index;
    AUTO(column) Column *key_ids = column_new_fixed(type_of(TYPE_UINT32), rows->rows);
    const uint32_t *ids = key_ids->data;
    TRY(number_keys(index, table, rows, key_ids->data, err));
    AUTO(memory) uint64_t *versions = read_versions(table, rows);

    table_data_append(data,
                      (TablePart){fresh_part_new(table, rows), .created_ns = exec->now_ns, .key_ids = TAKE(key_ids)});
    TablePart *fresh = &data->parts.items[data->parts.count - 1];
    size_t slot_count;
    AUTO(memory) TablePart **by_slot = parts_by_slot(data, 0, &slot_count);
    take_free_slot(by_slot, fresh);
    Entry *entries = entries_of(index);
    for (size_t row = 0; row < rows->rows; row++) {
        if (row + PREFETCH_ROWS < rows->rows) __builtin_prefetch(&entries[ids[row + PREFETCH_ROWS]], 1);
        Entry *entry = &entries[ids[row]];
        if (entry->slot && versions[row] < entry->version) {
            table_part_kill(fresh, row, exec->now_ns);
            continue;
        }
        if (entry->slot) table_part_kill(by_slot[entry->slot], entry->row, exec->now_ns);
        index->live_keys += !entry->slot;
        *entry = (Entry){fresh->slot, (uint32_t)row, versions[row]};
    }
    return true;
}

void key_index_forget(KeyIndex *index, const TablePart *part, size_t row) {
    entries_of(index)[column_integer(part->key_ids, row)].slot = 0;
    index->live_keys--;
}

/* A row never comes back to life. So if a key's live row is still in an input, it is the one that was rewritten. */
void key_index_relocate(KeyIndex *index, const PartList *inputs, TableData *data, size_t first_part, size_t part_count,
                        int64_t now_ns) {
    AUTO(table_data) TableData *both = table_data_copy(data);
    VEC_EACH (input, inputs) VEC_PUSH(&both->parts, table_part_copy(input));
    size_t slot_count;
    AUTO(memory) TablePart **by_slot = parts_by_slot(both, part_count, &slot_count);
    AUTO(memory) bool *is_input = NEW_ZEROED_ARRAY(bool, slot_count);
    VEC_EACH (input, inputs) is_input[input->slot] = true;
    Entry *entries = entries_of(index);
    for (TablePart *part = data->parts.items + first_part; part_count--; part++) {
        take_free_slot(by_slot, part);
        const uint32_t *ids = part->key_ids->data;
        for (size_t row = 0, rows = part->part->rows; row < rows; row++) {
            if (row + PREFETCH_ROWS < rows) __builtin_prefetch(&entries[ids[row + PREFETCH_ROWS]], 1);
            Entry *entry = &entries[ids[row]];
            if (is_input[entry->slot])
                *entry = (Entry){part->slot, (uint32_t)row, entry->version};
            else
                table_part_kill(part, row, now_ns);
        }
    }
}
