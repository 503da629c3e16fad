#include "daemon/command.h"
#include "daemon/screen.h"
#include "daemon/status_text.h"
#include "daemon/streams.h"

#include <unistd.h>

static struct {
    char *socket;
    gboolean json, watch;
} flags;

static bool fetch(HttpClient *client, bool lists_partitions, Buffer *out, Error *err) {
    return flags.json ? http_client_get(client, "/status", out, err)
                      : status_text_fetch(client, lists_partitions, out, err);
}

static size_t count_lines(Str text) {
    size_t lines = 0;
    for (size_t i = 0; i < text.size; i++) lines += text.data[i] == '\n';
    return lines;
}

/* Partitions are the first thing to give way on a small screen. The view outlasts a restart of the daemon. */
static bool show_on_terminal(HttpClient *client, Error *err) {
    ScreenSize size = screen_size();
    AUTO(buffer) Buffer text = {0};
    bool has_status = fetch(client, true, &text, err);
    if (has_status && count_lines(buffer_str(&text)) >= size.rows) {
        text.size = 0;
        has_status = fetch(client, false, &text, err);
    }
    if (!has_status) buffer_printf(&text, "Waiting: %s\n", err->message);
    AUTO(buffer) Buffer frame = {0};
    screen_fit(buffer_str(&text), size, &frame);
    return screen_show_frame(buffer_str(&frame), err);
}

static bool show_once(HttpClient *client, Error *err) {
    if (flags.watch && isatty(STDOUT_FILENO)) return show_on_terminal(client, err);
    AUTO(buffer) Buffer text = {0};
    TRY(fetch(client, true, &text, err));
    return flags.watch ? screen_show_frame(buffer_str(&text), err) : stream_write_stdout(NULL, buffer_str(&text), err);
}

static bool run_status(Error *err) {
    AUTO(http_client) HttpClient *client = http_client_new(flags.socket);
    for (;; g_usleep(G_USEC_PER_SEC)) {
        TRY(show_once(client, err));
        if (!flags.watch) return true;
    }
}

const Command status_command = {
    .name = "status",
    .summary = "Show a daemon's sources, tables, memory and commits",
    .options =
        (const GOptionEntry[]){
            SOCKET_OPTION(flags.socket),
            {"json", 0, 0, G_OPTION_ARG_NONE, &flags.json, "Print the JSON that /status gives", NULL},
            {"watch", 'w', 0, G_OPTION_ARG_NONE, &flags.watch, "Refresh every second", NULL},
            {0},
        },
    .run = run_status,
};
