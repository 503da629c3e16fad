/* Aggregates from which rows can be taken out again: count, sum, avg, min, max, uniqExact and HISTOGRAM, with -If. */
#pragma once

#include "engine/query/expr.h"

typedef struct Retractable Retractable;

/* `call` is an EXPR_AGGREGATE, and is borrowed. Refuses any other function by name. */
MUST_USE bool retractable_new(const Expr *call, Retractable **out, Error *err);
void retractable_release(Retractable **aggregate);
void retractable_grow(Retractable *aggregate, size_t group_count);
/* Puts row i into group groups[i], a flat UInt32 column; or with sign -1 takes it out. */
MUST_USE bool retractable_change(Retractable *aggregate, const Column *groups, Column *const *args, int sign,
                                 Error *err);
/* What the function gives for the rows that each of these groups has now. */
MUST_USE bool retractable_results(Retractable *aggregate, Selection groups, Column **out, Error *err);
bool retractable_is_mostly_waste(const Retractable *aggregate);
