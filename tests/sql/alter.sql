-- ALTER, DELETE and OPTIMIZE.
SET mutations_sync = 1;
CREATE TABLE t (day Date, id UInt32, n Int32, plus_one Int64 MATERIALIZED n + 1) ENGINE = MergeTree PARTITION BY toYYYYMM(day) ORDER BY id;
INSERT INTO t SELECT toDate('2024-01-30') + number, number, number * 10 FROM numbers(6);
ALTER TABLE t ADD COLUMN label String DEFAULT concat('n', toString(id)) AFTER id, ADD COLUMN flag UInt8 FIRST;
ALTER TABLE t ADD COLUMN label String;
--! DUPLICATE_COLUMN
ALTER TABLE t ADD COLUMN IF NOT EXISTS label Int8;
SELECT * FROM t WHERE id = 1;
--> 0	2024-01-31	1	n1	10
ALTER TABLE t RENAME COLUMN n TO amount;
ALTER TABLE t RENAME COLUMN id TO key;
--! ALTER_OF_COLUMN_IS_FORBIDDEN
ALTER TABLE t MODIFY COLUMN amount Int64, COMMENT COLUMN flag 'set by hand';
ALTER TABLE t MODIFY COLUMN label REMOVE DEFAULT;
DESCRIBE t;
--> flag	UInt8			set by hand		
--> day	Date					
--> id	UInt32					
--> label	String					
--> amount	Int64					
--> plus_one	Int64	MATERIALIZED	amount + 1			
ALTER TABLE t DROP COLUMN label;
ALTER TABLE t DROP COLUMN label;
--! NOT_FOUND_COLUMN_IN_BLOCK
ALTER TABLE t DROP COLUMN IF EXISTS label;

ALTER TABLE t UPDATE amount = amount + 1, flag = 1 WHERE id % 2 = 1;
SELECT id, flag, amount, plus_one FROM t ORDER BY id;
--> 0	0	0	1
--> 1	1	11	12
--> 2	0	20	21
--> 3	1	31	32
--> 4	0	40	41
--> 5	1	51	52
ALTER TABLE t UPDATE id = 1 WHERE 1;
--! CANNOT_UPDATE_COLUMN
ALTER TABLE t UPDATE plus_one = 1 WHERE 1;
--! CANNOT_UPDATE_COLUMN
ALTER TABLE t DROP COLUMN flag;
ALTER TABLE t ADD COLUMN flag UInt8;
SELECT sum(flag) FROM t;
--> 0
DELETE FROM t WHERE id IN (SELECT number + 5 FROM numbers(1));
ALTER TABLE t DELETE WHERE amount = 40;
ALTER TABLE t DROP PARTITION 202401;
--@ reopen
SELECT id FROM t ORDER BY id;
--> 2
--> 3

ALTER TABLE t ADD INDEX by_amount amount TYPE minmax GRANULARITY 1;
ALTER TABLE t ADD INDEX by_amount amount TYPE minmax GRANULARITY 1;
--! ILLEGAL_COLUMN
ALTER TABLE t MATERIALIZE INDEX by_amount;
ALTER TABLE t DROP INDEX by_amount;
ALTER TABLE t DROP INDEX by_amount;
--! BAD_ARGUMENTS
INSERT INTO t (day, id) VALUES ('2024-02-10', 7), ('2100-01-01', 8);
OPTIMIZE TABLE t FINAL;
SELECT partition, partition_id, rows FROM system.parts WHERE table = 't' AND active ORDER BY partition;
--> 202402	202402	3
--> 210001	210001	1
ALTER TABLE t MODIFY TTL day + INTERVAL 1 YEAR SETTINGS mutations_sync = 1;
SELECT id FROM t;
--> 8
ALTER TABLE t REMOVE TTL;
ALTER TABLE t DROP PARTITION ID '210001';
SELECT count() FROM t;
--> 0

CREATE TABLE sink (id UInt32) ENGINE = Memory;
CREATE MATERIALIZED VIEW copy TO sink AS SELECT id FROM t;
INSERT INTO t (id) VALUES (1);
ALTER TABLE copy MODIFY QUERY SELECT id * 100 AS id FROM t;
INSERT INTO t (id) VALUES (2);
SELECT * FROM sink ORDER BY id;
--> 1
--> 200
--@ own
ALTER TABLE t MODIFY ORDER BY (id, amount);
--! NOT_IMPLEMENTED MODIFY ORDER BY
-- Commands succeed or fail together.
--@ own
ALTER TABLE t DELETE WHERE 1, DROP COLUMN missing;
--! NOT_FOUND_COLUMN_IN_BLOCK
--@ own
SELECT count() FROM t;
--> 2

-- Computed columns follow an update, also through an alias and a lambda.
CREATE TABLE pairs (a Int8, b Int8, gap ALIAS a - b, mixed MATERIALIZED arrayMap(a -> a + b + gap, [a])) ENGINE = MergeTree ORDER BY tuple();
INSERT INTO pairs VALUES (1, 10);
--@ own
UPDATE pairs SET a = b, b = a WHERE gap < 0;
--@ own
SELECT a, b, mixed FROM pairs;
--> 10	1	[20]
ALTER TABLE pairs RENAME COLUMN a TO c;
--@ own
SELECT default_expression FROM system.columns WHERE table = 'pairs' AND name = 'mixed';
--> arrayMap(a -> ((a + b) + gap), [c])
