#include "engine/query/top_rows.h"

#include "engine/query/operator.h"

enum { SPARE_ROWS_MIN = 1024 };

void top_rows_release(TopRows *top) {
    batch_list_release(&top->batches);
    memory_release(&top->cutoff);
}

void top_rows_settle(TopRows *top) {
    if (!top->rows) return;
    AUTO(batch) Batch *all = batch_concat(top->batches.items, top->batches.count);
    AUTO(memory) SortKey *keys = sort_keys_of(top->order, all);
    AUTO(selection) Selection order = sort_rows(keys, top->order->count, all->rows);
    top_rows_release(top);
    top->rows = MIN(all->rows, top->limit);
    VEC_PUSH(&top->batches, batch_gather(all, order.rows, top->rows));
    if (top->rows == top->limit) top->cutoff = sort_keys_of(top->order, top->batches.items[0]);
}

static Selection rows_before_cutoff(const TopRows *top, const Batch *batch) {
    size_t last = top->limit - 1, kept = 0;
    AUTO(memory) SortKey *keys = sort_keys_of(top->order, batch);
    Selection rows = sort_screen(keys[0], top->cutoff->column, last);
    for (size_t i = 0; i < rows.count; i++)
        if (sort_compare(keys, rows.rows[i], top->cutoff, last, top->order->count) < 0)
            rows.rows[kept++] = rows.rows[i];
    return (Selection){rows.rows, kept};
}

void top_rows_add(TopRows *top, const Batch *batch) {
    AUTO(selection) Selection kept = top->cutoff ? rows_before_cutoff(top, batch) : (Selection){.count = batch->rows};
    if (!kept.count) return;
    VEC_PUSH(&top->batches, select_needed(batch, top->needed, kept));
    top->rows += kept.count;
    if (top->rows > top->limit && top->rows - top->limit >= MAX(top->limit, (uint64_t)SPARE_ROWS_MIN))
        top_rows_settle(top);
}

bool top_rows_rules_out(const TopRows *top, const Column *first_key, size_t row) {
    return top->cutoff && sort_compare(top->cutoff, top->limit - 1, &(SortKey){first_key}, row, 1) < 0;
}
