-- own-semantics
-- A continuous view equals its SELECT at every moment, and passes on each group that changes.
SYSTEM SET FAKE TIME '2040-01-01 00:00:00';
CREATE TABLE carts (id UInt32, shop String, total Float64, items Nullable(UInt8), until DateTime, version UInt8, gone UInt8)
ENGINE = ReplacingMergeTree(version, gone) ORDER BY id TTL until;
INSERT INTO carts VALUES (1, 'a', 0.1, 2, '2041-01-01', 1, 0), (2, 'a', 0.2, NULL, '2040-06-01', 1, 0);
CREATE MATERIALIZED VIEW shops REFRESH CONTINUOUSLY AS
SELECT shop, count() AS carts, sum(total) AS money, max(items) AS most, uniqExactIf(items, total > 0) AS sizes FROM carts GROUP BY shop;
CREATE TABLE changes (step UInt8 DEFAULT 0, shop String, carts UInt64, change String) ENGINE = MergeTree ORDER BY tuple();
CREATE MATERIALIZED VIEW watching TO changes AS SELECT shop, carts, _change AS change FROM shops;
SELECT * FROM shops;
--> a	2	0.30000000000000004	2	1

-- Huge and infinite values leave nothing behind.
INSERT INTO carts VALUES (3, 'a', 1e308, 9, '2041-01-01', 1, 0), (4, 'a', inf, 9, '2041-01-01', 1, 0), (5, 'a', 1e308, 1, '2041-01-01', 1, 0);
SELECT * FROM shops;
--> a	5	inf	9	3
--@ reopen
SYSTEM SET FAKE TIME '2040-01-01 00:00:00';
INSERT INTO carts VALUES (3, 'b', 7, 9, '2041-01-01', 2, 0), (4, 'a', 0, 0, '2041-01-01', 2, 1), (1, 'late', 5, 5, '2041-01-01', 0, 0);
DELETE FROM carts WHERE id = 5;
SELECT * FROM shops ORDER BY shop;
--> a	2	0.30000000000000004	2	1
--> b	1	7	9	1

-- A write that changes no group passes nothing on; one that empties a group deletes it.
TRUNCATE TABLE changes;
INSERT INTO carts VALUES (3, 'b', 7, 9, '2042-01-01', 3, 0);
SYSTEM SET FAKE TIME '2040-06-01 00:00:00';
ALTER TABLE carts UPDATE shop = 'c' WHERE id = 3;
SELECT shop, carts, change FROM changes ORDER BY shop;
--> a	1	upsert
--> b	1	delete
--> c	1	upsert

-- A view of a view, with HAVING and a key that is not shown.
CREATE MATERIALIZED VIEW crowded REFRESH CONTINUOUSLY AS SELECT count() * 10 AS score FROM shops GROUP BY carts HAVING count() > 1;
SELECT * FROM crowded;
--> 20
INSERT INTO carts VALUES (6, 'c', 1, 1, '2041-01-01', 1, 0);
SELECT count() FROM crowded;
--> 0
TRUNCATE TABLE carts;
SELECT count() FROM shops;
--> 0

-- Over a table that folds its rows, it sees the folded ones.
CREATE TABLE balances (account UInt8, amount Int32) ENGINE = SummingMergeTree ORDER BY account;
CREATE MATERIALIZED VIEW debts REFRESH CONTINUOUSLY AS SELECT count() AS accounts, min(amount) AS worst FROM balances WHERE amount < 0;
SELECT * FROM debts;
--> 0	0
INSERT INTO balances VALUES (1, -5), (2, -1), (1, -5);
INSERT INTO balances VALUES (2, 3);
SELECT * FROM debts;
--> 1	-10

-- A row on which the view fails is set aside, and stays in its table.
CREATE TABLE divisors (n UInt8) ENGINE = MergeTree ORDER BY n;
CREATE MATERIALIZED VIEW quotients REFRESH CONTINUOUSLY AS SELECT n % 2 AS odd, sum(intDiv(12, n)) AS total FROM divisors GROUP BY odd;
INSERT INTO divisors VALUES (2), (0), (4);
SELECT *, (SELECT count() FROM divisors) FROM quotients;
--> 0	9	3
SELECT table, raw_message, error LIKE 'ILLEGAL_DIVISION%' FROM system.dead_letter_queue;
--> divisors	{"n":0}	1
DELETE FROM divisors WHERE n < 3;
SELECT * FROM quotients;
--> 0	3

CREATE MATERIALIZED VIEW bad REFRESH CONTINUOUSLY AS SELECT count() FROM carts WHERE until > now() GROUP BY shop;
--! NOT_IMPLEMENTED REFRESH EVERY
CREATE MATERIALIZED VIEW bad REFRESH CONTINUOUSLY AS SELECT uniq(id) FROM carts GROUP BY shop;
--! NOT_IMPLEMENTED REFRESH EVERY
CREATE MATERIALIZED VIEW bad REFRESH CONTINUOUSLY AS SELECT count() FROM carts JOIN divisors ON id = n GROUP BY shop;
--! NOT_IMPLEMENTED REFRESH EVERY
CREATE MATERIALIZED VIEW bad REFRESH CONTINUOUSLY AS SELECT shop FROM carts;
--! NOT_IMPLEMENTED GROUP BY
INSERT INTO debts VALUES (1, 1);
--! NOT_IMPLEMENTED follow from other tables
DROP TABLE divisors;
--! UNKNOWN_TABLE quotients

-- A view that is attached again catches up, even if its source is now another table.
DETACH TABLE quotients;
DROP TABLE divisors;
CREATE TABLE divisors (n Int64) ENGINE = MergeTree ORDER BY n;
INSERT INTO divisors VALUES (-3);
ATTACH TABLE quotients;
OPTIMIZE TABLE quotients FINAL;
SELECT * FROM quotients;
--> -1	-4

-- A new column whose default changes by itself gets its values once, so a row leaves the group that it joined.
SYSTEM SET FAKE TIME '2031-03-01 00:00:00';
CREATE TABLE visits (id UInt8) ENGINE = MergeTree ORDER BY id;
INSERT INTO visits VALUES (1), (2);
ALTER TABLE visits ADD COLUMN seen DateTime DEFAULT now();
CREATE MATERIALIZED VIEW by_time REFRESH CONTINUOUSLY AS SELECT seen, count() AS n FROM visits GROUP BY seen;
SYSTEM SET FAKE TIME '2031-03-02 00:00:00';
DELETE FROM visits WHERE id = 1;
SELECT * FROM by_time;
--> 2031-03-01 00:00:00	1

-- Rows of other types cannot be compared with the old ones, so a reader would keep groups that have gone.
CREATE MATERIALIZED VIEW heard ENGINE = Memory AS SELECT toString(n) AS n, _change AS change FROM by_time;
ALTER TABLE by_time MODIFY QUERY SELECT seen, avg(id) AS n FROM visits WHERE id > 5 GROUP BY seen;
--! NOT_IMPLEMENTED would not hear

-- As in its SELECT, uniqExact tells 0 from -0.
CREATE TABLE zeros (id UInt8, x Float64) ENGINE = MergeTree ORDER BY id;
CREATE MATERIALIZED VIEW signs REFRESH CONTINUOUSLY AS SELECT uniqExact(x) AS a, uniqExactIf([x], id > 1) AS b FROM zeros;
INSERT INTO zeros VALUES (1, 0), (2, -0.0), (3, 0);
SELECT * FROM signs UNION ALL SELECT uniqExact(x), uniqExactIf([x], id > 1) FROM zeros;
--> 2	2
--> 2	2
DELETE FROM zeros WHERE id = 2;
SELECT * FROM signs;
--> 1	1
