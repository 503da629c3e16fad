/* A sum of doubles with no rounding until it is read, so that taking a value out again leaves no trace of it. */
#pragma once

#include "engine/base/arena.h"

/* Doubles that do not overlap, smallest first, whose true sum is the value. There are seldom more than two. */
typedef struct Partials {
    double *items;
    uint32_t count, capacity;
} Partials;

/* Starts as {0}, and grows in an arena. */
typedef struct ExactSum {
    Partials ordinary;
    struct Extremes *extremes; /* NULL until a huge, infinite or NaN value comes. */
} ExactSum;

void exact_sum_add(ExactSum *sum, Arena *arena, double value, int sign);
double exact_sum_value(const ExactSum *sum);
