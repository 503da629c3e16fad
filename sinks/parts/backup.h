/* A copy of a store's last commit, in a new directory. The parts of a disk go to its subdirectory "disk-NAME". */
#pragma once

#include "sinks/parts/manifest.h"

/* What a copy needs, after which the store is free to move on. */
typedef struct Backup {
    VEC(Buffer) payloads; /* Of the copy's log. */
    HeldParts parts;      /* Those with files, which stay while they are held. */
} Backup;

Backup backup_take(const Manifest *manifest, const StoreEntry *extra);
/* The log comes last, so a copy that was cut short has none. One that fails removes its files. */
MUST_USE bool backup_write(const Backup *backup, FileOps *files, const char *directory, const _Atomic(bool) *cancelled,
                           Error *err);
void backup_release(Backup *backup);
