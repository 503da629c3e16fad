#include "tests/simulation/extras.h"

#define CONTINUOUS(name, query) "CREATE MATERIALIZED VIEW " name " REFRESH CONTINUOUSLY AS " query ";"

#define OVER_LATEST                                                                                    \
    "SELECT value % 7 AS k, count(), sum(value), avg(value), min(key), max(value), uniqExact(version)" \
    "  FROM latest GROUP BY k"
#define OVER_BRIEF                                                                                       \
    "SELECT version, countIf(value > 0.5), sum(value), minIf(value, key > 20), HISTOGRAM(key, 0, 40, 4)" \
    "  FROM brief GROUP BY version"
#define OVER_LOG                                                                                              \
    "SELECT toString(key % 20) AS k, count() AS n, max(value) - min(value) AS spread FROM log WHERE key != 2" \
    "  GROUP BY k HAVING n % 3 != 0"
#define OVER_SPREADS "SELECT n, count(), uniqExact(k, spread), max(k) FROM spreads GROUP BY n"
#define OVER_SUMS "SELECT count(), sum(rows), max(finalizeAggregation(total)) FROM sums WHERE rows % 2 = 0"

/* Segment 1 is of a property, 2 of a count of events, 3 of a window of time, and 4 of other segments. */
#define RULES(bound)                                                                                        \
    "INSERT INTO rules VALUES (0, 1, " #bound ", '{\"prop\":\"v\",\"op\":\"gt\",\"value\":" #bound "0}'), " \
    "(0, 2, " #bound ", '{\"event\":\"act\",\"value\":" #bound "}'), "                                      \
    "(0, 3, 0, '{\"event\":\"act\",\"window\":\"" #bound "0s\"}'), "                                        \
    "(0, 4, 0, '{\"all\":[{\"segment\":\"1\"},{\"not\":{\"segment\":\"3\"}}]}')"
#define MEMBERS_FROM_SCRATCH                                                                              \
    "SELECT segment_id, people.entity_id FROM people"                                                     \
    "  LEFT JOIN (SELECT entity_id, count() AS n FROM acts GROUP BY entity_id) AS counts USING entity_id" \
    "  CROSS JOIN rules WHERE (segment_id = 1 AND JSONExtractInt(properties, 'v') > bound * 10)"          \
    "  OR (segment_id = 2 AND n >= bound)"

/* clang-format off */
const Extra extras[] = {
    {CONTINUOUS("of_latest", OVER_LATEST), {{"SELECT * FROM of_latest", OVER_LATEST}}},
    {CONTINUOUS("of_sums", OVER_SUMS), {{"SELECT * FROM of_sums", OVER_SUMS}}},
    {"CREATE TABLE brief (key UInt32, version UInt32, value Nullable(Float64), until DateTime, gone UInt8)"
     "  ENGINE = ReplacingMergeTree(version, gone) ORDER BY key TTL until SETTINGS index_granularity = 8;"
     "CREATE MATERIALIZED VIEW to_brief TO brief AS SELECT key, version, nullIf(value % 9, 0) / 8 AS value,"
     "  now() + log.value - 20 AS until, log.value % 11 = 0 AS gone FROM log;"
     CONTINUOUS("of_brief", OVER_BRIEF),
     {{"SELECT * FROM of_brief", OVER_BRIEF}}},
    {CONTINUOUS("spreads", OVER_LOG) CONTINUOUS("of_spreads", OVER_SPREADS)
     "CREATE TABLE replayed (k String, n UInt64, spread Int64, version UInt8, gone UInt8)"
     "  ENGINE = ReplacingMergeTree(version, gone) ORDER BY k;"
     "CREATE MATERIALIZED VIEW replay TO replayed AS SELECT k, n, spread, _change = 'delete' AS gone FROM spreads;",
     {{"SELECT * FROM spreads", OVER_LOG},
      {"SELECT * FROM of_spreads", OVER_SPREADS},
      {"SELECT k, n, spread FROM replayed", "SELECT * FROM spreads"}}},
    {"CREATE TABLE people (tenant_id UInt8, entity_id UInt32, properties String)"
     "  ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id);"
     "CREATE TABLE rules (tenant_id UInt8, segment_id UInt8, bound UInt8, rule String)"
     "  ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);"
     "CREATE TABLE acts (tenant_id UInt8, entity_id UInt32, event String, properties String, event_time DateTime)"
     "  ENGINE = MergeTree ORDER BY entity_id TTL event_time + 200;"
     "CREATE MATERIALIZED VIEW to_people TO people AS"
     "  SELECT key AS entity_id, concat('{\"v\":', toString(value), '}') AS properties FROM log WHERE value % 2 = 0;"
     "CREATE MATERIALIZED VIEW to_acts TO acts AS"
     "  SELECT key AS entity_id, 'act' AS event, '{}' AS properties, now() - value % 50 AS event_time FROM log;"
     "CREATE TABLE audience ENGINE = Segments(people, rules, acts);"
     "CREATE MATERIALIZED VIEW moves ENGINE = SummingMergeTree ORDER BY (segment_id, entity_id) AS"
     "  SELECT segment_id, entity_id, if(_change = 'enter', 1, -1) AS balance FROM audience;"
     RULES(4) ";",
     {{"SELECT segment_id, entity_id FROM audience WHERE segment_id < 3", MEMBERS_FROM_SCRATCH},
      {"SELECT segment_id, entity_id, 1 FROM audience", "SELECT * FROM moves"}},
     {RULES(2), RULES(9), "DELETE FROM rules WHERE segment_id = 1", "DELETE FROM people WHERE entity_id % 3 = 0",
      "TRUNCATE TABLE acts", "ALTER TABLE people UPDATE properties = '{\"v\":50}' WHERE entity_id < 20"}},
    {0},
};
/* clang-format on */
