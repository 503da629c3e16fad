/* system.dead_letter_queue: an ordinary table, which takes the rows that could not be used. */
#pragma once

#include "engine/views/staging.h"

extern const char dead_letters_definition[];

typedef VEC(DeadLetter) DeadLetters;
/* `origin` is the table that the rows were read from. */
MUST_USE bool staging_add_dead_letters(Staging *staging, const Object *origin, const DeadLetter *letters, size_t count,
                                       Error *err);

typedef struct Narrowing {
    /* Does something with some of the rows, or fails and leaves no trace. */
    bool (*attempt)(void *context, const Batch *rows, size_t first_row, Error *err);
    void *context;
    Arena *arena;
    VEC(size_t) failed_rows;
    DeadLetters letters; /* One for each of those, with only its reason. */
} Narrowing;
/* Attempts all the rows; on a failure each half apart, down to the rows at fault. False only if no row is to blame. */
MUST_USE bool narrow_down(Narrowing *narrowing, const Batch *rows, Error *err);

/* staging_add_to_readers, for the rows on which no view fails. `failures` needs only its arena. */
MUST_USE bool staging_add_narrowing(Staging *staging, const Object *origin, const Batch *rows, Narrowing *failures,
                                    Error *err);

/* Replaces each letter's whole message with only its row, still in the table's format. The message's other rows were
 * taken, and must not be replayed. */
MUST_USE bool dead_letters_cut_rows(Narrowing *failures, const Source *source, const Engine *engine, Error *err);
/* Inserts a dead letter for each row that failed, showing it as JSON. `rows` has the declared columns of `origin`. */
MUST_USE bool change_set_aside(Change *change, const Object *origin, const Batch *rows, Narrowing *failures,
                               Error *err);
/* Runs changes that have already been made through a table's views, and sets aside those on which a view fails. */
MUST_USE bool change_pass_on(Change *change, const Object *origin, const Batch *rows, Error *err);
