#include "engine/base/buffer.h"
#include "engine/types/calendar.h"
#include "engine/types/timezone.h"
#include "engine/types/type.h"
#include "tests/unit/unit.h"

#include <glib.h>
#include <time.h>

static const Type *parsed(const char *name) {
    const Type *type;
    Error err;
    ASSERT_OK(type_parse(str_from(name), &type, &err));
    return type;
}

START_TEST(names_read_back_as_the_same_type) {
    static const char *const spellings[][2] = {
        {"int unsigned", "UInt32"},
        {"INT(11) UNSIGNED", "UInt32"},
        {"national character varying(20)", "String"},
        {"Decimal64( 3 )", "Decimal(18, 3)"},
        {"TIMESTAMP", "DateTime"},
        {"DateTime(3,'Asia/Kolkata')", "DateTime64(3, 'Asia/Kolkata')"},
        {"Enum('b'=300,'it''s'=-1)", "Enum16('it\\'s' = -1, 'b' = 300)"},
        {"Nested(a Int8, `b c` DOUBLE PRECISION)", "Array(Tuple(a Int8, `b c` Float64))"},
        {"Tuple(DOUBLE PRECISION, Date)", "Tuple(Float64, Date)"},
        {"Tuple(date Date, text TEXT)", "Tuple(date Date, text String)"},
        {"Map(LowCardinality(String),Array(Nullable(UUID)))", "Map(LowCardinality(String), Array(Nullable(UUID)))"},
        {"AggregateFunction(SUM,UInt8)", "AggregateFunction(sum, UInt8)"},
        {"SimpleAggregateFunction(max,Nullable(Date))", "SimpleAggregateFunction(max, Nullable(Date))"},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        ck_assert_str_eq(parsed(spellings[i][0])->name, spellings[i][1]);
        ck_assert_ptr_eq(parsed(spellings[i][0]), parsed(spellings[i][1]));
    }
}
END_TEST

START_TEST(bad_names_are_refused) {
    const Type *type;
    Error err;
    ASSERT_FAILS(type_parse(STR("Strng"), &type, &err), ERR_UNKNOWN_TYPE);
    ck_assert_str_eq(err.hint, "did you mean 'String'?");
    ASSERT_FAILS(type_parse(STR("Array(Int128)"), &type, &err), ERR_NOT_IMPLEMENTED);
    ck_assert_str_eq(err.message, "the type Int128 is not supported");
    ASSERT_FAILS(type_parse(STR("Nullable(LowCardinality(String))"), &type, &err), ERR_ILLEGAL_TYPE_OF_ARGUMENT);
    ck_assert_str_eq(err.hint, "write LowCardinality(Nullable(String))");

    AUTO(buffer) Buffer deep = {0};
    for (size_t i = 0; i < 100000; i++) buffer_append_text(&deep, "Array(");
    ASSERT_FAILS(type_parse(buffer_str(&deep), &type, &err), ERR_TOO_DEEP_RECURSION);

    Str whole = STR("Tuple(a Map(String, Enum8('x' = 1)), `b` DateTime64(3, 'UTC'), c Decimal(9, 2))");
    for (size_t size = 0; size < whole.size; size++) ck_assert(!type_parse(str_slice(whole, 0, size), &type, &err));
}
END_TEST

START_TEST(the_calendar_agrees_with_the_c_library) {
    size_t wrong = 0;
    for (int32_t days = DATETIME64_MIN_DAYS; days <= DATETIME64_MAX_DAYS; days += days % 7 ? 1 : 3) {
        struct tm expected;
        gmtime_r(&(time_t){(time_t)days * SECONDS_PER_DAY}, &expected);
        CivilDate date = civil_from_days(days);
        wrong += date.year != expected.tm_year + 1900 || date.month != expected.tm_mon + 1 ||
                 date.day != expected.tm_mday || day_of_week(days) % 7 != (unsigned)expected.tm_wday ||
                 days_from_civil(date.year, date.month, date.day) != days ||
                 (civil_from_days(days + 1).day == 1) != (date.day == days_in_month(date.year, date.month));
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

static const char *const zone_names[] = {"America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "Pacific/Apia",
                                         "Europe/London",    "America/Sao_Paulo",   "Etc/GMT+5"};

START_TEST(zones_agree_with_the_c_library) {
    const TimeZone *zone;
    Error err;
    ASSERT_OK(timezone_find(zone_names[_i], &zone, &err));
    g_setenv("TZ", zone_names[_i], true);
    tzset();
    Random random = {_i};
    ZoneCursor there = {.zone = zone}, back = {.zone = zone};
    size_t wrong = 0;
    for (size_t i = 0; i < 20000; i++) {
        int64_t utc = (int64_t)random_below(&random, UINT32_MAX), change = timezone_span(zone, utc).end;
        if (i % 2 && change < UINT32_MAX) utc = change + (int64_t)random_below(&random, 9) * 1800 - 7200 - i % 4 / 2;
        struct tm expected;
        localtime_r(&(time_t){utc}, &expected);
        int64_t local = zone_to_local(&there, utc), earliest = zone_to_utc(&back, local);
        wrong += local != utc + expected.tm_gmtoff || earliest > utc || timezone_to_local(zone, earliest) != local;
    }
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(a_zone_name_is_never_a_path_or_a_rule) {
    static const char *const names[] = {
        "/usr/share/zoneinfo/UTC", "Asia/../UTC", "Asia", "+03:00", "ABC5", "zone.tab", ""};
    const TimeZone *zone;
    Error err;
    for (size_t i = 0; i < COUNT_OF(names); i++) ASSERT_FAILS(timezone_find(names[i], &zone, &err), ERR_BAD_ARGUMENTS);
}
END_TEST

START_TEST(the_system_zone_follows_tz) {
    g_setenv("TZ", ":Asia/Kolkata", true);
    ck_assert_str_eq(timezone_name(timezone_system()), "Asia/Kolkata");
    ck_assert_int_eq(timezone_to_local(timezone_system(), 0), 19800);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, names_read_back_as_the_same_type);
    tcase_add_test(tests, bad_names_are_refused);
    tcase_add_test(tests, the_calendar_agrees_with_the_c_library);
    tcase_add_loop_test(tests, zones_agree_with_the_c_library, 0, COUNT_OF(zone_names));
    tcase_add_test(tests, a_zone_name_is_never_a_path_or_a_rule);
    tcase_add_test(tests, the_system_zone_follows_tz);
}
