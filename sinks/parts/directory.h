/* Taking possession of a directory. Start-up removes files, so it must first be sure that they are this store's. */
#pragma once

#include "engine/base/vec.h"
#include "sinks/parts/file.h"

typedef struct Directory {
    const char *disk; /* NULL for the data directory itself. */
    const char *path;
    File lock;
    VEC(const char *) names; /* What it held when it was opened. */
} Directory;

/* Makes the directory, locks it and lists it; with `read_only`, only lists it. The caller releases `lock`. */
MUST_USE bool directory_open(Directory *directory, FileOps *files, bool read_only, Arena *arena, Error *err);
bool directory_has(const Directory *directory, const char *name);
/* Fails unless it holds nothing but hidden files, lost+found and `leftover`, from a first start that was cut short. */
MUST_USE bool directory_check_unused(const Directory *directory, const char *leftover, Error *err);
/* Marks an unused directory as a disk of this store, or checks that it is marked so. */
MUST_USE bool directory_claim_disk(const Directory *directory, FileOps *files, uint64_t store_id, bool read_only,
                                   Error *err);
