-- Constants, dictionaries, NULLs, short circuits, lambdas, IN and subqueries.
SELECT if(number = 0, -1, intDiv(12, number)) FROM numbers(4);
--> -1
--> 12
--> 6
--> 4
SELECT multiIf(number = 0, 0, intDiv(6, number) = 6, 1, number = 2, 2, intDiv(1, number - 2)) FROM numbers(4);
--> 0
--> 1
--> 2
--> 1
SELECT number FROM numbers(5) WHERE number != 0 AND intDiv(4, number) = 2;
--> 2
SELECT number FROM numbers(5) WHERE number = 0 OR intDiv(4, number) = 2;
--> 0
--> 2
SELECT if(number < 2, if(number = 0, 0, intDiv(1, number)), intDiv(9, number - 1)) FROM numbers(4);
--> 0
--> 1
--> 9
--> 4
SELECT if(number = 1, 0, intDiv(1, number)) FROM numbers(3);
--! ILLEGAL_DIVISION
SELECT if(0, intDiv(1, 0), 2);
--> 2
SELECT intDiv(1, 0) FROM numbers(0);
--! ILLEGAL_DIVISION
SELECT intDiv(10, nullIf(number, 0)) FROM numbers(3);
--> \N
--> 10
--> 5
SELECT NULL + 1, toTypeName(length(NULL)), toTypeName(toNullable(1) + 1);
--> \N	Nullable(Nothing)	Nullable(UInt16)
SELECT toTypeName(upper(s)), toTypeName(concat(s, toString(number))), toTypeName(s = 'a') FROM (SELECT toLowCardinality(toString(number)) AS s, number FROM numbers(1));
--> LowCardinality(String)	String	LowCardinality(UInt8)
SELECT sum(toUInt8(s)) FROM (SELECT toLowCardinality(if(number % 3 = 0, 'none', toString(number % 3))) AS s FROM numbers(100) LIMIT 99) WHERE s != 'none';
--> 99
SELECT countIf(a = b) FROM (SELECT rand() AS a, rand() AS b FROM numbers(100));
--> 100
SELECT arrayMap(x -> x + number, range(number)) FROM numbers(4);
--> []
--> [1]
--> [2,3]
--> [3,4,5]
SELECT arrayMap(x -> arrayMap(y -> x * 10 + y + number, range(x)), [1, 2]) FROM numbers(2);
--> [[10],[20,21]]
--> [[11],[21,22]]
SELECT arrayMap(x -> arrayMap(x -> x + 1, x), [[1], [], [2, 3]]);
--> [[2],[],[3,4]]
SELECT arrayMap((a, b) -> a * b, [1, 2], [number, 3]), arrayMap((a, b) -> a + b, [(1, number)]) FROM numbers(2);
--> [0,6]	[1]
--> [1,6]	[2]
SELECT arrayMap(x -> if(x = 0, 0, intDiv(number, x)), [0, 1, 2]) FROM numbers(3, 2);
--> [0,3,1]
--> [0,4,2]
SELECT arrayMap(x -> x, [1, 2]) AS same, arrayMap(y -> arraySum(same) + y, [number]) FROM numbers(2);
--> [1,2]	[3]
--> [1,2]	[4]
SELECT arrayMap(x -> (x + 1 AS y) * y, [1, 2]), arrayMap(x -> x + 1, []), arrayMap(x -> NULL, [1]);
--> [4,9]	[]	[NULL]
SELECT number % 2 AS k, arrayMap(x -> x + sum(number) + k, [1, 2]) FROM numbers(5) GROUP BY k ORDER BY k;
--> 0	[7,8]
--> 1	[6,7]
SELECT arrayMap((a, b) -> a, [1], [1, 2]);
--! SIZES_OF_ARRAYS_DONT_MATCH
SELECT arrayMap((a, b) -> a, [1]);
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT number IN (1, 3, 1000, -1, 2.5), number NOT IN (0), number IN [2, 3], number IN (NULL) FROM numbers(4);
--> 0	0	0	0
--> 1	1	0	0
--> 0	1	1	0
--> 1	1	1	0
SELECT nullIf(number, 1) AS n, n IN (0, NULL), n NOT IN (0), NULL IN (1) FROM numbers(3);
--> 0	1	0	\N
--> \N	\N	\N	\N
--> 2	0	1	\N
SELECT (number, toString(number)) IN ((1, '1'), (2, 'x')), (number, 1) IN (2, 1), (number, NULL) IN ((1, NULL)) FROM numbers(3);
--> 0	0	0
--> 1	0	0
--> 0	1	0
SELECT [number] IN ([1], [2]), [number] IN [[0]], toUInt8(number) IN (256, 1) FROM numbers(3);
--> 0	1	0
--> 1	0	1
--> 1	0	0
SELECT toDate('2024-02-28') + number IN ('2024-02-29', '2024-03-02') FROM numbers(3);
--> 0
--> 1
--> 0
SELECT number IN (number * 2, 2), number NOT IN (number + 1), 1 IN range(number) FROM numbers(3);
--> 1	1	0
--> 0	1	0
--> 1	1	1
SELECT 1 IN ('one');
--! TYPE_MISMATCH
SELECT number % 3 IN (1, 2) AS k, count() FROM numbers(10) GROUP BY number % 3 IN (1, 2) ORDER BY k;
--> 0	4
--> 1	6
CREATE TABLE wanted (n Int16) ENGINE = Memory;
INSERT INTO wanted VALUES (-1), (2), (300);
SELECT number FROM numbers(400) WHERE number IN wanted;
--> 2
--> 300
SELECT count() FROM numbers(100000) WHERE number NOT IN (SELECT number * 2 FROM numbers(30000));
--> 70000
SELECT number FROM numbers(5) WHERE (number, number % 2) IN (SELECT n, 0 FROM wanted);
--> 2
SELECT 1 IN (SELECT 1, 2);
--! NUMBER_OF_COLUMNS_DOESNT_MATCH
WITH odd AS (SELECT number * 2 + 1 FROM numbers(2)) SELECT number FROM numbers(9) WHERE number IN odd;
--> 1
--> 3
SELECT (SELECT max(n) FROM wanted) AS top, toTypeName(top), (SELECT n FROM wanted WHERE n = 5), (SELECT min(n), 'x' FROM wanted);
--> 300	Nullable(Int16)	\N	(-1,'x')
WITH (SELECT count() FROM wanted) AS total SELECT number / total FROM numbers(2);
--> 0
--> 0.3333333333333333
SELECT (SELECT n FROM wanted);
--! INCORRECT_RESULT_OF_SCALAR_SUBQUERY
SELECT EXISTS (SELECT 1 FROM wanted WHERE n > 0), EXISTS (SELECT 1 FROM wanted WHERE n > 300);
--> 1	0
SELECT 1 FROM numbers(1) WHERE 'yes';
--! ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER
SELECT toDateTime(0) IN (toDateTime64(0.5, 1));
--! TYPE_MISMATCH
SELECT toTypeName(number), CAST(300, toTypeName(toUInt8(number))), count() FROM numbers(2);
--> UInt64	44	2
