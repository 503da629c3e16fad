-- GROUPING SETS.
CREATE TABLE sales (shop String, item Nullable(String), amount UInt32) ENGINE = MergeTree ORDER BY shop;
INSERT INTO sales VALUES ('north', 'tea', 3), ('north', NULL, 5), ('south', 'tea', 7), ('south', 'tea', 1);
SELECT shop, item, grouping(shop, item) AS g, sum(amount) FROM sales GROUP BY GROUPING SETS ((shop), item, ()) ORDER BY g, shop, item;
--> north	\N	1	8
--> south	\N	1	8
--> 	tea	2	11
--> 	\N	2	5
--> 	\N	3	16
SELECT shop, item, count() AS n FROM sales GROUP BY GROUPING SETS ((shop, item), (shop), (shop)) HAVING n > 1 ORDER BY ALL;
--> north	\N	2
--> north	\N	2
--> south	tea	2
--> south	\N	2
--> south	\N	2
SELECT shop, count() FROM sales WHERE amount > 99 GROUP BY GROUPING SETS ((shop), ());
--> 	0
SELECT shop, count() FROM sales WHERE amount > 99 GROUP BY GROUPING SETS ((shop));
SELECT * FROM (SELECT shop, uniqExact(amount) AS n FROM sales GROUP BY GROUPING SETS ((shop), ())) WHERE shop = '';
--> 	4
CREATE VIEW totals AS SELECT shop, item, sum(amount) AS total FROM sales GROUP BY GROUPING SETS ((shop), (shop, item), ());
--@ reopen
SELECT * FROM totals ORDER BY ALL;
--> 	\N	16
--> north	tea	3
--> north	\N	5
--> north	\N	8
--> south	tea	8
--> south	\N	8
SELECT amount FROM sales GROUP BY GROUPING SETS ((shop), ());
--! NOT_AN_AGGREGATE
