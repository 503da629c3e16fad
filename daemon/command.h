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

extern const Command local_command;
