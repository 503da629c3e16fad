/* What the sources of an INSERT's rows share. */
#pragma once

#include "engine/statements/run.h"
#include "engine/views/staging.h"

typedef struct Insert {
    Run *run;
    const Object *table;
    Schema schema;     /* The columns that the statement gives. */
    IndexList targets; /* The table's column for each of those. */
    Staging *staging;
} Insert;

/* Adds rows with the insert's schema to `staging`. `absent` is as a Decoder gives it. Threads may do this together. */
MUST_USE bool insert_stage(const Insert *insert, Staging *staging, const Batch *rows, const Batch *absent, Error *err);

/* Stages the rows of VALUES, and moves the script past them. */
MUST_USE bool insert_values(Insert *insert, Script *script, Error *err);
MUST_USE bool insert_stream(Insert *insert, const InputFormat *format, ByteSource *source, Error *err);
