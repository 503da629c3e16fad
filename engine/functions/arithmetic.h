/* What the files behind the arithmetic operators share. */
#pragma once

#include "engine/functions/strips.h"

typedef enum Operation {
    OPERATION_PLUS,
    OPERATION_MINUS,
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE,
    OPERATION_INT_DIV,
    OPERATION_MODULO,
    OPERATION_POSITIVE_MODULO,
} Operation;

/* A variant is an Operation, with this flag if a division that cannot be done gives zero. */
enum { OR_ZERO = 1 << 8 };
static inline Operation call_operation(const Call *call) { return (Operation)(call->def->variant & ~OR_ZERO); }
static inline bool call_gives_zero(const Call *call) { return call->def->variant & OR_ZERO; }

static inline bool type_has_sign(const Type *type) { return type->layout != LAYOUT_UNSIGNED; }
static inline size_t next_width(size_t width) { return MIN(2 * width, sizeof(uint64_t)); }

/* For two numbers of which at least one is a Decimal, and neither a float. */
MUST_USE bool bind_decimal_operation(const Planning *planning, Call *call, Error *err);
/* Has every Decimal argument cast to Float64. */
void call_cast_decimals_to_floats(Call *call);
MUST_USE bool call_expect_numbers(const Call *call, Error *err); /* Of every argument. */
MUST_USE bool call_expect_integers(const Call *call, Error *err);
MUST_USE bool fail_division_by_zero(const Call *call, Error *err);

/* Whether a call of plus, minus, multiply or divide, or of negate on a tuple, is for the second to bind. */
bool call_is_elementwise(const Call *call);
MUST_USE bool bind_elementwise(const Planning *planning, Call *call, Error *err);
