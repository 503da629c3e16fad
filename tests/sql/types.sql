-- Names of types, common types, and how values are written.
SELECT toTypeName(1::INT), toTypeName(1::BIGINT UNSIGNED), toTypeName(CAST(1, 'varchar(9)')), toTypeName(CAST(1, 'NUMERIC'));
--> Int32	UInt64	String	Decimal(10, 0)
SELECT toTypeName(CAST(1, 'DateTime(3)')), toTypeName(CAST(1, 'timestamp')), toTypeName(CAST(1, 'Decimal32(2)'));
--> DateTime64(3)	DateTime	Decimal(9, 2)
SELECT toTypeName(CAST('b', 'Enum(''a'' = 5, ''b'')')), toTypeName(CAST('a', 'Enum(''a'' = 300)'));
--> Enum8(\'a\' = 5, \'b\' = 6)	Enum16(\'a\' = 300)
SELECT CAST(1, 'Strng');
--! UNKNOWN_TYPE
SELECT CAST(1, 'Nullable(Array(Int8))');
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT CAST(1, 'LowCardinality(Decimal(5, 2))');
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT CAST(1, 'Decimal(3, 5)');
--! ARGUMENT_OUT_OF_BOUND
SELECT CAST(1, 'Enum8(''a'' = 200)');
--! ARGUMENT_OUT_OF_BOUND
SELECT CAST(1, 'Tuple(a Int8, a Int8)');
--! DUPLICATE_COLUMN
SELECT CAST(1, 'Map(Nullable(String), Int8)');
--! BAD_ARGUMENTS
SELECT CAST(1, 'SimpleAggregateFunction(sum, UInt8)');
--! BAD_ARGUMENTS
SELECT CAST(1, 'SimpleAggregateFunction(avg, Float64)');
--! BAD_ARGUMENTS
SELECT CAST(1, 'DateTime(''Mars/Olympus'')');
--! BAD_ARGUMENTS
--@ own
SELECT CAST(1, 'Int256');
--! NOT_IMPLEMENTED Int256
SELECT toTypeName([1, -1]), toTypeName([65536, -1]), toTypeName([1, 0.5]), toTypeName([-1, 5000000000]), toTypeName([NULL, 1]);
--> Array(Int16)	Array(Int64)	Array(Float64)	Array(Int64)	Array(Nullable(UInt8))
SELECT toTypeName([toFloat32(1), 300]), toTypeName([toFloat32(1), 70000]), toTypeName([toDecimal32(1, 2), 70000]);
--> Array(Float32)	Array(Float64)	Array(Decimal(18, 2))
SELECT toTypeName([toDate(1), toDateTime(1, 'Asia/Tokyo')]), toTypeName([toDate32(1), toDateTime(1)]);
--> Array(DateTime(\'Asia/Tokyo\'))	Array(DateTime64(0))
SELECT toTypeName([[], [1], [NULL]]), toTypeName([(1, 'a'), (-1, NULL)]), toTypeName([toFixedString('a', 1), 'b']);
--> Array(Array(Nullable(UInt8)))	Array(Tuple(Int16, Nullable(String)))	Array(String)
SELECT toTypeName([toLowCardinality('a')]), toTypeName([toLowCardinality('a'), 'b']), toTypeName([map(1, 1), map(-1, 0.5)]);
--> Array(LowCardinality(String))	Array(String)	Array(Map(Int16, Float64))
SELECT [1, 'a'];
--! NO_COMMON_TYPE
SELECT [-1, 18446744073709551615];
--! NO_COMMON_TYPE
SELECT 1e21, 1e20, 1.5e-7, 1e-6, -0., 0.1 + 0.2, 5e-324, 1.7976931348623157e308, inf, -inf, nan;
--> 1e21	100000000000000000000	1.5e-7	0.000001	-0	0.30000000000000004	5e-324	1.7976931348623157e308	inf	-inf	nan
SELECT toFloat32(0.1), toFloat32(16777217), toFloat32(123456789012), toFloat32(1e-7), toFloat32(1e30);
--> 0.1	16777216	123456790000	1e-7	1e30
SELECT toDecimal32('-0.05', 4), toDecimal64(5, 3), toDecimal128('-12345678901234567890123.000000000000001', 15);
--> -0.05	5	-12345678901234567890123.000000000000001
SELECT toDecimal128('0.00000000000000000000000000000000000012', 38), toDateTime64(-1.5, 3), toDateTime64('0001-02-03', 0);
--> 0.00000000000000000000000000000000000012	1969-12-31 23:59:58.500	0001-02-03 00:00:00
SELECT ['it''s', 'a\tb\\'], [toDate(1)], [toDateTime(1)], [true], [toIPv6('::1')], (toUUID('00112233445566778899aabbccddeeff'), NULL);
--> ['it\'s','a\tb\\']	['1970-01-02']	['1970-01-01 00:00:01']	[true]	['::1']	('00112233-4455-6677-8899-aabbccddeeff',NULL)
SELECT map('k', [CAST('a''b', 'Enum(''a''''b'' = 1)')]), toString(toFixedString('a', 3)), [toFixedString('a', 2)];
--> {'k':['a\'b']}	a	['a\0']
-- Time zones: a skipped hour, a repeated one, half hours, a skipped midnight, and distant years.
SELECT toDateTime('2024-03-10 02:30:00', 'America/New_York') AS t, toUInt32(t);
--> 2024-03-10 01:30:00	1710052200
SELECT toUInt32(toDateTime('2024-11-03 01:30:00', 'America/New_York')), toUInt32(toDateTime('2024-04-07 01:45:00', 'Australia/Lord_Howe'));
--> 1730611800	1712414700
SELECT toDateTime(0, 'Asia/Kathmandu'), toDateTime(0, 'Fixed/UTC-03:30:00'), toDateTime(4118000000, 'Europe/Berlin');
--> 1970-01-01 05:30:00	1969-12-31 20:30:00	2100-06-30 02:53:20
SELECT toInt64(toDateTime64('1850-01-01 00:00:00', 0, 'Asia/Tokyo')), toDateTime(toDate('2018-11-04'), 'America/Sao_Paulo');
--> -3786859139	2018-11-04 01:00:00
SELECT toDate(toDateTime(1710028800 + number * 60, 'America/New_York')) AS d, count() FROM numbers(4000) GROUP BY d ORDER BY d;
--> 2024-03-09	300
--> 2024-03-10	1380
--> 2024-03-11	1440
--> 2024-03-12	880
SELECT toDate(toDateTime(number * 4294967295, 'America/New_York')), toDate(toDateTime(number * 4294967295, 'Asia/Tokyo')) FROM numbers(2);
--> 1970-01-01	1970-01-01
--> 2106-02-07	2106-02-07
