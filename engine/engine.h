/* The engine as its host sees it. It has no threads, files or clock of its own: the host lends them, and calls in.
 * Every function here may be called from any thread, and may block unless it says otherwise. */
#pragma once

#include "engine/base/durations.h"
#include "engine/formats.h"
#include "engine/tables/store.h"

/* Things that the host should act on soon. */
typedef enum EngineEvent {
    EVENT_SOURCES_CHANGED, /* Look at engine_sources again. */
    EVENT_COMMIT_WANTED,   /* Enough rows wait in memory that a commit should not wait for its timer. */
    EVENT_UPKEEP_WANTED,   /* engine_upkeep has work. */
    EVENT_MESSAGES_WAIT,   /* The outbox has messages that only a commit lets go: commit within 50 ms. */
    EVENT_COMMITTED,       /* Look at outbox_state again. */
} EngineEvent;

typedef struct Seek Seek;
typedef struct Source Source;

typedef struct EngineHost {
    Store *store;     /* Borrowed. */
    Workers *workers; /* May be NULL. */
    const TimeZone *zone;
    bool allows_fake_time;
    uint64_t outbox_max_bytes; /* As stored; 0 for no bound. */
    FindInputFormat find_input_format;
    FindOutputFormat find_output_format;

    void *context; /* For the calls below. */
    int64_t (*now_ns)(void *context);
    /* For FROM INFILE and dictionaries. NULL refuses them. */
    bool (*open_file)(void *context, const char *path, ByteSource **out, Error *err);
    /* Must not block or call the engine. May be NULL. */
    void (*notify)(void *context, EngineEvent event);
    /* Appends the rows of system.kafka_consumers. May be NULL. */
    void (*describe_consumers)(void *context, const Schema *schema, Batch *rows);
    /* SYSTEM SEEK, which ends in engine_move_positions. NULL refuses it. */
    bool (*seek)(void *context, const Source *source, const Seek *seek, Error *err);
    /* Whether a client could be made for a Kafka table that a statement defines. Asks no broker. May be NULL. */
    bool (*check_source)(void *context, const Source *source, Error *err);
    /* The directory that BACKUP TO means by `path`, which the caller frees. NULL refuses it. */
    bool (*place_backup)(void *context, const char *path, char **out, Error *err);
} EngineHost;

/* Recovers the last commit. */
MUST_USE bool engine_open(const EngineHost *host, Engine **out, Error *err);
void engine_release(Engine **engine); /* Commits nothing. No other call may be running. */

/* Makes everything that is visible now durable. Callers that arrive together share one commit. The host calls this at
 * least once a second; statements that write call it themselves. It costs nothing if nothing changed. */
MUST_USE bool engine_commit(Engine *engine, Error *err);

/* Does one piece of background work that is due: TTL, a merge, a refresh. The host calls it on EVENT_UPKEEP_WANTED,
 * once a second, and again while `*did_work`. Cancelling `progress` abandons the piece. */
MUST_USE bool engine_upkeep(Engine *engine, Progress *progress, bool *did_work, Error *err);

/* Moves the entities of Segments tables whose time has come. The host calls it many times a second while `*keeps_time`,
 * which says that there is such a table, and else now and then. */
MUST_USE bool engine_tick(Engine *engine, bool *keeps_time, Error *err);

typedef struct PipelineFile {
    const char *path;
    Str text;
} PipelineFile;
/* Makes the catalog agree with the files, in one durable step or not at all. */
MUST_USE bool engine_apply_pipeline(Engine *engine, const PipelineFile *files, size_t count, Error *err);

typedef struct TableStatus {
    const char *database, *name, *engine;
    uint64_t rows, parts, stored_bytes, memory_bytes;
} TableStatus;

typedef enum StatementClass { STATEMENT_SELECT, STATEMENT_INSERT, STATEMENT_OTHER, STATEMENT_CLASSES } StatementClass;
typedef struct StatementTotals {
    Durations durations;
    uint64_t failures, read_rows;
} StatementTotals;

typedef struct EngineStatus {
    VEC(TableStatus) tables;
    uint64_t commits;
    int64_t last_commit_ns, last_commit_duration_ns; /* 0 before the first. */
    Durations commit_durations;
    StatementTotals statements[STATEMENT_CLASSES];
    uint64_t uncommitted_bytes;
    const char *hold; /* Why ingestion is held back, or NULL. */
} EngineStatus;
EngineStatus engine_status(Engine *engine, Arena *arena); /* Does not block. */
