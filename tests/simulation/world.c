#include "tests/simulation/world.h"

#include "engine/session.h"
#include "engine/types/timezone.h"
#include "ingest/input_formats.h"
#include "sinks/formats/output_formats.h"
#include "sinks/parts/disk_part.h"
#include "sinks/parts/disk_store.h"
#include "tests/simulation/model.h"
#include "tests/unit/stored_parts.h"

#include <errno.h>

World world_new(uint64_t seed) { return (World){faulty_files_new(seed), .now_seconds = START_SECONDS}; }

void world_kill(World *world) {
    faulty_files_arm(world->files, (Fault){1, EIO, true});
    engine_release(&world->engine);
    store_release(&world->store);
    faulty_files_arm(world->files, (Fault){0});
}

void world_release(World *world) {
    memory_hog_leave();
    *faulty_files_conditions(world->files) = (FileConditions){0};
    world_kill(world);
    file_ops_release(&world->files);
}

static int64_t now_ns(void *world) { return ((World *)world)->now_seconds * NS_PER_SECOND; }

static bool use_up_room_for_inline_parts(Store *store, Error *err) {
    AUTO(part) Part *part = NULL;
    TRY(seeded_part_write(store, NULL, 1, 1, &part, err));
    disk_part_of(part)->home->inline_bytes += INLINE_TOTAL_BYTES;
    return true;
}

bool world_start(World *world, Error *err) {
    static const Disk cold = {"cold", "/cold"};
    TRY(disk_store_open(world->files, "/data", &cold, 1, false, &world->store, err));
    if (world->gives_parts_files) TRY(use_up_room_for_inline_parts(world->store, err));
    EngineHost host = {.store = world->store,
                       .zone = timezone_utc(),
                       .find_input_format = input_format_find,
                       .find_output_format = output_format_find,
                       .context = world,
                       .now_ns = now_ns};
    return engine_open(&host, &world->engine, err);
}

static bool collect(void *out, Str bytes, Error *err) {
    if (out) buffer_append_str(out, bytes);
    return true;
}

bool world_run(World *world, const char *sql, Buffer *out, Error *err) {
    AUTO(buffer) Buffer script = {0};
    buffer_append_text(&script, sql);
    AUTO(session) Session *session = session_new(world->engine);
    Request request = {buffer_str(&script), .default_format = "TabSeparated", .context = out, .write = collect};
    return session_run(session, &request, err);
}

static Message message_of_row(void *context, size_t row) {
    const EventRange *range = context;
    return (Message){"t",
                     0,
                     range->begin + (int64_t)(row / range->message_rows),
                     range->message,
                     range->message,
                     row % range->message_rows};
}

DeliveryOutcome world_deliver(World *world, EventRange range, Error *err) {
    AUTO(source_list) SourceList list = engine_sources(world->engine);
    const Source *source = list.sources.items[0];
    AUTO(batch) Batch *rows = batch_new(source->declared.count + VIRTUAL_COUNT, (size_t)(range.end - range.begin));
    for (size_t i = 0; i < source->declared.count; i++) rows->columns[i] = column_new(source->declared.items[i].type);
    for (int64_t offset = range.begin; offset < range.end; offset++) {
        Event event = event_at(offset);
        uint64_t values[] = {event.key, event.version, event.value};
        for (size_t i = 0; i < COUNT_OF(values); i++) column_append_integer(rows->columns[i], values[i]);
    }
    AUTO(buffer) Buffer padded = {0};
    buffer_append_str(&padded, range.message);
    range.message = buffer_str(&padded);
    Position position = {"t", 0, range.end, range.note};
    Delivery delivery = {&list, source, rows, .positions = &position, .position_count = 1, message_of_row, &range};
    return engine_deliver(world->engine, &delivery, err);
}

int64_t world_offset(World *world) {
    AUTO(arena) Arena *arena = arena_new();
    PositionList positions = engine_positions(world->engine, "g", false, arena);
    return positions.count ? positions.items[0].next_offset : 0;
}

void world_report_no_lag(World *world) {
    AUTO(source_list) SourceList list = engine_sources(world->engine);
    engine_report_progress(world->engine, list.sources.items[0]->id, now_ns(world));
}

/* ---- Memory ---- */

enum { HOG_BYTES = 16 << 20 };

static struct {
    unsigned countdown;
    bool is_lasting;
    void *block;
    size_t limit_before;
} hog;

void memory_hog_arm(unsigned nth, bool is_lasting) {
    memory_hog_leave();
    hog.countdown = nth;
    hog.is_lasting = is_lasting;
}

void memory_hog_leave(void) {
    if (hog.block) memory_set_limit(hog.limit_before);
    memory_release((void *)&hog.block);
    hog.countdown = 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker chooses these names. */
bool __real_memory_admit(size_t count, size_t item_bytes, Error *err);
bool __wrap_memory_admit(size_t count, size_t item_bytes, Error *err);

bool __wrap_memory_admit(size_t count, size_t item_bytes, Error *err) {
    if (hog.countdown && !--hog.countdown) {
        hog.limit_before = memory_limit_bytes();
        hog.block = memory_alloc(HOG_BYTES);
        memory_watch(); /* Those bytes stand for another thread's. */
        memory_set_limit(HOG_BYTES / 2);
    }
    bool is_admitted = __real_memory_admit(count, item_bytes, err);
    if (hog.block && !hog.is_lasting) memory_hog_leave();
    return is_admitted;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
