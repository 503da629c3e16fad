/* A file system in memory that fails on cue and can lose power. One thread at a time. */
#pragma once

#include "sinks/parts/file_ops.h"

typedef struct Fault {
    unsigned call;   /* Which call fails, counting from 1 and not counting close; 0 for none. */
    int status;      /* Its errno. A write is torn first, and a sync forgets some of its data for good. */
    bool is_lasting; /* Every later call fails too, as if the process had died there. */
} Fault;

typedef enum PowerCut {
    LOSE_ALL_UNSYNCED,
    LOSE_SOME_UNSYNCED, /* Each sector and each directory entry by its own luck. */
} PowerCut;

typedef struct FileCounts {
    unsigned calls, writes, syncs, failed_directory_syncs, open_handles;
    uint64_t bytes_read;
} FileCounts;

/* Syncs that report success and do nothing, as if the calls had been taken out of the code. */
typedef enum SkippedSyncs { SKIP_NO_SYNCS, SKIP_LOG_SYNCS, SKIP_PART_SYNCS, SKIP_DIRECTORY_SYNCS } SkippedSyncs;

/* These outlast arming and power cuts. */
typedef struct FileConditions {
    bool is_full; /* Every write is cut short with ENOSPC. */
    SkippedSyncs skipped;
    /* Called before each read, write and sync, where another thread could get its turn. It may use the files. */
    void (*interrupt)(void *context);
    void *context;
} FileConditions;

FileOps *faulty_files_new(uint64_t seed);
void faulty_files_arm(FileOps *ops, Fault fault); /* Restarts the counts of calls. */
bool faulty_files_fired(const FileOps *ops);      /* Since it was armed. */
FileConditions *faulty_files_conditions(FileOps *ops);
FileCounts faulty_files_counts(const FileOps *ops);
/* Every handle must be closed. Disarms the fault. */
void faulty_files_cut_power(FileOps *ops, PowerCut cut);
