-- String functions, LIKE and regular expressions.
CREATE TABLE texts (id UInt8, s String) ENGINE = MergeTree ORDER BY id;
INSERT INTO texts VALUES (0, ''), (1, 'a'), (2, '  Red fox, red_box 42 '), (3, 'été à Zürich'), (4, 'aaa.b.aa'), (5, '50%\tof\nit');

SELECT length(s), lengthUTF8(s), empty(s), notEmpty(s), lower(s), upperUTF8(s), reverseUTF8(s), ascii(s), isValidUTF8(reverse(s)) FROM texts ORDER BY id;
--> 0	0	1	0				0	1
--> 1	1	0	1	a	A	a	97	1
--> 22	22	0	1	  red fox, red_box 42 	  RED FOX, RED_BOX 42 	 24 xob_der ,xof deR  	32	1
--> 16	12	0	1	été à zürich	ÉTÉ À ZÜRICH	hcirüZ à été	195	0
--> 8	8	0	1	aaa.b.aa	AAA.B.AA	aa.b.aaa	97	1
--> 9	9	0	1	50%\tof\nit	50%\tOF\nIT	ti\nfo\t%05	53	1
SELECT length([1, 2]), length(map(1, 2)), empty([]), empty(toFixedString('', 2)), reverse([1, 2]), lower(toFixedString('A', 2)), initcap('one tWO-three'), toValidUTF8('a\xff\xffb'), char(72, 361), length(NULL);
--> 2	1	1	1	[2,1]	a\0	One Two-Three	a�b	Hi	\N
SELECT concat(s, '|', id, [id]), s || s, concatWithSeparator('-', id, s), format('{1} {{ {0} }}', id, s) FROM texts ORDER BY id;
--> |0[0]		0-	 { 0 }
--> a|1[1]	aa	1-a	a { 1 }
-->   Red fox, red_box 42 |2[2]	  Red fox, red_box 42   Red fox, red_box 42 	2-  Red fox, red_box 42 	  Red fox, red_box 42  { 2 }
--> été à Zürich|3[3]	été à Zürichété à Zürich	3-été à Zürich	été à Zürich { 3 }
--> aaa.b.aa|4[4]	aaa.b.aaaaa.b.aa	4-aaa.b.aa	aaa.b.aa { 4 }
--> 50%\tof\nit|5[5]	50%\tof\nit50%\tof\nit	5-50%\tof\nit	50%\tof\nit { 5 }
SELECT concat(), concat([1], [2.5]), concat(map(1, 2), map(3, 4)), concat((1, 2), (3, 4)), concat('a', NULL), toTypeName(concat(toLowCardinality('a'), 'b'));
--> 	[1,2.5]	{1:2,3:4}	(1,2,3,4)	\N	LowCardinality(String)
SELECT substring(s, 2), substring(s, -3, 2), substring(s, 3, -2), substring(s, id, id), substring(s, -30, 12), left(s, -2), right(s, id) FROM texts WHERE id != 3 ORDER BY id;
--> 						
--> 			a			a
-->  Red fox, red_box 42 	42	Red fox, red_box 4	 R	  Re	  Red fox, red_box 4	2 
--> aa.b.aa	.a	a.b.	.b.a		aaa.b.	b.aa
--> 0%\tof\nit	\ni	%\tof\n	of\nit		50%\tof\n	of\nit
SELECT substringUTF8(s, 2, 4), substringUTF8(s, -3), leftUTF8(s, 2), rightUTF8(s, -2) FROM texts ORDER BY id;
--> 			
--> 	a	a	
-->  Red	42 	  	Red fox, red_box 42 
--> té à	ich	ét	é à Zürich
--> aa.b	.aa	aa	a.b.aa
--> 0%\to	\nit	50	%\tof\nit
SELECT trimBoth(s), trimLeft(s, 'a '), trimRight(s, 'a.'), trim(LEADING 'a' FROM s), leftPadUTF8(s, 4, '·-'), rightPad(s, 5, 'xy'), repeat(s, 3 - id) FROM texts ORDER BY id;
--> 				·-·-	xyxyx	
--> a				·-·a	axyxy	aa
--> Red fox, red_box 42	Red fox, red_box 42 	  Red fox, red_box 42 	  Red fox, red_box 42 	  Re	  Red	  Red fox, red_box 42 
--> été à Zürich	été à Zürich	été à Zürich	été à Zürich	été 	été	
--> aaa.b.aa	.b.aa	aaa.b	.b.aa	aaa.	aaa.b	
--> 50%\tof\nit	50%\tof\nit	50%\tof\nit	50%\tof\nit	50%\t	50%\to	
SELECT position(s, 'a'), position(s, 'a', 3), position(s, ''), positionUTF8(s, 'Z'), positionCaseInsensitive(s, 'RED', 4), positionCaseInsensitiveUTF8(s, 'ZÜ'), locate('b', s), position('banana', s), countSubstrings(s, 'aa'), startsWith(s, 'a'), endsWith(s, 'aa'), hasToken(s, 'box'), hasToken(s, 'fo'), multiSearchAny(s, ['Z', 'of']) FROM texts ORDER BY id;
--> 0	0	1	0	0	0	0	1	0	0	0	0	0	0
--> 1	0	1	0	0	0	0	2	0	1	0	0	0	0
--> 0	0	1	0	12	0	16	0	0	0	0	1	0	0
--> 0	0	1	7	0	7	0	0	0	0	0	0	0	1
--> 1	3	1	0	0	0	5	0	2	1	1	0	0	0
--> 0	0	1	0	0	0	0	0	0	0	0	0	0	1
SELECT replaceOne(s, 'a', '<>'), replaceAll(s, 'a', ''), replaceAll(s, '', 'x'), replaceAll('banana', s, '-'), substringIndex(s, '.', 2), substringIndex(s, ' ', -2) FROM texts ORDER BY id;
--> 			banana		
--> <>		a	b-n-n-	a	a
-->   Red fox, red_box 42 	  Red fox, red_box 42 	  Red fox, red_box 42 	banana	  Red fox, red_box 42 	42 
--> été à Zürich	été à Zürich	été à Zürich	banana	été à Zürich	à Zürich
--> <>aa.b.aa	.b.	aaa.b.aa	banana	aaa.b	aaa.b.aa
--> 50%\tof\nit	50%\tof\nit	50%\tof\nit	banana	50%\tof\nit	50%\tof\nit
SELECT splitByChar('.', s), splitByString('aa', s, 2), splitByRegexp('[ ,]+', s), splitByWhitespace(s), splitByNonAlpha(s), alphaTokens(s), tokens(s) FROM texts ORDER BY id;
--> ['']	['']	['']	[]	[]	[]	[]
--> ['a']	['a']	['a']	['a']	['a']	['a']	['a']
--> ['  Red fox, red_box 42 ']	['  Red fox, red_box 42 ']	['','Red','fox','red_box','42','']	['Red','fox,','red_box','42']	['Red','fox','red','box','42']	['Red','fox','red','box']	['Red','fox','red','box','42']
--> ['été à Zürich']	['été à Zürich']	['été','à','Zürich']	['été','à','Zürich']	['été','à','Zürich']	['t','Z','rich']	['été','à','Zürich']
--> ['aaa','b','aa']	['','a.b.']	['aaa.b.aa']	['aaa.b.aa']	['aaa','b','aa']	['aaa','b','aa']	['aaa','b','aa']
--> ['50%\tof\nit']	['50%\tof\nit']	['50%\tof\nit']	['50%','of','it']	['50','of','it']	['of','it']	['50','of','it']

SELECT startsWith([1, 2, 3], [1, 2.0]), endsWith(['a', NULL], [NULL]), startsWith([1], [1, 2]), endsWith([1], []);
--> 1	1	0	1

-- LIKE
SELECT s LIKE '', s LIKE '%', s LIKE '_', s LIKE '%a%', s LIKE '%aa', s LIKE 'a%a', s LIKE '_t_ %', s LIKE '%\\%%', s LIKE '%d\\_b%', s LIKE '%o_%i_', s NOT LIKE '%ox%', s ILIKE '%ZÜ%', s NOT ILIKE 'A%', 'a' LIKE s FROM texts ORDER BY id;
--> 1	1	0	0	0	0	0	0	0	0	1	0	1	0
--> 0	1	1	1	0	0	0	0	0	0	1	0	0	1
--> 0	1	0	0	0	0	0	0	1	0	0	0	1	0
--> 0	1	0	0	0	0	1	0	0	0	1	1	1	0
--> 0	1	0	1	1	1	0	0	0	0	1	0	0	0
--> 0	1	0	0	0	0	0	1	0	1	1	0	1	0
SELECT sum(cityHash64(text, pattern, text LIKE pattern)), countIf(text LIKE pattern) FROM (SELECT arrayStringConcat(arrayMap(i -> ['a', 'b', 'é'][1 + cityHash64(number, i) % 3], range(number % 7))) AS text, arrayStringConcat(arrayMap(i -> ['a', 'é', '%', '_'][1 + cityHash64(i, number) % 4], range(number % 6))) AS pattern FROM numbers(3000));
--> 7562658958922316821	573
SELECT countIf(toString(number) LIKE '%12%'), countIf(toString(number) NOT LIKE '%99%') FROM numbers(3000);
--> 159	2943
SELECT materialize('a') LIKE 'a\\';
--! CANNOT_PARSE_ESCAPE_SEQUENCE

-- Regular expressions
SELECT match(s, '^a+'), match(s, 'of.it$'), match(s, '(?i)RED'), match('aaa', s), multiMatchAny(s, ['^a$', '[0-9]{2} ']), countMatches(s, '[a-z]*'), extract(s, '(\\w+) 42'), extractAll(s, '[a-z]+'), extractGroups(s, '(a)(\\.)?'), extractAllGroups(s, '(.)o(.)'), extractAllGroupsHorizontal(s, '(.)o(.)') FROM texts ORDER BY id;
--> 0	0	0	1	0	0		[]	[]	[]	[[],[]]
--> 1	0	0	1	1	1		['a']	['a','']	[]	[[],[]]
--> 0	0	1	0	1	4	red_box	['ed','fox','red','box']	[]	[['f','x'],['b','x']]	[['f','b'],['x','x']]
--> 0	0	0	0	0	2		['t','rich']	[]	[]	[[],[]]
--> 1	0	0	0	0	3		['aaa','b','aa']	['a','']	[]	[[],[]]
--> 0	1	0	0	0	2		['of','it']	[]	[['\t','f']]	[['\t'],['f']]
SELECT replaceRegexpOne(s, '(a+)\\.', '[\\1\\0]'), replaceRegexpAll(s, '\\s+', '_'), hex(replaceRegexpAll(left(s, 6), 'a*', '-')), replaceRegexpAll(s, '^|$', '"'), regexpExtract(s, '(a)(a+)', 2), regexpQuoteMeta(s) FROM texts ORDER BY id;
--> 		2D	"		
--> a	a	2D2D	"a"		a
-->   Red fox, red_box 42 	_Red_fox,_red_box_42_	2D202D202D522D652D642D202D	"  Red fox, red_box 42 "		  Red fox, red_box 42 
--> été à Zürich	été_à_Zürich	2DC32DA92D742DC32DA92D202D	"été à Zürich"		été à Zürich
--> [aaaaaa.]b.aa	aaa.b.aa	2D2D2E2D622D2E2D	"aaa.b.aa"	aa	aaa\\.b\\.aa
--> 50%\tof\nit	50%_of_it	2D352D302D252D092D6F2D662D	"50%\tof\nit"		50%\tof\nit
SELECT match(repeat('ab', 100000), '^(a|b)*$');
--> 1
SELECT match(s, '(') FROM texts;
--! CANNOT_COMPILE_REGEXP
SELECT match(s, '(a)\\1') FROM texts;
--! CANNOT_COMPILE_REGEXP
SELECT match(s, 'a(?=b)') FROM texts;
--! CANNOT_COMPILE_REGEXP
SELECT replaceRegexpOne(s, 'a', '\\1') FROM texts;
--! BAD_ARGUMENTS
--@ own
SELECT match(concat(repeat('a', 60), '!b'), '^(a+)+b');
--! TOO_SLOW backtracks too much

-- Encodings
SELECT hex(s), unhex(hex(s)) = s, unbin(bin(s)) = s, base64Encode(s), base64URLEncode(s), base64Decode(base64Encode(s)) = s, base64URLDecode(base64URLEncode(s)) = s FROM texts ORDER BY id;
--> 	1	1			1	1
--> 61	1	1	YQ==	YQ	1	1
--> 202052656420666F782C207265645F626F7820343220	1	1	ICBSZWQgZm94LCByZWRfYm94IDQyIA==	ICBSZWQgZm94LCByZWRfYm94IDQyIA	1	1
--> C3A974C3A920C3A0205AC3BC72696368	1	1	w6l0w6kgw6AgWsO8cmljaA==	w6l0w6kgw6AgWsO8cmljaA	1	1
--> 6161612E622E6161	1	1	YWFhLmIuYWE=	YWFhLmIuYWE	1	1
--> 353025096F660A6974	1	1	NTAlCW9mCml0	NTAlCW9mCml0	1	1
SELECT hex(0), hex(65536), hex(toInt16(-2)), hex(1.5), hex(toDecimal32(1, 2)), hex(toDate('2030-01-01')), hex(toIPv6('1::2')), hex(toUUID('01234567-89ab-cdef-0011-223344556677')), bin(258), hex(unhex('abc')), tryBase64Decode('YQ');
--> 00	010000	FFFE	000000000000F83F	64000000	559B	00010000000000000000000000000002	0123456789ABCDEF0011223344556677	0000000100000010	0ABC	
SELECT base64Decode('Y=Q=');
--! INCORRECT_DATA

-- Mistakes
SELECT lower(1);
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT repeat('a', 2000000);
--! TOO_LARGE_STRING_SIZE
SELECT splitByChar('ab', 'c');
--! BAD_ARGUMENTS
SELECT hasToken('a b', 'a b');
--! BAD_ARGUMENTS
SELECT format('{} {}', 1);
--! BAD_ARGUMENTS
