/* The inside of a Staging. */
#pragma once

#include "engine/views/staging.h"

typedef struct StagedTable {
    const Object *table;
    PartList spilled;  /* Sealed; for a replacing table, in the order in which the rows came. */
    BatchList batches; /* What came after those. */
} StagedTable;

struct Staging {
    const Exec *exec;
    const TimeZone *zone;
    VEC(const Object *) entered; /* The tables that rows were added to directly. */
    VEC(StagedTable) tables;
    size_t bytes; /* Of the batches. */
};

/* Runs one view over rows of its source, and spills. */
MUST_USE bool staging_add_to_view(Staging *staging, const Object *view, const Batch *rows, Error *err);
/* Like staging_add, but the table's views do not see the rows. */
MUST_USE bool staging_add_past_views(Staging *staging, const Object *table, const Batch *given, Error *err);
