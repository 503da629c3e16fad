#include "sinks/kafka/producers.h"

#include "engine/base/wakeup.h"
#include "sinks/kafka/sender.h"

#include <glib.h>

enum { COMMIT_WAIT_MS = 3600 * MS_PER_SECOND, DRAIN_MS = 2000 };

struct Producers {
    KafkaOptions options;
    Engine *engine;
    uint64_t end_at_start;     /* Of the outbox. */
    GHashTable *offered_below; /* By destination, from the senders that have ended. The thread's own. */
    Wakeup wakeup;
    GThread *thread;
    Mutex mutex; /* Held to change `senders`, which only the thread does, and by other threads to read it. */
    VEC(Sender *) senders;
};

Producers *producers_new(const KafkaOptions *options) {
    Producers *producers = NEW(Producers);
    *producers = (Producers){.options = *options, .wakeup = WAKEUP_INIT, .mutex = MUTEX_INIT};
    producers->offered_below = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return producers;
}

static Sender *sender_for(Producers *producers, const Destination *destination) {
    VEC_EACH (sender, &producers->senders)
        if (sender_serves(*sender, destination)) return *sender;
    uint64_t offered_below = GPOINTER_TO_SIZE(g_hash_table_lookup(producers->offered_below, destination->name));
    Sender *sender =
        sender_start(producers->engine, &producers->options, destination, MAX(offered_below, producers->end_at_start));
    LOCK(&producers->mutex);
    VEC_PUSH(&producers->senders, sender);
    return sender;
}

static void end_sender(Producers *producers, size_t index) {
    Sender *sender = producers->senders.items[index];
    {
        LOCK(&producers->mutex);
        producers->senders.items[index] = producers->senders.items[--producers->senders.count];
    }
    char *destination = g_strdup(sender_destination(sender));
    sender_ask_to_stop(sender, 0);
    g_hash_table_replace(producers->offered_below, destination, GSIZE_TO_POINTER(sender_finish(&sender)));
}

static void wake_senders(Producers *producers) {
    AUTO(arena) Arena *arena = arena_new();
    OutboxState state = outbox_state(producers->engine, arena);
    VEC_EACH (destination, &state.destinations) sender_wake(sender_for(producers, destination));
    for (size_t i = producers->senders.count; i--;)
        if (sender_is_obsolete(producers->senders.items[i], &state)) end_sender(producers, i);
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
    VEC_EACH (sender, &producers->senders) sender_finish(sender);
    vec_release(&producers->senders);
}

void producers_release(Producers **producers) {
    Producers *dying = TAKE(*producers);
    ASSERT(!dying || !dying->thread);
    if (dying) g_hash_table_destroy(dying->offered_below);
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
