#include "daemon/prompt/prompt.h"

#include "daemon/prompt/editor.h"
#include "daemon/prompt/progress_line.h"

#include <glib.h>
#include <signal.h>
#include <stdio.h>

static Progress progress;

static void on_interrupt(int number) { progress.cancelled = true; }

/* The handler is spent by one Ctrl-C, so a second ends the program if a daemon does not answer the first. */
static void run_entry(ScriptRunner runner, Str entry) {
    progress = (Progress){0};
    struct sigaction previous;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART | SA_RESETHAND},
              &previous);
    int64_t start_us = g_get_monotonic_time();
    Error err;
    bool succeeded = run_with_progress_line(runner, entry, NULL, &progress, &err);
    sigaction(SIGINT, &previous, NULL);
    if (succeeded)
        (void)fprintf(stderr, "%s in %.3f s\n", progress.cancelled ? "Too late to cancel; done" : "Done",
                      (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC);
    else
        (void)fprintf(stderr, "%s\n", error_text(&err).text);
}

void prompt_run(ScriptRunner runner) {
    (void)fputs("riffle " RIFFLE_VERSION
                ". A semicolon ends a statement. Tab completes, Ctrl-C cancels, Ctrl-D leaves.\n",
                stderr);
    AUTO(editor) Editor *editor = editor_new(runner);
    AUTO(buffer) Buffer entry = {0};
    while (editor_read(editor, &entry))
        if (entry.size) run_entry(runner, buffer_str(&entry));
}
