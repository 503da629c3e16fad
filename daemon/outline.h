/* Where a statement ends and where an INSERT's rows come from, found without parsing it. That is all that is needed to
 * send a script one statement at a time, and to stream rows that follow their statement. */
#pragma once

#include "engine/base/arena.h"

/* Positions are byte indexes into the script. */
typedef struct Outline {
    size_t begin, end; /* Without the semicolon. Equal if only white space and comments are left. */
    size_t next;       /* Past the semicolon; with `has_rows`, where the rows begin. */
    bool has_rows;     /* It is INSERT ... FORMAT name, so what follows is not SQL. */
    bool lacks_values; /* It ends with VALUES, so the rows must come from elsewhere. */
    bool is_closed;    /* A semicolon ends it. */

    const char *format; /* Of an INSERT, or NULL. */
    const char *infile; /* The path in FROM INFILE, or NULL. */
    size_t infile_begin, infile_end;
} Outline;

Outline outline_statement(Str script, size_t at, Arena *arena);
