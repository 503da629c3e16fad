/* The page at /metrics, in Prometheus's text format. docs/service.md lists the metrics. */
#pragma once

#include "daemon/overview.h"

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

void metrics_write(const Overview *overview, Buffer *out);
