/* Where rows of JSON begin and end, broken ones included. No text here needs padding. `opener` is what begins a row. */
#pragma once

#include "engine/base/str.h"

/* Skips what may stand between rows: spaces, commas, semicolons, byte order marks, and the brackets of an array of
 * objects. Brackets are not matched, since a piece of a file may begin or end inside the array. */
const char *json_skip_between_rows(const char *at, const char *end, char opener);

/* Where reading goes on after broken JSON at `start`: after the matching bracket, or at the next line that begins like
 * a row and is indented no further than this one, whichever comes first. */
const char *json_resynchronize(Str input, const char *start, char opener);
