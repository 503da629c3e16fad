/* For each group, how often each value is in it: what min, max and uniqExact need in order to give a value back. */
#pragma once

#include "engine/columns/column.h"

typedef enum Extreme { EXTREME_NONE, EXTREME_LEAST, EXTREME_GREATEST } Extreme;
typedef struct Multiset Multiset;

/* With no extreme, `types` may be several: a value is then a row of them. */
Multiset *multiset_new(const Type *const *types, size_t type_count, Extreme extreme);
void multiset_release(Multiset **set);
void multiset_grow(Multiset *set, size_t group_count);
/* Puts row i into groups[i], or with sign -1 takes it out. */
MUST_USE bool multiset_change(Multiset *set, const Column *groups, Column *const *values, int sign, Error *err);
uint64_t multiset_distinct(const Multiset *set, uint32_t group);
void multiset_append_extreme(Multiset *set, uint32_t group, Column *out); /* The group is not empty. */
bool multiset_is_mostly_waste(const Multiset *set);                       /* Values that have gone still take memory. */
