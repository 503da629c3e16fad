/* What a view builds from other tables, such as the right side of a join, kept from batch to batch while they stay the
 * same. */
#pragma once

#include "engine/query/plan.h"

/* The first member of what is kept. It is frozen once built. */
typedef struct Keepsake Keepsake;
struct Keepsake {
    RefCount refs;
    void (*clear)(Keepsake *keepsake); /* Releases what the rest holds. */
};
void *keepsake_new(size_t bytes, void (*clear)(Keepsake *keepsake)); /* Zeroed otherwise. */
void keepsake_release(Keepsake **keepsake);

typedef struct Memo Memo; /* Any thread may use it. */
Memo *memo_new(Arena *arena);

/* On failure *out may hold a half-built keepsake, which the caller releases. */
typedef bool (*BuildFn)(const void *subject, const Exec *exec, Keepsake **out, Error *err);
/* Gives what `build` makes of `subject`, which may depend on nothing but the rows of `input`. It is that of an earlier
 * run of the same query if those rows are known to be the same. */
MUST_USE bool memo_recall(const Exec *exec, const Plan *input, BuildFn build, const void *subject, Keepsake **out,
                          Error *err);
