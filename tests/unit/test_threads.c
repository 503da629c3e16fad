/* Deliveries, INSERTs, DDL, queries, commits and upkeep, all at once. It is meant for tools/test --threads. */
#include "daemon/host.h"
#include "engine/session.h"
#include "engine/source.h"
#include "engine/types/timezone.h"
#include "tests/unit/unit.h"

#include <glib.h>

enum { DELIVERIES = 150, DELIVERY_ROWS = 200, PARTITIONS = 2 };

static const char pipeline[] =
    "CREATE TABLE source (n UInt64) ENGINE = Kafka('b', 't', 'g', 'JSONEachRow');"
    "CREATE TABLE log (n UInt64, key UInt64 DEFAULT n % 100) ENGINE = MergeTree PARTITION BY n % 2 ORDER BY n"
    "  SETTINGS index_granularity = 256;"
    "CREATE TABLE latest (key UInt64, n UInt64) ENGINE = ReplacingMergeTree(n) ORDER BY key;"
    "CREATE TABLE brief (key UInt64, until DateTime) ENGINE = ReplacingMergeTree ORDER BY key TTL until;"
    "CREATE DICTIONARY names (key UInt64, n UInt64) PRIMARY KEY key SOURCE(CLICKHOUSE(TABLE 'latest'))"
    "  LAYOUT(HASHED()) LIFETIME(1);"
    "CREATE MATERIALIZED VIEW to_log TO log AS SELECT n FROM source;"
    "CREATE MATERIALIZED VIEW to_latest TO latest AS SELECT key, n FROM log;"
    "CREATE MATERIALIZED VIEW to_brief TO brief AS SELECT dictGet('names', 'n', key) % 50 AS key, now() + n % 2 AS "
    "until"
    "  FROM (SELECT n, n % 100 AS key FROM source);"
    "CREATE MATERIALIZED VIEW sums ENGINE = AggregatingMergeTree ORDER BY key AS"
    "  SELECT key, countState() AS rows, uniqExactState(n) AS seen FROM log GROUP BY key;"
    "CREATE MATERIALIZED VIEW live REFRESH CONTINUOUSLY AS SELECT n % 3 AS k, sum(n) AS total FROM latest GROUP BY k;"
    "CREATE TABLE people (tenant_id UInt8, entity_id UInt64, properties String)"
    "  ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id);"
    "CREATE TABLE rules (tenant_id UInt8, segment_id UInt8, rule String)"
    "  ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);"
    "CREATE MATERIALIZED VIEW to_people TO people AS"
    "  SELECT n % 3000 AS entity_id, toJSONString(map('v', n % 7)) AS properties FROM log;"
    "CREATE TABLE audience ENGINE = Segments(people, rules);"
    "CREATE MATERIALIZED VIEW moves ENGINE = SummingMergeTree ORDER BY segment_id AS"
    "  SELECT segment_id, if(_change = 'enter', 1, -1)::Int64 AS balance FROM audience;"
    "CREATE MATERIALIZED VIEW often REFRESH EVERY 1 SECOND ENGINE = MergeTree ORDER BY () AS SELECT count() AS n FROM "
    "log";

/* Each holds in any one snapshot. */
#define INVARIANTS                                                                                        \
    "SELECT throwIf((SELECT count() FROM log) != (SELECT countMerge(rows) FROM sums));"                   \
    "SELECT throwIf((SELECT uniqExact(n) FROM log) != (SELECT uniqExactMerge(seen) FROM sums));"          \
    "SELECT throwIf((SELECT countIf(entity_id >= 0) FROM audience) != (SELECT sum(balance) FROM moves));" \
    "SELECT throwIf((SELECT sum(n) FROM latest) != (SELECT sum(total) FROM live));"

static const char *const scripts[] = {
    INVARIANTS,
    "SELECT * FROM sums FORMAT Null; SELECT * FROM system.parts; SELECT * FROM system.tables;"
    "SELECT * FROM system.query_log; SELECT * FROM system.view_refreshes; SELECT * FROM often, brief",
    "INSERT INTO log (n) SELECT 1000000 + rand() % 1000 FROM numbers(50)",
    "INSERT INTO rules SELECT 0, rand() % 3, concat('{\"prop\":\"v\",\"op\":\"gt\",\"value\":', toString(rand(1) % 7), "
    "'}');"
    "SELECT segmentExplain('audience', 0, segment_id, entity_id) FROM audience LIMIT 5; SELECT * FROM system.segments",
    "INSERT INTO log (n) VALUES (2000000)",
    "CREATE MATERIALIZED VIEW passing ENGINE = MergeTree ORDER BY n POPULATE AS SELECT n FROM latest;"
    "ALTER TABLE brief ADD COLUMN extra UInt8; OPTIMIZE TABLE latest FINAL; DELETE FROM latest WHERE key % 9 = 0;"
    "SYSTEM RELOAD DICTIONARY names; SYSTEM REFRESH VIEW often; ALTER TABLE brief DROP COLUMN extra; DROP VIEW passing",
};

static Engine *engine;
static _Atomic(int) delivering;

static bool discard(void *context, Str bytes, Error *err) { return true; }

static void run(const char *sql) {
    AUTO(buffer) Buffer script = {0};
    buffer_append_text(&script, sql);
    AUTO(session) Session *session = session_new(engine);
    Error err;
    Request request = {buffer_str(&script), .default_format = "TabSeparated", .write = discard};
    ASSERT_OK(session_run(session, &request, &err) || err.code == ERR_UNFINISHED);
}

static void *repeat_script(void *sql) {
    while (delivering) run(sql);
    return NULL;
}

static void *watch_status(void *unused) {
    for (; delivering; g_usleep(G_TIME_SPAN_MILLISECOND)) {
        AUTO(arena) Arena *arena = arena_new();
        engine_status(engine, arena);
        engine_positions(engine, "g", true, arena);
    }
    return NULL;
}

static DeliveryOutcome deliver(Position position) {
    AUTO(source_list) SourceList list = engine_sources(engine);
    AUTO(batch) Batch *rows = batch_new(1 + VIRTUAL_COUNT, DELIVERY_ROWS);
    rows->columns[0] = column_new(type_of(TYPE_UINT64));
    for (int64_t offset = position.next_offset - DELIVERY_ROWS; offset < position.next_offset; offset++)
        column_append_integer(rows->columns[0], (uint64_t)(offset * PARTITIONS + position.partition));
    Error err;
    Delivery delivery = {&list, list.sources.items[0], rows, .positions = &position, .position_count = 1};
    return engine_deliver(engine, &delivery, &err);
}

static void *consume(void *partition) {
    for (int64_t done = 0; done < DELIVERIES; g_usleep(G_TIME_SPAN_MILLISECOND))
        done += deliver((Position){"t", GPOINTER_TO_INT(partition), (done + 1) * DELIVERY_ROWS}) == DELIVERY_DONE;
    delivering--;
    return NULL;
}

START_TEST(everything_at_once_loses_and_repeats_nothing) {
    Error err;
    AUTO(host) Host *host = NULL;
    ASSERT_OK(host_open(&(HostOptions){.threads = 3, .zone = timezone_utc()}, &host, &err));
    engine = host_engine(host);
    run(pipeline);
    host_start_background(host);
    delivering = PARTITIONS;
    AUTO(vec) VEC(GThread *) threads = {0};
    for (int i = 0; i < PARTITIONS; i++) VEC_PUSH(&threads, g_thread_new("consume", consume, GINT_TO_POINTER(i)));
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        VEC_PUSH(&threads, g_thread_new("script", repeat_script, (void *)scripts[i]));
    VEC_PUSH(&threads, g_thread_new("status", watch_status, NULL));
    VEC_EACH (thread, &threads) g_thread_join(*thread);
    g_autofree char *count =
        g_strdup_printf("SELECT throwIf(count() != %1$d OR uniqExact(n) != %1$d) FROM log WHERE n < 1000000",
                        DELIVERIES * DELIVERY_ROWS * PARTITIONS);
    run(count);
    run(INVARIANTS);
}
END_TEST

void add_tests(TCase *tests) { tcase_add_test(tests, everything_at_once_loses_and_repeats_nothing); }
