#include "engine/tables/key_index.h"

#include "engine/tables/granule.h"
#include "engine/tables/key_map.h"
#include "engine/tables/patch_rows.h"

typedef struct __attribute__((packed)) Entry {
    uint32_t slot, row; /* Slot 0: the key has no live row. */
    uint64_t version;   /* Made unsigned. */
} Entry;
_Static_assert(sizeof(Entry) == KEY_PAYLOAD_BYTES, "it is the payload of a key");

struct KeyIndex {
    RefCount refs;
    bool spoiled;
    KeyMap keys;
    size_t live_keys;
    bool *shadowed; /* For each column; NULL if there is no shadow. */
    Shadow shadow;
};

enum { PREFETCH_ROWS = 16, FREED_KEYS_TOLERATED = 1 << 16 };

KeyIndex *key_index_retain(KeyIndex *index) {
    ref_retain(&index->refs);
    return index;
}

void key_index_spoil(KeyIndex *index) {
    index->spoiled = true;
    key_map_release(&index->keys);
    memory_release(&index->shadowed);
    shadow_release(&index->shadow);
}

void key_index_release(KeyIndex **index) {
    KeyIndex *dying = TAKE(*index);
    if (!dying || !ref_drop(&dying->refs)) return;
    key_index_spoil(dying);
    memory_free(dying);
}

bool key_index_is_usable(const KeyIndex *index) { return index && !index->spoiled; }

static Entry *entry_of(const KeyIndex *index, uint32_t id) { return key_map_payload(&index->keys, id); }

static IndexList key_columns(const Table *table) {
    IndexList columns = {0};
    VEC_EACH (column, &table->order_by) VEC_PUSH(&columns, *column);
    if (!table->partition_follows_key) VEC_PUSH(&columns, table->partition);
    return columns;
}

static bool number_keys(KeyIndex *index, const Table *table, const Batch *rows, uint32_t *ids, Error *err) {
    AUTO(vec) IndexList columns = key_columns(table);
    AUTO(memory) Column **keys = NEW_ARRAY(Column *, columns.count);
    for (size_t i = 0; i < columns.count; i++) keys[i] = rows->columns[columns.items[i]];
    return key_map_insert(&index->keys, keys, columns.count, rows->rows, ids, err);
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
        *entry_of(index, ids[row]) = (Entry){granule->part->slot, (uint32_t)part_row, versions[row]};
    }
    index->live_keys += granule->rows->rows;
    if (!index->shadowed) return true;
    TRY(granule_load_all(granule, index->shadowed, err));
    Error ignored;
    if (table->merge_patch != NOT_FOUND && !check_patches(table, granule->rows, &ignored))
        index->shadow.has_malformed_documents = true;
    uint32_t first = shadow_append(&index->shadow, index->shadowed, granule->rows, index->keys.count);
    for (uint32_t row = 0; row < granule->rows->rows; row++) shadow_places(&index->shadow)[ids[row]] = first + row;
    return true;
}

/* A displaced row's key is that of the row that displaced it, so only patching needs keys in the shadow. */
static bool *columns_to_shadow(const Table *table, const bool *followed) {
    bool patches = table->merge_patch != NOT_FOUND;
    if (!followed && !patches) return NULL;
    bool *columns = table_inputs_of(table, NULL);
    VEC_EACH (i, &table->stored_columns) columns[*i] = patches || (followed[*i] && !table->columns.items[*i].is_key);
    return columns;
}

static bool build_index(const Table *table, const Exec *exec, TableData *data, const bool *followed, Error *err) {
    if (data->key_index) key_index_spoil(data->key_index);
    key_index_release(&data->key_index);
    KeyIndex *index = data->key_index = NEW(KeyIndex);
    index->refs = 1;
    index->shadowed = columns_to_shadow(table, followed);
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

/* A KeyMap cannot drop keys, so one that is mostly freed keys is built again. */
static bool needs_building(const KeyIndex *index) {
    return !key_index_is_usable(index) || index->keys.count > 2 * index->live_keys + FREED_KEYS_TOLERATED;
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

/* Points each key to its latest row in the last part of `data`, and kills the others. Returns the accepted rows. */
static Selection replace_rows(KeyIndex *index, TableData *data, const uint64_t *versions, const uint8_t *doomed,
                              int64_t now_ns) {
    TablePart *fresh = &data->parts.items[data->parts.count - 1];
    size_t slot_count, rows = fresh->part->rows;
    AUTO(memory) TablePart **by_slot = parts_by_slot(data, 0, &slot_count);
    take_free_slot(by_slot, fresh);
    const uint32_t *ids = fresh->key_ids->data;
    Selection accepted = {NEW_ARRAY(uint32_t, rows)};
    for (uint32_t row = 0; row < rows; row++) {
        if (row + PREFETCH_ROWS < rows) __builtin_prefetch(entry_of(index, ids[row + PREFETCH_ROWS]), 1);
        Entry *entry = entry_of(index, ids[row]);
        if (entry->slot && versions[row] < entry->version) {
            table_part_kill(fresh, row, now_ns);
            continue;
        }
        if (entry->slot) table_part_kill(by_slot[entry->slot], entry->row, now_ns);
        index->live_keys += !entry->slot;
        *entry = (Entry){fresh->slot, row, versions[row]};
        accepted.rows[accepted.count++] = row;
        if (!doomed || !doomed[row]) continue;
        table_part_kill(fresh, row, now_ns);
        entry->slot = 0;
        index->live_keys--;
    }
    return accepted;
}

/* Moves the shadow on to the accepted rows, and returns those that they displaced, if any column of them is followed.
 */
static Batch *follow_in_shadow(KeyIndex *index, const bool *followed, const Batch *rows, const uint32_t *ids,
                               const uint8_t *doomed, Selection accepted) {
    uint32_t first = shadow_append(&index->shadow, index->shadowed, rows, index->keys.count);
    uint32_t *places = shadow_places(&index->shadow);
    size_t room = accepted.count * (doomed ? 2 : 1);
    AUTO(memory) uint32_t *new_rows = NEW_ARRAY(uint32_t, room);
    AUTO(memory) uint32_t *old_places = NEW_ARRAY(uint32_t, room);
    size_t count = 0;
    for (size_t i = 0; i < accepted.count; i++) {
        if (i + PREFETCH_ROWS < accepted.count) __builtin_prefetch(&places[ids[accepted.rows[i + PREFETCH_ROWS]]], 1);
        uint32_t row = new_rows[count] = accepted.rows[i];
        old_places[count] = places[ids[row]];
        count += old_places[count] != NO_ROW;
        places[ids[row]] = first + row;
        if (!doomed || !doomed[row]) continue;
        new_rows[count] = row;
        old_places[count++] = first + row;
        places[ids[row]] = NO_ROW;
    }
    Batch *displaced = followed ? batch_new(rows->column_count, count) : NULL;
    for (size_t i = 0; followed && i < rows->column_count; i++) {
        const Column *shadowed = index->shadow.rows->columns[i];
        if (followed[i])
            displaced->columns[i] =
                column_gather(shadowed ? shadowed : rows->columns[i], shadowed ? old_places : new_rows, count);
    }
    return displaced;
}

void upsert_release(Upsert *upsert) {
    column_release(&upsert->doomed);
    batch_release(&upsert->accepted);
    batch_release(&upsert->displaced);
}

bool key_index_upsert(const Table *table, const Exec *exec, TableData *data, const Batch *given, Upsert *upsert,
                      Error *err) {
    if (needs_building(data->key_index)) TRY(build_index(table, exec, data, upsert->followed, err));
    KeyIndex *index = data->key_index;
    AUTO(column) Column *key_ids = column_new_fixed(type_of(TYPE_UINT32), given->rows);
    const uint32_t *ids = key_ids->data;
    TRY(number_keys(index, table, given, key_ids->data, err));
    AUTO(column) Column *flags = TAKE(upsert->doomed);
    uint8_t *doomed = flags ? flags->data : NULL;
    AUTO(batch) Batch *rows = table->merge_patch == NOT_FOUND
                                  ? batch_retain(given)
                                  : apply_patches(table, &index->shadow, ids, given, doomed, index->keys.count);
    AUTO(memory) uint64_t *versions = read_versions(table, rows);
    table_data_append(data,
                      (TablePart){fresh_part_new(table, rows), .created_ns = exec->now_ns, .key_ids = TAKE(key_ids)});
    AUTO(selection) Selection accepted = replace_rows(index, data, versions, doomed, exec->now_ns);
    if (index->shadowed) upsert->displaced = follow_in_shadow(index, upsert->followed, rows, ids, doomed, accepted);
    if (flags) upsert->doomed = column_gather(flags, accepted.rows, accepted.count);
    if (upsert->lists_accepted) upsert->accepted = batch_select(rows, accepted);
    return true;
}

void key_index_forget(KeyIndex *index, const TablePart *part, size_t row) {
    uint32_t id = (uint32_t)column_integer(part->key_ids, row);
    entry_of(index, id)->slot = 0;
    if (index->shadowed) shadow_places(&index->shadow)[id] = NO_ROW;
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
    for (size_t i = 0; i < part_count; i++) {
        TablePart *part = &data->parts.items[first_part + i];
        take_free_slot(by_slot, part);
        const uint32_t *ids = part->key_ids->data;
        for (size_t row = 0, rows = part->part->rows; row < rows; row++) {
            if (row + PREFETCH_ROWS < rows) __builtin_prefetch(entry_of(index, ids[row + PREFETCH_ROWS]), 1);
            Entry *entry = entry_of(index, ids[row]);
            if (is_input[entry->slot])
                *entry = (Entry){part->slot, (uint32_t)row, entry->version};
            else
                table_part_kill(part, row, now_ns);
        }
    }
}
