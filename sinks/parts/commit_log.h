/* A file of records, each of which is durable as a whole or not at all. It does not know what they hold.
 *
 *   header   "RIFFLOG\n", u64 format version, u64 store id, u64 salt, u64 end of the checkpoint, u64 XXH3 of those
 *   record   u64 bytes, u64 XXH3 of the payload, u64 XXH3 of those two seeded with salt + position, payload
 *
 * A log is born whole, by a rename, with the records of a checkpoint. After that a record is written only once the one
 * before it is synced, so a crash can tear the last alone: a bad record in the checkpoint, or with a sound record
 * header anywhere after it, is damage. To put the last record under that rule too, an empty one follows it as a
 * witness once it is synced. The witness gets no sync until the log closes, and the next record overwrites it.
 *
 * One thread at a time. */
#pragma once

#include "sinks/parts/file.h"

#define LOG_NAME "commit.log"
#define NEW_LOG_NAME LOG_NAME ".new"

typedef struct CommitLog CommitLog;

CommitLog *commit_log_new(FileOps *files, const char *directory);
void commit_log_release(CommitLog **log);
const char *commit_log_path(const CommitLog *log);
uint64_t commit_log_bytes(const CommitLog *log);
uint64_t commit_log_store_id(const CommitLog *log); /* Random, and kept by every rewrite. */

typedef bool (*VisitRecord)(void *context, Str payload, Error *err);
/* Visits the records of an existing log. Unless `read_only`, it then drops a torn tail and makes the rest durable. */
MUST_USE bool commit_log_recover(CommitLog *log, bool read_only, VisitRecord visit, void *context, Error *err);

/* A record is built in place: this empties the buffer and leaves room for the header. The caller adds the payload. */
void commit_log_begin_record(Buffer *record);
/* Writes and syncs. After any error but CANNOT_FSYNC, the log is as it was. */
MUST_USE bool commit_log_append(CommitLog *log, Buffer *record, Error *err);

/* Adds the payload of the next record to `record`, or returns false at the end. */
typedef bool (*NextRecord)(void *context, Buffer *record);
/* Creates the log, or replaces it, with these records. After any error but CANNOT_FSYNC, the log is as it was. */
MUST_USE bool commit_log_rewrite(CommitLog *log, NextRecord next, void *context, Error *err);
