#include "engine/base/memory.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* A thread reports its changes in steps, so that small allocations do not contend for one cache line. */
enum { REPORT_STEP_BYTES = 64 << 10 };
static _Thread_local int64_t unreported_bytes;
static _Atomic(int64_t) used_bytes;
static _Atomic(size_t) limit_bytes = (size_t)1 << 40;

static void count_bytes(int64_t change) {
    unreported_bytes += change;
    if (llabs(unreported_bytes) < REPORT_STEP_BYTES) return;
    atomic_fetch_add_explicit(&used_bytes, unreported_bytes, memory_order_relaxed);
    unreported_bytes = 0;
}

static void *counted(void *block, size_t bytes) {
    if (!block) {
        (void)fprintf(stderr, "riffle: the system refused %zu bytes of memory; lower max_memory\n", bytes);
        abort();
    }
    count_bytes((int64_t)malloc_usable_size(block));
    return block;
}

void *memory_alloc(size_t bytes) { return counted(malloc(MAX(bytes, 1)), bytes); }

/* Not calloc: jemalloc's zeroes a large block by giving its pages back, and each then faults once or twice. */
void *memory_alloc_zeroed(size_t bytes) {
    void *block = memory_alloc(bytes);
    explicit_bzero(block, bytes); /* The compiler would turn malloc and memset into calloc. */
    return block;
}

void *memory_resize(void *block, size_t bytes) {
    if (block) count_bytes(-(int64_t)malloc_usable_size(block));
    return counted(realloc(block, MAX(bytes, 1)), bytes);
}

char *memory_copy_text(Str text) {
    char *copy = memory_alloc(text.size + 1);
    if (text.size) memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

void memory_free(void *block) {
    if (!block) return;
    count_bytes(-(int64_t)malloc_usable_size(block));
    free(block);
}

void memory_release(void *pointer_variable) { memory_free(take_pointer(pointer_variable)); }

size_t memory_used_bytes(void) {
    int64_t used = atomic_load_explicit(&used_bytes, memory_order_relaxed);
    return (size_t)MAX(used, 0);
}

size_t memory_limit_bytes(void) { return limit_bytes; }
void memory_set_limit(size_t bytes) { limit_bytes = bytes; }

bool memory_admit(size_t count, size_t item_bytes, Error *err) {
    size_t used = memory_used_bytes(), limit = limit_bytes;
    UInt128 wanted = (UInt128)count * item_bytes;
    if (LIKELY(used + wanted <= limit)) return true;
    error_set(err, ERR_MEMORY_LIMIT_EXCEEDED, "%.0f MiB more are needed, and %zu of the %zu MiB allowed are in use",
              (double)wanted / (1 << 20), used >> 20, limit >> 20);
    return WITH_HINT(err, "narrow the statement, or raise max_memory in the configuration");
}
