#include "daemon/command.h"
#include "daemon/daemon.h"

static struct {
    char *config, *data_dir, *socket;
    char **pipelines;
} flags;

static bool run_serve(Error *err) {
    AUTO(config) Config config = config_default();
    if (flags.config) TRY(config_read(&config, flags.config, err));
    if (flags.data_dir) config.data_dir = flags.data_dir;
    if (flags.socket) config.socket = flags.socket;
    if (flags.pipelines) config.pipelines.count = 0;
    for (char **path = flags.pipelines; path && *path; path++) ARENA_PUSH(config.arena, &config.pipelines, *path);

    AUTO(daemon) Daemon *daemon = NULL;
    return daemon_start(&config, &daemon, err) && daemon_run(daemon, err);
}

const Command serve_command = {
    .name = "serve",
    .summary = "Run the daemon: consume from Kafka and answer queries",
    .details = "Flags override the configuration file. SIGTERM or SIGINT commits and exits.\n\n"
               "Example:\n"
               "  riffle serve --data-dir data --pipeline rollups.sql\n",
    .options =
        (const GOptionEntry[]){
            {"config", 'c', 0, G_OPTION_ARG_FILENAME, &flags.config, "Read this INI file", "FILE"},
            {"data-dir", 0, 0, G_OPTION_ARG_FILENAME, &flags.data_dir, "Keep tables here (default: riffle-data)",
             "DIR"},
            SOCKET_OPTION(flags.socket),
            {"pipeline", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.pipelines,
             "Apply these CREATE statements first; may be repeated", "FILE|DIR"},
            {0},
        },
    .run = run_serve,
};
