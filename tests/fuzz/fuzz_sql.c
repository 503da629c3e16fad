/* Scripts, from the lexer to execution and on to a restart, each on an empty engine in memory. */
#include "daemon/streams.h"
#include "engine/base/wakeup.h"
#include "tests/fuzz/fuzz.h"

#include <glib.h>

enum { PATIENCE_MS = 100, SEED_BYTES_MAX = 1500 };

static Progress progress;
static _Atomic(int64_t) deadline_ms;

/* A query may run for as long as it likes, but one that cannot be cancelled is a finding. */
static void *cancel_slow_scripts(void *unused) {
    for (;; g_usleep(PATIENCE_MS * G_TIME_SPAN_MILLISECOND))
        if (monotonic_ms() > deadline_ms) progress.cancelled = true;
    return NULL;
}

static void run(Str input) {
    static GThread *watchdog;
    if (!watchdog) watchdog = g_thread_new("watchdog", cancel_slow_scripts, NULL);
    static Host *host; /* Serves until a script has changed something. */
    if (!host) host = host_in_memory();
    deadline_ms = monotonic_ms() + PATIENCE_MS;
    progress.cancelled = false;
    Error err;
    bool did_work;
    if (!run_script(host_engine(host), input, &progress, &err)) ASSERT(err.code && err.message[0]);
    (void)!engine_upkeep(host_engine(host), &progress, &did_work, &err);
    AUTO(arena) Arena *arena = arena_new();
    if (!engine_status(host_engine(host), arena).commits) return;
    MUST(host_reopen(host, &err)); /* Whatever was accepted must come back from the store. */
    host_release(&host);
}

/* A statement that needs no table stands alone. The others gather from a CREATE on, for as long as they fit. */
static void seed_from_file(const char *path) {
    Error err;
    AUTO(buffer) Buffer file = {0}, statement = {0}, script = {0};
    MUST(stream_read_file(path, &file, &err));
    g_auto(GStrv) lines = g_strsplit(buffer_text(&file), "\n", 0);
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "--") || !**line) continue;
        buffer_printf(&statement, "%s\n", *line);
        if (!g_str_has_suffix(*line, ";")) continue;
        const char *text = buffer_text(&statement);
        bool is_refused = line[1] && g_str_has_prefix(line[1], "--!");
        if (g_str_has_prefix(text, "CREATE") && strstr(buffer_text(&script), "INSERT")) {
            add_seed(buffer_str(&script));
            script.size = 0;
        }
        if (g_str_has_prefix(text, "SELECT") && (!strstr(text, "FROM") || strstr(text, "numbers(")))
            add_seed(buffer_str(&statement));
        else if (!is_refused && script.size + statement.size < SEED_BYTES_MAX)
            buffer_append_text(&script, text);
        statement.size = 0;
    }
    add_seed(buffer_str(&script));
}

static void seed(void) {
    g_autoptr(GDir) listing = g_dir_open("tests/sql", 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename("tests/sql", name, NULL);
        if (g_str_has_suffix(name, ".sql")) seed_from_file(path);
    }
}

const Target sql_target = {"sql", run, seed};
