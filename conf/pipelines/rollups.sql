-- Clicks from Kafka, kept for 30 days, with hourly and daily rollups that are kept for good. A message looks like
--   {"time": "2030-01-01 12:00:00", "user_id": 7, "country": "NZ", "action": "purchase", "amount": 19.5}

CREATE TABLE click_stream
(
    time DateTime,
    user_id UInt64,
    country LowCardinality(String),
    action LowCardinality(String),
    amount Float64
)
ENGINE = Kafka('localhost:9092', 'clicks', 'riffle-rollups', 'JSONEachRow');

CREATE TABLE clicks
(
    time DateTime,
    user_id UInt64,
    country LowCardinality(String),
    action LowCardinality(String),
    amount Float64
)
ENGINE = MergeTree
PARTITION BY toYYYYMM(time)
ORDER BY (time, user_id)
TTL time + INTERVAL 30 DAY;

CREATE MATERIALIZED VIEW keep_clicks TO clicks AS
SELECT * FROM click_stream;

-- A rollup stores unfinished aggregates, so that its rows can be combined into any coarser total:
--   SELECT country, uniqExactMerge(users), sumMerge(revenue) FROM clicks_hourly GROUP BY country
CREATE TABLE clicks_hourly
(
    hour DateTime,
    country LowCardinality(String),
    action LowCardinality(String),
    events AggregateFunction(count),
    users AggregateFunction(uniqExact, UInt64),
    revenue AggregateFunction(sum, Float64)
)
ENGINE = AggregatingMergeTree
PARTITION BY toYYYYMM(hour)
ORDER BY (hour, country, action);

CREATE MATERIALIZED VIEW roll_up_hours TO clicks_hourly AS
SELECT
    toStartOfHour(time) AS hour,
    country,
    action,
    countState() AS events,
    uniqExactState(user_id) AS users,
    sumState(amount) AS revenue
FROM clicks
GROUP BY ALL;

CREATE TABLE clicks_daily
(
    day Date,
    country LowCardinality(String),
    events AggregateFunction(count),
    users AggregateFunction(uniqExact, UInt64),
    revenue AggregateFunction(sum, Float64)
)
ENGINE = AggregatingMergeTree
PARTITION BY toYYYYMM(day)
ORDER BY (day, country);

CREATE MATERIALIZED VIEW roll_up_days TO clicks_daily AS
SELECT
    toDate(time) AS day,
    country,
    countState() AS events,
    uniqExactState(user_id) AS users,
    sumState(amount) AS revenue
FROM clicks
GROUP BY ALL;
