/* Moving and sorting columns of every layout and form, against plain loops over single values. */
#include "engine/columns/batch.h"
#include "engine/columns/compare.h"
#include "engine/columns/sort.h"
#include "tests/unit/unit.h"

#include <math.h>

static const char *const type_names[] = {
    "UInt8",
    "Int16",
    "Int32",
    "UInt64",
    "Int64",
    "Float32",
    "Float64",
    "Decimal(38, 2)",
    "UUID",
    "String",
    "Nullable(Int8)",
    "Nullable(String)",
    "Nullable(Float64)",
    "Array(Int16)",
    "Array(String)",
    "Tuple(UInt8, Nullable(String))",
    "Array(Tuple(Int8, Array(UInt8)))",
};

static const Type *random_type(Random *random) {
    const Type *type;
    Error err;
    ASSERT_OK(type_parse(str_from(type_names[random_below(random, COUNT_OF(type_names))]), &type, &err));
    return type;
}

/* `spread` is how many bits of a value vary. */
static void append_random(Column *column, Random *random, unsigned spread) {
    const Type *type = column->type;
    uint64_t bits = (uint64_t)((int64_t)random_next(random) >> (64 - spread));
    if (type->nullable && !random_below(random, 5)) {
        column_append_defaults(column, 1);
    } else if (type->layout == LAYOUT_FLOAT) {
        const double odd[] = {NAN, INFINITY, -INFINITY, -0.0};
        column_append_float(column, random_below(random, 8) ? (double)(int64_t)bits / 4 : odd[random_below(random, 4)]);
    } else if (type->layout == LAYOUT_STRING) {
        char text[40] = "a prefix that many share";
        size_t size = random_below(random, sizeof text);
        text[random_below(random, sizeof text)] = (char)bits;
        column_append_string(column, (Str){text, size});
    } else if (type->child_count) {
        for (size_t count = type->layout == LAYOUT_ARRAY ? random_below(random, 20) : 1; count--;)
            for (size_t i = 0; i < type->child_count; i++) append_random(column->children[i], random, 2);
        column_end_nested(column);
    } else {
        uint64_t words[] = {bits, random_below(random, 3) - 1};
        memcpy(column_append_slot(column), words, type->width);
    }
}

static Column *random_column(Random *random, const Type *type, size_t rows) {
    unsigned spread = 1 + (unsigned)random_below(random, 64), form = (unsigned)random_below(random, 8);
    AUTO(column) Column *values = column_new(type);
    for (size_t count = form < 3 ? 1 + random_below(random, 40) : rows; count--;) append_random(values, random, spread);
    if (form >= 3) return TAKE(values);
    if (form == 0) return column_new_constant(values, 0, rows);
    Column *coded = column_new_dictionary(values, rows);
    for (size_t row = 0; row < rows; row++) coded->codes[row] = (uint32_t)random_below(random, values->rows);
    return coded;
}

static size_t random_rows(Random *random) { return 1 + random_below(random, random_below(random, 2) ? 50 : 3000); }

START_TEST(sorting_is_stable_and_agrees_with_comparing) {
    Random random = {_i};
    size_t rows = random_rows(&random), key_count = 1 + random_below(&random, 3);
    AUTO(batch) Batch *batch = batch_new(key_count, rows);
    SortKey keys[3];
    for (size_t i = 0; i < key_count; i++) {
        batch->columns[i] = random_column(&random, random_type(&random), rows);
        keys[i] = (SortKey){batch->columns[i], random_below(&random, 2), random_below(&random, 2)};
    }
    AUTO(selection) Selection order = sort_rows(keys, key_count, rows);
    size_t misplaced = 0;
    for (size_t i = 1; i < rows; i++) {
        int comparison = sort_compare(keys, order.rows[i - 1], keys, order.rows[i], key_count);
        misplaced += comparison > 0 || (comparison == 0 && order.rows[i - 1] >= order.rows[i]);
    }
    ck_assert_uint_eq(misplaced, 0);
}
END_TEST

START_TEST(gathered_and_joined_columns_keep_their_values_and_hashes) {
    Random random = {_i};
    const Type *type = random_type(&random);
    AUTO(column) Column *first = random_column(&random, type, random_rows(&random));
    AUTO(column) Column *second = random_column(&random, type, random_rows(&random));
    AUTO(column) Column *joined = column_concat((Column *[]){first, second}, 2);
    AUTO(selection) Selection picks = {NEW_ARRAY(uint32_t, joined->rows), joined->rows};
    for (size_t i = 0; i < picks.count; i++) picks.rows[i] = (uint32_t)random_below(&random, joined->rows);
    AUTO(column) Column *gathered = column_gather(joined, picks.rows, picks.count);
    AUTO(column) Column *flat = column_flatten(gathered);

    AUTO(memory) uint64_t *hashes = NEW_ZEROED_ARRAY(uint64_t, joined->rows);
    AUTO(memory) uint64_t *flat_hashes = NEW_ZEROED_ARRAY(uint64_t, joined->rows);
    column_hash(first, hashes);
    column_hash(second, hashes + first->rows);
    column_hash(flat, flat_hashes);
    size_t wrong = 0, least, greatest;
    column_extremes(gathered, &least, &greatest);
    for (size_t i = 0; i < picks.count; i++) {
        size_t row = picks.rows[i];
        wrong += row < first->rows ? column_compare(flat, i, first, row) != 0
                                   : column_compare(flat, i, second, row - first->rows) != 0;
        wrong += flat_hashes[i] != hashes[row];
        wrong += column_compare(flat, i, flat, least) < 0 || column_compare(flat, i, flat, greatest) > 0;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(a_condition_selects_the_rows_that_are_neither_zero_nor_null) {
    Random random = {_i};
    const Type *types[] = {type_of(TYPE_UINT8), type_nullable(type_of(TYPE_INT8)), type_of(TYPE_FLOAT64)};
    AUTO(column) Column *condition = random_column(&random, types[_i % 3], random_rows(&random));
    AUTO(column) Column *flat = column_flatten(condition);
    AUTO(selection) Selection selected = selection_where(condition);
    size_t count = 0, wrong = 0;
    for (size_t row = 0; row < flat->rows; row++)
        if (!column_is_null(flat, row) && column_float(flat, row) != 0)
            wrong += count >= selected.count || selected.rows[count++] != row;
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(count, selected.count);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, sorting_is_stable_and_agrees_with_comparing, 0, 300);
    tcase_add_loop_test(tests, gathered_and_joined_columns_keep_their_values_and_hashes, 0, 150);
    tcase_add_loop_test(tests, a_condition_selects_the_rows_that_are_neither_zero_nor_null, 0, 30);
}
