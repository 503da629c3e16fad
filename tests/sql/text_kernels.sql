-- Kernels that take several bytes at a time, on texts of every length around their strides.
CREATE TABLE texts (n UInt64, text String, wide String, url String) ENGINE = Memory;
INSERT INTO texts
SELECT number,
       arrayStringConcat(arrayMap(i -> ['a', 'b', 'A', 'Z', '@', '['][1 + cityHash64(number, i) % 6], range(number % 70))),
       arrayStringConcat(arrayMap(i -> ['a', 'K', 'é', '商', '🙂'][1 + cityHash64(number, i) % 5], range(number % 30))),
       concat('http://', arrayStringConcat(arrayMap(i -> ['site', 'a-b', 'x.y', 'www.', '/', '?k=', '&j=', '#', ':', 'me@', '%'][1 + cityHash64(number, i) % 11], range(number % 12))))
FROM numbers(3000);
SELECT sum(n * position(text, 'b')), sum(n * position(text, 'aZ')), sum(n * position(text, 'abA', n % 9)), sum(n * positionCaseInsensitive(text, 'zA@')) FROM texts;
--> 21941740	41180663	13703982	23181414
SELECT sum(position(text, substring(text, 1 + n % 7, n % 40))), sum(n * countSubstrings(text, 'aa')) FROM texts;
--> 10788	3649857
SELECT sumIf(n, text LIKE '%aba%'), sumIf(n, text LIKE '%a_b%Z'), sumIf(n, text ILIKE '%zaa%'), sumIf(n, wide ILIKE '%ak%'), sumIf(n, wide ILIKE '%É_k%') FROM texts;
--> 629995	396922	1908644	1773325	1781548
SELECT materialize(arrayJoin(['\xe2\x84\xaaey', 'KEY', 'hey'])) ILIKE '%key%';
--> 0
--> 1
--> 0
SELECT sum(n * lengthUTF8(wide)), sum(cityHash64(substringUTF8(wide, 1 + n % 11, n % 13))), sum(cityHash64(rightUTF8(wide, n % 9))) FROM texts;
--> 65453000	13061735026238672702	2033737799303063107
SELECT sum(cityHash64(hex(wide))), sum(cityHash64(hex(n * n * n))), sum(cityHash64(unhex(substring(hex(wide), 1 + n % 2)))) FROM texts;
--> 5954739659488928410	2999370879908340158	810176996705667953
SELECT sum(cityHash64(base64Encode(wide))), sum(cityHash64(base64URLEncode(wide))) FROM texts;
--> 4345234818095260173	5967417072883035503
SELECT sum(cityHash64(domain(url))), sum(cityHash64(path(url))), sum(cityHash64(extractURLParameter(url, 'j'))) FROM texts;
--> 17960815445217483447	16048776003267664315	10877357813906716709
SELECT sum(cityHash64(toString(bitShiftRight(cityHash64(n), n % 64)))), sum(cityHash64(toString(n * n / 1000 - 500))), sum(cityHash64(toString(toDecimal64(n * n, 8) / 4000 - 9))) FROM texts;
--> 8431921637512299427	12294613326958896090	14758835923947733779
SELECT sum(cityHash64(toString(reinterpretAsUUID(MD5(text))))), countIf(toUUID(upper(toString(reinterpretAsUUID(MD5(text))))) = reinterpretAsUUID(MD5(text))) FROM texts;
--> 13282597601279074063	3000
SELECT min(wide), max(text), argMax(n, url) FROM texts WHERE n % 30 > 0 AND n % 12 > 8;
--> KKK	bbbab[bZZ[ZA[@A@bZZ@A	107
SELECT sum(n * position(text, 'abA')), sum(n * positionCaseInsensitive(text, 'ZZ')), sumIf(n, startsWith(text, concat(left(text, n % 40), 'a'))) FROM texts;
--> 13773440	41201964	431607
SELECT sum(cityHash64(leftPad(text, n % 80, '0'))), sum(cityHash64(rightPad(text, n % 80))), sum(cityHash64(leftPad(text, n % 80, 'xyz'))) FROM texts;
--> 15178187725760128789	3971763618964239206	5209255327214041471
-- Many short arrays.
SELECT sum(n * indexOf(pieces, 'b')), sum(cityHash64(pieces[3])), sum(cityHash64(arrayStringConcat(arraySort(pieces), '+'))),
       sum(n * arraySum(x -> length(x) - 3, pieces)), sum(n * arrayCount(x -> x > 'a', pieces)), sum(cityHash64(toString(arraySlice(pieces, 2))))
FROM (SELECT n, splitByChar('@', text) AS pieces FROM texts);
--> 3772976	10392244467686232962	18185590783585896728	39169490	8886976	5718506351582617496
-- A path is followed while the document is checked.
SELECT JSONExtractRaw(doc, 'a', 'b'), JSONExtractRaw(doc, 'a', 1, 'b'), JSONKey(doc, 'a', 'b'), JSONHas(doc, 'a')
FROM (SELECT arrayJoin(['{"a":{"c":1},"x":{"b":2},"a":{"b":3}}', '{"x":{"a":{"b":4}},"\\u0061":{"c":{"b":5},"b":6,"b":7}}',
                        '{"a":[{"b":8}]}', '[{"a":{"b":9}}]', '{"a":{"b":10},"c":}', '{"a":11,"c":{"b":12}}']) AS doc);
--> 			1
--> 6	5	b	1
--> 	8		1
--> 			0
--> 			0
--> 			1
-- Strings that differ at each place around the first eight bytes, against a constant and against each other.
CREATE VIEW heads AS SELECT left('abcdefghijk', number % 12) || ['', '\0', 'z', '\xff'][1 + intDiv(number, 12) % 4] AS a, left('abcdefghijk', intDiv(number, 48)) AS b FROM numbers(576);
SELECT sum(a < b), sum(a <= b), sum(a > b), sum(a >= b), sum(a = b), sum(a < 'abcdefgh'), sum('abc\0' <= a), sum(a = 'abcdefghij'), sum(a != 'abcdefghiz'), sum(a = '') FROM heads;
--> 132	144	432	444	12	192	492	12	564	12
-- Digits and Base64 for every length around a vector's.
CREATE VIEW bytes AS SELECT left(arrayStringConcat(arrayMap(i -> reinterpretAsFixedString(cityHash64(number, i)), range(6))), number % 42) AS s FROM numbers(420);
SELECT sum(cityHash64(hex(s))), sum(cityHash64(bin(s))), sum(cityHash64(base64Encode(s))), sum(cityHash64(base64URLEncode(s))), sum(unhex(lower(hex(s))) = s), sum(cityHash64(unhex(substring(hex(s), 2)))) FROM bytes;
--> 6987424182864832169	11413910369992844769	4511488614269957192	11432226762922451414	420	10989151047166219382
SELECT hex(n), hex(toInt8(n)), bin(toInt16(n)), hex(toInt32(n)), hex(toFloat32(n)), hex(toDecimal32(n % 9, 1)) FROM (SELECT arrayJoin([0, 255, 256, -1, 1099511627776]) AS n);
--> 00	00	00000000	00	00000000	00000000
--> FF	FF	11111111	FF	00007F43	1E000000
--> 0100	00	0000000100000000	0100	00008043	28000000
--> FFFFFFFFFFFFFFFF	FF	1111111111111111	FFFFFFFF	000080BF	F6FFFFFF
--> 010000000000	00	00000000	00	00008053	46000000
SELECT toUUIDOrNull(arrayJoin(['01234567-89ab-cdef-ABCD-EF0123456789', '0123456789abcdefABCDEF0123456789', '01234567-89ab-cdef-ABCD-EF012345678', '01234567-89ab-cdef-ABCD-EF012345678g']));
--> 01234567-89ab-cdef-abcd-ef0123456789
--> 01234567-89ab-cdef-abcd-ef0123456789
--> \N
--> \N
-- Integers of every number of digits.
SELECT sum(cityHash64(toString(n))), sum(cityHash64(toString(toInt64(n)))), sum(cityHash64(toString(-toInt64(n)))), sum(cityHash64(toString(toInt8(n)))), sum(cityHash64(toString(toInt32(n)))) FROM (SELECT toUInt64(intExp10(number % 20) * (1 + intDiv(number, 60) % 19) + intDiv(number, 20) % 3 - 1) AS n FROM numbers(2280));
--> 2744087222962317796	8179759737794833024	1378254486325027834	13597494373442456408	18212103534513989772
SELECT toString(arrayJoin([-9223372036854775808, 9223372036854775807, NULL]));
--> -9223372036854775808
--> 9223372036854775807
--> \N
-- Separators and code points at and around the ends of blocks.
CREATE VIEW long AS SELECT concat(repeat('é', number % 5), repeat('a', number % 140), repeat('/', number % 3), repeat('新/', number % 37)) AS s, number AS n FROM numbers(1000);
SELECT sum(cityHash64(splitByChar('/', s))), sum(cityHash64(splitByChar('/', s, 3))), sum(cityHash64(substringUTF8(s, 1 + n % 70, n % 41))), sum(cityHash64(leftPadUTF8(s, n % 90, 'é新'))), sum(cityHash64(rightPadUTF8(s, n % 90))) FROM long;
--> 15925813014613602559	16945428657917847629	15285622629932920734	13350630490088878571	15737565092026295210
SELECT sum(cityHash64(replaceAll(s, '/', repeat('-', n % 50)))), sum(cityHash64(replaceAll(s, 'aaa', ''))), sum(cityHash64(replaceOne(s, '新/', s))) FROM long;
--> 4317716052001263037	1835934702975039922	16895857917865517947
-- The plain characters with which a pattern begins need not all be in a match.
SELECT s, match(s, 'ab?c'), match(s, 'ab*'), match(s, 'ab{0}c'), match(s, 'ab|c'), match(s, 'ab.'), match(s, 'ab$'), match(s, 'ab(?i)C'), extract(s, 'b[a-c]'), replaceRegexpAll(s, 'ab+', '-') FROM (SELECT arrayJoin(['', 'ac', 'c', 'xab', 'abbabc']) AS s);
--> 	0	0	0	0	0	0	0		
--> ac	1	1	1	1	0	0	0		ac
--> c	0	0	0	1	0	0	0		c
--> xab	0	1	0	1	0	1	0		x-
--> abbabc	1	1	0	1	1	0	1	bb	--c
SELECT formatDateTime(toDateTime(1704067198 + number * 43201, 'UTC'), '%Y-%m-%d %H:%i:%S %j') FROM numbers(4);
--> 2023-12-31 23:59:58 365
--> 2024-01-01 11:59:59 001
--> 2024-01-02 00:00:00 002
--> 2024-01-02 12:00:01 002
-- Dictionaries beside other columns, and with more values than rows.
CREATE TABLE coded (n UInt64, a LowCardinality(String), b LowCardinality(String), c LowCardinality(Nullable(String)), f LowCardinality(FixedString(3))) ENGINE = MergeTree ORDER BY n;
INSERT INTO coded SELECT number, toString(number % 70), toString(number % 11), nullIf(toString(number % 5), '3'), toString(number % 13) FROM numbers(1000);
SELECT sum(a < b), sum(a = b), sum(toString(n % 9) >= a), sum(a != c), sum(f = b), sum(f < a), sum(cityHash64(concat(a, '-', b, f, n))), sum(cityHash64(format('{1} {0}', a, b))), count(concat(a, c)) FROM coded;
--> 491	22	502	740	77	553	5728118439959545529	7626264915532182988	800
SELECT a = '5', '5' != a, a < b, concatWithSeparator('/', a, b) FROM coded WHERE n IN (5, 76) ORDER BY n;
--> 1	0	0	5/5
--> 0	1	0	6/10
