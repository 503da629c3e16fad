/* The one seam for the store's file access, so that tests can fail any call and cut the power.
 *
 * Every call returns 0 or an errno value, and any thread may make it. Data is durable only after `sync`, and a name
 * that was made, moved or removed only after `sync_directory` on its directory. */
#pragma once

#include "engine/base/base.h"

typedef int FileHandle;
enum { NO_FILE = -1 };

typedef enum FileMode {
    FILE_READ,
    FILE_UPDATE, /* Reading and writing a file that exists. */
    FILE_CREATE, /* Likewise, but the file is made or emptied. */
} FileMode;

typedef void (*VisitName)(void *context, const char *name);

typedef struct FileOps FileOps;
struct FileOps {
    int (*open)(FileOps *ops, const char *path, FileMode mode, FileHandle *out);
    /* Holds a directory until the handle is closed or the process ends. EWOULDBLOCK if another handle holds it. */
    int (*lock)(FileOps *ops, const char *directory, FileHandle *out);
    void (*close)(FileOps *ops, FileHandle file);
    int (*size)(FileOps *ops, FileHandle file, uint64_t *out);
    /* ENODATA if the file ends first. */
    int (*read)(FileOps *ops, FileHandle file, uint64_t position, void *into, size_t bytes);
    /* A write that fails may have written some of the bytes. */
    int (*write)(FileOps *ops, FileHandle file, uint64_t position, const void *data, size_t bytes);
    int (*truncate)(FileOps *ops, FileHandle file, uint64_t bytes);
    int (*sync)(FileOps *ops, FileHandle file);
    int (*rename)(FileOps *ops, const char *from, const char *to); /* Replaces `to` atomically. */
    int (*remove)(FileOps *ops, const char *path);                 /* Or an empty directory. Handles still work. */
    int (*link)(FileOps *ops, const char *from, const char *to);   /* NULL where there are no hard links. */
    int (*make_directory)(FileOps *ops, const char *path);         /* One level. EEXIST if it is there. */
    int (*sync_directory)(FileOps *ops, const char *path);
    int (*list)(FileOps *ops, const char *directory, VisitName visit, void *context); /* `visit` may not call `ops`. */
    void (*destroy)(FileOps *ops);
};

FileOps *file_ops_new_posix(void);
/* An empty file system in memory, in which "/" and "." exist. It takes paths literally. */
FileOps *file_ops_new_memory(void);

static inline void file_ops_release(FileOps **ops) {
    FileOps *dying = TAKE(*ops);
    if (dying) dying->destroy(dying);
}
