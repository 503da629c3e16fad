/* The segments' clock. It is the note "segments clock\0<table id, 8 bytes>", whose value is nanoseconds in 8 bytes.
 * It is 0 until something tells the time, and meanwhile 8 more bytes say when the table was made.
 *
 * It follows the present, but stays behind what the Kafka tables that feed it have yet to read. The note is written
 * only with a change: between two timers no verdict depends on where the clock stands. */
#include "engine/catalog/change_state.h"
#include "engine/segments/plan.h"
#include "engine/views/view.h"

static Buffer note_key(const SegmentsPlan *plan) {
    Buffer key = {0};
    buffer_append(&key, "segments clock", sizeof "segments clock");
    buffer_append(&key, &plan->object->definition.id, sizeof plan->object->definition.id);
    return key;
}

bool clock_read(const SegmentsPlan *plan, const Snapshot *snapshot, int64_t *out_ns) {
    AUTO(buffer) Buffer key = note_key(plan);
    const Note *note = snapshot_note(snapshot, buffer_str(&key));
    *out_ns = 0;
    if (note) reader_copy(&(Reader){note->value}, out_ns, sizeof *out_ns);
    return note;
}

int64_t clock_origin(const SegmentsPlan *plan, const Change *change) {
    AUTO(buffer) Buffer key = note_key(plan);
    const Note *note = snapshot_note(change->draft, buffer_str(&key));
    int64_t times_ns[] = {0, change->exec.now_ns};
    if (note && note->value.size == sizeof times_ns) memcpy(times_ns, note->value.data, sizeof times_ns);
    return times_ns[1];
}

void clock_write(const SegmentsPlan *plan, Change *change, int64_t time_ns) {
    AUTO(buffer) Buffer key = note_key(plan);
    int64_t times_ns[] = {time_ns, time_ns ? 0 : clock_origin(plan, change)};
    snapshot_set_note(change->draft, buffer_str(&key),
                      (Str){(char *)times_ns, time_ns ? sizeof time_ns : sizeof times_ns});
}

static bool reaches(const Object *from, const Object *to, bool *is_visited) {
    if (from == to) return true;
    if (is_visited[from->index]) return false;
    is_visited[from->index] = true;
    VEC_EACH (reader, &from->readers)
        if ((*reader)->view && reaches((*reader)->view->target, to, is_visited)) return true;
    VEC_EACH (follower, &from->followers)
        if (reaches(*follower, to, is_visited)) return true;
    return false;
}

static bool feeds(const Object *source, const Object *audience) {
    if (!source->source) return false;
    AUTO(memory) bool *is_visited = NEW_ZEROED_ARRAY(bool, source->planning.catalog->objects.count);
    return reaches(source, audience, is_visited);
}

/* Until a consumer has reported, nothing is known to have been read. `riffle local` has no consumers to wait for. */
static int64_t read_until(Engine *engine, uint64_t source_id) {
    LOCK(&engine->mutex);
    VEC_EACH (progress, &engine->source_progress)
        if (progress->source_id == source_id) return progress->until_ns;
    return engine->host.allows_fake_time ? NEVER : 0;
}

bool engine_report_progress(Engine *engine, uint64_t source_id, int64_t until_ns) {
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    const Object *source = catalog_by_id(snapshot->catalog, source_id);
    bool is_awaited = false;
    VEC_EACH (object, &snapshot->catalog->objects)
        is_awaited = is_awaited || (source && segments_plan_of(*object) && feeds(source, *object));
    LOCK(&engine->mutex);
    size_t place = 0;
    while (place < engine->source_progress.count && engine->source_progress.items[place].source_id != source_id)
        place++;
    if (place == engine->source_progress.count) VEC_PUSH(&engine->source_progress, (SourceProgress){source_id});
    engine->source_progress.items[place].until_ns = until_ns;
    return is_awaited;
}

int64_t clock_present(const SegmentsPlan *plan, const Exec *exec, const Object **held_by) {
    int64_t present_ns = exec->now_ns, clock_ns;
    VEC_EACH (object, &plan->object->planning.catalog->objects) {
        int64_t until_ns = feeds(*object, plan->object) ? read_until(exec->engine, (*object)->definition.id) : NEVER;
        if (until_ns >= present_ns) continue;
        present_ns = until_ns;
        if (held_by) *held_by = *object;
    }
    return clock_read(plan, exec->snapshot, &clock_ns) ? MAX(present_ns, clock_ns) : present_ns;
}

typedef struct Latest {
    const Feeder *events;
    int64_t now_ns, time_ns;
} Latest;

static bool take_times(void *context, const Batch *rows, Error *err) {
    Latest *latest = context;
    for (size_t row = 0; row < rows->rows; row++) {
        int64_t time_ns = feeder_row_time(latest->events, rows, row);
        if (time_ns <= latest->now_ns) latest->time_ns = MAX(latest->time_ns, time_ns);
    }
    return true;
}

/* When the sources cannot say how far they have read, the stored rows do: a backlog lies after the latest event. */
bool clock_start(const SegmentsPlan *plan, const Exec *exec, int64_t *out_ns, Error *err) {
    if ((*out_ns = clock_present(plan, exec, NULL))) return true;
    const Feeder *events = &plan->feeders[CAUSE_EVENT];
    if (!events->table) {
        if (snapshot_data(exec->snapshot, plan->feeders[CAUSE_ENTITY].table)->parts.count) *out_ns = exec->now_ns;
        return true;
    }
    AUTO(memory) bool *columns = table_inputs_of(events->table->table, NULL);
    columns[events->time] = true;
    Latest latest = {events, exec->now_ns};
    TRY(exec_read_table(exec, events->table, (ScanRequest){columns}, (BatchSink){take_times, &latest}, err));
    *out_ns = latest.time_ns;
    return true;
}

static bool advance(Engine *engine, uint64_t id, Error *err) {
    AUTO(change) Change *change = change_begin_quick(engine);
    const Object *object = catalog_by_id(change_catalog(change), id);
    const SegmentsPlan *plan = segments_plan_of(object);
    int64_t clock_ns;
    if (!plan) return true;
    if (engine->fake_now_ns && clock_read(plan, change->draft, &clock_ns) && change->exec.now_ns < clock_ns) {
        /* Only a fake time can take the clock back, and that needs events which have been forgotten. */
        clock_write(plan, change, change->exec.now_ns);
        change->resyncing = object;
        TRY(follower_rebuild(change, object, err));
    } else {
        FollowerState *state;
        TRY(follower_edit_state(change, object, &state, err) &&
            segments_ops.apply(change, object, state, object, &(Delta){0}, err));
    }
    change_publish(change, true);
    return true;
}

bool engine_tick(Engine *engine, bool *keeps_time, Error *err) {
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    Exec exec = engine_exec(engine, snapshot, NULL);
    bool is_done = true;
    *keeps_time = false;
    VEC_EACH (each, &snapshot->catalog->objects) {
        const SegmentsPlan *plan = segments_plan_of(*each);
        if (!plan) continue;
        *keeps_time = true;
        int64_t present_ns = clock_present(plan, &exec, NULL);
        bool is_due = members_of(snapshot_data(snapshot, *each))->next_timer_ns <= present_ns ||
                      (engine->fake_now_ns && present_ns > exec.now_ns);
        if (is_due && !advance(engine, (*each)->definition.id, err))
            is_done = WITH_CONTEXT(err, "moving the clock of %s", excerpt(str_from((*each)->name)).text);
    }
    return is_done;
}
