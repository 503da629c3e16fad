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
