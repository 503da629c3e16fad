/* What all operators have in common. */
#include "engine/query/operator.h"

void scan_release(Scan **scan) {
    Scan *dying = TAKE(*scan);
    if (dying) dying->destroy(dying);
}

static void operator_destroy(Scan *scan) {
    Operator *self = (Operator *)scan;
    scan_release(&self->input);
    if (self->clear) self->clear(self);
    memory_free(self);
}

void *operator_new(size_t bytes, const Plan *plan, const Exec *exec, Scan *input, NextFn next, void (*clear)(void *)) {
    Operator *self = memory_alloc_zeroed(bytes);
    *self = (Operator){{input ? input->lane_count : 0, next, operator_destroy}, plan, exec, input, clear};
    return self;
}

bool plan_open(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    static OpenFn *const openers[] = {
        [PLAN_SCAN] = open_table,
        [PLAN_FED] = open_fed,
        [PLAN_NUMBERS] = open_numbers,
        [PLAN_VALUES] = open_values,
        [PLAN_FILTER] = open_filter,
        [PLAN_PROJECT] = open_project,
        [PLAN_ARRAY_JOIN] = open_array_join,
        [PLAN_AGGREGATE] = open_aggregate,
        [PLAN_WINDOW] = open_window,
        [PLAN_SORT] = open_sort,
        [PLAN_FILL] = open_fill,
        [PLAN_LIMIT] = open_limit,
        [PLAN_LIMIT_BY] = open_limit_by,
        [PLAN_UNION] = open_union,
        [PLAN_INTERSECT] = open_intersect,
        [PLAN_EXCEPT] = open_intersect,
        [PLAN_JOIN] = open_join,
    };
    return openers[plan->kind](plan, exec, out, err);
}

Batch *select_needed(const Batch *batch, const bool *needed, Selection rising_rows) {
    Batch *chosen = batch_new(batch->column_count, rising_rows.count);
    for (size_t i = 0; i < batch->column_count; i++) {
        const Column *column = batch->columns[i];
        if (!column || (needed && !needed[i])) continue;
        chosen->columns[i] =
            chosen->rows == batch->rows ? column_retain(column) : column_gather(column, rising_rows.rows, chosen->rows);
    }
    return chosen;
}

bool filter_batch(const Expr *condition, const bool *needed, const Exec *exec, const Batch *in, Batch **out,
                  Error *err) {
    AUTO(selection) Selection passed = {0};
    TRY(expr_select(condition, exec, in, &passed, err));
    *out = select_needed(in, needed, passed);
    return true;
}

Column *repeat_rows(const Column *column, Selection rows) {
    if (column->form != FORM_FLAT || type_is_fixed_width(column->type))
        return column_gather(column, rows.rows, rows.count);
    return column_coded_by(column, rows.rows, rows.count);
}

bool join_batches(const Plan *plan, const BatchList *batches, Batch **out, Error *err) {
    if (!batches->count) {
        *out = batch_new_empty(&plan->schema);
        return true;
    }
    AUTO(batch_list) BatchList pieces = {0};
    size_t rows = 0;
    VEC_EACH (batch, batches) {
        VEC_PUSH(&pieces, select_needed(*batch, plan->needed, (Selection){.count = (*batch)->rows}));
        rows += (*batch)->rows;
    }
    if (rows >= UINT32_MAX)
        return FAIL(err, ERR_MEMORY_LIMIT_EXCEEDED, "%zu rows are too many to sort or join at once", rows);
    *out = batch_concat(pieces.items, pieces.count);
    return memory_admit(0, 0, err);
}

KeyTable *key_table_for(const ExprList *keys) {
    AUTO(memory) const Type **types = NEW_ARRAY(const Type *, keys->count);
    for (size_t i = 0; i < keys->count; i++) types[i] = keys->items[i]->type;
    return key_table_new(types, keys->count);
}

SortKey *sort_keys_of(const Order *order, const Batch *batch) {
    SortKey *keys = NEW_ARRAY(SortKey, order->count);
    for (size_t i = 0; i < order->count; i++) {
        const OrderKey *key = &order->items[i];
        keys[i] = (SortKey){batch->columns[key->column], key->descending, key->nulls_first};
    }
    return keys;
}
