#include "daemon/scheduling.h"

#include <linux/sched/types.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TURN_NS = 300000 };

void thread_ask_for_short_turns(void) {
    static _Thread_local bool has_asked;
    if (has_asked) return;
    has_asked = true;
    struct sched_attr attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0)) return;
    attributes.sched_runtime = TURN_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}
