-- ORDER BY, WITH FILL, LIMIT, DISTINCT and set operations.
SELECT number FROM numbers(300000) ORDER BY number % 1000 DESC, number LIMIT 3 OFFSET 2;
--> 2999
--> 3999
--> 4999
SELECT toInt32(number) - 150000 AS n FROM numbers(300000) ORDER BY n DESC LIMIT 2;
--> 149999
--> 149998
SELECT toString(number) AS s FROM numbers(100000) ORDER BY s DESC LIMIT 2;
--> 99999
--> 99998
SELECT nullIf(number, 1) AS n FROM numbers(3) ORDER BY n DESC;
--> 2
--> 0
--> \N
SELECT nullIf(number, 1) AS n FROM numbers(3) ORDER BY n NULLS FIRST;
--> \N
--> 0
--> 2
SELECT number % 2, number FROM numbers(4) ORDER BY ALL DESC;
--> 1	3
--> 1	1
--> 0	2
--> 0	0
SELECT number FROM numbers(3) ORDER BY number LIMIT 0;
SELECT number FROM system.numbers WHERE number % 100000 = 7 LIMIT 3;
--> 7
--> 100007
--> 200007
SELECT number FROM numbers(10) LIMIT 8, 5;
--> 8
--> 9
SELECT number FROM numbers(10) ORDER BY number OFFSET 9;
--> 9
SELECT * FROM (SELECT number FROM numbers(10) ORDER BY number DESC LIMIT 3) WHERE number < 8;
--> 7
SELECT count() FROM (SELECT * FROM numbers(100000) LIMIT 70000);
--> 70000
SELECT number FROM numbers(3) LIMIT 'x';
--! INVALID_LIMIT_EXPRESSION
SELECT DISTINCT number % 3 AS n, n = 0 FROM numbers(100000) ORDER BY n;
--> 0	1
--> 1	0
--> 2	0
SELECT DISTINCT intDiv(number, 50000) FROM system.numbers LIMIT 2 SETTINGS max_threads = 1;
--> 0
--> 1
SELECT count() FROM (SELECT DISTINCT number % 7, number % 2 FROM numbers(100));
--> 14
SELECT number FROM numbers(10) ORDER BY number DESC LIMIT 2 BY number % 2 LIMIT 3;
--> 9
--> 8
--> 7
SELECT number FROM numbers(10) ORDER BY number LIMIT 1, 1 BY number % 3;
--> 3
--> 4
--> 5
SELECT * FROM (SELECT number FROM numbers(10) ORDER BY number LIMIT 1 BY number % 2) WHERE number > 0;
--> 1
SELECT number * 3 AS n, 'row' FROM numbers(3) ORDER BY n WITH FILL;
--> 0	row
--> 1	
--> 2	
--> 3	row
--> 4	
--> 5	
--> 6	row
SELECT number * 3 + 2 AS n FROM numbers(2) ORDER BY n WITH FILL FROM 0 TO 9 STEP 2;
--> 0
--> 2
--> 4
--> 5
--> 6
--> 8
SELECT toInt8(number * 3) AS n FROM numbers(2) ORDER BY n DESC WITH FILL TO -2;
--> 3
--> 2
--> 1
--> 0
--> -1
SELECT number % 2 AS g, number * 2 AS m FROM numbers(4) ORDER BY g, m WITH FILL FROM 0 TO 8 STEP 3;
--> 0	0
--> 0	3
--> 0	4
--> 0	6
--> 1	0
--> 1	2
--> 1	3
--> 1	6
SELECT number * 2 AS a, number AS b FROM numbers(2) ORDER BY a WITH FILL, b WITH FILL FROM 0 TO 2;
--> 0	0
--> 0	1
--> 1	0
--> 1	1
--> 2	0
--> 2	1
SELECT toDate('2024-01-15') + number * 91 AS d, number + 1 FROM numbers(2) ORDER BY d WITH FILL STEP INTERVAL 1 MONTH;
--> 2024-01-15	1
--> 2024-02-15	0
--> 2024-03-15	0
--> 2024-04-15	2
SELECT toDateTime('2024-01-01 00:00:00', 'UTC') + number * 7200 AS t FROM numbers(2) ORDER BY t WITH FILL STEP 3600;
--> 2024-01-01 00:00:00
--> 2024-01-01 01:00:00
--> 2024-01-01 02:00:00
SELECT number / 2 AS f FROM numbers(2) ORDER BY f WITH FILL STEP 0.25;
--> 0
--> 0.25
--> 0.5
SELECT number FROM numbers(0) ORDER BY number WITH FILL FROM 1 TO 1000000 LIMIT 2;
--> 1
--> 2
SELECT toString(number) AS s FROM numbers(2) ORDER BY s WITH FILL;
--! INVALID_WITH_FILL_EXPRESSION
SELECT number FROM numbers(2) ORDER BY number WITH FILL STEP 0;
--! INVALID_WITH_FILL_EXPRESSION
SELECT a, toTypeName(a) FROM (SELECT 1 AS a UNION ALL SELECT -1 UNION ALL SELECT NULL) ORDER BY a;
--> -1	Nullable(Int16)
--> 1	Nullable(Int16)
--> \N	Nullable(Int16)
SELECT * FROM (SELECT number % 3 AS n FROM numbers(9) UNION DISTINCT SELECT 5) WHERE n > 0 ORDER BY n;
--> 1
--> 2
--> 5
SELECT * FROM (SELECT arrayJoin([1, 1, 1, 2]) AS n INTERSECT SELECT arrayJoin([1, 1, 3])) ORDER BY n;
--> 1
--> 1
SELECT * FROM (SELECT arrayJoin([1, 1, 1, 2]) AS n EXCEPT SELECT 1) ORDER BY n;
--> 1
--> 1
--> 2
SELECT 1 UNION ALL SELECT 1, 2;
--! UNION_ALL_RESULT_STRUCTURES_MISMATCH
CREATE TABLE visits (visitor UInt32) ENGINE = MergeTree ORDER BY cityHash64(visitor) SAMPLE BY cityHash64(visitor);
INSERT INTO visits SELECT number FROM numbers(5000);
SELECT count(), sum(visitor) FROM visits SAMPLE 0.3;
--> 1439	3579047
SELECT count(), sum(visitor) FROM visits SAMPLE 1 / 7 OFFSET 2 / 3 WHERE visitor > 100;
--> 672	1790822
SELECT count() FROM visits SAMPLE 1;
--> 5000
SELECT count() FROM visits SAMPLE 100000;
--> 5000
SELECT count() FROM visits PREWHERE visitor < 10 WHERE visitor % 2 = 0;
--> 5
SELECT count() FROM numbers(10) SAMPLE 0.5;
--! SAMPLING_NOT_SUPPORTED
