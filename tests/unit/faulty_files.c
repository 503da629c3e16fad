/* The memory file system plays the page cache. Beside it lies what the disk holds, and the changes on their way there.
 */
#include "tests/unit/faulty_files.h"

#include "engine/base/buffer.h"
#include "engine/base/vec.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <glib.h>

enum { SECTOR_BYTES = 512 };

typedef struct Change {
    uint64_t position;
    Str bytes; /* No data means a truncation to `position`. */
} Change;

typedef struct Inode {
    bool is_directory, is_part;
    Buffer durable;
    VEC(Change) unsynced;
} Inode;

typedef struct FaultyFiles {
    FileOps ops;
    FileOps *cache;
    Arena *arena;                      /* Inodes, paths and bytes. */
    GHashTable *names, *durable_names; /* Path to Inode. */
    GHashTable *handles;               /* To Inode. */
    Random random;
    Fault fault;
    FileConditions conditions;
    FileCounts counts;
} FaultyFiles;

/* Declares `files`, and returns from the caller if this call is to fail. */
#define ENTER(files, ops)                    \
    FaultyFiles *files = (FaultyFiles *)ops; \
    if (strikes(files)) return files->fault.status

static bool strikes(FaultyFiles *files) {
    files->counts.calls++;
    return faulty_files_fired(&files->ops) && (files->fault.is_lasting || files->counts.calls == files->fault.call);
}

static void interrupt(FileOps *ops) {
    const FileConditions *conditions = faulty_files_conditions(ops);
    if (conditions->interrupt) conditions->interrupt(conditions->context);
}

static bool is_lucky(FaultyFiles *files) { return random_below(&files->random, 4) != 0; }
static Inode *inode_of(FaultyFiles *files, FileHandle file) {
    return g_hash_table_lookup(files->handles, GINT_TO_POINTER(file));
}

static void set_name(FaultyFiles *files, GHashTable *names, const char *path, Inode *inode) {
    if (inode)
        g_hash_table_insert(names, arena_text(files->arena, str_from(path)), inode);
    else
        g_hash_table_remove(names, path);
}

static void set_size(Buffer *bytes, size_t size) {
    if (size > bytes->size) memset(buffer_reserve(bytes, size - bytes->size), 0, size - bytes->size);
    bytes->size = size;
}

static void write_back(FaultyFiles *files, Inode *inode, bool loses_some) {
    Buffer *disk = &inode->durable;
    VEC_EACH (change, &inode->unsynced) {
        if (!change->bytes.data && (!loses_some || is_lucky(files))) set_size(disk, change->position);
        for (size_t done = 0, step; done < change->bytes.size; done += step) {
            size_t position = change->position + done;
            step = MIN(change->bytes.size - done, SECTOR_BYTES - position % SECTOR_BYTES);
            if (loses_some && !is_lucky(files)) continue;
            set_size(disk, MAX(disk->size, position + step));
            memcpy(disk->data + position, change->bytes.data + done, step);
        }
    }
    inode->unsynced.count = 0;
}

static void release_inode(void *inode) { buffer_release(&((Inode *)inode)->durable); }

static Inode *new_file(FaultyFiles *files, const char *path) {
    Inode *inode = ARENA_NEW(files->arena, Inode);
    inode->is_part = g_str_has_suffix(path, ".part");
    arena_defer(files->arena, release_inode, inode);
    return inode;
}

static int faulty_open(FileOps *ops, const char *path, FileMode mode, FileHandle *out) {
    ENTER(files, ops);
    int status = files->cache->open(files->cache, path, mode, out);
    if (status) return status;
    Inode *inode = g_hash_table_lookup(files->names, path);
    if (!inode) set_name(files, files->names, path, inode = new_file(files, path));
    if (mode == FILE_CREATE) ARENA_PUSH(files->arena, &inode->unsynced, {0});
    g_hash_table_insert(files->handles, GINT_TO_POINTER(*out), inode);
    return 0;
}

static int faulty_lock(FileOps *ops, const char *directory, FileHandle *out) {
    ENTER(files, ops);
    int status = files->cache->lock(files->cache, directory, out);
    if (!status) g_hash_table_insert(files->handles, GINT_TO_POINTER(*out), NULL);
    return status;
}

static void faulty_close(FileOps *ops, FileHandle file) {
    FaultyFiles *files = (FaultyFiles *)ops;
    ASSERT(g_hash_table_remove(files->handles, GINT_TO_POINTER(file)));
    files->cache->close(files->cache, file);
}

static int faulty_size(FileOps *ops, FileHandle file, uint64_t *out) {
    ENTER(files, ops);
    return files->cache->size(files->cache, file, out);
}

static int faulty_read(FileOps *ops, FileHandle file, uint64_t position, void *into, size_t bytes) {
    interrupt(ops);
    ENTER(files, ops);
    files->counts.bytes_read += bytes;
    return files->cache->read(files->cache, file, position, into, bytes);
}

static int faulty_write(FileOps *ops, FileHandle file, uint64_t position, const void *data, size_t bytes) {
    FaultyFiles *files = (FaultyFiles *)ops;
    interrupt(ops);
    int status = strikes(files) ? files->fault.status : files->conditions.is_full ? ENOSPC : 0;
    bool has_died = files->fault.is_lasting && files->counts.calls > files->fault.call;
    files->counts.writes++;
    if (status) bytes = bytes && !has_died ? random_below(&files->random, bytes) : 0;
    if (bytes) {
        MEMORY_USE(MEMORY_FOR_COMMITS); /* A real disk needs no memory of ours. */
        ASSERT(files->cache->write(files->cache, file, position, data, bytes) == 0);
        ARENA_PUSH(files->arena, &inode_of(files, file)->unsynced,
                   {position, {arena_copy(files->arena, data, bytes), bytes}});
    }
    return status;
}

static int faulty_truncate(FileOps *ops, FileHandle file, uint64_t bytes) {
    ENTER(files, ops);
    ARENA_PUSH(files->arena, &inode_of(files, file)->unsynced, {bytes});
    return files->cache->truncate(files->cache, file, bytes);
}

static int faulty_sync(FileOps *ops, FileHandle file) {
    FaultyFiles *files = (FaultyFiles *)ops;
    interrupt(ops);
    bool fails = strikes(files);
    files->counts.syncs++;
    Inode *inode = inode_of(files, file);
    bool is_skipped = files->conditions.skipped == (inode->is_part ? SKIP_PART_SYNCS : SKIP_LOG_SYNCS);
    if (!is_skipped && (!fails || !files->fault.is_lasting)) write_back(files, inode, fails);
    return fails ? files->fault.status : 0;
}

static int faulty_rename(FileOps *ops, const char *from, const char *to) {
    ENTER(files, ops);
    int status = files->cache->rename(files->cache, from, to);
    if (status) return status;
    set_name(files, files->names, to, g_hash_table_lookup(files->names, from));
    set_name(files, files->names, from, NULL);
    return 0;
}

static int faulty_remove(FileOps *ops, const char *path) {
    ENTER(files, ops);
    int status = files->cache->remove(files->cache, path);
    if (!status) set_name(files, files->names, path, NULL);
    return status;
}

static int faulty_make_directory(FileOps *ops, const char *path) {
    ENTER(files, ops);
    int status = files->cache->make_directory(files->cache, path);
    if (!status) set_name(files, files->names, path, arena_copy(files->arena, &(Inode){true}, sizeof(Inode)));
    return status;
}

static int compare_paths(const void *a, const void *b) { return strcmp(a, b); }

/* Those in the cache and those on the disk, parents first. Some come twice. */
static GList *all_paths(FaultyFiles *files) {
    GList *paths = g_list_concat(g_hash_table_get_keys(files->names), g_hash_table_get_keys(files->durable_names));
    return g_list_sort(paths, compare_paths);
}

static void make_name_durable(FaultyFiles *files, const char *path) {
    set_name(files, files->durable_names, path, g_hash_table_lookup(files->names, path));
}

static int faulty_sync_directory(FileOps *ops, const char *directory) {
    FaultyFiles *files = (FaultyFiles *)ops;
    bool fails = strikes(files);
    files->counts.syncs++;
    files->counts.failed_directory_syncs += fails;
    if (fails) return files->fault.status;
    if (files->conditions.skipped == SKIP_DIRECTORY_SYNCS) return 0;
    g_autoptr(GList) paths = all_paths(files);
    for (const GList *path = paths; path; path = path->next) {
        g_autofree char *parent = g_path_get_dirname(path->data);
        if (strcmp(parent, directory) == 0) make_name_durable(files, path->data);
    }
    return files->cache->sync_directory(files->cache, directory);
}

static int faulty_list(FileOps *ops, const char *directory, VisitName visit, void *context) {
    ENTER(files, ops);
    return files->cache->list(files->cache, directory, visit, context);
}

static void faulty_destroy(FileOps *ops) {
    FaultyFiles *files = (FaultyFiles *)ops;
    file_ops_release(&files->cache);
    g_hash_table_unref(files->names);
    g_hash_table_unref(files->durable_names);
    g_hash_table_unref(files->handles);
    arena_release(&files->arena);
    memory_free(files);
}

FileOps *faulty_files_new(uint64_t seed) {
    FaultyFiles *files = NEW(FaultyFiles);
    *files = (FaultyFiles){.cache = file_ops_new_memory(),
                           .arena = arena_new(),
                           .names = g_hash_table_new(g_str_hash, g_str_equal),
                           .durable_names = g_hash_table_new(g_str_hash, g_str_equal),
                           .handles = g_hash_table_new(NULL, NULL),
                           .random = {seed}};
    files->ops = (FileOps){.open = faulty_open,
                           .lock = faulty_lock,
                           .close = faulty_close,
                           .size = faulty_size,
                           .read = faulty_read,
                           .write = faulty_write,
                           .truncate = faulty_truncate,
                           .sync = faulty_sync,
                           .rename = faulty_rename,
                           .remove = faulty_remove,
                           .make_directory = faulty_make_directory,
                           .sync_directory = faulty_sync_directory,
                           .list = faulty_list,
                           .destroy = faulty_destroy};
    return &files->ops;
}

void faulty_files_arm(FileOps *ops, Fault fault) {
    FaultyFiles *files = (FaultyFiles *)ops;
    files->fault = fault;
    files->counts = (FileCounts){0};
}

bool faulty_files_fired(const FileOps *ops) {
    const FaultyFiles *files = (const FaultyFiles *)ops;
    return files->fault.call && files->counts.calls >= files->fault.call;
}

FileConditions *faulty_files_conditions(FileOps *ops) { return &((FaultyFiles *)ops)->conditions; }

FileCounts faulty_files_counts(const FileOps *ops) {
    const FaultyFiles *files = (const FaultyFiles *)ops;
    FileCounts counts = files->counts;
    counts.open_handles = g_hash_table_size(files->handles);
    return counts;
}

/* Fails if the directory above it was lost. */
static bool restore(FileOps *cache, const char *path, const Inode *inode) {
    if (inode->is_directory) return cache->make_directory(cache, path) == 0;
    FileHandle file;
    TRY(cache->open(cache, path, FILE_CREATE, &file) == 0);
    ASSERT(cache->write(cache, file, 0, buffer_str(&inode->durable).data, inode->durable.size) == 0);
    cache->close(cache, file);
    return true;
}

void faulty_files_cut_power(FileOps *ops, PowerCut cut) {
    FaultyFiles *files = (FaultyFiles *)ops;
    ASSERT(g_hash_table_size(files->handles) == 0);
    file_ops_release(&files->cache);
    files->cache = file_ops_new_memory();
    g_autoptr(GList) paths = all_paths(files);
    for (const GList *each = paths; each; each = each->next) {
        const char *path = each->data;
        if (each->next && strcmp(path, each->next->data) == 0) continue;
        if (cut == LOSE_SOME_UNSYNCED && is_lucky(files)) make_name_durable(files, path);
        Inode *inode = g_hash_table_lookup(files->durable_names, path);
        if (inode && cut == LOSE_SOME_UNSYNCED) write_back(files, inode, true);
        if (inode) inode->unsynced.count = 0;
        if (inode && !restore(files->cache, path, inode)) inode = NULL;
        set_name(files, files->names, path, inode);
        make_name_durable(files, path);
    }
    faulty_files_arm(ops, (Fault){0});
}
