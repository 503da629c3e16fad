-- Live segments of a store's customers. Three topics feed them, and entries and exits go out on a fourth.
--   store-profiles  {"customer": 7, "properties": {"plan": "gold"}}
--   store-events    {"customer": 7, "time": "2030-01-01 12:00:00", "event": "purchase", "properties": {"amount": 120}}
--   store-rules     {"segment_id": "gold", "rule": {"prop": "plan", "op": "eq", "value": "gold"}}
-- The events are visit, view, cart, purchase, claim and redeem.

CREATE TABLE customers (tenant_id UInt32 DEFAULT 1, entity_id UInt64, properties String)
ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id)
SETTINGS merge_patch = 'properties';

CREATE TABLE customer_events
(
    tenant_id UInt32 DEFAULT 1,
    entity_id UInt64,
    event LowCardinality(String),
    properties String,
    event_time DateTime64(3)
)
ENGINE = MergeTree
PARTITION BY toYYYYMM(event_time)
ORDER BY (tenant_id, entity_id, event_time)
TTL toDateTime(event_time) + INTERVAL 100 DAY;

-- The table starts with these rules. After that they are rows like any other: INSERT, DELETE, or send to store-rules.
CREATE TABLE customer_rules (tenant_id UInt32 DEFAULT 1, segment_id String, rule String)
ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id)
AS
SELECT 1, 'premium_customers', '{"all": [
    {"event": "purchase", "window": "90d", "agg": "sum", "of": "amount", "op": "gt", "value": 1000},
    {"event": "purchase", "window": "90d", "op": "gte", "value": 5},
    {"event": "visit", "op": "gt", "value": 10}]}'
UNION ALL
SELECT 1, 'abandoned_cart', '{"within": "1h", "window": "1d",
    "sequence": [{"event": "cart"}, {"event": "purchase", "absent": true}]}'
UNION ALL
SELECT 1, 'coupon_without_browsing', '{"window": "30d",
    "sequence": [{"event": "claim"}, {"event": "view", "absent": true}, {"event": "redeem"}]}'
UNION ALL
SELECT 1, 'here_now', '{"event": "visit", "window": "5s"}'
UNION ALL
SELECT 1, 'gold_and_here', '{"all": [{"prop": "plan", "op": "eq", "value": "gold"}, {"segment": "here_now"}]}';

CREATE TABLE customer_segments ENGINE = Segments(customers, customer_rules, customer_events);

CREATE TABLE profile_stream (customer UInt64, properties String)
ENGINE = Kafka('localhost:9092', 'store-profiles', 'riffle-segments', 'JSONEachRow');

CREATE MATERIALIZED VIEW keep_profiles TO customers AS
SELECT customer AS entity_id, properties FROM profile_stream;

CREATE TABLE customer_event_stream (customer UInt64, time DateTime64(3), event LowCardinality(String), properties String)
ENGINE = Kafka('localhost:9092', 'store-events', 'riffle-segments', 'JSONEachRow');

CREATE MATERIALIZED VIEW keep_customer_events TO customer_events AS
SELECT customer AS entity_id, event, properties, time AS event_time FROM customer_event_stream;

-- Only a customer with a row can be in a segment. An empty patch makes one, and changes none that exists.
CREATE MATERIALIZED VIEW know_every_visitor TO customers AS
SELECT DISTINCT tenant_id, entity_id, '{}' AS properties FROM customer_events WHERE event = 'visit';

CREATE TABLE rule_stream (segment_id String, rule String)
ENGINE = Kafka('localhost:9092', 'store-rules', 'riffle-segments', 'JSONEachRow') SETTINGS kafka_broadcast = 1;

CREATE MATERIALIZED VIEW keep_rules TO customer_rules AS
SELECT * FROM rule_stream;

-- The key keeps one customer's changes in order.
CREATE TABLE segment_change_output
(
    _key String,
    segment String,
    customer UInt64,
    change String,
    cause String,
    time DateTime64(3, 'UTC')
)
ENGINE = Kafka('localhost:9092', 'store-segment-changes', 'riffle-segments', 'JSONEachRow')
SETTINGS kafka_map_virtual_columns_on_write = 1;

CREATE MATERIALIZED VIEW publish_segment_changes TO segment_change_output AS
SELECT toString(entity_id) AS _key, segment_id AS segment, entity_id AS customer, _change AS change, _cause AS cause,
    _changed_at AS time
FROM customer_segments;

CREATE TABLE segment_moves (minute DateTime, segment_id String, cause String, entered UInt64, exited UInt64)
ENGINE = SummingMergeTree ORDER BY (minute, segment_id, cause);

CREATE MATERIALIZED VIEW count_segment_moves TO segment_moves AS
SELECT toStartOfMinute(_changed_at) AS minute, segment_id, _cause AS cause,
    countIf(_change = 'enter') AS entered, countIf(_change = 'exit') AS exited
FROM customer_segments
GROUP BY minute, segment_id, cause;
