#include "sinks/parts/backup.h"

#include "sinks/parts/commit_log.h"
#include "sinks/parts/directory.h"

#include <errno.h>

enum { COPY_STEP_BYTES = 1 << 20 };

Backup backup_take(const Manifest *manifest, const StoreEntry *extra) {
    Backup backup = {0};
    AUTO(checkpoint) Checkpoint checkpoint = {0};
    checkpoint_init(&checkpoint, manifest);
    Buffer payload = {0};
    for (; checkpoint_next(&checkpoint, &payload); payload = (Buffer){0}) VEC_PUSH(&backup.payloads, payload);
    manifest_describe(manifest, extra, 1, &payload);
    VEC_PUSH(&backup.payloads, payload);

    GHashTableIter each;
    g_hash_table_iter_init(&each, manifest->parts);
    for (DiskPart *part; g_hash_table_iter_next(&each, NULL, (void **)&part);)
        if (part->path) VEC_PUSH(&backup.parts, part_retain(&part->part));
    return backup;
}

void backup_release(Backup *backup) {
    VEC_EACH (payload, &backup->payloads) buffer_release(payload);
    vec_release(&backup->payloads);
    held_parts_release(&backup->parts);
}

typedef struct Copy {
    const Backup *backup;
    FileOps *files;
    const _Atomic(bool) *cancelled;
    Arena *arena;
    CommitLog *log;
    VEC(Directory) directories; /* The copy's own first. */
    bool is_finished;
    size_t next_payload;
} Copy;

/* The backup made the directory, so all that is in it is the backup's own. */
static void remove_directory(const Copy *copy, const char *path) {
    Directory made = {.path = path};
    Error ignored; /* The backup's own failure is the one to report. */
    if (directory_open(&made, copy->files, true, copy->arena, &ignored))
        VEC_EACH (name, &made.names)
            (void)copy->files->remove(copy->files, arena_printf(copy->arena, "%s/%s", path, *name));
    (void)copy->files->remove(copy->files, path);
}

static void copy_release(Copy *copy) {
    commit_log_release(&copy->log);
    for (size_t i = copy->directories.count; i--;) {
        if (!copy->is_finished) remove_directory(copy, copy->directories.items[i].path);
        file_release(&copy->directories.items[i].lock);
    }
    arena_release(&copy->arena);
}

static bool add_directory(Copy *copy, const char *disk, const char *path, Error *err) {
    ARENA_PUSH(copy->arena, &copy->directories, (Directory){disk, path});
    return directory_open(&copy->directories.items[copy->directories.count - 1], copy->files, false, copy->arena, err);
}

static bool find_directory(Copy *copy, const char *disk, const char **out, Error *err) {
    VEC_EACH (directory, &copy->directories) {
        *out = directory->path;
        if (!g_strcmp0(directory->disk, disk)) return true;
    }
    g_autofree char *name = g_uri_escape_string(disk, NULL, true);
    *out = arena_printf(copy->arena, "%s/disk-%s", copy->directories.items[0].path, name);
    return add_directory(copy, disk, *out, err) &&
           directory_claim_disk(&copy->directories.items[copy->directories.count - 1], copy->files,
                                commit_log_store_id(copy->log), false, err);
}

static bool copy_bytes(const Copy *copy, const DiskPart *part, const char *path, Error *err) {
    AUTO(file) File from = {0}, to = {0};
    TRY(file_open(copy->files, part->path, FILE_READ, &from, err) &&
        file_open(copy->files, path, FILE_CREATE, &to, err));
    AUTO(buffer) Buffer bytes = {0};
    for (uint64_t done = 0; done < part->part.bytes; done += bytes.size) {
        if (copy->cancelled && *copy->cancelled) return FAIL(err, ERR_QUERY_WAS_CANCELLED, "the backup was cancelled");
        TRY(file_read(&from, done, MIN(part->part.bytes - done, (uint64_t)COPY_STEP_BYTES), &bytes, err));
        TRY(file_write(&to, done, buffer_str(&bytes), err));
    }
    return file_sync_new(&to, err);
}

/* A part's file never changes, so two directories can share it. */
static bool add_part(Copy *copy, const DiskPart *part, Error *err) {
    const char *directory;
    TRY(find_directory(copy, part->part.disk, &directory, err));
    const char *path = arena_printf(copy->arena, "%s%s", directory, strrchr(part->path, '/'));
    bool is_linked = copy->files->link && copy->files->link(copy->files, part->path, path) == 0;
    return is_linked || copy_bytes(copy, part, path, err);
}

static bool next_record(void *context, Buffer *record) {
    Copy *copy = context;
    TRY(copy->next_payload < copy->backup->payloads.count);
    buffer_append_str(record, buffer_str(&copy->backup->payloads.items[copy->next_payload++]));
    return true;
}

bool backup_write(const Backup *backup, FileOps *files, const char *directory, const _Atomic(bool) *cancelled,
                  Error *err) {
    int status = files->make_directory(files, directory);
    if (status == EEXIST) {
        error_set(err, ERR_BACKUP_ALREADY_EXISTS, "%s already exists", excerpt(str_from(directory)).text);
        return WITH_HINT(err, "a backup makes a new directory; choose another name");
    }
    TRY(file_check(status, ERR_CANNOT_OPEN_FILE, "create the directory", directory, err));
    AUTO(copy) Copy copy = {backup, files, cancelled, arena_new(), commit_log_new(files, directory)};
    TRY(add_directory(&copy, NULL, directory, err));
    VEC_EACH (part, &backup->parts) TRY(add_part(&copy, disk_part_of(*part), err));
    VEC_EACH (made, &copy.directories) TRY(sync_check(files->sync_directory(files, made->path), made->path, err));
    TRY(commit_log_rewrite(copy.log, next_record, &copy, err));
    copy.is_finished = true;
    return true;
}
