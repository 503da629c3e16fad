#include "sinks/parts/file.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <xxhash.h>
#if defined(__x86_64__) && !defined(RIFFLE_PORTABLE) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h> /* Redirects XXH3 to the widest vectors that the CPU has. */
#endif

bool format_version_check(uint64_t version, const char *path, Error *err) {
    if (version == STORE_FORMAT_VERSION) return true;
    error_set(err, ERR_UNKNOWN_FORMAT_VERSION, "%s is in storage format %" PRIu64 ", and this riffle knows format %d",
              path, version, STORE_FORMAT_VERSION);
    return WITH_HINT(err, "run the release of riffle that wrote it, or a later one");
}

uint64_t checksum_of(Str bytes, uint64_t seed) { return XXH3_64bits_withSeed(bytes.data, bytes.size, seed); }

bool file_check(int status, ErrorCode code, const char *verb, const char *path, Error *err) {
    if (status == 0) return true;
    if (status == ENODATA) return FAIL(err, ERR_CORRUPTED_DATA, "%s is cut short", path);
    bool is_full = status == ENOSPC || status == EDQUOT;
    error_set(err, is_full ? ERR_NOT_ENOUGH_SPACE : code, "cannot %s %s: %s", verb, path, g_strerror(status));
    if (is_full) error_set_hint(err, "free some space on that file system");
    if (status == EACCES) error_set_hint(err, "check its owner and permissions");
    return false;
}

bool sync_check(int status, const char *path, Error *err) {
    if (status == 0) return true;
    error_set(err, ERR_CANNOT_FSYNC, "cannot sync %s: %s", path, g_strerror(status));
    return WITH_HINT(err, "check the disk and its free space, then restart riffle to go on from the last commit");
}

bool file_open(FileOps *ops, const char *path, FileMode mode, File *out, Error *err) {
    FileHandle handle = NO_FILE;
    TRY(file_check(ops->open(ops, path, mode, &handle), ERR_CANNOT_OPEN_FILE, "open", path, err));
    *out = (File){ops, handle, path};
    return true;
}

void file_release(File *file) {
    if (file->ops) file->ops->close(file->ops, file->handle);
    *file = (File){0};
}

bool file_size(const File *file, uint64_t *out, Error *err) {
    int status = file->ops->size(file->ops, file->handle, out);
    return file_check(status, ERR_CANNOT_READ_FROM_FILE_DESCRIPTOR, "measure", file->path, err);
}

bool file_read(const File *file, uint64_t position, size_t bytes, Buffer *into, Error *err) {
    into->size = 0;
    int status = file->ops->read(file->ops, file->handle, position, buffer_reserve(into, bytes), bytes);
    TRY(file_check(status, ERR_CANNOT_READ_FROM_FILE_DESCRIPTOR, "read", file->path, err));
    into->size = bytes;
    return true;
}

bool file_write(const File *file, uint64_t position, Str bytes, Error *err) {
    int status = file->ops->write(file->ops, file->handle, position, bytes.data, bytes.size);
    return file_check(status, ERR_CANNOT_WRITE_TO_FILE_DESCRIPTOR, "write", file->path, err);
}

bool file_sync_new(const File *file, Error *err) {
    int status = file->ops->sync(file->ops, file->handle);
    return file_check(status, ERR_CANNOT_WRITE_TO_FILE_DESCRIPTOR, "finish writing", file->path, err);
}
