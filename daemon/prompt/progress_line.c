#include "daemon/prompt/progress_line.h"

#include "daemon/streams.h"
#include "engine/base/wakeup.h"

#include <glib.h>
#include <stdio.h>

enum { TICK_MS = 100, QUIET_MS = 400 };
#define ERASE_LINE "\r\033[K"
/* A line that wrapped could not be erased. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

typedef struct ProgressLine {
    ScriptRunner runner;
    Progress *progress;
    int64_t start_ms;
    Wakeup wakeup;

    Mutex mutex; /* Guards the screen, and the rest. */
    bool is_shown;
    bool is_within_row; /* The results stopped in the middle of a line. */
} ProgressLine;

static void erase(ProgressLine *line) {
    if (line->is_shown) (void)fputs(ERASE_LINE, stderr);
    line->is_shown = false;
}

static void append_amount(Buffer *out, double amount) {
    static const char *const units[] = {"", " k", " M", " G", " T"};
    size_t unit = 0;
    for (; amount >= 1000 && unit + 1 < COUNT_OF(units); unit++) amount /= 1000;
    buffer_printf(out, "%.*f%s", unit > 0, amount, units[unit]);
}

static void draw(ProgressLine *line, double seconds) {
    AUTO(buffer) Buffer text = {0};
    const Progress *progress = line->progress;
    buffer_printf(&text, "%s for %.1f s", progress->cancelled ? "Cancelling; running" : "Running", seconds);
    if (progress->read_rows) {
        buffer_append_text(&text, ", read ");
        append_amount(&text, (double)progress->read_rows);
        g_autofree char *bytes = g_format_size_full(progress->read_bytes, G_FORMAT_SIZE_IEC_UNITS);
        buffer_printf(&text, " rows (%s)", bytes);
    }
    /* A result that the terminal is slow to take must not keep this thread from passing on a cancellation. */
    if (pthread_mutex_trylock(&line->mutex)) return;
    line->is_shown = !line->is_within_row;
    if (line->is_shown) (void)fprintf(stderr, ERASE_LINE WRAP_OFF "%s" WRAP_ON, buffer_text(&text));
    pthread_mutex_unlock(&line->mutex);
}

static void *tick(void *context) {
    ProgressLine *line = context;
    while (wakeup_wait(&line->wakeup, TICK_MS)) {
        int64_t elapsed_ms = monotonic_ms() - line->start_ms;
        if (elapsed_ms < QUIET_MS && !line->progress->cancelled) continue;
        if (line->runner.follow) line->runner.follow(line->runner.context, line->progress);
        draw(line, (double)elapsed_ms / MS_PER_SECOND);
    }
    return NULL;
}

static bool write_result(void *context, Str bytes, Error *err) {
    ProgressLine *line = context;
    if (!bytes.size || line->progress->cancelled) return true;
    LOCK(&line->mutex);
    erase(line);
    line->is_within_row = bytes.data[bytes.size - 1] != '\n';
    return stream_write_stdout(NULL, bytes, err);
}

bool run_with_progress_line(ScriptRunner runner, Str script, ByteSource *data_or_null, Progress *progress, Error *err) {
    ProgressLine line = {runner, progress, monotonic_ms(), .wakeup = WAKEUP_INIT, .mutex = MUTEX_INIT};
    GThread *ticker = g_thread_new("progress", tick, &line);
    bool succeeded = runner.run(runner.context, &(ScriptJob){script, data_or_null, progress, &line, write_result}, err);
    wakeup_stop(&line.wakeup);
    g_thread_join(ticker);
    erase(&line);
    if (line.is_within_row && !succeeded) (void)fputc('\n', stderr);
    return succeeded;
}
