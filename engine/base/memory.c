#include "engine/base/memory.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* A thread reports its changes in steps, so that small allocations do not contend for one cache line. */
enum { REPORT_STEP_BYTES = 64 << 10 };
static _Thread_local int64_t unreported_bytes;
static _Thread_local int64_t reported_bytes; /* Since memory_watch. */
static _Thread_local bool was_crowded_out;
static _Thread_local MemoryUse thread_use;
static _Thread_local MemoryAccount *thread_account;
static _Atomic(int64_t) used_bytes;
static _Atomic(size_t) limit_bytes = (size_t)1 << 40;

static void report_bytes(void) {
    if (thread_account) atomic_fetch_add_explicit(&thread_account->used_bytes, unreported_bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&used_bytes, unreported_bytes, memory_order_relaxed);
    reported_bytes += unreported_bytes;
    unreported_bytes = 0;
}

static void count_bytes(int64_t change) {
    unreported_bytes += change;
    if (llabs(unreported_bytes) >= REPORT_STEP_BYTES) report_bytes();
}

static void require_memory(bool is_given, size_t bytes) {
    if (!is_given) {
        (void)fprintf(stderr, "riffle: the system refused %zu bytes of memory; lower max_memory\n", bytes);
        abort();
    }
}

static void *counted(void *block, size_t bytes) {
    require_memory(block, bytes);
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

void pages_reserve(Pages *pages, size_t bytes) {
    enum { SMALL_STEP_BYTES = 64 << 10, HUGE_PAGE_BYTES = 2 << 20 };
    if (bytes + PADDING_BYTES <= pages->bytes) return;
    bytes = MAX(bytes + PADDING_BYTES, pages->bytes + pages->bytes / 8);
    size_t step = bytes < 2 * HUGE_PAGE_BYTES ? SMALL_STEP_BYTES : HUGE_PAGE_BYTES;
    bytes = (bytes + step - 1) / step * step;
    pages->data = pages->data ? mremap(pages->data, pages->bytes, bytes, MREMAP_MAYMOVE)
                              : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require_memory(pages->data != MAP_FAILED, bytes);
    if (step == HUGE_PAGE_BYTES) madvise(pages->data, bytes, MADV_HUGEPAGE);
    count_bytes((int64_t)(bytes - pages->bytes));
    pages->bytes = bytes;
}

void pages_release(Pages *pages) {
    if (pages->data) munmap(pages->data, pages->bytes);
    count_bytes(-(int64_t)pages->bytes);
    *pages = (Pages){0};
}

size_t memory_used_bytes(void) {
    int64_t used = atomic_load_explicit(&used_bytes, memory_order_relaxed);
    return (size_t)MAX(used, 0);
}

size_t memory_limit_bytes(void) { return limit_bytes; }
void memory_set_limit(size_t bytes) { limit_bytes = bytes; }

MemoryUse memory_use(void) { return thread_use; }
void memory_use_release(const MemoryUse *before) { thread_use = *before; }

MemoryUse memory_use_begin(MemoryUse use) {
    MemoryUse before = thread_use;
    thread_use = use;
    return before;
}

void memory_watch(void) {
    reported_bytes = 0;
    was_crowded_out = false;
}

bool memory_was_crowded_out(void) { return was_crowded_out; }

MemoryAccount *memory_account(void) { return thread_account; }
void memory_account_release(MemoryAccount *const *before) { memory_account_begin(*before); }

MemoryAccount *memory_account_begin(MemoryAccount *account) {
    MemoryAccount *before = thread_account;
    if (account != before) report_bytes();
    thread_account = account;
    return before;
}

static bool account_admits(const MemoryAccount *account, UInt128 wanted, Error *err) {
    int64_t used = atomic_load_explicit(&account->used_bytes, memory_order_relaxed);
    if (!account->limit_bytes || (uint64_t)MAX(used, 0) + wanted <= account->limit_bytes) return true;
    return FAIL(err, ERR_MEMORY_LIMIT_EXCEEDED,
                "the statement needs %.1f MiB or more, but max_memory_usage is %.1f MiB",
                ((double)MAX(used, 0) + (double)wanted) / (1 << 20), (double)account->limit_bytes / (1 << 20));
}

bool memory_admit(size_t count, size_t item_bytes, Error *err) {
    size_t used = memory_used_bytes(), limit = limit_bytes;
    UInt128 wanted = (UInt128)count * item_bytes;
    if (thread_account && thread_use != MEMORY_FOR_COMMITS) TRY(account_admits(thread_account, wanted, err));
    if (thread_use == MEMORY_FOR_QUERIES) limit -= limit / 8;
    if (LIKELY(used + wanted <= limit) || thread_use == MEMORY_FOR_COMMITS) return true;
    was_crowded_out = (uint64_t)MAX(reported_bytes, 0) + wanted < limit / 4;
    error_set(err, ERR_MEMORY_LIMIT_EXCEEDED, "%zu MiB of memory are in use, and %s may take it to %zu MiB", used >> 20,
              thread_use == MEMORY_FOR_QUERIES ? "queries" : "riffle", limit >> 20);
    if (wanted >> 20) error_prepend(err, "%.0f MiB more are needed", (double)wanted / (1 << 20));
    return WITH_HINT(err, "narrow the statement, or raise max_memory in the configuration");
}
