/* The document at /status. docs/configuration.md describes its fields. */
#pragma once

#include "daemon/overview.h"

void status_json_write(const Overview *overview, const Graph *graph, Buffer *out);
