/* Moving a time by a number of units, for the operators and for addDays and its kin. */
#pragma once

#include "engine/functions/function.h"

/* Binds a call whose first two arguments are the time and the amount, in either order. */
MUST_USE bool bind_time_shift(const Planning *planning, Call *call, size_t time_arg, IntervalUnit unit, bool backwards,
                              Error *err);
