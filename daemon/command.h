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
// clang-format on

extern const Command serve_command, sql_command, local_command, status_command, demo_command;
