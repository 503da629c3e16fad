-- SHOW, DESCRIBE, EXISTS and the system tables.
CREATE TABLE t (a Int32 DEFAULT 1 + 2 * 3 COMMENT 'x' CODEC(ZSTD(3)), d DateTime, s LowCardinality(String), INDEX i (a, s) TYPE set(10) GRANULARITY 2)
ENGINE = MergeTree() PARTITION BY toYYYYMM(d) ORDER BY (a, d) TTL d + INTERVAL 1 DAY DELETE WHERE a = 1 COMMENT 'hi';
SHOW CREATE TABLE t FORMAT TSVRaw;
--> CREATE TABLE default.t
--> (
-->     `a` Int32 DEFAULT 1 + (2 * 3) COMMENT 'x' CODEC(ZSTD(3)),
-->     `d` DateTime,
-->     `s` LowCardinality(String),
-->     INDEX i (a, s) TYPE set(10) GRANULARITY 2
--> )
--> ENGINE = MergeTree
--> PARTITION BY toYYYYMM(d)
--> ORDER BY (a, d)
--> TTL d + toIntervalDay(1) WHERE a = 1
--> SETTINGS index_granularity = 8192
--> COMMENT 'hi'
CREATE VIEW v AS SELECT a, count() AS n FROM t WHERE a IN (SELECT 1) AND NOT s LIKE 'a%' GROUP BY a ORDER BY a DESC, n LIMIT 1, 2
UNION ALL SELECT a, toUInt64(1) FROM (SELECT -a AS a FROM t) AS inner_query;
SHOW CREATE v FORMAT TSVRaw;
--> CREATE VIEW default.v
--> (
-->     `a` Int32,
-->     `n` UInt64
--> )
--> AS SELECT
-->     a,
-->     count() AS n
--> FROM default.t
--> WHERE (a IN (
-->     SELECT 1
--> )) AND (NOT (s LIKE 'a%'))
--> GROUP BY a
--> ORDER BY
-->     a DESC,
-->     n ASC
--> LIMIT 1, 2
--> UNION ALL
--> SELECT
-->     a,
-->     toUInt64(1)
--> FROM
--> (
-->     SELECT -a AS a
-->     FROM default.t
--> ) AS inner_query
CREATE DICTIONARY words (a UInt64, s String DEFAULT 'none') PRIMARY KEY a SOURCE(CLICKHOUSE(table 't' password 'hunter2')) LAYOUT(HASHED()) LIFETIME(10);
SHOW CREATE DICTIONARY words FORMAT TSVRaw;
--> CREATE DICTIONARY default.words
--> (
-->     `a` UInt64,
-->     `s` String DEFAULT 'none'
--> )
--> PRIMARY KEY a
--> SOURCE(CLICKHOUSE(TABLE 't' PASSWORD '[HIDDEN]'))
--> LIFETIME(MIN 0 MAX 10)
--> LAYOUT(HASHED())
CREATE DATABASE other COMMENT 'more';
SHOW CREATE DATABASE other;
--> CREATE DATABASE other\nENGINE = Atomic\nCOMMENT \'more\'
CREATE TABLE other.k (a Int8) ENGINE = Kafka('localhost:1', 'topic', 'group', 'JSONEachRow') SETTINGS kafka_sasl_password = 'hunter2';
SHOW CREATE other.k;
--> CREATE TABLE other.k\n(\n    `a` Int8\n)\nENGINE = Kafka(\'localhost:1\', \'topic\', \'group\', \'JSONEachRow\')\nSETTINGS kafka_sasl_password = \'[HIDDEN]\'

SHOW TABLES;
--> t
--> v
--> words
SHOW TABLES FROM other;
--> k
SHOW TABLES NOT LIKE 'w%' LIMIT 1;
--> t
SHOW TABLES FROM nowhere;
--! UNKNOWN_DATABASE
SHOW DATABASES LIKE 'oth%';
--> other
SHOW DICTIONARIES;
--> words
DESC v;
--> a	Int32					
--> n	UInt64					
DESCRIBE (SELECT 1 + 1, 'a' AS b);
--> plus(1, 1)	UInt16					
--> b	String					
DESCRIBE numbers(1);
--> number	UInt64					
DESCRIBE missing;
--! UNKNOWN_TABLE
EXISTS t;
--> 1
EXISTS VIEW t;
--> 0
EXISTS DICTIONARY words;
--> 1
EXISTS system.one;
--> 1

SELECT * FROM system.one;
--> 0
SELECT number FROM system.numbers WHERE number % 2 = 1 LIMIT 2;
--> 1
--> 3
SELECT name, engine, engine_full, partition_key, sorting_key, primary_key, total_rows, comment FROM system.tables WHERE name IN ('t', 'v') ORDER BY name;
--> t	MergeTree	MergeTree PARTITION BY toYYYYMM(d) ORDER BY (a, d) TTL d + toIntervalDay(1) WHERE a = 1 SETTINGS index_granularity = 8192	toYYYYMM(d)	a, d	a, d	0	hi
--> v	View					\N	
SELECT name, type, position, default_kind, default_expression, is_in_partition_key, is_in_sorting_key, compression_codec
FROM system.columns WHERE table = 't' ORDER BY position;
--> a	Int32	1	DEFAULT	1 + (2 * 3)	0	1	CODEC(ZSTD(3))
--> d	DateTime	2			1	1	
--> s	LowCardinality(String)	3			0	0	
SELECT name, comment FROM system.databases WHERE name = 'other';
--> other	more
SELECT name, is_aggregate FROM system.functions WHERE name IN ('sum', 'lower') ORDER BY name;
--> lower	0
--> sum	1
SET join_use_nulls = 1;
SELECT value, changed FROM system.settings WHERE name = 'join_use_nulls';
--> 1	1
SELECT count() FROM system.view_refreshes;
--> 0

SYSTEM FLUSH LOGS;
--@ own
SELECT query_kind, type, exception_code FROM system.query_log WHERE query = 'DESCRIBE missing';
--> Describe	ExceptionWhileProcessing	60
--@ own
SELECT countIf(query LIKE '%[HIDDEN]%'), countIf(query LIKE '%hunter2%') FROM system.query_log;
--> 2	0
--@ own
EXPLAIN SYNTAX SELECT a FROM t WHERE a BETWEEN 1 AND 2;
--> SELECT a
--> FROM t
--> WHERE (a >= 1) AND (a <= 2)
