#include "engine/base/memory.h"
#include "sinks/parts/file_ops.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_PERMISSIONS = 0640, DIRECTORY_PERMISSIONS = 0750 };

static int status_of(long result) { return result < 0 ? errno : 0; }

static int open_with(const char *path, int flags, FileHandle *out) {
    *out = (FileHandle)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC, FILE_PERMISSIONS));
    return status_of(*out);
}

static int posix_open(FileOps *ops, const char *path, FileMode mode, FileHandle *out) {
    static const int flags[] = {
        [FILE_READ] = O_RDONLY, [FILE_UPDATE] = O_RDWR, [FILE_CREATE] = O_RDWR | O_CREAT | O_TRUNC};
    return open_with(path, flags[mode], out);
}

static int posix_lock(FileOps *ops, const char *directory, FileHandle *out) {
    FileHandle handle;
    int status = open_with(directory, O_RDONLY | O_DIRECTORY, &handle);
    if (status) return status;
    status = status_of(flock(handle, LOCK_EX | LOCK_NB));
    if (status)
        close(handle);
    else
        *out = handle;
    return status;
}

static void posix_close(FileOps *ops, FileHandle file) { close(file); }

static int posix_size(FileOps *ops, FileHandle file, uint64_t *out) {
    struct stat facts;
    if (fstat(file, &facts) < 0) return errno;
    *out = (uint64_t)facts.st_size;
    return 0;
}

static int posix_read(FileOps *ops, FileHandle file, uint64_t position, void *into, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t step = TEMP_FAILURE_RETRY(pread(file, (char *)into + done, bytes - done, (off_t)(position + done)));
        if (step <= 0) return step ? errno : ENODATA;
        done += (size_t)step;
    }
    return 0;
}

static int posix_write(FileOps *ops, FileHandle file, uint64_t position, const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t step =
            TEMP_FAILURE_RETRY(pwrite(file, (const char *)data + done, bytes - done, (off_t)(position + done)));
        if (step <= 0) return step ? errno : ENOSPC;
        done += (size_t)step;
    }
    return 0;
}

static int posix_truncate(FileOps *ops, FileHandle file, uint64_t bytes) {
    return status_of(TEMP_FAILURE_RETRY(ftruncate(file, (off_t)bytes)));
}

static int posix_sync(FileOps *ops, FileHandle file) { return status_of(fdatasync(file)); }
static int posix_rename(FileOps *ops, const char *from, const char *to) { return status_of(rename(from, to)); }
static int posix_remove(FileOps *ops, const char *path) { return status_of(remove(path)); }
static int posix_link(FileOps *ops, const char *from, const char *to) { return status_of(link(from, to)); }
static int posix_make_directory(FileOps *ops, const char *path) {
    return status_of(mkdir(path, DIRECTORY_PERMISSIONS));
}

static int posix_sync_directory(FileOps *ops, const char *path) {
    FileHandle handle;
    int status = open_with(path, O_RDONLY | O_DIRECTORY, &handle);
    if (status) return status;
    status = status_of(fsync(handle));
    close(handle);
    return status;
}

static int posix_list(FileOps *ops, const char *directory, VisitName visit, void *context) {
    DIR *listing = opendir(directory);
    if (!listing) return errno;
    const struct dirent *entry;
    for (errno = 0; (entry = readdir(listing)); errno = 0)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) visit(context, entry->d_name);
    int status = errno;
    closedir(listing);
    return status;
}

static void posix_destroy(FileOps *ops) { memory_free(ops); }

FileOps *file_ops_new_posix(void) {
    FileOps *ops = NEW(FileOps);
    *ops = (FileOps){.open = posix_open,
                     .lock = posix_lock,
                     .close = posix_close,
                     .size = posix_size,
                     .read = posix_read,
                     .write = posix_write,
                     .truncate = posix_truncate,
                     .sync = posix_sync,
                     .rename = posix_rename,
                     .remove = posix_remove,
                     .link = posix_link,
                     .make_directory = posix_make_directory,
                     .sync_directory = posix_sync_directory,
                     .list = posix_list,
                     .destroy = posix_destroy};
    return ops;
}
