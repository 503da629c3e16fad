#include "daemon/worker_pool.h"

#include "engine/base/lock.h"
#include "engine/base/vec.h"

#include <glib.h>

/* An offer of work, on the stack of the thread that made it. It is withdrawn as soon as that thread has done its own
 * share, so a short run never waits for a helper to wake. */
typedef struct Offer {
    GList link;
    void (*body)(void *context);
    void *context;
    size_t open_places, running;
    pthread_cond_t finished;
} Offer;

typedef struct WorkerPool {
    Workers workers;
    Mutex mutex; /* Guards the rest, and the offers. */
    pthread_cond_t offered;
    GQueue offers; /* Those with open places. */
    VEC(GThread *) threads;
    size_t idle_threads;
    bool closing;
} WorkerPool;

static void *help(void *context) {
    WorkerPool *pool = context;
    LOCK(&pool->mutex);
    while (!pool->closing) {
        Offer *offer = g_queue_peek_head(&pool->offers);
        if (!offer) {
            pthread_cond_wait(&pool->offered, &pool->mutex);
            continue;
        }
        if (--offer->open_places == 0) g_queue_unlink(&pool->offers, &offer->link);
        offer->running++;
        pool->idle_threads--;
        pthread_mutex_unlock(&pool->mutex);
        offer->body(offer->context);
        pthread_mutex_lock(&pool->mutex);
        pool->idle_threads++;
        if (--offer->running == 0) pthread_cond_signal(&offer->finished);
    }
    return NULL;
}

static void publish(WorkerPool *pool, Offer *offer) {
    LOCK(&pool->mutex);
    for (; pool->idle_threads < offer->open_places && pool->threads.count + 1 < pool->workers.count;
         pool->idle_threads++)
        VEC_PUSH(&pool->threads, g_thread_new("worker", help, pool));
    g_queue_push_tail_link(&pool->offers, &offer->link);
    for (size_t i = 0; i < offer->open_places; i++) pthread_cond_signal(&pool->offered);
}

static void withdraw(WorkerPool *pool, Offer *offer) {
    LOCK(&pool->mutex);
    if (offer->open_places) g_queue_unlink(&pool->offers, &offer->link);
    while (offer->running) pthread_cond_wait(&offer->finished, &pool->mutex);
}

static void enlist(Workers *workers, size_t helpers, void (*body)(void *context), void *context) {
    WorkerPool *pool = (WorkerPool *)workers;
    Offer offer = {.link.data = &offer,
                   .body = body,
                   .context = context,
                   .open_places = helpers,
                   .finished = PTHREAD_COND_INITIALIZER};
    if (helpers) publish(pool, &offer);
    body(context);
    withdraw(pool, &offer);
}

Workers *worker_pool_new(size_t count) {
    WorkerPool *pool = NEW(WorkerPool);
    *pool = (WorkerPool){
        .workers = {.count = count, .enlist = enlist}, .mutex = MUTEX_INIT, .offered = PTHREAD_COND_INITIALIZER};
    return &pool->workers;
}

void worker_pool_release(Workers **workers) {
    WorkerPool *pool = (WorkerPool *)TAKE(*workers);
    if (!pool) return;
    {
        LOCK(&pool->mutex);
        pool->closing = true;
        pthread_cond_broadcast(&pool->offered);
    }
    VEC_EACH (thread, &pool->threads) g_thread_join(*thread);
    vec_release(&pool->threads);
    memory_free(pool);
}
