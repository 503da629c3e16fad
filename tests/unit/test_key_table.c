#include "engine/base/hash.h"
#include "engine/columns/compare.h"
#include "engine/columns/key_table.h"
#include "tests/unit/unit.h"

enum { KEYS_MAX = 3, BATCHES = 6 };

static const Type *random_type(Random *random) {
    static const char *const names[] = {"UInt8",           "Int16",           "DateTime", "Int64",  "UUID",
                                        "Float32",         "Nullable(UInt8)", "Float64",  "String", "Nullable(String)",
                                        "Nullable(Int32)", "Array(Int8)"};
    const Type *type;
    Error err;
    ASSERT_OK(type_parse(str_from(names[random_below(random, COUNT_OF(names))]), &type, &err));
    return type;
}

static void append_value(Column *column, int64_t value) {
    if (column->type->nullable && value % 5 == 0) {
        column_append_defaults(column, 1);
    } else if (column->type->layout == LAYOUT_STRING) {
        column_append_string(column, (Str){(const char *)&value, (size_t)value % sizeof value});
    } else if (column->type->layout == LAYOUT_ARRAY) {
        for (int64_t i = 0; i < value % 3; i++) append_value(column->children[0], value);
        column_end_nested(column);
    } else if (type_is_float(column->type)) {
        column_append_float(column, (double)value);
    } else {
        memcpy(column_append_slot(column), &(Int128){value}, column->type->width);
    }
}

/* Few or many values, close together or far apart, around zero or above it, in any form. */
static Column *random_column(Random *random, const Type *type, size_t rows) {
    ColumnForm form = (ColumnForm[]){FORM_FLAT, FORM_FLAT, FORM_DICTIONARY, FORM_CONSTANT}[random_below(random, 4)];
    uint64_t spread = (uint64_t[]){1, 4, 40, 600}[random_below(random, 4)];
    int64_t step = random_below(random, 2) ? 1 : 3600, shift = random_below(random, 2) ? 0 : -2;
    AUTO(column) Column *values = column_new(type);
    for (size_t i = 0, count = form == FORM_FLAT ? rows : spread; i < count; i++)
        append_value(values, ((int64_t)random_below(random, spread) + shift) * step);
    if (form != FORM_DICTIONARY) return form == FORM_FLAT ? TAKE(values) : column_new_constant(values, 0, rows);
    Column *coded = column_new_dictionary(values, rows);
    for (size_t row = 0; row < rows; row++) coded->codes[row] = (uint32_t)random_below(random, spread);
    return coded;
}

static bool rows_equal(const Batch *a, size_t a_row, const Batch *b, size_t b_row) {
    for (size_t i = 0; i < a->column_count; i++)
        if (column_compare(a->columns[i], a_row, b->columns[i], b_row)) return false;
    return true;
}

static uint32_t search(const Batch *known, const Batch *batch, size_t row) {
    for (uint32_t id = 0; id < known->rows; id++)
        if (rows_equal(known, id, batch, row)) return id;
    return KEY_ABSENT;
}

static void check_batch(KeyTable *table, Batch *known, const Batch *batch) {
    AUTO(memory) uint32_t *found = NEW_ARRAY(uint32_t, batch->rows);
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, batch->rows);
    Error err;
    key_table_find(table, batch->columns, batch->rows, found);
    ASSERT_OK(key_table_insert(table, batch->columns, batch->rows, ids, &err));
    size_t known_before = known->rows, wrong = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        uint32_t id = search(known, batch, row);
        if (id == KEY_ABSENT) {
            for (size_t i = 0; i < known->column_count; i++)
                column_append_row(known->columns[i], batch->columns[i], row);
            id = (uint32_t)known->rows++;
        }
        wrong += ids[row] != id || found[row] != (id < known_before ? id : KEY_ABSENT) ||
                 !rows_equal(key_table_keys(table), id, batch, row);
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(key_table_count(table), known->rows);
}

START_TEST(numbers_keys_as_a_linear_search_does) {
    Random random = {(uint64_t)_i};
    size_t key_count = 1 + random_below(&random, KEYS_MAX);
    const Type *types[KEYS_MAX];
    AUTO(batch) Batch *known = batch_new(key_count, 0);
    for (size_t i = 0; i < key_count; i++) known->columns[i] = column_new(types[i] = random_type(&random));
    AUTO(key_table) KeyTable *table = key_table_new(types, key_count);
    for (size_t round = 0; round < BATCHES; round++) {
        AUTO(batch) Batch *batch = batch_new(key_count, (size_t[]){0, 5, 100, 300}[random_below(&random, 4)]);
        for (size_t i = 0; i < key_count; i++) batch->columns[i] = random_column(&random, types[i], batch->rows);
        check_batch(table, known, batch);
    }
}
END_TEST

START_TEST(keeps_its_numbers_while_it_grows) {
    enum { ROWS = 200000 };
    const Type *type = type_of(TYPE_UINT64);
    AUTO(column) Column *keys = column_new(type);
    for (uint64_t i = 0; i < ROWS; i++) column_append_integer(keys, i % (ROWS / 2) << 40);
    AUTO(key_table) KeyTable *table = key_table_new(&type, 1);
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, ROWS);
    Error err;
    ASSERT_OK(key_table_insert(table, &keys, ROWS, ids, &err));
    size_t wrong = 0;
    for (size_t i = 0; i < ROWS; i++) wrong += ids[i] != i % (ROWS / 2);
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

/* Identifiers that rise, then fall, then leap, then fill the gap. */
START_TEST(keeps_its_numbers_as_the_range_changes) {
    enum { ROWS = 1000, FIRST = 50000 };
    const Type *type = type_of(TYPE_UINT32);
    AUTO(key_table) KeyTable *table = key_table_new(&type, 1);
    AUTO(memory) uint32_t *ids = NEW_ARRAY(uint32_t, ROWS);
    Error err;
    size_t wrong = 0;
    for (uint64_t round = 0; round < 100; round++) {
        uint64_t start = round < 4 ? FIRST + round * ROWS : round < 8 ? FIRST - round * ROWS : 500000 - round * ROWS;
        AUTO(column) Column *keys = column_new(type);
        for (uint64_t i = 0; i < ROWS; i++) column_append_integer(keys, i ? start + i : FIRST);
        ASSERT_OK(key_table_insert(table, &keys, ROWS, ids, &err));
        for (size_t i = 0; i < ROWS; i++) wrong += ids[i] != (i ? round * (ROWS - 1) + i : 0);
        AUTO(column) Column *early = column_slice(key_table_keys(table)->columns[0], 1, ROWS - 1);
        key_table_find(table, &early, early->rows, ids);
        for (size_t i = 0; i < early->rows; i++) wrong += ids[i] != i + 1;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(null_does_not_match_the_value_under_it) {
    const Type *type = type_of(TYPE_INT32);
    AUTO(column) Column *zero = column_new_defaults(type, 1);
    AUTO(column) Column *null = column_new_defaults(type_nullable(type), 1);
    AUTO(key_table) KeyTable *table = key_table_new(&type, 1);
    AUTO(memory) uint32_t *id = NEW_ARRAY(uint32_t, 1);
    Error err;
    ASSERT_OK(key_table_insert(table, &zero, 1, id, &err));
    key_table_find(table, &null, 1, id);
    ck_assert_uint_eq(*id, KEY_ABSENT);
}
END_TEST

static Batch *pairs_of(const uint64_t (*pairs)[2], size_t rows) {
    Batch *batch = batch_new(2, rows);
    for (size_t i = 0; i < 2; i++) {
        batch->columns[i] = column_new(type_of(TYPE_UINT64));
        for (size_t row = 0; row < rows; row++) column_append_integer(batch->columns[i], pairs[row][i]);
    }
    return batch;
}

START_TEST(tells_apart_keys_with_one_hash) {
    uint64_t twin = hash_integer(hash_combine(0, 1)) - hash_integer(hash_combine(0, 2));
    const uint64_t pairs[][2] = {{7, 7}, {1, 0}, {2, twin}, {8, 8}, {1, 0}, {2, twin}};
    AUTO(batch) Batch *all = pairs_of(pairs, COUNT_OF(pairs));
    uint64_t hashes[COUNT_OF(pairs)] = {0};
    for (size_t i = 0; i < 2; i++) column_hash(all->columns[i], hashes);
    ck_assert_uint_eq(hashes[1], hashes[2]);

    AUTO(key_table) KeyTable *table = key_table_new((const Type *[]){type_of(TYPE_UINT64), type_of(TYPE_UINT64)}, 2);
    AUTO(batch) Batch *known = pairs_of(pairs, 0);
    AUTO(batch) Batch *first = pairs_of(pairs, (size_t)_i);
    check_batch(table, known, first);
    check_batch(table, known, all);
    check_batch(table, known, all);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, numbers_keys_as_a_linear_search_does, 0, 300);
    tcase_add_test(tests, keeps_its_numbers_while_it_grows);
    tcase_add_test(tests, keeps_its_numbers_as_the_range_changes);
    tcase_add_loop_test(tests, tells_apart_keys_with_one_hash, 0, 4);
    tcase_add_test(tests, null_does_not_match_the_value_under_it);
}
