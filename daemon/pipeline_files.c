#include "daemon/pipeline_files.h"

#include "daemon/streams.h"

#include <dirent.h>
#include <errno.h>
#include <glib.h>

typedef VEC(PipelineFile) PipelineFileList;

static bool add_file(const char *path, Arena *arena, PipelineFileList *files, Error *err) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    VEC_EACH (file, files)
        if (!strcmp(file->path, absolute)) return true;
    AUTO(buffer) Buffer text = {0};
    TRY(stream_read_file(path, &text, err));
    PipelineFile file = {arena_text(arena, str_from(absolute)), {arena_text(arena, buffer_str(&text)), text.size}};
    ARENA_PUSH(arena, files, file);
    return true;
}

/* Editors leave hidden files such as .#rollups.sql beside the real ones. */
static int is_sql_file(const struct dirent *entry) {
    return entry->d_name[0] != '.' && g_str_has_suffix(entry->d_name, ".sql");
}

static bool add_directory(const char *path, Arena *arena, PipelineFileList *files, Error *err) {
    g_autofree struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_sql_file, alphasort);
    if (count < 0) return FAIL(err, ERR_CANNOT_OPEN_FILE, "cannot list %s: %s", path, g_strerror(errno));
    for (int i = 0; i < count; i++) arena_defer(arena, free, entries[i]);
    for (int i = 0; i < count; i++)
        TRY(add_file(arena_printf(arena, "%s/%s", path, entries[i]->d_name), arena, files, err));
    return true;
}

bool pipeline_files_apply(Engine *engine, const char *const *paths, size_t count, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    PipelineFileList files = {0};
    for (size_t i = 0; i < count; i++)
        TRY((g_file_test(paths[i], G_FILE_TEST_IS_DIR) ? add_directory : add_file)(paths[i], arena, &files, err));
    return engine_apply_pipeline(engine, files.items, files.count, err);
}
