#include "engine/types/parse.h"
#include "engine/types/print.h"
#include "engine/types/scan.h"
#include "engine/types/timezone.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

static Column *column_of(const char *type_name) {
    const Type *type;
    Error err;
    ASSERT_OK(type_parse(str_from(type_name), &type, &err));
    return column_new(type);
}

/* An expectation that starts with "!" is a refusal, and the rest is some of its message. */
static const struct {
    const char *type, *text, *expected;
} inputs[] = {
    {"UInt8", "3.0", "3"},
    {"UInt16", "3e2", "300"},
    {"Int8", "-1280e-1", "-128"},
    {"UInt8", "TRUE", "1"},
    {"UInt64", "1.8446744073709551615e19", "18446744073709551615"},
    {"UInt64", "0e999999999999", "0"},
    {"UInt8", "3.7", "!it has a fraction"},
    {"UInt8", "256", "!out of range"},
    {"UInt8", "-1", "!out of range"},
    {"UInt64", "18446744073709551616", "!out of range"},
    {"Int64", "1e999999999999", "!out of range"},
    {"Int32", "", "!cannot read '' as Int32"},
    {"Bool", "fAlSe", "false"},
    {"Bool", "1.0", "true"},
    {"Bool", "2", "!cannot read '2' as Bool"},
    {"Float32", "1e39", "!out of range"},
    {"Float64", "+1.5E3", "1500"},
    {"Decimal(4, 2)", "-12.349", "-12.34"},
    {"Decimal(4, 2)", "100", "!out of range"},
    {"DateTime", "2024-03-04T05:06:07.9Z", "2024-03-04 05:06:07"},
    {"DateTime", "2024-03-04 05:06:07+05:30", "2024-03-03 23:36:07"},
    {"DateTime", "20240304T050607-0100", "2024-03-04 06:06:07"},
    {"DateTime", "2024-03-04", "2024-03-04 00:00:00"},
    {"DateTime", "Mon, 04 Mar 2024 05:06:07 GMT", "2024-03-04 05:06:07"},
    {"DateTime", "1700000000999", "2023-11-14 22:13:20"},
    {"DateTime", "1.7e9", "2023-11-14 22:13:20"},
    {"DateTime", "5", "1970-01-01 00:00:05"},
    {"DateTime", "99999999999", "!out of range"},
    {"DateTime", "100000000000", "1973-03-03 09:46:40"},
    {"DateTime", "-1", "!out of range"},
    {"DateTime", "1969-12-31 23:59:59", "!out of range"},
    {"DateTime", "03/04/2024", "!ambiguous"},
    {"DateTime", "24-03-04", "!ambiguous"},
    {"DateTime", "2023-02-29 00:00:00", "!no such date"},
    {"DateTime", "2024-03-04 24:00:01", "!no such date"},
    {"DateTime", "05:06:07", "!cannot read"},
    {"DateTime", "2024-03-04 05:06:07 EST", "!cannot read"},
    {"DateTime('Asia/Tokyo')", "2024-03-04T05:06:07Z", "2024-03-04 14:06:07"},
    {"DateTime64(3)", "1700000000123456789", "2023-11-14 22:13:20.123"},
    {"DateTime64(6)", "1700000000123.5", "2023-11-14 22:13:20.123500"},
    {"DateTime64(1)", "-0.25", "1969-12-31 23:59:59.7"},
    {"DateTime64(9)", "2300-01-01", "!out of range"},
    {"Date", "65535", "2149-06-06"},
    {"Date", "1700000000", "2023-11-14"},
    {"Date", "20240304", "2024-03-04"},
    {"Date", "2024-03-04T23:00:00-05:00", "2024-03-05"},
    {"Date", "2150-01-01", "!out of range"},
    {"Date32", "1899-12-31", "!out of range"},
    {"FixedString(2)", "abc", "!too long"},
    {"Enum('on' = 1)", "1", "on"},
    {"IPv4", "1.2.3.256", "!cannot read"},
    {"Map(String, Tuple(Int8, Array(Nullable(Date))))", "{ 'a\\'' : (1.0, [null, 1]) }",
     "{'a\\'':(1,[NULL,'1970-01-02'])}"},
    {"Array(Tuple(Int8, Int8))", "[(1, 2), (3, 400)]", "!out of range"},
};

START_TEST(input_is_converted_or_refused_and_never_guessed) {
    AUTO(column) Column *column = column_of(inputs[_i].type);
    Error err;
    if (inputs[_i].expected[0] == '!') {
        ck_assert(!parse_value(column, str_from(inputs[_i].text), PARSE_INPUT, timezone_utc(), &err));
        ck_assert_msg(strstr(err.message, inputs[_i].expected + 1), "the message is: %s", err.message);
        for (const Column *part = column; part; part = part->children ? part->children[0] : NULL)
            ck_assert_uint_eq(part->rows, 0);
        return;
    }
    ASSERT_OK(parse_value(column, str_from(inputs[_i].text), PARSE_INPUT, timezone_utc(), &err));
    AUTO(buffer) Buffer text = {0};
    print_value(&text, column, 0, timezone_utc());
    ck_assert_str_eq(buffer_text(&text), inputs[_i].expected);
}
END_TEST

static char *write_digits(char *out, Random *random, size_t most) {
    for (size_t left = 1 + random_below(random, most); left; left--) *out++ = (char)('0' + random_below(random, 10));
    return out;
}

START_TEST(scanned_numbers_agree_with_the_c_library) {
    Random random = {_i};
    size_t wrong = 0, floats_taken = 0;
    for (size_t i = 0; i < 50000; i++) {
        char text[2 * SCAN_READ_BYTES] = {0}, *end = write_digits(text, &random, 26);
        errno = 0;
        uint64_t expected = strtoull(text, NULL, 10), value;
        const char *stop = scan_unsigned(text, &value);
        wrong += stop ? errno || stop != end || value != expected : end - text <= SCAN_DIGITS_MAX;

        end = write_digits(text, &random, 12);
        *end = '.';
        *(end = write_digits(end + 1, &random, 12)) = ',';
        double real;
        floats_taken += (stop = scan_float(text, &real)) != NULL;
        wrong += stop && (stop != end || real != strtod(text, NULL));
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_gt(floats_taken, 25000);
}
END_TEST

START_TEST(a_scanned_time_is_one_that_would_be_written_so) {
    Random random = {_i};
    size_t wrong = 0;
    for (size_t i = 0; i < 50000; i++) {
        time_t seconds = (time_t)random_below(&random, 1ULL << 37);
        struct tm parts;
        char text[SCAN_READ_BYTES] = {0}, written[SPELL_MAX_BYTES];
        int64_t local;
        wrong += !strftime(text, sizeof text, "%F %T", gmtime_r(&seconds, &parts)) || !scan_datetime(text, &local) ||
                 local != seconds;
        text[random_below(&random, SCAN_DATETIME_BYTES)] = (char)(i % 2 ? '0' + i % 20 / 2 : random_next(&random));
        if (!scan_datetime(text, &local) || text[SCAN_DATE_BYTES] == 'T') continue;
        spell_datetime(written, local);
        wrong += memcmp(written, text, SCAN_DATETIME_BYTES) != 0;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(written_numbers_read_back) {
    Random random = {_i};
    size_t wrong = 0;
    for (size_t i = 0; i < 20000; i++) {
        char text[SPELL_MAX_BYTES + 1];
        uint64_t bits = random_next(&random) >> random_below(&random, 64);
        *spell_unsigned(text, bits) = '\0';
        wrong += strtoull(text, NULL, 10) != bits || (bits && text[0] == '0');
        double real = ldexp((double)bits, (int)random_below(&random, 190) - 130);
        *spell_double(text, -real) = '\0';
        wrong += strtod(text, NULL) != -real;
        *spell_float(text, (float)real) = '\0';
        wrong += strtof(text, NULL) != (float)real;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(damaged_text_adds_one_row_or_none) {
    Random random = {_i};
    AUTO(column) Column *column = column_of(inputs[_i].type);
    size_t wrong = 0;
    for (size_t i = 0; i < 2000; i++) {
        Str donor = str_from(inputs[random_below(&random, COUNT_OF(inputs))].text), own = str_from(inputs[_i].text);
        size_t head = random_below(&random, own.size + 1), tail = random_below(&random, donor.size + 1);
        AUTO(memory) char *text = memory_alloc(head + tail + !(head + tail)); /* Unpadded, for the sanitizer. */
        memcpy(mempcpy(text, own.data, head), donor.data + donor.size - tail, tail);
        size_t rows = column->rows;
        Error err;
        rows +=
            parse_value(column, (Str){text, head + tail}, i % (PARSE_INPUT + 1), timezone_utc(), i % 2 ? &err : NULL);
        wrong += column->rows != rows;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, input_is_converted_or_refused_and_never_guessed, 0, COUNT_OF(inputs));
    tcase_add_loop_test(tests, damaged_text_adds_one_row_or_none, 0, COUNT_OF(inputs));
    tcase_add_loop_test(tests, scanned_numbers_agree_with_the_c_library, 0, 2);
    tcase_add_loop_test(tests, a_scanned_time_is_one_that_would_be_written_so, 0, 2);
    tcase_add_loop_test(tests, written_numbers_read_back, 0, 2);
}
