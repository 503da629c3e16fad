/* GROUP BY. Each share of the input's lanes is aggregated on its own, and the shares are merged in order, so groups and
 * the values within them keep the order of the input. Results are finished lane by lane, on whichever thread reads
 * them.
 */
#include "engine/query/operator.h"

/* A result that took many rows or whole states to build may be slow to finish even if it has few groups. */
enum { HEAVY_INPUT_ROWS = 1 << 16, HEAVY_LANES_PER_WORKER = 4 };

typedef struct Aggregation Aggregation;

typedef struct Groups {
    const Aggregation *owner;
    KeyTable *keys; /* NULL without GROUP BY: there is then exactly one group. */
    Accumulator *accumulators;
    uint64_t input_rows;
    uint64_t set;
} Groups;

typedef struct ResultLane {
    const Groups *groups;
    size_t begin, count;
} ResultLane;

struct Aggregation {
    Operator base;
    ExprList inputs; /* The keys, then the arguments of each aggregate. */
    VEC(Groups) groups;
    VEC(ResultLane) lanes;
};

static size_t group_count(const Groups *groups) { return groups->keys ? key_table_count(groups->keys) : 1; }
static const ExprList *aggregates_of(const Groups *groups) { return &groups->owner->base.plan->group.aggregates; }

static bool grow_accumulators(Groups *groups, Error *err) {
    for (size_t i = 0; i < aggregates_of(groups)->count; i++) {
        Accumulator *accumulator = &groups->accumulators[i];
        size_t state_bytes = accumulator->aggregate->state_bytes;
        TRY(memory_admit(group_count(groups) - accumulator->states.size / state_bytes, state_bytes, err));
        accumulator_grow(accumulator, group_count(groups));
    }
    return true;
}

static bool add_groups(Aggregation *self, uint64_t set, Error *err) {
    const Plan *plan = self->base.plan;
    const ExprList *aggregates = &plan->group.aggregates;
    Groups groups = {self, plan->exprs.count ? key_table_for(&plan->exprs) : NULL,
                     NEW_ARRAY(Accumulator, aggregates->count), .set = set};
    for (size_t i = 0; i < aggregates->count; i++)
        groups.accumulators[i] = (Accumulator){.aggregate = aggregates->items[i]->aggregate};
    VEC_PUSH(&self->groups, groups);
    return grow_accumulators(&groups, err);
}

static void groups_release(Groups *groups) {
    for (size_t i = 0; i < aggregates_of(groups)->count; i++) accumulator_release(&groups->accumulators[i]);
    memory_free(groups->accumulators);
    key_table_release(&groups->keys);
}

static void clear_aggregation(void *context) {
    Aggregation *self = context;
    VEC_EACH (groups, &self->groups) groups_release(groups);
    vec_release(&self->groups);
    vec_release(&self->inputs);
    vec_release(&self->lanes);
}

/* *ids stays NULL without GROUP BY. */
static bool find_groups(Groups *groups, Column *const *keys, size_t rows, uint32_t **ids, Error *err) {
    if (!groups->keys) return true;
    *ids = NEW_ARRAY(uint32_t, rows);
    return key_table_insert(groups->keys, keys, rows, *ids, err) && grow_accumulators(groups, err);
}

static bool add_batch(void *context, const Batch *batch, Error *err) {
    Groups *groups = context;
    const Aggregation *self = groups->owner;
    AUTO(batch) Batch *values = NULL;
    TRY(expr_eval_list(self->inputs.items, self->inputs.count, self->base.exec, batch, &values, err));
    AUTO(memory) uint32_t *ids = NULL;
    TRY(find_groups(groups, values->columns, batch->rows, &ids, err));
    Column *const *args = values->columns + self->base.plan->exprs.count;
    for (size_t i = 0; i < aggregates_of(groups)->count; i++) {
        TRY(accumulator_add(&groups->accumulators[i], ids, args, batch->rows, err));
        args += aggregates_of(groups)->items[i]->arg_count;
    }
    groups->input_rows += batch->rows;
    return true;
}

/* ---- Merging ---- */

typedef struct Merge {
    Groups *into;
    const Groups *from;
    const uint32_t *ids;
} Merge;

static bool merge_aggregate(void *context, size_t index, size_t worker, Error *err) {
    const Merge *merge = context;
    Accumulator *into = &merge->into->accumulators[index], *from = &merge->from->accumulators[index];
    /* A share dies once it has joined the first groups, whereas each grouping set reads those again. */
    if (merge->into == merge->into->owner->groups.items) return accumulator_absorb(into, merge->ids, from, err);
    const Aggregate *aggregate = into->aggregate;
    return aggregate->ops->merge(aggregate, (States){into->states.data, aggregate->state_bytes, into->arena},
                                 merge->ids, (ConstStates){from->states.data, aggregate->state_bytes},
                                 group_count(merge->from), err);
}

/* The keys that the set of `into` leaves out become defaults. */
static bool merge_groups(Groups *into, const Groups *from, Error *err) {
    if (!from->input_rows) return true;
    const Plan *plan = into->owner->base.plan;
    const Exec *exec = into->owner->base.exec;
    AUTO(batch) Batch *keys = batch_new(plan->exprs.count, group_count(from));
    for (size_t i = 0; i < keys->column_count; i++) {
        const Column *key = key_table_keys(from->keys)->columns[i];
        bool left_out = into->set && into->set >> i & 1;
        keys->columns[i] = left_out ? column_new_defaults(key->type, keys->rows) : column_retain(key);
    }
    AUTO(memory) uint32_t *ids = NULL;
    TRY(find_groups(into, keys->columns, keys->rows, &ids, err));
    into->input_rows += from->input_rows;
    TRY(workers_run(exec->workers, plan->group.aggregates.count, merge_aggregate, &(Merge){into, from, ids}, err));
    return exec_check(exec, err);
}

static bool aggregate_input(Aggregation *self, Error *err) {
    const Exec *exec = self->base.exec;
    AUTO(scan) Scan *input = NULL;
    TRY(plan_open(plan_input(self->base.plan), exec, &input, err));
    size_t shares = scan_share_count(input, exec);
    for (size_t i = 0; i < shares; i++) TRY(add_groups(self, 0, err));
    Groups *all = self->groups.items;
    TRY(scan_read_shares(input, exec, shares, (BatchSink){add_batch, all}, sizeof *all, err));
    for (size_t i = 1; i < shares; i++) TRY(merge_groups(all, &all[i], err));
    while (self->groups.count > 1) groups_release(&all[--self->groups.count]);
    return true;
}

/* ---- Results ---- */

static bool next_result(Scan *scan, size_t lane_index, Batch **out, Error *err) {
    Aggregation *self = (Aggregation *)scan;
    const Plan *plan = self->base.plan;
    ResultLane *lane = &self->lanes.items[lane_index];
    const Groups *groups = TAKE(lane->groups);
    *out = NULL;
    if (!groups) return true;
    AUTO(batch) Batch *result = batch_new(plan->schema.count, lane->count);
    size_t key_count = plan->exprs.count;
    for (size_t i = 0; i < key_count; i++)
        if (plan->needed[i])
            result->columns[i] = column_slice(key_table_keys(groups->keys)->columns[i], lane->begin, lane->count);
    for (size_t i = 0; i < plan->group.aggregates.count; i++)
        TRY(accumulator_finish(&groups->accumulators[i], lane->begin, lane->count,
                               &result->columns[plan->group.columns[i]], err));
    if (plan->group.sets.count) {
        AUTO(column) Column *set = column_new(type_of(TYPE_UINT64));
        column_append_integer(set, (uint64_t)(groups - self->groups.items) + 1);
        result->columns[plan->schema.count - 1] = column_new_constant(set, 0, lane->count);
    }
    *out = TAKE(result);
    return true;
}

static bool add_total_of_nothing(Groups *groups, Error *err) {
    const ExprList *keys = &groups->owner->base.plan->exprs;
    if (group_count(groups) || groups->set != (1ULL << keys->count) - 1) return true;
    AUTO(batch) Batch *defaults = batch_new(keys->count, 1);
    for (size_t i = 0; i < keys->count; i++) defaults->columns[i] = column_new_defaults(keys->items[i]->type, 1);
    AUTO(memory) uint32_t *ids = NULL;
    return find_groups(groups, defaults->columns, 1, &ids, err);
}

static size_t groups_per_lane(const Groups *groups) {
    bool heavy = groups->input_rows >= HEAVY_INPUT_ROWS;
    VEC_EACH (call, aggregates_of(groups)) heavy |= (*call)->aggregate->merges_states;
    size_t workers = workers_count(groups->owner->base.exec->workers);
    if (!heavy || workers == 1) return BATCH_ROWS;
    return MIN(group_count(groups) / (workers * HEAVY_LANES_PER_WORKER) + 1, (size_t)BATCH_ROWS);
}

bool open_aggregate(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    Aggregation *self = operator_new(sizeof *self, plan, exec, NULL, next_result, clear_aggregation);
    *out = &self->base.scan;
    VEC_EACH (key, &plan->exprs) VEC_PUSH(&self->inputs, *key);
    VEC_EACH (call, &plan->group.aggregates)
        for (size_t i = 0; i < (*call)->arg_count; i++) VEC_PUSH(&self->inputs, (*call)->args[i]);
    TRY(aggregate_input(self, err));
    for (size_t i = 1; i < plan->group.sets.count; i++) {
        TRY(add_groups(self, plan->group.sets.items[i], err));
        TRY(merge_groups(&self->groups.items[i], &self->groups.items[0], err));
        if (plan->group.lists_sets) TRY(add_total_of_nothing(&self->groups.items[i], err));
    }
    VEC_EACH (groups, &self->groups) {
        if (plan->group.lists_sets && groups == self->groups.items) continue;
        size_t count = group_count(groups), step = groups_per_lane(groups);
        for (size_t begin = 0; begin < count; begin += step)
            VEC_PUSH(&self->lanes, (ResultLane){groups, begin, MIN(step, count - begin)});
    }
    self->base.scan.lane_count = self->lanes.count;
    return true;
}
