/* The operators that keep or drop a row by counting the rows before it: LIMIT, LIMIT BY, DISTINCT, INTERSECT, EXCEPT.
 */
#include "engine/query/operator.h"

typedef struct Limiter {
    Operator base;
    Limit left;
} Limiter;

static bool next_limited(Scan *scan, size_t lane, Batch **out, Error *err) {
    Limiter *self = (Limiter *)scan;
    *out = NULL;
    AUTO(batch) Batch *in = NULL;
    if (self->left.count) TRY(self->base.input->next(self->base.input, lane, &in, err));
    if (!in) return true;
    size_t skipped = MIN(self->left.offset, in->rows), kept = MIN(self->left.count, in->rows - skipped);
    self->left.offset -= skipped;
    self->left.count -= kept;
    *out = batch_slice(in, skipped, kept);
    return true;
}

bool open_limit(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    if (plan->limit.count) TRY(plan_open_serial(plan_input(plan), exec, out, err));
    Limiter *self = operator_new(sizeof *self, plan, exec, plan->limit.count ? *out : NULL, next_limited, NULL);
    self->left = plan->limit;
    *out = &self->base.scan;
    return true;
}

/* ---- Counting by key ---- */

typedef struct Counter {
    Operator base;
    KeyTable *keys;
    VEC(uint64_t) counts; /* For each key. */
} Counter;

static void clear_counter(void *context) {
    Counter *self = context;
    key_table_release(&self->keys);
    vec_release(&self->counts);
}

static bool open_counter(const Plan *plan, const Exec *exec, NextFn next, Scan **out, Error *err) {
    TRY(plan_open_serial(plan_input(plan), exec, out, err));
    Counter *self = operator_new(sizeof *self, plan, exec, *out, next, clear_counter);
    self->keys = key_table_for(&plan->exprs);
    *out = &self->base.scan;
    return true;
}

/* *out is the number of each row's key. */
static bool number_keys(Counter *self, const Batch *in, uint32_t **out, Error *err) {
    const ExprList *exprs = &self->base.plan->exprs;
    AUTO(batch) Batch *keys = NULL;
    TRY(expr_eval_list(exprs->items, exprs->count, self->base.exec, in, &keys, err));
    *out = NEW_ARRAY(uint32_t, in->rows);
    TRY(key_table_insert(self->keys, keys->columns, in->rows, *out, err));
    while (self->counts.count < key_table_count(self->keys)) VEC_PUSH(&self->counts, 0);
    return true;
}

static bool next_limited_by(Scan *scan, size_t lane, Batch **out, Error *err) {
    Counter *self = (Counter *)scan;
    *out = NULL;
    AUTO(batch) Batch *in = NULL;
    TRY(self->base.input->next(self->base.input, lane, &in, err));
    if (!in) return true;
    AUTO(selection) Selection kept = {0};
    TRY(number_keys(self, in, &kept.rows, err));
    Limit limit = self->base.plan->limit;
    for (size_t row = 0; row < in->rows; row++) {
        uint64_t before = self->counts.items[kept.rows[row]]++;
        if (before >= limit.offset && before - limit.offset < limit.count) kept.rows[kept.count++] = (uint32_t)row;
    }
    *out = select_needed(in, self->base.plan->needed, kept);
    return true;
}

bool open_limit_by(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    return open_counter(plan, exec, next_limited_by, out, err);
}

static bool count_rows(void *context, const Batch *batch, Error *err) {
    Counter *self = context;
    AUTO(memory) uint32_t *ids = NULL;
    TRY(number_keys(self, batch, &ids, err));
    for (size_t row = 0; row < batch->rows; row++) self->counts.items[ids[row]]++;
    return true;
}

static bool next_intersected(Scan *scan, size_t lane, Batch **out, Error *err) {
    Counter *self = (Counter *)scan;
    *out = NULL;
    AUTO(batch) Batch *in = NULL;
    TRY(self->base.input->next(self->base.input, lane, &in, err));
    if (!in) return true;
    AUTO(selection) Selection kept = {NEW_ARRAY(uint32_t, in->rows)};
    key_table_find(self->keys, in->columns, in->rows, kept.rows);
    for (size_t row = 0; row < in->rows; row++) {
        uint32_t id = kept.rows[row];
        bool paired = id != KEY_ABSENT && self->counts.items[id];
        if (paired) self->counts.items[id]--;
        if (paired == (self->base.plan->kind == PLAN_INTERSECT)) kept.rows[kept.count++] = (uint32_t)row;
    }
    *out = select_needed(in, self->base.plan->needed, kept);
    return true;
}

bool open_intersect(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    return open_counter(plan, exec, next_intersected, out, err) &&
           plan_drain(plan->inputs.items[1], exec, (BatchSink){count_rows, *out}, err);
}
