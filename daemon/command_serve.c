#include "daemon/command.h"
#include "daemon/daemon.h"

static struct {
    ConfigFlags config;
    char *socket, *listen;
} flags;

static bool run_serve(Error *err) {
    AUTO(config) Config config = config_default();
    TRY(config_apply_flags(&config, &flags.config, err));
    if (flags.socket) config.socket = flags.socket;
    if (flags.listen) config.listen = flags.listen;
    TRY(config_apply_environment(&config, err));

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
            {"listen", 0, 0, G_OPTION_ARG_STRING, &flags.listen,
             "Also serve on TCP, to users with a password (see RIFFLE_PASSWORD)", "HOST:PORT"},
            {0},
        },
    .run = run_serve,
};
