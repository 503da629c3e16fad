/* The subcommands of the `riffle` program. */
#pragma once

#include "engine/base/error.h"

#include <glib.h>

typedef struct Command {
    const char *name;
    const char *summary;         /* One line. */
    const char *details;         /* Shown after the options. */
    const GOptionEntry *options; /* They point into the command's own static flags. */
    bool (*run)(Error *err);
} Command;

// clang-format off
#define SOCKET_OPTION(flag) {"socket", 's', 0, G_OPTION_ARG_FILENAME, &(flag), \
    "The daemon's Unix socket (default: $RIFFLE_SOCKET, else riffle.sock in the runtime directory)", "PATH"}
/* For a ConfigFlags. */
#define CONFIG_OPTIONS(flags) \
    {"config", 'c', 0, G_OPTION_ARG_FILENAME, &(flags).config, "Read this INI file", "FILE"}, \
    {"data-dir", 0, 0, G_OPTION_ARG_FILENAME, &(flags).data_dir, "Where the tables are kept (default: riffle-data)", "DIR"}, \
    {"pipeline", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(flags).pipelines, "Files of CREATE statements; may be repeated", "FILE|DIR"}
// clang-format on

extern const Command serve_command, sql_command, local_command, status_command, check_command, reload_command,
    hash_password_command, demo_command;
