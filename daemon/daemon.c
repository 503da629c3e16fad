#include "daemon/daemon.h"

#include "daemon/console/console.h"
#include "daemon/listeners.h"
#include "daemon/log.h"
#include "daemon/metrics.h"
#include "daemon/pipeline_files.h"
#include "daemon/scheduling.h"
#include "daemon/service_manager.h"
#include "daemon/status_json.h"
#include "engine/base/wakeup.h"
#include "ingest/kafka/kafka.h"

static const int stop_signals[] = {SIGTERM, SIGINT};

struct Daemon {
    const Config *config;
    int64_t start_ms;
    uv_loop_t loop;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    uv_signal_t hang_up;
    uv_async_t stop_request;
    uv_timer_t heartbeat;
    Kafka *kafka;
    Producers *producers;
    Host *host;
    Reloader *reloader;
    Listeners listeners;
};

/* Does not block. */
static Overview take_overview(const Daemon *daemon) {
    Overview overview = {.arena = arena_new(), .uptime_ms = monotonic_ms() - daemon->start_ms};
    uv_resident_set_memory(&overview.resident_bytes);
    overview.reloads = reloader_status(daemon->reloader);
    /* Sources first: the tables then hold at least the rows that the offsets promise. */
    overview.sources = kafka_status(daemon->kafka, overview.arena);
    overview.engine = engine_status(host_engine(daemon->host), overview.arena);
    overview.outbox = producers_status(daemon->producers, overview.arena);
    overview.audiences = engine_audiences(host_engine(daemon->host), overview.arena);
    overview.hold = reason_for_hold(&overview.engine, &overview.sources);
    return overview;
}

static void write_status(void *context, Buffer *out) {
    const Daemon *daemon = context;
    AUTO(overview) Overview overview = take_overview(daemon);
    Graph graph = engine_graph(host_engine(daemon->host), overview.arena);
    status_json_write(&overview, &graph, out);
}

static void write_metrics(void *daemon, Buffer *out) {
    AUTO(overview) Overview overview = take_overview(daemon);
    metrics_write(&overview, out);
}

static void write_console(void *daemon, Buffer *out) { buffer_append_text(out, console_page); }

static const HttpPage pages[] = {
    {"/status", "application/json", write_status},
    {"/metrics", METRICS_CONTENT_TYPE, write_metrics},
    {"/console", "text/html; charset=utf-8", write_console, console_policy},
};

static void on_sources_changed(void *daemon) { kafka_sources_changed(((Daemon *)daemon)->kafka); }
static void on_committed(void *daemon) { producers_note_commit(((Daemon *)daemon)->producers); }
static bool seek(void *daemon, const Source *source, const Seek *to, Error *err) {
    return kafka_seek(((Daemon *)daemon)->kafka, source, to, err);
}
static bool check_source(void *daemon, const Source *source, Error *err) {
    return kafka_check_reading(source, &((Daemon *)daemon)->config->kafka, err);
}
static void describe_consumers(void *daemon, const Schema *schema, Batch *rows) {
    kafka_describe_consumers(((Daemon *)daemon)->kafka, schema, rows);
}

static void on_stop_signal(uv_signal_t *handle, int number) {
    log_line(LOG_INFO, "stopping on SIG%s", sigabbrev_np(number));
    uv_stop(handle->loop);
}

static void on_hang_up(uv_signal_t *handle, int number) { reloader_request(((Daemon *)handle->loop->data)->reloader); }

static void on_heartbeat(uv_timer_t *timer) {
    AUTO(overview) Overview overview = take_overview(timer->loop->data);
    service_manager_beat(&overview);
}

static void on_stop_request(uv_async_t *handle) { uv_stop(handle->loop); }
void daemon_ask_to_stop(Daemon *daemon) { uv_async_send(&daemon->stop_request); }

HostOptions daemon_host_options(const Config *config) {
    return (HostOptions){
        .data_dir = config->data_dir,
        .disks = config->disks.items,
        .disk_count = config->disks.count,
        .threads = config->threads,
        .zone = config->zone,
        .files_dir = config->files_dir,
        .backup_dir =
            config->backup_dir ? config->backup_dir : arena_printf(config->arena, "%s/backups", config->data_dir),
        .outbox_max_bytes = config->outbox_max_bytes,
    };
}

static bool open_engine(Daemon *daemon, Error *err) {
    const Config *config = daemon->config;
    KafkaOptions kafka = {.sections = config->kafka,
                          .shard = config->shard,
                          .is_replica = config->is_replica,
                          .readers_max = config->threads,
                          .log = log_line};
    daemon->kafka = kafka_new(&kafka);
    daemon->producers = producers_new(&kafka);
    HostOptions options = daemon_host_options(config);
    options.context = daemon;
    options.seek = seek;
    options.check_source = check_source;
    options.committed = on_committed;
    options.sources_changed = on_sources_changed;
    options.describe_consumers = describe_consumers;
    return host_open(&options, &daemon->host, err);
}

static bool start_listening(Daemon *daemon, Error *err) {
    HttpOptions options = {.loop = &daemon->loop,
                           .engine = host_engine(daemon->host),
                           .pages = pages,
                           .page_count = COUNT_OF(pages),
                           .context = daemon};
    return listeners_start(&daemon->listeners, daemon->config, options, err);
}

static void open_loop(Daemon *daemon) {
    ASSERT(uv_loop_init(&daemon->loop) == 0);
    daemon->loop.data = daemon;
    uv_async_init(&daemon->loop, &daemon->stop_request, on_stop_request);
    uv_timer_init(&daemon->loop, &daemon->heartbeat);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) uv_signal_init(&daemon->loop, &daemon->signals[i]);
    /* A SIGHUP during recovery waits for the loop, rather than ending the process. */
    uv_signal_init(&daemon->loop, &daemon->hang_up);
    uv_signal_start(&daemon->hang_up, on_hang_up, SIGHUP);
}

bool daemon_start(const Config *config, Daemon **out, Error *err) {
    log_set_threshold(config->log_priority);
    memory_set_limit(config->max_memory_bytes);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN); /* A limit on the size of files then acts as a full disk does. */
    AUTO(daemon) Daemon *daemon = NEW(Daemon);
    *daemon = (Daemon){.config = config, .start_ms = monotonic_ms()};
    open_loop(daemon);

    TRY(open_engine(daemon, err));
    Engine *engine = host_engine(daemon->host);
    TRY(engine_take_role(engine, config->shard, config->is_replica, err));
    producers_start(daemon->producers, engine);
    if (config->pipelines.count)
        TRY(pipeline_files_apply(engine, config->pipelines.items, config->pipelines.count, err));
    daemon->reloader = reloader_new(engine, config);
    /* Until here there is nothing to commit, so a signal may simply end the process; a second one still does. */
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        uv_signal_start_oneshot(&daemon->signals[i], on_stop_signal, stop_signals[i]);
    TRY(start_listening(daemon, err));
    log_line(LOG_INFO, "riffle " RIFFLE_VERSION " is serving %s on %s", config->data_dir, config->socket);
    host_start_background(daemon->host);
    kafka_start(daemon->kafka, engine);
    *out = TAKE(daemon);
    return true;
}

static void stop_work(Daemon *daemon) {
    listeners_release(&daemon->listeners);
    reloader_release(&daemon->reloader);
    if (daemon->kafka) kafka_stop(daemon->kafka);
}

bool daemon_run(Daemon *daemon, Error *err) {
    service_manager_ready();
    uint64_t beat_ms = service_manager_beat_interval_ms();
    if (beat_ms) uv_timer_start(&daemon->heartbeat, on_heartbeat, 0, beat_ms);
    thread_ask_for_short_turns();
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    service_manager_stopping();
    stop_work(daemon);
    TRY(engine_commit(host_engine(daemon->host), err) || WITH_CONTEXT(err, "the last commit"));
    producers_stop(daemon->producers);
    TRY(engine_commit(host_engine(daemon->host), err) || WITH_CONTEXT(err, "recording what was sent"));
    log_line(LOG_INFO, "stopped; everything is committed");
    return true;
}

void daemon_release(Daemon **daemon) {
    Daemon *dying = TAKE(*daemon);
    if (!dying) return;
    stop_work(dying);
    if (dying->producers) producers_stop(dying->producers);
    host_release(&dying->host);
    producers_release(&dying->producers);
    kafka_release(&dying->kafka);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) uv_close((uv_handle_t *)&dying->signals[i], NULL);
    uv_close((uv_handle_t *)&dying->hang_up, NULL);
    uv_close((uv_handle_t *)&dying->heartbeat, NULL);
    uv_close((uv_handle_t *)&dying->stop_request, NULL);
    uv_run(&dying->loop, UV_RUN_DEFAULT);
    uv_loop_close(&dying->loop);
    memory_free(dying);
}
