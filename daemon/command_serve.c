#include "daemon/command.h"
#include "daemon/daemon.h"

static struct {
    ConfigFlags config;
    char *socket;
} flags;

static bool run_serve(Error *err) {
    AUTO(config) Config config = config_default();
    TRY(config_apply_flags(&config, &flags.config, err));
    if (flags.socket) config.socket = flags.socket;

    AUTO(daemon) Daemon *daemon = NULL;
    return daemon_start(&config, &daemon, err) && daemon_run(daemon, err);
}

const Command serve_command = {
    .name = "serve",
    .summary = "Run the daemon: consume from Kafka and answer queries",
    .details = "Flags override the configuration file. SIGTERM or SIGINT commits and exits.\n"
               "SIGHUP applies the pipeline files again.\n\n"
               "Example:\n"
               "  riffle serve --data-dir data --pipeline rollups.sql\n",
    .options =
        (const GOptionEntry[]){
            CONFIG_OPTIONS(flags.config),
            SOCKET_OPTION(flags.socket),
            {0},
        },
    .run = run_serve,
};
