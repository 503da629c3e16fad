#include "daemon/log.h"

#include "engine/base/hash.h"
#include "engine/base/wakeup.h"

#include <glib.h>
#include <stdio.h>

enum { LINE_BYTES = 1400, WINDOW_MS = 60 * MS_PER_SECOND, LINES_PER_WINDOW = 200 };

static struct {
    Mutex mutex;
    int threshold;
    int64_t window_start_ms;
    uint64_t hashes[LINES_PER_WINDOW]; /* Of the lines written in this window. */
    size_t written, dropped;
} state = {.mutex = PTHREAD_MUTEX_INITIALIZER, .threshold = LOG_INFO};

void log_set_threshold(int least_urgent_priority) {
    LOCK(&state.mutex);
    state.threshold = least_urgent_priority;
}

static bool admit(const char *line) {
    int64_t now_ms = monotonic_ms();
    if (now_ms - state.window_start_ms >= WINDOW_MS) {
        state.window_start_ms = now_ms;
        state.written = 0;
    }
    uint64_t hash = hash_bytes(str_from(line));
    for (size_t i = 0; i < state.written; i++)
        if (state.hashes[i] == hash) return false;
    if (state.written == LINES_PER_WINDOW) {
        state.dropped++;
        return false;
    }
    state.hashes[state.written++] = hash;
    return true;
}

static void write_line(int priority, const char *line) {
    if (g_log_writer_is_journald(fileno(stderr))) {
        (void)fprintf(stderr, "<%d>%s\n", priority, line);
        return;
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%TZ");
    const char *label = priority <= LOG_ERR ? "error: " : priority == LOG_WARNING ? "warning: " : "";
    (void)fprintf(stderr, "%s %s%s\n", time, label, line);
}

void log_line(int priority, const char *format, ...) {
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    g_strdelimit(line, "\r\n", ' ');

    LOCK(&state.mutex);
    if (priority > state.threshold || (priority > LOG_CRIT && !admit(line))) return;
    write_line(priority, line);
    if (!state.dropped) return;
    g_snprintf(line, sizeof line, "%zu earlier log lines were dropped", state.dropped);
    write_line(LOG_WARNING, line);
    state.dropped = 0;
}
