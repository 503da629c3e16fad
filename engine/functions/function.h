/* Scalar functions. Each is one FunctionDef in one family file; lookup, arity errors, system.functions and a test of
 * the example all come from that entry.
 *
 * The evaluator does what is common, so a kernel sees only flat columns without NULLs:
 *   - it runs the kernel on one row if every argument is constant, and on a dictionary's values if it can;
 *   - it makes the result NULL where an argument is, and Nullable or LowCardinality by ClickHouse's rules;
 *   - if a kernel fails, it tries again without the rows that do not count: NULLs, unused dictionary values, and rows
 *     that an enclosing `if`, `multiIf`, `and` or `or` did not choose. */
#pragma once

#include "engine/columns/column.h"
#include "engine/query/exec.h"

typedef struct FunctionDef FunctionDef;
typedef struct Call Call;

/* Row i of an argument is row `i & mask` of a flat column: the mask is 0 for a constant and all ones otherwise. */
typedef struct Arg {
    const Column *column;
    size_t mask;
    const uint32_t *codes; /* Only for a call that `takes_codes`: if present, row i is row codes[i] instead. */
} Arg;
static inline bool arg_is_constant(Arg arg) { return !arg.mask; }
static inline Str arg_string(Arg arg, size_t row) { return column_string(arg.column, row & arg.mask); }
static inline size_t arg_place(Arg arg, size_t row) { return arg.codes ? arg.codes[row] : row & arg.mask; }
static inline int64_t arg_integer(Arg arg, size_t row) { return column_integer(arg.column, row & arg.mask); }
static inline double arg_float(Arg arg, size_t row) { return column_float(arg.column, row & arg.mask); }

/* Makes a column of `rows` rows, in any form, with the layout of call->result. Threads may run one Call together. */
typedef bool (*Kernel)(const Call *call, const Exec *exec, const Arg *args, size_t rows, Column **out, Error *err);

/* One use of a function in a plan. */
struct Call {
    const FunctionDef *def;
    size_t arg_count;
    /* Plain types; as declared under FUNCTION_SEES_NULLS. `bind` may overwrite one to have that argument cast. */
    const Type **arg_types;
    /* Flat, of one row, before any such cast; NULL for an argument that is not known when planning. */
    const Column *const *constants;
    const TimeZone *zone; /* The session's. */

    /* Set by `bind`. */
    const Type *result;
    Kernel run;       /* Starts as def->run. */
    const void *data; /* For the kernel, in the planning arena. */
    bool takes_codes; /* The kernel finds rows by arg_place, so dictionaries need not be flattened. */
};

typedef enum FunctionFlags {
    FUNCTION_ANY_CASE = 1 << 0,   /* The name and aliases match in any letter case. */
    FUNCTION_SEES_NULLS = 1 << 1, /* Takes NULLs as they are, and decides itself whether the result is Nullable. */
    FUNCTION_PER_RUN = 1 << 2,    /* Depends on the run (now, dictGet), so it is not folded when planning. */
    FUNCTION_PER_ROW = 1 << 3,    /* Is run for every row even if its arguments are constant (rand). */
    /* Called as f([lambda,] array...). The evaluator applies the lambda, and the function gets two arrays of equal
     * shape: the first array, and the lambda's results (or that array again). Arity is counted as the user writes. */
    FUNCTION_TAKES_LAMBDA = 1 << 4,
    FUNCTION_MONOTONIC = 1 << 5, /* Never falls as its first argument, a time, rises; so ranges can skip granules. */
    FUNCTION_NEVER_LOW_CARDINALITY = 1 << 6, /* The result does not take that mark from the arguments. */
} FunctionFlags;

enum { ARGS_ANY = 4096 };

struct FunctionDef {
    const char *name;
    const char *aliases[3];
    uint16_t args_min, args_max;
    FunctionFlags flags;
    bool (*bind)(const Planning *planning, Call *call, Error *err); /* Checks types, and picks the result and kernel. */
    Kernel run;
    intptr_t variant; /* Tells apart functions that share code. */
    const char *doc;
    struct {
        const char *expression, *result; /* The result as TabSeparated; NULL if it varies. */
    } example;
};

/* Fails with UNKNOWN_FUNCTION and a suggestion. */
MUST_USE bool function_find(const char *name, const FunctionDef **out, Error *err);
const FunctionDef *function_at(size_t index); /* NULL past the last. */
const char *function_family(const FunctionDef *wanted);

/* For `bind`. Each names the function and the argument in its error. `expected` reads like "a string". */
MUST_USE bool call_expect(const Call *call, size_t arg, bool is_right, const char *expected, Error *err);
MUST_USE bool call_expect_constant(const Call *call, size_t arg, Error *err);
MUST_USE bool call_constant_string(const Call *call, size_t arg, Str *out, Error *err);
MUST_USE bool call_constant_integer(const Call *call, size_t arg, int64_t min, int64_t max, int64_t *out, Error *err);
/* Whether the result should be LowCardinality: some argument is, and at most that one varies. The evaluator sees to
 * this except under FUNCTION_SEES_NULLS. Ask before changing `arg_types`. */
bool call_keeps_low_cardinality(const Call *call);
/* For a result that `bind` already knows. The first takes over the caller's reference to a flat column of one row. */
void call_use_constant(const Planning *planning, Call *call, Column *value);
void call_use_text(const Planning *planning, Call *call, const char *text);
void call_use_default(const Planning *planning, Call *call, const Type *type);
