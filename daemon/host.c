#include "daemon/host.h"

#include "daemon/log.h"
#include "daemon/streams.h"
#include "daemon/worker_pool.h"
#include "engine/base/wakeup.h"
#include "ingest/input_formats.h"
#include "sinks/formats/output_formats.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>
#include <uv.h>

enum {
    COMMIT_INTERVAL_MS = 1000,
    MESSAGE_COMMIT_INTERVAL_MS = 40, /* While the outbox has messages that are not durable. */
    UPKEEP_INTERVAL_MS = 1000,
    TICK_INTERVAL_MS = 25,
    IDLE_TICK_INTERVAL_MS = 250,
    RETRY_PAUSE_MS = 200,
    DEFAULT_MEMORY_PERCENT = 75, /* The rest is for what the limit does not count: librdkafka, stacks, page cache. */
};
#define MEMORY_DATA_DIR "/data"

struct Host {
    HostOptions options;
    FileOps *files;
    Store *store;
    Workers *workers;
    Engine *engine;

    Wakeup commit_wanted, upkeep_wanted, tick_wanted;
    _Atomic(bool) messages_wait, commit_is_urgent;
    Progress upkeep_progress;
    GThread *committer, *upkeeper, *ticker;
};

size_t host_default_threads(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? g_get_num_processors() : (size_t)CPU_COUNT(&allowed);
}

size_t host_default_memory_bytes(void) {
    uint64_t machine = uv_get_total_memory(), cgroup = uv_get_constrained_memory();
    return (cgroup ? MIN(machine, cgroup) : machine) / 100 * DEFAULT_MEMORY_PERCENT;
}

static int64_t now_ns(void *context) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static bool open_file(void *context, const char *path, ByteSource **out, Error *err) {
    const HostOptions *options = &((Host *)context)->options;
    if (options->is_local) return stream_open(path, out, err);
    if (options->files_dir) return stream_open_within(options->files_dir, path, out, err);
    error_set(err, ERR_PATH_ACCESS_DENIED, "the daemon may not read %s", excerpt(str_from(path)).text);
    return WITH_HINT(err, "set files_dir in the configuration, or send the file with `riffle sql`");
}

static bool place_backup(void *context, const char *path, char **out, Error *err) {
    const HostOptions *options = &((Host *)context)->options;
    if (!options->is_local) return path_for_new_within(options->backup_dir, path, out, err);
    *out = memory_copy_text(str_from(path));
    return true;
}

static bool seek(void *context, const Source *source, const Seek *to, Error *err) {
    const HostOptions *options = &((Host *)context)->options;
    return options->seek(options->context, source, to, err);
}

static bool check_source(void *context, const Source *source, Error *err) {
    const HostOptions *options = &((Host *)context)->options;
    return options->check_source(options->context, source, err);
}

static void notify(void *context, EngineEvent event) {
    Host *host = context;
    switch (event) {
    case EVENT_COMMIT_WANTED:
        host->commit_is_urgent = true;
        wakeup_ring(&host->commit_wanted);
        break;
    case EVENT_MESSAGES_WAIT:
        if (!atomic_exchange(&host->messages_wait, true)) wakeup_ring(&host->commit_wanted);
        break;
    case EVENT_COMMITTED:
        if (host->options.committed) host->options.committed(host->options.context);
        break;
    case EVENT_UPKEEP_WANTED: wakeup_ring(&host->upkeep_wanted); break;
    case EVENT_SOURCES_CHANGED:
        if (host->options.sources_changed) host->options.sources_changed(host->options.context);
        break;
    }
}

static void describe_consumers(void *context, const Schema *schema, Batch *rows) {
    const HostOptions *options = &((Host *)context)->options;
    if (options->describe_consumers) options->describe_consumers(options->context, schema, rows);
}

bool host_reopen(Host *host, Error *err) {
    const HostOptions *options = &host->options;
    engine_release(&host->engine);
    store_release(&host->store);
    TRY(disk_store_open(host->files, options->data_dir ? options->data_dir : MEMORY_DATA_DIR, options->disks,
                        options->disk_count, options->is_dry_run, &host->store, err));
    EngineHost lent = {
        .store = host->store,
        .workers = host->workers,
        .zone = options->zone,
        .allows_fake_time = options->is_local,
        .outbox_max_bytes = options->outbox_max_bytes,
        .find_input_format = input_format_find,
        .find_output_format = output_format_find,
        .context = host,
        .now_ns = now_ns,
        .open_file = open_file,
        .notify = notify,
        .describe_consumers = describe_consumers,
        .seek = options->seek ? seek : NULL,
        .check_source = options->check_source ? check_source : NULL,
        .place_backup = options->data_dir ? place_backup : NULL,
    };
    return engine_open(&lent, &host->engine, err);
}

bool host_open(const HostOptions *options, Host **out, Error *err) {
    AUTO(host) Host *host = NEW(Host);
    *host = (Host){
        .options = *options,
        .files = options->data_dir ? file_ops_new_posix() : file_ops_new_memory(),
        .workers = worker_pool_new(options->threads ? options->threads : host_default_threads()),
        .commit_wanted = WAKEUP_INIT,
        .upkeep_wanted = WAKEUP_INIT,
        .tick_wanted = WAKEUP_INIT,
    };
    TRY(host_reopen(host, err));
    *out = TAKE(host);
    return true;
}

Engine *host_engine(const Host *host) { return host->engine; }

/* After a failed sync nobody knows what the disk holds, and only recovery can find out. */
static void report_failure(const char *work, const Error *err) {
    bool is_fatal = err->code == ERR_CANNOT_FSYNC;
    log_line(is_fatal ? LOG_CRIT : LOG_ERR, "%s failed%s: %s", work, is_fatal ? ", so riffle stops" : "",
             error_text(err).text);
    if (is_fatal) _Exit(EXIT_FAILURE);
    g_usleep(RETRY_PAUSE_MS * G_TIME_SPAN_MILLISECOND);
}

static int64_t time_to_commit_ms(const Host *host, int64_t last_ms) {
    if (host->commit_is_urgent) return 0;
    return last_ms + (host->messages_wait ? MESSAGE_COMMIT_INTERVAL_MS : COMMIT_INTERVAL_MS) - monotonic_ms();
}

static void *run_commits(void *context) {
    Host *host = context;
    int64_t last_ms = monotonic_ms();
    while (wakeup_wait(&host->commit_wanted, time_to_commit_ms(host, last_ms))) {
        if (time_to_commit_ms(host, last_ms) > 0) continue;
        last_ms = monotonic_ms();
        host->messages_wait = host->commit_is_urgent = false;
        Error err;
        if (!engine_commit(host->engine, &err)) report_failure("a commit", &err);
    }
    return NULL;
}

static void *run_upkeep(void *context) {
    Host *host = context;
    bool did_work = false;
    while (wakeup_wait(&host->upkeep_wanted, did_work ? 0 : UPKEEP_INTERVAL_MS)) {
        Error err;
        if (engine_upkeep(host->engine, &host->upkeep_progress, &did_work, &err)) continue;
        did_work = false;
        if (!host->upkeep_progress.cancelled) report_failure("background work", &err);
    }
    return NULL;
}

/* On a thread of its own, because a merge can take longer than a segment's member may be kept waiting. */
static void *run_ticks(void *context) {
    Host *host = context;
    bool keeps_time = true;
    while (wakeup_wait(&host->tick_wanted, keeps_time ? TICK_INTERVAL_MS : IDLE_TICK_INTERVAL_MS)) {
        Error err;
        if (!engine_tick(host->engine, &keeps_time, &err)) report_failure("keeping time", &err);
    }
    return NULL;
}

void host_start_background(Host *host) {
    host->ticker = g_thread_new("clock", run_ticks, host);
    host->committer = g_thread_new("commit", run_commits, host);
    host->upkeeper = g_thread_new("upkeep", run_upkeep, host);
}

void host_release(Host **host) {
    Host *dying = TAKE(*host);
    if (!dying) return;
    dying->upkeep_progress.cancelled = true;
    wakeup_stop(&dying->commit_wanted);
    wakeup_stop(&dying->upkeep_wanted);
    wakeup_stop(&dying->tick_wanted);
    if (dying->ticker) g_thread_join(dying->ticker);
    if (dying->upkeeper) g_thread_join(dying->upkeeper);
    if (dying->committer) g_thread_join(dying->committer);
    engine_release(&dying->engine);
    store_release(&dying->store);
    worker_pool_release(&dying->workers);
    file_ops_release(&dying->files);
    memory_free(dying);
}
