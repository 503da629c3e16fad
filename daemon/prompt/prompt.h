#pragma once

#include "daemon/runner.h"

/* Reads statements from the terminal and runs them, until the user leaves. */
void prompt_run(ScriptRunner runner);
