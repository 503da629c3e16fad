/* An engine together with what it borrows: a store, workers, the clock, files, and threads for commits and upkeep. */
#pragma once

#include "engine/engine.h"
#include "sinks/parts/disk_store.h"

typedef struct HostOptions {
    const char *data_dir; /* NULL keeps everything in memory. */
    const Disk *disks;
    size_t disk_count;
    bool is_dry_run; /* Takes no lock and changes no file. */
    size_t threads;  /* 0 for one per core. */
    const TimeZone *zone;
    uint64_t outbox_max_bytes; /* 0 for no bound. */
    /* Statements come from the process's own user, so they may read any file and set the clock. */
    bool is_local;
    const char *files_dir;  /* Otherwise they read only here; NULL for nowhere. */
    const char *backup_dir; /* And they make backups only here. */

    void *context; /* These may be NULL, and follow the rules in EngineHost. */
    void (*sources_changed)(void *context);
    void (*committed)(void *context);
    void (*describe_consumers)(void *context, const Schema *schema, Batch *rows);
    bool (*seek)(void *context, const Source *source, const Seek *seek, Error *err);
    bool (*check_source)(void *context, const Source *source, Error *err);
} HostOptions;

typedef struct Host Host;

/* What `options` points to must outlive the host. */
MUST_USE bool host_open(const HostOptions *options, Host **out, Error *err);
void host_release(Host **host); /* Commits nothing. */
Engine *host_engine(const Host *host);

/* Starts committing each second, and doing upkeep. A failed sync then ends the process. */
void host_start_background(Host *host);
/* Recovers a new engine from the same files, as a restart would. Only without the background threads. */
MUST_USE bool host_reopen(Host *host, Error *err);

size_t host_default_threads(void);
size_t host_default_memory_bytes(void); /* A share of the machine's memory, or of the cgroup's if that is less. */
