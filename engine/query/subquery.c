/* Sets for IN, and the results of subqueries. A plan is shared, so those results live in the run's state. */
#include "engine/query/memo.h"
#include "engine/query/operator.h"

typedef struct Answer {
    Keepsake keepsake;
    KeyTable *set;
    Column *value;
} Answer;

typedef struct SubqueryResult {
    const Subquery *subquery;
    Mutex mutex; /* Held while the subquery runs; the fields below are frozen afterwards. */
    bool done, failed;
    Error error;
    Keepsake *answer;
} SubqueryResult;

RunState *run_state_new(void) {
    RunState *run = NEW(RunState);
    run->mutex = MUTEX_INIT;
    return run;
}

void run_state_clear(RunState *run) {
    VEC_EACH (result, &run->subqueries) {
        keepsake_release(&(*result)->answer);
        memory_free(*result);
    }
    vec_release(&run->subqueries);
}

void run_state_release(RunState **run) {
    if (*run) run_state_clear(*run);
    memory_release(run);
}

KeyTable *set_new(const Type *type) {
    bool is_tuple = type->kind == TYPE_TUPLE;
    size_t count = is_tuple ? type->child_count : 1;
    AUTO(memory) const Type **keys = NEW_ARRAY(const Type *, count);
    for (size_t i = 0; i < count; i++) keys[i] = (is_tuple ? type->children[i] : type)->plain;
    return key_table_new(keys, count);
}

bool set_add(KeyTable *set, const Batch *keys, Error *err) {
    AUTO(selection) Selection present = rows_without_nulls(keys->columns, keys->column_count, keys->rows);
    AUTO(batch) Batch *members = batch_select(keys, present);
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, members->rows);
    return key_table_insert(set, members->columns, members->rows, ids, err);
}

static bool take_members(void *set, const Batch *batch, Error *err) { return set_add(set, batch, err); }

static bool take_value(void *context, const Batch *batch, Error *err) {
    Answer *result = context;
    if (result->value || batch->rows > 1) {
        error_set(err, ERR_INCORRECT_RESULT_OF_SCALAR_SUBQUERY, "a subquery used as a value gave more than one row");
        return WITH_HINT(err, "add LIMIT 1, or use IN");
    }
    result->value = column_flatten(batch->columns[0]);
    return true;
}

static void clear_answer(Keepsake *keepsake) {
    Answer *answer = (Answer *)keepsake;
    key_table_release(&answer->set);
    column_release(&answer->value);
}

static bool run_subquery(const void *subject, const Exec *exec, Keepsake **out, Error *err) {
    const Expr *expr = subject;
    Answer *result = keepsake_new(sizeof *result, clear_answer);
    *out = &result->keepsake;
    const Plan *plan = expr->subquery->plan;
    if (expr->kind == EXPR_IN) {
        result->set = set_new(expr->args[0]->type);
        return plan_drain(plan, exec, (BatchSink){take_members, result->set}, err);
    }
    TRY(plan_drain(plan, exec, (BatchSink){take_value, result}, err));
    if (result->value) return true;
    result->value = column_new_defaults(expr->type, 1);
    return expr->subquery->empty_is_default ||
           FAIL(err, ERR_INCORRECT_RESULT_OF_SCALAR_SUBQUERY, "a subquery gave no row, and its type %s cannot be NULL",
                expr->type->name);
}

static SubqueryResult *result_slot(RunState *run, const Subquery *subquery) {
    LOCK(&run->mutex);
    VEC_EACH (result, &run->subqueries)
        if ((*result)->subquery == subquery) return *result;
    SubqueryResult *result = NEW(SubqueryResult);
    result->subquery = subquery;
    result->mutex = MUTEX_INIT;
    VEC_PUSH(&run->subqueries, result);
    return result;
}

/* Outside a query, *own_run is made to hold the result. */
static bool find_result(const Expr *expr, const Exec *exec, RunState **own_run, const Answer **out, Error *err) {
    Exec inner = *exec;
    if (!inner.run) inner.run = *own_run = run_state_new();
    SubqueryResult *result = result_slot(inner.run, expr->subquery);
    LOCK(&result->mutex);
    if (!result->done)
        result->failed =
            !memo_recall(&inner, expr->subquery->plan, run_subquery, expr, &result->answer, &result->error);
    result->done = true;
    if (result->failed) *err = result->error;
    *out = (const Answer *)result->answer;
    return !result->failed;
}

bool subquery_value(const Expr *expr, const Exec *exec, size_t rows, Column **out, Error *err) {
    AUTO(run_state) RunState *own_run = NULL;
    const Answer *result;
    TRY(find_result(expr, exec, &own_run, &result, err));
    *out = column_new_constant(result->value, 0, rows);
    return true;
}

static bool find_set(const Expr *in, const Exec *exec, RunState **own_run, const KeyTable **out, Error *err) {
    const Answer *result = NULL;
    if (in->subquery) TRY(find_result(in, exec, own_run, &result, err));
    *out = result ? result->set : in->set;
    return true;
}

static Column *test_flat(const Expr *in, const KeyTable *set, const Column *values) {
    size_t rows = values->rows;
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, rows);
    key_table_find(set, values->type->kind == TYPE_TUPLE ? values->children : (Column *const *)&values, rows, ids);
    Column *found = column_new_fixed(in->type, rows);
    uint8_t *restrict flags = found->data, negated = in->negated;
    for (size_t row = 0; row < rows; row++) flags[row] = (ids[row] != KEY_ABSENT) ^ negated;
    if (found->nulls && values->nulls) memcpy(found->nulls, values->nulls, rows);
    return found;
}

bool set_test(const Expr *in, const Exec *exec, const Column *values, Column **out, Error *err) {
    AUTO(run_state) RunState *own_run = NULL;
    const KeyTable *set;
    TRY(find_set(in, exec, &own_run, &set, err));
    bool on_values = values->form == FORM_CONSTANT || (values->values && values->values->rows < values->rows);
    AUTO(column) Column *flat = column_flatten(on_values ? values->values : values);
    AUTO(column) Column *found = test_flat(in, set, flat);
    if (!on_values)
        *out = TAKE(found);
    else if (values->form == FORM_CONSTANT)
        *out = column_new_constant(found, 0, values->rows);
    else
        *out = column_gather(found, values->codes, values->rows);
    return true;
}

bool expr_in_members(const Expr *expr, const Exec *exec, Column **out, Error *err) {
    *out = NULL;
    if (expr->kind != EXPR_IN || expr->negated) return true;
    AUTO(run_state) RunState *own_run = NULL;
    const KeyTable *set;
    TRY(find_set(expr, exec, &own_run, &set, err));
    const Batch *keys = key_table_keys(set);
    const Type *type = expr->args[0]->type;
    if (type->kind != TYPE_TUPLE) {
        *out = column_retype(keys->columns[0], type);
        return true;
    }
    AUTO(batch) Batch *fields = batch_new(keys->column_count, keys->rows);
    for (size_t i = 0; i < keys->column_count; i++)
        fields->columns[i] = column_retype(keys->columns[i], type->children[i]);
    *out = column_new_tuple(type, fields->columns, keys->rows);
    return true;
}
