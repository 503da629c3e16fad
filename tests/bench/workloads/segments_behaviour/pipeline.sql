CREATE TABLE source (entity_id String, event LowCardinality(String), properties String, age_ms Int64) ENGINE = {source};

CREATE TABLE entities (tenant_id UInt32, entity_id String, properties String)
ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id);

CREATE TABLE criteria (tenant_id UInt32, segment_id String, rule String)
ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);

CREATE TABLE events (tenant_id UInt32, entity_id String, event LowCardinality(String), properties String,
    event_time DateTime64(3))
ENGINE = MergeTree ORDER BY event_time;

INSERT INTO entities SELECT 1, concat('shopper_', toString(number)), if(number % 4 = 0, '{"plan":"pro"}', '{"plan":"free"}')
FROM numbers(intDiv({rows}, 50));

INSERT INTO criteria FROM INFILE '{criteria}' FORMAT JSONEachRow;

CREATE TABLE audience ENGINE = Segments(entities, criteria, events);

CREATE TABLE movement (segment_id String, entered UInt64, exited UInt64) ENGINE = SummingMergeTree ORDER BY segment_id;

CREATE MATERIALIZED VIEW to_movement TO movement AS
SELECT segment_id, countIf(_change = 'enter') AS entered, countIf(_change = 'exit') AS exited FROM audience GROUP BY segment_id;

CREATE MATERIALIZED VIEW to_events TO events AS
SELECT 1 AS tenant_id, entity_id, event, properties, fromUnixTimestamp64Milli({start_ms} - age_ms) AS event_time FROM source;
