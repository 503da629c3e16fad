-- Aliases, WITH, the asterisk and subcolumns.
CREATE TABLE items (id UInt32, price Float64, tags Array(String), double Float64 ALIAS price * 2, size UInt8 MATERIALIZED length(tags)) ENGINE = MergeTree ORDER BY id;
INSERT INTO items VALUES (1, 1.5, ['a']), (2, 4, []), (3, 10, ['b', 'c']);
SELECT * FROM items ORDER BY id;
--> 1	1.5	['a']
--> 2	4	[]
--> 3	10	['b','c']
SELECT double, size FROM items WHERE double > 3 ORDER BY id;
--> 8	0
--> 20	2
SELECT * EXCEPT (tags) FROM items ORDER BY id;
--> 1	1.5
--> 2	4
--> 3	10
SELECT * REPLACE (id * 10 AS id) FROM items ORDER BY price;
--> 10	1.5	['a']
--> 20	4	[]
--> 30	10	['b','c']
SELECT i.*, i.size FROM items AS i WHERE i.id = 3;
--> 3	10	['b','c']	2
SELECT default.items.id FROM items WHERE items.price = 4;
--> 2
SELECT b + 1 AS c, id * 2 AS b FROM items WHERE c > 3 ORDER BY c;
--> 5	4
--> 7	6
SELECT id + 10 AS id FROM items WHERE id > 11 ORDER BY id;
--> 12
--> 13
SELECT id + 10 AS id FROM items WHERE id > 2 SETTINGS prefer_column_name_to_alias = 1;
--> 13
SELECT sum(price) AS price, count() FROM items;
--> 15.5	3
SELECT sum(price) AS price FROM items WHERE price > 1;
--! ILLEGAL_AGGREGATION
SELECT (id + 1 AS next) * next FROM items ORDER BY next;
--> 4
--> 9
--> 16
SELECT 1 AS a, 2 AS a;
--! MULTIPLE_EXPRESSIONS_FOR_ALIAS
SELECT a + 1 AS b, b + 1 AS a;
--! UNKNOWN_IDENTIFIER
SELECT prize FROM items;
--! UNKNOWN_IDENTIFIER
SELECT tuple(*) FROM items WHERE id = 1;
--> (1,1.5,['a'])
WITH 2 AS factor, price * factor AS cost SELECT cost FROM items ORDER BY id;
--> 3
--> 8
--> 20
WITH 2 AS least_id SELECT count() FROM (SELECT id FROM items WHERE id >= least_id);
--> 2
WITH cheap AS (SELECT id FROM items WHERE price < 5), last AS (SELECT max(id) AS id FROM cheap) SELECT * FROM last;
--> 2
WITH items AS (SELECT id * 100 AS id FROM items) SELECT sum(id) FROM items;
--> 600
WITH x -> x * x AS square SELECT square(3), arrayMap(square, [1, 2]);
--> 9	[1,4]
WITH 7 AS n SELECT n UNION ALL SELECT n;
--> 7
--> 7
SELECT t.a, t.b.c, t.1, r.size0, m.keys, m.values, n.null, q.t, z.a FROM (SELECT CAST((1, tuple(2)), 'Tuple(a UInt8, b Tuple(c UInt8))') AS t, [1] AS r, map(1, 2) AS m, toNullable(1) AS n, CAST([tuple(5)], 'Array(Tuple(a UInt8))') AS z) AS q;
--> 1	2	1	1	[1]	[2]	0	(1,(2))	[5]
SELECT t.* FROM (SELECT CAST((1, 'x'), 'Tuple(a UInt8, b String)') AS t);
--> 1	x
SELECT `plus(id, 1)`, `sum(price)` FROM (SELECT i.id + 1, sum(i.price) FROM items AS i GROUP BY id) ORDER BY 1;
--> 2	1.5
--> 3	4
--> 4	10
SELECT round(1.2345, digits) FROM (SELECT 2 AS digits FROM items LIMIT 1);
--> 1.23
SELECT dummy FROM system.one;
--> 0
SELECT * FROM numbers(10, 7, 3);
--> 10
--> 13
--> 16
SELECT * FROM values('n UInt8, s String', (1, 'x'), (2, 'y'));
--> 1	x
--> 2	y
SELECT c1, toTypeName(c1), c2 FROM values((1, 'x'), (300, 'y'));
--> 1	UInt16	x
--> 300	UInt16	y
SELECT * FROM numbers(3) FINAL;
--! ILLEGAL_FINAL
CREATE VIEW dear AS SELECT id, price FROM items WHERE price > 2;
SELECT dear.id FROM dear WHERE id < 3;
--> 2
CREATE FUNCTION with_tax AS (net, rate) -> net + net * rate;
CREATE FUNCTION all_taxed AS (prices) -> arrayMap(p -> with_tax(p, 0.5), prices);
SELECT with_tax(price, 1), all_taxed([price, 2]) FROM items ORDER BY id;
--> 3	[2.25,3]
--> 8	[6,3]
--> 20	[15,3]
SELECT with_tax(1);
--! BAD_ARGUMENTS
SELECT 1 SETTINGS max_treads = 1;
--! UNKNOWN_SETTING
SELECT 1 SETTINGS max_threads = 1, optimize_read_in_order = 0, allow_experimental_window_functions = 1;
--> 1
