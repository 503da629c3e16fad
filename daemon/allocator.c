/* jemalloc's settings, which it reads before main. MALLOC_CONF in the environment overrides them. */
#include <jemalloc/jemalloc.h>

const char *malloc_conf =
    /* Freed pages stay for a moment, so that the next batch reuses them without faults. A thread gives them back. */
    "background_thread:true,max_background_threads:1,dirty_decay_ms:2000,muzzy_decay_ms:0,"
    /* Huge blocks are treated alike; by default they are unmapped at once. */
    "oversize_threshold:0,"
    /* Small objects may be cut from large free blocks. Otherwise freed fetch buffers pile up beside fresh pages. */
    "lg_extent_max_active_fit:64,"
    /* Most memory is freed by another thread than the one that took it, so more arenas only strand more of it. */
    "narenas:2";

/* The first arena is made before the settings above take effect on it, and would still unmap huge blocks at once. */
__attribute__((constructor)) static void keep_huge_blocks(void) {
    size_t never = SIZE_MAX;
    (void)mallctl("arena.0.oversize_threshold", NULL, NULL, &never, sizeof never);
}
