/* The Store that keeps a commit log and part files in a directory. docs/storage.md has the formats. */
#pragma once

#include "engine/tables/store.h"
#include "sinks/parts/file_ops.h"

/* A further directory for parts, which `TTL ... TO DISK 'name'` refers to. */
typedef struct Disk {
    const char *name, *directory;
} Disk;

/* Makes the directories that are missing, locks them and recovers the last commit. It refuses a directory that another
 * process holds, one in a newer format, and one that has files but is not riffle's. `files` must outlive the store; the
 * other arguments are copied.
 *
 * With `read_only` it takes no lock and changes no file, so it works beside a running daemon, and a missing directory
 * counts as empty. Such a store is for dry runs: it accepts parts and commits, and keeps them only in memory. */
MUST_USE bool disk_store_open(FileOps *files, const char *directory, const Disk *disks, size_t disk_count,
                              bool read_only, Store **out, Error *err);
