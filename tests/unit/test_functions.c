/* Every function's documented example, and the arithmetic beneath the kernels against plain division. */
#include "daemon/host.h"
#include "engine/functions/divider.h"
#include "engine/functions/time_series.h"
#include "engine/session.h"
#include "tests/unit/unit.h"

#include <stdio.h>

static bool collect(void *output, Str bytes, Error *err) {
    buffer_append_str(output, bytes);
    return true;
}

static bool example_holds(Session *session, const FunctionDef *def) {
    ck_assert_msg(def->doc, "%s lacks a description", def->name);
    if (str_starts_with(str_from(def->name), STR("dict")) || !strcmp(def->name, "segmentExplain"))
        return true; /* These need a dictionary or a table, and have SQL tests. */
    ck_assert_msg(def->example.expression, "%s lacks an example", def->name);
    AUTO(buffer) Buffer query = {0};
    AUTO(buffer) Buffer output = {0};
    buffer_printf(&query, "SELECT %s", def->example.expression);
    Request request = {
        .script = buffer_str(&query), .default_format = "TabSeparated", .context = &output, .write = collect};
    Error err;
    bool succeeded = session_run(session, &request, &err);
    if (output.size) output.size--; /* The line's end. */
    if (succeeded && (!def->example.result || str_equal(buffer_str(&output), str_from(def->example.result))))
        return true;
    (void)fprintf(stderr, "%s gave %s\n", def->example.expression,
                  succeeded ? buffer_text(&output) : error_text(&err).text);
    return false;
}

START_TEST(examples_give_their_results) {
    Error err;
    AUTO(host) Host *host = NULL;
    ASSERT_OK(host_open(&(HostOptions){.threads = 1, .zone = timezone_utc(), .is_local = true}, &host, &err));
    AUTO(session) Session *session = session_new(host_engine(host));
    size_t wrong = 0;
    for (size_t i = 0; function_at(i); i++) wrong += !example_holds(session, function_at(i));
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

/* Small and large numbers are equally likely. */
static uint64_t random_of_any_size(Random *random) {
    uint64_t bits = random_next(random);
    return bits >> random_below(random, 64);
}

START_TEST(dividers_match_division) {
    Random random = {_i};
    for (size_t round = 0; round < 10000; round++) {
        uint64_t divisor = random_of_any_size(&random), value = round % 8 ? random_of_any_size(&random) : UINT64_MAX;
        if (!(uint32_t)divisor) continue;
        bool is_right =
            divide64(value, divider_for(divisor, 64)) == value / divisor &&
            divide32((uint32_t)value, divider_for((uint32_t)divisor, 32)) == (uint32_t)value / (uint32_t)divisor;
        if (!is_right) ck_abort_msg("wrong quotient in round %zu", round);
    }
}
END_TEST

START_TEST(strips_of_times_match_single_rows) {
    static const char *const zones[] = {"UTC", "America/New_York", "Australia/Lord_Howe", "Pacific/Apia"};
    Random random = {_i};
    Error err;
    Clock clock = {.type = type_datetime64(3, NULL)};
    ASSERT_OK(timezone_find(zones[_i % COUNT_OF(zones)], &clock.zone, &err));
    int64_t ticks[STRIP_ROWS], first = (int64_t)random_below(&random, UINT64_C(1) << 42) - (INT64_C(1) << 41);
    uint64_t spread = UINT64_C(1) << (20 + random_below(&random, 23));
    for (size_t i = 0; i < STRIP_ROWS; i++) ticks[i] = first + (int64_t)random_below(&random, spread);
    Series days;
    series_load_days(&days, &clock, ticks, STRIP_ROWS);
    for (size_t i = 0; i < STRIP_ROWS; i++) {
        int64_t day = floor_divide(timezone_to_local(clock.zone, floor_divide(ticks[i], 1000)), SECONDS_PER_DAY);
        if (days.values[i] != day || day < days.least || day > days.greatest) ck_abort_msg("wrong day in row %zu", i);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, examples_give_their_results);
    tcase_add_loop_test(tests, dividers_match_division, 0, 8);
    tcase_add_loop_test(tests, strips_of_times_match_single_rows, 0, 64);
}
