#include "daemon/command.h"
#include "daemon/status_text.h"
#include "daemon/streams.h"

static struct {
    char *socket;
    gboolean json, watch;
} flags;

static bool run_status(Error *err) {
    AUTO(http_client) HttpClient *client = http_client_new(flags.socket);
    for (;; g_usleep(G_USEC_PER_SEC)) {
        AUTO(buffer) Buffer text = {0};
        TRY(flags.json ? http_client_get(client, "/status", &text, err) : status_text_fetch(client, true, &text, err));
        if (!flags.watch) return stream_write_stdout(NULL, buffer_str(&text), err);
        TRY(status_text_show_frame(buffer_str(&text), err));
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
