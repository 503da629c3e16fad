/* A scalar as SQL spells it, before it has a type. */
#pragma once

#include "engine/base/str.h"

typedef enum LiteralKind {
    LITERAL_NULL,
    LITERAL_BOOL, /* In `unsigned_value`. */
    LITERAL_UNSIGNED,
    LITERAL_NEGATIVE,
    LITERAL_FLOAT,
    LITERAL_STRING
} LiteralKind;

typedef struct Literal {
    LiteralKind kind;
    union {
        uint64_t unsigned_value;
        int64_t negative_value;
        double float_value;
    };
    Str text; /* A string's bytes, unescaped; a number as it was written, so that a Decimal can take it exactly. */
} Literal;
