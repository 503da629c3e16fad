/* The operators at the leaves: tables, numbers(), and rows that are already in memory. */
#include "engine/query/operator.h"

/* ---- Batches, one to a lane ---- */

typedef struct BatchScan {
    Operator base;
    const ScanRequest *request; /* May be NULL. */
    Batch *batches[];           /* Each until its lane has given it. */
} BatchScan;

static bool next_batch(Scan *scan, size_t lane, Batch **out, Error *err) {
    BatchScan *self = (BatchScan *)scan;
    AUTO(batch) Batch *batch = TAKE(self->batches[lane]);
    const ScanRequest *request = self->request;
    if (batch && request && request->filter) {
        AUTO(batch) Batch *whole = TAKE(batch);
        TRY(filter_batch(request->filter, request->wanted, self->base.exec, whole, &batch, err));
    }
    *out = batch && batch->rows ? TAKE(batch) : NULL;
    return true;
}

static void clear_batches(void *context) {
    BatchScan *self = context;
    for (size_t i = 0; i < self->base.scan.lane_count; i++) batch_release(&self->batches[i]);
}

Scan *scan_of_batches(Batch *const *batches, size_t count, const ScanRequest *request, const Exec *exec) {
    BatchScan *self = operator_new(sizeof *self + count * sizeof(Batch *), NULL, exec, NULL, next_batch, clear_batches);
    self->base.scan.lane_count = count;
    self->request = request;
    for (size_t i = 0; i < count; i++) self->batches[i] = batch_retain(batches[i]);
    return &self->base.scan;
}

bool open_fed(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    *out = scan_of_batches((Batch *const *)&exec->run->fed, 1, NULL, exec);
    return true;
}

bool open_values(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    *out = scan_of_batches((Batch *const *)&plan->values, 1, NULL, exec);
    return true;
}

/* ---- One large batch, cut into lanes ---- */

typedef struct RowScan {
    Operator base;
    Batch *batch;
    Selection order;
    bool given[];
} RowScan;

static bool next_rows(Scan *scan, size_t lane, Batch **out, Error *err) {
    RowScan *self = (RowScan *)scan;
    size_t begin = lane * BATCH_ROWS, count = MIN((size_t)BATCH_ROWS, self->order.count - begin);
    if (self->given[lane])
        *out = NULL;
    else if (self->order.rows)
        *out = batch_gather(self->batch, self->order.rows + begin, count);
    else
        *out = batch_slice(self->batch, begin, count);
    self->given[lane] = true;
    return true;
}

static void clear_rows(void *context) {
    RowScan *self = context;
    batch_release(&self->batch);
    selection_release(&self->order);
}

Scan *scan_of_rows(const Batch *batch, Selection rows) {
    if (!rows.rows) rows.count = batch->rows;
    size_t lanes = (rows.count + BATCH_ROWS - 1) / BATCH_ROWS;
    RowScan *self = operator_new(sizeof *self + lanes, NULL, NULL, NULL, next_rows, clear_rows);
    self->base.scan.lane_count = lanes;
    self->batch = batch_retain(batch);
    self->order = rows;
    return &self->base.scan;
}

/* ---- numbers() ---- */

enum { NUMBERS_LANE_BATCHES_MIN = 8, NUMBERS_LANES_MAX = 1024 };

typedef struct NumberScan {
    Operator base;
    uint64_t lane_rows;
    uint64_t given[]; /* For each lane. */
} NumberScan;

KERNEL void count_up(uint64_t *values, size_t rows, uint64_t value, uint64_t step) {
    for (size_t row = 0; row < rows; row++, value += step) values[row] = value;
}

static bool next_numbers(Scan *scan, size_t lane, Batch **out, Error *err) {
    NumberScan *self = (NumberScan *)scan;
    const Plan *plan = self->base.plan;
    uint64_t begin = lane * self->lane_rows,
             left = MIN(self->lane_rows, plan->numbers.count - begin) - self->given[lane];
    size_t rows = MIN(left, plan->numbers.batch_rows);
    *out = rows ? batch_new(1, rows) : NULL;
    if (rows && plan->needed[0]) {
        Column *column = (*out)->columns[0] = column_new_fixed(type_of(TYPE_UINT64), rows);
        uint64_t step = plan->numbers.step;
        count_up(column->data, rows, plan->numbers.first + (begin + self->given[lane]) * step, step);
    }
    self->given[lane] += rows;
    Progress *progress = self->base.exec->progress;
    if (!progress) return true;
    progress->read_rows += rows;
    progress->read_bytes += rows * sizeof(uint64_t);
    return true;
}

bool open_numbers(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    uint64_t count = plan->numbers.count;
    uint64_t lane_rows = MAX(plan->numbers.batch_rows * NUMBERS_LANE_BATCHES_MIN, count / NUMBERS_LANES_MAX + 1);
    size_t lanes = count / lane_rows + (count % lane_rows != 0);
    NumberScan *self = operator_new(sizeof *self + lanes * sizeof(uint64_t), plan, exec, NULL, next_numbers, NULL);
    self->base.scan.lane_count = lanes;
    self->lane_rows = lane_rows;
    *out = &self->base.scan;
    return true;
}

/* ---- Tables ---- */

typedef struct SampledScan {
    Operator base;
    Arena *arena; /* Holds the request's filter. */
    ScanRequest request;
} SampledScan;

static bool next_sampled(Scan *scan, size_t lane, Batch **out, Error *err) {
    Scan *input = ((Operator *)scan)->input;
    return input->next(input, lane, out, err);
}

static void clear_sampled(void *context) { arena_release(&((SampledScan *)context)->arena); }

bool open_table(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    const Relation *relation = plan->scan.relation;
    if (!plan->scan.sampling) return relation->scan(relation, &plan->scan.request, exec, out, err);
    SampledScan *self = operator_new(sizeof *self, plan, exec, NULL, next_sampled, clear_sampled);
    *out = &self->base.scan;
    self->arena = arena_new();
    self->request = plan->scan.request;
    uint64_t rows = relation->estimate_rows ? relation->estimate_rows(relation, exec) : 0;
    TRY(sampling_narrow(plan->scan.sampling, self->arena, rows, &self->request.filter, err));
    TRY(relation->scan(relation, &self->request, exec, &self->base.input, err));
    self->base.scan.lane_count = self->base.input->lane_count;
    self->base.scan.chosen = self->base.input->chosen;
    return true;
}
