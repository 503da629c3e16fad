-- Integers of either sign, floats and Decimals compare exactly.
SELECT -1 < 18446744073709551615, materialize(-1) = materialize(18446744073709551615), materialize(9007199254740993) > 9007199254740992., materialize(9007199254740992.) < 9007199254740993;
--> 1	0	1	1
SELECT x < 1.5, x <= 1, x = 1.0, x != 1.5, x > -1000, x >= 1000, 0 > x, x = nan, x != nan, x < inf FROM (SELECT toInt8(number - 1) AS x FROM numbers(4));
--> 1	1	0	1	1	0	1	0	1	1
--> 1	1	0	1	1	0	0	0	1	1
--> 1	1	1	1	1	0	0	0	1	1
--> 0	0	0	1	1	0	0	0	1	1
SELECT x = x, x != x, x < 1, x >= 1 FROM (SELECT number / number AS x FROM numbers(2));
--> 0	1	0	0
--> 1	0	0	1
SELECT x = 1, x > toDecimal64('0.9999', 4), x <= toDecimal32(number, 0), x < 1.25, x = '1.5' FROM (SELECT number, toDecimal32(number, 2) / 2 AS x FROM numbers(4));
--> 0	0	1	1	0
--> 0	0	1	1	0
--> 1	1	1	1	0
--> 0	1	1	0	1
SELECT toDecimal128('2', 0) > materialize(toDecimal128('1', 30));
--> 1
SELECT countIf(toUInt8(number) < 100), countIf(toInt16(number * 50) >= -5), countIf(toUInt32(number) != 7), countIf(toInt32(number) > toUInt8(number)) FROM numbers(3000);
--> 1200	1690	2999	2744

-- Strings.
SELECT s = 'abcdefgh1', s != '', s < 'abcdefgh2', 'abcdefgh1' <= s, s = materialize('abcdefgh0') FROM (SELECT concat('abcdefgh', toString(number)) AS s FROM numbers(3));
--> 0	1	1	0	1
--> 1	1	1	1	0
--> 0	1	0	1	0
SELECT toFixedString('a', 3) = 'a', toFixedString('a', 3) < toFixedString('ab', 2), 'a\0' = 'a', materialize('') = '';
--> 1	1	0	1

-- A constant string is read as the other side's type.
SELECT toDate('2024-03-05') + number > '2024-03-05', toDateTime('2024-03-05 00:00:00', 'Asia/Tokyo') + number = '2024-03-05', number = '1', toUInt8(number) != '300' FROM numbers(2);
--> 0	1	0	1
--> 1	0	1	1
SELECT e = 'b', e < 'b', e = 'nothing', e = 1, e = materialize('a') FROM (SELECT CAST(number + 1 AS Enum8('b' = 1, 'a' = 2)) AS e FROM numbers(2));
--> 1	0	0	1	0
--> 0	0	0	0	1
SELECT toUUID('00000000-0000-0000-0000-000000000001') = '00000000-0000-0000-0000-000000000001', toIPv4('10.0.0.2') > '10.0.0.1', toIPv4('1.2.3.4') = toIPv6('::ffff:1.2.3.4');
--> 1	1	1
SELECT 1 = 'one';
--! TYPE_MISMATCH
SELECT 1 = materialize('1');
--! NO_COMMON_TYPE
SELECT toDate('2024-03-05') = '2024-03-05 10:00:00';
--! TYPE_MISMATCH
SELECT toDate('2024-03-05') = 1;
--! ILLEGAL_TYPE_OF_ARGUMENT

-- Times of different kinds.
SELECT t >= toDate('2024-03-05'), t = toDateTime64('2024-03-04 15:00:00', 3, 'UTC'), t < toDateTime64('2024-03-04 15:00:00.001', 3, 'UTC'), t > toDate32('1950-01-01') FROM (SELECT toDateTime('2024-03-04 23:59:59', 'Asia/Tokyo') + number AS t FROM numbers(3));
--> 0	0	1	1
--> 1	1	1	1
--> 1	0	0	1

-- Arrays and tuples.
SELECT [number] = [1], [number, 1] < [1], (number, 'a') < (1, 'b'), (number, 'a') != (1, 'a'), (1, nullIf(number, 0)) = (1, 1), (number, NULL) >= (1, 1) FROM numbers(3);
--> 0	1	1	1	\N	\N
--> 1	0	1	0	1	\N
--> 0	0	0	1	0	\N
SELECT (1, 2) = (1, 2, 3);
--! ILLEGAL_TYPE_OF_ARGUMENT

-- NULL and logic.
CREATE TABLE truths (a Nullable(UInt8), b Nullable(UInt8)) ENGINE = Memory;
INSERT INTO truths VALUES (0, 0), (0, 2), (0, NULL), (4, 0), (4, 2), (4, NULL), (NULL, 0), (NULL, 2), (NULL, NULL);
SELECT a AND b, a OR b, xor(a, b), NOT a, a AND NULL, a OR 0.5, a = b, a <=> b, a IS NULL, b IS NOT NULL FROM truths;
--> 0	0	0	1	0	1	1	1	0	1
--> 0	1	1	1	0	1	0	0	0	1
--> 0	\N	\N	1	0	1	\N	0	0	0
--> 0	1	1	0	\N	1	0	0	0	1
--> 1	1	0	0	\N	1	0	0	0	1
--> \N	1	\N	0	\N	1	\N	0	0	0
--> 0	\N	\N	\N	\N	1	\N	0	1	1
--> \N	1	\N	\N	\N	1	\N	0	1	1
--> \N	\N	\N	\N	\N	1	\N	1	1	0
SELECT true AND 1, 1 AND 1, NOT true, toTypeName(NULL OR true), and(1, 2, 3, 0), or(0, 0, 256);
--> true	1	false	Nullable(Bool)	0	1
SELECT 'a' AND 1;
--! ILLEGAL_TYPE_OF_ARGUMENT

-- Conditionals.
SELECT if(a, 'yes', 'no'), if(a, b, -1), multiIf(a, 'a', b, toString(b), NULL), if(b, [a], []), coalesce(a, b, 9), ifNull(a, b), nullIf(a, 4) FROM truths;
--> no	-1	\N	[]	0	0	0
--> no	-1	2	[0]	0	0	0
--> no	-1	\N	[]	0	0	0
--> yes	0	a	[]	4	4	\N
--> yes	2	a	[4]	4	4	\N
--> yes	\N	a	[]	4	4	\N
--> no	-1	\N	[]	0	0	\N
--> no	-1	2	[NULL]	2	2	\N
--> no	-1	\N	[]	9	\N	\N
SELECT CASE a WHEN 0 THEN 'zero' WHEN 4 THEN 'four' END, transform(a, [4, 300], [40, 50], b), transform(b, [2, 2], ['x', 'y'], 'z') FROM truths;
--> zero	0	z
--> zero	2	x
--> zero	\N	z
--> four	40	z
--> four	40	x
--> four	40	z
--> \N	0	z
--> \N	2	x
--> \N	\N	z
SELECT toTypeName(if(a, 1, -1)), toTypeName(coalesce(a, 300)), toTypeName(coalesce(1, 300)), toTypeName(nullIf(1, 2)), toTypeName(assumeNotNull(a)) FROM truths LIMIT 1;
--> Int16	UInt16	UInt8	Nullable(UInt8)	UInt8
SELECT toTypeName(ifNull(s, 'x')), toTypeName(nullIf(s, 'x')), toTypeName(s = 'x' AND 1), toTypeName(isNull(s)) FROM (SELECT toLowCardinality(toNullable(toString(number))) AS s FROM numbers(1));
--> LowCardinality(String)	LowCardinality(Nullable(String))	Nullable(UInt8)	UInt8
SELECT transform(number, [1], [1000]), transform(toString(number), ['0'], ['none']), if(number > 0, toDate('2024-03-05'), toDateTime(0)) FROM numbers(2);
--> 0	none	1970-01-01 00:00:00
--> 1000	1	2024-03-05 00:00:00
SELECT multiIf(1, 2, 3, 4);
--! NUMBER_OF_ARGUMENTS_DOESNT_MATCH
