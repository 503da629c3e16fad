-- own-semantics
-- What a SELECT is refused for, and what EXPLAIN shows.
SELECT count() FROM numbers(3) GROUP BY number WITH TOTALS;
--! NOT_IMPLEMENTED
SELECT 1 FROM numbers(3) AS a ASOF FULL JOIN numbers(3) AS b ON a.number = b.number AND a.number > b.number;
--! NOT_IMPLEMENTED
SELECT (SELECT n) FROM (SELECT number AS n FROM numbers(3));
--! NOT_IMPLEMENTED
SELECT 1 UNION ALL SELECT 'one';
--! NO_COMMON_TYPE
SELECT 1 SETTINGS transform_null_in = 1;
--! NOT_IMPLEMENTED
WITH x -> again(x) AS again SELECT again(1);
--! TOO_DEEP_RECURSION
WITH (SELECT itself) AS itself SELECT itself;
--! TOO_DEEP_SUBQUERIES
WITH x -> greatest(x, x, x, x, x, x, x, x, x, x) AS f SELECT f(f(f(f(f(f(f(number))))))) FROM numbers(1);
--! TOO_BIG_AST
CREATE TABLE lefts (k UInt8, a UInt8, unused String) ENGINE = MergeTree ORDER BY k;
CREATE TABLE rights (k UInt8, b UInt8) ENGINE = MergeTree ORDER BY k;
EXPLAIN SELECT a FROM lefts AS l, rights AS r WHERE l.k = r.k AND b = 2 AND a < b;
--> Expression
--> Columns: a
-->   Join INNER ALL
-->   Left keys: k
-->   Right keys: k
-->   Condition: less(a, b)
-->     Read default.lefts
-->     Columns: k, a
-->     Read default.rights
-->     Columns: k, b
-->     Condition: equals(b, 2)
