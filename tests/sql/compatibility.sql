-- What pasted scripts and tools write, and what tools/differential has found.
CREATE TABLE a (n UInt8, text String, j JSON(max_dynamic_paths = 16), INDEX words text TYPE tokenbf_v1(1024, 3, 0), INDEX grams lower(text) TYPE ngrambf_v1(3, 256, 2, 0)) ENGINE = MergeTree ORDER BY n SETTINGS index_granularity = 1;
CREATE TABLE b (n UInt8, pair Tuple(x Int8, inner Array(Tuple(y String)))) ENGINE = Memory;
INSERT INTO a (n, text) SELECT number, concat('word ', toString(number)) FROM numbers(4);
SELECT n FROM a WHERE hasToken(text, '2') OR lower(text) LIKE '%d 3' OR text = 'word 0' ORDER BY n;
--> 0
--> 2
--> 3
DELETE FROM a WHERE a.n = 1;
ALTER TABLE a UPDATE text = 'changed' WHERE default.a.n = 2 SETTINGS mutations_sync = 2;
SELECT count() FROM system.mutations WHERE NOT is_done;
--> 0
SELECT n, text FROM a ORDER BY n;
--> 0	word 0
--> 2	changed
--> 3	word 3
DESCRIBE b;
--> n	UInt8					
--> pair	Tuple(\n    x Int8,\n    inner Array(Tuple(\n        y String)))					
SELECT toTypeName(map(1, CAST((1, 2), 'Tuple(c Int8, `d e` Int8)')));
--> Map(UInt8, Tuple(\n    c Int8,\n    `d e` Int8))

SET join_use_nulls = 1, max_threads = 'auto';
SET join_use_nulls = DEFAULT;
SELECT b.n FROM a LEFT JOIN b ON a.n = b.n LIMIT 1;
--> 0
SYSTEM DROP MARK CACHE;
SYSTEM DROP QUERY CONDITION CACHE;

SELECT TOP 2 n FROM a ORDER BY n DESC;
--> 3
--> 2
WITH 2 AS two SELECT number % two FROM numbers(5) INTERSECT DISTINCT SELECT number % two + 1 FROM numbers(5);
--> 1
SELECT * FROM (SELECT number % 3 AS x FROM numbers(9) EXCEPT DISTINCT SELECT 1) ORDER BY x;
--> 0
--> 2
SELECT untuple((n, text)), untuple((1, 2)) AS t FROM a ORDER BY n LIMIT 1 FORMAT TabSeparatedWithNames;
--> tupleElement((n, text), \'1\')	tupleElement((n, text), \'2\')	t.1	t.2
--> 0	word 0	1	2
SELECT * FROM generate_series(3, 9, 3) FORMAT TabSeparatedWithNamesAndTypes;
--> generate_series
--> UInt64
--> 3
--> 6
--> 9
SELECT count() FROM generate_series(3, 2);
--> 0
SELECT * FROM view(SELECT max(n) FROM a);
--> 3
SELECT CURRENT_DATE, current_timestamp() > 0 WHERE 0 FORMAT TabSeparatedWithNames;
--> CURRENT_DATE	greater(current_timestamp(), 0)
--@ own
SELECT _partition_id FROM a;
--! NOT_IMPLEMENTED virtual column

SELECT rank() OVER (ORDER BY n DESC NULLS LAST) FROM a LIMIT 1 FORMAT TabSeparatedWithNames;
--> rank() OVER (ORDER BY n DESC NULLS LAST)
--> 1
SELECT toTypeName(xor(0, l = '')), toTypeName(JSONExtractInt(l, 'a')), toTypeName(isValidJSON(l)), toTypeName(JSONExtract(l, 'LowCardinality(String)')) FROM (SELECT toLowCardinality(materialize('{}')) AS l);
--> UInt8	Int64	UInt8	LowCardinality(String)
SELECT toTypeName(least(CAST(1, 'Decimal(5, 2)'), CAST(2, 'Decimal(5, 2)'))), toTypeName(greatest(CAST(1, 'Decimal(5, 2)'), 3));
--> Decimal(9, 2)	Decimal(5, 2)
SELECT toDate32('2024-01-01') = t, toDate('2024-01-01') = t FROM (SELECT materialize(toDateTime('2024-01-01 00:00:00', 'America/New_York')) AS t);
--> 0	1
SELECT toDateTime(0, timezoneOf(toDateTime(n, 'Asia/Tokyo'))) FROM a LIMIT 1;
--> 1970-01-01 09:00:00
SELECT groupUniqArray(toDateTime(5, 'Asia/Tokyo')) AS a, groupUniqArray(toDateTime64(5, 1, 'Asia/Tokyo')) AS b, groupArray(toDateTime(5, 'Asia/Tokyo')) AS c FORMAT TabSeparatedWithNamesAndTypes;
--> a	b	c
--> Array(DateTime)	Array(DateTime64(1, \'Asia/Tokyo\'))	Array(DateTime(\'Asia/Tokyo\'))
--> ['1970-01-01 00:00:05']	['1970-01-01 09:00:05.0']	['1970-01-01 09:00:05']
SELECT age('week', toDateTime('2024-01-01 10:30:00'), toDateTime('2024-01-10 10:00:00')), age('week', toDateTime('2024-01-01 11:30:00'), toDateTime('2024-01-10 10:00:00'));
--> 0	1

DROP TABLE IF EXISTS a, absent, b;
SHOW TABLES;

--@ own
SELECT written_rows FROM system.query_log WHERE query LIKE 'INSERT INTO a %';
--> 4
