/* Keeps the most recently read files open, and no more. Any thread may call anything. */
#pragma once

#include "engine/base/lock.h"
#include "sinks/parts/file.h"

#include <glib.h>

enum { IDLE_FILES_MAX = 128 };

typedef struct FilePool {
    FileOps *ops;
    Mutex mutex; /* Guards `idle` and every PooledFile. */
    GQueue idle; /* Open files that nobody is reading, the most recent first. */
} FilePool;

/* Starts as {0}. */
typedef struct PooledFile {
    File file;
    unsigned readers;
    GList link;
} PooledFile;

MUST_USE bool file_pool_read(FilePool *pool, PooledFile *pooled, const char *path, uint64_t position, size_t bytes,
                             Buffer *into, Error *err);
void file_pool_forget(FilePool *pool, PooledFile *pooled); /* Nobody may be reading it. */
