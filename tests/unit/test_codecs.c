#include "engine/base/bitpack.h"
#include "engine/columns/batch.h"
#include "sinks/parts/column_codec.h"
#include "sinks/parts/page.h"
#include "tests/unit/unit.h"

#include <math.h>

static const char *const type_names[] = {
    "Bool",
    "UInt8",
    "UInt16",
    "UInt32",
    "UInt64",
    "Int8",
    "Int16",
    "Int32",
    "Int64",
    "Float32",
    "Float64",
    "Decimal(38, 4)",
    "UUID",
    "String",
    "LowCardinality(String)",
    "FixedString(5)",
    "Nullable(Int16)",
    "Nullable(UInt64)",
    "Nullable(Float64)",
    "Nullable(UUID)",
    "Nullable(String)",
    "LowCardinality(Nullable(String))",
    "Array(Int32)",
    "Array(Nullable(String))",
    "Array(Array(Float32))",
    "Map(String, Array(UInt8))",
    "Tuple(a Nullable(Int8), b String, c Array(Tuple(UUID, Float64)))",
};

static const Type *type_named(const char *name) {
    Error err;
    const Type *type;
    ASSERT_OK(type_parse(str_from(name), &type, &err));
    return type;
}

/* ---- Made-up columns ---- */

typedef enum Shape { CONSTANT, SPREAD, RISING, RUNS, FEW, OUTLIERS, SAWTOOTH, EXTREMES, SHAPE_COUNT } Shape;

/* An endless list of integers, in a shape that some scheme is meant for. */
typedef struct Series {
    Random *random;
    Shape shape;
    uint64_t base, step, mask, last;
} Series;

static Series new_series(Random *random) {
    Series series = {random, (Shape)random_below(random, SHAPE_COUNT)};
    series.base = random_below(random, 2) ? random_next(random) : random_below(random, 2000) - 1000;
    series.step = random_below(random, 4) ? 1 : 1 + random_below(random, 4000);
    series.mask = bitpack_mask((unsigned)random_below(random, random_below(random, 2) ? 12 : 65));
    return series;
}

static uint64_t series_next(Series *series) {
    static const uint64_t extremes[] = {0, 1, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX, INT32_MAX, UINT32_MAX};
    uint64_t noise = random_next(series->random);
    bool is_rare = random_below(series->random, 50) == 0;
    switch (series->shape) {
    case SPREAD: series->last = noise & series->mask; break;
    case RISING: series->last += noise & series->mask; break;
    case RUNS: series->last = is_rare ? noise & series->mask : series->last; break;
    case FEW: series->last = random_next(&(Random){noise % 11}); break;
    case OUTLIERS: series->last = is_rare ? noise : noise & series->mask; break;
    case SAWTOOTH: series->last = is_rare ? noise : series->last + noise % 7; break;
    case EXTREMES: return extremes[noise % COUNT_OF(extremes)];
    default: break;
    }
    return series->base + series->step * series->last;
}

static void append_float(Column *column, Series *series) {
    static const double odd[] = {NAN, -NAN, INFINITY, -0.0, 5e-324, 1e308, M_PI, 0x1p51, -0x1p51, 0x1p53};
    uint64_t integer = series_next(series);
    if (series->shape == FEW || series->shape == EXTREMES)
        memcpy(column_append_slot(column), &integer, column->type->width);
    else if (series->mask % 3 == 0 && random_below(series->random, 30) == 0)
        column_append_float(column, odd[random_below(series->random, COUNT_OF(odd))]);
    else
        column_append_float(column, (double)(int64_t)integer / pow(10, (double)(series->base % 5)));
}

static void append_string(Column *column, uint64_t seed) {
    size_t bytes = column->type->length ? column->type->length : seed % 23;
    char *room = column_begin_string(column, bytes);
    for (size_t i = 0; i < bytes; i++) room[i] = (char)(seed >> 8 * (i % 8));
    column_end_string(column, bytes);
}

static Column *make_flat(Random *random, const Type *type, size_t rows) {
    Series series = new_series(random), other = new_series(random);
    if (type->layout == LAYOUT_TUPLE) {
        Column *fields[4];
        for (size_t i = 0; i < type->child_count; i++) fields[i] = make_flat(random, type->children[i], rows);
        Column *tuple = column_new_tuple(type, fields, rows);
        for (size_t i = 0; i < type->child_count; i++) column_release(&fields[i]);
        return tuple;
    }
    if (type->layout == LAYOUT_ARRAY) {
        AUTO(memory) uint64_t *offsets = NEW_ZEROED_ARRAY(uint64_t, rows + 1);
        for (size_t row = 0; row < rows; row++) offsets[row + 1] = offsets[row] + series_next(&series) % 4;
        AUTO(column) Column *elements = make_flat(random, type->children[0], offsets[rows]);
        return column_new_array(type, elements, offsets, rows);
    }
    Column *column = column_new(type);
    for (size_t row = 0; row < rows; row++) {
        if (type->layout == LAYOUT_STRING)
            append_string(column, series_next(&series));
        else if (type->layout == LAYOUT_FLOAT)
            append_float(column, &series);
        else
            memcpy(column_append_slot(column), (uint64_t[]){series_next(&series), series_next(&other)}, type->width);
        if (type->nullable) column->nulls[row] = series_next(&other) % 3 == 0;
    }
    return column;
}

static Column *make_column(Random *random, const Type *type, size_t rows) {
    uint64_t form = random_below(random, 6);
    if (form > 2) return make_flat(random, type, rows);
    AUTO(column) Column *values = make_flat(random, type, 1 + random_below(random, form == 1 ? 20 : 2000));
    if (form == 0) return column_new_constant(values, 0, rows);
    Series codes = new_series(random);
    Column *column = column_new_dictionary(values, rows);
    for (size_t row = 0; row < rows; row++) column->codes[row] = (uint32_t)(series_next(&codes) % values->rows);
    return column;
}

static Selection make_selection(Random *random, size_t rows) {
    Selection selection = {NEW_ARRAY(uint32_t, rows), 0};
    uint64_t one_in = UINT64_C(1) << random_below(random, 9);
    for (uint32_t row = 0; row < rows; row++)
        if (random_below(random, one_in) == 0) selection.rows[selection.count++] = row;
    return selection;
}

/* Bit for bit, which SQL's equality is not. */
static bool same_value(const Column *a, size_t i, const Column *b, size_t j) {
    a = column_resolve(a, &i);
    b = column_resolve(b, &j);
    if (column_is_null(a, i) || column_is_null(b, j)) return column_is_null(a, i) == column_is_null(b, j);
    switch (a->type->layout) {
    case LAYOUT_STRING: return str_equal(column_string(a, i), column_string(b, j));
    case LAYOUT_ARRAY:
        TRY(column_length(a, i) == column_length(b, j));
        for (size_t k = 0; k < column_length(a, i); k++)
            TRY(same_value(a->children[0], a->offsets[i] + k, b->children[0], b->offsets[j] + k));
        return true;
    case LAYOUT_TUPLE:
        for (size_t k = 0; k < a->type->child_count; k++) TRY(same_value(a->children[k], i, b->children[k], j));
        return true;
    default: return memcmp(column_slot(a, i), column_slot(b, j), a->type->width) == 0;
    }
}

static Buffer encode_page(const Column *column, int zstd_level) {
    AUTO(page_encoder) PageEncoder encoder = {0};
    Buffer page = {0};
    ck_assert_uint_eq(page_encode(&encoder, &(ZstdPolicy){zstd_level}, column, 0, &page), column->rows);
    return page;
}

static void assert_decodes(Str page, const Column *column, const Selection *rows) {
    Error err;
    AUTO(column) Column *back = NULL;
    ASSERT_OK(page_decode(page, column->type, column->rows, rows, &back, &err));
    size_t wrong = 0;
    ck_assert(back->type == column->type && back->rows == (rows ? rows->count : column->rows));
    for (size_t i = 0; i < back->rows; i++) wrong += !same_value(column, rows ? rows->rows[i] : i, back, i);
    ck_assert_msg(wrong == 0, "%zu of %zu rows of %s differ", wrong, back->rows, column->type->name);
}

START_TEST(every_type_in_every_form_comes_back) {
    Random random = {(uint64_t)_i};
    for (size_t round = 0; round < 8 * COUNT_OF(type_names); round++) {
        size_t rows = 1 + random_below(&random, random_below(&random, 3) ? 1500 : 40);
        AUTO(column) Column *column = make_column(&random, type_named(type_names[round % COUNT_OF(type_names)]), rows);
        AUTO(buffer) Buffer page = encode_page(column, (int)random_below(&random, 2));
        AUTO(selection) Selection some = make_selection(&random, rows);
        assert_decodes(buffer_str(&page), column, NULL);
        assert_decodes(buffer_str(&page), column, &some);
    }
}
END_TEST

/* Checksums keep damage from getting this far, but the decoders do not rely on them. */
START_TEST(malformed_bytes_give_an_error_or_a_whole_column) {
    Random random = {(uint64_t)_i};
    memory_set_limit(16 << 20);
    for (size_t round = 0; round < 40 * COUNT_OF(type_names); round++) {
        const Type *type = type_named(type_names[round % COUNT_OF(type_names)]);
        AUTO(column) Column *column = make_column(&random, type, 100), *back = NULL;
        AUTO(buffer) Buffer page = encode_page(column, round % 7 == 0);
        AUTO(selection) Selection some = make_selection(&random, column->rows);
        size_t victim = random_below(&random, random_below(&random, 2) ? MIN(page.size, 24) : page.size);
        page.data[victim] = (char)(page.data[victim] ^ 1 << random_below(&random, 8));
        Error err;
        const Selection *rows = round % 2 ? &some : NULL;
        if (page_decode(buffer_str(&page), type, column->rows, rows, &back, &err)) {
            AUTO(column) Column *flat = column_flatten(back);
            ck_assert_uint_eq(flat->rows, rows ? rows->count : column->rows);
        } else {
            ck_assert(err.code == ERR_CORRUPTED_DATA || err.code == ERR_MEMORY_LIMIT_EXCEEDED);
        }
    }
}
END_TEST

/* ---- Sizes ---- */

typedef enum Sample { SECONDS, IDS, HOURS, HASHES, SPARSE, RESTARTS, PRICES, COUNTRIES, SAMPLE_COUNT } Sample;

/* What a row should cost in the scheme that suits it, with a little to spare for headers. */
static const double sample_bits[SAMPLE_COUNT] = {[SECONDS] = 0.3, [IDS] = 20.1,     [HOURS] = 7.1,   [HASHES] = 3.2,
                                                 [SPARSE] = 0.7,  [RESTARTS] = 3.6, [PRICES] = 16.3, [COUNTRIES] = 5.2};

static Column *make_sample(Sample sample, Random *random) {
    Column *column = column_new(type_of(sample == PRICES      ? TYPE_FLOAT64
                                        : sample == COUNTRIES ? TYPE_STRING
                                                              : TYPE_INT64));
    for (uint64_t row = 0, total = 0; row < BATCH_ROWS; row++) {
        uint64_t noise = random_next(random);
        switch (sample) {
        case SECONDS: column_append_integer(column, 1900000000 + (total += noise % 40 == 0)); break;
        case IDS: column_append_integer(column, noise % 1000000); break;
        case HOURS: column_append_integer(column, 1900000000000 + noise % 100 * 3600000); break;
        case HASHES: column_append_integer(column, random_next(&(Random){noise % 8})); break;
        case SPARSE: column_append_integer(column, noise % 100 ? 0 : noise >> 40); break;
        case RESTARTS: column_append_integer(column, total = row % 500 ? total + noise % 4 : noise >> 20); break;
        case PRICES: column_append_float(column, row % 1000 ? (double)(noise % 50000) / 100 : NAN); break;
        default: column_append_string(column, (Str){(char[]){'A', (char)('A' + noise % 32)}, 2});
        }
    }
    return column;
}

START_TEST(common_shapes_take_few_bits_without_zstd) {
    AUTO(column) Column *column = make_sample((Sample)_i, &(Random){1});
    AUTO(buffer) Buffer bytes = {0};
    column_encode(column, &bytes);
    ck_assert_double_le((double)bytes.size * 8 / BATCH_ROWS, sample_bits[_i]);
}
END_TEST

START_TEST(a_dictionary_loses_its_unused_and_repeated_values) {
    AUTO(column) Column *values = column_new(type_of(TYPE_STRING)), *back = NULL;
    const char *const words[] = {"unused", "a", "b", "a"};
    for (size_t i = 0; i < COUNT_OF(words); i++) column_append_string(values, str_from(words[i]));
    AUTO(column) Column *column = column_new_dictionary(values, 30);
    for (uint32_t row = 0; row < column->rows; row++) column->codes[row] = 1 + row % 3;
    AUTO(buffer) Buffer page = encode_page(column, 0);
    Error err;
    ASSERT_OK(page_decode(buffer_str(&page), column->type, column->rows, NULL, &back, &err));
    ck_assert(back->form == FORM_DICTIONARY && back->values->rows == 2);
}
END_TEST

START_TEST(zstd_is_kept_where_it_pays_and_rested_where_it_does_not) {
    AUTO(column) Column *urls = column_new(type_of(TYPE_STRING)), *ids = make_sample(IDS, &(Random){1});
    for (size_t row = 0; row < 1000; row++) {
        AUTO(buffer) Buffer url = {0};
        buffer_printf(&url, "https://example.com/catalogue/item/%zu", row);
        column_append_string(urls, buffer_str(&url));
    }
    AUTO(buffer) Buffer page = encode_page(urls, 0);
    ck_assert_uint_lt(page.size, urls->offsets[urls->rows] / 5);

    AUTO(page_encoder) PageEncoder encoder = {0};
    ZstdPolicy policy = {0};
    size_t attempts = 0;
    for (size_t granule = 0; granule < 100; granule++) {
        attempts += policy.pages_to_skip == 0;
        page_encode(&encoder, &policy, ids, 0, &page);
    }
    ck_assert_uint_le(attempts, 5);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_type_in_every_form_comes_back, 0, 24);
    tcase_add_loop_test(tests, malformed_bytes_give_an_error_or_a_whole_column, 0, 8);
    tcase_add_loop_test(tests, common_shapes_take_few_bits_without_zstd, 0, SAMPLE_COUNT);
    tcase_add_test(tests, a_dictionary_loses_its_unused_and_repeated_values);
    tcase_add_test(tests, zstd_is_kept_where_it_pays_and_rested_where_it_does_not);
}
