/* Orders the writes so that a crash at any moment leaves the last acknowledged commit, or the one under way:
 *
 *   1. A part's file is synced when it is finished, and its directory before the first record that names it.
 *   2. A commit is acknowledged once its record is synced.
 *   3. A file is removed only after a synced record has dropped its part, or if no record ever named it.
 *   4. After a failed sync nobody knows what the disk holds, so nothing more is committed or removed. */
#include "sinks/parts/disk_store.h"

#include "sinks/parts/backup.h"
#include "sinks/parts/commit_log.h"
#include "sinks/parts/directory.h"
#include "sinks/parts/manifest.h"

enum {
    LOG_SLACK_BYTES = 1 << 20, /* The log is rewritten once it passes twice its live bytes and this. */
    READ_ONLY_ATTEMPTS = 3,
};

typedef struct DiskStore {
    Store store;
    FileOps *files;
    Arena *arena;
    VEC(Directory) directories; /* The data directory first. Fixed once open. */
    PartHome home;

    Mutex mutex; /* Guards the rest, and is held through a commit. */
    CommitLog *log;
    Manifest manifest;
    uint64_t rewrite_again_at_bytes; /* Keeps a full disk from being tried at every commit. */
    Error sync_failure;
} DiskStore;

static const Directory *find_directory(const DiskStore *store, const char *disk) {
    VEC_EACH (directory, &store->directories)
        if (g_strcmp0(directory->disk, disk) == 0) return directory;
    return NULL;
}

static bool unknown_disk(const char *disk, Error *err) {
    error_set(err, ERR_UNKNOWN_DISK, "no disk is named %s", excerpt(str_from(disk)).text);
    return WITH_HINT(err, "give its directory in the configuration file");
}

/* ---- Committing ---- */

static bool sync_names_of_new_parts(DiskStore *store, const StoreEntry *changes, size_t count, Error *err) {
    VEC_EACH (directory, &store->directories) {
        bool has_new_file = false;
        for (size_t i = 0; i < count; i++) {
            if (changes[i].erase || !changes[i].part) continue;
            const DiskPart *part = disk_part_of(changes[i].part);
            has_new_file |= part->path && part->holders == 0 && g_strcmp0(part->part.disk, directory->disk) == 0;
        }
        if (has_new_file)
            TRY(sync_check(store->files->sync_directory(store->files, directory->path), directory->path, err));
    }
    return true;
}

static bool write_commit(DiskStore *store, const StoreEntry *changes, size_t count, Error *err) {
    TRY(sync_names_of_new_parts(store, changes, count, err));
    AUTO(buffer) Buffer record = {0};
    commit_log_begin_record(&record);
    manifest_describe(&store->manifest, changes, count, &record);
    return commit_log_append(store->log, &record, err);
}

static void stop_if_sync_failed(DiskStore *store, const Error *err) {
    if (err->code != ERR_CANNOT_FSYNC) return;
    store->sync_failure = *err;
    store->home.removes_files = false;
}

static bool rewrite_log(DiskStore *store, Error *err) {
    AUTO(checkpoint) Checkpoint checkpoint = {0};
    checkpoint_init(&checkpoint, &store->manifest);
    return commit_log_rewrite(store->log, checkpoint_next, &checkpoint, err);
}

/* The old log and the new both hold the commit that was just made, so it stands whatever happens here. */
static void rewrite_log_if_mostly_dead(DiskStore *store) {
    uint64_t bytes = commit_log_bytes(store->log);
    if (bytes < MAX(2 * store->manifest.bytes + LOG_SLACK_BYTES, store->rewrite_again_at_bytes)) return;
    Error err;
    store->rewrite_again_at_bytes = 0;
    if (rewrite_log(store, &err)) return;
    stop_if_sync_failed(store, &err);
    store->rewrite_again_at_bytes = bytes + LOG_SLACK_BYTES;
}

static bool commit(Store *base, const StoreEntry *changes, size_t count, Error *err) {
    DiskStore *store = (DiskStore *)base;
    AUTO(held_parts) HeldParts dropped = {0}; /* Declared first, so that files are removed outside the lock. */
    LOCK(&store->mutex);
    if (store->sync_failure.code) {
        *err = store->sync_failure;
        return false;
    }
    if (count == 0) return true;
    if (!store->home.read_only && !write_commit(store, changes, count, err)) {
        stop_if_sync_failed(store, err);
        return false;
    }
    manifest_apply(&store->manifest, changes, count, &dropped);
    if (!store->home.read_only) rewrite_log_if_mostly_dead(store);
    return true;
}

/* ---- The rest of the interface ---- */

static bool load(Store *base, bool (*visit)(void *context, const StoreEntry *entry, Error *err), void *context,
                 Error *err) {
    DiskStore *store = (DiskStore *)base;
    LOCK(&store->mutex);
    GHashTableIter each;
    g_hash_table_iter_init(&each, store->manifest.entries);
    for (void *entry; g_hash_table_iter_next(&each, &entry, NULL);) TRY(visit(context, entry, err));
    return true;
}

static bool begin_part(Store *base, const PartOptions *options, PartWriter **out, Error *err) {
    DiskStore *store = (DiskStore *)base;
    const Directory *directory = find_directory(store, options->disk);
    if (!directory) return unknown_disk(options->disk, err);
    *out = disk_part_writer_new(&store->home, store->manifest.next_part_id++, directory->path, options);
    return true;
}

static Backup take_backup(DiskStore *store, const StoreEntry *extra) {
    LOCK(&store->mutex);
    return backup_take(&store->manifest, extra);
}

static bool back_up(Store *base, const char *directory, const StoreEntry *extra, const _Atomic(bool) *cancelled,
                    Error *err) {
    DiskStore *store = (DiskStore *)base;
    AUTO(backup) Backup backup = take_backup(store, extra);
    return backup_write(&backup, store->files, directory, cancelled, err);
}

static bool has_disk(Store *base, const char *name) { return find_directory((DiskStore *)base, name) != NULL; }

static void destroy(Store *base) {
    DiskStore *store = (DiskStore *)base;
    store->home.removes_files = false;
    manifest_release(&store->manifest);
    commit_log_release(&store->log);
    VEC_EACH (directory, &store->directories) file_release(&directory->lock);
    arena_release(&store->arena);
    memory_free(store);
}

/* ---- Opening ---- */

static bool replay(void *manifest, Str payload, Error *err) { return manifest_replay(manifest, payload, err); }

static bool open_log(DiskStore *store, Error *err) {
    Directory *data = &store->directories.items[0];
    bool read_only = store->home.read_only;
    TRY(directory_open(data, store->files, read_only, store->arena, err));
    if (directory_has(data, LOG_NAME)) return commit_log_recover(store->log, read_only, replay, &store->manifest, err);
    TRY(directory_check_unused(data, NEW_LOG_NAME, err));
    return read_only || rewrite_log(store, err);
}

static bool open_disks(DiskStore *store, Error *err) {
    bool read_only = store->home.read_only;
    for (size_t i = 1; i < store->directories.count; i++) {
        Directory *directory = &store->directories.items[i];
        if (!directory_open(directory, store->files, read_only, store->arena, err) ||
            !directory_claim_disk(directory, store->files, commit_log_store_id(store->log), read_only, err))
            return WITH_CONTEXT(err, "disk %s", excerpt(str_from(directory->disk)).text);
    }
    return true;
}

static bool load_parts(DiskStore *store, Error *err) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, store->manifest.parts);
    for (DiskPart *part; g_hash_table_iter_next(&each, NULL, (void **)&part);) {
        const Directory *directory = find_directory(store, part->part.disk);
        if (!directory) return unknown_disk(part->part.disk, err) || WITH_CONTEXT(err, "%s", store->home.log_path);
        if (part->contents.size == 0) disk_part_place_in_directory(part, directory->path);
        TRY(disk_part_load(part, err));
    }
    return true;
}

static bool is_orphan(const DiskStore *store, const char *name) {
    char *suffix;
    uint64_t id = g_ascii_strtoull(name, &suffix, 10);
    if (!g_ascii_isdigit(*name) || strcmp(suffix, PART_SUFFIX) != 0) return strcmp(name, NEW_LOG_NAME) == 0;
    return !g_hash_table_contains(store->manifest.parts, &id);
}

/* A file that will not go is only wasted space, and no reason to refuse to start. */
static void remove_orphans(DiskStore *store) {
    VEC_EACH (directory, &store->directories)
        VEC_EACH (name, &directory->names) {
            g_autofree char *path = g_build_filename(directory->path, *name, NULL);
            if (is_orphan(store, *name)) (void)store->files->remove(store->files, path);
        }
}

static void add_directory(DiskStore *store, const char *disk, const char *path) {
    Str trimmed = str_from(path);
    while (trimmed.size > 1 && trimmed.data[trimmed.size - 1] == '/') trimmed.size--;
    Directory directory = {disk ? arena_text(store->arena, str_from(disk)) : NULL, arena_text(store->arena, trimmed)};
    ARENA_PUSH(store->arena, &store->directories, directory);
}

static DiskStore *new_store(FileOps *files, const char *directory, const Disk *disks, size_t disk_count,
                            bool read_only) {
    DiskStore *store = NEW(DiskStore);
    store->store = (Store){.load = load,
                           .begin_part = begin_part,
                           .commit = commit,
                           .back_up = back_up,
                           .has_disk = has_disk,
                           .destroy = destroy};
    store->files = files;
    store->arena = arena_new();
    store->mutex = MUTEX_INIT;
    add_directory(store, NULL, directory);
    for (size_t i = 0; i < disk_count; i++) add_directory(store, disks[i].name, disks[i].directory);
    store->log = commit_log_new(files, store->directories.items[0].path);
    store->home = (PartHome){
        .pool = {.ops = files, .mutex = MUTEX_INIT}, .log_path = commit_log_path(store->log), .read_only = read_only};
    manifest_init(&store->manifest, &store->home);
    return store;
}

static bool recover(DiskStore *store, Error *err) {
    TRY(open_log(store, err) && open_disks(store, err) && load_parts(store, err));
    if (store->home.read_only) return true;
    remove_orphans(store);
    store->home.removes_files = true;
    return true;
}

bool disk_store_open(FileOps *files, const char *directory, const Disk *disks, size_t disk_count, bool read_only,
                     Store **out, Error *err) {
    /* Beside a running daemon, a merge may remove a part between our reading the log and opening the file. */
    for (int attempts = read_only ? READ_ONLY_ATTEMPTS : 1; attempts > 0; attempts--) {
        AUTO(store) Store *store = &new_store(files, directory, disks, disk_count, read_only)->store;
        if (!recover((DiskStore *)store, err)) continue;
        *out = TAKE(store);
        return true;
    }
    return false;
}
