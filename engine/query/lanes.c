/* The ways of reading many lanes: as one stream in order, or in shares that threads take. */
#include "engine/query/operator.h"

/* The reader works in waves. In each, the current lane and those after it fetch some batches in parallel. */
enum { LANES_AHEAD_PER_WORKER = 2, WAVE_BATCHES_MAX = 64, QUEUED_BYTES_MAX = 4 << 20 };

typedef struct LaneQueue {
    BatchList batches;
    size_t given, bytes;
    bool ended, failed; /* A failure counts only once the reader gets that far: a LIMIT may stop it first. */
    Error error;
} LaneQueue;

typedef struct Serial {
    Operator base;
    size_t lane;
    size_t wave_batches; /* Starts small under a LIMIT, and doubles. */
    size_t queue_count;  /* 0 reads straight from the input. */
    LaneQueue queues[];  /* A ring. */
} Serial;

static void empty_queue(LaneQueue *queue) {
    batch_list_release(&queue->batches);
    queue->given = queue->bytes = 0;
}

static void clear_serial(void *context) {
    Serial *self = context;
    for (size_t i = 0; i < self->queue_count; i++) empty_queue(&self->queues[i]);
}

static bool fetch_ahead(void *context, size_t task, size_t worker, Error *err) {
    Serial *self = context;
    Scan *input = self->base.input;
    size_t lane = self->lane + task;
    LaneQueue *queue = &self->queues[lane % self->queue_count];
    for (size_t i = 0; i < self->wave_batches && !queue->ended && queue->bytes < QUEUED_BYTES_MAX; i++) {
        TRY(exec_check(self->base.exec, err));
        AUTO(batch) Batch *batch = NULL;
        queue->failed = !input->next(input, lane, &batch, &queue->error);
        queue->ended = queue->failed || !batch;
        if (queue->ended || !batch->rows) continue;
        queue->bytes += batch_bytes(batch);
        VEC_PUSH(&queue->batches, TAKE(batch));
    }
    return true;
}

static bool next_queued(Scan *scan, size_t only_lane, Batch **out, Error *err) {
    Serial *self = (Serial *)scan;
    size_t lane_count = self->base.input->lane_count;
    *out = NULL;
    for (; self->lane < lane_count; self->lane++) {
        LaneQueue *queue = &self->queues[self->lane % self->queue_count];
        if (queue->given == queue->batches.count && !queue->ended) {
            empty_queue(queue);
            size_t lanes = MIN(MIN(self->queue_count, self->wave_batches), lane_count - self->lane);
            TRY(workers_run(self->base.exec->workers, lanes, fetch_ahead, self, err));
            self->wave_batches = MIN(2 * self->wave_batches, (size_t)WAVE_BATCHES_MAX);
        }
        if (queue->given < queue->batches.count) {
            *out = TAKE(queue->batches.items[queue->given]);
            queue->given++;
            return true;
        }
        if (queue->failed) {
            *err = queue->error;
            return false;
        }
        if (!queue->ended) {
            *out = batch_new(self->base.plan->schema.count, 0);
            return true;
        }
        empty_queue(queue);
        queue->ended = false;
    }
    return true;
}

static bool next_direct(Scan *scan, size_t only_lane, Batch **out, Error *err) {
    Serial *self = (Serial *)scan;
    Scan *input = self->base.input;
    for (*out = NULL; self->lane < input->lane_count; self->lane++) {
        TRY(input->next(input, self->lane, out, err));
        if (*out) break;
    }
    return true;
}

static bool open_in_order(const Plan *plan, const Exec *exec, size_t wave_batches, Scan **out, Error *err) {
    TRY(plan_open(plan, exec, out, err));
    if ((*out)->lane_count <= 1) return true;
    size_t workers = workers_count(exec->workers);
    size_t queues = workers > 1 ? MIN(workers * LANES_AHEAD_PER_WORKER, (*out)->lane_count) : 0;
    Serial *self = operator_new(sizeof *self + queues * sizeof(LaneQueue), plan, exec, *out,
                                queues ? next_queued : next_direct, clear_serial);
    self->base.scan.lane_count = 1;
    self->queue_count = queues;
    self->wave_batches = wave_batches;
    *out = &self->base.scan;
    return true;
}

bool plan_open_serial(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    return open_in_order(plan, exec, 1, out, err);
}

static bool drain_lane(Scan *scan, size_t lane, const Exec *exec, BatchSink sink, Error *err) {
    for (;;) {
        TRY(exec_check(exec, err));
        AUTO(batch) Batch *batch = NULL;
        TRY(scan->next(scan, lane, &batch, err));
        if (!batch) return true;
        if (batch->rows) TRY(sink.take(sink.context, batch, err));
    }
}

bool plan_drain(const Plan *plan, const Exec *exec, BatchSink sink, Error *err) {
    AUTO(scan) Scan *scan = NULL;
    TRY(open_in_order(plan, exec, WAVE_BATCHES_MAX, &scan, err));
    return !scan->lane_count || drain_lane(scan, 0, exec, sink, err);
}

static bool take_into_list(void *list, const Batch *batch, Error *err) {
    VEC_PUSH((BatchList *)list, batch_retain(batch));
    return true;
}

BatchSink sink_into_list(BatchList *list) { return (BatchSink){take_into_list, list}; }

bool plan_collect(const Plan *plan, const Exec *exec, Batch **out, Error *err) {
    AUTO(batch_list) BatchList batches = {0};
    return plan_drain(plan, exec, sink_into_list(&batches), err) && join_batches(plan, &batches, out, err);
}

size_t scan_share_count(const Scan *scan, const Exec *exec) {
    return MAX(MIN(scan->lane_count, workers_count(exec->workers)), (size_t)1);
}

typedef struct Shares {
    Scan *scan;
    const Exec *exec;
    size_t count;
    bool (*take)(void *state, const Batch *batch, Error *err);
    char *states;
    size_t state_bytes;
} Shares;

static bool read_share(void *context, size_t share, size_t worker, Error *err) {
    const Shares *shares = context;
    size_t lanes = shares->scan->lane_count;
    BatchSink sink = {shares->take, shares->states + share * shares->state_bytes};
    for (size_t lane = lanes * share / shares->count; lane < lanes * (share + 1) / shares->count; lane++)
        TRY(drain_lane(shares->scan, lane, shares->exec, sink, err));
    return true;
}

bool scan_read_shares(Scan *scan, const Exec *exec, size_t count, BatchSink first, size_t context_bytes, Error *err) {
    Shares shares = {scan, exec, count, first.take, first.context, context_bytes};
    return workers_run(exec->workers, count, read_share, &shares, err);
}
