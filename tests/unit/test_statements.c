/* What SQL test files cannot reach: pipeline files, and rows that come with a request. */
#include "daemon/host.h"
#include "engine/session.h"
#include "engine/types/timezone.h"
#include "tests/unit/unit.h"

static Host *host;
static Buffer output;
static Error err;

static void open_host(void) { ASSERT_OK(host_open(&(HostOptions){.threads = 3, .zone = timezone_utc()}, &host, &err)); }

static void close_host(void) {
    host_release(&host);
    buffer_release(&output);
}

static bool collect(void *unused, Str bytes, Error *unused_err) {
    buffer_append_str(&output, bytes);
    return true;
}

static bool send_request(const char *sql, Request request) {
    AUTO(buffer) Buffer padded = {0};
    buffer_append_text(&padded, sql);
    request.script = buffer_str(&padded);
    request.write = collect;
    output.size = 0;
    AUTO(session) Session *session = session_new(host_engine(host));
    return session_run(session, &request, &err);
}

static bool run(const char *sql) { return send_request(sql, (Request){0}); }

static const char *answer(const char *sql) {
    ASSERT_OK(run(sql));
    return buffer_text(&output);
}

/* ---- Pipeline files ---- */

static bool apply(const char *text) {
    return engine_apply_pipeline(host_engine(host), &(PipelineFile){"a.sql", str_from(text)}, 1, &err);
}

#define EVENTS "CREATE TABLE events (n UInt32) ENGINE = MergeTree ORDER BY n;"
#define TOTAL(value) \
    "CREATE MATERIALIZED VIEW total ENGINE = SummingMergeTree ORDER BY tuple() AS SELECT " value " FROM events;"
#define TABLES "SELECT name, engine FROM system.tables WHERE database = 'default' ORDER BY name"

START_TEST(statements_apply_in_any_order) {
    const char *statements[] = {
        "CREATE DATABASE d;",
        "CREATE FUNCTION twice AS x -> x * 2;",
        "CREATE TABLE d.raw (n UInt32) ENGINE = Null;",
        "CREATE MATERIALIZED VIEW d.doubled ENGINE = MergeTree ORDER BY n AS SELECT twice(n) AS n FROM d.raw;",
        "CREATE TABLE d.copied AS d.doubled;",
        "CREATE MATERIALIZED VIEW d.copier TO d.copied AS SELECT n + 1 AS n FROM d.doubled;",
        "CREATE VIEW d.seen AS SELECT sum(n) FROM d.copied;",
    };
    Random random = {_i};
    AUTO(buffer) Buffer file = {0};
    for (size_t left = COUNT_OF(statements); left; left--) {
        size_t chosen = random_below(&random, left);
        buffer_append_text(&file, statements[chosen]);
        statements[chosen] = statements[left - 1];
    }
    ASSERT_OK(apply(buffer_text(&file)) && run("INSERT INTO d.raw VALUES (1)"));
    ASSERT_OK(host_reopen(host, &err) && apply(buffer_text(&file)));
    ck_assert_str_eq(answer("INSERT INTO d.raw VALUES (10); SELECT * FROM d.seen"), "24\n");
}
END_TEST

START_TEST(an_unchanged_file_commits_nothing) {
    AUTO(arena) Arena *arena = arena_new();
    ASSERT_OK(apply(EVENTS TOTAL("sum(n) AS n")));
    uint64_t commits = engine_status(host_engine(host), arena).commits;
    ASSERT_OK(apply(TOTAL("sum( n )  n") EVENTS));
    ck_assert_uint_eq(engine_status(host_engine(host), arena).commits, commits);
}
END_TEST

START_TEST(rows_outlive_changes_to_their_view) {
    ASSERT_OK(apply(EVENTS TOTAL("sum(n) AS n")) && run("INSERT INTO events VALUES (1)"));
    ASSERT_OK(apply(EVENTS TOTAL("sum(n * 10) AS n")) && run("INSERT INTO events VALUES (2)"));
    ASSERT_OK(apply(EVENTS) && run("INSERT INTO events VALUES (3)"));
    ck_assert_str_eq(answer(TABLES), "events\tMergeTree\ntotal\tSummingMergeTree\n");
    ASSERT_OK(apply(EVENTS TOTAL("sum(n * 100) AS n")) && run("INSERT INTO events VALUES (4)"));
    ck_assert_str_eq(answer("SELECT n FROM total"), "421\n");
}
END_TEST

START_TEST(a_renamed_view_runs_once) {
    ASSERT_OK(apply(EVENTS "CREATE TABLE copy AS events; CREATE MATERIALIZED VIEW a TO copy AS SELECT n FROM events"));
    ASSERT_OK(apply(EVENTS "CREATE TABLE copy AS events; CREATE MATERIALIZED VIEW b TO copy AS SELECT n FROM events"));
    ck_assert_str_eq(answer("INSERT INTO events VALUES (1); SELECT count() FROM copy; EXISTS a"), "1\n0\n");
}
END_TEST

START_TEST(a_stored_table_takes_only_additions) {
    ASSERT_OK(apply(EVENTS) && run("INSERT INTO events VALUES (1)"));
    ASSERT_OK(apply(
        "CREATE TABLE events (n UInt32, m UInt8 DEFAULT 7, INDEX i m TYPE minmax) ENGINE = MergeTree ORDER BY n"));
    ASSERT_FAILS(apply("CREATE TABLE extra (n Int8);\n" EVENTS), ERR_TABLE_ALREADY_EXISTS);
    ck_assert_str_eq(err.place, "a.sql:2:1");
    ck_assert(strstr(err.message, "column 'm'"));
    ASSERT_FAILS(apply("CREATE TABLE events (n UInt32, m UInt8 DEFAULT 7) ENGINE = MergeTree ORDER BY m"),
                 ERR_TABLE_ALREADY_EXISTS);
    ck_assert(strstr(err.message, "ORDER BY"));
    ck_assert_str_eq(answer("SELECT * FROM events; EXISTS extra"), "1\t7\n0\n");
}
END_TEST

START_TEST(a_file_guards_its_objects_while_it_has_them) {
    ASSERT_OK(apply(EVENTS));
    const char *refused[] = {"DROP TABLE events", "ALTER TABLE events ADD COLUMN m Int8", "RENAME TABLE events TO e",
                             "CREATE OR REPLACE TABLE events (m Int8)"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        ASSERT_FAILS(run(refused[i]), ERR_QUERY_NOT_ALLOWED);
        ck_assert(strstr(err.message, "a.sql"));
    }
    ASSERT_OK(run("TRUNCATE events") && apply("") && run("DROP TABLE events"));
}
END_TEST

START_TEST(a_bad_file_is_refused_with_its_place) {
    ASSERT_FAILS(apply(EVENTS "\nCREATE VIEW v AS SELECT lenght('') FROM events"), ERR_UNKNOWN_FUNCTION);
    ck_assert_str_eq(err.place, "a.sql:2:25");
    ASSERT_FAILS(apply(EVENTS EVENTS), ERR_TABLE_ALREADY_EXISTS);
    ASSERT_FAILS(apply(EVENTS "DROP TABLE events"), ERR_QUERY_NOT_ALLOWED);
    ASSERT_FAILS(apply("CREATE TABLE a AS b; CREATE TABLE b AS a"), ERR_INFINITE_LOOP);
    ck_assert_str_eq(answer(TABLES), "");
}
END_TEST

/* ---- Rows with a request ---- */

/* Gives its text in reads of random sizes. */
typedef struct Trickle {
    ByteSource source;
    Str rest;
    Random random;
} Trickle;

static bool trickle_read(ByteSource *source, char *into, size_t capacity, size_t *got, Error *unused) {
    Trickle *trickle = (Trickle *)source;
    size_t offered = 1 + random_below(&trickle->random, 100000);
    *got = MIN(MIN(capacity, trickle->rest.size), offered);
    memcpy(into, trickle->rest.data, *got);
    trickle->rest = str_slice(trickle->rest, *got, trickle->rest.size);
    return true;
}

static bool insert_data(const char *sql, Str data) {
    Trickle trickle = {{trickle_read}, data, {1}};
    return send_request(sql, (Request){.data = &trickle.source});
}

enum { MANY_ROWS = 100000 };

/* Some 20 MB. Row `bad_row`, counted from 1, has no number. */
static Buffer many_rows(bool as_json, size_t bad_row) {
    Buffer data = {0};
    if (!as_json) buffer_append_text(&data, "text,n\n");
    for (size_t row = 1; row <= MANY_ROWS; row++) {
        buffer_printf(&data, as_json ? "{\"text\":\"}\\n%200s\",\"n\":" : "\"\n%200s\",", "");
        buffer_printf(&data, "%s%zu%s\n", row == bad_row ? "-" : "", row, as_json ? "}" : "");
    }
    return data;
}

START_TEST(a_large_input_keeps_its_order_and_names_its_bad_row) {
    const char *insert = _i ? "INSERT INTO t FORMAT JSONEachRow" : "INSERT INTO t FORMAT CSVWithNames";
    ASSERT_OK(run("CREATE TABLE t (n UInt32, text String) ENGINE = MergeTree ORDER BY tuple()"));
    AUTO(buffer) Buffer bad = many_rows(_i, 76543);
    ck_assert(!insert_data(insert, buffer_str(&bad)));
    ck_assert_msg(strstr(err.message, "row 76543") && strstr(err.message, "-76543"), "%s", err.message);

    AUTO(buffer) Buffer good = many_rows(_i, 0);
    ASSERT_OK(insert_data(insert, buffer_str(&good)));
    AUTO(buffer) Buffer expected = {0};
    for (size_t row = 1; row <= MANY_ROWS; row++) buffer_printf(&expected, "%zu\n", row);
    ck_assert(!strcmp(answer("SELECT n FROM t"), buffer_text(&expected)));
}
END_TEST

START_TEST(values_may_come_with_the_request) {
    ASSERT_OK(run("CREATE TABLE t (n Int8) ENGINE = Memory") &&
              insert_data("INSERT INTO t VALUES", STR("(1), (1 + 1)")));
    ASSERT_OK(insert_data("INSERT INTO t FORMAT TSV", STR("")));
    ck_assert_str_eq(answer("SELECT sum(n) FROM t"), "3\n");
}
END_TEST

START_TEST(a_read_only_request_changes_nothing) {
    ASSERT_FAILS(send_request("SELECT 1; CREATE TABLE t (n Int8)", (Request){.read_only = true}), ERR_READONLY);
    ck_assert_str_eq(buffer_text(&output), "1\n");
    ck_assert_str_eq(answer(TABLES), "");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, open_host, close_host);
    tcase_add_loop_test(tests, statements_apply_in_any_order, 0, 10);
    tcase_add_test(tests, an_unchanged_file_commits_nothing);
    tcase_add_test(tests, rows_outlive_changes_to_their_view);
    tcase_add_test(tests, a_renamed_view_runs_once);
    tcase_add_test(tests, a_stored_table_takes_only_additions);
    tcase_add_test(tests, a_file_guards_its_objects_while_it_has_them);
    tcase_add_test(tests, a_bad_file_is_refused_with_its_place);
    tcase_add_loop_test(tests, a_large_input_keeps_its_order_and_names_its_bad_row, 0, 2);
    tcase_add_test(tests, values_may_come_with_the_request);
    tcase_add_test(tests, a_read_only_request_changes_nothing);
}
