/* How a host's thread sleeps until it has work or must stop. Starts as WAKEUP_INIT. */
#pragma once

#include "engine/base/base.h"
#include "engine/base/lock.h"

typedef struct Wakeup {
    Mutex mutex;
    pthread_cond_t changed;
    bool rung;
    _Atomic(bool) stopped;
} Wakeup;
#define WAKEUP_INIT ((Wakeup){.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER})

void wakeup_ring(Wakeup *wakeup); /* Ends the current wait, or the next. */
void wakeup_stop(Wakeup *wakeup); /* Ends every wait from now on. */
/* Sleeps until rung or stopped, but no longer than `timeout_ms`. False once stopped. */
bool wakeup_wait(Wakeup *wakeup, int64_t timeout_ms);

int64_t monotonic_ms(void);
