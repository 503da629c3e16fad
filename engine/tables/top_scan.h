/* ORDER BY ... LIMIT over a table: finds the first rows from their keys alone, so that no other column is read for the
 * rest. Granules are visited best bound first, and not read at all once their bound comes too late. */
#pragma once

#include "engine/tables/granule.h"

typedef struct GranuleRef {
    const TablePart *part;
    size_t index;
    Selection chosen; /* Rows of the part, if they are known already to be all that the granule has to give. */
} GranuleRef;
typedef VEC(GranuleRef) GranuleList;

/* Where that pays, leaves only the granules that hold the first rows among those that meet the conditions, and sets
 * their `chosen`, in `arena`. */
MUST_USE bool top_scan_narrow(Arena *arena, const Table *table, const Exec *exec, const ScanTop *top,
                              const Conditions *conditions, GranuleList *granules, Error *err);
