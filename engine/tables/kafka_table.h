/* The arguments and settings of ENGINE = Kafka. */
#pragma once

#include "engine/catalog/catalog.h"

/* Makes the Source of a Kafka table, in its planning arena. The catalog fills in `wanted` once the views are planned.
 */
MUST_USE bool kafka_table_plan(const Object *object, FindInputFormat find_format, Source **out, Error *err);
/* How many of the virtual columns SQL can see. */
static inline size_t source_visible_virtuals(const Source *source) {
    return source->streams_errors ? VIRTUAL_COUNT : VIRTUAL_RAW_MESSAGE;
}
