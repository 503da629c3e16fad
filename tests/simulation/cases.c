/* The whole engine under faults. SIMULATION_SEEDS and SIMULATION_FIRST_SEED choose other histories than the usual. */
#include "tests/simulation/history.h"
#include "tests/simulation/model.h"
#include "tests/simulation/world.h"

#include <errno.h>
#include <stdlib.h>

enum { USUAL_SEEDS = 300, SEEDS_TO_CATCH_A_BUG = 40 };

START_TEST(a_history_keeps_every_guarantee) {
    Error err;
    ASSERT_OK(history_run((uint64_t)_i, SKIP_NO_SYNCS, &err));
}
END_TEST

START_TEST(a_missing_sync_is_caught) {
    Error err;
    uint64_t seed = 0;
    while (seed < SEEDS_TO_CATCH_A_BUG && history_run(seed, (SkippedSyncs)_i, &err)) seed++;
    ck_assert_uint_lt(seed, SEEDS_TO_CATCH_A_BUG);
    ASSERT_OK(history_run(seed, SKIP_NO_SYNCS, &err));
}
END_TEST

/* ---- Faults that chance would seldom arrange ---- */

#define SOURCE "CREATE TABLE source (key UInt32, version UInt32, value Int64) ENGINE = Kafka('b', 't', 'g', 'CSV');"

static void start(World *world, const char *sql) {
    Error err;
    ASSERT_OK(world_start(world, &err) && world_run(world, sql, NULL, &err));
}

static DeliveryOutcome deliver(World *world, int64_t rows, Error *err) {
    int64_t begin = world_offset(world);
    return world_deliver(world, (EventRange){begin, begin + rows, 1, STR("?"), STR("")}, err);
}

static void assert_answer(World *world, const char *query, const char *expected) {
    Error err;
    AUTO(buffer) Buffer answer = {0};
    ASSERT_OK(world_run(world, query, &answer, &err));
    ck_assert_str_eq(buffer_text(&answer), expected);
}

START_TEST(a_commit_goes_through_at_the_memory_limit) {
    Error err;
    AUTO(world) World world = world_new(1);
    start(&world, SOURCE "CREATE MATERIALIZED VIEW v ENGINE = AggregatingMergeTree ORDER BY key AS"
                         "  SELECT key, uniqExactState(toString(value)) AS seen FROM source GROUP BY key");
    ASSERT_OK(deliver(&world, 500, &err) == DELIVERY_DONE && deliver(&world, 500, &err) == DELIVERY_DONE);
    memory_hog_arm(1, true);
    ASSERT_FAILS(deliver(&world, 1, &err) == DELIVERY_DONE, ERR_MEMORY_LIMIT_EXCEEDED);
    ASSERT_OK(engine_commit(world.engine, &err));
}
END_TEST

START_TEST(a_query_meets_the_memory_limit_before_ingestion) {
    enum { LIMIT_BYTES = 64 << 20 };
    Error err;
    AUTO(world) World world = world_new(1);
    start(&world, model_pipeline);
    memory_set_limit(LIMIT_BYTES);
    AUTO(memory) __attribute__((unused)) void *taken = memory_alloc(LIMIT_BYTES / 8 * 7);
    ASSERT_FAILS(world_run(&world, "SELECT count() FROM log", NULL, &err), ERR_MEMORY_LIMIT_EXCEEDED);
    ASSERT_OK(deliver(&world, 100, &err) == DELIVERY_DONE);
}
END_TEST

START_TEST(a_row_too_large_ever_to_fit_is_set_aside_however_full_memory_is) {
    enum { LIMIT_BYTES = 64 << 20 };
    Error err;
    AUTO(world) World world = world_new(1);
    start(&world, SOURCE "CREATE MATERIALIZED VIEW v ENGINE = MergeTree ORDER BY () AS"
                         "  SELECT arraySum(range(50000000 + value)) AS total FROM source");
    memory_set_limit(LIMIT_BYTES);
    AUTO(memory) __attribute__((unused)) void *taken = memory_alloc(LIMIT_BYTES / 3 * 2);
    ASSERT_OK(deliver(&world, 2, &err) == DELIVERY_DONE);
    assert_answer(&world, "SELECT count() FROM system.dead_letter_queue", "2\n");
}
END_TEST

START_TEST(an_abandoned_change_frees_the_state_that_it_spoiled) {
    Error err;
    AUTO(world) World world = world_new(1);
    start(&world,
          "CREATE TABLE t (n UInt64) ENGINE = MergeTree ORDER BY n; INSERT INTO t SELECT * FROM numbers(300000)");
    size_t before = memory_used_bytes();
    ASSERT_OK(
        world_run(&world, "CREATE MATERIALIZED VIEW v REFRESH CONTINUOUSLY AS SELECT uniqExact(n) FROM t", NULL, &err));
    size_t state_bytes = memory_used_bytes() - before;
    faulty_files_conditions(world.files)->is_full = true;
    ASSERT_FAILS(world_run(&world, "INSERT INTO t VALUES (1)", NULL, &err), ERR_NOT_ENOUGH_SPACE);
    ck_assert_uint_lt(memory_used_bytes(), before + state_bytes / 2);
}
END_TEST

START_TEST(a_message_is_kept_once_however_many_of_its_rows_fail) {
    AUTO(buffer) Buffer message = {0};
    for (size_t i = 0; i < 200; i++) buffer_printf(&message, "1,1,1%94s\n", "");
    Error err;
    AUTO(world) World world = world_new(1);
    start(&world, SOURCE "CREATE MATERIALIZED VIEW v ENGINE = MergeTree ORDER BY () AS"
                         "  SELECT intDiv(1, value - value) AS n FROM source");
    ASSERT_OK(world_deliver(&world, (EventRange){0, 400, 200, buffer_str(&message), STR("")}, &err) == DELIVERY_DONE);
    assert_answer(&world,
                  "SELECT count(), countIf(length(raw_message) = 20000), countIf(length(raw_message) = 100),"
                  "  countIf(kafka_key != '') FROM system.dead_letter_queue",
                  "400\t0\t400\t2\n");
}
END_TEST

START_TEST(a_row_that_cannot_be_folded_does_not_reach_the_commit) {
    Error err;
    AUTO(world) World world = world_new(1);
    start(&world, SOURCE "CREATE TABLE t (m SimpleAggregateFunction(sumMap, Tuple(Array(UInt8), Array(UInt64))))"
                         "  ENGINE = AggregatingMergeTree ORDER BY ();"
                         "CREATE MATERIALIZED VIEW v TO t AS SELECT ([1], [1, 2]) AS m FROM source");
    ASSERT_OK(deliver(&world, 2, &err) == DELIVERY_DONE && engine_commit(world.engine, &err));
    assert_answer(&world, "SELECT count() FROM system.dead_letter_queue", "2\n");
}
END_TEST

START_TEST(a_partition_for_each_row_meets_the_memory_limit) {
    Error err;
    AUTO(world) World world = world_new(1);
    start(&world, "CREATE TABLE t (n UInt64) ENGINE = MergeTree PARTITION BY n ORDER BY n");
    memory_set_limit(16 << 20);
    ASSERT_FAILS(world_run(&world, "INSERT INTO t SELECT * FROM numbers(20000)", NULL, &err),
                 ERR_MEMORY_LIMIT_EXCEEDED);
    ck_assert_ptr_nonnull(strstr(err.hint, "PARTITION BY"));
}
END_TEST

START_TEST(a_failing_merge_that_holds_ingestion_back_is_named) {
    Error err;
    bool did_work;
    AUTO(world) World world = world_new(1);
    start(&world, SOURCE "CREATE TABLE t (n Int64) ENGINE = MergeTree ORDER BY n; INSERT INTO t VALUES (0);"
                         "CREATE MATERIALIZED VIEW v TO t AS SELECT 1 AS n FROM source;"
                         "ALTER TABLE t ADD INDEX i intDiv(1, n) TYPE minmax");
    for (int i = 0; i < 310; i++)
        ASSERT_OK(deliver(&world, 1, &err) == DELIVERY_DONE && engine_commit(world.engine, &err));
    ASSERT_FAILS(engine_upkeep(world.engine, NULL, &did_work, &err), ERR_ILLEGAL_DIVISION);
    ASSERT_FAILS(deliver(&world, 1, &err) == DELIVERY_DONE, ERR_ILLEGAL_DIVISION);
    ASSERT_OK(world_run(&world, "ALTER TABLE t DROP INDEX i", NULL, &err));
    for (did_work = true; did_work;) ASSERT_OK(engine_upkeep(world.engine, NULL, &did_work, &err));
    ASSERT_OK(deliver(&world, 1, &err) == DELIVERY_DONE);
}
END_TEST

START_TEST(dead_letters_can_be_given_a_ttl) {
    Error err;
    bool did_work;
    AUTO(world) World world = world_new(1);
    start(&world, SOURCE "CREATE MATERIALIZED VIEW v ENGINE = Null AS SELECT intDiv(1, value - value) AS n FROM source;"
                         "ALTER TABLE system.dead_letter_queue MODIFY TTL event_time + INTERVAL 1 MINUTE");
    world_kill(&world);
    ASSERT_OK(world_start(&world, &err) && deliver(&world, 2, &err) == DELIVERY_DONE);
    assert_answer(&world, "SELECT count() FROM system.dead_letter_queue", "2\n");
    world.now_seconds += 60;
    ASSERT_OK(engine_upkeep(world.engine, NULL, &did_work, &err));
    assert_answer(&world, "SELECT count() FROM system.dead_letter_queue", "0\n");
}
END_TEST

START_TEST(nothing_is_acknowledged_after_a_failed_sync) {
    Error err;
    AUTO(world) World world = world_new(1);
    start(&world, "CREATE DATABASE first");
    faulty_files_arm(world.files, (Fault){2, EIO});
    ASSERT_FAILS(world_run(&world, "CREATE DATABASE d", NULL, &err), ERR_CANNOT_FSYNC);
    ASSERT_FAILS(world_run(&world, "DROP DATABASE IF EXISTS d", NULL, &err), ERR_CANNOT_FSYNC);
}
END_TEST

static int number_from_environment(const char *name, int usual) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : usual;
}

void add_tests(TCase *tests) {
    int first = number_from_environment("SIMULATION_FIRST_SEED", 0);
    tcase_add_loop_test(tests, a_history_keeps_every_guarantee, first,
                        first + number_from_environment("SIMULATION_SEEDS", USUAL_SEEDS));
    tcase_add_loop_test(tests, a_missing_sync_is_caught, SKIP_LOG_SYNCS, SKIP_DIRECTORY_SYNCS + 1);
    tcase_add_test(tests, a_commit_goes_through_at_the_memory_limit);
    tcase_add_test(tests, a_query_meets_the_memory_limit_before_ingestion);
    tcase_add_test(tests, a_row_too_large_ever_to_fit_is_set_aside_however_full_memory_is);
    tcase_add_test(tests, an_abandoned_change_frees_the_state_that_it_spoiled);
    tcase_add_test(tests, a_row_that_cannot_be_folded_does_not_reach_the_commit);
    tcase_add_test(tests, a_partition_for_each_row_meets_the_memory_limit);
    tcase_add_test(tests, a_failing_merge_that_holds_ingestion_back_is_named);
    tcase_add_test(tests, dead_letters_can_be_given_a_ttl);
    tcase_add_test(tests, nothing_is_acknowledged_after_a_failed_sync);
    tcase_add_test(tests, a_message_is_kept_once_however_many_of_its_rows_fail);
}
