/* SIGHUP gives its sender no answer, so this sends it and then reads the verdict from the status. */
#include "daemon/command.h"
#include "daemon/config.h"
#include "daemon/status_text.h"
#include "daemon/streams.h"
#include "daemon/unix_socket.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

enum { POLL_INTERVAL_MS = 20 };

static struct {
    char *config, *socket;
} flags;

/* Until the daemon has ended at least that many reloads, and has none in hand. */
static bool wait_for_reloads(HttpClient *client, uint64_t count, ReloadStatus *reloads, Error *err) {
    for (;; g_usleep(POLL_INTERVAL_MS * G_TIME_SPAN_MILLISECOND)) {
        TRY(status_fetch_reloads(client, reloads, err));
        if (reloads->count >= count && !reloads->is_reloading) return true;
    }
}

static bool signal_daemon(const char *socket, Error *err) {
    pid_t pid;
    TRY(unix_socket_owner(socket, &pid, err));
    if (kill(pid, SIGHUP) == 0) return true;
    error_set(err, ERR_SYSTEM_ERROR, "cannot signal process %d: %s", pid, g_strerror(errno));
    return WITH_HINT(err, "run this as the daemon's user, or use `sudo systemctl reload riffle`");
}

static bool run_reload(Error *err) {
    AUTO(config) Config config = config_default();
    if (flags.config) TRY(config_read(&config, flags.config, err));
    const char *socket = flags.socket ? flags.socket : config.socket;
    AUTO(http_client) HttpClient *client = http_client_new(socket);
    ReloadStatus reloads;
    TRY(wait_for_reloads(client, 0, &reloads, err) && signal_daemon(socket, err));
    TRY(wait_for_reloads(client, reloads.count + 1, &reloads, err));
    if (!reloads.refusal.text[0]) return stream_write_stdout(NULL, STR("The pipeline files are applied.\n"), err);
    (void)fprintf(stderr, "%s\n", reloads.refusal.text);
    return FAIL(err, ERR_BAD_ARGUMENTS, "the daemon refused the files, and its pipeline runs as before");
}

const Command reload_command = {
    .name = "reload",
    .summary = "Have a daemon apply its pipeline files again, and wait for the verdict",
    .details = "The files apply as one transaction; if any is bad, nothing changes. The configuration file is read\n"
               "only at start-up.\n",
    .options =
        (const GOptionEntry[]){
            {"config", 'c', 0, G_OPTION_ARG_FILENAME, &flags.config, "Take the socket from this INI file", "FILE"},
            SOCKET_OPTION(flags.socket),
            {0},
        },
    .run = run_reload,
};
