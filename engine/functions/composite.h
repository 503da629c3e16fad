/* Functions that are defined by other functions, as nullIf(a, b) is by if(a = b, NULL, a). */
#pragma once

#include "engine/query/expr.h"

const Expr *call_argument(const Planning *planning, const Call *call, size_t arg);
/* For `bind`: sets the result, `run` and `data` so that the call evaluates `body`, built from call_argument. */
void call_use_expr(Call *call, const Expr *body);
/* The same, for a body written in SQL, in which the arguments are a, b, c and so on. */
MUST_USE bool call_use_formula(const Planning *planning, Call *call, const char *formula, Error *err);

/* expr_call, with the arguments written out last. */
#define COMPOSE(planning, out, err, function, ...)               \
    expr_call(planning, function, (const Expr *[]){__VA_ARGS__}, \
              sizeof((const Expr *[]){__VA_ARGS__}) / sizeof(const Expr *), out, err)
const Expr *expr_of_literal(const Planning *planning, Literal literal);
