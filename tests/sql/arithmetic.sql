-- Result types.
SELECT toTypeName(1 + 1), toTypeName(1 - 1), toTypeName(300 * -1), toTypeName(1 / 1), toTypeName(true + true), toTypeName(toFloat32(1) + 1);
--> UInt16	Int16	Int32	Float64	UInt16	Float64
SELECT toTypeName(intDiv(300, -1)), toTypeName(-5 % 300), toTypeName(70000 % 3), toTypeName(positiveModulo(-5, 3)), toTypeName(-toUInt8(1)), toTypeName(abs(-1));
--> Int16	Int32	UInt8	UInt8	Int16	UInt8
-- 64 bits wrap.
SELECT 18446744073709551615 + 1, 9223372036854775807 - -1, 4294967296 * 4294967296, abs(-9223372036854775808), negate(toInt8(-128));
--> 0	-9223372036854775808	0	9223372036854775808	-128
SELECT 1 / 0, -1 / 0, 0 / 0, 7.5 % 2, -7.5 % 2, positiveModulo(-7.5, 2), intDiv(7.5, 2);
--> inf	-inf	nan	1.5	-1.5	0.5	3
SELECT n + 1, 10 - n, n * n, n / 2, intDiv(6, n), toTypeName(n + 1) FROM (SELECT nullIf(number, 0) AS n FROM numbers(3));
--> \N	\N	\N	\N	\N	Nullable(UInt64)
--> 2	9	1	0.5	6	Nullable(UInt64)
--> 3	8	4	1	3	Nullable(UInt64)
-- A constant divisor agrees with a column of the same value.
SELECT sum(intDiv(x, 7)), sum(intDiv(x, materialize(7))), sum(x % 1000), sum(x % materialize(1000)), sum(x % 64), sum(intDiv(x, 64)) FROM (SELECT number * 7046029254386353131 AS x FROM numbers(3000));
--> 2903013125310845047	2903013125310845047	1496100	1496100	94444	7811506840525377686
SELECT sum(intDiv(x, -7)), sum(intDiv(x, materialize(-7))), sum(x % 10), sum(positiveModulo(x, 10)), sum(intDiv(x, 8)) FROM (SELECT toInt32(number * 2654435761) AS x FROM numbers(3000));
--> 67804346	67804346	-16	13494	-59328800
SELECT intDiv(-7, toUInt64(2)), intDiv(200, -1), -7 % toUInt64(2), 7 % -2, intDivOrZero(-128, -1), moduloOrZero(5, 0);
--> -3	56	1	1	0	0
SELECT intDiv(1, number) FROM numbers(2);
--! ILLEGAL_DIVISION
SELECT number % 0 FROM numbers(2);
--! ILLEGAL_DIVISION
SELECT intDiv(-9223372036854775808, -1);
--! ILLEGAL_DIVISION
SELECT intDiv(1e30, 1);
--! ILLEGAL_DIVISION
SELECT if(number = 0, -1, intDiv(6, toInt8(number))) FROM numbers(3);
--> -1
--> 6
--> 3
SELECT 'a' + 1;
--! ILLEGAL_TYPE_OF_ARGUMENT

-- Decimals.
SELECT a + b AS s, toTypeName(s), a * b AS p, toTypeName(p), b / a AS q, toTypeName(q), a - 1, 1 / a, a + 0.25, -a, abs(-a), intDiv(b, a) FROM (SELECT toDecimal32('1.5', 2) AS a, toDecimal64(number, 4) + 7 AS b FROM numbers(2));
--> 8.5	Decimal(18, 4)	10.5	Decimal(18, 6)	4.6666	Decimal(18, 4)	0.5	0.66	1.75	-1.5	1.5	4
--> 9.5	Decimal(18, 4)	12	Decimal(18, 6)	5.3333	Decimal(18, 4)	0.5	0.66	1.75	-1.5	1.5	5
SELECT toDecimal128('12345678901234567890.5', 3) * 1000, toDecimal128('-1', 10) / 3, toDecimal32('7.5', 1) % toDecimal32('2', 1);
--> 12345678901234567890500	-0.3333333333	1.5
SELECT toDecimal32(20000000, 2) + toDecimal32(20000000, 2);
--! DECIMAL_OVERFLOW
SELECT toDecimal64(1000000000, 4) * toDecimal64(1000000000, 4);
--! DECIMAL_OVERFLOW
SELECT toDecimal32(1, 5) * toDecimal32(1, 5);
--! ARGUMENT_OUT_OF_BOUND
SELECT toDecimal32(1, 2) / 0;
--! ILLEGAL_DIVISION

-- least and greatest.
SELECT least(number, 1), greatest(number, 1, 0), least(nullIf(number, 0), 2), greatest(toString(number), '1'), least(toUInt8(number), 1.5) FROM numbers(3);
--> 0	1	2	1	0
--> 1	1	1	1	1
--> 1	2	2	2	1.5
SELECT least(18446744073709551615, toInt64(-1)), greatest(18446744073709551615, toInt64(-1)), least(1, nan, 2), greatest([1], [1, 0]);
--> -1	18446744073709551615	1	[1,0]

-- Rounding.
SELECT round(x), roundBankers(x), floor(x), ceil(x), trunc(x), round(x / 7, 3), round(x * 10, -1) FROM (SELECT number - 2.5 AS x FROM numbers(6));
--> -2	-2	-3	-2	-2	-0.357	-20
--> -2	-2	-2	-1	-1	-0.214	-20
--> -0	-0	-1	-0	-0	-0.071	-0
--> 0	0	0	1	0	0.071	0
--> 2	2	1	2	1	0.214	20
--> 2	2	2	3	2	0.357	20
SELECT round(x, -1), roundBankers(x, -1), floor(x, -1), ceil(x, -1), trunc(x, -1), round(x, 2), round(x, -5) FROM (SELECT toInt16(number * 10 - 25) AS x FROM numbers(6));
--> -30	-20	-30	-20	-20	-25	0
--> -20	-20	-20	-10	-10	-15	0
--> -10	0	-10	0	0	-5	0
--> 10	0	0	10	0	5	0
--> 20	20	10	20	10	15	0
--> 30	20	20	30	20	25	0
SELECT round(x, 1), roundBankers(x, 1), floor(x), ceil(x, 1), toTypeName(round(x)) FROM (SELECT toDecimal64('-2.25', 3) + number * 2 AS x FROM numbers(3));
--> -2.3	-2.2	-3	-2.2	Decimal(18, 3)
--> -0.3	-0.2	-1	-0.2	Decimal(18, 3)
--> 1.8	1.8	1	1.8	Decimal(18, 3)
SELECT round(1234.5678, number), round(toFloat32(2.567), 2), roundDown(number * 5, [8, 1, 4]) FROM numbers(3);
--> 1235	2.57	1
--> 1234.6	2.57	4
--> 1234.57	2.57	8

-- Bits.
SELECT bitAnd(number, 6), bitOr(number, 8), bitXor(toUInt8(number), -1), bitNot(toUInt8(number)), bitCount(toInt8(-number)), bitTest(number, 1) FROM numbers(4);
--> 0	8	-1	255	0	0
--> 0	9	-2	254	8	0
--> 2	10	-3	253	7	1
--> 2	11	-4	252	7	1
SELECT bitShiftLeft(1, 7), bitShiftLeft(1, 8), bitShiftRight(-8, 1), bitShiftRight(18446744073709551615, 63), bitShiftRight(-8, 100);
--> 128	0	-4	1	0
SELECT bitShiftLeft(1, -1);
--! ARGUMENT_OUT_OF_BOUND
SELECT bitTest(1, 8);
--! PARAMETER_OUT_OF_BOUND

-- Math.
SELECT sqrt(number), pow(number, 2), pow(2, number), round(exp(number), 9), round(log(number), 9), sign(number - 1), isFinite(1 / number) FROM numbers(3);
--> 0	0	1	1	-inf	-1	0
--> 1	1	2	2.718281828	0	0	1
--> 1.4142135623730951	4	4	7.389056099	0.693147181	1	1
SELECT gcd(-12, 18), lcm(4, 600), factorial(20), intExp2(70), intExp10(19), sqrt(toDecimal32('6.25', 2)), ifNotFinite(0 / 0, 1);
--> 6	600	2432902008176640000	18446744073709551615	10000000000000000000	2.5	1
SELECT gcd(0, 1);
--! ILLEGAL_DIVISION

-- Numbers for people.
SELECT formatReadableSize(x), formatReadableDecimalSize(x), formatReadableQuantity(x), formatReadableTimeDelta(x) FROM (SELECT number * number * number * 1152 AS x FROM numbers(0, 3) UNION ALL SELECT 100000000) ORDER BY x;
--> 0.00 B	0.00 B	0.00	0 seconds
--> 1.13 KiB	1.15 KB	1.15 thousand	19 minutes and 12 seconds
--> 9.00 KiB	9.22 KB	9.22 thousand	2 hours, 33 minutes and 36 seconds
--> 95.37 MiB	100.00 MB	100.00 million	3 years, 2 months, 1 day, 9 hours, 46 minutes and 40 seconds
SELECT formatReadableTimeDelta(3700.25, 'minutes', 'milliseconds'), formatReadableTimeDelta(-61), bar(5.3, 0, 10, 10), bar(-1, 0, 10), bar(11, 0, 10, 2);
--> 61 minutes, 40 seconds and 250 milliseconds	-1 minute and 1 second	█████▎		██
SELECT min(rand()) < max(rand()), min(randCanonical()) >= 0, max(randUniform(2, 3)) < 3, round(avg(randCanonical())  * 2) FROM numbers(1000);
--> 1	1	1	1
SELECT throwIf(number = 2, 'two') FROM numbers(3);
--! FUNCTION_THROW_IF_VALUE_IS_NON_ZERO
-- Rounding integers on both sides of the size up to which 32 bits serve.
SELECT sum(cityHash64(round(n, -1), roundBankers(n, -1), floor(n, -2), ceil(n, -2), trunc(n, -1), round(n, -9))) FROM (SELECT toInt64(number) * 5 - 1000 AS n FROM numbers(400));
--> 11896547531559425880
SELECT n, round(n, -1), roundBankers(n, -1), floor(n, -9), ceil(n, -9) FROM (SELECT arrayJoin([1073741823, -1073741824, -1073741815]) AS n);
--> 1073741823	1073741820	1073741820	1000000000	2000000000
--> -1073741824	-1073741820	-1073741820	-2000000000	-1000000000
--> -1073741815	-1073741820	-1073741820	-2000000000	-1000000000
SELECT n, round(n, -1), roundBankers(n, -1), floor(n, -9), ceil(n, -9) FROM (SELECT arrayJoin([1073741825, -2147483645, 4294967295]) AS n);
--> 1073741825	1073741830	1073741820	1000000000	2000000000
--> -2147483645	-2147483650	-2147483640	-3000000000	-2000000000
--> 4294967295	4294967300	4294967300	4000000000	5000000000
