#include "daemon/overview.h"

enum { SOURCE_READING, SOURCE_WAITING, SOURCE_HELD, SOURCE_STOPPED };
const char *const source_states[] = {
    [SOURCE_READING] = "reading", [SOURCE_WAITING] = "waiting", [SOURCE_HELD] = "held", [SOURCE_STOPPED] = "stopped"};

SourceTotals source_totals(const SourceStatus *source) {
    SourceTotals totals = {.lag = source->partitions.count ? 0 : NO_OFFSET};
    VEC_EACH (partition, &source->partitions) {
        message_counts_add(&totals.counts, &partition->counts);
        totals.messages_per_second += partition->messages_per_second;
        int64_t lag = partition_lag(partition);
        totals.lag = totals.lag == NO_OFFSET || lag == NO_OFFSET ? NO_OFFSET : totals.lag + lag;
    }
    return totals;
}

const char *source_state(const SourceStatus *source) {
    VEC_EACH (partition, &source->partitions)
        if (partition->state == PARTITION_STOPPED) return source_states[SOURCE_STOPPED];
    if (source->hold.text[0]) return source_states[SOURCE_HELD];
    return source_states[source->waiting_for.text[0] ? SOURCE_WAITING : SOURCE_READING];
}

const char *reason_for_hold(const EngineStatus *engine, const SourceStatusList *sources) {
    VEC_EACH (source, sources)
        if (!engine->hold && source->hold.text[0]) return source->hold.text;
    return engine->hold;
}
