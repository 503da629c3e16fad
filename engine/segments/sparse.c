#include "engine/segments/sparse.h"

static void drop_page(SparsePage *page, unsigned shift) {
    if (!page || !ref_drop(&page->refs)) return;
    for (size_t i = 0; shift && i < PAGE_WORDS; i++) drop_page(page->children[i], shift - PAGE_BITS);
    memory_free(page);
}

Sparse sparse_share(const Sparse *array) {
    if (array->root) ref_retain(&array->root->refs);
    return *array;
}

void sparse_release(Sparse *array) {
    drop_page(array->root, array->shift);
    *array = (Sparse){0};
}

static SparsePage *own_page(SparsePage *shared, unsigned shift) {
    if (shared && shared->refs == 1) return shared;
    SparsePage *page = shared ? memory_alloc(sizeof *page) : NEW(SparsePage);
    page->refs = 1;
    if (!shared) return page;
    memcpy(page->words, shared->words, sizeof page->words);
    for (size_t i = 0; shift && i < PAGE_WORDS; i++)
        if (page->children[i]) ref_retain(&page->children[i]->refs);
    drop_page(shared, shift);
    return page;
}

uint64_t *sparse_own(Sparse *array, size_t index) {
    while (index >> array->shift >= PAGE_WORDS) {
        SparsePage *root = own_page(NULL, 0);
        root->children[0] = array->root;
        *array = (Sparse){root, array->shift + PAGE_BITS};
    }
    SparsePage **link = &array->root;
    for (unsigned shift = array->shift;; shift -= PAGE_BITS) {
        SparsePage *page = *link = own_page(*link, shift);
        if (!shift) return &page->words[index % PAGE_WORDS];
        link = &page->children[(index >> shift) % PAGE_WORDS];
    }
}
