/* Files and the standard streams, as the engine reads and writes them. */
#pragma once

#include "engine/formats.h"

ByteSource *stream_stdin(void);
MUST_USE bool stream_open(const char *path, ByteSource **out, Error *err);
/* Opens only a regular file under `directory`, against which a relative path is resolved. Links do not lead out. */
MUST_USE bool stream_open_within(const char *directory, const char *path, ByteSource **out, Error *err);
/* Likewise for a backup that is yet to be made. `directory` is made if it is missing. The caller frees the path. */
MUST_USE bool path_for_new_within(const char *directory, const char *path, char **out, Error *err);
/* Appends from the source until it ends or the buffer holds at least `enough_bytes`. */
MUST_USE bool stream_fill(ByteSource *source, size_t enough_bytes, Buffer *into, Error *err);
MUST_USE bool stream_read_file(const char *path, Buffer *into, Error *err);

MUST_USE bool stream_write(int descriptor, Str bytes, Error *err);
MUST_USE bool stream_write_stdout(void *unused, Str bytes, Error *err); /* Fits Request.write. */
