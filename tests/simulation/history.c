/* What is checked:
 *
 *   - A query gives the model's answer as of its start. Only an armed fault may fail it, and a full disk may not.
 *   - What fails changes nothing, and fails for the machine's reason and not a row's.
 *   - After a crash the engine is at one point of its history, no older than the last commit that was acknowledged.
 *   - Kafka gets the messages of the history that survives, each once and in order.
 *   - Once the faults are gone, ingestion goes on without a restart, unless a sync has failed.
 *
 * Races need no threads: at a read, write or sync, whatever the locks then allow may run from start to end. */
#include "tests/simulation/history.h"

#include "engine/outbox/outbox.h"
#include "tests/simulation/extras.h"
#include "tests/simulation/model.h"
#include "tests/simulation/world.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    STEPS = 32,
    DELIVERY_ROWS_MAX = 40,
    BULKY_NOTE_BYTES = 400 << 10, /* A few of these bring on a checkpoint of the log. */
    RACES_PER_STEP_MAX = 3,
};

typedef struct History {
    World world;
    Random random;
    Model visible;
    VEC(Model) recoverable; /* Every point that a crash may go back to, oldest first. */
    uint64_t extras;        /* A bit for each that is defined. */
    Messages produced;      /* What Kafka has. It survives every crash, as does the next number. */
    uint64_t next_message;
    bool has_output, has_bulky_notes, has_fault, has_failed_sync;
    unsigned races_left, race_odds;
    Error broken; /* The first guarantee to break. */
} History;

static void history_release(History *history) {
    world_release(&history->world);
    vec_release(&history->recoverable);
}

static uint64_t roll(History *history, uint64_t bound) { return random_below(&history->random, bound); }
static FileConditions *conditions(History *history) { return faulty_files_conditions(history->world.files); }

#define BREAK(history, ...) \
    ((history)->broken.code ? (void)0 : error_set(&(history)->broken, ERR_INCORRECT_DATA, __VA_ARGS__))

static void excuse_failure(History *history, const char *what, const Error *err) {
    history->has_failed_sync |= err->code == ERR_CANNOT_FSYNC;
    bool is_damage = err->code == ERR_CORRUPTED_DATA || err->code == ERR_CHECKSUM_DOESNT_MATCH;
    bool has_cause = history->has_fault || history->has_failed_sync || conditions(history)->is_full;
    if (!has_cause || is_damage || !error_is_environmental(err))
        BREAK(history, "%.100s failed: %.400s", what, error_text(err).text);
}

static void acknowledge(History *history, size_t point) {
    Model *points = history->recoverable.items;
    history->recoverable.count -= point;
    memmove(points, points + point, history->recoverable.count * sizeof *points);
}

static void arrive_durably_at(History *history, Model model) {
    history->recoverable.count = 0;
    VEC_PUSH(&history->recoverable, history->visible = model);
}

/* ---- Work ---- */

static void deliver(History *history) {
    static char bulky_note[BULKY_NOTE_BYTES];
    EventRange range = {history->visible.offset, .message_rows = 1, STR("?"), {bulky_note, 0}};
    range.end = range.begin + 1 + (int64_t)roll(history, DELIVERY_ROWS_MAX);
    if (history->has_bulky_notes) range.note.size = sizeof bulky_note;
    /* It takes the writer's lock before it touches a file, so no race can come between. */
    Error err;
    if (world_deliver(&history->world, range, &err) != DELIVERY_DONE) {
        excuse_failure(history, "a delivery", &err);
        return;
    }
    while (history->visible.offset < range.end) model_consume(&history->visible);
    VEC_PUSH(&history->recoverable, history->visible);
}

static void commit(History *history) {
    size_t point = history->recoverable.count - 1;
    Error err;
    if (engine_commit(history->world.engine, &err))
        acknowledge(history, point);
    else
        excuse_failure(history, "a commit", &err);
}

static void run_statement(History *history) {
    Model after = history->visible;
    AUTO(buffer) Buffer sql = {0};
    bool is_sound = model_statement(&after, &history->random, &sql);
    Error err;
    if (world_run(&history->world, buffer_text(&sql), NULL, &err)) {
        if (!is_sound) BREAK(history, "a bad row was inserted");
        arrive_durably_at(history, after);
        return;
    }
    if (err.code == ERR_CANNOT_FSYNC) VEC_PUSH(&history->recoverable, after);
    if (is_sound || err.code != ERR_ILLEGAL_DIVISION) excuse_failure(history, buffer_text(&sql), &err);
}

static void write_to_extras(History *history) {
    Error err;
    for (size_t i = 0; extras[i].definitions; i++) {
        const char *sql = history->extras >> i & 1 ? extras[i].writes[roll(history, EXTRA_WRITES_MAX)] : NULL;
        if (sql && !world_run(&history->world, sql, NULL, &err)) excuse_failure(history, sql, &err);
    }
}

static void do_upkeep(History *history) {
    Error err;
    bool did_work = true;
    history->world.engine->next_ttl_pass_us = 0;
    if (roll(history, 4)) world_report_no_lag(&history->world);
    for (uint64_t left = 1 + roll(history, 6); left && did_work; left--)
        if (!engine_upkeep(history->world.engine, NULL, &did_work, &err)) excuse_failure(history, "upkeep", &err);
}

static bool send_messages(void *context, const Batch *messages) {
    History *history = context;
    for (size_t row = 0; row < messages->rows; row++) {
        AUTO(memory) char *value = memory_copy_text(column_string(messages->columns[OUTBOX_VALUE], row));
        messages_add(&history->produced, strtoull(value, NULL, 10));
        history->next_message = (uint64_t)column_integer(messages->columns[OUTBOX_NUMBER], row) + 1;
    }
    return true;
}

static void produce(History *history) {
    Engine *engine = history->world.engine;
    AUTO(arena) Arena *arena = arena_new();
    OutboxState outbox = outbox_state(engine, arena);
    Error err;
    VEC_EACH (to, &outbox.destinations) {
        if (to->sent_below > history->next_message) BREAK(history, "messages were dropped before they were sent");
        if (!outbox_read(engine, to->name, history->next_message, send_messages, history, &err) ||
            (roll(history, 4) && !outbox_acknowledge(engine, to->name, history->next_message, &err)))
            excuse_failure(history, "producing", &err);
    }
}

static bool is_free(Mutex *mutex) { return !pthread_mutex_trylock(mutex) && !pthread_mutex_unlock(mutex); }

static void race(void *context) {
    History *history = context;
    Engine *engine = history->world.engine;
    if (!history->races_left || !is_free(&engine->write_mutex) || roll(history, history->race_odds)) return;
    history->races_left--;
    MEMORY_USE(MEMORY_FOR_INGESTION);
    switch (roll(history, is_free(&engine->commit_mutex) ? 6 : 3)) {
    case 2: do_upkeep(history); break;
    case 3: commit(history); break;
    case 4:
    case 5: run_statement(history); break;
    default: deliver(history);
    }
}

/* ---- Checks ---- */

/* Gives the rows, or the code of a refusal. False if a fault got in the way. */
static bool ask(History *history, const char *query, Buffer *answer) {
    Error err;
    if (world_run(&history->world, query, answer, &err)) return true;
    if (error_is_environmental(&err) && !history->has_fault)
        BREAK(history, "%.100s failed: %.400s", query, error_text(&err).text);
    buffer_append_text(answer, error_code_name(err.code));
    return !error_is_environmental(&err);
}

static void check_probe(History *history, const Probe *probe) {
    AUTO(buffer) Buffer expected = {0}, answer = {0};
    probe->expect(&history->visible, history->world.now_seconds, &expected);
    if (ask(history, probe->query, &answer) && !str_equal(buffer_str(&answer), buffer_str(&expected)))
        BREAK(history, "%.100s gave %s and not %s", probe->query, excerpt(buffer_str(&answer)).text,
              excerpt(buffer_str(&expected)).text);
}

static void check_twins(History *history, const char *const queries[2]) {
    AUTO(buffer) Buffer first = {0}, second = {0}, sql = {0};
    for (int i = 0; i < 2; i++) {
        Error err;
        sql.size = 0;
        buffer_printf(&sql, "SELECT * FROM (%s) ORDER BY ALL", queries[i]);
        if (!world_run(&history->world, buffer_text(&sql), i ? &second : &first, &err))
            BREAK(history, "%.100s failed: %.400s", queries[i], error_text(&err).text);
    }
    if (!str_equal(buffer_str(&first), buffer_str(&second)))
        BREAK(history, "%.100s gave %s and not %s", queries[0], excerpt(buffer_str(&first)).text,
              excerpt(buffer_str(&second)).text);
}

static void check_extras(History *history) {
    for (size_t i = 0; extras[i].definitions; i++)
        for (size_t j = 0; history->extras >> i & 1 && j < EXTRA_TWINS_MAX && extras[i].twins[j][0]; j++)
            check_twins(history, extras[i].twins[j]);
}

static void find_recovered_point(History *history) {
    AUTO(buffer) Buffer answers = {0}, expected = {0};
    for (const Probe *probe = probes; probe->query; probe++) ask(history, probe->query, &answers);
    int64_t offset = world_offset(&history->world);
    VEC_EACH (model, &history->recoverable) {
        if (model->offset != offset) continue;
        expected.size = 0;
        for (const Probe *probe = probes; probe->query; probe++)
            probe->expect(model, history->world.now_seconds, &expected);
        if (!str_equal(buffer_str(&answers), buffer_str(&expected))) continue;
        arrive_durably_at(history, *model);
        return;
    }
    BREAK(history, "recovery gave offset %" PRId64 " and tables that match no point from offset %" PRId64 " on", offset,
          history->recoverable.items[0].offset);
}

/* ---- Faults ---- */

static void end_faults(History *history) {
    faulty_files_arm(history->world.files, (Fault){0});
    memory_hog_leave();
    history->has_fault = false;
    history->races_left = 0;
}

static void crash(History *history) {
    World *world = &history->world;
    end_faults(history);
    conditions(history)->is_full = history->has_failed_sync = false;
    for (bool is_last = false; !is_last;) {
        world_kill(world);
        if (roll(history, 3)) faulty_files_cut_power(world->files, (PowerCut)roll(history, 2));
        is_last = roll(history, 4);
        if (!is_last) faulty_files_arm(world->files, (Fault){1 + (unsigned)roll(history, 60), EIO, roll(history, 2)});
        Error err;
        if (!world_start(world, &err) && is_last) BREAK(history, "start-up failed: %.400s", error_text(&err).text);
    }
    if (history->broken.code) return;
    find_recovered_point(history);
    produce(history);
    if (history->has_output && memcmp(&history->produced, &history->visible.sent, sizeof(Messages)) != 0)
        BREAK(history, "Kafka has %" PRIu64 " messages, which are not the model's %" PRIu64, history->produced.count,
              history->visible.sent.count);
    check_extras(history);
}

/* Says whether the process dies of it. */
static bool arm_fault(History *history) {
    unsigned nth = 1 + (unsigned)roll(history, 1ULL << roll(history, 7));
    uint64_t kind = roll(history, 5);
    history->has_fault = true;
    if (kind < 2)
        memory_hog_arm(nth, kind);
    else
        faulty_files_arm(history->world.files, (Fault){nth, kind == 2 ? ENOSPC : EIO, kind == 4});
    return kind == 4;
}

/* After a fault, the next commit lets deliveries through again. */
static void heal(History *history) {
    end_faults(history);
    if (!conditions(history)->is_full && !history->has_failed_sync && history->world.engine->commit_error.code)
        commit(history);
}

static void query(History *history) {
    size_t count = 0;
    while (probes[count].query) count++;
    check_probe(history, &probes[roll(history, count)]);
}

static void take_step(History *history) {
    uint64_t choice = roll(history, 32);
    if (choice == 0 || (conditions(history)->is_full && choice < 8)) {
        conditions(history)->is_full = !conditions(history)->is_full;
        heal(history);
        return;
    }
    bool is_fatal = !roll(history, 4) && arm_fault(history);
    history->races_left = RACES_PER_STEP_MAX;
    if (choice < 15) deliver(history);
    if (choice >= 8 && choice < 17) commit(history);
    if (choice >= 14 && choice < 19) produce(history);
    if (choice >= 17 && choice < 23) run_statement(history);
    if (choice >= 23 && choice < 26) history->world.now_seconds += (int64_t)roll(history, 120);
    if (choice >= 23 && choice < 29) do_upkeep(history);
    if (choice >= 27) write_to_extras(history);
    if (choice >= 29) query(history);
    bool has_died = is_fatal && faulty_files_fired(history->world.files);
    /* A sync can fail after its commit, in a checkpoint, and then only the next commit learns of it. */
    history->has_failed_sync |= faulty_files_counts(history->world.files).failed_directory_syncs > 0;
    if (has_died || !roll(history, history->has_failed_sync ? 3 : 2 * STEPS))
        crash(history);
    else
        heal(history);
}

static bool begin(History *history, Error *err) {
    history->world.gives_parts_files = roll(history, 4);
    history->has_bulky_notes = !roll(history, 16);
    history->race_odds = 2U << roll(history, 4);
    AUTO(buffer) Buffer pipeline = {0};
    buffer_append_text(&pipeline, model_pipeline);
    history->has_output = !roll(history, 3);
    if (history->has_output) buffer_append_text(&pipeline, model_output);
    for (size_t i = 0; extras[i].definitions; i++) {
        if (roll(history, 4)) continue;
        history->extras |= 1ULL << i;
        buffer_append_text(&pipeline, extras[i].definitions);
    }
    TRY(world_start(&history->world, err));
    TRY(world_run(&history->world, buffer_text(&pipeline), NULL, err));
    arrive_durably_at(history, (Model){0});
    return true;
}

static void end(History *history) {
    conditions(history)->is_full = false;
    heal(history);
    if (!history->has_failed_sync) deliver(history);
    for (const Probe *probe = probes; probe->query; probe++) check_probe(history, probe);
    check_extras(history);
    crash(history);
}

bool history_run(uint64_t seed, SkippedSyncs skipped, Error *err) {
    AUTO(history) History history = {world_new(seed), {seed << 32}};
    TRY(begin(&history, err));
    *conditions(&history) = (FileConditions){.skipped = skipped, .interrupt = race, .context = &history};
    int step = 0;
    for (; step < STEPS && !history.broken.code; step++) take_step(&history);
    if (!history.broken.code) end(&history);
    *err = history.broken;
    return !err->code || WITH_CONTEXT(err, "seed %" PRIu64 ", step %d", seed, step);
}
