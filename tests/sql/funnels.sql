-- windowFunnel, the sequence functions and retention, on made-up visits with many ties in time.
CREATE TABLE steps (visitor UInt32, at DateTime, kind UInt8) ENGINE = MergeTree ORDER BY visitor;
INSERT INTO steps SELECT number % 500, 1000 + cityHash64(number, 1) % 30, cityHash64(number, 2) % 5 FROM numbers(2500);
INSERT INTO steps SELECT number % 500, 1000 + cityHash64(number, 3) % 30, cityHash64(number, 4) % 5 FROM numbers(2500);
SELECT sumMap([level], [1]) FROM (SELECT windowFunnel(10)(at, kind = 0, kind IN (1, 2), kind = 2, kind = 3) AS level FROM steps GROUP BY visitor);
--> ([0,1,2,3,4],[50,65,99,191,95])
SELECT sumMap([level], [1]) FROM (SELECT windowFunnel(0)(at, kind = 0, kind IN (1, 2), kind = 2, kind = 3) AS level FROM steps GROUP BY visitor);
--> ([0,1,2,3,4],[50,341,45,62,2])
SELECT sumMap([level], [1]) FROM (SELECT windowFunnel(10, 'strict_order')(at, kind = 0, kind IN (1, 2), kind = 2, kind = 3) AS level FROM steps GROUP BY visitor);
--> ([0,1,2,3,4],[50,216,88,99,47])
SELECT sumMap([level], [1]) FROM (SELECT windowFunnel(10, 'strict_deduplication')(at, kind = 0, kind IN (1, 2), kind = 2, kind = 3) AS level FROM steps GROUP BY visitor);
--> ([0,1,2,3,4],[50,65,210,133,42])
SELECT sumMap([level], [1]) FROM (SELECT windowFunnel(10, 'strict_increase')(at, kind = 0, kind IN (1, 2), kind = 2, kind = 3) AS level FROM steps GROUP BY visitor);
--> ([0,1,2,3,4],[50,88,353,7,2])
SELECT sumMap([level], [1]) FROM (SELECT windowFunnel(20, 'strict_order', 'strict_increase', 'strict_deduplication')(at, kind = 0, kind IN (1, 2), kind = 2, kind = 3) AS level FROM steps GROUP BY visitor);
--> ([0,1,2],[50,272,178])

-- Sequences, where no two events of a visitor share a time
CREATE VIEW moments AS SELECT visitor, at, max(kind) AS kind FROM steps GROUP BY visitor, at;
SELECT sum(matched), sum(times) FROM (SELECT sequenceMatch('(?1)(?2)')(at, kind = 1, kind = 2, kind >= 3) AS matched, sequenceCount('(?1)(?2)')(at, kind = 1, kind = 2, kind >= 3) AS times FROM moments GROUP BY visitor);
--> 140	151
SELECT sum(matched), sum(times) FROM (SELECT sequenceMatch('(?1).*(?2).*(?3)')(at, kind = 1, kind = 2, kind >= 3) AS matched, sequenceCount('(?1).*(?2).*(?3)')(at, kind = 1, kind = 2, kind >= 3) AS times FROM moments GROUP BY visitor);
--> 186	190
SELECT sum(matched), sum(times) FROM (SELECT sequenceMatch('(?1).(?3)')(at, kind = 1, kind = 2, kind >= 3) AS matched, sequenceCount('(?1).(?3)')(at, kind = 1, kind = 2, kind >= 3) AS times FROM moments GROUP BY visitor);
--> 240	270
SELECT sum(matched), sum(times) FROM (SELECT sequenceMatch('(?1)(?t<=3)(?2)')(at, kind = 1, kind = 2, kind >= 3) AS matched, sequenceCount('(?1)(?t<=3)(?2)')(at, kind = 1, kind = 2, kind >= 3) AS times FROM moments GROUP BY visitor);
--> 102	108
SELECT sum(matched), sum(times) FROM (SELECT sequenceMatch('(?1)(?t>5)(?2)(?t<4)(?3)')(at, kind = 1, kind = 2, kind >= 3) AS matched, sequenceCount('(?1)(?t>5)(?2)(?t<4)(?3)')(at, kind = 1, kind = 2, kind >= 3) AS times FROM moments GROUP BY visitor);
--> 64	64
SELECT sum(matched), sum(times) FROM (SELECT sequenceMatch('(?2)(?t==2)(?3)')(at, kind = 1, kind = 2, kind >= 3) AS matched, sequenceCount('(?2)(?t==2)(?3)')(at, kind = 1, kind = 2, kind >= 3) AS times FROM moments GROUP BY visitor);
--> 82	84
SELECT sum(matched), sum(times) FROM (SELECT sequenceMatch('(?1).*(?t>=9)(?1)')(at, kind = 1, kind = 2, kind >= 3) AS matched, sequenceCount('(?1).*(?t>=9)(?1)')(at, kind = 1, kind = 2, kind >= 3) AS times FROM moments GROUP BY visitor);
--> 134	134
SELECT sum(matched), sum(times) FROM (SELECT sequenceMatch('(?3).*')(at, kind = 1, kind = 2, kind >= 3) AS matched, sequenceCount('(?3).*')(at, kind = 1, kind = 2, kind >= 3) AS times FROM moments GROUP BY visitor);
--> 497	1868
SELECT sum(matched), sum(times) FROM (SELECT sequenceMatch('')(at, kind = 1, kind = 2, kind >= 3) AS matched, sequenceCount('')(at, kind = 1, kind = 2, kind >= 3) AS times FROM moments GROUP BY visitor);
--> 500	3514

SELECT kept, count() FROM (SELECT retention(kind = 0, kind = 1 AND at < 1010, kind = 2 AND at > 1025) AS kept FROM steps GROUP BY visitor) GROUP BY kept ORDER BY kept;
--> [0,0,0]	50
--> [1,0,0]	166
--> [1,0,1]	52
--> [1,1,0]	179
--> [1,1,1]	53
SELECT windowFunnel(5)(at, kind = 0), windowFunnel(5)(at, toNullable(kind) = 0), sequenceCount('(?1)')(at, kind = 0, kind = 1), retention(kind = 0, kind = 1) FROM steps WHERE visitor = 999;
--> 0	\N	0	[0,0]
SELECT windowFunnel(5, 'lax')(at, kind = 0) FROM steps;
--! BAD_ARGUMENTS
SELECT windowFunnel(5)(toInt32(at), kind = 0) FROM steps;
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT windowFunnel(at, kind = 0) FROM steps;
--! NUMBER_OF_ARGUMENTS_DOESNT_MATCH
SELECT sequenceMatch('(?3)')(at, kind = 0, kind = 1) FROM steps;
--! BAD_ARGUMENTS
SELECT sequenceMatch('(?1')(at, kind = 0, kind = 1) FROM steps;
--! SYNTAX_ERROR
