/* What `riffle local` and `riffle sql` share: where the statements come from, and how results look. */
#pragma once

#include "daemon/runner.h"

#include <glib.h>

typedef struct TerminalFlags {
    char *query, *format, *database;
    char **parameters; /* NAME=VALUE */
} TerminalFlags;

/* The entries for a command's option table. SQL is taken as a file name because it may hold any bytes. */
// clang-format off
#define TERMINAL_OPTIONS(flags) \
    {"query", 'q', 0, G_OPTION_ARG_FILENAME, &(flags).query, "Run these statements, not those on standard input", "SQL"}, \
    {"format", 'f', 0, G_OPTION_ARG_STRING, &(flags).format, "Output format, such as JSONEachRow or CSV", "NAME"}, \
    {"database", 'd', 0, G_OPTION_ARG_STRING, &(flags).database, "The database to start in", "NAME"}, \
    {"param", 'p', 0, G_OPTION_ARG_FILENAME_ARRAY, &(flags).parameters, "The value of {NAME:Type}", "NAME=VALUE"}
// clang-format on

const char *terminal_format(const TerminalFlags *flags); /* A table on a terminal, else TabSeparated. */

/* Runs the query with standard input as its data; or the script on standard input; or a prompt, if that is a terminal.
 */
MUST_USE bool terminal_run(const TerminalFlags *flags, ScriptRunner runner, Error *err);
