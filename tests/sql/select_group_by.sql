-- GROUP BY, HAVING, ROLLUP and CUBE.
SELECT number % 3 AS k, count(), sum(number) FROM numbers(300000) GROUP BY k ORDER BY k;
--> 0	100000	14999850000
--> 1	100000	14999950000
--> 2	100000	15000050000
SELECT count(), sum(c), max(c) FROM (SELECT count() AS c FROM numbers(400000) GROUP BY number % 150000);
--> 150000	400000	3
SELECT count(), sum(length(k)) FROM (SELECT toString(number % 70001) AS k FROM numbers(200000) GROUP BY k);
--> 70001	338895
SELECT nullIf(number % 3, 0) AS a, [number % 2] AS b, count() FROM numbers(100) GROUP BY a, b ORDER BY a, b;
--> 1	[0]	16
--> 1	[1]	17
--> 2	[0]	17
--> 2	[1]	16
--> \N	[0]	17
--> \N	[1]	17
SELECT toInt8(number % 3) - 1 AS a, (number % 2, 'x') AS b, min(number) FROM numbers(100) GROUP BY (a, b) ORDER BY a, b;
--> -1	(0,'x')	0
--> -1	(1,'x')	3
--> 0	(0,'x')	4
--> 0	(1,'x')	1
--> 1	(0,'x')	2
--> 1	(1,'x')	5
SELECT count(), sum(number), max(number), avg(number) FROM numbers(0);
--> 0	0	0	nan
SELECT number, count() FROM numbers(0) GROUP BY number;
SELECT 'all' AS k, count() FROM numbers(4) GROUP BY k;
--> all	4
SELECT number % 2, count() FROM numbers(5) GROUP BY 1 ORDER BY 2;
--> 1	2
--> 0	3
SELECT number % 2 + count() AS v, 'x' FROM numbers(7) GROUP BY ALL ORDER BY v;
--> 4	x
--> 4	x
SELECT (number % 2 + 1) * 10 AS v FROM numbers(7) GROUP BY number % 2 HAVING count() > 3;
--> 10
SELECT number % 4 AS k FROM numbers(10) GROUP BY k HAVING k > 0 AND sum(number) > 9 ORDER BY max(number);
--> 3
--> 1
SELECT k, total FROM (SELECT number % 4 AS k, sum(number) AS total, count() FROM numbers(10) GROUP BY k) WHERE k = 1 OR total = 8 ORDER BY k;
--> 1	15
--> 2	8
SELECT * FROM (SELECT count() AS c FROM numbers(10)) WHERE 0;
SELECT groupArray(n), any(n) FROM (SELECT 100000 - number AS n FROM numbers(100000) ORDER BY n) WHERE n % 25000 = 0;
--> [25000,50000,75000,100000]	25000
SELECT number % 2 AS a, number % 3 AS b, count(), grouping(a, b) AS g FROM numbers(12) GROUP BY a, b WITH ROLLUP ORDER BY g, a, b;
--> 0	0	2	0
--> 0	1	2	0
--> 0	2	2	0
--> 1	0	2	0
--> 1	1	2	0
--> 1	2	2	0
--> 0	0	6	1
--> 1	0	6	1
--> 0	0	12	3
SELECT number % 2 AS a, toString(number % 3) AS b, uniqExact(number), grouping(b, a) AS g FROM numbers(12) GROUP BY CUBE (a, b) ORDER BY g, a, b;
--> 0	0	2	0
--> 0	1	2	0
--> 0	2	2	0
--> 1	0	2	0
--> 1	1	2	0
--> 1	2	2	0
--> 0	0	4	1
--> 0	1	4	1
--> 0	2	4	1
--> 0		6	2
--> 1		6	2
--> 0		12	3
SELECT number, count() FROM numbers(3);
--! NOT_AN_AGGREGATE
SELECT number FROM numbers(3) GROUP BY number % 2;
--! NOT_AN_AGGREGATE
SELECT sum(count()) FROM numbers(3);
--! ILLEGAL_AGGREGATION
SELECT 1 FROM numbers(3) GROUP BY count();
--! ILLEGAL_AGGREGATION
SELECT number FROM numbers(3) GROUP BY 2;
--! BAD_ARGUMENTS
