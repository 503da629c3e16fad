/* The note "refreshed <id>" holds the time of a view's last refresh, so its schedule carries on after a restart. */
#include "engine/views/refresh.h"

#include "engine/catalog/change_state.h"
#include "engine/views/staging.h"
#include "engine/views/view.h"

#include <glib.h>
#include <inttypes.h>

enum { RETRY_SECONDS = 10 };

typedef struct Record {
    uint64_t view_id;
    int64_t first_seen_ns;
    bool is_requested;
    RefreshStatus status;
} Record;

struct Refreshes {
    Mutex mutex;
    pthread_cond_t ended;
    VEC(Record) records;
};

Refreshes *refreshes_new(void) {
    Refreshes *refreshes = NEW(Refreshes);
    *refreshes = (Refreshes){MUTEX_INIT, PTHREAD_COND_INITIALIZER};
    return refreshes;
}

void refreshes_release(Refreshes **refreshes) {
    if (*refreshes) vec_release(&(*refreshes)->records);
    memory_release((void *)refreshes);
}

static Record *record_of(Engine *engine, const Object *view) {
    Refreshes *refreshes = engine->refreshes;
    VEC_EACH (record, &refreshes->records) {
        if (record->view_id == view->definition.id) return record;
    }
    VEC_PUSH(&refreshes->records, (Record){view->definition.id, engine_now_ns(engine)});
    return &refreshes->records.items[refreshes->records.count - 1];
}

static Buffer note_key(const Object *view) {
    Buffer key = {0};
    buffer_printf(&key, "refreshed %" PRIu64, view->definition.id);
    return key;
}

static int64_t add_duration(int64_t seconds, AstDuration duration) {
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc(seconds);
    g_autoptr(GDateTime) end = start ? g_date_time_add_months(start, (int)MIN(duration.months, INT16_MAX)) : NULL;
    return end ? g_date_time_to_unix(end) + (int64_t)MIN(duration.seconds, UINT32_MAX) : INT64_MAX / NS_PER_SECOND;
}

/* The start of the period that holds a time. Periods are counted in UTC, from 1970 or for weeks from a Monday. */
static int64_t period_start(int64_t seconds, AstDuration period) {
    const int64_t day = 86400, week = 7 * day, first_monday = -3 * day;
    if (!period.months) {
        int64_t length = (int64_t)MIN(MAX(period.seconds, 1), UINT32_MAX), origin = length % week ? 0 : first_monday;
        return seconds - (seconds - origin) % length;
    }
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(seconds);
    uint64_t months = (uint64_t)(g_date_time_get_year(time) - 1970) * 12 + (uint64_t)g_date_time_get_month(time) - 1;
    return add_duration(0, (AstDuration){.months = months - months % period.months});
}

static int64_t next_time_ns(const AstRefresh *refresh, int64_t last_ns) {
    int64_t last = last_ns / NS_PER_SECOND, next = add_duration(last, refresh->period);
    if (refresh->kind == AST_REFRESH_EVERY) {
        int64_t start = period_start(last, refresh->period);
        next = add_duration(start, refresh->offset);
        if (next <= last) next = add_duration(add_duration(start, refresh->period), refresh->offset);
    }
    return MIN(next, INT64_MAX / NS_PER_SECOND - 1) * NS_PER_SECOND +
           (refresh->kind == AST_REFRESH_AFTER ? last_ns % NS_PER_SECOND : 0);
}

static RefreshStatus status_of(const Record *record, const Snapshot *snapshot, const Object *view) {
    RefreshStatus status = record->status;
    AUTO(buffer) Buffer key = note_key(view);
    const Note *note = snapshot_note(snapshot, buffer_str(&key));
    if (note) status.last_success_ns = MAX(status.last_success_ns, (int64_t)reader_varint(&(Reader){note->value}));
    int64_t last_ns = status.last_success_ns ? status.last_success_ns : view->create->empty ? record->first_seen_ns : 0;
    status.next_ns = last_ns ? next_time_ns(&view->create->refresh, last_ns) : record->first_seen_ns;
    if (status.error.code)
        status.next_ns = MAX(status.next_ns, status.last_attempt_ns + RETRY_SECONDS * (int64_t)NS_PER_SECOND);
    return status;
}

RefreshStatus refresh_status(Engine *engine, const Snapshot *snapshot, const Object *view) {
    LOCK(&engine->refreshes->mutex);
    return status_of(record_of(engine, view), snapshot, view);
}

void refresh_request(Engine *engine, const Object *view) {
    LOCK(&engine->refreshes->mutex);
    record_of(engine, view)->is_requested = true;
    engine_notify(engine, EVENT_UPKEEP_WANTED);
}

void refresh_set_stopped(Engine *engine, const Object *view, bool stopped) {
    LOCK(&engine->refreshes->mutex);
    record_of(engine, view)->status.stopped = stopped;
}

/* Marks a view as running, if it is due and nobody else has. */
static bool claim(Engine *engine, const Snapshot *snapshot, const Object *view) {
    LOCK(&engine->refreshes->mutex);
    Record *record = record_of(engine, view);
    RefreshStatus status = status_of(record, snapshot, view);
    TRY(!status.running && (record->is_requested || (!status.stopped && status.next_ns <= engine_now_ns(engine))));
    record->is_requested = false;
    record->status.running = true;
    return true;
}

static bool refresh(Engine *engine, uint64_t view_id, Progress *progress, Error *err) {
    MEMORY_USE(MEMORY_FOR_QUERIES);
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    const Object *object = catalog_by_id(snapshot->catalog, view_id);
    if (object && object->problem) *err = *object->problem;
    if (!object || !object->view) return !object || !object->problem;
    const View *view = object->view;
    bool appends = object->create->refresh.append;
    /* Rows that replace a table are not new rows, so its views do not see them. */
    Object without_readers = *view->target;
    without_readers.readers.count = 0;
    Exec exec = engine_exec(engine, snapshot, progress);
    AUTO(staging) Staging *staging = staging_new(&exec, object->planning.settings->zone);
    TRY(staging_add_query(staging, appends ? view->target : &without_readers, view->query, view->columns, NULL, err));

    AUTO(change) Change *change = change_begin(engine, progress);
    if (!catalog_by_id(change_catalog(change), view_id)) return true;
    const Object *target = catalog_by_id(change_catalog(change), view->target->definition.id);
    if (!appends && target && target->table) TRY(change_delete(change, target, NULL, err));
    TRY(change_insert(change, staging, err));
    AUTO(buffer) Buffer key = note_key(object);
    AUTO(buffer) Buffer time = {0};
    buffer_append_varint(&time, (uint64_t)change->exec.now_ns);
    snapshot_set_note(change->draft, buffer_str(&key), buffer_str(&time));
    return change_commit(change, err);
}

static bool run_if_due(Engine *engine, const Snapshot *snapshot, const Object *view, Progress *progress) {
    TRY(claim(engine, snapshot, view));
    Progress own_progress = {0};
    progress = progress ? progress : &own_progress;
    int64_t started_ns = engine_now_ns(engine);
    uint64_t rows_before = progress->read_rows;
    Error err;
    bool is_done = refresh(engine, view->definition.id, progress, &err);

    LOCK(&engine->refreshes->mutex);
    RefreshStatus *status = &record_of(engine, view)->status;
    status->running = false;
    status->error = is_done ? (Error){0} : err;
    status->last_attempt_ns = engine_now_ns(engine);
    status->last_duration_ns = status->last_attempt_ns - started_ns;
    status->read_rows = progress->read_rows - rows_before;
    if (is_done) status->last_success_ns = status->last_attempt_ns;
    pthread_cond_broadcast(&engine->refreshes->ended);
    return true;
}

/* Waits for a running refresh, and says whether another has been asked for. */
static bool await_end(Engine *engine, const Object *view, Error *outcome) {
    Refreshes *refreshes = engine->refreshes;
    LOCK(&refreshes->mutex);
    while (record_of(engine, view)->status.running) pthread_cond_wait(&refreshes->ended, &refreshes->mutex);
    *outcome = record_of(engine, view)->status.error;
    return record_of(engine, view)->is_requested;
}

bool refresh_wait(Engine *engine, const Object *view, Progress *progress, Error *err) {
    do {
        AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
        run_if_due(engine, snapshot, view, progress);
    } while (await_end(engine, view, err));
    if (!err->code) return true;
    return FAIL(err, ERR_REFRESH_FAILED, "the last refresh failed: %.400s", error_text(err).text);
}

static bool is_refreshable(const Object *object) {
    AstRefreshKind kind = object->create->refresh.kind;
    return (kind == AST_REFRESH_EVERY || kind == AST_REFRESH_AFTER) && !object->definition.detached;
}

bool refresh_run_due(Engine *engine, Progress *progress) {
    AUTO(snapshot) Snapshot *snapshot = engine_snapshot(engine);
    bool has_run = false;
    VEC_EACH (object, &snapshot->catalog->objects)
        has_run |= is_refreshable(*object) && run_if_due(engine, snapshot, *object, progress);
    return has_run;
}
