#include "sinks/kafka/producers.h"

#include "engine/base/wakeup.h"
#include "sinks/kafka/sender.h"

#include <glib.h>

enum { COMMIT_WAIT_MS = 3600 * MS_PER_SECOND, DRAIN_MS = 2000 };

struct Producers {
    KafkaOptions options;
    Engine *engine;
    uint64_t end_at_start; /* Of the outbox. */
    Wakeup wakeup;
    GThread *thread;
    Mutex mutex; /* Held to change `senders`, which only the thread does, and by other threads to read it. */
    VEC(Sender *) senders;
};

Producers *producers_new(const KafkaOptions *options) {
    Producers *producers = NEW(Producers);
    *producers = (Producers){.options = *options, .wakeup = WAKEUP_INIT, .mutex = MUTEX_INIT};
    return producers;
}

static Sender *sender_for(Producers *producers, const Destination *destination) {
    VEC_EACH (sender, &producers->senders)
        if (sender_serves(*sender, destination)) return *sender;
    Sender *sender = sender_start(producers->engine, &producers->options, destination, producers->end_at_start);
    LOCK(&producers->mutex);
    VEC_PUSH(&producers->senders, sender);
    return sender;
}

static void wake_senders(Producers *producers) {
    AUTO(arena) Arena *arena = arena_new();
    OutboxState state = outbox_state(producers->engine, arena);
    VEC_EACH (destination, &state.destinations) sender_wake(sender_for(producers, destination));
}

static void *run(void *context) {
    Producers *producers = context;
    while (wakeup_wait(&producers->wakeup, COMMIT_WAIT_MS)) wake_senders(producers);
    wake_senders(producers);
    return NULL;
}

void producers_start(Producers *producers, Engine *engine) {
    AUTO(arena) Arena *arena = arena_new();
    producers->engine = engine;
    producers->end_at_start = outbox_state(engine, arena).end;
    wake_senders(producers);
    producers->thread = g_thread_new("outbox", run, producers);
}

void producers_stop(Producers *producers) {
    wakeup_stop(&producers->wakeup);
    if (producers->thread) g_thread_join(TAKE(producers->thread));
    int64_t deadline_ms = monotonic_ms() + DRAIN_MS;
    LOCK(&producers->mutex);
    VEC_EACH (sender, &producers->senders) sender_ask_to_stop(*sender, deadline_ms);
    VEC_EACH (sender, &producers->senders) sender_release(sender);
    vec_release(&producers->senders);
}

void producers_release(Producers **producers) {
    Producers *dying = TAKE(*producers);
    ASSERT(!dying || !dying->thread);
    memory_free(dying);
}

void producers_note_commit(Producers *producers) { wakeup_ring(&producers->wakeup); }

ProducersStatus producers_status(Producers *producers, Arena *arena) {
    OutboxState state = outbox_state(producers->engine, arena);
    ProducersStatus status = {state.stored_bytes, state.max_bytes};
    LOCK(&producers->mutex);
    VEC_EACH (sender, &producers->senders) ARENA_PUSH(arena, &status.outputs, sender_status(*sender, &state, arena));
    return status;
}
