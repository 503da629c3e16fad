/* From a store's entries back to a snapshot. */
#include "engine/catalog/build.h"
#include "engine/catalog/stored_entries.h"
#include "engine/engine_state.h"

#include <stdlib.h>

typedef struct Recovery {
    Arena *arena;
    VEC(StoreEntry) entries; /* Copies, which retain their parts. */
    Blueprints blueprints;
} Recovery;

static void recovery_release(Recovery *recovery) {
    VEC_EACH (entry, &recovery->entries) part_release(&entry->part);
    arena_release(&recovery->arena);
}

static const char *read_text(Arena *arena, Reader *reader) {
    Str text = reader_sized(reader);
    return text.size ? arena_text(arena, text) : NULL;
}

/* What follows the kind in an entry's key. */
static Reader key_reader(const StoreEntry *entry) { return (Reader){str_slice(entry->key, 1, entry->key.size)}; }

static bool read_definition(Recovery *recovery, const StoreEntry *entry, Error *err) {
    Arena *arena = recovery->arena;
    Reader key = key_reader(entry), value = {entry->value};
    Definition definition = {.id = reader_varint(&key), .text = arena_text(arena, reader_sized(&value))};
    definition.file = read_text(arena, &value);
    definition.zone = read_text(arena, &value);
    definition.detached = reader_varint(&value);
    definition.join_use_nulls = reader_varint(&value);
    while (value.rest.size) {
        const char *column = arena_text(arena, reader_sized(&value));
        ARENA_PUSH(arena, &definition.stored_names, (StoredName){column, arena_text(arena, reader_sized(&value))});
    }
    ARENA_PUSH(arena, &recovery->blueprints, (Blueprint){definition});
    return reader_check(&value, "a stored definition", err);
}

static bool gather_entry(void *context, const StoreEntry *entry, Error *err) {
    Recovery *recovery = context;
    Arena *arena = recovery->arena;
    switch (entry->key.size ? entry->key.data[0] : 0) {
    case ENTRY_DEFINITION: return read_definition(recovery, entry, err);
    case ENTRY_PART:
    case ENTRY_DEAD_ROWS:
    case ENTRY_NOTE:
        ARENA_PUSH(arena, &recovery->entries,
                   (StoreEntry){{arena_text(arena, entry->key), entry->key.size},
                                {arena_text(arena, entry->value), entry->value.size},
                                entry->part ? part_retain(entry->part) : NULL});
        return true;
    default: return FAIL(err, ERR_CORRUPTED_DATA, "the commit log has an unknown entry %s", excerpt(entry->key).text);
    }
}

static int compare_ids(const void *a, const void *b) {
    uint64_t first = ((const Blueprint *)a)->definition.id, second = ((const Blueprint *)b)->definition.id;
    return (first > second) - (first < second);
}

static int compare_arrivals(const void *a, const void *b) {
    const TablePart *first = a, *second = b;
    if (first->arrival != second->arrival) return first->arrival < second->arrival ? -1 : 1;
    return (first->part->id > second->part->id) - (first->part->id < second->part->id);
}

static bool restore_part(Snapshot *snapshot, const StoreEntry *entry, int64_t now_ns, Error *err) {
    Reader value = {entry->value};
    const Object *table = catalog_by_id(snapshot->catalog, reader_varint(&value));
    uint64_t arrival = reader_varint(&value);
    value.failed |= !table || !entry->part;
    TRY(reader_check(&value, "the entry of a part", err));
    VEC_PUSH(&snapshot_edit_data(snapshot, table)->parts,
             (TablePart){part_retain(entry->part), .arrival = arrival, .created_ns = now_ns});
    return true;
}

static bool restore_dead_rows(Stored *stored, GHashTable *parts_by_id, const StoreEntry *entry, Error *err) {
    Reader key = key_reader(entry), value = {entry->value};
    uint64_t part_id = reader_varint(&key), list = reader_varint(&key);
    TablePart *part = g_hash_table_lookup(parts_by_id, GSIZE_TO_POINTER(part_id));
    int64_t since_ns = (int64_t)reader_varint(&value);
    for (uint64_t row = 0; value.rest.size && !value.failed;) {
        row += reader_varint(&value);
        value.failed |= !part || row >= part->part->rows || (part->dead && dead_rows_has(part->dead, row));
        if (!value.failed) table_part_kill(part, row, since_ns);
    }
    stored_set_dead_lists(stored, part_id, MAX(stored_dead_lists(stored, part_id), list + 1));
    return reader_check(&value, "a list of deleted rows", err);
}

static bool restore_rows(Stored *stored, const Recovery *recovery, Snapshot *snapshot, int64_t now_ns, Error *err) {
    VEC_EACH (entry, &recovery->entries) {
        if (entry->key.data[0] == ENTRY_PART) TRY(restore_part(snapshot, entry, now_ns, err));
        if (entry->key.data[0] == ENTRY_NOTE) snapshot_set_note(snapshot, key_reader(entry).rest, entry->value);
    }
    g_autoptr(GHashTable) parts_by_id = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < snapshot->catalog->objects.count; i++) {
        PartList *parts = &snapshot->data[i]->parts;
        if (parts->count) qsort(parts->items, parts->count, sizeof *parts->items, compare_arrivals);
        VEC_EACH (part, parts) g_hash_table_insert(parts_by_id, GSIZE_TO_POINTER(part->part->id), part);
    }
    VEC_EACH (entry, &recovery->entries) {
        if (entry->key.data[0] == ENTRY_DEAD_ROWS) TRY(restore_dead_rows(stored, parts_by_id, entry, err));
    }
    return true;
}

bool stored_open(const Engine *engine, Stored **out, Snapshot **snapshot, Error *err) {
    AUTO(stored) Stored *stored = NEW(Stored);
    *stored = (Stored){engine->host.store, g_hash_table_new(NULL, NULL)};
    AUTO(recovery) Recovery recovery = {arena_new()};
    Blueprints *blueprints = &recovery.blueprints;
    TRY(stored->store->load(stored->store, gather_entry, &recovery, err));
    stored->has_built_ins = !blueprints_add_built_in(recovery.arena, blueprints);
    qsort(blueprints->items, blueprints->count, sizeof *blueprints->items, compare_ids);

    AUTO(catalog) Catalog *catalog = NULL;
    TRY(catalog_build(blueprints, (BuildOptions){engine}, &catalog, NULL, err));
    AUTO(snapshot) Snapshot *restored = snapshot_new(catalog);
    TRY(restore_rows(stored, &recovery, restored, engine_now_ns(engine), err));
    *out = TAKE(stored);
    *snapshot = TAKE(restored);
    return true;
}

void stored_release(Stored **stored) {
    Stored *dying = TAKE(*stored);
    if (!dying) return;
    g_hash_table_unref(dying->dead_lists);
    memory_free(dying);
}
