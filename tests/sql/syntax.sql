-- Spellings of literals, names and special forms, and what the parser refuses.
select /* a /* nested */ comment */ 1 aS a, "a" + 1 `b c`, -- to the end of the line
    0x1F, 0b101, 1_000, .5, 1e3, -0.0, 18446744073709551616, ‘curly’ AS “name” FORMAT TSVWithNames;
--> a	b c	31	5	1000	0.5	1000.	-0.	18446744073709552000.	name
--> 1	2	31	5	1000	0.5	1000	-0	18446744073709552000	curly
SELECT 'it''s', 'a\tb\x41\%', x'4142', $q$a'b$q$, true, NULL;
--> it\'s	a\tbA\\%	AB	a\'b	true	\N
SELECT 1 + 2 * 3, -2 * -3, NOT 1 = 2, 7 DIV 2, 7 MOD 2, 'a' || 'b', 1 ? 2 : 3 FORMAT TSVWithNames;
--> plus(1, multiply(2, 3))	multiply(-2, -3)	not(equals(1, 2))	intDiv(7, 2)	modulo(7, 2)	concat(\'a\', \'b\')	if(1, 2, 3)
--> 7	6	1	3	1	ab	2
SELECT 2 BETWEEN 1 AND 3 AND 0, 2 NOT BETWEEN 1 AND 3, NULL IS NULL, 1 IS NOT NULL, 1 IS DISTINCT FROM NULL;
--> 0	0	1	1	1
SELECT CASE WHEN 0 THEN 'a' END, CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' ELSE 'c' END;
--> \N	b
SELECT 0.1234567890123456789012::Decimal(30, 22), -1::Int8, [1, -2]::Array(Float32), [1-1]::Array(Int8), CAST('7' AS INT), cast(7, 'String');
--> 0.1234567890123456789012	-1	[1,-2]	[0]	7	7
SELECT (1, (2, 3)).2.1, [[1, 2]][1][2], (7,), CAST((1, 2) AS Tuple(a Int8, b Int8)).b;
--> 2	2	(7)	2
SELECT DATE '2024-02-29' + INTERVAL 1 YEAR, TIMESTAMP '2024-01-01 00:00:00' - INTERVAL '2 hours',
    EXTRACT(MONTH FROM DATE '2024-02-29'), dateDiff(day, DATE '2024-01-01', DATE '2024-03-01'), dateAdd(week, 1, DATE '2024-01-01');
--> 2025-02-28	2023-12-31 22:00:00	2	60	2024-01-08
SELECT SUBSTRING('riffle' FROM 2 FOR 3), TRIM(LEADING 'x' FROM 'xxaxx'), TRIM(' a '), POSITION('ff' IN 'riffle');
--> iff	axx	a	3
SELECT count(*), count(DISTINCT number % 3), sum(number) FILTER (WHERE number > 7), FROM numbers(10) FORMAT TSVWithNames;
--> count()	countDistinct(modulo(number, 3))	sumIf(number, greater(number, 7))
--> 10	3	17
SELECT interval, interval - 1, key, date, 7d, from FROM (SELECT 5 AS interval, 1 AS key, 2 AS date, 3 AS 7d, 4 AS from);
--> 5	4	1	2	3	4
SELECT number FROM numbers(10) ORDER BY number LIMIT 2, 2;
--> 2
--> 3
SELECT number FROM numbers(10) ORDER BY number OFFSET 8 ROWS FETCH FIRST 1 ROW ONLY;
--> 8
SELECT DISTINCT ON (number % 2) number FROM numbers(6);
--> 0
--> 1
SELECT 1 UNION SELECT 2;
--! EXPECTED_ALL_OR_DISTINCT
SELECT (1;
--! SYNTAX_ERROR
SELECT 1 2;
--! SYNTAX_ERROR

-- Parameters.
SET param_n = 3, param_word = 'it\'s', param_list = [1, 2], param_column = 'number', param_nothing = '\\N';
SELECT {n:UInt8} + 1, {word:String}, {list:Array(UInt8)}, {nothing:Nullable(String)};
--> 4	it\'s	[1,2]	\N
SELECT sum({column:Identifier}) FROM numbers({n:UInt64});
--> 3
SELECT {missing:UInt8};
--! UNKNOWN_QUERY_PARAMETER

--@ own
CREATE TABLE t ON CLUSTER c (a Int8) ENGINE = Memory;
--! NOT_IMPLEMENTED ON CLUSTER
--@ own
CREATE TABLE t (a Int8) ENGINE = ReplicatedMergeTree('/path', 'replica') ORDER BY a;
--! NOT_IMPLEMENTED ReplicatedMergeTree
--@ own
SELECT 'a' ORDER BY 1 COLLATE 'en';
--! NOT_IMPLEMENTED COLLATE
--@ own
SELECT 1 ORDER BY 1 LIMIT 1 WITH TIES;
--! NOT_IMPLEMENTED WITH TIES
