-- Every engine and kind of object, and every kind of entry in the commit log.
CREATE DATABASE shop;
CREATE FUNCTION doubled AS x -> x * 2;
CREATE TABLE shop.stream (key UInt32, value Int64) ENGINE = Kafka('127.0.0.1:1', 'in', 'group', 'JSONEachRow');
CREATE TABLE shop.output (key UInt32, value Int64) ENGINE = Kafka('127.0.0.1:1', 'out', 'group', 'JSONEachRow');
CREATE TABLE shop.entry (key UInt32, value Int64) ENGINE = Null;
CREATE TABLE shop.scratch (key UInt32) ENGINE = Memory;
CREATE TABLE shop.log
(
    key UInt32,
    value Int64 CODEC(ZSTD(3)),
    label String MATERIALIZED toString(doubled(value)),
    next ALIAS key + 1,
    until DateTime DEFAULT now() + value * 60,
    items Nested(name String),
    INDEX by_label label TYPE bloom_filter GRANULARITY 1,
    INDEX by_remainder value % 5 TYPE minmax GRANULARITY 1
)
ENGINE = MergeTree PARTITION BY key % 2 ORDER BY (key, -value) TTL until SETTINGS index_granularity = 16;
CREATE TABLE shop.profiles (key UInt32, version Int64, gone UInt8, properties String)
ENGINE = ReplacingMergeTree(version, gone) ORDER BY key SETTINGS merge_patch = 'properties';

CREATE MATERIALIZED VIEW shop.consume TO shop.entry AS SELECT * FROM shop.stream;
CREATE MATERIALIZED VIEW shop.keep TO shop.log AS SELECT * FROM shop.entry;
CREATE MATERIALIZED VIEW shop.send TO shop.output AS SELECT * FROM shop.entry WHERE value % 20 = 0;
CREATE MATERIALIZED VIEW shop.patch TO shop.profiles AS
SELECT key, value AS version, value = 99 AS gone, concat('{"p', toString(value % 3), '":', toString(value), '}') AS properties
FROM shop.entry;
CREATE MATERIALIZED VIEW shop.totals ENGINE = SummingMergeTree ORDER BY key AS SELECT * FROM shop.entry;
CREATE MATERIALIZED VIEW shop.spread REFRESH CONTINUOUSLY AS
SELECT key % 3 AS class, count() AS n, HISTOGRAM(version, 0, 200, 4) AS bins FROM shop.profiles GROUP BY class;
CREATE MATERIALIZED VIEW shop.daily REFRESH EVERY 1 DAY ENGINE = MergeTree ORDER BY n AS SELECT count() AS n FROM shop.log;
CREATE DICTIONARY shop.names (n UInt64, text String) PRIMARY KEY n SOURCE(CLICKHOUSE(DB 'default' TABLE 'composites'))
LAYOUT(HASHED()) LIFETIME(0);
CREATE VIEW shop.named AS SELECT key, dictGet('shop.names', 'text', key) AS name FROM shop.totals;

CREATE TABLE shop.people (tenant_id String, entity_id UInt32, properties JSON)
ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id);
CREATE TABLE shop.rules (tenant_id String, segment_id String, rule String)
ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);
CREATE TABLE shop.acts (tenant_id String, entity_id UInt32, event String, properties String, event_time DateTime)
ENGINE = MergeTree ORDER BY entity_id;
CREATE TABLE shop.audience ENGINE = Segments(shop.people, shop.rules, shop.acts);
CREATE MATERIALIZED VIEW shop.moves ENGINE = MergeTree ORDER BY entity_id AS
SELECT segment_id, entity_id, _change AS change, _changed_at AS time FROM shop.audience;
INSERT INTO shop.rules VALUES
    ('', 'adult', '{"prop":"age","op":"gte","value":18}'), ('', 'active', '{"event":"visit","window":"10m"}');
INSERT INTO shop.people VALUES ('', 1, '{"age":17}'), ('', 2, '{"age":40}');
INSERT INTO shop.acts VALUES ('', 1, 'visit', '{}', '2029-12-31 23:59:00');

INSERT INTO shop.entry SELECT number % 10, number FROM numbers(60);
INSERT INTO shop.entry SELECT number % 10, number FROM numbers(60, 40);
DELETE FROM shop.log WHERE value % 7 = 0;
ALTER TABLE shop.log ADD COLUMN added UInt8 DEFAULT 5;
ALTER TABLE shop.log RENAME COLUMN added TO renamed;
SYSTEM WAIT VIEW shop.daily;

CREATE TABLE shop.away ENGINE = MergeTree ORDER BY n AS SELECT 1 AS n;
DETACH TABLE shop.away;
