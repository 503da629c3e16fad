/* jemalloc's settings, which it reads before main. MALLOC_CONF in the environment overrides them. */
#include <jemalloc/jemalloc.h>

/* Freed pages stay for a moment, so that the next batch reuses them without faults, and a thread gives them back when
 * riffle is idle. Huge blocks are treated alike: by default they are unmapped at once. */
const char *malloc_conf = "background_thread:true,max_background_threads:1,dirty_decay_ms:2000,muzzy_decay_ms:0,"
                          "oversize_threshold:0,narenas:2";
