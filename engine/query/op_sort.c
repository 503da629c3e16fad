/* ORDER BY. Under a LIMIT, each share of the input keeps only its best rows, and drops on arrival any row that is not
 * before the last of those. */
#include "engine/query/operator.h"

enum { SPARE_ROWS_MIN = 1024 };

typedef struct Candidates {
    const Plan *plan;
    BatchList batches;
    size_t rows;
    SortKey *cutoff; /* Over batches.items[0], whose last row is the worst one wanted. NULL until that is known. */
} Candidates;

static bool sort_batches(const Plan *plan, const BatchList *batches, Batch **all, Selection *order, Error *err) {
    TRY(join_batches(plan_input(plan), batches, all, err));
    AUTO(memory) SortKey *keys = sort_keys_of(&plan->order, *all);
    *order = sort_rows(keys, plan->order.count, (*all)->rows);
    order->count = MIN(order->count, plan->limit.count);
    return true;
}

static bool keep_best(Candidates *candidates, Error *err) {
    AUTO(batch) Batch *all = NULL;
    AUTO(selection) Selection best = {0};
    TRY(sort_batches(candidates->plan, &candidates->batches, &all, &best, err));
    batch_list_release(&candidates->batches);
    VEC_PUSH(&candidates->batches, batch_gather(all, best.rows, best.count));
    candidates->rows = best.count;
    memory_free(candidates->cutoff);
    candidates->cutoff = sort_keys_of(&candidates->plan->order, candidates->batches.items[0]);
    return true;
}

/* Flipping bits turns signed and descending order into unsigned and ascending. */
KERNEL void flag_not_after(uint8_t *restrict flags, const uint64_t *restrict values, size_t rows, uint64_t flip,
                           uint64_t bound) {
    for (size_t row = 0; row < rows; row++) flags[row] = (values[row] ^ flip) <= (bound ^ flip);
}

/* The rows that the first key alone does not rule out. */
static Selection screen_rows(const SortKey *key, const Column *cutoff, size_t cutoff_row) {
    const Column *column = key->column;
    const Type *type = column->type;
    AUTO(memory) uint8_t *flags = memset(NEW_ARRAY(uint8_t, column->rows), 1, column->rows);
    if (column->form == FORM_FLAT && !type->nullable && type->layout <= LAYOUT_SIGNED && type->width <= 8) {
        cutoff = column_resolve(cutoff, &cutoff_row);
        uint64_t flip = (type->layout == LAYOUT_SIGNED ? 1ULL << 63 : 0) ^ (key->descending ? UINT64_MAX : 0);
        uint64_t strip[STRIP_ROWS];
        for (size_t begin = 0; begin < column->rows; begin += STRIP_ROWS) {
            size_t count = MIN((size_t)STRIP_ROWS, column->rows - begin);
            flag_not_after(flags + begin, column_widen_integers(column, begin, count, strip), count, flip,
                           (uint64_t)column_integer(cutoff, cutoff_row));
        }
    }
    return selection_of_nonzero(flags, column->rows);
}

static Batch *rows_before_cutoff(const Candidates *candidates, const Batch *batch) {
    const Plan *plan = candidates->plan;
    size_t last = plan->limit.count - 1, kept = 0;
    AUTO(memory) SortKey *keys = sort_keys_of(&plan->order, batch);
    AUTO(selection) Selection rows = screen_rows(keys, candidates->cutoff->column, last);
    for (size_t i = 0; i < rows.count; i++)
        if (sort_compare(keys, rows.rows[i], candidates->cutoff, last, plan->order.count) < 0)
            rows.rows[kept++] = rows.rows[i];
    return select_needed(batch, plan_input(plan)->needed, (Selection){rows.rows, kept});
}

static bool take_candidates(void *context, const Batch *batch, Error *err) {
    Candidates *candidates = context;
    AUTO(batch) Batch *kept = candidates->cutoff ? rows_before_cutoff(candidates, batch) : batch_retain(batch);
    if (!kept->rows) return true;
    candidates->rows += kept->rows;
    VEC_PUSH(&candidates->batches, TAKE(kept));
    uint64_t limit = candidates->plan->limit.count;
    bool crowded = candidates->rows > limit && candidates->rows - limit >= MAX(limit, (uint64_t)SPARE_ROWS_MIN);
    return !crowded || keep_best(candidates, err);
}

static bool gather_candidates(const Plan *plan, const Exec *exec, BatchList *out, Error *err) {
    AUTO(scan) Scan *input = NULL;
    TRY(plan_open(plan_input(plan), exec, &input, err));
    size_t count = scan_share_count(input, exec);
    AUTO(memory) Candidates *shares = NEW_ARRAY(Candidates, count);
    for (size_t i = 0; i < count; i++) shares[i] = (Candidates){plan};
    bool ok = scan_read_shares(input, exec, count, (BatchSink){take_candidates, shares}, sizeof *shares, err);
    for (size_t i = 0; i < count; i++) {
        VEC_EACH (batch, &shares[i].batches) VEC_PUSH(out, *batch);
        vec_release(&shares[i].batches);
        memory_free(shares[i].cutoff);
    }
    return ok;
}

bool open_sort(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    AUTO(batch_list) BatchList batches = {0};
    if (plan->limit.count) TRY(gather_candidates(plan, exec, &batches, err));
    AUTO(batch) Batch *all = NULL;
    Selection order;
    TRY(sort_batches(plan, &batches, &all, &order, err));
    AUTO(batch) Batch *wanted = select_needed(all, plan->needed, (Selection){.count = all->rows});
    *out = scan_of_rows(wanted, order);
    return true;
}
