/* Numbers read as conditions. */
#pragma once

#include "engine/functions/function.h"

MUST_USE bool call_expect_condition(const Call *call, size_t arg, Error *err);
/* A byte for each row, which is not zero where the condition is neither zero nor NULL. It is the column's own memory if
 * that serves, and else `room`, filled. */
const uint8_t *condition_bytes(Arg condition, size_t rows, uint8_t *room);
