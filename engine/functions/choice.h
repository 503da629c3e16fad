/* Builds a column by taking each row from one of several branches. */
#pragma once

#include "engine/functions/function.h"

/* Gives a byte for each row that is not zero where a branch applies. It may fill and return `room`. */
typedef const uint8_t *(*BranchTest)(const Arg *args, size_t branch, size_t rows, uint8_t *room);

/* A row comes from the first branch that applies, and the last branch applies everywhere. Branches have the layout of
 * `type`; they may differ from it in being nullable, if no NULL is ever chosen that it cannot hold. */
typedef struct Choice {
    const Type *type;
    const Arg *branches;
    size_t branch_count;
    BranchTest test;
    const Arg *test_args;
} Choice;

/* Constant branches that are not of fixed width give a dictionary. */
Column *choice_run(const Choice *choice, size_t rows);

/* For `bind`: folds an argument's type into `common`, which starts as NULL. */
MUST_USE bool call_widen_common(const Call *call, const Type *type, const Type **common, Error *err);
