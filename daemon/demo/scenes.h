/* What the demo makes up and shows: one scene for each topic of the files in conf/pipelines. */
#pragma once

#include "engine/base/buffer.h"

#include <glib.h>

typedef struct Scene {
    const char *topic;
    unsigned events_per_second;
    void (*write_event)(GRand *random, int64_t now_seconds, Buffer *out);
    const char *caption, *query; /* NULL if it has nothing to show. */
} Scene;

extern const Scene scenes[]; /* Ends with one that has no topic. */
