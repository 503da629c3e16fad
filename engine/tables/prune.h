/* Finds from a part's summary the granules in which no row can pass a filter. When in doubt, it keeps a granule. */
#pragma once

#include "engine/tables/table_data.h"

typedef struct Pruner Pruner;

/* Lives in the planning arena, and borrows the exec. */
const Pruner *pruner_new(const Planning *planning, const Table *table, const Conditions *conditions, const Exec *exec);
/* A flag for each granule, 1 if it must be read. The caller frees them. */
uint8_t *pruner_choose(const Pruner *pruner, const TablePart *part);
