#include "engine/base/workers.h"

#include "engine/base/lock.h"
#include "engine/base/memory.h"

typedef struct Run {
    TaskFn task;
    void *context;
    size_t count;
    MemoryUse use;
    MemoryAccount *account;
    _Atomic(size_t) next_task, next_worker;
    Mutex mutex; /* Guards the two below. */
    size_t failed_task;
    Error *err;
} Run;

static void take_tasks(void *context) {
    Run *run = context;
    MEMORY_USE(run->use);
    MEMORY_ACCOUNT(run->account);
    size_t worker = run->next_worker++;
    Error err;
    for (size_t task; (task = run->next_task++) < run->count;) {
        if (run->task(run->context, task, worker, &err)) continue;
        run->next_task = run->count;
        LOCK(&run->mutex);
        if (task > run->failed_task) return;
        run->failed_task = task;
        *run->err = err;
    }
}

bool workers_run(Workers *workers, size_t count, TaskFn run, void *context, Error *err) {
    Run state = {.task = run,
                 .context = context,
                 .count = count,
                 .use = memory_use(),
                 .account = memory_account(),
                 .mutex = MUTEX_INIT,
                 .failed_task = count,
                 .err = err};
    size_t threads = MIN(workers_count(workers), count);
    if (threads > 1)
        workers->enlist(workers, threads - 1, take_tasks, &state);
    else
        take_tasks(&state);
    return state.failed_task == count;
}
