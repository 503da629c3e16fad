/* The driver for functions of numbers: it widens a cache-sized strip of each argument, runs a kernel on the strips and
 * narrows what comes out. A constant is spread over its strip once, so that a kernel is one plain loop.
 *
 *     STRIP_KERNEL2(add_integers, uint64_t, uint64_t, a + b)
 *     ... and in `bind`:  call_use_strips(planning, call, LANE_INTEGER, add_integers);
 */
#pragma once

#include "engine/functions/function.h"

/* What the arguments are widened to. A kernel writes doubles if the result is a float, Int128 in LANE_WIDE, and else
 * 64-bit integers, of which the low bytes are kept. */
typedef enum Lane {
    LANE_INTEGER, /* 64 bits, extended by each argument's own sign. */
    LANE_FLOAT,   /* double. A Decimal is not scaled. */
    LANE_WIDE,    /* Int128, from any integer layout. */
} Lane;

enum { STRIP_ARGS_MAX = 4 };

typedef struct Strip {
    const Call *call;
    const void *data; /* StripPlan.data */
    size_t rows;
    const void *in[STRIP_ARGS_MAX];
    bool is_constant[STRIP_ARGS_MAX];
    void *out; /* Never overlaps `in`. */
} Strip;

typedef bool (*StripKernel)(const Strip *strip, Error *err);

typedef struct StripPlan {
    Lane lane;
    StripKernel kernel;
    size_t arg_count; /* The leading arguments that the kernel reads. A constant string among them is passed over. */
    const void *data;
} StripPlan;

/* Makes a flat column of call->result. */
MUST_USE bool strips_run(const StripPlan *plan, const Call *call, const Arg *args, size_t rows, Column **out,
                         Error *err);
/* For `bind`: sets `run` and `data` so that the kernel gets every argument. The caller may still change the plan. */
StripPlan *call_use_strips(const Planning *planning, Call *call, Lane lane, StripKernel kernel);

/* These define a kernel that cannot fail, from an expression of `a`, or of `a` and `b`. */
#define STRIP_KERNEL1(name, In, Out, expression)                \
    KERNEL bool name(const Strip *strip, Error *err) {          \
        const In *first = strip->in[0];                         \
        Out *restrict out = strip->out;                         \
        for (size_t i = 0, rows = strip->rows; i < rows; i++) { \
            In a = first[i];                                    \
            out[i] = (expression);                              \
        }                                                       \
        return true;                                            \
    }
#define STRIP_KERNEL2(name, In, Out, expression)                \
    KERNEL bool name(const Strip *strip, Error *err) {          \
        const In *first = strip->in[0], *second = strip->in[1]; \
        Out *restrict out = strip->out;                         \
        for (size_t i = 0, rows = strip->rows; i < rows; i++) { \
            In a = first[i], b = second[i];                     \
            out[i] = (expression);                              \
        }                                                       \
        return true;                                            \
    }
