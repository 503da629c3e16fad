#include "sinks/parts/directory.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>

#define OWNER_NAME "owner"
#define NEW_OWNER_NAME OWNER_NAME ".new"

/* The parent is synced even if the directory is there, since a process may have died between the two steps. */
static bool make_directories(FileOps *files, const char *path, Error *err) {
    g_autofree char *parent = g_path_get_dirname(path);
    int status = files->make_directory(files, path);
    if (status == ENOENT && strcmp(parent, path) != 0) {
        TRY(make_directories(files, parent, err));
        status = files->make_directory(files, path);
    }
    bool existed = status == EEXIST;
    TRY(existed || file_check(status, ERR_CANNOT_OPEN_FILE, "create the directory", path, err));
    status = files->sync_directory(files, parent);
    bool is_not_ours_to_sync = existed && (status == EACCES || status == EROFS || status == EINVAL);
    return is_not_ours_to_sync || sync_check(status, parent, err);
}

static bool lock(Directory *directory, FileOps *files, Error *err) {
    FileHandle handle = NO_FILE;
    int status = files->lock(files, directory->path, &handle);
    if (status == EWOULDBLOCK) {
        error_set(err, ERR_CANNOT_OPEN_FILE, "the directory %s is in use by another riffle process", directory->path);
        return WITH_HINT(err, "stop that process, query it with `riffle sql`, or choose another directory");
    }
    TRY(file_check(status, ERR_CANNOT_OPEN_FILE, "lock the directory", directory->path, err));
    directory->lock = (File){files, handle, directory->path};
    return true;
}

typedef struct Listing {
    Directory *directory;
    Arena *arena;
} Listing;

static void note_name(void *context, const char *name) {
    Listing *listing = context;
    ARENA_PUSH(listing->arena, &listing->directory->names, arena_text(listing->arena, str_from(name)));
}

bool directory_open(Directory *directory, FileOps *files, bool read_only, Arena *arena, Error *err) {
    if (!read_only) TRY(make_directories(files, directory->path, err) && lock(directory, files, err));
    int status = files->list(files, directory->path, note_name, &(Listing){directory, arena});
    return (read_only && status == ENOENT) || file_check(status, ERR_CANNOT_OPEN_FILE, "list", directory->path, err);
}

bool directory_has(const Directory *directory, const char *name) {
    VEC_EACH (held, &directory->names)
        if (strcmp(*held, name) == 0) return true;
    return false;
}

bool directory_check_unused(const Directory *directory, const char *leftover, Error *err) {
    VEC_EACH (name, &directory->names) {
        if (**name == '.' || strcmp(*name, "lost+found") == 0 || strcmp(*name, leftover) == 0) continue;
        error_set(err, ERR_BAD_ARGUMENTS, "the directory %s is not riffle's and is not empty: it holds %s",
                  directory->path, excerpt(str_from(*name)).text);
        return WITH_HINT(err, "choose an empty or a new directory");
    }
    return true;
}

static bool write_owner(const Directory *directory, FileOps *files, const char *path, Str owner, Error *err) {
    g_autofree char *new_path = g_build_filename(directory->path, NEW_OWNER_NAME, NULL);
    AUTO(file) File file = {0};
    TRY(file_open(files, new_path, FILE_CREATE, &file, err));
    TRY(file_write(&file, 0, owner, err) && file_sync_new(&file, err));
    TRY(file_check(files->rename(files, new_path, path), ERR_CANNOT_WRITE_TO_FILE_DESCRIPTOR, "create", path, err));
    return sync_check(files->sync_directory(files, directory->path), directory->path, err);
}

static bool check_owner(const Directory *directory, FileOps *files, const char *path, Str owner, Error *err) {
    AUTO(file) File file = {0};
    AUTO(buffer) Buffer found = {0};
    uint64_t bytes;
    TRY(file_open(files, path, FILE_READ, &file, err) && file_size(&file, &bytes, err));
    TRY(file_read(&file, 0, MIN(bytes, owner.size + 1), &found, err));
    if (str_equal(buffer_str(&found), owner)) return true;
    error_set(err, ERR_BAD_ARGUMENTS, "%s does not mark its directory as disk %s of this data directory", path,
              excerpt(str_from(directory->disk)).text);
    return WITH_HINT(err, "give each disk of each data directory a directory of its own");
}

bool directory_claim_disk(const Directory *directory, FileOps *files, uint64_t store_id, bool read_only, Error *err) {
    g_autofree char *path = g_build_filename(directory->path, OWNER_NAME, NULL);
    g_autofree char *owner = g_strdup_printf("riffle store %016" PRIx64 ", disk %s\n", store_id, directory->disk);
    if (directory_has(directory, OWNER_NAME)) return check_owner(directory, files, path, str_from(owner), err);
    TRY(directory_check_unused(directory, NEW_OWNER_NAME, err));
    return read_only || write_owner(directory, files, path, str_from(owner), err);
}
