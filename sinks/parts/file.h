/* FileOps with errors that name the file. */
#pragma once

#include "engine/base/buffer.h"
#include "sinks/parts/file_ops.h"

/* Covers the commit log, parts and everything encoded in them. */
enum { STORE_FORMAT_VERSION = 1 };
MUST_USE bool format_version_check(uint64_t version, const char *path, Error *err);

uint64_t checksum_of(Str bytes, uint64_t seed);

/* Turns what a FileOps call returned into "cannot `verb` `path`: reason". A full disk overrides `code`. */
MUST_USE bool file_check(int status, ErrorCode code, const char *verb, const char *path, Error *err);
/* A failed sync is CANNOT_FSYNC whatever the reason, because it must never be tried again. */
MUST_USE bool sync_check(int status, const char *path, Error *err);

/* An open file, or {0}. */
typedef struct File {
    FileOps *ops;
    FileHandle handle;
    const char *path; /* Borrowed. */
} File;

MUST_USE bool file_open(FileOps *ops, const char *path, FileMode mode, File *out, Error *err);
void file_release(File *file);
MUST_USE bool file_size(const File *file, uint64_t *out, Error *err);
/* Replaces the contents of `into`. */
MUST_USE bool file_read(const File *file, uint64_t position, size_t bytes, Buffer *into, Error *err);
MUST_USE bool file_write(const File *file, uint64_t position, Str bytes, Error *err);
/* For a file that nothing refers to yet and that is thrown away on failure, which is then only a failed write. */
MUST_USE bool file_sync_new(const File *file, Error *err);
