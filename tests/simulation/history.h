/* One seeded history of deliveries, statements, commits, upkeep, faults and crashes, checked against the model. */
#pragma once

#include "engine/base/error.h"
#include "tests/unit/faulty_files.h"

/* Fails, saying at which step, if the engine breaks a guarantee. */
MUST_USE bool history_run(uint64_t seed, SkippedSyncs skipped, Error *err);
