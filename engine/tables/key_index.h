/* Where the live row of each key of a replacing table is, so that a write knows what it displaces and a read need not
 * merge. Only the holder of the writer's lock touches it. It is not stored: the first write builds it from the parts.
 *
 *     key --KeyMap--> id --> (slot of a part, row), version          TablePart.key_ids: row --> id
 *
 * It must be dropped when the table's columns, or those that are followed, change. It changes in place, so a change
 * that is abandoned spoils it, and the next write builds another. */
#pragma once

#include "engine/tables/table_data.h"

KeyIndex *key_index_retain(KeyIndex *index);
void key_index_release(KeyIndex **index);
void key_index_spoil(KeyIndex *index);
bool key_index_is_usable(const KeyIndex *index); /* Accepts NULL. */

typedef struct Upsert {
    /* The columns wanted of displaced rows, which the index then keeps in memory. NULL for none. */
    const bool *followed;
    bool lists_accepted;
    /* NULL, or a UInt8 for each row: whether it dies as soon as it has displaced its key's row, and frees the key. It
     * is then among the displaced itself. Afterwards this has a flag for each accepted row. */
    Column *doomed;
    /* Results. */
    Batch *accepted;  /* The rows that were the latest of their key on arrival, in order. */
    Batch *displaced; /* The rows that those replaced, some of them accepted just before. */
} Upsert;
void upsert_release(Upsert *upsert);

/* Appends rows to unshared data as a fresh part. Of each key's rows, all but the latest die. */
MUST_USE bool key_index_upsert(const Table *table, const Exec *exec, TableData *data, const Batch *given,
                               Upsert *upsert, Error *err);
/* Frees the key of a live row that is about to be killed. */
void key_index_forget(KeyIndex *index, const TablePart *part, size_t row);
/* Points the keys that were in `inputs` to their rows in some parts of `data`, and kills the other rows of those. */
void key_index_relocate(KeyIndex *index, const PartList *inputs, TableData *data, size_t first_part, size_t part_count,
                        int64_t now_ns);
