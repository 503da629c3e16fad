-- own-semantics: with no broker, the messages for Kafka tables stay in system.outbox.
CREATE TABLE plain (n Int64, s String, twice ALIAS n * 2) ENGINE = Kafka('nowhere:1', 'a', 'g', 'JSONEachRow');
INSERT INTO plain VALUES (1, 'x'), (2, 'y\n');
SELECT * FROM system.outbox ORDER BY number;
--> default.plain/a	0	\N	{"n":1,"s":"x"}\n	0	[]	[]
--> default.plain/a	1	\N	{"n":2,"s":"y\\n"}\n	0	[]	[]
TRUNCATE TABLE system.outbox;

-- The key and the time stay in the payload, unless the table says otherwise. Numbers are never used again.
CREATE TABLE keyed (_key String, _timestamp DateTime('UTC'), n Int8) ENGINE = Kafka('nowhere:1', 'b', 'g', 'CSV');
INSERT INTO keyed VALUES ('k', 10, 1), ('', 0, 2);
SELECT number, key, value, timestamp_ms FROM system.outbox ORDER BY number;
--> 2	k	"k","1970-01-01 00:00:10",1\n	10000
--> 3		"","1970-01-01 00:00:00",2\n	0
TRUNCATE TABLE system.outbox;
CREATE TABLE mapped (_key Nullable(String), _timestamp DateTime64(6), `_headers.name` Array(String), `_headers.value` Array(String), n Int8)
ENGINE = Kafka('nowhere:1', 'c', 'g', 'TSV') SETTINGS kafka_map_virtual_columns_on_write = 1;
INSERT INTO mapped VALUES ('k', '2020-01-01 00:00:00.123456', ['h', 'i'], ['1', '2'], 7), (NULL, 0, [], [], 8);
SELECT key, value, timestamp_ms, header_names, header_values FROM system.outbox ORDER BY number;
--> k	7\n	1577836800123	['h','i']	['1','2']
--> \N	8\n	0	[]	[]
INSERT INTO mapped VALUES ('k', 0, ['h'], [], 9);
--! SIZES_OF_ARRAYS_DONT_MATCH
INSERT INTO mapped VALUES ('k', '1960-01-01 00:00:00', [], [], 9);
--! INCORRECT_DATA
TRUNCATE TABLE system.outbox;

-- A message of several rows has the key of its last, and a header of its own.
CREATE TABLE bundled (_key String, n Int8) ENGINE = Kafka('nowhere:1', 'd', 'g', 'TSV') SETTINGS kafka_max_rows_per_message = 2;
CREATE TABLE headed (n Int8) ENGINE = Kafka('nowhere:1', 'e', 'g', 'CSVWithNames') SETTINGS kafka_max_rows_per_message = 2;
INSERT INTO bundled VALUES ('a', 1), ('b', 2), ('c', 3);
INSERT INTO headed VALUES (1), (2), (3);
SELECT key, value FROM system.outbox ORDER BY number;
--> b	a\t1\nb\t2\n
--> c	c\t3\n
--> \N	"n"\n1\n2\n
--> \N	"n"\n3\n
ALTER TABLE system.outbox DROP PARTITION 'default.headed/e';
SELECT DISTINCT destination FROM system.outbox;
--> default.bundled/d
TRUNCATE TABLE system.outbox;

-- Messages and their cause are stored together or not at all.
CREATE TABLE events (n Int64) ENGINE = MergeTree ORDER BY n;
CREATE MATERIALIZED VIEW publish TO plain AS SELECT n, 'seen' AS s FROM events;
CREATE MATERIALIZED VIEW picky ENGINE = Null AS SELECT intDiv(1, n) AS q FROM events;
INSERT INTO events VALUES (5);
INSERT INTO events VALUES (6), (0);
--! ILLEGAL_DIVISION
SELECT value FROM system.outbox;
--> {"n":5,"s":"seen"}\n

-- What is written to a Kafka table does not go straight to its views, so this is no loop.
CREATE MATERIALIZED VIEW read_back TO events AS SELECT n FROM plain;
INSERT INTO events VALUES (7);
SELECT groupArray(n) FROM (SELECT n FROM events ORDER BY n);
--> [5,7]

-- Messages outlive their table.
DROP TABLE publish;
DROP TABLE read_back;
DROP TABLE plain;
SELECT destination, count() FROM system.outbox GROUP BY destination;
--> default.plain/a	2

-- A large INSERT keeps its order.
TRUNCATE TABLE system.outbox;
CREATE TABLE wide (n UInt64, s String) ENGINE = Kafka('nowhere:1', 'f', 'g', 'TSV');
INSERT INTO wide SELECT number, repeat('x', 600) FROM numbers(100000);
SELECT count(), uniqExact(number - toUInt64(splitByChar('\t', value)[1])) FROM system.outbox;
--> 100000	1

CREATE TABLE two (n Int8) ENGINE = Kafka('nowhere:1', 'a,b', 'g', 'CSV');
INSERT INTO two VALUES (1);
--! NOT_IMPLEMENTED
CREATE MATERIALIZED VIEW to_two TO two AS SELECT n FROM events;
--! NOT_IMPLEMENTED
CREATE TABLE number_key (_key UInt8, n Int8) ENGINE = Kafka('nowhere:1', 'a', 'g', 'CSV');
INSERT INTO number_key VALUES (1, 1);
--! ILLEGAL_COLUMN
CREATE TABLE bad (n Int8) ENGINE = Kafka('nowhere:1', 'a', 'g', 'CSV') SETTINGS kafka_compression_codec = 'brotli';
--! BAD_ARGUMENTS
CREATE TABLE bad (n Int8) ENGINE = Kafka('nowhere:1', 'a', 'g', 'CSV') SETTINGS kafka_max_rows_per_message = 0;
--! BAD_ARGUMENTS
INSERT INTO system.outbox (value) VALUES ('x');
--! QUERY_NOT_ALLOWED
DROP TABLE system.outbox;
--! QUERY_NOT_ALLOWED
DETACH TABLE system.outbox;
--! NOT_IMPLEMENTED
RENAME TABLE system.outbox TO elsewhere;
--! QUERY_NOT_ALLOWED
ALTER TABLE system.outbox DROP COLUMN key;
--! QUERY_NOT_ALLOWED
SYSTEM SEEK two TO EARLIEST;
--! QUERY_NOT_ALLOWED needs a daemon
