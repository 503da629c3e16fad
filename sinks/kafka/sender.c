/* After any failure the sender lets go of its connection and makes a new one, which settles the open transaction and
 * asks Kafka how far it got. That is also how it starts after a crash, so there is one way to recover.
 *
 * A broker refuses a whole batch for one bad message, or for being too large as a whole. The sender then tries smaller
 * batches, down to single messages, until the batch passes or the message at fault is known. */
#include "sinks/kafka/sender.h"

#include "engine/base/wakeup.h"
#include "sinks/kafka/transaction.h"

#include <glib.h>
#include <inttypes.h>
#include <syslog.h>
#include <xxhash.h>

enum {
    IDLE_WAIT_MS = 1000,
    RETRY_PAUSE_MS_MIN = 50,
    RETRY_PAUSE_MS_MAX = 2000,
    TRANSACTION_MESSAGES = 256 << 10,
    TRANSACTION_BYTES = 32 << 20,
    BATCH_SHRINK_FACTOR = 16,
    REPLICA_PERIOD_MS = 300 * MS_PER_SECOND,
    REPLICA_PERIODS_IN_BOUND = 4,
};

/* A replica keeps the messages of this period and of the one before. */
typedef struct Period {
    int64_t begin_ms;
    uint64_t first_number, bytes_before;
} Period;

struct Sender {
    Engine *engine;
    const KafkaOptions *options;
    Arena *arena; /* Holds the strings that never change. */
    const char *destination;
    Wakeup wakeup;
    _Atomic(int64_t) deadline_ms;
    GThread *thread;
    Mutex mutex; /* Guards `status`, but not its names. */
    OutputStatus status;

    /* The rest is the thread's own. */
    Link *link;
    char *route; /* All that the link was made from. */
    uint64_t position;
    uint64_t offered_below;  /* No transaction of this data directory has named a later position. */
    size_t batch_messages;   /* 0 leaves it to librdkafka. */
    uint64_t suspects_below; /* Once a message was at fault: batches may grow again from this position on. */
    Period period;
};

static const char *copy(Arena *arena, const char *text) { return arena_text(arena, str_from(text)); }

static const Destination *find_destination(const Sender *sender, const OutboxState *state) {
    VEC_EACH (destination, &state->destinations)
        if (sender_serves(sender, destination)) return destination;
    return NULL;
}

static void report(Sender *sender, const char *text) {
    {
        LOCK(&sender->mutex);
        sender->status.last_problem.time_seconds = time(NULL);
        g_strlcpy(sender->status.last_problem.reason.text, text, REASON_BYTES);
    }
    sender->options->log(LOG_WARNING, "%s.%s: sending to topic %s: %s", sender->status.database, sender->status.name,
                         sender->status.topic, text);
}

/* Empty text clears it. */
static void set_waiting_for(Sender *sender, const char *text) {
    {
        LOCK(&sender->mutex);
        if (!strncmp(sender->status.waiting_for.text, text, REASON_BYTES - 1)) return;
        g_strlcpy(sender->status.waiting_for.text, text, REASON_BYTES);
    }
    if (text[0]) report(sender, text);
}

static const char *describe_route(const Sender *sender, const OutboxState *state, const Source *route, Arena *arena) {
    const char *text = arena_printf(arena, "%s %zu %s", state->identity, sender->batch_messages, route->brokers);
    VEC_EACH (property, &route->properties)
        text = arena_printf(arena, "%s\n%s=%s", text, property->name, property->value);
    return text;
}

/* Asked while the brokers keep a call waiting. */
static bool is_worth_waiting(void *context, const char *why) {
    Sender *sender = context;
    if (why[0]) set_waiting_for(sender, why);
    AUTO(arena) Arena *arena = arena_new();
    OutboxState state = outbox_state(sender->engine, arena);
    const Destination *destination = find_destination(sender, &state);
    return monotonic_ms() < sender->deadline_ms && destination && !destination->is_stopped &&
           !strcmp(sender->route, describe_route(sender, &state, &destination->route, arena));
}

static bool refuse_copy(Sender *sender, uint64_t position, Error *err) {
    TRY(outbox_disown(sender->engine, err));
    return FAIL(err, ERR_ABORTED,
                "stopped producing, because this data directory is a copy: Kafka has its messages up to number %" PRIu64
                ", and it has sent none past %" PRIu64 ". SYSTEM START PRODUCING sends those that it holds, "
                "and some of them may be repeats",
                position, sender->offered_below);
}

static bool connect_link(Sender *sender, const OutboxState *state, const Destination *destination, Arena *arena,
                         Error *err) {
    const char *route = describe_route(sender, state, &destination->route, arena);
    if (sender->link && !strcmp(sender->route, route)) return true;
    link_release(&sender->link);
    memory_free(sender->route);
    sender->route = memory_copy_text(str_from(route));
    LinkOptions options = {
        .kafka = sender->options,
        .route = &destination->route,
        .id = arena_printf(arena, "riffle-%s-%016" PRIx64, state->identity,
                           XXH64(sender->destination, strlen(sender->destination), 0)),
        .batch_messages = sender->batch_messages,
        .is_worth_waiting = is_worth_waiting,
        .context = sender,
    };
    uint64_t position;
    TRY(link_open(&options, &sender->link, &position, err));
    if (position > sender->offered_below) return refuse_copy(sender, position, err);
    sender->position = MAX(sender->position, position);
    return true;
}

typedef struct Shipment {
    Link *link;
    uint64_t end, messages, bytes;
    Error error;
} Shipment;

static bool ship(void *context, const Batch *messages) {
    Shipment *shipment = context;
    TRY(link_send(shipment->link, messages, &shipment->error));
    shipment->end = (uint64_t)column_integer(messages->columns[OUTBOX_NUMBER], messages->rows - 1) + 1;
    shipment->messages += messages->rows;
    shipment->bytes += batch_bytes(messages);
    return shipment->messages < TRANSACTION_MESSAGES && shipment->bytes < TRANSACTION_BYTES;
}

static int compare_rejections(const void *a, const void *b) {
    uint64_t first = ((const Rejection *)a)->number, second = ((const Rejection *)b)->number;
    return (first > second) - (first < second);
}

static bool reject(Sender *sender, const Destination *destination, Rejections *rejections, Error *err) {
    if (!rejections->count) return true;
    qsort(rejections->items, rejections->count, sizeof *rejections->items, compare_rejections);
    TRY(outbox_reject(sender->engine, destination, rejections->items, rejections->count, err));
    g_autofree char *text =
        g_strdup_printf("messages went to system.dead_letter_queue: %s", rejections->items[0].reason);
    report(sender, text);
    LOCK(&sender->mutex);
    sender->status.dead_letters += rejections->count;
    return true;
}

static bool narrow_down_refusal(Sender *sender, const Destination *destination, Rejections *refused, uint64_t end,
                                Error *err) {
    link_release(&sender->link);
    size_t batch_messages = sender->batch_messages ? MIN(sender->batch_messages, refused->count) : refused->count;
    if (batch_messages == 1) {
        sender->suspects_below = end;
        return reject(sender, destination, refused, err);
    }
    sender->batch_messages = MAX(batch_messages / BATCH_SHRINK_FACTOR, 1);
    return true;
}

static bool send_transaction(Sender *sender, const Destination *destination, bool *did_work, Error *err) {
    Shipment shipment = {sender->link};
    TRY(outbox_read(sender->engine, sender->destination, sender->position, ship, &shipment, err));
    *did_work = shipment.messages || shipment.error.code;
    if (!*did_work) return true;
    /* These must be dead letters on disk before Kafka's position passes them. */
    AUTO(vec) Rejections oversized = link_take_oversized(sender->link);
    TRY(reject(sender, destination, &oversized, err));
    sender->offered_below = MAX(sender->offered_below, shipment.end);
    if (shipment.error.code || !link_commit(sender->link, shipment.end, &shipment.error)) {
        AUTO(vec) Rejections refused = link_take_refused(sender->link);
        *err = shipment.error;
        return refused.count && narrow_down_refusal(sender, destination, &refused, MAX(shipment.end, 1), err);
    }
    sender->position = shipment.end;
    if (sender->suspects_below && sender->position >= sender->suspects_below)
        sender->suspects_below = sender->batch_messages = 0;
    LOCK(&sender->mutex);
    sender->status.messages += shipment.messages - oversized.count;
    sender->status.transactions++;
    return true;
}

static bool forget_old_messages(Sender *sender, const OutboxState *state, Error *err) {
    Period *period = &sender->period;
    period->bytes_before = MIN(period->bytes_before, state->stored_bytes);
    bool is_large = state->stored_bytes - period->bytes_before >= state->max_bytes / REPLICA_PERIODS_IN_BOUND ||
                    state->stored_bytes >= state->max_bytes;
    if (!is_large && period->begin_ms && monotonic_ms() - period->begin_ms < REPLICA_PERIOD_MS) return true;
    uint64_t old_below = period->first_number;
    *period = (Period){monotonic_ms(), state->end, state->stored_bytes};
    return outbox_acknowledge(sender->engine, sender->destination, old_below, err);
}

static bool step(Sender *sender, bool *did_work, Error *err) {
    AUTO(arena) Arena *arena = arena_new();
    OutboxState state = outbox_state(sender->engine, arena);
    const Destination *destination = find_destination(sender, &state);
    if (!destination) return true;
    if (destination->is_stopped)
        return !sender->options->is_replica || state.was_started || forget_old_messages(sender, &state, err);
    sender->position = MAX(sender->position, destination->sent_below);
    if (destination->waiting_messages) {
        {
            LOCK(&sender->mutex);
            if (strcmp(sender->status.brokers, destination->route.brokers) != 0)
                sender->status.brokers = copy(sender->arena, destination->route.brokers);
        }
        TRY(connect_link(sender, &state, destination, arena, err));
        TRY(send_transaction(sender, destination, did_work, err));
        /* The last numbers may belong to messages that were rejected or deleted. */
        if (!*did_work) sender->position = MAX(sender->position, state.end);
    }
    return outbox_acknowledge(sender->engine, sender->destination, sender->position, err);
}

static void pause_for(Sender *sender, int64_t pause_ms) {
    int64_t until_ms = monotonic_ms() + pause_ms;
    while (monotonic_ms() < until_ms && wakeup_wait(&sender->wakeup, until_ms - monotonic_ms())) continue;
}

static void *run(void *context) {
    Sender *sender = context;
    int64_t pause_ms = RETRY_PAUSE_MS_MIN;
    while (monotonic_ms() < sender->deadline_ms) {
        bool is_last_chance = sender->wakeup.stopped, did_work = false;
        Error err;
        if (step(sender, &did_work, &err)) {
            set_waiting_for(sender, "");
            pause_ms = RETRY_PAUSE_MS_MIN;
            if (!did_work && is_last_chance) break;
            if (!did_work) wakeup_wait(&sender->wakeup, IDLE_WAIT_MS);
            continue;
        }
        link_release(&sender->link);
        if (sender->wakeup.stopped) break;
        set_waiting_for(sender, err.message);
        pause_for(sender, pause_ms);
        pause_ms = MIN(pause_ms * 2, RETRY_PAUSE_MS_MAX);
    }
    link_release(&sender->link);
    return NULL;
}

Sender *sender_start(Engine *engine, const KafkaOptions *options, const Destination *destination,
                     uint64_t offered_below) {
    Arena *arena = arena_new();
    const Source *route = &destination->route;
    Sender *sender = NEW(Sender);
    *sender = (Sender){
        .engine = engine,
        .options = options,
        .arena = arena,
        .destination = copy(arena, destination->name),
        .wakeup = WAKEUP_INIT,
        .deadline_ms = INT64_MAX,
        .mutex = MUTEX_INIT,
        .status = {copy(arena, route->database), copy(arena, route->name), copy(arena, route->brokers),
                   copy(arena, route->topics.items[0])},
        .offered_below = offered_below,
    };
    sender->thread = g_thread_new("kafka-sender", run, sender);
    return sender;
}

bool sender_serves(const Sender *sender, const Destination *destination) {
    return !strcmp(sender->destination, destination->name);
}

const char *sender_destination(const Sender *sender) { return sender->destination; }

bool sender_is_obsolete(const Sender *sender, const OutboxState *state) {
    return !find_destination(sender, state) && !outbox_has_table(sender->engine, sender->destination);
}

void sender_wake(Sender *sender) { wakeup_ring(&sender->wakeup); }

OutputStatus sender_status(Sender *sender, const OutboxState *state, Arena *arena) {
    const Destination *destination = find_destination(sender, state);
    LOCK(&sender->mutex);
    OutputStatus status = sender->status;
    status.database = copy(arena, status.database);
    status.name = copy(arena, status.name);
    status.brokers = copy(arena, status.brokers);
    status.topic = copy(arena, status.topic);
    if (!destination) return status;
    status.is_stopped = destination->is_stopped;
    status.waiting_messages = destination->waiting_messages;
    status.stored_bytes = destination->stored_bytes;
    return status;
}

void sender_ask_to_stop(Sender *sender, int64_t deadline_ms) {
    sender->deadline_ms = deadline_ms;
    wakeup_stop(&sender->wakeup);
}

uint64_t sender_finish(Sender **sender) {
    Sender *dying = TAKE(*sender);
    g_thread_join(dying->thread);
    uint64_t offered_below = dying->offered_below;
    memory_free(dying->route);
    arena_release(&dying->arena);
    memory_free(dying);
    return offered_below;
}
