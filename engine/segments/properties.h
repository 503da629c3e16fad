/* Reads the properties that some rules name out of a JSON object, in one pass, each once. One thread at a time. */
#pragma once

#include "engine/segments/condition.h"

typedef struct Properties Properties;

Properties *properties_new(Arena *arena, const TimeZone *zone); /* Lives as long as the arena. */
/* Gives the number of a path under a reading. Borrows the path. */
uint32_t properties_want(Properties *properties, Str path, Reading reading);
/* The values by their numbers, until the next call. Text that is not a JSON object has no properties. */
const Value *properties_read(Properties *properties, Str padded_text);
