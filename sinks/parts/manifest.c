#include "sinks/parts/manifest.h"

#include "engine/base/hash.h"

typedef enum Operation { OP_NEXT_ID = 1, OP_PART, OP_PUT, OP_ERASE } Operation;
enum { CHECKPOINT_RECORD_BYTES = 1 << 20, OPERATION_OVERHEAD_BYTES = 8 };

static guint hash_entry(const void *entry) { return (guint)hash_bytes(((const StoreEntry *)entry)->key); }
static gboolean equal_entries(const void *a, const void *b) {
    return str_equal(((const StoreEntry *)a)->key, ((const StoreEntry *)b)->key);
}

static void free_entry(void *entry) {
    part_release(&((StoreEntry *)entry)->part);
    memory_free(entry);
}

void manifest_init(Manifest *manifest, PartHome *home) {
    *manifest = (Manifest){.home = home,
                           .entries = g_hash_table_new_full(hash_entry, equal_entries, free_entry, NULL),
                           .parts = g_hash_table_new(g_int64_hash, g_int64_equal),
                           .next_part_id = 1};
}

void manifest_release(Manifest *manifest) {
    g_hash_table_unref(manifest->parts);
    g_hash_table_unref(manifest->entries);
}

void held_parts_release(HeldParts *parts) {
    VEC_EACH (part, parts) part_release(part);
    vec_release(parts);
}

/* ---- Changing ---- */

static size_t entry_bytes(const StoreEntry *entry) {
    return OPERATION_OVERHEAD_BYTES + entry->key.size + entry->value.size;
}
static size_t part_bytes(const DiskPart *part) { return OPERATION_OVERHEAD_BYTES + part->contents.size; }

static void erase(Manifest *manifest, Str key, HeldParts *dropped) {
    StoreEntry *entry = g_hash_table_lookup(manifest->entries, &(StoreEntry){.key = key});
    if (!entry) return;
    manifest->bytes -= entry_bytes(entry);
    if (entry->part) {
        DiskPart *part = disk_part_of(entry->part);
        VEC_PUSH(dropped, TAKE(entry->part));
        if (--part->holders == 0) {
            manifest->bytes -= part_bytes(part);
            g_hash_table_remove(manifest->parts, &part->part.id);
        }
    }
    g_hash_table_remove(manifest->entries, entry);
}

static Str copy_to(char *room, Str bytes) {
    if (bytes.size) memcpy(room, bytes.data, bytes.size);
    return (Str){room, bytes.size};
}

static void add(Manifest *manifest, const StoreEntry *change) {
    StoreEntry *entry = memory_alloc(sizeof *entry + change->key.size + change->value.size + PADDING_BYTES);
    char *room = (char *)(entry + 1);
    *entry = (StoreEntry){copy_to(room, change->key), copy_to(room + change->key.size, change->value)};
    g_hash_table_add(manifest->entries, entry);
    manifest->bytes += entry_bytes(entry);
    if (!change->part) return;
    entry->part = part_retain(change->part);
    DiskPart *part = disk_part_of(entry->part);
    if (part->holders++ > 0) return;
    manifest->bytes += part_bytes(part);
    g_hash_table_insert(manifest->parts, &part->part.id, part);
}

void manifest_apply(Manifest *manifest, const StoreEntry *changes, size_t count, HeldParts *dropped) {
    for (size_t i = 0; i < count; i++) {
        erase(manifest, changes[i].key, dropped);
        if (!changes[i].erase) add(manifest, &changes[i]);
    }
}

/* ---- Describing ---- */

static void describe_next_id(const Manifest *manifest, Buffer *out) {
    buffer_append_char(out, OP_NEXT_ID);
    buffer_append_varint(out, manifest->next_part_id);
}

static void describe_part(const Part *part, Buffer *out) {
    buffer_append_char(out, OP_PART);
    buffer_append_varint(out, part->id);
    buffer_append_sized(out, part->disk ? str_from(part->disk) : STR(""));
    buffer_append_varint(out, part->bytes);
    buffer_append_sized(out, buffer_str(&disk_part_of(part)->contents));
}

static void describe_change(const StoreEntry *change, Buffer *out) {
    buffer_append_char(out, change->erase ? OP_ERASE : OP_PUT);
    buffer_append_sized(out, change->key);
    if (change->erase) return;
    buffer_append_sized(out, change->value);
    buffer_append_varint(out, change->part ? change->part->id : 0);
}

void manifest_describe(const Manifest *manifest, const StoreEntry *changes, size_t count, Buffer *out) {
    g_autoptr(GHashTable) described = g_hash_table_new(NULL, NULL);
    describe_next_id(manifest, out);
    for (size_t i = 0; i < count; i++) {
        Part *part = changes[i].erase ? NULL : changes[i].part;
        if (part && disk_part_of(part)->holders == 0 && g_hash_table_add(described, part)) describe_part(part, out);
        describe_change(&changes[i], out);
    }
}

void checkpoint_init(Checkpoint *checkpoint, const Manifest *manifest) {
    *checkpoint = (Checkpoint){.manifest = manifest, .described = g_hash_table_new(NULL, NULL)};
    g_hash_table_iter_init(&checkpoint->entries, manifest->entries);
}

void checkpoint_release(Checkpoint *checkpoint) { g_clear_pointer(&checkpoint->described, g_hash_table_unref); }

bool checkpoint_next(void *context, Buffer *out) {
    Checkpoint *checkpoint = context;
    if (checkpoint->is_done) return false;
    describe_next_id(checkpoint->manifest, out);
    while (out->size < CHECKPOINT_RECORD_BYTES) {
        StoreEntry *entry;
        checkpoint->is_done = !g_hash_table_iter_next(&checkpoint->entries, (void **)&entry, NULL);
        if (checkpoint->is_done) break;
        if (entry->part && g_hash_table_add(checkpoint->described, entry->part)) describe_part(entry->part, out);
        describe_change(entry, out);
    }
    return true;
}

/* ---- Replaying ---- */

typedef struct Replay {
    Manifest *manifest;
    Reader in;
    VEC(StoreEntry) changes;
    GHashTable *new_parts; /* By id. */
    HeldParts held;
} Replay;

static void replay_release(Replay *replay) {
    vec_release(&replay->changes);
    g_hash_table_unref(replay->new_parts);
    held_parts_release(&replay->held);
}

static bool replay_part(Replay *replay) {
    uint64_t id = reader_varint(&replay->in);
    AUTO(memory) char *disk = memory_copy_text(reader_sized(&replay->in));
    DiskPart *part = disk_part_new(replay->manifest->home, id, *disk ? disk : NULL);
    VEC_PUSH(&replay->held, &part->part);
    g_hash_table_insert(replay->new_parts, &part->part.id, part);
    part->part.bytes = reader_varint(&replay->in);
    Str contents = reader_sized(&replay->in);
    if (contents.size) disk_part_place_in_memory(part, contents);
    return (contents.size == 0 || contents.size == part->part.bytes) &&
           !g_hash_table_contains(replay->manifest->parts, &id);
}

static bool replay_put(Replay *replay) {
    StoreEntry change = {.key = reader_sized(&replay->in)};
    change.value = reader_sized(&replay->in);
    uint64_t id = reader_varint(&replay->in);
    if (id) change.part = g_hash_table_lookup(replay->new_parts, &id);
    if (id && !change.part) change.part = g_hash_table_lookup(replay->manifest->parts, &id);
    VEC_PUSH(&replay->changes, change);
    return !id || change.part;
}

static bool replay_operation(Replay *replay) {
    switch (reader_varint(&replay->in)) {
    case OP_NEXT_ID: replay->manifest->next_part_id = reader_varint(&replay->in); return true;
    case OP_PART: return replay_part(replay);
    case OP_PUT: return replay_put(replay);
    case OP_ERASE: VEC_PUSH(&replay->changes, {.key = reader_sized(&replay->in), .erase = true}); return true;
    default: return false;
    }
}

bool manifest_replay(Manifest *manifest, Str payload, Error *err) {
    AUTO(replay) Replay replay = {manifest, {payload}, .new_parts = g_hash_table_new(g_int64_hash, g_int64_equal)};
    while (replay.in.rest.size)
        if (!replay_operation(&replay) || replay.in.failed)
            return FAIL(err, ERR_CORRUPTED_DATA, "a record is malformed");
    manifest_apply(manifest, replay.changes.items, replay.changes.count, &replay.held);
    return true;
}
