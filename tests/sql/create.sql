-- Creating, replacing, renaming and dropping objects.
CREATE DATABASE shop;
CREATE DATABASE shop;
--! DATABASE_ALREADY_EXISTS
CREATE DATABASE IF NOT EXISTS shop;
USE shops;
--! UNKNOWN_DATABASE
USE shop;
CREATE TABLE orders (id INT, note VARCHAR NULL, total DEFAULT price * 2, price Float32 DEFAULT 1.5 COMMENT 'each', items Nested(sku String, n UInt8))
ENGINE = MergeTree PRIMARY KEY id;
DESCRIBE orders;
--> id	Int32					
--> note	Nullable(String)					
--> total	Float64	DEFAULT	price * 2			
--> price	Float32	DEFAULT	1.5	each		
--> items.sku	Array(String)					
--> items.n	Array(UInt8)					
CREATE TABLE orders (id Int8) ENGINE = Memory;
--! TABLE_ALREADY_EXISTS
CREATE TABLE IF NOT EXISTS orders (id Int8) ENGINE = Memory;
CREATE TABLE nowhere.t (id Int8) ENGINE = Memory;
--! UNKNOWN_DATABASE
CREATE TABLE twice (id Int8, id Int8) ENGINE = Memory;
--! ILLEGAL_COLUMN
CREATE TABLE typo (id Integr) ENGINE = Memory;
--! UNKNOWN_TYPE
INSERT INTO orders (id, items.sku, items.n) VALUES (1, ['a', 'b'], [1, 2]);
SELECT * FROM shop.orders;
--> 1	\N	3	1.5	['a','b']	[1,2]

CREATE TABLE same AS orders;
CREATE TABLE volatile AS orders ENGINE = Memory;
CREATE TABLE evens ENGINE = MergeTree ORDER BY n AS SELECT number * 2 AS n FROM numbers(3);
CREATE TABLE shaped ENGINE = Memory EMPTY AS SELECT 1 AS n;
CREATE TABLE bare (n Int8);
SELECT name, engine, sorting_key, total_rows FROM system.tables WHERE database = 'shop' ORDER BY name;
--> bare	MergeTree		0
--> evens	MergeTree	n	3
--> orders	MergeTree	id	1
--> same	MergeTree	id	0
--> shaped	Memory		0
--> volatile	Memory		0
CREATE OR REPLACE TABLE evens ENGINE = MergeTree ORDER BY n AS SELECT n + 10 AS n FROM evens;
SELECT * FROM evens ORDER BY n;
--> 10
--> 12
--> 14
CREATE TABLE failing ENGINE = Memory AS SELECT throwIf(number = 2) AS n FROM numbers(5);
--! FUNCTION_THROW_IF_VALUE_IS_NON_ZERO
EXISTS failing;
--> 0

RENAME TABLE evens TO passing, bare TO evens, passing TO moved;
SELECT (SELECT count() FROM evens), (SELECT count() FROM moved);
--> 0	3
EXCHANGE TABLES evens AND moved;
SELECT (SELECT count() FROM evens), (SELECT count() FROM moved);
--> 3	0
RENAME TABLE evens TO orders;
--! TABLE_ALREADY_EXISTS
DETACH TABLE evens;
SELECT * FROM evens;
--! UNKNOWN_TABLE
EXISTS TABLE evens;
--> 0
ATTACH TABLE evens;
SELECT sum(n) FROM evens;
--> 36
TRUNCATE evens;
TRUNCATE TABLE IF EXISTS missing;
SELECT count() FROM evens;
--> 0

CREATE FUNCTION linear AS (x, k, b) -> k * x + b;
CREATE FUNCTION linear AS x -> x;
--! FUNCTION_ALREADY_EXISTS
CREATE FUNCTION plus AS x -> x;
--! FUNCTION_ALREADY_EXISTS
CREATE VIEW lines AS SELECT linear(id, 2, 1) AS y FROM orders;
CREATE MATERIALIZED VIEW totals ENGINE = SummingMergeTree ORDER BY tuple() POPULATE AS SELECT sum(id) AS ids FROM orders;
USE default;
INSERT INTO shop.orders (id) VALUES (4);
SELECT * FROM shop.lines ORDER BY y;
--> 3
--> 9
SELECT sum(ids) FROM shop.totals;
--> 5
CREATE OR REPLACE VIEW shop.lines AS SELECT 'replaced' AS y;
--@ reopen
SELECT *, linear(1, 1, 1) FROM shop.lines;
--> replaced	2
DROP VIEW shop.orders;
--! INCORRECT_QUERY
DROP VIEW shop.lines;
DROP TABLE shop.lines;
--! UNKNOWN_TABLE
DROP TABLE IF EXISTS shop.lines SYNC;
DROP FUNCTION linear;
DROP FUNCTION IF EXISTS linear;
DROP DATABASE shop;
EXISTS DATABASE shop;
--> 0
--@ own
DROP DATABASE system;
--! QUERY_NOT_ALLOWED built in
