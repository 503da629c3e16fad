-- Tables that combine rows with equal keys, read with FINAL.
CREATE TABLE profiles (id UInt32, region String, name String, version Int64, gone UInt8)
ENGINE = ReplacingMergeTree(version, gone) PARTITION BY region ORDER BY id;
INSERT INTO profiles VALUES (1, 'n', 'old', -5, 0), (2, 'n', 'kept', 9, 0), (3, 'n', 'doomed', 1, 0), (4, 'n', 'moved', 1, 0);
INSERT INTO profiles VALUES (1, 'n', 'new', 2, 0), (2, 'n', 'late', 8, 0), (3, 'n', '', 5, 1), (4, 's', 'here', 2, 0);
--@ reopen
INSERT INTO profiles VALUES (3, 'n', 'too late to revive', 4, 0), (1, 'n', 'tie', 2, 0);
SELECT * FROM profiles FINAL ORDER BY id;
--> 1	n	tie	2	0
--> 2	n	kept	9	0
--> 4	s	here	2	0
SELECT count() FROM profiles FINAL WHERE name = 'moved';
--> 0
SELECT count() FROM profiles FINAL WHERE region = 'n';
--> 2
INSERT INTO profiles VALUES (9, 'n', '', 1, 2);
--! INCORRECT_DATA
OPTIMIZE TABLE profiles FINAL;
SELECT * FROM profiles FINAL ORDER BY id;
--> 1	n	tie	2	0
--> 2	n	kept	9	0
--> 4	s	here	2	0

CREATE TABLE totals (day Date, key String, hits UInt8, money Decimal(10, 2), note String)
ENGINE = SummingMergeTree ORDER BY (day, key);
INSERT INTO totals VALUES ('2040-01-01', 'a', 200, 1.5, 'first'), ('2040-01-01', 'b', 1, 2, 'x'), ('2040-01-01', 'a', 1, 1, 'second');
INSERT INTO totals VALUES ('2040-01-01', 'a', 100, 0.25, 'third'), ('2040-01-01', 'b', 255, -2, 'y');
SELECT * FROM totals FINAL ORDER BY key;
--> 2040-01-01	a	45	2.75	first
SELECT count() FROM totals FINAL WHERE hits = 45;
--> 1
SELECT count() FROM totals FINAL WHERE hits = 100;
--> 0

CREATE TABLE some (key UInt8, summed Int32, kept Int32) ENGINE = SummingMergeTree(summed) ORDER BY key;
INSERT INTO some VALUES (1, 1, 10), (1, 2, 20);
SELECT * FROM some FINAL;
--> 1	3	10

CREATE TABLE loose (key UInt8, country String, n AggregateFunction(count)) ENGINE = AggregatingMergeTree ORDER BY key;
--! BAD_ARGUMENTS
CREATE TABLE states (key UInt32, users AggregateFunction(uniqExact, UInt64), top SimpleAggregateFunction(max, UInt64),
    last SimpleAggregateFunction(anyLast, Nullable(String)), first String)
ENGINE = AggregatingMergeTree ORDER BY key SETTINGS index_granularity = 8, allow_dimensions_outside_sorting_key = 1;
INSERT INTO states SELECT number % 100 AS key, uniqExactState(toUInt64(number % 700)), max(number), 'a', 'one' FROM numbers(1000) GROUP BY key;
INSERT INTO states SELECT number % 150 AS key, uniqExactState(number), max(number), NULL, 'two' FROM numbers(900) GROUP BY key;
SELECT key, finalizeAggregation(users), top, last, first FROM states FINAL WHERE key IN (0, 99, 100) ORDER BY key;
--> 0	10	900	a	one
--> 99	10	999	a	one
--> 100	6	850	\N	two
SELECT count(), sum(top), uniqExactMerge(users) FROM states FINAL;
--> 150	138675	900
SELECT count() FROM states FINAL WHERE top < 900;
--> 50
SELECT key % 2 AS half, uniqExactMerge(users) FROM states GROUP BY half ORDER BY half;
--> 0	450
--> 1	450

CREATE TABLE scratch (n UInt8) ENGINE = Memory;
INSERT INTO scratch VALUES (3), (1);
SELECT * FROM scratch;
--> 3
--> 1
CREATE TABLE nowhere (n UInt8) ENGINE = Null;
INSERT INTO nowhere VALUES (1);
SELECT count() FROM nowhere;
--> 0
