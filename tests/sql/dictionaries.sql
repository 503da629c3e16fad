-- Dictionaries over tables.
CREATE TABLE shops (id UInt32, city String, rank Nullable(UInt8)) ENGINE = MergeTree ORDER BY id;
INSERT INTO shops VALUES (1, 'Oslo', 3), (2, 'Lima', NULL), (2, 'Lima again', 1);
CREATE DICTIONARY shop (id UInt32, city String DEFAULT '?', rank Nullable(UInt8))
PRIMARY KEY id SOURCE(CLICKHOUSE(TABLE 'shops')) LIFETIME(0) LAYOUT(HASHED());
SELECT number, dictGet('shop', 'city', number), dictGet(shop, 'rank', number), dictHas('default.shop', number) FROM numbers(4);
--> 0	?	\N	0
--> 1	Oslo	3	1
--> 2	Lima	\N	1
--> 3	?	\N	0
SELECT dictGetOrDefault('shop', 'city', number, toString(number)), dictGetOrNull('shop', 'city', number) FROM numbers(3);
--> 0	\N
--> Oslo	Oslo
--> Lima	Lima
SELECT dictGet('shop', ('city', 'rank'), 1) AS both, both.city, dictGetString('shop', 'city', toUInt8(1));
--> ('Oslo',3)	Oslo	Oslo
SELECT dictGet('shop', 'city', nullIf(number, 0)) AS city, toTypeName(city) FROM numbers(2);
--> \N	Nullable(String)
--> Oslo	Nullable(String)
SELECT * FROM shop ORDER BY id;
--> 1	Oslo	3
--> 2	Lima	\N
SELECT dictGet('shop', 'town', 1);
--! BAD_ARGUMENTS
SELECT dictGet('shoe', 'city', 1);
--! BAD_ARGUMENTS
SELECT dictGetUInt8('shop', 'city', 1);
--! TYPE_MISMATCH

CREATE DICTIONARY by_city (city String, id UInt32, rank Nullable(UInt8))
PRIMARY KEY city, id SOURCE(CLICKHOUSE(QUERY 'SELECT city, id, rank FROM default.shops')) LIFETIME(0) LAYOUT(COMPLEX_KEY_HASHED());
SELECT dictGet('by_city', 'rank', ('Oslo', 1)), dictHas('by_city', ('Oslo', 2));
--> 3	0

CREATE TABLE sales (shop UInt64) ENGINE = Null;
CREATE TABLE sales_by_city (city String) ENGINE = MergeTree ORDER BY city;
CREATE MATERIALIZED VIEW locating TO sales_by_city AS SELECT dictGet('default.shop', 'city', shop) AS city FROM sales;
INSERT INTO shops VALUES (3, 'Pune', 1);
INSERT INTO sales VALUES (1), (3);
SYSTEM RELOAD DICTIONARY shop;
INSERT INTO sales VALUES (3);
SELECT * FROM sales_by_city ORDER BY city;
--> ?
--> Oslo
--> Pune
