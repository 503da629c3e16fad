#include "daemon/reloader.h"

#include "daemon/log.h"
#include "daemon/pipeline_files.h"
#include "daemon/service_manager.h"
#include "engine/base/lock.h"

#include <glib.h>
#include <inttypes.h>

struct Reloader {
    Engine *engine;
    const Config *config;
    GThreadPool *thread;

    Mutex mutex; /* Guards the rest. */
    bool is_requested;
    ReloadStatus status;
};

static bool apply(const Reloader *reloader, Error *err) {
    const Config *config = reloader->config;
    if (config->pipelines.count)
        return pipeline_files_apply(reloader->engine, config->pipelines.items, config->pipelines.count, err);
    error_set(err, ERR_INVALID_CONFIG_PARAMETER, "the daemon was started with no pipeline files");
    return WITH_HINT(err, "set pipeline in the configuration, or give --pipeline, and restart");
}

static void begin(Reloader *reloader) {
    LOCK(&reloader->mutex);
    reloader->is_requested = false;
}

static void record(Reloader *reloader, const ErrorText *refusal) {
    LOCK(&reloader->mutex);
    ReloadStatus *status = &reloader->status;
    status->is_reloading = reloader->is_requested;
    status->count++;
    status->refusals += refusal->text[0] != '\0';
    status->last_seconds = time(NULL);
    status->refusal = *refusal;
}

static void reload(void *task, void *context) {
    Reloader *reloader = context;
    begin(reloader);
    service_manager_reloading();
    Error err;
    ErrorText refusal = apply(reloader, &err) ? (ErrorText){""} : error_text(&err);
    /* The number keeps the log from dropping a verdict as a repeat. */
    uint64_t number = reloader_status(reloader).count + 1;
    if (refusal.text[0])
        log_line(LOG_ERR, "reload %" PRIu64 " was refused, and the pipeline runs as before: %s", number, refusal.text);
    else
        log_line(LOG_INFO, "reload %" PRIu64 " applied the pipeline files", number);
    record(reloader, &refusal);
    service_manager_ready();
}

Reloader *reloader_new(Engine *engine, const Config *config) {
    Reloader *reloader = NEW(Reloader);
    *reloader = (Reloader){.engine = engine, .config = config, .mutex = MUTEX_INIT};
    reloader->thread = g_thread_pool_new(reload, reloader, 1, true, NULL);
    return reloader;
}

void reloader_release(Reloader **reloader) {
    if (*reloader) g_thread_pool_free((*reloader)->thread, true, true);
    memory_release(reloader);
}

void reloader_request(Reloader *reloader) {
    LOCK(&reloader->mutex);
    if (!reloader->is_requested) g_thread_pool_push(reloader->thread, reloader, NULL);
    reloader->is_requested = reloader->status.is_reloading = true;
}

ReloadStatus reloader_status(Reloader *reloader) {
    LOCK(&reloader->mutex);
    return reloader->status;
}
