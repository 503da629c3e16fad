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
    {0},
};
/* clang-format on */
