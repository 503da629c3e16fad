/* The running daemon: an engine, its consumers, and the loop that serves the socket and hears signals. */
#pragma once

#include "daemon/config.h"
#include "daemon/host.h"

typedef struct Daemon Daemon;

HostOptions daemon_host_options(const Config *config); /* Without the calls to Kafka. They borrow from `config`. */

/* Recovers, applies the pipelines, listens and starts consuming. `config` must outlive the daemon. */
MUST_USE bool daemon_start(const Config *config, Daemon **out, Error *err);
/* Serves until SIGTERM or SIGINT, then stops consuming and commits. SIGHUP reloads the pipeline files. */
MUST_USE bool daemon_run(Daemon *daemon, Error *err);
void daemon_ask_to_stop(Daemon *daemon); /* As the signals do. From any thread. */
void daemon_release(Daemon **daemon);
