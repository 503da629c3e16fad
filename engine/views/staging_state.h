/* The inside of a Staging. */
#pragma once

#include "engine/segments/segments.h"
#include "engine/views/staging.h"

typedef struct StagedTable {
    const Object *table;
    PartList spilled;  /* Sealed, unless is_spilled_in_order. */
    BatchList batches; /* What came after those. */
} StagedTable;

/* Whether a table must later be given spilled rows one batch after another, as they came. */
static inline bool is_spilled_in_order(const Object *table) {
    return table->table->kind == TABLE_REPLACING || table->followed || table->definition.id == OUTBOX_ID;
}

struct Staging {
    const Exec *exec;
    const TimeZone *zone;
    const Staging *outer;        /* Which will take this one's rows if all goes well. May be NULL. */
    VEC(const Object *) entered; /* The tables that rows were added to directly. */
    VEC(StagedTable) tables;
    size_t bytes;        /* Of the batches. */
    bool drops_messages; /* Rows for Kafka tables go nowhere. */
};

/* Runs one view over rows of its source, and spills. */
MUST_USE bool staging_add_to_view(Staging *staging, const Object *view, const Batch *rows, Error *err);
/* Like staging_add, but the table's views do not see the rows. */
MUST_USE bool staging_add_past_views(Staging *staging, const Object *table, const Batch *given, Error *err);
/* Builds the segments that staged criteria define, before the writer's lock is taken. Keep it until after the change.
 */
Asides staging_build_asides(const Staging *staging);
