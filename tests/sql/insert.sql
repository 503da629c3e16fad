-- INSERT with VALUES, SELECT and FORMAT.
CREATE TABLE t (id UInt32, name String DEFAULT 'nobody', score Nullable(Float64) DEFAULT 1, twice MATERIALIZED id * 2, next ALIAS id + 1)
ENGINE = MergeTree ORDER BY id;
INSERT INTO t VALUES (1, 'a\tb', -1.5), (2, 'it''s', NULL) (3, DEFAULT, DEFAULT), (4, NULL, 1e2),;
INSERT INTO t (name, id) VALUES (concat('x', 'y'), 2 + 3), (12, '6'), /* a comment */ ('', 0x07);
INSERT INTO t (* EXCEPT (name)) SELECT number + 8, number FROM numbers(2);
INSERT INTO TABLE t FORMAT JSONEachRow {"id": 10} {"id": 11, "name": null, "score": null};
INSERT INTO t (id, name) FORMAT CSV 12,"a;b";
SELECT *, twice, next FROM t ORDER BY id;
--> 1	a\tb	-1.5	2	2
--> 2	it\'s	\N	4	3
--> 3	nobody	1	6	4
--> 4	nobody	100	8	5
--> 5	xy	1	10	6
--> 6	12	1	12	7
--> 7		1	14	8
--> 8	nobody	0	16	9
--> 9	nobody	1	18	10
--> 10	nobody	1	20	11
--> 11	nobody	\N	22	12
--> 12	a;b	1	24	13
INSERT INTO t (id, twice) VALUES (1, 1);
--! ILLEGAL_COLUMN
INSERT INTO t (id, next) VALUES (1, 1);
--! NO_SUCH_COLUMN_IN_TABLE
INSERT INTO t (nam) VALUES ('a');
--! NO_SUCH_COLUMN_IN_TABLE
INSERT INTO t (id, id) VALUES (1, 1);
--! DUPLICATE_COLUMN
INSERT INTO t SELECT 1;
--! NUMBER_OF_COLUMNS_DOESNT_MATCH
INSERT INTO missing VALUES (1);
--! UNKNOWN_TABLE

CREATE TABLE kinds (a Array(Nullable(Int8)), m Map(String, Array(UInt8)), p Tuple(Date, String), d Decimal(30, 20), e Enum('x' = 1, 'y' = 2),
    b Bool, u UUID, at DateTime64(3), l LowCardinality(String)) ENGINE = Memory;
INSERT INTO kinds VALUES ([1, NULL, -3], {'k': [1], 'j': []}, ('2024-01-02', 'a)'), 0.12345678901234567891, 'y', true,
    '61f0c404-5cb3-11e7-907b-a6006ad3dba0', '2024-01-02 03:04:05.678', 'low'),
    ([3 - 1], map('k', [2]), (toDate('2024-01-03'), 'it''s'), -1, 1, 0, toUUID('61f0c404-5cb3-11e7-907b-a6006ad3dba1'), toDateTime('2024-01-02 00:00:00'), upper('a'));
SELECT * FROM kinds;
--> [1,NULL,-3]	{'k':[1],'j':[]}	('2024-01-02','a)')	0.12345678901234567891	y	true	61f0c404-5cb3-11e7-907b-a6006ad3dba0	2024-01-02 03:04:05.678	low
--> [2]	{'k':[2]}	('2024-01-03','it\'s')	-1	x	false	61f0c404-5cb3-11e7-907b-a6006ad3dba1	2024-01-02 00:00:00.000	A

CREATE TABLE carts (id UInt8, items Nested(sku String, n UInt8)) ENGINE = MergeTree ORDER BY id;
INSERT INTO carts VALUES (1, ['a', 'b'], [1]);
--! SIZES_OF_ARRAYS_DONT_MATCH
INSERT INTO carts (id, items.sku) VALUES (2, ['a', 'b']);
CREATE MATERIALIZED VIEW to_carts TO carts AS SELECT toUInt8(id) AS id FROM t WHERE 0;
INSERT INTO to_carts VALUES (3);
SELECT * FROM carts ORDER BY id;
--> 2	['a','b']	[0,0]
--> 3	[]	[]

-- A refused row is named, and nothing of its statement is kept.
--@ own
INSERT INTO t (id) VALUES (20), (4294967296);
--! VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE row 2: column 'id'
--@ own
INSERT INTO t (id) VALUES (20), (3.7);
--! CANNOT_PARSE_NUMBER row 2: column 'id'
--@ own
INSERT INTO t (id) VALUES (1 - 2);
--! CANNOT_CONVERT_TYPE row 1: column 'id'
--@ own
INSERT INTO t VALUES (20, 'a');
--! SYNTAX_ERROR 2 of the 3 values
--@ own
INSERT INTO t FORMAT JSONEachRow
{"id": 20}
{"id": 21}
{"id": "many"};
--! CANNOT_PARSE_NUMBER row 3
--@ own
SELECT count() FROM t;
--> 12
