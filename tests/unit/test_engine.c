/* The whole engine against a model, under random deliveries, statements, commits, merges and restarts.
 *
 * After a restart the tables and the source's offset must be those of the last commit. Continuous views must equal
 * their own queries throughout. */
#include "daemon/host.h"
#include "engine/engine_state.h"
#include "engine/session.h"
#include "engine/types/timezone.h"
#include "tests/unit/unit.h"

#include <inttypes.h>

enum { KEYS = 120, STEPS = 60, POISON = 13 };

static const char pipeline[] =
    "CREATE TABLE source (key UInt32, version UInt32, value Int64) ENGINE = Kafka('b', 't', 'g', 'JSONEachRow');"
    "CREATE TABLE log (key UInt32, version UInt32, value Int64) ENGINE = MergeTree PARTITION BY key % 3 ORDER BY key"
    "  SETTINGS index_granularity = 16;"
    "CREATE TABLE latest (key UInt32, version UInt32, value Int64) ENGINE = ReplacingMergeTree(version)"
    "  PARTITION BY key % 2 ORDER BY key SETTINGS index_granularity = 16;"
    "CREATE TABLE sums (key UInt32, total AggregateFunction(sum, Int64), rows SimpleAggregateFunction(sum, UInt64))"
    "  ENGINE = AggregatingMergeTree PARTITION BY key % 2 ORDER BY key SETTINGS index_granularity = 8;"
    "CREATE MATERIALIZED VIEW a TO log AS SELECT * FROM source;"
    "CREATE MATERIALIZED VIEW b TO latest AS SELECT * FROM log;"
    "CREATE MATERIALIZED VIEW c TO sums AS SELECT key, sumState(value + intDiv(0, value - 13)) AS total,"
    "  count() AS rows FROM log GROUP BY key;"
    "CREATE TABLE brief (key UInt32, version UInt32, value Nullable(Float64), until DateTime, gone UInt8)"
    "  ENGINE = ReplacingMergeTree(version, gone) ORDER BY key TTL until SETTINGS index_granularity = 16;"
    "CREATE MATERIALIZED VIEW d TO brief AS SELECT key, version, nullIf(value % 9, 0) / 8 AS value,"
    "  now() + log.value - 20 AS until, log.value % 11 = 0 AS gone FROM log;";

/* Each is the query of a continuous view, whose name is v and its number. */
static const char *const continuous_queries[] = {
    "SELECT value % 7 AS k, count(), sum(value), avg(value), min(key), max(value), uniqExact(version) FROM latest "
    "GROUP BY k",
    "SELECT version, countIf(value > 0.5), sum(value), minIf(value, key > 60), HISTOGRAM(key, 0, 100, 4) FROM brief "
    "GROUP BY version",
    "SELECT toString(key % 50) AS k, count() AS n, max(value) - min(value) AS spread FROM log WHERE version != 2 GROUP "
    "BY k HAVING n % 3 != 0",
    "SELECT n, count(), uniqExact(k, spread), max(k) FROM v2 GROUP BY n",
    "SELECT count(), sum(rows), max(finalizeAggregation(total)) FROM sums WHERE rows % 2 = 0",
};

/* Replays the changes that one of them passes on. */
static const char replay[] =
    "CREATE TABLE replayed (k String, n UInt64, spread Int64, version UInt8, gone UInt8) ENGINE = "
    "ReplacingMergeTree(version, gone) ORDER BY k;"
    "CREATE MATERIALIZED VIEW e TO replayed AS SELECT k, n, spread, _change = 'delete' AS gone FROM v2";

typedef struct KeyModel {
    uint64_t log_rows, summed_rows, version;
    uint64_t log_hash; /* Depends on the order of the values. */
    int64_t sum, latest;
    bool has_latest;
} KeyModel;

typedef struct Model {
    int64_t offset;
    uint64_t dead_letters;
    KeyModel keys[KEYS];
} Model;

typedef struct World {
    Random random;
    Host *host;
    Model visible, durable;
    int64_t now_seconds;
} World;

static bool collect(void *context, Str bytes, Error *err) {
    buffer_append_str(context, bytes);
    return true;
}

static Buffer run(World *world, const char *sql) {
    AUTO(buffer) Buffer script = {0};
    buffer_append_text(&script, sql);
    AUTO(session) Session *session = session_new(host_engine(world->host));
    Buffer output = {0};
    Request request = {buffer_str(&script), .default_format = "TabSeparated", .context = &output, .write = collect};
    Error err;
    ASSERT_OK(session_run(session, &request, &err));
    return output;
}

static void write_durably(World *world, const char *sql) {
    Buffer output = run(world, sql);
    buffer_release(&output);
    Error err;
    ASSERT_OK(engine_commit(host_engine(world->host), &err));
    world->durable = world->visible;
}

static void model_event(Model *model, uint64_t key, uint64_t version, int64_t value) {
    model->offset++;
    model->dead_letters += value == POISON;
    if (value == POISON) return;
    KeyModel *entry = &model->keys[key];
    entry->log_hash += ++entry->log_rows * (uint64_t)value;
    entry->summed_rows++;
    entry->sum += value;
    if (entry->has_latest && version < entry->version) return;
    entry->has_latest = true;
    entry->version = version;
    entry->latest = value;
}

static Message message_of_row(void *context, size_t row) { return (Message){"t", .key = STR(""), .value = STR("?")}; }

static void deliver(World *world) {
    Engine *engine = host_engine(world->host);
    AUTO(source_list) SourceList list = engine_sources(engine);
    const Source *source = list.sources.items[0];
    AUTO(batch) Batch *rows = batch_new(source->declared.count + VIRTUAL_COUNT, 1 + random_below(&world->random, 150));
    for (size_t i = 0; i < source->declared.count; i++) rows->columns[i] = column_new(source->declared.items[i].type);
    for (size_t row = 0; row < rows->rows; row++) {
        Random event = {(uint64_t)world->visible.offset * 1000};
        /* Keys drift, so that some parts overlap and others do not. */
        uint64_t key = ((uint64_t)world->visible.offset / 20 + random_below(&event, 40)) % KEYS;
        uint64_t values[] = {key, random_below(&event, 6), random_below(&event, 200)};
        for (size_t i = 0; i < COUNT_OF(values); i++) column_append_integer(rows->columns[i], values[i]);
        model_event(&world->visible, key, values[1], (int64_t)values[2]);
    }
    Position position = {"t", 0, world->visible.offset};
    Delivery delivery = {&list, source, rows, .positions = &position, .position_count = 1, message_of_row};
    Error err;
    ASSERT_OK(engine_deliver(engine, &delivery, &err) == DELIVERY_DONE);
}

static void delete_keys(World *world) {
    uint64_t remainder = random_below(&world->random, 7);
    bool from_log = random_below(&world->random, 2);
    for (uint64_t key = remainder; key < KEYS; key += 7) {
        KeyModel *entry = &world->visible.keys[key];
        if (from_log) entry->log_rows = entry->log_hash = 0;
        entry->has_latest &= from_log;
    }
    AUTO(buffer) Buffer sql = {0};
    buffer_printf(&sql, "DELETE FROM %s WHERE key %% 7 = %" PRIu64, from_log ? "log" : "latest", remainder);
    write_durably(world, buffer_text(&sql));
}

static void update_latest(World *world) {
    for (size_t key = 0; key < KEYS / 2; key++) world->visible.keys[key].latest++;
    write_durably(world, "ALTER TABLE latest UPDATE value = value + 1 WHERE key < 60");
}

static void advance_clock(World *world, uint64_t seconds) {
    world->now_seconds += (int64_t)seconds;
    Error err;
    ASSERT_OK(engine_set_fake_time(host_engine(world->host), world->now_seconds * NS_PER_SECOND, &err));
    world->durable = world->visible;
}

static void restart(World *world) {
    Error err;
    ASSERT_OK(host_reopen(world->host, &err));
    world->visible = world->durable;
    advance_clock(world, 0);
    AUTO(arena) Arena *arena = arena_new();
    PositionList positions = engine_positions(host_engine(world->host), "g", false, arena);
    ck_assert_int_eq(positions.count ? positions.items[0].next_offset : 0, world->durable.offset);
}

static void check_tables(World *world) {
    uint64_t least = random_below(&world->random, KEYS / 2);
    AUTO(buffer) Buffer sql = {0};
    buffer_printf(&sql,
                  "SELECT key, count(), arraySum((v, i) -> v * i, groupArray(value), arrayEnumerate(groupArray(value)))"
                  "  FROM log WHERE key >= %1$" PRIu64 " GROUP BY key ORDER BY key;"
                  "SELECT key, version, value FROM latest WHERE key >= %1$" PRIu64 " ORDER BY key;"
                  "SELECT key, finalizeAggregation(total), rows FROM sums WHERE key >= %1$" PRIu64 " ORDER BY key;"
                  "SELECT count() FROM system.dead_letter_queue",
                  least);
    AUTO(buffer) Buffer expected = {0};
    for (int table = 0; table < 3; table++) {
        for (uint64_t key = least; key < KEYS; key++) {
            const KeyModel *entry = &world->visible.keys[key];
            const uint64_t rows[3][3] = {{entry->log_rows, entry->log_rows, entry->log_hash},
                                         {entry->has_latest, entry->version, (uint64_t)entry->latest},
                                         {entry->summed_rows, (uint64_t)entry->sum, entry->summed_rows}};
            if (rows[table][0])
                buffer_printf(&expected, "%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", key, rows[table][1],
                              rows[table][2]);
        }
    }
    buffer_printf(&expected, "%" PRIu64 "\n", world->visible.dead_letters);
    AUTO(buffer) Buffer actual = run(world, buffer_text(&sql));
    ck_assert(str_equal(buffer_str(&actual), buffer_str(&expected)));
}

static void check_same_rows(World *world, const char *query, const char *other_query) {
    AUTO(buffer) Buffer sql = {0};
    AUTO(buffer) Buffer other_sql = {0};
    buffer_printf(&sql, "SELECT * FROM (%s) ORDER BY ALL", query);
    buffer_printf(&other_sql, "SELECT * FROM (%s) ORDER BY ALL", other_query);
    AUTO(buffer) Buffer rows = run(world, buffer_text(&sql));
    AUTO(buffer) Buffer other_rows = run(world, buffer_text(&other_sql));
    ck_assert_msg(str_equal(buffer_str(&rows), buffer_str(&other_rows)), "%s differs from %s", query, other_query);
}

static void check_continuous_views(World *world) {
    for (size_t i = 0; i < COUNT_OF(continuous_queries); i++) {
        AUTO(buffer) Buffer view = {0};
        buffer_printf(&view, "SELECT * FROM v%zu", i);
        check_same_rows(world, buffer_text(&view), continuous_queries[i]);
    }
    check_same_rows(world, "SELECT k, n, spread FROM replayed", "SELECT * FROM v2");
}

static void take_step(World *world) {
    static const char *const compactions[] = {"OPTIMIZE TABLE log FINAL", "OPTIMIZE TABLE latest FINAL",
                                              "OPTIMIZE TABLE sums FINAL"};
    uint64_t choice = random_below(&world->random, 40);
    bool did_work;
    Error err;
    if (choice < COUNT_OF(compactions))
        write_durably(world, compactions[choice]);
    else if (choice < 5)
        delete_keys(world);
    else if (choice < 6)
        update_latest(world);
    else if (choice < 8)
        restart(world);
    else if (choice < 11)
        advance_clock(world, random_below(&world->random, 60));
    else if (choice < 16)
        ASSERT_OK(engine_upkeep(host_engine(world->host), NULL, &did_work, &err));
    else
        deliver(world);
    if (choice >= 24) write_durably(world, "");
}

START_TEST(tables_equal_the_model_at_every_step) {
    World world = {{_i}, .now_seconds = 2000000000};
    HostOptions options = {.threads = 2, .zone = timezone_utc()};
    Error err;
    AUTO(host) Host *host = NULL;
    ASSERT_OK(host_open(&options, &host, &err));
    world.host = host;
    advance_clock(&world, 0);
    write_durably(&world, pipeline);
    for (size_t i = 0; i < COUNT_OF(continuous_queries); i++) {
        AUTO(buffer) Buffer sql = {0};
        buffer_printf(&sql, "CREATE MATERIALIZED VIEW v%zu REFRESH CONTINUOUSLY AS %s", i, continuous_queries[i]);
        write_durably(&world, buffer_text(&sql));
    }
    write_durably(&world, replay);
    for (int step = 0; step < STEPS; step++) {
        take_step(&world);
        check_tables(&world);
        check_continuous_views(&world);
    }
}
END_TEST

void add_tests(TCase *tests) { tcase_add_loop_test(tests, tables_equal_the_model_at_every_step, 0, 25); }
