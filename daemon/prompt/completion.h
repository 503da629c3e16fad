/* What the word before the cursor may become. Names are asked for each time, so they are never out of date. */
#pragma once

#include "daemon/runner.h"
#include "engine/base/vec.h"

typedef struct Completion {
    Str typed;               /* The part of the word that is there. */
    VEC(const char *) words; /* Sorted. They begin with it, though perhaps in another letter case. */
    Str shared;              /* What they all begin with. */
} Completion;

Completion completion_find(ScriptRunner runner, Str before_cursor, Arena *arena);
