-- own-semantics
-- Reads without FINAL show one row per key and partition, and equal keys keep their order of arrival.
CREATE TABLE latest (id UInt8, part UInt8, value String) ENGINE = ReplacingMergeTree PARTITION BY part ORDER BY id;
INSERT INTO latest VALUES (1, 0, 'a'), (1, 0, 'b'), (1, 1, 'c');
INSERT INTO latest VALUES (1, 0, 'd');
SELECT part, value FROM latest ORDER BY part;
--> 0	d
--> 1	c
DELETE FROM latest WHERE value = 'd';
--@ reopen
SELECT part, value FROM latest ORDER BY part;
--> 1	c

CREATE TABLE sums (id UInt8, n Int32) ENGINE = SummingMergeTree ORDER BY id;
INSERT INTO sums VALUES (1, 1), (2, 5);
INSERT INTO sums VALUES (1, 4), (2, 1);
SELECT * FROM sums;
--> 1	5
--> 2	6
DELETE FROM sums WHERE n = 5;
SELECT * FROM sums;
--> 2	6

CREATE TABLE log (id UInt8, line UInt32) ENGINE = MergeTree ORDER BY id SETTINGS index_granularity = 4;
INSERT INTO log SELECT number % 2, number FROM numbers(20);
INSERT INTO log SELECT number % 2, number + 20 FROM numbers(6);
OPTIMIZE TABLE log FINAL;
SELECT groupArray(line) FROM log WHERE id = 1;
--> [1,3,5,7,9,11,13,15,17,19,21,23,25]

CREATE TABLE scratch (n UInt8) ENGINE = Memory;
INSERT INTO scratch VALUES (1);
--@ reopen
SELECT count() FROM scratch;
--> 0
CREATE TABLE copies (n UInt8) ENGINE = ReplicatedMergeTree('/path', 'one') ORDER BY n;
--! NOT_IMPLEMENTED write ENGINE = MergeTree
