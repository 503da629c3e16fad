#include "engine/base/wakeup.h"

#include <time.h>

static int64_t monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t monotonic_ms(void) { return monotonic_ns() / NS_PER_MS; }

void wakeup_ring(Wakeup *wakeup) {
    LOCK(&wakeup->mutex);
    wakeup->rung = true;
    pthread_cond_signal(&wakeup->changed);
}

void wakeup_stop(Wakeup *wakeup) {
    LOCK(&wakeup->mutex);
    wakeup->stopped = true;
    pthread_cond_broadcast(&wakeup->changed);
}

bool wakeup_wait(Wakeup *wakeup, int64_t timeout_ms) {
    int64_t end_ns = monotonic_ns() + timeout_ms * NS_PER_MS;
    struct timespec end = {.tv_sec = end_ns / NS_PER_SECOND, .tv_nsec = end_ns % NS_PER_SECOND};
    LOCK(&wakeup->mutex);
    while (!wakeup->rung && !wakeup->stopped)
        if (pthread_cond_clockwait(&wakeup->changed, &wakeup->mutex, CLOCK_MONOTONIC, &end)) break;
    wakeup->rung = false;
    return !wakeup->stopped;
}
