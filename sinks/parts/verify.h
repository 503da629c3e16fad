/* Reading every page of a store against its checksum. Opening it has done the same for the log and the footers. */
#pragma once

#include "engine/tables/store.h"

typedef struct Verification {
    uint64_t sound_parts, sound_bytes, damaged_parts;
    uint64_t vanished_parts; /* Merged away meanwhile by a running daemon. */
} Verification;

/* For a disk store. It reports each damaged part once, naming its file, and goes on. */
Verification disk_store_verify(Store *store, void (*report)(const Error *damage));
