/* The statements that are running: system.processes, and KILL QUERY. Any thread may call. */
#pragma once

#include "engine/statements/run.h"

#include <glib.h>

/* Lives on the stack of the thread that runs the statement. */
typedef struct Process {
    GList link;
    const Run *run; /* NULL unless it is listed. Others may read only what does not change. */
    const char *kind, *user, *query_id;
    MemoryAccount memory;
} Process;

/* Lists the process until it is released. Fails if its user is running another with the same query_id. */
MUST_USE bool process_begin(Process *process, const Run *run, Error *err);
void process_release(Process *process);

MUST_USE bool run_kill_query(Run *run, Error *err);
