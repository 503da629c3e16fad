-- CAST and the functions named after types.
SELECT toUInt8(300), toInt8(200), toUInt64(-1), toInt32(-1.7), toUInt8(70000.5), toFloat32(16777217), toBool(0.1);
--> 44	-56	18446744073709551615	-1	112	16777216	true
SELECT toInt16(number * 20000), toFloat64(toInt8(number) - 1), toUInt32(number / 2), toString(number * 1.5) FROM numbers(3);
--> 0	-1	0	0
--> 20000	0	0	1.5
--> -25536	1	1	3
SELECT toInt32(nan);
--! CANNOT_CONVERT_TYPE
SELECT accurateCastOrNull(x, 'UInt8'), accurateCastOrNull(x, 'Float32'), accurateCastOrDefault(x, 'Int8', -1) FROM (SELECT arrayJoin([1, 1.5, -1, 256, 0.1]) AS x);
--> 1	1	1
--> \N	1.5	-1
--> \N	-1	-1
--> \N	256	-1
--> \N	\N	-1
SELECT accurateCast(256, 'UInt8');
--! CANNOT_CONVERT_TYPE
SELECT accurateCastOrNull(-1, 'UInt64'), accurateCastOrNull(9007199254740993, 'Float64'), accurateCastOrNull(-1, 'DateTime');
--> \N	\N	\N
SELECT toDecimal32(1.239, 2), toDecimal64(toDecimal32('1.25', 2), 1), toInt8(toDecimal32('-1.75', 2)), toFloat64(toDecimal128('0.125', 20));
--> 1.23	1.2	-1	0.125
SELECT toDecimal32(1700000000, 1);
--! DECIMAL_OVERFLOW
SELECT toUInt8(toDecimal32(-1, 0));
--! DECIMAL_OVERFLOW
-- From text.
SELECT x, toUInt8OrNull(x), toInt8OrZero(x), toInt64OrDefault(x, -1::Int64), toFloat64OrNull(x), toDecimal32OrNull(x, 2), CAST(x, 'Nullable(Int16)') FROM (SELECT arrayJoin(['7', '+7', '-7', '007', '300', '123456789012', '1.5', '1e2', '.5', ' 1', '1 ', '', 'inf', 'x']) AS x);
--> 7	7	7	7	7	7	7
--> +7	7	7	7	7	7	7
--> -7	\N	-7	-7	-7	-7	-7
--> 007	7	7	7	7	7	7
--> 300	\N	0	300	300	300	300
--> 123456789012	\N	0	123456789012	123456789012	\N	\N
--> 1.5	\N	0	-1	1.5	1.5	\N
--> 1e2	\N	0	-1	100	100	\N
--> .5	\N	0	-1	0.5	0.5	\N
-->  1	\N	0	-1	\N	\N	\N
--> 1 	\N	0	-1	\N	\N	\N
--> 	\N	0	-1	\N	\N	\N
--> inf	\N	0	-1	inf	\N	\N
--> x	\N	0	-1	\N	\N	\N
SELECT toUInt8('300'), toInt64('-9223372036854775808'), toFloat64('1e400'), toFloat32('-Infinity'), toBool('Off');
--> 44	-9223372036854775808	inf	-inf	false
SELECT toUInt8('1.0');
--! CANNOT_PARSE_TEXT
SELECT toUInt8('-1');
--! CANNOT_PARSE_NUMBER
SELECT toUInt8('');
--! ATTEMPT_TO_READ_AFTER_EOF
SELECT toDecimal32('12345678', 2);
--! ARGUMENT_OUT_OF_BOUND
SELECT toBool('2');
--! CANNOT_PARSE_BOOL
SELECT toUInt8OrNull(1);
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT toUInt8OrDefault('x', 'y');
--! BAD_ARGUMENTS
SELECT toUInt8OrDefault(if(number = 1, NULL, toString(number * 100)), toUInt8(number)) FROM numbers(4);
--> 0
--> 1
--> 200
--> 3
SELECT toUInt8(if(number = 1, NULL, toString(number))), CAST(if(number = 1, NULL, number), 'Nullable(String)') FROM numbers(3);
--> 0	0
--> \N	\N
--> 2	2
SELECT toUInt8(x) FROM (SELECT ['1', 'x', '3'][number % 3 + 1] AS x FROM numbers(6)) WHERE x != 'x';
--> 1
--> 3
--> 1
--> 3
SELECT CAST(NULL, 'UInt8');
--! CANNOT_CONVERT_TYPE
SELECT CAST(if(number = 1, NULL, number), 'UInt8') FROM numbers(2);
--! CANNOT_INSERT_NULL_IN_ORDINARY_COLUMN
-- Times.
SELECT x, toDate(x), toDate32(x), toDateTime(x), toDateTime64(x, 1) FROM (SELECT arrayJoin([-1, 300, 65535, 65536, 120530, 1700000000, 5000000000]) AS x);
--> -1	1970-01-01	1969-12-31	1970-01-01 00:00:00	1969-12-31 23:59:59.0
--> 300	1970-10-28	1970-10-28	1970-01-01 00:05:00	1970-01-01 00:05:00.0
--> 65535	2149-06-06	2149-06-06	1970-01-01 18:12:15	1970-01-01 18:12:15.0
--> 65536	1970-01-01	2149-06-07	1970-01-01 18:12:16	1970-01-01 18:12:16.0
--> 120530	1970-01-02	1970-01-02	1970-01-02 09:28:50	1970-01-02 09:28:50.0
--> 1700000000	2023-11-14	2023-11-14	2023-11-14 22:13:20	2023-11-14 22:13:20.0
--> 5000000000	2106-02-07	2128-06-11	2106-02-07 06:28:15	2128-06-11 08:53:20.0
SELECT toDate(t), toDate32(t), toDateTime(t), toDateTime64(t, 1), toInt64(t), toFloat64(t), toString(t, 'UTC') FROM (SELECT toDateTime64('2024-03-04 23:00:00.987', 3, 'America/New_York') AS t);
--> 2024-03-04	2024-03-04	2024-03-04 23:00:00	2024-03-04 23:00:00.9	1709611200	1709611200.987	2024-03-05 04:00:00.987
SELECT toDateTime(toDate('2024-03-04'), 'Asia/Tokyo') AS t, toUInt32(t), toDate(t, 'UTC'), toTypeName(toDateTime64(t, 3)), toTypeName(CAST(t, 'DateTime'));
--> 2024-03-04 00:00:00	1709478000	2024-03-03	DateTime64(3, \'Asia/Tokyo\')	DateTime(\'Asia/Tokyo\')
SELECT x, toDateOrNull(x), toDate32OrZero(x), toDateTimeOrNull(x), toDateTime64OrNull(x, 2) FROM (SELECT arrayJoin(['2024-03-04', '2024/03/04', '2024-03-04 05:06:07', '2024-03-04 05:06:07.891', '2024-03-04T05:06:07Z', '2024-02-30', '1969-12-31', '2200-01-01', '1700000000', 'x']) AS x);
--> 2024-03-04	2024-03-04	2024-03-04	2024-03-04 00:00:00	2024-03-04 00:00:00.00
--> 2024/03/04	2024-03-04	2024-03-04	2024-03-04 00:00:00	2024-03-04 00:00:00.00
--> 2024-03-04 05:06:07	2024-03-04	2024-03-04	2024-03-04 05:06:07	2024-03-04 05:06:07.00
--> 2024-03-04 05:06:07.891	2024-03-04	2024-03-04	\N	2024-03-04 05:06:07.89
--> 2024-03-04T05:06:07Z	\N	1900-01-01	\N	\N
--> 2024-02-30	2024-03-01	2024-03-01	2024-03-01 00:00:00	2024-03-01 00:00:00.00
--> 1969-12-31	1970-01-01	1969-12-31	1970-01-01 00:00:00	1969-12-31 00:00:00.00
--> 2200-01-01	2149-06-06	2200-01-01	2106-02-07 06:28:15	2200-01-01 00:00:00.00
--> 1700000000	\N	1900-01-01	2023-11-14 22:13:20	2023-11-14 22:13:20.00
--> x	\N	1900-01-01	\N	\N
SELECT x, parseDateTimeBestEffortOrNull(x), parseDateTime64BestEffortUSOrNull(x, 3, 'UTC') FROM (SELECT arrayJoin(['2024-3-4 5:6:7', '2024-03-04T05:06:07.5+01:30', '20240304T050607-0130', '20240304050607', '202403', '03/04/2024', '04/13/24', 'Mon, 04 Mar 2024 05:06:07 GMT', 'Mon Mar  4 17:06:07 2024', 'March 4, 2024 5:06 PM', '1700000000', '1700000000123', '2024-02-30', '2024-03-04 05:06:07 EST', '']) AS x);
--> 2024-3-4 5:6:7	2024-03-04 05:06:07	2024-03-04 05:06:07.000
--> 2024-03-04T05:06:07.5+01:30	2024-03-04 03:36:07	2024-03-04 03:36:07.500
--> 20240304T050607-0130	2024-03-04 06:36:07	2024-03-04 06:36:07.000
--> 20240304050607	2024-03-04 05:06:07	2024-03-04 05:06:07.000
--> 202403	2024-03-01 00:00:00	2024-03-01 00:00:00.000
--> 03/04/2024	2024-04-03 00:00:00	2024-03-04 00:00:00.000
--> 04/13/24	2024-04-13 00:00:00	2024-04-13 00:00:00.000
--> Mon, 04 Mar 2024 05:06:07 GMT	2024-03-04 05:06:07	2024-03-04 05:06:07.000
--> Mon Mar  4 17:06:07 2024	2024-03-04 17:06:07	2024-03-04 17:06:07.000
--> March 4, 2024 5:06 PM	2024-03-04 17:06:00	2024-03-04 17:06:00.000
--> 1700000000	2023-11-14 22:13:20	2023-11-14 22:13:20.000
--> 1700000000123	2023-11-14 22:13:20	2023-11-14 22:13:20.123
--> 2024-02-30	\N	\N
--> 2024-03-04 05:06:07 EST	\N	\N
--> 	\N	\N
SELECT toDateTime('2024-03-04T05:06:07Z', 'Asia/Tokyo'), CAST('4 Mar 2024', 'Nullable(DateTime)'), toDateTime(1, 3), toDateTime('4-Mar-24 12:00 AM');
--> 2024-03-04 14:06:07	2024-03-04 00:00:00	1970-01-01 00:00:01.000	2024-03-04 00:00:00
SELECT toDate('03/04/2024');
--! CANNOT_PARSE_DATE
SELECT toDateTime('2024-02-30');
--! CANNOT_PARSE_DATETIME
SELECT toDateTime64('2300-01-01', 9);
--! DECIMAL_OVERFLOW
-- Other scalars.
SELECT toUUID('61F0C4045CB311E7907BA6006AD3DBA0'), toUUIDOrNull('x'), toIPv4('010.2.3.4'), toIPv4(16909060), toUInt32(toIPv4('1.2.3.4'));
--> 61f0c404-5cb3-11e7-907b-a6006ad3dba0	\N	10.2.3.4	1.2.3.4	16909060
SELECT toIPv6(toIPv4('1.2.3.4')), toIPv4(toIPv6('1.2.3.4')), toIPv6('1:0:0:2:0:0:0:3'), toIPv6OrNull(':'), CAST(toFixedString('0123456789abcdef', 16), 'IPv6');
--> ::ffff:1.2.3.4	1.2.3.4	1:0:0:2::3	\N	3031:3233:3435:3637:3839:6162:6364:6566
SELECT toIPv4(toIPv6('1::'));
--! CANNOT_CONVERT_TYPE
SELECT CAST(2, 'Enum(''a'' = 1, ''b'' = 2)') AS e, toInt8(e), toString(e), CAST(e, 'Enum16(''b'' = 2, ''c'' = 900)');
--> b	2	b	b
SELECT CAST('c', 'Enum(''a'' = 1)');
--! UNKNOWN_ELEMENT_OF_ENUM
SELECT CAST(3, 'Enum(''a'' = 1)');
--! UNKNOWN_ELEMENT_OF_ENUM
SELECT CAST(CAST('a', 'Enum(''a'' = 1)'), 'Enum(''a'' = 2)');
--! CANNOT_CONVERT_TYPE
SELECT toFixedString('a', 3), accurateCastOrNull('abc', 'FixedString(2)'), toUInt8(toFixedString('12', 4));
--> a\0\0	\N	12
SELECT toFixedString('abc', 2);
--! TOO_LARGE_STRING_SIZE
SELECT toTypeName(toUInt8(toLowCardinality('1'))), toTypeName(CAST(toLowCardinality('1'), 'UInt8')), toTypeName(toString(toNullable(1)));
--> LowCardinality(UInt8)	UInt8	Nullable(String)
SELECT reinterpretAsUInt64(toInt8(-1)), reinterpretAsString(toDate(25185)), reinterpret(25185, 'FixedString(2)');
--> 255	ab	ab
-- Nested types.
SELECT CAST([[1], []], 'Array(Array(String))'), CAST(['1', 'x'], 'Array(Nullable(UInt8))'), CAST([], 'Map(String, Int8)');
--> [['1'],[]]	[1,NULL]	{}
SELECT CAST('[ 1 , 2, ]', 'Array(UInt8)'), CAST('(1,[''a\\''b'',NULL])', 'Tuple(Int8, Array(Nullable(String)))'), CAST('[{''k'':''2024-03-04''}]', 'Array(Map(String, Date))');
--> [1,2]	(1,['a\'b',NULL])	[{'k':'2024-03-04'}]
SELECT CAST('[1,2', 'Array(UInt8)');
--! CANNOT_PARSE_INPUT_ASSERTION_FAILED
SELECT CAST('["a"]', 'Array(String)');
--! CANNOT_PARSE_QUOTED_STRING
SELECT CAST([NULL, 1], 'Array(UInt8)');
--! CANNOT_INSERT_NULL_IN_ORDINARY_COLUMN
SELECT CAST(CAST((1, 2), 'Tuple(a Int8, b Int8)'), 'Tuple(b String, c Int8, a Int8)');
--> ('2',0,1)
SELECT CAST((1, 2), 'Tuple(Int8)');
--! TYPE_MISMATCH
SELECT CAST([(1, 2)], 'Map(String, String)'), CAST(([1], [2]), 'Map(Int8, Float32)'), CAST(map(1, 2), 'Array(Tuple(a String, b String))');
--> {'1':'2'}	{1:2}	[('1','2')]
SELECT CAST([1], 'UInt8');
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT CAST('{"b": 1, "a": {"c": "x"}}', 'JSON'), CAST(map('a', 1), 'JSON');
--> {"a":{"c":"x"},"b":1}	{"a":1}
SELECT finalizeAggregation(CAST(countState(number), 'AggregateFunction(count)')) FROM numbers(3);
--> 3
-- A time that wraps must not hide the other rows of its granule.
CREATE TABLE outlier (t DateTime64(3)) ENGINE = MergeTree ORDER BY t;
INSERT INTO outlier VALUES ('1969-12-01 00:00:00'), ('2024-03-04 00:00:00'), ('2024-03-05 00:00:00');
--@ own
SELECT toDate(t), count() FROM outlier WHERE toDate(t) = '2024-03-04' AND toDateTime(t) < '2025-01-01' GROUP BY toDate(t);
--> 2024-03-04	1
