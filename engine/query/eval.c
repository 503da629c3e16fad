/* Evaluates expression trees over a batch.
 *
 * Every argument is computed for all rows, which vectorises best. Only if a branch of if, multiIf, and or or fails is
 * it computed again for just the rows that reach it. Equal subtrees are computed once and kept until their last use. */
#include "engine/columns/sort.h"
#include "engine/functions/arrays.h"
#include "engine/query/expr_internal.h"

typedef struct Shared {
    const Expr *expr;
    size_t uses_left;
    Column *value;
} Shared;

typedef struct Frame {
    const Exec *exec;
    const Batch *in;
    const Batch *parameters; /* Of the enclosing lambdas; NULL outside any. */
    bool cautious;           /* Inside a second attempt, so branches are never tried on all rows. */
    Shared *shared;          /* A hash table, or NULL if nothing can be shared. */
    size_t shared_count;
} Frame;

static bool eval(Frame *frame, const Expr *expr, Column **out, Error *err);

static void frame_release(Frame *frame) {
    for (size_t i = 0; i < frame->shared_count; i++)
        if (frame->shared[i].value) column_release(&frame->shared[i].value);
    memory_free(frame->shared);
}

static Shared *find_shared(const Frame *frame, const Expr *expr) {
    size_t mask = frame->shared_count - 1, at = expr->hash & mask;
    while (frame->shared[at].expr && !expr_equal(frame->shared[at].expr, expr)) at = (at + 1) & mask;
    frame->shared[at].expr = expr;
    return &frame->shared[at];
}

static bool is_shareable(const Expr *expr) { return expr->arg_count || expr->kind == EXPR_CALL; }

static void count_uses(Frame *frame, const Expr *expr) {
    if (!is_shareable(expr) || find_shared(frame, expr)->uses_left++) return;
    for (size_t i = expr_has_lambda(expr); i < expr->arg_count; i++) count_uses(frame, expr->args[i]);
}

static void find_common_subtrees(Frame *frame, const Expr *const *exprs, size_t count) {
    size_t nodes = 0;
    for (size_t i = 0; i < count; i++) nodes += exprs[i] && is_shareable(exprs[i]) ? exprs[i]->size : 0;
    if (!nodes || (count == 1 && exprs[0]->depth <= 2 && !(exprs[0]->traits & TRAIT_PER_ROW))) return;
    for (frame->shared_count = 8; frame->shared_count <= nodes + nodes / 4;) frame->shared_count *= 2;
    frame->shared = NEW_ZEROED_ARRAY(Shared, frame->shared_count);
    for (size_t i = 0; i < count; i++)
        if (exprs[i]) count_uses(frame, exprs[i]);
}

static bool eval_alone(Frame start, const Expr *expr, Column **out, Error *err) {
    AUTO(frame) Frame frame = start;
    find_common_subtrees(&frame, &expr, 1);
    return eval(&frame, expr, out, err);
}

/* ---- Evaluating on other rows than the frame's ---- */

/* Rows that repeat become a dictionary: nothing is copied, and a function of it alone runs once per outer row. */
static Column *take_rows(const Column *column, Selection rows) {
    bool repeats = column->form == FORM_FLAT && (rows.count > column->rows || !type_is_fixed_width(column->type));
    return (repeats ? column_coded_by : column_gather)(column, rows.rows, rows.count);
}

static Batch *take_inputs(const Frame *frame, const Expr *expr, Selection rows) {
    Batch *taken = batch_new(frame->in->column_count, rows.count);
    AUTO(memory) bool *used = NEW_ZEROED_ARRAY(bool, taken->column_count);
    expr_mark_inputs(expr, used);
    for (size_t i = 0; i < taken->column_count; i++)
        if (used[i]) taken->columns[i] = take_rows(frame->in->columns[i], rows);
    return taken;
}

/* Those that `expr` reads among the first `count`. */
static Batch *take_parameters(const Frame *frame, const Expr *expr, size_t count, Selection rows) {
    Batch *taken = batch_new(LAMBDA_PARAMETERS_MAX, rows.count);
    for (size_t i = 0; i < count; i++)
        if (expr->free_parameters >> i & 1) taken->columns[i] = take_rows(frame->parameters->columns[i], rows);
    return taken;
}

/* ---- Short circuits ---- */

/* Clears `open` where a condition is decisive: where it is true, or with `when_false`, where it is 0 and not NULL. */
static void close_rows(uint8_t *open, const Column *condition, bool when_false) {
    AUTO(column) Column *flat = column_flatten(condition);
    for (size_t row = 0; row < flat->rows; row++)
        if (!column_is_null(flat, row) && (column_float(flat, row) == 0) == when_false) open[row] = 0;
}

static Selection rows_reaching(const Expr *expr, Column *const *earlier, size_t arg, size_t rows) {
    AUTO(memory) uint8_t *open = memset(NEW_ARRAY(uint8_t, rows), 1, rows);
    bool is_and = expr_is_call(expr, "and"), is_choice = !is_and && !expr_is_call(expr, "or");
    bool is_then = is_choice && arg % 2;
    for (size_t i = 0; i < arg - is_then; i += is_choice ? 2 : 1) close_rows(open, earlier[i], is_and);
    if (!is_then) return selection_of_nonzero(open, rows);
    Selection chosen = selection_where(earlier[arg - 1]);
    size_t kept = 0;
    for (size_t i = 0; i < chosen.count; i++)
        if (open[chosen.rows[i]]) chosen.rows[kept++] = chosen.rows[i];
    return (Selection){chosen.rows, kept};
}

static bool eval_branch(Frame *frame, const Expr *expr, size_t index, Column **args, Error *err) {
    const Expr *branch = expr->args[index];
    size_t rows = frame->in->rows;
    AUTO(selection) Selection reached = rows_reaching(expr, args, index, rows);
    if (reached.count == rows) return frame->cautious && eval(frame, branch, &args[index], err);
    AUTO(batch) Batch *in = take_inputs(frame, branch, reached);
    AUTO(batch) Batch *parameters = take_parameters(frame, branch, LAMBDA_PARAMETERS_MAX, reached);
    AUTO(column) Column *values = NULL;
    TRY(eval_alone((Frame){frame->exec, in, parameters, .cautious = true}, branch, &values, err));
    args[index] = scatter_rows(values, reached, rows);
    return true;
}

static bool eval_argument(Frame *frame, const Expr *expr, size_t index, Column **args, Error *err) {
    const Expr *arg = expr->args[index];
    if (frame->cautious && index && arg->depth > 1 && function_short_circuits(expr->call->def))
        return eval_branch(frame, expr, index, args, err);
    if (eval(frame, arg, &args[index], err)) return true;
    return index && !error_is_environmental(err) && function_short_circuits(expr->call->def) &&
           eval_branch(frame, expr, index, args, err);
}

static bool eval_call(Frame *frame, const Expr *expr, Column **out, Error *err) {
    AUTO(batch) Batch *args = batch_new(expr->arg_count, frame->in->rows);
    for (size_t i = 0; i < expr->arg_count; i++) TRY(eval_argument(frame, expr, i, args->columns, err));
    return call_run(expr, frame->exec, args->columns, args->rows, out, err);
}

/* ---- Lambdas ---- */

bool arrays_check_lengths(const Column *a, const Column *b, const char *user, Error *err) {
    if (a->offsets == b->offsets || !memcmp(a->offsets, b->offsets, (a->rows + 1) * sizeof(uint64_t))) return true;
    size_t row = 0;
    while (column_length(a, row) == column_length(b, row)) row++;
    return FAIL(err, ERR_SIZES_OF_ARRAYS_DONT_MATCH,
                "the arrays of %s must be equally long, but have %zu and %zu items", user, column_length(a, row),
                column_length(b, row));
}

static bool eval_arrays(Frame *frame, const Expr *lambda, Batch *arrays, Error *err) {
    for (size_t i = 0; i < arrays->column_count; i++) {
        AUTO(column) Column *array = NULL;
        TRY(eval(frame, lambda->args[i + 1], &array, err));
        TRY(flatten_admitted(array, &arrays->columns[i], err));
        TRY(arrays_check_lengths(arrays->columns[0], arrays->columns[i], "a lambda", err));
    }
    size_t elements = arrays->columns[0]->children[0]->rows;
    if (elements > UINT32_MAX) return FAIL(err, ERR_TOO_LARGE_ARRAY_SIZE, "a lambda over %zu elements", elements);
    return memory_admit(elements, sizeof(uint64_t), err);
}

static bool eval_lambda(Frame *frame, const Expr *lambda, Column **out, Error *err) {
    AUTO(batch) Batch *arrays = batch_new(lambda->arg_count - 1, frame->in->rows);
    TRY(eval_arrays(frame, lambda, arrays, err));
    const Expr *body = lambda->args[0];
    const Column *first = arrays->columns[0], *elements = first->children[0];
    bool captures = body->traits & TRAIT_INPUT || body->free_parameters & ((1ULL << lambda->input) - 1);
    AUTO(selection) Selection owners = {captures ? array_row_numbers(first) : NULL, elements->rows};
    AUTO(batch) Batch *in = take_inputs(frame, body, owners);
    AUTO(batch) Batch *parameters = take_parameters(frame, body, lambda->input, owners);
    Column **own = parameters->columns + lambda->input;
    if (lambda->unpacks_tuple)
        for (size_t i = 0; i < elements->type->child_count; i++) own[i] = column_retain(elements->children[i]);
    else
        for (size_t i = 0; i < arrays->column_count; i++) own[i] = column_retain(arrays->columns[i]->children[0]);

    AUTO(column) Column *results = NULL;
    TRY(eval_alone((Frame){frame->exec, in, parameters, frame->cautious}, body, &results, err));
    AUTO(column) Column *flat = NULL;
    TRY(flatten_admitted(results, &flat, err));
    AUTO(column) Column *typed = column_retype(flat, lambda->type->children[0]);
    *out = column_new_array(lambda->type, typed, first->offsets, first->rows);
    return true;
}

/* Gives the totals of the `open` rows after their element number `step`. */
static bool fold_step(Frame *frame, const Expr *fold, const Batch *arrays, Selection open, size_t step,
                      const Column *totals, Column **out, Error *err) {
    const Expr *body = fold->args[0];
    AUTO(batch) Batch *in = take_inputs(frame, body, open);
    AUTO(batch) Batch *parameters = take_parameters(frame, body, fold->input, open);
    AUTO(memory) uint32_t *elements = NEW_ARRAY(uint32_t, open.count);
    for (size_t i = 0; i < open.count; i++) elements[i] = (uint32_t)(arrays->columns[0]->offsets[open.rows[i]] + step);
    Column **own = parameters->columns + fold->input;
    own[0] = column_retain(totals);
    for (size_t i = 0; i < arrays->column_count; i++)
        own[i + 1] = column_gather(arrays->columns[i]->children[0], elements, open.count);
    AUTO(column) Column *next = NULL;
    TRY(exec_check(frame->exec, err));
    TRY(eval_alone((Frame){frame->exec, in, parameters, frame->cautious}, body, &next, err));
    return flatten_admitted(next, out, err);
}

/* All rows take one step at a time. In order of falling length, those that are still open form a prefix. */
static bool eval_fold(Frame *frame, const Expr *fold, Column **out, Error *err) {
    size_t rows = frame->in->rows;
    AUTO(batch) Batch *arrays = batch_new(fold->arg_count - 2, rows);
    AUTO(column) Column *first = NULL;
    TRY(eval_arrays(frame, fold, arrays, err) && eval(frame, fold->args[fold->arg_count - 1], &first, err));
    AUTO(column) Column *lengths = column_new_reserved(type_of(TYPE_UINT64), rows);
    for (size_t row = 0; row < rows; row++) column_append_integer(lengths, column_length(arrays->columns[0], row));
    AUTO(selection) Selection open = sort_rows(&(SortKey){lengths, .descending = true}, 1, rows);
    AUTO(column) Column *totals = column_gather(first, open.rows, rows);
    AUTO(column) Column *finished = column_new(fold->type);
    AUTO(memory) uint32_t *places = NEW_ARRAY(uint32_t, rows);
    for (size_t step = 0;; step++) {
        for (; open.count && column_length(arrays->columns[0], open.rows[open.count - 1]) == step; open.count--) {
            places[open.rows[open.count - 1]] = (uint32_t)finished->rows;
            column_append_row(finished, totals, open.count - 1);
        }
        if (!open.count) break;
        AUTO(column) Column *before = column_slice(totals, 0, open.count);
        column_release(&totals);
        TRY(fold_step(frame, fold, arrays, open, step, before, &totals, err));
    }
    *out = column_gather(finished, places, rows);
    return true;
}

/* ---- The tree ---- */

static bool eval_in(Frame *frame, const Expr *expr, Column **out, Error *err) {
    AUTO(column) Column *values = NULL;
    return eval(frame, expr->args[0], &values, err) && set_test(expr, frame->exec, values, out, err);
}

static bool compute(Frame *frame, const Expr *expr, Column **out, Error *err) {
    size_t rows = frame->in->rows;
    if (!rows) {
        *out = column_new(expr->type);
        return true;
    }
    switch (expr->kind) {
    case EXPR_INPUT: *out = column_retype(frame->in->columns[expr->input], expr->type); return true;
    case EXPR_PARAMETER: *out = column_retype(frame->parameters->columns[expr->input], expr->type); return true;
    case EXPR_CONSTANT: *out = column_new_constant(expr->constant, 0, rows); return true;
    case EXPR_CALL: return exec_check(frame->exec, err) && eval_call(frame, expr, out, err);
    case EXPR_IN: return eval_in(frame, expr, out, err);
    case EXPR_LAMBDA: return eval_lambda(frame, expr, out, err);
    case EXPR_FOLD: return eval_fold(frame, expr, out, err);
    case EXPR_SUBQUERY: return subquery_value(expr, frame->exec, rows, out, err);
    default: UNREACHABLE();
    }
}

static bool eval(Frame *frame, const Expr *expr, Column **out, Error *err) {
    if (!frame->shared || !is_shareable(expr)) return compute(frame, expr, out, err);
    Shared *shared = find_shared(frame, expr);
    if (!shared->value) TRY(compute(frame, expr, &shared->value, err));
    *out = shared->uses_left > 1 ? column_retain(shared->value) : TAKE(shared->value);
    shared->uses_left -= shared->uses_left > 0;
    return true;
}

bool expr_eval(const Expr *expr, const Exec *exec, const Batch *in, Column **out, Error *err) {
    return eval_alone((Frame){exec, in}, expr, out, err);
}

bool expr_eval_list(const Expr *const *exprs, size_t count, const Exec *exec, const Batch *in, Batch **out,
                    Error *err) {
    AUTO(frame) Frame frame = {exec, in};
    find_common_subtrees(&frame, exprs, count);
    AUTO(batch) Batch *results = batch_new(count, in->rows);
    for (size_t i = 0; i < count; i++)
        if (exprs[i]) TRY(eval(&frame, exprs[i], &results->columns[i], err));
    *out = TAKE(results);
    return true;
}

bool expr_select(const Expr *condition, const Exec *exec, const Batch *in, Selection *out, Error *err) {
    AUTO(column) Column *truth = NULL;
    TRY(expr_eval(condition, exec, in, &truth, err));
    *out = selection_where(truth);
    return true;
}
