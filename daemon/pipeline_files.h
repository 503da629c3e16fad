#pragma once

#include "engine/engine.h"

/* Applies the files at `paths` as one transaction. A directory stands for the *.sql files directly in it. */
MUST_USE bool pipeline_files_apply(Engine *engine, const char *const *paths, size_t count, Error *err);
