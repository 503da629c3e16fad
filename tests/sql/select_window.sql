-- Window functions and their frames.
CREATE TABLE scores (team String, round UInt8, points Nullable(Int32)) ENGINE = MergeTree ORDER BY (team, round);
INSERT INTO scores VALUES ('a', 1, 5), ('a', 2, 5), ('a', 4, NULL), ('a', 5, -2), ('b', 1, 7), ('b', 9, 1);
SELECT team, round, row_number() OVER (ORDER BY team DESC, round), count() OVER () FROM scores ORDER BY team, round;
--> a	1	3	6
--> a	2	4	6
--> a	4	5	6
--> a	5	6	6
--> b	1	1	6
--> b	9	2	6
SELECT rank() OVER w, dense_rank() OVER w, percent_rank() OVER w, cume_dist() OVER w FROM scores WINDOW w AS (PARTITION BY team ORDER BY points) ORDER BY team, round;
--> 2	2	0.3333333333333333	0.75
--> 2	2	0.3333333333333333	0.75
--> 4	3	1	1
--> 1	1	0	0.25
--> 2	2	1	1
--> 1	1	0	0.5
SELECT ntile(4) OVER (ORDER BY team, round) FROM scores ORDER BY team, round;
--> 1
--> 1
--> 2
--> 2
--> 3
--> 4
SELECT lag(round) OVER w, lead(points, 2, 0) OVER w, leadInFrame(round) OVER w, lagInFrame(team, 1, '-') OVER w, nth_value(round, 2) OVER w FROM scores WINDOW w AS (PARTITION BY team ORDER BY round) ORDER BY team, round;
--> 0	\N	0	-	0
--> 1	-2	0	a	2
--> 2	0	0	a	2
--> 4	0	0	a	2
--> 0	0	0	-	0
--> 1	0	0	b	9
SELECT first_value(points) OVER w, last_value(points) OVER w FROM scores WINDOW w AS (PARTITION BY team ORDER BY round) ORDER BY team, round;
--> 5	5
--> 5	5
--> 5	5
--> 5	-2
--> 7	7
--> 7	1
SELECT sum(round) OVER (ORDER BY points), sum(points) OVER (PARTITION BY team) FROM scores ORDER BY team, round;
--> 17	8
--> 17	8
--> 22	8
--> 5	8
--> 18	8
--> 14	8
SELECT groupArray(round) OVER (w ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING), groupArray(round) OVER (w ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING), groupArray(round) OVER (w ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING) FROM scores WINDOW w AS (PARTITION BY team ORDER BY round) ORDER BY team, round;
--> [1,2]	[4,5]	[]
--> [1,2,4]	[5]	[]
--> [2,4,5]	[]	[1]
--> [4,5]	[]	[1,2]
--> [1,9]	[]	[]
--> [1,9]	[]	[]
SELECT count() OVER (ORDER BY round RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING), count() OVER (ORDER BY round DESC RANGE 3 PRECEDING) FROM scores ORDER BY team, round;
--> 3	4
--> 4	3
--> 2	2
--> 2	1
--> 3	4
--> 1	1
SELECT count() OVER (ORDER BY points RANGE BETWEEN 2 PRECEDING AND 2 FOLLOWING) FROM scores WHERE points IS NOT NULL ORDER BY team, round;
--> 3
--> 3
--> 1
--> 3
--> 1
SELECT team, sum(points) / sum(sum(points)) OVER () FROM scores GROUP BY team ORDER BY team;
--> a	0.5
--> b	0.5
SELECT team, round FROM scores QUALIFY row_number() OVER (PARTITION BY team ORDER BY round DESC) = 1 ORDER BY team;
--> a	5
--> b	9
SELECT * FROM (SELECT round, row_number() OVER (ORDER BY team, round) FROM scores) WHERE round = 9;
--> 9	6
SELECT sum(a), sum(b), sum(c) FROM (SELECT sum(number) OVER (ORDER BY number ROWS 3000 PRECEDING) AS a, min(number * 7919 % 10007) OVER (ORDER BY number ROWS BETWEEN 70 PRECEDING AND 5 FOLLOWING) AS b, count() OVER (ORDER BY number ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS c FROM numbers(10000));
--> 109524496000	916422	50005000
SELECT sum(number) OVER (ORDER BY number) FROM numbers(0);
SELECT rank() OVER missing FROM scores;
--! BAD_ARGUMENTS
SELECT 1 FROM scores WHERE rank() OVER () = 1;
--! ILLEGAL_AGGREGATION
SELECT count() OVER (ORDER BY round ROWS BETWEEN 1 FOLLOWING AND 1 PRECEDING) FROM scores;
--! BAD_ARGUMENTS
