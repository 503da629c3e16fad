#pragma once

#include <pthread.h>

typedef pthread_mutex_t Mutex;
#define MUTEX_INIT ((Mutex)PTHREAD_MUTEX_INITIALIZER)

/* Holds the mutex until the end of the enclosing block. */
#define LOCK(mutex) LOCK_NAMED(mutex, __COUNTER__)
#define LOCK_NAMED(mutex, number) LOCK_DECLARE(mutex, number)
#define LOCK_DECLARE(mutex, number) \
    __attribute__((cleanup(mutex_leave), unused)) Mutex *held_##number = mutex_enter(mutex)

static inline Mutex *mutex_enter(Mutex *mutex) {
    pthread_mutex_lock(mutex);
    return mutex;
}
static inline void mutex_leave(Mutex **mutex) { pthread_mutex_unlock(*mutex); }
