#include "daemon/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

enum { FILL_STEP_BYTES = 16 << 10, DIRECTORY_PERMISSIONS = 0750 };

typedef struct FileSource {
    ByteSource source;
    int descriptor;
    Excerpt name;
} FileSource;

static bool read_file(ByteSource *source, char *into, size_t capacity, size_t *got, Error *err) {
    const FileSource *file = (FileSource *)source;
    ssize_t bytes = TEMP_FAILURE_RETRY(read(file->descriptor, into, capacity));
    if (bytes < 0)
        return FAIL(err, ERR_CANNOT_READ_FROM_FILE_DESCRIPTOR, "cannot read %s: %s", file->name.text,
                    g_strerror(errno));
    *got = (size_t)bytes;
    return true;
}

static void close_file(ByteSource *source) {
    FileSource *file = (FileSource *)source;
    if (file->descriptor != STDIN_FILENO) close(file->descriptor);
    memory_free(file);
}

static ByteSource *file_source_new(int descriptor, Excerpt name) {
    FileSource *file = NEW(FileSource);
    *file = (FileSource){.source = {.read = read_file, .destroy = close_file}, .descriptor = descriptor, .name = name};
    return &file->source;
}

ByteSource *stream_stdin(void) { return file_source_new(STDIN_FILENO, (Excerpt){"standard input"}); }

bool stream_open(const char *path, ByteSource **out, Error *err) {
    Excerpt name = excerpt(str_from(path));
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(err, errno == ENOENT ? ERR_FILE_DOESNT_EXIST : ERR_CANNOT_OPEN_FILE, "cannot open %s: %s",
                    name.text, g_strerror(errno));
    *out = file_source_new(descriptor, name);
    return true;
}

static bool lies_within(const char *directory, const char *path) {
    g_autofree char *prefix = g_build_filename(directory, "/", NULL);
    return g_str_has_prefix(path, prefix);
}

bool stream_open_within(const char *directory, const char *path, ByteSource **out, Error *err) {
    char real_directory[PATH_MAX], real_path[PATH_MAX];
    if (!realpath(directory, real_directory))
        return FAIL(err, ERR_CANNOT_OPEN_FILE, "cannot use files_dir %s: %s", directory, g_strerror(errno));
    g_autofree char *absolute = g_canonicalize_filename(path, real_directory);
    bool exists = realpath(absolute, real_path);
    /* The same answer whether or not a file outside exists. */
    if (!lies_within(real_directory, exists ? real_path : absolute)) {
        error_set(err, ERR_PATH_ACCESS_DENIED, "%s is outside the daemon's files_dir", excerpt(str_from(path)).text);
        return WITH_HINT(err, "put the file under %s, or send it with `riffle sql`", directory);
    }
    if (exists && !g_file_test(real_path, G_FILE_TEST_IS_REGULAR))
        return FAIL(err, ERR_CANNOT_OPEN_FILE, "%s is not a regular file", excerpt(str_from(path)).text);
    return stream_open(exists ? real_path : absolute, out, err);
}

bool path_for_new_within(const char *directory, const char *path, char **out, Error *err) {
    char real_directory[PATH_MAX], real_parent[PATH_MAX];
    if (g_mkdir_with_parents(directory, DIRECTORY_PERMISSIONS) || !realpath(directory, real_directory))
        return FAIL(err, ERR_CANNOT_OPEN_FILE, "cannot use backup_dir %s: %s", directory, g_strerror(errno));
    g_autofree char *absolute = g_canonicalize_filename(path, real_directory);
    g_autofree char *parent = g_path_get_dirname(absolute), *name = g_path_get_basename(absolute);
    g_autofree char *real_path = realpath(parent, real_parent) ? g_build_filename(real_parent, name, NULL) : NULL;
    if (!real_path || !lies_within(real_directory, real_path)) {
        error_set(err, ERR_PATH_ACCESS_DENIED, "%s is not in the daemon's backup_dir, nor in a directory there",
                  excerpt(str_from(path)).text);
        return WITH_HINT(err, "a plain name makes the backup under %s", directory);
    }
    *out = memory_copy_text(str_from(real_path));
    return true;
}

bool stream_fill(ByteSource *source, size_t enough_bytes, Buffer *into, Error *err) {
    enum { FIRST_STEP_BYTES = 2 << 10 }; /* Most statements are short, and a large block is slow to get. */
    for (size_t got = 1; got && into->size < enough_bytes; into->size += got) {
        TRY(memory_admit(into->size, 1, err));
        size_t step = CLAMP(into->size, FIRST_STEP_BYTES, FILL_STEP_BYTES);
        TRY(source->read(source, buffer_reserve(into, step), step, &got, err));
    }
    return true;
}

bool stream_read_file(const char *path, Buffer *into, Error *err) {
    AUTO(byte_source) ByteSource *file = NULL;
    TRY(stream_open(path, &file, err));
    return stream_fill(file, SIZE_MAX, into, err);
}

bool stream_write(int descriptor, Str bytes, Error *err) {
    while (bytes.size) {
        ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, bytes.data, bytes.size));
        if (written < 0) return FAIL(err, ERR_CANNOT_WRITE_TO_FILE_DESCRIPTOR, "cannot write: %s", g_strerror(errno));
        bytes = str_slice(bytes, (size_t)written, bytes.size);
    }
    return true;
}

bool stream_write_stdout(void *unused, Str bytes, Error *err) { return stream_write(STDOUT_FILENO, bytes, err); }
