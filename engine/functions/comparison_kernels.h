/* The kernels of the comparison operators. A call's variant is the set of outcomes for which it gives 1. */
#pragma once

#include "engine/functions/function.h"

typedef enum Outcome {
    OUTCOME_LESS = 1 << 0,
    OUTCOME_EQUAL = 1 << 1,
    OUTCOME_GREATER = 1 << 2,
    OUTCOME_UNORDERED = 1 << 3, /* One side is NaN. */
} Outcome;

/* Integers, floats, Decimals and whatever else is stored as one, in any mix and exactly. A Decimal meets no float. */
bool compare_numbers(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err);
/* Beside a FixedString, trailing zero bytes do not count. */
bool compare_strings(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err);
/* Any two columns of one type, in the order of ORDER BY. */
bool compare_values(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err);
