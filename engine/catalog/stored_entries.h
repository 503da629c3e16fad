/* Shared by the writing and the reading side of stored.h. */
#pragma once

#include "engine/catalog/stored.h"

#include <glib.h>

enum { ENTRY_DEFINITION = 'o', ENTRY_PART = 'p', ENTRY_DEAD_ROWS = 'd', ENTRY_NOTE = 'n' };

struct Stored {
    Store *store;
    GHashTable *dead_lists; /* From a part's id to how many lists of dead rows are stored for it. */
    bool has_built_ins;     /* False until the first commit. */
};

static inline size_t stored_dead_lists(const Stored *stored, uint64_t part_id) {
    return GPOINTER_TO_SIZE(g_hash_table_lookup(stored->dead_lists, GSIZE_TO_POINTER(part_id)));
}
static inline void stored_set_dead_lists(Stored *stored, uint64_t part_id, size_t count) {
    if (count)
        g_hash_table_insert(stored->dead_lists, GSIZE_TO_POINTER(part_id), GSIZE_TO_POINTER(count));
    else
        g_hash_table_remove(stored->dead_lists, GSIZE_TO_POINTER(part_id));
}
