/* Window functions. The input is sorted by partition and order, and each function is computed for all of it at once. */
#include "engine/columns/compare.h"
#include "engine/query/operator.h"

#include <math.h>

static void ranges_release(Ranges *ranges) {
    memory_free(ranges->begin);
    memory_free(ranges->end);
}

static Ranges ranges_new(size_t rows) { return (Ranges){NEW_ARRAY(uint32_t, rows), NEW_ARRAY(uint32_t, rows)}; }

typedef struct Window {
    size_t rows;
    const SortKey *last_key;
    Ranges partitions, peers; /* Peers are equal in the order too. */
} Window;

/* Adds the rows at which some keys change to `starts`, and gives the runs between all of those. */
static Ranges find_runs(Column *const *keys, size_t key_count, size_t rows, uint8_t *starts) {
    for (size_t i = 0; i < key_count; i++) column_mark_changes(keys[i], starts);
    Ranges runs = ranges_new(rows);
    for (uint32_t row = 0, begin = 0; row < rows; row++) runs.begin[row] = begin = starts[row] ? row : begin;
    for (uint32_t row = (uint32_t)rows, end = row; row-- > 0; end = starts[row] ? row : end) runs.end[row] = end;
    return runs;
}

/* ---- Frames ---- */

TEMPLATE bool is_ordinary(const Column *column, size_t row) {
    return !column_is_null(column, row) && !(type_is_float(column->type) && isnan(column_float(column, row)));
}

/* Compares `other` with the place that lies `distance` after `row` in the key's order. */
TEMPLATE int compare_at_distance(const SortKey *key, size_t other, size_t row, Int128 distance) {
    const Column *column = key->column;
    if (!is_ordinary(column, other) || !is_ordinary(column, row)) return sort_compare(key, other, key, row, 1);
    int direction = key->descending ? -1 : 1;
    if (type_is_float(column->type)) {
        double value = column_float(column, other), place = column_float(column, row) + (double)(distance * direction);
        return ((value > place) - (value < place)) * direction;
    }
    Int128 gap = column->type->width < sizeof(int64_t)
                     ? (column_integer(column, other) - column_integer(column, row)) * direction
                     : (column_wide_integer(column, other) - column_wide_integer(column, row)) * direction;
    return (gap > distance) - (gap < distance);
}

static void find_bounds(const Window *window, const WindowCall *call, bool is_end, uint32_t *bounds) {
    FrameBound bound = is_end ? call->end : call->start;
    Int128 distance = bound.kind == AST_BOUND_PRECEDING ? -(Int128)bound.offset : (Int128)bound.offset;
    for (size_t row = 0, at = 0; row < window->rows; row++) {
        size_t first = window->partitions.begin[row], last = window->partitions.end[row];
        if (bound.kind == AST_BOUND_UNBOUNDED_PRECEDING) {
            at = first;
        } else if (bound.kind == AST_BOUND_UNBOUNDED_FOLLOWING) {
            at = last;
        } else if (!call->by_range) {
            at = (size_t)MIN(MAX((Int128)row + distance + is_end, (Int128)first), (Int128)last);
        } else if (bound.kind == AST_BOUND_CURRENT_ROW) {
            at = is_end ? window->peers.end[row] : window->peers.begin[row];
        } else {
            at = MAX(at, first);
            while (at < last && compare_at_distance(window->last_key, at, row, distance) < is_end) at++;
        }
        bounds[row] = (uint32_t)at;
    }
}

static Ranges find_frames(const Window *window, const WindowCall *call) {
    Ranges frames = ranges_new(window->rows);
    find_bounds(window, call, false, frames.begin);
    find_bounds(window, call, true, frames.end);
    for (size_t row = 0; row < window->rows; row++) frames.end[row] = MAX(frames.begin[row], frames.end[row]);
    return frames;
}

/* ---- Functions ---- */

static uint64_t tile_of(uint64_t index, uint64_t size, uint64_t tiles) {
    uint64_t small = size / tiles, in_large_tiles = size % tiles * (small + 1);
    return 1 + (index < in_large_tiles ? index / (small + 1) : size % tiles + (index - in_large_tiles) / small);
}

static Column *rank_rows(const Window *window, const Expr *expr) {
    Column *ranks = column_new_fixed(expr->type, window->rows);
    uint64_t *whole = ranks->data;
    double *real = ranks->data;
    for (size_t row = 0; row < window->rows; row++) {
        size_t first = window->partitions.begin[row], size = window->partitions.end[row] - first;
        size_t before = window->peers.begin[row] - first;
        switch (expr->window->kind) {
        case WINDOW_ROW_NUMBER: whole[row] = row - first + 1; break;
        case WINDOW_RANK: whole[row] = before + 1; break;
        case WINDOW_DENSE_RANK: whole[row] = before ? whole[first + before - 1] + 1 : 1; break;
        case WINDOW_PERCENT_RANK: real[row] = before ? (double)before / (double)(size - 1) : 0; break;
        case WINDOW_CUME_DIST: real[row] = (double)(window->peers.end[row] - first) / (double)size; break;
        default: whole[row] = tile_of(row - first, size, (uint64_t)column_integer(expr->args[0]->constant, 0));
        }
    }
    return ranks;
}

/* lag, lead and nth_value. The arguments are the value, the offset and the default. */
static bool pick_rows(const Expr *expr, Column *const *args, Ranges frames, size_t rows, Column **out, Error *err) {
    WindowKind kind = expr->window->kind;
    bool offset_varies = args[1]->form != FORM_CONSTANT;
    AUTO(column) Column *offsets = column_flatten(offset_varies ? args[1] : args[1]->values);
    AUTO(column) Column *choices = column_concat((Column *[]){args[0], args[2]}, 2);
    AUTO(memory) uint32_t *picks = NEW_ARRAY(uint32_t, rows);
    Int128 offset = 0;
    for (size_t row = 0; row < rows; row++) {
        if (offset_varies || !row) offset = column_wide_integer(offsets, row);
        if (offset < (kind == WINDOW_NTH_VALUE))
            return FAIL(err, ERR_BAD_ARGUMENTS, "the offset of %s must be at least %d", expr->window->name,
                        kind == WINDOW_NTH_VALUE);
        Int128 pick = kind == WINDOW_NTH_VALUE ? frames.begin[row] + offset - 1
                                               : (Int128)row + (kind == WINDOW_LAG ? -offset : offset);
        picks[row] = (uint32_t)(pick >= frames.begin[row] && pick < frames.end[row] ? (size_t)pick : rows + row);
    }
    *out = column_gather(choices, picks, rows);
    return true;
}

static bool compute_call(const Window *window, const Expr *expr, const Exec *exec, const Batch *sorted, Column **out,
                         Error *err) {
    const WindowCall *call = expr->window;
    if (call->kind >= WINDOW_ROW_NUMBER && call->kind <= WINDOW_NTILE) {
        *out = rank_rows(window, expr);
        return true;
    }
    AUTO(batch) Batch *args = NULL;
    TRY(expr_eval_list(expr->args, call->arg_count, exec, sorted, &args, err));
    AUTO(ranges) Ranges frames = find_frames(window, call);
    if (call->aggregate) return aggregate_frames(call->aggregate, exec, args->columns, frames, window->rows, out, err);
    return pick_rows(expr, args->columns, frames, window->rows, out, err);
}

/* Gives the input and its keys in the window's order. */
static bool sort_input(const Plan *plan, const Exec *exec, Batch **sorted, Batch **sorted_keys, Error *err) {
    const Expr *first = plan->exprs.items[0];
    const Order *order = &first->window->order;
    AUTO(batch) Batch *input = NULL;
    TRY(plan_collect(plan_input(plan), exec, &input, err));
    AUTO(batch) Batch *values = NULL;
    TRY(expr_eval_list(first->args + first->window->arg_count, order->count, exec, input, &values, err));
    AUTO(memory) SortKey *keys = sort_keys_of(order, values);
    AUTO(selection) Selection rows = sort_rows(keys, order->count, input->rows);
    AUTO(memory) bool *used_columns = memcpy(NEW_ARRAY(bool, input->column_count), plan->needed, input->column_count);
    VEC_EACH (call, &plan->exprs)
        for (size_t i = 0; i < (*call)->window->arg_count; i++) expr_mark_inputs((*call)->args[i], used_columns);
    AUTO(batch) Batch *used = select_needed(input, used_columns, (Selection){.count = input->rows});
    *sorted = batch_gather(used, rows.rows, rows.count);
    *sorted_keys = batch_gather(values, rows.rows, rows.count);
    return exec_check(exec, err);
}

bool open_window(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    AUTO(batch) Batch *sorted = NULL;
    AUTO(batch) Batch *key_values = NULL;
    TRY(sort_input(plan, exec, &sorted, &key_values, err));
    const WindowCall *first = plan->exprs.items[0]->window;
    size_t rows = sorted->rows, key_count = first->order.count;
    AUTO(memory) uint8_t *starts = NEW_ZEROED_ARRAY(uint8_t, rows);
    size_t split = first->partition_count;
    AUTO(ranges) Ranges partitions = find_runs(key_values->columns, split, rows, starts);
    AUTO(ranges) Ranges peers = find_runs(key_values->columns + split, key_count - split, rows, starts);
    AUTO(memory) SortKey *keys = sort_keys_of(&first->order, key_values);
    AUTO(column) Column *last_values = key_count > split ? column_flatten(keys[key_count - 1].column) : NULL;
    if (last_values) keys[key_count - 1].column = last_values;
    Window window = {rows, last_values ? &keys[key_count - 1] : NULL, partitions, peers};
    AUTO(batch) Batch *result = batch_new(plan->schema.count, rows);
    for (size_t i = 0; rows && i < result->column_count; i++) {
        if (!plan->needed[i]) continue;
        if (i < sorted->column_count)
            result->columns[i] = column_retain(sorted->columns[i]);
        else
            TRY(compute_call(&window, plan->exprs.items[i - sorted->column_count], exec, sorted, &result->columns[i],
                             err));
    }
    *out = scan_of_rows(result, (Selection){0});
    return true;
}
