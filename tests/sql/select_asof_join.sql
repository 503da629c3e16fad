-- ASOF JOIN.
CREATE TABLE orders (id UInt8, currency String, at Nullable(UInt32)) ENGINE = MergeTree ORDER BY id;
CREATE TABLE rates (currency LowCardinality(String), at UInt16, rate Float64) ENGINE = MergeTree ORDER BY rate;
INSERT INTO orders VALUES (1, 'EUR', 5), (2, 'EUR', 10), (3, 'EUR', 25), (4, 'EUR', 99), (5, 'JPY', 10), (6, 'USD', 10), (7, 'EUR', NULL);
INSERT INTO rates VALUES ('EUR', 30, 1.1), ('EUR', 10, 1.2), ('EUR', 20, 1.3), ('JPY', 9, 0.5);
SELECT id, rate FROM orders AS o ASOF JOIN rates AS r ON o.currency = r.currency AND o.at >= r.at ORDER BY id;
--> 2	1.2
--> 3	1.3
--> 4	1.1
--> 5	0.5
SELECT id, rate FROM orders AS o ASOF LEFT JOIN rates AS r ON o.at > r.at AND o.currency = r.currency ORDER BY id;
--> 1	0
--> 2	0
--> 3	1.3
--> 4	1.1
--> 5	0.5
--> 6	0
--> 7	0
SELECT id, r.at FROM orders AS o ASOF LEFT JOIN rates AS r ON o.currency = r.currency AND r.at >= o.at ORDER BY id SETTINGS join_use_nulls = 1;
--> 1	10
--> 2	10
--> 3	30
--> 4	\N
--> 5	\N
--> 6	\N
--> 7	\N
SELECT id, rate FROM orders AS o ASOF JOIN rates AS r ON o.currency = r.currency AND o.at < r.at ORDER BY id;
--> 1	1.2
--> 2	1.3
--> 3	1.1
SELECT id, at, rate FROM orders ASOF LEFT JOIN rates USING (currency, at) ORDER BY id;
--> 1	5	0
--> 2	10	1.2
--> 3	25	1.3
--> 4	99	1.1
--> 5	10	0.5
--> 6	10	0
--> 7	\N	0
-- WHERE comes after the nearest row is chosen.
SELECT id FROM orders AS o ASOF JOIN rates AS r ON o.currency = r.currency AND o.at >= r.at WHERE rate = 1.2 ORDER BY id;
--> 2
SELECT count(), sum(b.t) FROM (SELECT number % 3 AS k, number AS t FROM numbers(20000)) AS a
ASOF JOIN (SELECT number % 3 AS k, number * 7 AS t FROM numbers(2000)) AS b ON a.k = b.k AND a.t >= b.t;
--> 19994	181783056
SELECT id FROM orders AS o ASOF JOIN rates AS r ON o.currency = r.currency;
--! INVALID_JOIN_ON_EXPRESSION
SELECT id FROM orders AS o ASOF JOIN rates AS r ON o.currency = r.currency AND o.at > r.at AND o.id < r.at;
--! INVALID_JOIN_ON_EXPRESSION
