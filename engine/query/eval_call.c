/* Runs one kernel, sparing it constants, dictionaries and NULLs. */
#include "engine/query/expr_internal.h"

enum { INLINE_ARGS = 6 };

/* Arguments that own their columns. */
typedef struct Args {
    Arg *items;
    size_t count;
    Arg few[INLINE_ARGS];
} Args;

static void args_init(Args *args, size_t count) {
    args->count = count;
    args->items = count <= INLINE_ARGS ? args->few : NEW_ZEROED_ARRAY(Arg, count);
}

static void args_release(Args *args) {
    for (size_t i = 0; i < args->count; i++) column_release((Column **)&args->items[i].column);
    if (args->items != args->few) memory_free(args->items);
}

static void arg_replace(Arg *arg, Column *owned) {
    column_release((Column **)&arg->column);
    arg->column = owned;
}

/* What the values themselves take, whatever room was reserved for them. */
static size_t used_bytes(const Column *flat) {
    size_t bytes = flat->rows * (flat->offsets ? sizeof(uint64_t) : flat->type->width);
    if (flat->type->layout == LAYOUT_STRING) bytes += flat->offsets[flat->rows];
    for (size_t i = 0; i < flat->type->child_count; i++) bytes += used_bytes(flat->children[i]);
    return bytes;
}

/* Whether the rows of a dictionary could take far more than its average value suggests. */
KERNEL bool may_be_uneven(const Column *values) {
    enum { SHORT_STRING_BYTES = 64 };
    if (values->type->layout != LAYOUT_STRING) return true;
    uint64_t length_bits = 0;
    for (size_t row = 0; row < values->rows; row++) length_bits |= column_length(values, row);
    return length_bits >= SHORT_STRING_BYTES;
}

bool flatten_admitted(const Column *column, Column **out, Error *err) {
    if (column->form != FORM_FLAT && column->values->rows) {
        const Column *values = column->values;
        size_t count = column->rows, item_bytes = used_bytes(values) / values->rows;
        if (column->form == FORM_DICTIONARY && values->offsets && values->offsets[values->rows] &&
            (values->rows > column->rows || may_be_uneven(values))) {
            count = 0;
            for (size_t row = 0; row < column->rows; row++) count += column_length(values, column->codes[row]);
            item_bytes = used_bytes(values) / values->offsets[values->rows];
        }
        TRY(memory_admit(count, item_bytes, err));
    }
    *out = column_flatten(column);
    return true;
}

Column *scatter_rows(const Column *values, Selection selected, size_t rows) {
    AUTO(column) Column *choices = column_new_reserved(values->type, selected.count + 1);
    column_append_defaults(choices, 1);
    column_append_range(choices, values, 0, selected.count);
    AUTO(memory) uint32_t *places = NEW_ZEROED_ARRAY(uint32_t, rows);
    for (size_t i = 0; i < selected.count; i++) places[selected.rows[i]] = (uint32_t)i + 1;
    return column_gather(choices, places, rows);
}

KERNEL void add_flags(uint8_t *restrict flags, const uint8_t *restrict more, size_t rows) {
    for (size_t row = 0; row < rows; row++) flags[row] |= more[row];
}

static Selection selection_of_zero(const uint8_t *flags, size_t rows) {
    AUTO(memory) uint8_t *inverse = NEW_ARRAY(uint8_t, rows);
    for (size_t row = 0; row < rows; row++) inverse[row] = !flags[row];
    return selection_of_nonzero(inverse, rows);
}

Selection rows_without_nulls(Column *const *columns, size_t count, size_t rows) {
    AUTO(memory) uint8_t *nulls = NEW_ZEROED_ARRAY(uint8_t, rows);
    for (size_t i = 0; i < count; i++) {
        if (!columns[i]->type->nullable) continue;
        AUTO(column) Column *flat = column_flatten(columns[i]);
        add_flags(nulls, flat->nulls, rows);
    }
    return selection_of_zero(nulls, rows);
}

/* 1 where any argument is NULL, or NULL if no argument can be. */
static uint8_t *null_rows(const Args *args, size_t rows) {
    uint8_t *nulls = NULL;
    for (size_t i = 0; i < args->count; i++) {
        const uint8_t *own = args->items[i].column->nulls;
        if (!own) continue;
        if (!nulls) nulls = NEW_ZEROED_ARRAY(uint8_t, rows);
        if (!arg_is_constant(args->items[i]))
            add_flags(nulls, own, rows);
        else if (own[0])
            memset(nulls, 1, rows);
    }
    return nulls;
}

/* For after a failure, which `err` still holds if there is nothing to leave out. */
static bool retry_without_nulls(const Call *call, const Exec *exec, Args *args, const uint8_t *nulls, size_t rows,
                                Column **out, Error *err) {
    if (!nulls || error_is_environmental(err)) return false;
    AUTO(selection) Selection present = selection_of_zero(nulls, rows);
    if (present.count == rows) return false;
    if (!present.count) {
        *out = column_new_defaults(call->result, rows);
        return true;
    }
    for (Arg *arg = args->items; arg < args->items + args->count; arg++)
        if (!arg_is_constant(*arg)) arg_replace(arg, column_gather(arg->column, present.rows, present.count));
    AUTO(column) Column *values = NULL;
    TRY(call->run(call, exec, args->items, present.count, &values, err));
    *out = scatter_rows(values, present, rows);
    return true;
}

static bool run_on_flat(const Expr *expr, const Exec *exec, Args *args, size_t rows, Column **out, Error *err) {
    const Call *call = expr->call;
    AUTO(memory) uint8_t *nulls = call->def->flags & FUNCTION_SEES_NULLS ? NULL : null_rows(args, rows);
    for (size_t i = 0; i < args->count; i++) {
        const Column *column = args->items[i].column;
        if (column->type != call->arg_types[i]) arg_replace(&args->items[i], column_retype(column, call->arg_types[i]));
    }
    AUTO(column) Column *result = NULL;
    if (!call->run(call, exec, args->items, rows, &result, err)) {
        result = NULL;
        TRY(retry_without_nulls(call, exec, args, nulls, rows, &result, err));
    }
    AUTO(column) Column *with_nulls = nulls && expr->type->nullable ? column_add_nulls(result, nulls) : NULL;
    *out = column_retype(with_nulls ? with_nulls : result, expr->type);
    return true;
}

/* With `on_values`, a dictionary stands for its values and not for its rows. */
static bool run_on_columns(const Expr *expr, const Exec *exec, Column *const *columns, bool on_values, size_t rows,
                           Column **out, Error *err) {
    AUTO(args) Args args = {0};
    args_init(&args, expr->arg_count);
    bool keeps_codes = expr->call->takes_codes && !on_values && !expr->type->nullable;
    for (size_t i = 0; i < args.count; i++) {
        bool is_constant = columns[i]->form == FORM_CONSTANT;
        if (keeps_codes && columns[i]->form == FORM_DICTIONARY) args.items[i].codes = columns[i]->codes;
        args.items[i].mask = is_constant ? 0 : SIZE_MAX;
        TRY(flatten_admitted(is_constant || on_values || args.items[i].codes ? columns[i]->values : columns[i],
                             (Column **)&args.items[i].column, err));
    }
    return run_on_flat(expr, exec, &args, rows, out, err);
}

Column *column_coded_by(const Column *values, const uint32_t *codes, size_t rows) {
    Column *coded = column_new_dictionary(values, rows);
    if (rows) memcpy(coded->codes, codes, rows * sizeof *codes);
    return coded;
}

/* Conditions are wanted flat, and are no larger so. */
static Column *recode(const Column *values, const Column *dictionary) {
    if (values->form != FORM_FLAT || values->type->width == 1)
        return column_gather(values, dictionary->codes, dictionary->rows);
    return column_coded_by(values, dictionary->codes, dictionary->rows);
}

bool call_run(const Expr *expr, const Exec *exec, Column *const *args, size_t rows, Column **out, Error *err) {
    const Column *varying = NULL;
    size_t varying_count = 0;
    for (size_t i = 0; i < expr->arg_count; i++) {
        if (args[i]->form == FORM_CONSTANT) continue;
        varying = args[i];
        varying_count++;
    }
    bool per_row = expr->call->def->flags & FUNCTION_PER_ROW;
    AUTO(column) Column *values = NULL;
    if (!per_row && !varying) {
        TRY(run_on_columns(expr, exec, args, true, 1, &values, err));
        *out = column_new_constant(values, 0, rows);
        return true;
    }
    if (!per_row && varying_count == 1 && varying->form == FORM_DICTIONARY && varying->values->rows < rows) {
        if (run_on_columns(expr, exec, args, true, varying->values->rows, &values, err)) {
            *out = recode(values, varying);
            return true;
        }
        if (error_is_environmental(err)) return false;
    }
    return run_on_columns(expr, exec, args, false, rows, out, err);
}
