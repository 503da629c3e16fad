#include "tests/simulation/model.h"

#include <inttypes.h>

const char model_pipeline[] =
    "CREATE TABLE source (key UInt32, version UInt32, value Int64) ENGINE = Kafka('b', 't', 'g', 'JSONEachRow');"
    "CREATE TABLE log (key UInt32, version UInt32, value Int64) ENGINE = MergeTree PARTITION BY key % 3 ORDER BY key"
    "  SETTINGS index_granularity = 16;"
    "CREATE TABLE latest (key UInt32, version UInt32, value Int64) ENGINE = ReplacingMergeTree(version)"
    "  PARTITION BY key % 2 ORDER BY key SETTINGS index_granularity = 8;"
    "CREATE TABLE sums (key UInt32, total AggregateFunction(sum, Int64), rows SimpleAggregateFunction(sum, UInt64))"
    "  ENGINE = AggregatingMergeTree ORDER BY key SETTINGS index_granularity = 8;"
    "CREATE TABLE recent (key UInt32, until DateTime) ENGINE = MergeTree ORDER BY key"
    "  TTL until - INTERVAL 7 MINUTE TO DISK 'cold', until;"
    "CREATE MATERIALIZED VIEW to_log TO log AS SELECT key, version, value FROM source;"
    "CREATE MATERIALIZED VIEW to_latest TO latest AS SELECT key, version, value FROM log;"
    "CREATE MATERIALIZED VIEW to_sums TO sums AS SELECT key, sumState(value + intDiv(0, value - 13)) AS total,"
    "  count() AS rows FROM log GROUP BY key;"
    "CREATE MATERIALIZED VIEW to_recent TO recent AS SELECT key, toDateTime(2000000000 + value % 16 * 30) AS until"
    "  FROM log;";

const char model_output[] = "CREATE TABLE output (value Int64) ENGINE = Kafka('b', 'out', 'g', 'TSV');"
                            "CREATE MATERIALIZED VIEW to_output TO output AS SELECT value FROM log;";

Event event_at(int64_t offset) {
    Random random = {(uint64_t)offset * 1000};
    Event event;
    /* Keys drift, so that some parts overlap and others do not. */
    event.key = ((uint64_t)offset / 8 + random_below(&random, 16)) % KEYS;
    event.version = random_below(&random, 6);
    event.value = random_below(&random, 200);
    return event;
}

static void add_to_log(Model *model, Event event) {
    KeyModel *entry = &model->keys[event.key];
    entry->log_hash += ++entry->log_rows * event.value;
    entry->log_sum += event.value;
    entry->summed_rows++;
    entry->sum += event.value;
    model->rows_by_deadline[event.value % DEADLINES] += !model->is_recent_detached;
    messages_add(&model->sent, event.value);
    model->copied_rows++;
    model->copied_sum += event.value;
    if (entry->has_latest && event.version < entry->version) return;
    entry->has_latest = true;
    entry->version = event.version;
    entry->latest = event.value;
}

void model_consume(Model *model) {
    Event event = event_at(model->offset++);
    model->dead_letters += event.value == POISON;
    if (event.value != POISON) add_to_log(model, event);
}

/* ---- Statements ---- */

static bool insert(Model *model, Random *random, Buffer *sql) {
    bool is_sound = true;
    buffer_append_text(sql, "INSERT INTO log (key, version, value) VALUES");
    for (uint64_t left = 1 + random_below(random, 20); left; left--) {
        Event event = event_at((int64_t)random_below(random, 10000));
        buffer_printf(sql, " (%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")", event.key, event.version, event.value);
        add_to_log(model, event);
        is_sound &= event.value != POISON;
    }
    return is_sound;
}

static void forget_log(Model *model, uint64_t first_key, uint64_t step) {
    for (uint64_t key = first_key; key < KEYS; key += step)
        model->keys[key].log_rows = model->keys[key].log_sum = model->keys[key].log_hash = 0;
}

static void remove_rows(Model *model, Random *random, Buffer *sql) {
    uint64_t remainder = random_below(random, 3);
    switch (random_below(random, 6)) {
    case 0:
        buffer_printf(sql, "ALTER TABLE log DROP PARTITION %" PRIu64, remainder);
        forget_log(model, remainder, 3);
        break;
    case 1:
        buffer_append_text(sql, "TRUNCATE TABLE latest");
        for (size_t key = 0; key < KEYS; key++) model->keys[key].has_latest = false;
        break;
    case 2:
        buffer_printf(sql, "DELETE FROM sums WHERE key %% 4 = %" PRIu64, remainder);
        for (size_t key = remainder; key < KEYS; key += 4) model->keys[key].summed_rows = model->keys[key].sum = 0;
        break;
    case 3:
        buffer_printf(sql, "DELETE FROM log WHERE key %% 7 = %" PRIu64, remainder);
        forget_log(model, remainder, 7);
        break;
    default:
        buffer_printf(sql, "DELETE FROM latest WHERE key %% 5 = %" PRIu64, remainder);
        for (size_t key = remainder; key < KEYS; key += 5) model->keys[key].has_latest = false;
    }
}

static void toggle(bool *is_on, const char *turn_on, const char *turn_off, Buffer *sql) {
    buffer_append_text(sql, *is_on ? turn_off : turn_on);
    *is_on = !*is_on;
}

static void redefine(Model *model, Random *random, Buffer *sql) {
    switch (random_below(random, 4)) {
    case 0:
        toggle(&model->has_extra_column, "ALTER TABLE latest ADD COLUMN extra UInt8 DEFAULT 7",
               "ALTER TABLE latest DROP COLUMN extra", sql);
        break;
    case 1:
        toggle(&model->has_wide_version, "ALTER TABLE log MODIFY COLUMN version UInt64",
               "ALTER TABLE log MODIFY COLUMN version UInt32", sql);
        break;
    case 2: toggle(&model->is_recent_detached, "DETACH TABLE to_recent", "ATTACH TABLE to_recent", sql); break;
    default:
        toggle(&model->has_copy,
               "CREATE MATERIALIZED VIEW copy ENGINE = SummingMergeTree ORDER BY key POPULATE AS"
               "  SELECT key, 1::UInt64 AS rows, value FROM log",
               "DROP VIEW copy", sql);
        model->copied_rows = model->copied_sum = 0;
        for (size_t key = 0; key < KEYS; key++) {
            model->copied_rows += model->keys[key].log_rows;
            model->copied_sum += model->keys[key].log_sum;
        }
    }
}

bool model_statement(Model *model, Random *random, Buffer *sql) {
    static const char *const tables[] = {"log", "latest", "sums", "recent"};
    uint64_t choice = random_below(random, 10);
    if (choice < 2) return insert(model, random, sql);
    if (choice < 5) {
        remove_rows(model, random, sql);
    } else if (choice < 8) {
        redefine(model, random, sql);
    } else if (choice < 9) {
        buffer_printf(sql, "OPTIMIZE TABLE %s FINAL", tables[random_below(random, COUNT_OF(tables))]);
    } else {
        buffer_append_text(sql, "ALTER TABLE latest UPDATE value = value + 1 WHERE key < 24");
        for (size_t key = 0; key < 24; key++) model->keys[key].latest++;
    }
    return true;
}

/* ---- What queries should find ---- */

static void append_row(Buffer *out, uint64_t key, uint64_t first, uint64_t second) {
    buffer_printf(out, "%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", key, first, second);
}

static void expect_log(const Model *model, int64_t now_seconds, Buffer *out) {
    for (size_t key = 0; key < KEYS; key++)
        if (model->keys[key].log_rows) append_row(out, key, model->keys[key].log_rows, model->keys[key].log_hash);
}

static void expect_latest(const Model *model, int64_t now_seconds, Buffer *out) {
    for (size_t key = 0; key < KEYS; key++)
        if (model->keys[key].has_latest) append_row(out, key, model->keys[key].version, model->keys[key].latest);
}

static void expect_sums(const Model *model, int64_t now_seconds, Buffer *out) {
    for (size_t key = 0; key < KEYS; key++)
        if (model->keys[key].summed_rows) append_row(out, key, model->keys[key].sum, model->keys[key].summed_rows);
}

static void expect_recent(const Model *model, int64_t now_seconds, Buffer *out) {
    uint64_t rows = 0;
    for (int64_t i = 0; i < DEADLINES; i++)
        if (START_SECONDS + i * DEADLINE_STEP_SECONDS > now_seconds) rows += model->rows_by_deadline[i];
    buffer_printf(out, "%" PRIu64 "\n", rows);
}

static void expect_copy(const Model *model, int64_t now_seconds, Buffer *out) {
    if (model->has_copy)
        buffer_printf(out, "%" PRIu64 "\t%" PRIu64 "\n", model->copied_rows, model->copied_sum);
    else
        buffer_append_text(out, "UNKNOWN_TABLE");
}

static void expect_dead_letters(const Model *model, int64_t now_seconds, Buffer *out) {
    buffer_printf(out, "%" PRIu64 "\n", model->dead_letters);
}

static void expect_extra_column(const Model *model, int64_t now_seconds, Buffer *out) {
    buffer_append_text(out, model->has_extra_column ? "0\n" : "UNKNOWN_IDENTIFIER");
}

static void expect_version_type(const Model *model, int64_t now_seconds, Buffer *out) {
    buffer_append_text(out, model->has_wide_version ? "UInt64\n" : "UInt32\n");
}

static void expect_recent_view(const Model *model, int64_t now_seconds, Buffer *out) {
    buffer_append_text(out, model->is_recent_detached ? "0\n" : "1\n");
}

const Probe probes[] = {
    {"SELECT key, count(), arraySum((v, i) -> v * i, groupArray(value) AS list, arrayEnumerate(list)) FROM log"
     "  GROUP BY key ORDER BY key",
     expect_log},
    {"SELECT key, version, value FROM latest ORDER BY key", expect_latest},
    {"SELECT key, finalizeAggregation(total), rows FROM sums ORDER BY key", expect_sums},
    {"SELECT count() FROM recent WHERE until > now()", expect_recent},
    {"SELECT sum(rows), sum(value) FROM copy", expect_copy},
    {"SELECT count() FROM system.dead_letter_queue", expect_dead_letters},
    {"SELECT countIf(extra != 7) FROM latest", expect_extra_column},
    {"SELECT toTypeName(any(version)) FROM log WHERE 0", expect_version_type},
    {"EXISTS TABLE to_recent", expect_recent_view},
    {0},
};
