/* Conversion between types: CAST, and every implicit conversion. */
#pragma once

#include "engine/types/parse.h"

typedef enum CastMode {
    CAST_PLAIN,            /* ClickHouse's CAST: integers wrap, and bad text fails unless the target is Nullable. */
    CAST_OR_NULL,          /* Bad text gives NULL; the target is Nullable. */
    CAST_OR_ZERO,          /* Bad text gives the default. */
    CAST_ACCURATE,         /* A value that the target cannot hold fails. */
    CAST_ACCURATE_OR_NULL, /* It gives NULL; the target is Nullable. */
    CAST_STORE,            /* Into a table's column: plain, but NULL gives the default and bad text always fails. */
} CastMode;

/* Whether any value of `from` can be converted, so that a plan is refused before it runs. */
MUST_USE bool cast_check(const Type *from, const Type *to, Error *err);
/* Takes any form, and keeps it where it can. `zone` serves types that name none. */
MUST_USE bool cast_column(const Column *column, const Type *to, CastMode mode, const TimeZone *zone, Column **out,
                          Error *err);

/* Reads a flat column of text by the given rules. The mode says only what bad text gives. */
MUST_USE bool cast_text(const Column *column, const Type *to, CastMode mode, ParseRules rules, const TimeZone *zone,
                        Column **out, Error *err);
