/* ORDER BY ... WITH FILL. Each run of rows that agree in the earlier keys is filled on its own, key by key. */
#include "engine/columns/compare.h"
#include "engine/query/operator.h"

#include <math.h>

enum { FILLED_ROWS_MAX = 100000000 };

typedef struct Edges {
    FillValue from, to;
} Edges;

typedef struct Filler {
    const Plan *plan;
    const Exec *exec;
    Batch *input;          /* Flat, with a row of defaults at the end. */
    Batch *current;        /* One row: the keys of the rows being made. */
    Batch *keys;           /* The result's keys. */
    VEC(uint32_t) sources; /* The input row behind each result row. */
    Edges *edges;          /* For each key. */
} Filler;

static void filler_release(Filler *filler) {
    batch_release(&filler->input);
    batch_release(&filler->current);
    batch_release(&filler->keys);
    vec_release(&filler->sources);
    memory_free(filler->edges);
}

FillValue fill_value_of(const Column *flat, size_t row) {
    if (type_is_float(flat->type)) return (FillValue){.real = column_float(flat, row)};
    return (FillValue){.integer = column_wide_integer(flat, row)};
}

static bool evaluate(const Filler *filler, const Expr *expr, const Batch *row, FillValue *out, Error *err) {
    AUTO(column) Column *result = NULL;
    TRY(expr_eval(expr, filler->exec, row, &result, err));
    AUTO(column) Column *flat = column_flatten(result);
    *out = fill_value_of(flat, 0);
    return true;
}

static void store_value(Column *column, FillValue value) {
    column_truncate(column, 0);
    if (type_is_float(column->type))
        column_append_float(column, value.real);
    else
        memcpy(column_append_slot(column), &value.integer, column->type->width);
}

static bool is_full(const Filler *filler) { return filler->sources.count >= filler->plan->limit.count; }

static bool emit_row(Filler *filler, size_t source, Error *err) {
    for (size_t i = 0; i < filler->keys->column_count; i++)
        column_append_row(filler->keys->columns[i], filler->current->columns[i], 0);
    VEC_PUSH(&filler->sources, (uint32_t)source);
    if (filler->sources.count > FILLED_ROWS_MAX + filler->input->rows)
        return FAIL(err, ERR_INVALID_WITH_FILL_EXPRESSION, "WITH FILL would add more than %d rows", FILLED_ROWS_MAX);
    return filler->sources.count % BATCH_ROWS || exec_check(filler->exec, err);
}

/* Walks the values of one key, from FROM or from the first row. */
typedef struct Cursor {
    const OrderKey *key;
    Column *value;
    FillValue at;
    bool started, ended;
} Cursor;

static bool is_before(const Cursor *cursor, FillValue a, FillValue b) {
    if (cursor->key->descending) return type_is_float(cursor->value->type) ? a.real > b.real : a.integer > b.integer;
    return type_is_float(cursor->value->type) ? a.real < b.real : a.integer < b.integer;
}

static bool advance(Filler *filler, Cursor *cursor, Error *err) {
    const Fill *fill = cursor->key->fill;
    FillValue next = cursor->at;
    if (fill->advance) {
        store_value(cursor->value, cursor->at);
        AUTO(batch) Batch *in = batch_new(1, 1);
        in->columns[0] = column_retain(cursor->value);
        TRY(evaluate(filler, fill->advance, in, &next, err));
    } else if (type_is_float(cursor->value->type)) {
        next.real += fill->step.real;
    } else if (__builtin_add_overflow(next.integer, fill->step.integer, &next.integer)) {
        next = cursor->at;
    }
    cursor->ended = !is_before(cursor, cursor->at, next);
    cursor->at = next;
    return true;
}

static bool fill_level(Filler *filler, size_t level, size_t begin, size_t end, Error *err);

/* Makes the rows for the values before `bound`, if there is one, and before TO. */
static bool fill_gap(Filler *filler, size_t level, Cursor *cursor, const FillValue *bound, Error *err) {
    const Fill *fill = cursor->key->fill;
    if (!cursor->started || (!bound && !fill->to)) return true;
    while (!cursor->ended && !is_full(filler) && (!bound || is_before(cursor, cursor->at, *bound)) &&
           (!fill->to || is_before(cursor, cursor->at, filler->edges[level].to))) {
        store_value(cursor->value, cursor->at);
        TRY(fill_level(filler, level + 1, 0, 0, err));
        TRY(advance(filler, cursor, err));
    }
    return true;
}

static bool fill_before_row(Filler *filler, size_t level, Cursor *cursor, size_t row, Error *err) {
    const Column *column = filler->input->columns[cursor->key->column];
    FillValue value = fill_value_of(column, row);
    if (column_is_null(column, row) || (type_is_float(column->type) && !isfinite(value.real))) {
        bool is_last = column_is_null(column, row) || isnan(value.real) ? !cursor->key->nulls_first
                                                                        : (value.real > 0) != cursor->key->descending;
        return !is_last || fill_gap(filler, level, cursor, NULL, err);
    }
    if (!cursor->started) cursor->at = value;
    cursor->started = true;
    TRY(fill_gap(filler, level, cursor, &value, err));
    return is_before(cursor, value, cursor->at) || advance(filler, cursor, err);
}

/* Makes the rows for input rows `begin` to `end`. With none, an earlier key has a new value, which gets at least one.
 */
static bool fill_level(Filler *filler, size_t level, size_t begin, size_t end, Error *err) {
    const Order *order = &filler->plan->order;
    if (level == order->count) {
        for (size_t row = begin; row < end; row++) TRY(emit_row(filler, row, err));
        return begin < end || emit_row(filler, filler->input->rows - 1, err);
    }
    const OrderKey *key = &order->items[level];
    const Fill *fill = key->fill;
    const Column *column = filler->input->columns[key->column];
    Cursor cursor = {key, filler->current->columns[level], filler->edges[level].from, fill && fill->from};
    size_t rows_before = filler->sources.count;
    for (size_t row = begin, run_end; row < end && !is_full(filler); row = run_end) {
        for (run_end = row + 1; run_end < end && !column_compare(column, row, column, run_end);) run_end++;
        if (fill) TRY(fill_before_row(filler, level, &cursor, row, err));
        column_truncate(cursor.value, 0);
        column_append_row(cursor.value, column, row);
        TRY(fill_level(filler, level + 1, row, run_end, err));
    }
    if (fill) TRY(fill_gap(filler, level, &cursor, NULL, err));
    if (filler->sources.count > rows_before || !level || is_full(filler)) return true;
    column_truncate(cursor.value, 0);
    column_append_defaults(cursor.value, 1);
    if (cursor.started) store_value(cursor.value, filler->edges[level].from);
    return fill_level(filler, level + 1, 0, 0, err);
}

static Batch *flatten_with_defaults(const Batch *batch) {
    Batch *flat = batch_new(batch->column_count, batch->rows + 1);
    for (size_t i = 0; i < batch->column_count; i++) {
        if (!batch->columns[i]) continue;
        flat->columns[i] = column_new_reserved(batch->columns[i]->type, flat->rows);
        column_append_range(flat->columns[i], batch->columns[i], 0, batch->rows);
        column_append_defaults(flat->columns[i], 1);
    }
    return flat;
}

bool open_fill(const Plan *plan, const Exec *exec, Scan **out, Error *err) {
    AUTO(batch) Batch *sorted = NULL;
    TRY(plan_collect(plan_input(plan), exec, &sorted, err));
    size_t key_count = plan->order.count;
    AUTO(filler) Filler filler = {plan, exec, flatten_with_defaults(sorted), batch_new(key_count, 1),
                                  batch_new(key_count, 0)};
    filler.edges = NEW_ZEROED_ARRAY(Edges, key_count);
    for (size_t i = 0; i < key_count; i++) {
        const Fill *fill = plan->order.items[i].fill;
        if (fill && fill->from) TRY(evaluate(&filler, fill->from, &(Batch){.rows = 1}, &filler.edges[i].from, err));
        if (fill && fill->to) TRY(evaluate(&filler, fill->to, &(Batch){.rows = 1}, &filler.edges[i].to, err));
        const Type *type = plan->schema.items[plan->order.items[i].column].type;
        filler.current->columns[i] = column_new(type);
        filler.keys->columns[i] = column_new(type);
    }
    TRY(fill_level(&filler, 0, 0, sorted->rows, err));
    AUTO(batch) Batch *result = batch_gather(filler.input, filler.sources.items, filler.sources.count);
    for (size_t i = 0; i < key_count; i++) {
        Column **column = &result->columns[plan->order.items[i].column];
        column_release(column);
        *column = TAKE(filler.keys->columns[i]);
    }
    *out = scan_of_rows(result, (Selection){0});
    return true;
}
