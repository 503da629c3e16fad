/* The difference between two snapshots, as changes to a store's entries. */
#include "engine/catalog/stored_entries.h"

enum { DEAD_LISTS_MAX = 64 }; /* Then they are stored again as one. */

typedef struct ListCount {
    uint64_t part_id;
    size_t count;
} ListCount;

typedef struct Difference {
    Stored *stored;
    Arena *arena;
    VEC(StoreEntry) entries;
    VEC(ListCount) list_counts; /* What Stored.dead_lists becomes if the commit succeeds. */
} Difference;

static Str keep_bytes(Difference *difference, Str bytes) {
    return (Str){arena_copy(difference->arena, bytes.data, bytes.size), bytes.size};
}

static Str numbered_key(Difference *difference, char kind, const uint64_t *numbers, size_t count) {
    AUTO(buffer) Buffer key = {0};
    buffer_append_char(&key, kind);
    for (size_t i = 0; i < count; i++) buffer_append_varint(&key, numbers[i]);
    return keep_bytes(difference, buffer_str(&key));
}

static void put(Difference *difference, Str key, Str value, Part *part) {
    ARENA_PUSH(difference->arena, &difference->entries, (StoreEntry){key, keep_bytes(difference, value), part});
}

static void erase(Difference *difference, Str key) {
    ARENA_PUSH(difference->arena, &difference->entries, (StoreEntry){.key = key, .erase = true});
}

static Buffer encode_definition(const Definition *definition) {
    Buffer bytes = {0};
    buffer_append_sized(&bytes, str_from(definition->text));
    buffer_append_sized(&bytes, str_from(definition->file ? definition->file : ""));
    buffer_append_sized(&bytes, str_from(definition->zone ? definition->zone : ""));
    buffer_append_varint(&bytes, definition->detached);
    buffer_append_varint(&bytes, definition->join_use_nulls);
    VEC_EACH (name, &definition->stored_names) {
        buffer_append_sized(&bytes, str_from(name->column));
        buffer_append_sized(&bytes, str_from(name->stored));
    }
    return bytes;
}

static void diff_definition(Difference *difference, const Object *before, const Object *after) {
    Str key = numbered_key(difference, ENTRY_DEFINITION, &(after ? after : before)->definition.id, 1);
    AUTO(buffer) Buffer old_bytes = before ? encode_definition(&before->definition) : (Buffer){0};
    AUTO(buffer) Buffer new_bytes = after ? encode_definition(&after->definition) : (Buffer){0};
    if (!after)
        erase(difference, key);
    else if (!str_equal(buffer_str(&old_bytes), buffer_str(&new_bytes)))
        put(difference, key, buffer_str(&new_bytes), NULL);
}

/* Erases the lists from `count` on, and notes that this many are left. */
static void set_list_count(Difference *difference, uint64_t part_id, size_t count) {
    for (uint64_t list = count; list < stored_dead_lists(difference->stored, part_id); list++)
        erase(difference, numbered_key(difference, ENTRY_DEAD_ROWS, (uint64_t[]){part_id, list}, 2));
    ARENA_PUSH(difference->arena, &difference->list_counts, (ListCount){part_id, count});
}

static void diff_dead_rows(Difference *difference, const DeadRows *before, const TablePart *after) {
    if (!after->dead || (before && before->count == after->dead->count)) return;
    uint64_t part_id = after->part->id, list = stored_dead_lists(difference->stored, part_id);
    if (list == DEAD_LISTS_MAX) {
        list = 0;
        before = NULL;
    }
    AUTO(buffer) Buffer bytes = {0};
    buffer_append_varint(&bytes, (uint64_t)after->dead->since_ns);
    for (size_t word = 0, previous = 0; word < dead_rows_words(after->part->rows); word++) {
        for (uint64_t bits = after->dead->bits[word] & ~(before ? before->bits[word] : 0); bits; bits &= bits - 1) {
            size_t row = word * 64 + (size_t)__builtin_ctzll(bits);
            buffer_append_varint(&bytes, row - previous);
            previous = row;
        }
    }
    put(difference, numbered_key(difference, ENTRY_DEAD_ROWS, (uint64_t[]){part_id, list}, 2), buffer_str(&bytes),
        NULL);
    set_list_count(difference, part_id, list + 1);
}

static void diff_parts(Difference *difference, uint64_t table_id, const TableData *before, const TableData *after) {
    if (before == after) return;
    g_autoptr(GHashTable) gone = g_hash_table_new(NULL, NULL);
    if (before)
        VEC_EACH (part, &before->parts) g_hash_table_insert(gone, part->part, part);
    for (size_t i = 0; after && i < after->parts.count; i++) {
        const TablePart *part = &after->parts.items[i], *known = g_hash_table_lookup(gone, part->part);
        if (table_part_is_fresh(part)) continue;
        g_hash_table_remove(gone, part->part);
        diff_dead_rows(difference, known ? known->dead : NULL, part);
        if (known && known->arrival == part->arrival) continue;
        AUTO(buffer) Buffer bytes = {0};
        buffer_append_varint(&bytes, table_id);
        buffer_append_varint(&bytes, part->arrival);
        put(difference, numbered_key(difference, ENTRY_PART, &part->part->id, 1), buffer_str(&bytes), part->part);
    }
    for (size_t i = 0; before && i < before->parts.count; i++) {
        const Part *part = before->parts.items[i].part;
        if (!part->id || !g_hash_table_contains(gone, part)) continue;
        erase(difference, numbered_key(difference, ENTRY_PART, &part->id, 1));
        set_list_count(difference, part->id, 0);
    }
}

static Str note_key(Difference *difference, const Note *note) {
    char *key = arena_alloc(difference->arena, note->key.size + 1);
    key[0] = ENTRY_NOTE;
    memcpy(key + 1, note->key.data, note->key.size);
    return (Str){key, note->key.size + 1};
}

static void diff_notes(Difference *difference, const Snapshot *before, const Snapshot *after) {
    VEC_EACH (note, &after->notes) {
        const Note *known = snapshot_note(before, (*note)->key);
        if (!known || !str_equal(known->value, (*note)->value))
            put(difference, note_key(difference, *note), (*note)->value, NULL);
    }
    VEC_EACH (note, &before->notes) {
        if (!snapshot_note(after, (*note)->key)) erase(difference, note_key(difference, *note));
    }
}

bool stored_commit(Stored *stored, const Snapshot *before, const Snapshot *after, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    Difference difference = {stored, arena};
    VEC_EACH (object, &after->catalog->objects) {
        uint64_t id = (*object)->definition.id;
        const Object *known = stored->has_built_ins ? catalog_by_id(before->catalog, id) : NULL;
        if (known != *object) diff_definition(&difference, known, *object);
        diff_parts(&difference, id, snapshot_data(before, *object), snapshot_data(after, *object));
    }
    VEC_EACH (object, &before->catalog->objects) {
        if (snapshot_data(after, *object)) continue;
        diff_definition(&difference, *object, NULL);
        diff_parts(&difference, (*object)->definition.id, snapshot_data(before, *object), NULL);
    }
    diff_notes(&difference, before, after);
    /* Even with no difference: after a failed sync the disk may hold more than `before`, and only the store knows. */
    TRY(stored->store->commit(stored->store, difference.entries.items, difference.entries.count, err));
    stored->has_built_ins = true;
    VEC_EACH (lists, &difference.list_counts) stored_set_dead_lists(stored, lists->part_id, lists->count);
    return true;
}

bool stored_back_up(Store *store, const char *directory, Str key, const _Atomic(bool) *cancelled, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    StoreEntry note = {note_key(&(Difference){.arena = arena}, &(Note){.key = key}), STR("")};
    return store->back_up(store, directory, &note, cancelled, err);
}
