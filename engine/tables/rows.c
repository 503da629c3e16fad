/* From the values that were given to whole rows of a table. */
#include "engine/aggregates/aggregate.h"
#include "engine/functions/cast.h"
#include "engine/tables/patch_rows.h"

bool table_default_values(const Table *table, const Exec *exec, size_t column, const Batch *rows, Column **out,
                          Error *err) {
    const TableColumn *wanted = &table->columns.items[column];
    if (!wanted->default_value) {
        *out = column_new_defaults(wanted->type, rows->rows);
        return true;
    }
    return expr_eval(wanted->default_value, exec, rows, out, err) ||
           WITH_CONTEXT(err, "computing %s", excerpt(str_from(wanted->name)).text);
}

/* An ALIAS is worked out only if a default reads it. */
static bool fill_aliases_for(const Table *table, const Exec *exec, size_t column, Batch *rows, Error *err) {
    if (table->stored.count + (table->key_id != NOT_FOUND) == table->columns.count) return true;
    AUTO(memory) bool *inputs = table_inputs_of(table, table->columns.items[column].default_value);
    for (size_t i = 0; i < table->declared_count; i++) {
        if (!inputs[i] || rows->columns[i]) continue;
        TRY(fill_aliases_for(table, exec, i, rows, err));
        TRY(table_default_values(table, exec, i, rows, &rows->columns[i], err));
    }
    return true;
}

/* The rows that want the default: those flagged as absent, and NULLs that the column cannot hold. */
static Selection rows_without_value(const Column *given, const Type *type, const Column *absent) {
    bool has_lost_nulls = given->type->nullable && !type->nullable;
    if (!has_lost_nulls) return absent ? selection_where(absent) : (Selection){0};
    AUTO(column) Column *flat = column_flatten(given);
    return selection_of_nonzero(flat->nulls, flat->rows);
}

static bool patch_with_defaults(const Table *table, const Exec *exec, size_t column, Selection gaps, Batch *rows,
                                Error *err) {
    TRY(fill_aliases_for(table, exec, column, rows, err));
    AUTO(batch) Batch *gap_rows = batch_select(rows, gaps);
    AUTO(column) Column *defaults = NULL;
    TRY(table_default_values(table, exec, column, gap_rows, &defaults, err));
    AUTO(column) Column *given = rows->columns[column];
    rows->columns[column] = column_patch(given, gaps, defaults);
    return true;
}

static bool fill_declared(const Table *table, const Exec *exec, const TimeZone *zone, size_t column,
                          const Column *given, const Column *absent, Batch *rows, Error *err) {
    const TableColumn *wanted = &table->columns.items[column];
    if (!given)
        return fill_aliases_for(table, exec, column, rows, err) &&
               table_default_values(table, exec, column, rows, &rows->columns[column], err);
    if (given->type == wanted->type)
        rows->columns[column] = column_retain(given);
    else if (!cast_column(given, wanted->type, CAST_STORE, zone, &rows->columns[column], err))
        return WITH_CONTEXT(err, "column %s", excerpt(str_from(wanted->name)).text);
    if (!wanted->default_value) return true;
    AUTO(selection) Selection gaps = rows_without_value(given, wanted->type, absent);
    return !gaps.count || patch_with_defaults(table, exec, column, gaps, rows, err);
}

static bool check_deleted_flags(const Column *flags, Error *err) {
    AUTO(column) Column *flat = column_flatten(flags);
    for (size_t row = 0; row < flat->rows; row++)
        if (column_integer(flat, row) > 1)
            return FAIL(err, ERR_INCORRECT_DATA, "is_deleted must be 0 or 1, not %d", (int)column_integer(flat, row));
    return true;
}

/* sumMap and its kin fail on a tuple whose arrays differ in length. At the commit that would hold up every other row.
 */
static bool check_foldable(const TableColumn *column, const Column *values, Error *err) {
    if (!column->fold || column->type->kind != TYPE_TUPLE) return true;
    AUTO(accumulator) Accumulator trial = {.aggregate = column->fold};
    accumulator_grow(&trial, 1);
    AUTO(column) Column *argument = column_retype(values, column->fold->arguments[0]);
    return accumulator_add(&trial, NULL, &argument, values->rows, err) ||
           WITH_CONTEXT(err, "column %s", excerpt(str_from(column->name)).text);
}

static bool in_same_nested(const TableColumn *a, const TableColumn *b) {
    const char *dot = a->type->kind == TYPE_ARRAY && b->type->kind == TYPE_ARRAY ? strchr(a->name, '.') : NULL;
    return dot && a->stored_name && b->stored_name && !strncmp(a->name, b->name, (size_t)(dot - a->name) + 1);
}

/* The arrays of a Nested have one length in each row. One that was not given takes it from the others. */
static bool align_nested(const Table *table, const Batch *given, size_t column, Batch *rows, Error *err) {
    const TableColumn *columns = table->columns.items;
    if (!table_is_durable(table) || !in_same_nested(&columns[column], &columns[column])) return true;
    size_t first = 0;
    while (first < table->declared_count &&
           !(given->columns[first] && in_same_nested(&columns[column], &columns[first])))
        first++;
    if (first == column || first == table->declared_count) return true;
    AUTO(column) Column *model = column_flatten(rows->columns[first]);
    if (!given->columns[column] && !columns[column].default_value) {
        AUTO(column) Column *elements = column_new(columns[column].type->children[0]);
        column_append_defaults(elements, model->offsets[model->rows]);
        column_release(&rows->columns[column]);
        rows->columns[column] = column_new_array(columns[column].type, elements, model->offsets, model->rows);
        return true;
    }
    AUTO(column) Column *own = column_flatten(rows->columns[column]);
    return !memcmp(own->offsets, model->offsets, (model->rows + 1) * sizeof *own->offsets) ||
           FAIL(err, ERR_SIZES_OF_ARRAYS_DONT_MATCH, "%s and %s belong to one Nested, but differ in length",
                excerpt(str_from(columns[first].name)).text, excerpt(str_from(columns[column].name)).text);
}

bool table_complete_rows(const Table *table, const Exec *exec, const TimeZone *zone, const Batch *given,
                         const Batch *absent, Batch **out, Error *err) {
    AUTO(batch) Batch *rows = batch_new(table->columns.count, given->rows);
    VEC_EACH (i, &table->default_order) {
        if (!table->columns.items[*i].stored_name) continue;
        TRY(fill_declared(table, exec, zone, *i, given->columns[*i], absent ? absent->columns[*i] : NULL, rows, err));
    }
    for (size_t i = 0; i < table->declared_count; i++) TRY(align_nested(table, given, i, rows, err));
    for (size_t i = 0; i < table->columns.count; i++) {
        if (!table->columns.items[i].stored_name)
            column_release(&rows->columns[i]);
        else if (i >= table->declared_count)
            TRY(table_default_values(table, exec, i, rows, &rows->columns[i], err));
    }
    /* A row on which an index fails must be refused now: at the commit it would hold up every other. */
    VEC_EACH (summarised, &table->summarised) {
        AUTO(column) Column *values = NULL;
        if (summarised->is_index) TRY(expr_eval(summarised->expr, exec, rows, &values, err));
    }
    VEC_EACH (i, &table->stored_columns) TRY(check_foldable(&table->columns.items[*i], rows->columns[*i], err));
    if (table->is_deleted != NOT_FOUND) TRY(check_deleted_flags(rows->columns[table->is_deleted], err));
    if (table->merge_patch != NOT_FOUND) TRY(check_patches(table, rows, err));
    *out = TAKE(rows);
    return true;
}
