/* A sparse array of words that is shared by copying one pointer. It is a radix tree whose nodes are copied on write, so
 * a writer pays only for the pages that it touches between two snapshots. Starts as {0}, which reads as zeros. */
#pragma once

#include "engine/base/memory.h"

enum { PAGE_BITS = 7, PAGE_WORDS = 1 << PAGE_BITS };

typedef struct SparsePage {
    RefCount refs;
    union {
        uint64_t words[PAGE_WORDS];
        struct SparsePage *children[PAGE_WORDS];
    };
} SparsePage;

typedef struct Sparse {
    SparsePage *root;
    unsigned shift; /* Of an index, to give its place in the root. */
} Sparse;

Sparse sparse_share(const Sparse *array);
void sparse_release(Sparse *array);
uint64_t *sparse_own(Sparse *array, size_t index);

/* NULL where nothing was ever written. */
static inline const uint64_t *sparse_find(const Sparse *array, size_t index) {
    const SparsePage *page = index >> array->shift < PAGE_WORDS ? array->root : NULL;
    for (unsigned shift = array->shift; page && shift; shift -= PAGE_BITS)
        page = page->children[(index >> shift) % PAGE_WORDS];
    return page ? &page->words[index % PAGE_WORDS] : NULL;
}

static inline uint64_t sparse_get(const Sparse *array, size_t index) {
    const uint64_t *word = sparse_find(array, index);
    return word ? *word : 0;
}

/* The word may be written until the array is next shared. */
static inline uint64_t *sparse_edit(Sparse *array, size_t index) {
    SparsePage *page = index >> array->shift < PAGE_WORDS ? array->root : NULL;
    for (unsigned shift = array->shift; LIKELY(page && page->refs == 1); shift -= PAGE_BITS) {
        if (!shift) return &page->words[index % PAGE_WORDS];
        page = page->children[(index >> shift) % PAGE_WORDS];
    }
    return sparse_own(array, index);
}
