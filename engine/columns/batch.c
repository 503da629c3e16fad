#include "engine/columns/batch.h"

size_t schema_find(const Schema *schema, const char *name) {
    for (size_t i = 0; i < schema->count; i++)
        if (!strcmp(schema->items[i].name, name)) return i;
    return NOT_FOUND;
}

bool schema_equal(const Schema *a, const Schema *b) {
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        TRY(a->items[i].type == b->items[i].type && !strcmp(a->items[i].name, b->items[i].name));
    return a->count == b->count;
}

Batch *batch_new(size_t column_count, size_t rows) {
    Batch *batch = memory_alloc_zeroed(sizeof(Batch) + column_count * sizeof(Column *));
    batch->refs = 1;
    batch->rows = rows;
    batch->column_count = column_count;
    return batch;
}

Batch *batch_new_empty(const Schema *schema) {
    Batch *batch = batch_new(schema->count, 0);
    for (size_t i = 0; i < schema->count; i++) batch->columns[i] = column_new(schema->items[i].type);
    return batch;
}

Batch *batch_retain(const Batch *batch) {
    ref_retain(&((Batch *)batch)->refs);
    return (Batch *)batch;
}

void batch_release(Batch **batch) {
    Batch *dying = TAKE(*batch);
    if (!dying || !ref_drop(&dying->refs)) return;
    for (size_t i = 0; i < dying->column_count; i++) column_release(&dying->columns[i]);
    memory_free(dying);
}

void batch_list_release(BatchList *list) {
    VEC_EACH (batch, list) batch_release(batch);
    vec_release(list);
}

size_t batch_bytes(const Batch *batch) {
    size_t bytes = sizeof *batch;
    for (size_t i = 0; i < batch->column_count; i++) bytes += batch->columns[i] ? column_bytes(batch->columns[i]) : 0;
    return bytes;
}

Batch *batch_gather(const Batch *batch, const uint32_t *rows, size_t count) {
    Batch *gathered = batch_new(batch->column_count, count);
    for (size_t i = 0; i < batch->column_count; i++)
        if (batch->columns[i]) gathered->columns[i] = column_gather(batch->columns[i], rows, count);
    return gathered;
}

Batch *batch_select(const Batch *batch, Selection rising_rows) {
    if (rising_rows.count == batch->rows) return batch_retain(batch);
    return batch_gather(batch, rising_rows.rows, rising_rows.count);
}

Batch *batch_slice(const Batch *batch, size_t begin, size_t count) {
    if (count == batch->rows) return batch_retain(batch);
    Batch *slice = batch_new(batch->column_count, count);
    for (size_t i = 0; i < batch->column_count; i++)
        if (batch->columns[i]) slice->columns[i] = column_slice(batch->columns[i], begin, count);
    return slice;
}

Batch *batch_concat(Batch *const *batches, size_t count) {
    if (count == 1) return batch_retain(batches[0]);
    Batch *joined = batch_new(batches[0]->column_count, 0);
    for (size_t i = 0; i < count; i++) joined->rows += batches[i]->rows;
    AUTO(memory) Column **pieces = NEW_ARRAY(Column *, count);
    for (size_t column = 0; column < joined->column_count; column++) {
        bool all_have_it = true;
        for (size_t i = 0; i < count; i++) all_have_it &= (pieces[i] = batches[i]->columns[column]) != NULL;
        if (all_have_it) joined->columns[column] = column_concat(pieces, count);
    }
    return joined;
}
