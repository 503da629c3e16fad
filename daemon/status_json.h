/* The document at /status. docs/configuration.md describes its fields. */
#pragma once

#include "ingest/kafka/kafka.h"

/* Does not block. */
void status_json_write(Engine *engine, Kafka *kafka, int64_t uptime_ms, Buffer *out);
