/* system.dead_letter_queue: an ordinary table, which takes the rows that could not be used. */
#pragma once

#include "engine/views/staging.h"

extern const char dead_letters_definition[];

MUST_USE bool staging_add_dead_letters(Staging *staging, const Source *source, const DeadLetter *letters, size_t count,
                                       Error *err);
