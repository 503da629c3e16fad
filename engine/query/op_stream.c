/* The operators that work on one batch at a time, in any number of lanes. */
#include "engine/functions/arrays.h"
#include "engine/query/operator.h"

typedef bool (*TransformFn)(const Plan *plan, const Exec *exec, const Batch *in, Batch **out, Error *err);

typedef struct Transform {
    Operator base;
    TransformFn apply;
} Transform;

static bool next_transformed(Scan *scan, size_t lane, Batch **out, Error *err) {
    Transform *self = (Transform *)scan;
    AUTO(batch) Batch *in = NULL;
    TRY(self->base.input->next(self->base.input, lane, &in, err));
    if (in && in->rows) return self->apply(self->base.plan, self->base.exec, in, out, err);
    *out = in ? batch_new(self->base.plan->schema.count, 0) : NULL;
    return true;
}

static bool open_transform(const Plan *plan, const Exec *exec, TransformFn apply, Scan **out, Error *err) {
    TRY(plan_open(plan_input(plan), exec, out, err));
    Transform *self = operator_new(sizeof *self, plan, exec, *out, next_transformed, NULL);
    self->apply = apply;
    *out = &self->base.scan;
    return true;
}

static bool filter(const Plan *plan, const Exec *exec, const Batch *in, Batch **out, Error *err) {
    return filter_batch(plan->condition, plan->needed, exec, in, out, err);
}

bool open_filter(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    return open_transform(plan, exec, filter, out, err);
}

static bool project(const Plan *plan, const Exec *exec, const Batch *in, Batch **out, Error *err) {
    return expr_eval_list(plan->exprs.items, plan->exprs.count, exec, in, out, err);
}

bool open_project(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    return open_transform(plan, exec, project, out, err);
}

/* ---- ARRAY JOIN ---- */

/* Gives each empty array one default element. */
static Column *pad_empty_arrays(const Column *array) {
    Column *padded = column_new(array->type);
    for (size_t row = 0; row < array->rows; row++) {
        if (column_length(array, row)) {
            column_append_row(padded, array, row);
            continue;
        }
        column_append_defaults(padded->children[0], 1);
        column_end_nested(padded);
    }
    return padded;
}

static bool array_join(const Plan *plan, const Exec *exec, const Batch *in, Batch **out, Error *err) {
    AUTO(batch) Batch *given = NULL;
    TRY(project(plan, exec, in, &given, err));
    AUTO(batch) Batch *arrays = batch_new(given->column_count, in->rows);
    for (size_t i = 0; i < arrays->column_count; i++) {
        TRY(flatten_admitted(given->columns[i], &arrays->columns[i], err));
        TRY(arrays_check_lengths(arrays->columns[0], arrays->columns[i], "ARRAY JOIN", err));
    }
    for (size_t i = 0; plan->keeps_empty && i < arrays->column_count; i++) {
        AUTO(column) Column *array = TAKE(arrays->columns[i]);
        arrays->columns[i] = pad_empty_arrays(array);
    }
    size_t rows = arrays->columns[0]->children[0]->rows;
    if (rows >= UINT32_MAX) return FAIL(err, ERR_TOO_LARGE_ARRAY_SIZE, "ARRAY JOIN of %zu elements at once", rows);
    TRY(memory_admit(rows, sizeof(uint64_t) * plan->schema.count, err));
    AUTO(selection) Selection owners = {array_row_numbers(arrays->columns[0]), rows};
    *out = batch_new(plan->schema.count, rows);
    for (size_t i = 0; i < plan->schema.count; i++) {
        if (!plan->needed[i]) continue;
        (*out)->columns[i] = i < in->column_count ? repeat_rows(in->columns[i], owners)
                                                  : column_retain(arrays->columns[i - in->column_count]->children[0]);
    }
    return true;
}

bool open_array_join(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    return open_transform(plan, exec, array_join, out, err);
}

/* ---- UNION ALL ---- */

typedef struct Union {
    Operator base;
    Scan *inputs[];
} Union;

static bool next_of_union(Scan *scan, size_t lane, Batch **out, Error *err) {
    Scan **input = ((Union *)scan)->inputs;
    for (; lane >= (*input)->lane_count; input++) lane -= (*input)->lane_count;
    return (*input)->next(*input, lane, out, err);
}

static void clear_union(void *context) {
    Union *self = context;
    for (size_t i = 0; i < self->base.plan->inputs.count; i++) scan_release(&self->inputs[i]);
}

bool open_union(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    size_t count = plan->inputs.count;
    Union *self = operator_new(sizeof *self + count * sizeof(Scan *), plan, exec, NULL, next_of_union, clear_union);
    *out = &self->base.scan;
    for (size_t i = 0; i < count; i++) {
        TRY(plan_open(plan->inputs.items[i], exec, &self->inputs[i], err));
        self->base.scan.lane_count += self->inputs[i]->lane_count;
    }
    return true;
}
