/* The heap, and the limit on it.
 *
 * Allocation itself cannot fail: it is counted, and aborts if the system refuses. The limit is kept by asking first.
 * Whatever accumulates rows calls memory_admit once per batch, and whatever makes an output that can be much larger
 * than its input (repeat, range, a join) calls it with that size. */
#pragma once

#include "engine/base/error.h"

__attribute__((returns_nonnull)) void *memory_alloc(size_t bytes);
__attribute__((returns_nonnull)) void *memory_alloc_zeroed(size_t bytes);
__attribute__((returns_nonnull)) void *memory_resize(void *block, size_t bytes);
__attribute__((returns_nonnull)) char *memory_copy_text(Str text); /* Adds a NUL. */
void memory_free(void *block);
void memory_release(void *pointer_variable); /* For AUTO(memory), on a pointer of any type. */

#define NEW(Type) ((Type *)memory_alloc_zeroed(sizeof(Type)))
#define NEW_ARRAY(Type, count) ((Type *)memory_alloc(sizeof(Type) * (count) + PADDING_BYTES)) /* Not zeroed. */
#define NEW_ZEROED_ARRAY(Type, count) ((Type *)memory_alloc_zeroed(sizeof(Type) * (count) + PADDING_BYTES))

/* For a large array that lives long and is read at random. It has pages of its own, huge ones if the system has them,
 * and grows without being copied. Starts as {0}; new bytes are zero, and PADDING_BYTES follow those asked for. */
typedef struct Pages {
    char *data;
    size_t bytes;
} Pages;
void pages_reserve(Pages *pages, size_t bytes);
void pages_release(Pages *pages);

/* Fails with MEMORY_LIMIT_EXCEEDED if `count` more items of `item_bytes` would pass the limit. Reserves nothing. */
MUST_USE bool memory_admit(size_t count, size_t item_bytes, Error *err);
size_t memory_used_bytes(void);
size_t memory_limit_bytes(void);
void memory_set_limit(size_t bytes);

/* What a thread is doing decides how much of the limit it may use. Workers take on the use of whoever enlists them. */
typedef enum MemoryUse {
    MEMORY_FOR_INGESTION, /* All of it. */
    MEMORY_FOR_QUERIES,   /* Seven eighths, so that a query fails before ingestion notices. */
    MEMORY_FOR_COMMITS,   /* Never refused: a commit is how memory comes back. */
} MemoryUse;
MemoryUse memory_use(void);
MemoryUse memory_use_begin(MemoryUse use); /* Returns the one before. */
void memory_use_release(const MemoryUse *before);
/* Holds until the end of the enclosing block. */
#define MEMORY_USE(use) AUTO(memory_use) __attribute__((unused)) const MemoryUse use_before = memory_use_begin(use)

/* Who is to blame for a refusal. Work on this thread was crowded out if it was refused while all that it had taken and
 * asked for since memory_watch came to less than a quarter of the limit. */
void memory_watch(void);
bool memory_was_crowded_out(void);

/* What one statement holds. It counts what its threads allocate and free, so it is near rather than exact. */
typedef struct MemoryAccount {
    _Atomic(int64_t) used_bytes;
    uint64_t limit_bytes; /* memory_admit keeps this limit too, unless it is 0. */
} MemoryAccount;
MemoryAccount *memory_account(void); /* This thread's, or NULL. Workers take on that of whoever enlists them. */
MemoryAccount *memory_account_begin(MemoryAccount *account); /* Returns the one before. */
void memory_account_release(MemoryAccount *const *before);
/* Holds until the end of the enclosing block. */
#define MEMORY_ACCOUNT(account) \
    AUTO(memory_account) __attribute__((unused)) MemoryAccount *const account_before = memory_account_begin(account)

/* The count of references to an object that threads share. */
typedef _Atomic(uint32_t) RefCount;
static inline void ref_retain(RefCount *refs) { ++*refs; }
MUST_USE static inline bool ref_drop(RefCount *refs) { return --*refs == 0; } /* True for the last one. */
