/* How the daemon is doing at one moment: what the status, the metrics and the service manager are told. */
#pragma once

#include "daemon/reloader.h"
#include "engine/catalog/graph.h"
#include "engine/segments/segments.h"
#include "sinks/kafka/producers.h"

typedef struct Overview {
    Arena *arena; /* Holds the rest. */
    int64_t uptime_ms;
    size_t resident_bytes;
    SourceStatusList sources;
    EngineStatus engine;
    ProducersStatus outbox;
    AudienceStatusList audiences;
    ReloadStatus reloads;
    const char *hold; /* What holds ingestion back, or NULL. */
} Overview;

static inline void overview_release(Overview *overview) { arena_release(&overview->arena); }

typedef struct SourceTotals {
    MessageCounts counts;
    double messages_per_second;
    int64_t lag; /* NO_OFFSET unless that of every partition is known. */
} SourceTotals;

SourceTotals source_totals(const SourceStatus *source);
const char *source_state(const SourceStatus *source); /* One of source_states. */
extern const char *const source_states[4];
const char *reason_for_hold(const EngineStatus *engine, const SourceStatusList *sources);
