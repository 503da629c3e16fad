/* While a script runs long, a line on standard error says how far it has got. */
#pragma once

#include "daemon/runner.h"

/* Runs the script with its results on standard output. Another thread, or a signal handler, may cancel `progress`. */
MUST_USE bool run_with_progress_line(ScriptRunner runner, Str script, ByteSource *data_or_null, Progress *progress,
                                     Error *err);
