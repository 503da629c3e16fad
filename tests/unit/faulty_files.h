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
    unsigned calls, writes, syncs, open_handles;
    uint64_t bytes_read;
} FileCounts;

FileOps *faulty_files_new(uint64_t seed);
void faulty_files_arm(FileOps *ops, Fault fault); /* Restarts the counts of calls. */
bool faulty_files_fired(const FileOps *ops);      /* Since it was armed. */
FileCounts faulty_files_counts(const FileOps *ops);
/* Every handle must be closed. Disarms the fault. */
void faulty_files_cut_power(FileOps *ops, PowerCut cut);
