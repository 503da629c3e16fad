-- Functions that are made of others, and arithmetic on arrays, tuples and mixed intervals.
CREATE TABLE t (n Int16, m Nullable(UInt8), s LowCardinality(String), a Array(Nullable(UInt8)), at DateTime('Europe/Berlin')) ENGINE = Memory;
INSERT INTO t VALUES (-7, 0, '/x/y.z', [1, NULL, 1, 2], '2024-01-31 12:00:00'), (0, NULL, '', [], '2024-02-29 00:00:01'), (40, 3, 'a\\b\r\nc/', [NULL], '2024-07-01 23:59:59');
SELECT clamp(n, 1, 9) AS a, sqr(n) AS b, min2(n, m) AS c, divideOrNull(n, m) AS d, intDivOrNull(n, m) AS e, moduloOrNull(n, m) AS f, isZeroOrNull(m) AS g FROM t FORMAT TabSeparatedWithNamesAndTypes;
--> a	b	c	d	e	f	g
--> Int16	Int32	Nullable(Float64)	Nullable(Float64)	Nullable(Int16)	Nullable(Int16)	UInt8
--> 1	49	-7	\N	\N	\N	1
--> 1	0	\N	\N	\N	\N	1
--> 9	1600	3	13.333333333333334	13	1	0
SELECT roundDuration(n) AS a, roundAge(n) AS b, widthBucket(n, 0, 40, 3) AS c, widthBucket(n, 50, -10, 6) AS d FROM t FORMAT TabSeparatedWithNamesAndTypes;
--> a	b	c	d
--> UInt16	UInt8	UInt16	UInt16
--> 0	0	0	0
--> 0	0	1	0
--> 30	35	4	0
SELECT basename(s) AS a, firstLine(s) AS b, appendTrailingCharIfAbsent(s, '/') AS c, translate(s, '/x', '|') AS d, editDistance(s, '/x/yz') AS e FROM t FORMAT TabSeparatedWithNamesAndTypes;
--> a	b	c	d	e
--> LowCardinality(String)	LowCardinality(String)	LowCardinality(String)	LowCardinality(String)	LowCardinality(UInt64)
--> y.z	/x/y.z	/x/y.z/	||y.z	1
--> 				5
--> 	a\\b	a\\b\r\nc/	a\\b\r\nc|	7
SELECT multiSearchAllPositions(s, ['y', '/']), multiSearchFirstIndex(s, ['y', '/']), multiSearchFirstPosition(s, ['y', '/']) FROM t;
--> [4,1]	1	1
--> [0,0]	0	0
--> [0,7]	2	7
SELECT JSONArrayLength(j) AS n, toTypeName(n) FROM (SELECT arrayJoin(['[]', '[1,[2]]', '{}', '[', '']) AS j);
--> 0	Nullable(UInt64)
--> 2	Nullable(UInt64)
--> \N	Nullable(UInt64)
--> \N	Nullable(UInt64)
--> \N	Nullable(UInt64)
SELECT toDaysInMonth(at) AS a, YYYYMMDDToDate(toYYYYMMDD(at)) AS c, timeSlots(at, toUInt32(1800)) AS d FROM t FORMAT TabSeparatedWithNamesAndTypes;
--> a	c	d
--> UInt8	Date	Array(DateTime(\'Europe/Berlin\'))
--> 31	2024-01-31	['2024-01-31 12:00:00','2024-01-31 12:30:00']
--> 29	2024-02-29	['2024-02-29 00:00:00','2024-02-29 00:30:00']
--> 31	2024-07-01	['2024-07-01 23:30:00','2024-07-02 00:00:00']
SELECT fromUTCTimestamp(x, 'Europe/Berlin'), toUTCTimestamp(x, 'America/New_York') FROM (SELECT toDateTime(toUInt32(at)) AS x FROM t);
--> 2024-01-31 12:00:00	2024-01-31 16:00:00
--> 2024-02-29 00:00:01	2024-02-29 04:00:01
--> 2024-07-01 23:59:59	2024-07-02 01:59:59
SELECT makeDateTime64(2024, 2, 29, 1, 2, 3) AS a, makeDateTime64(2024, 2, 29, 1, 2, 3, 45, 6, 'Asia/Tokyo') AS b, makeDateTime64(2024, 2, 29, 1, 2, 3, 999999999, 9) AS c FORMAT TabSeparatedWithNamesAndTypes;
--> a	b	c
--> DateTime64(3)	DateTime64(6, \'Asia/Tokyo\')	DateTime64(9)
--> 2024-02-29 01:02:03.000	2024-02-29 01:02:03.000045	2024-02-29 01:02:03.999999999
SELECT toStartOfInterval(at, INTERVAL 7 HOUR, toDateTime('2024-01-01 00:30:00', 'Europe/Berlin')) AS a, toStartOfInterval(toDate(at), INTERVAL 2 WEEK, toDate('2024-01-03')) AS b, toStartOfInterval(toDate(at), INTERVAL 2 MONTH, toDate('2023-12-01')) AS c FROM t FORMAT TabSeparatedWithNamesAndTypes;
--> a	b	c
--> DateTime(\'Europe/Berlin\')	Date	Date
--> 2024-01-31 06:30:00	2024-01-31	2023-12-01
--> 2024-02-28 23:30:00	2024-02-28	2024-02-01
--> 2024-07-01 21:30:00	2024-06-19	2024-06-01
SELECT arrayRemove(a, 1), arrayRemove(a, NULL), arrayRemove(a, m), arraySort(arrayUnion(a, [2, 300])) FROM t;
--> [NULL,2]	[1,1,2]	[1,NULL,1,2]	[1,2,300,NULL]
--> []	[]	[]	[2,300]
--> [NULL]	[]	[NULL]	[2,300,NULL]
SELECT mapAdd(map('b', n, 'a', n), map('a', n)) AS a, mapContainsValue(map(1, n), 40) AS b, mapExtractKeyLike(map(toString(s), 1), '/%') AS c FROM t FORMAT TabSeparatedWithNamesAndTypes;
--> a	b	c
--> Map(String, Int64)	UInt8	Map(String, UInt8)
--> {'a':-14,'b':-7}	0	{'/x/y.z':1}
--> {'a':0,'b':0}	0	{}
--> {'a':80,'b':40}	1	{}
SELECT round(greatCircleDistance(13.4, 52.5, 2.35, 48.85), -4);
--> 880000

SELECT (n, 2) + (1, m) AS a, (n, 1.5) * 2 AS b, -(n, 1) AS c, (n, 3) / 2 AS d, [n, 1] - [2, 3] AS e, 2 * [n] AS f, [n] / 4 AS g FROM t FORMAT TabSeparatedWithNamesAndTypes;
--> a	b	c	d	e	f	g
--> Tuple(Int32, Nullable(UInt16))	Tuple(Int32, Float64)	Tuple(Int16, Int16)	Tuple(Float64, Float64)	Array(Int32)	Array(Int32)	Array(Float64)
--> (-6,2)	(-14,3)	(7,-1)	(-3.5,1.5)	[-9,-2]	[-14]	[-1.75]
--> (1,NULL)	(0,3)	(0,-1)	(0,1.5)	[-2,-2]	[0]	[0]
--> (41,5)	(80,3)	(-40,-1)	(20,1.5)	[38,-2]	[80]	[10]
SELECT [1, 2] + 1;
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT [1, 2] * [1, 2];
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT (1, 2) + (1, 2, 3);
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT at + INTERVAL '1 month 2 days', at - (INTERVAL 1 DAY + INTERVAL 1 MONTH), (INTERVAL 1 DAY - INTERVAL 1 HOUR + INTERVAL 3 HOUR) + at FROM t;
--> 2024-03-02 12:00:00	2023-12-30 12:00:00	2024-02-01 14:00:00
--> 2024-03-31 00:00:01	2024-01-28 00:00:01	2024-03-01 02:00:01
--> 2024-08-03 23:59:59	2024-05-30 23:59:59	2024-07-03 01:59:59

SELECT arrayFold((total, x) -> total * 10 + x + number, range(number % 4), toUInt64(number)) FROM numbers(9);
--> 0
--> 11
--> 223
--> 3345
--> 4
--> 55
--> 667
--> 7789
--> 8
SELECT arrayFold((kept, x, y) -> arrayPushFront(kept, concat(x, y)), ['a', 'b'], ['c', toString(number)], emptyArrayString()) FROM numbers(2);
--> ['b0','ac']
--> ['b1','ac']
SELECT arrayFold((total, x) -> total + x, a, toNullable(toInt64(n))) FROM t;
--> \N
--> 0
--> \N
SELECT arrayMap(k -> arrayFold((total, x) -> total + arraySum(y -> x * y, range(k)), [1, 2], toUInt64(k)), [0, 2, 3]);
--> [0,5,12]
SELECT arrayFold((total, x) -> total + x, [1, 2], 0);
--! TYPE_MISMATCH
SELECT arrayFold((total, x, y) -> total, [1, 2], [3], 0);
--! SIZES_OF_ARRAYS_DONT_MATCH
SELECT arrayMap(toString, [1, 2]), arrayMap(plus, [1], [2]);
--> ['1','2']	[3]

SELECT groupConcat(s), groupConcat(', ')(n), groupConcat(m, '-'), groupConcat('|', 2)(n), groupArraySorted(2)(-n), arraySort(groupArrayLast(2)(s)) FROM t;
--> /x/y.za\\b\r\nc/	-7, 0, 40	0-3	-7|0	[-40,0]	['','a\\b\r\nc/']
SELECT groupConcat(m) AS a, groupArraySorted(2)(m) AS b, groupBitmap(m) AS c, quantileTiming(n) AS d FROM t WHERE n > 99 FORMAT TabSeparatedWithNamesAndTypes;
--> a	b	c	d
--> Nullable(String)	Array(UInt8)	Nullable(UInt8)	Float32
--> \N	[]	\N	nan
SELECT groupArraySortedMerge(3)(x), groupBitmapMerge(y) FROM (SELECT groupArraySortedState(3)(100 - number) AS x, groupBitmapState(number % 7) AS y FROM numbers(50) GROUP BY number % 4);
--> [51,52,53]	7
SELECT quantileExactLow(number), quantileExactHigh(number), quantileExactLow(0.3)(number), quantilesTiming(0.1, 0.5, 0.99)(number * 400) FROM numbers(100);
--> 49	50	30	[4000,20000,30000]
SELECT netloc(u), firstSignificantSubdomain(u), cutToFirstSignificantSubdomain(u) FROM (SELECT arrayJoin(['http://u:p@a.b.co.uk:80/x', 'www.a.com', '//x.y.z.org?q', 'co.uk', 'no url', 'http://10.0.0.1#f', '']) AS u);
--> u:p@a.b.co.uk:80		
--> www.a.com	a	a.com
--> x.y.z.org	z	z.org
--> co.uk	co	co.uk
--> 		
--> 10.0.0.1	0	0.1
--> 		
