/* ORDER BY. Under a LIMIT, each share of the input keeps only its best rows. */
#include "engine/query/operator.h"
#include "engine/query/top_rows.h"

static bool take_candidates(void *top, const Batch *batch, Error *err) {
    top_rows_add(top, batch);
    return true;
}

static bool gather_candidates(const Plan *plan, const Exec *exec, BatchList *out, Error *err) {
    AUTO(scan) Scan *input = NULL;
    TRY(plan_open(plan_input(plan), exec, &input, err));
    size_t count = scan_share_count(input, exec);
    AUTO(memory) TopRows *shares = NEW_ARRAY(TopRows, count);
    uint64_t limit = plan->limit.count <= TOP_ROWS_MAX ? plan->limit.count : NO_LIMIT;
    for (size_t i = 0; i < count; i++) shares[i] = (TopRows){&plan->order, limit, plan_input(plan)->needed};
    bool ok = scan_read_shares(input, exec, count, (BatchSink){take_candidates, shares}, sizeof *shares, err);
    for (size_t i = 0; i < count; i++) {
        VEC_EACH (batch, &shares[i].batches) VEC_PUSH(out, batch_retain(*batch));
        top_rows_release(&shares[i]);
    }
    return ok;
}

static bool collect_candidates(const Plan *plan, const Exec *exec, Batch **out, Error *err) {
    AUTO(batch_list) BatchList batches = {0};
    if (plan->limit.count) TRY(gather_candidates(plan, exec, &batches, err));
    return join_batches(plan_input(plan), &batches, out, err);
}

bool open_sort(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    AUTO(batch) Batch *all = NULL;
    TRY(collect_candidates(plan, exec, &all, err));
    AUTO(memory) SortKey *keys = sort_keys_of(&plan->order, all);
    Selection order = sort_rows(keys, plan->order.count, all->rows);
    order.count = MIN(order.count, plan->limit.count);
    AUTO(batch) Batch *wanted = select_needed(all, plan->needed, (Selection){.count = all->rows});
    *out = scan_of_rows(wanted, order);
    return true;
}
