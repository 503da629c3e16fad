-- Arrays. The view has rows of several sizes, as numbers, as strings and with NULLs.
CREATE VIEW v AS SELECT number AS n, arrayMap(i -> toInt8((i * i + number) % 4), range(number * 2)) AS a, arrayMap(x -> toString(x), a) AS s, arrayMap(x -> nullIf(x, 1), a) AS u FROM numbers(4);
SELECT a, s, u FROM v;
--> []	[]	[]
--> [1,2]	['1','2']	[NULL,2]
--> [2,3,2,3]	['2','3','2','3']	[2,3,2,3]
--> [3,0,3,0,3,0]	['3','0','3','0','3','0']	[3,0,3,0,3,0]
SELECT [n, 7, NULL], [s, []], ['x', 'y'][n], [[1], [2]][n - 2], a[2], s[-1], u[n], arrayElementOrNull(a, 3) FROM v;
--> [0,7,NULL]	[[],[]]		[1]	0		\N	\N
--> [1,7,NULL]	[['1','2'],[]]	x	[2]	2	2	\N	\N
--> [2,7,NULL]	[['2','3','2','3'],[]]	y	[]	3	3	3	2
--> [3,7,NULL]	[['3','0','3','0','3','0'],[]]		[1]	0	0	3	3
SELECT [1][0], [1][18446744073709551615], [1][-9223372036854775808], [1][NULL];
--> 0	0	0	\N
SELECT [1][1.0];
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT has(a, 2), has(s, '3'), has(u, NULL), has([1, 3], n), indexOf(a, n), indexOf(s, toString(n)), countEqual(u, 3) FROM v;
--> 0	0	0	0	0	0	0
--> 1	0	1	1	1	1	0
--> 1	1	0	0	1	1	2
--> 0	1	0	1	1	1	3
SELECT has([255], -1), has([-1], 18446744073709551615), has([1], 1.0), has([nan], nan), has([(1, 'a')], (1, 'a')), has([], 1);
--> 0	0	1	0	1	0
SELECT sum(indexOf([9, 8, 7, 6, 5, 9, 3, 2, 1], number)), sum(has(['1', '2', '3', '4', '5', '6', '7', '11'], toString(number))) FROM numbers(20);
--> 39	8
SELECT has(['a'], 1);
--! NO_COMMON_TYPE
SELECT hasAny(a, [0, 1]), hasAll(a, [2, 3]), hasAll([1, NULL], [NULL]), hasAll(s, []), hasAny([2], a), hasSubstr(a, [3, 2]) FROM v;
--> 0	0	1	1	0	0
--> 1	0	1	1	1	0
--> 0	1	1	1	1	1
--> 1	0	1	1	0	0
SELECT arrayConcat(a, [0.5], u), arrayPushBack(s, 'z'), arrayPushFront([9], n), arrayPopFront(s), arrayPopBack(u) FROM v;
--> [0.5]	['z']	[0,9]	[]	[]
--> [1,2,0.5,NULL,2]	['1','2','z']	[1,9]	['2']	[NULL]
--> [2,3,2,3,0.5,2,3,2,3]	['2','3','2','3','z']	[2,9]	['3','2','3']	[2,3,2]
--> [3,0,3,0,3,0,0.5,3,0,3,0,3,0]	['3','0','3','0','3','0','z']	[3,9]	['0','3','0','3','0']	[3,0,3,0,3]
SELECT arraySlice(a, 2), arraySlice(s, -3, 2), arraySlice(a, n, -1), arraySlice([1, 2, 3], n, NULL), arraySlice(a, -5, 3) FROM v;
--> []	[]	[]	[]	[]
--> [2]	['1']	[1]	[1,2,3]	[]
--> [3,2,3]	['3','2']	[3,2]	[2,3]	[2,3]
--> [0,3,0,3,0]	['0','3']	[3,0,3]	[3]	[0,3,0]
SELECT arrayResize(s, 3), arrayResize(a, -3, n::Int8), arrayResize([7, 8], n), arrayWithConstant(n, 'x'), emptyArrayToSingle(u) FROM v;
--> ['','','']	[0,0,0]	[]	[]	[NULL]
--> ['1','2','']	[1,1,2]	[7]	['x']	[NULL,2]
--> ['2','3','2']	[3,2,3]	[7,8]	['x','x']	[2,3,2,3]
--> ['3','0','3']	[0,3,0]	[7,8,0]	['x','x','x']	[3,0,3,0,3,0]
SELECT arrayReverse(u), arrayRotateLeft(a, n), arrayRotateRight(s, 5), arrayCompact(u), arrayCompact(x -> x > 1, a) FROM v;
--> []	[]	[]	[]	[]
--> [2,NULL]	[2,1]	['2','1']	[NULL,2]	[1,2]
--> [3,2,3,2]	[2,3,2,3]	['3','2','3','2']	[2,3,2,3]	[2]
--> [0,3,0,3,0,3]	[0,3,0,3,0,3]	['0','3','0','3','0','3']	[3,0,3,0,3,0]	[3,0,3,0,3,0]
SELECT arrayFlatten([[a], [], [[9], a]]), arrayZip(a, s), arrayStringConcat(u, ', '), arrayStringConcat(s) FROM v;
--> [9]	[]		
--> [1,2,9,1,2]	[(1,'1'),(2,'2')]	2	12
--> [2,3,2,3,9,2,3,2,3]	[(2,'2'),(3,'3'),(2,'2'),(3,'3')]	2, 3, 2, 3	2323
--> [3,0,3,0,3,0,9,3,0,3,0,3,0]	[(3,'3'),(0,'0'),(3,'3'),(0,'0'),(3,'3'),(0,'0')]	3, 0, 3, 0, 3, 0	303030
SELECT arrayZip([1], [1, 2]);
--! SIZES_OF_ARRAYS_DONT_MATCH
SELECT arrayDistinct(u), arrayUniq(u), arrayUniq(a, arrayReverse(s)), arrayEnumerate(a), arrayEnumerateUniq(s), arrayEnumerateDense(u) FROM v;
--> []	0	0	[]	[]	[]
--> [2]	2	2	[1,2]	[1,1]	[1,2]
--> [2,3]	2	2	[1,2,3,4]	[1,1,2,2]	[1,2,1,2]
--> [3,0]	2	2	[1,2,3,4,5,6]	[1,1,2,2,3,3]	[1,2,1,2,1,2]
SELECT arrayIntersect(a, [3, 2, 300]) AS i, toTypeName(i), arrayIntersect(u, [NULL, 2]), arrayExcept(s, ['3']) FROM v;
--> []	Array(Int8)	[]	[]
--> [2]	Array(Int8)	[NULL,2]	['1','2']
--> [2,3]	Array(Int8)	[2]	['2','2']
--> [3]	Array(Int8)	[]	['0','0','0']
SELECT range(n), range(n, 3), range(5, -1, -toInt8(n) - 1), toTypeName(range(1, 300)) FROM (SELECT toUInt8(number) AS n FROM numbers(3));
--> []	[0,1,2]	[5,4,3,2,1,0]	Array(UInt16)
--> [0]	[1,2]	[5,3,1]	Array(UInt16)
--> [0,1]	[2]	[5,2]	Array(UInt16)
SELECT range(1, 5, 0);
--! ARGUMENT_OUT_OF_BOUND
SELECT range(10000000000);
--! ARGUMENT_OUT_OF_BOUND
SELECT arrayWithConstant(10000000000, 1);
--! TOO_LARGE_ARRAY_SIZE
SELECT arrayResize([1], -9223372036854775808);
--! TOO_LARGE_ARRAY_SIZE
SELECT arraySum(a), arraySum(x -> x / 2, a), arrayAvg(a), arrayProduct(a), arrayMin(a), arrayMax(s), arrayMin(u), arrayMax(u), arrayMax(x -> -x, a) FROM v;
--> 0	0	0	0	0		\N	\N	0
--> 3	1.5	1.5	2	1	2	2	2	-1
--> 10	5	2.5	36	2	3	2	3	-2
--> 9	4.5	1.5	0	0	3	0	3	0
SELECT arrayCumSum(a), arrayDifference(a) AS d, toTypeName(d), arrayCumSumNonNegative(d) FROM v;
--> []	[]	Array(Int16)	[]
--> [1,3]	[0,1]	Array(Int16)	[0,1]
--> [2,5,7,10]	[0,1,-1,1]	Array(Int16)	[0,1,0,1]
--> [3,3,6,6,9,9]	[0,-3,3,-3,3,-3]	Array(Int16)	[0,0,3,0,3,0]
SELECT arraySum(d) AS t, toTypeName(t), arrayDifference(d), arrayCumSum(d), arrayAvg(d) FROM (SELECT CAST([1.5, 0.25], 'Array(Decimal(5, 2))') AS d);
--> 1.75	Decimal(38, 2)	[0,-1.25]	[1.5,1.75]	0.87
SELECT arrayDifference([toDateTime(9), toDateTime(4)]), arrayDifference([toDateTime64(1, 3), toDateTime64(2.5, 3)]), arrayMax([1, nan]);
--> [0,-5]	[0,1.5]	1
SELECT arraySum([1, NULL]);
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT arrayReduce('uniqExact', s), arrayReduce('sumIf', a, arrayMap(x -> x > 1, a)), arrayReduce('max', u), arrayReduce('groupArray(2)', a) FROM v;
--> 0	0	\N	[]
--> 2	2	2	[1,2]
--> 2	10	3	[2,3]
--> 2	9	3	[3,0]
SELECT arrayFilter(x -> x > 1, u), arrayFilter((x, y) -> y != n, s, a), arrayCount(x -> x > 1, u), arrayExists(x -> x = 0, a), arrayAll(x -> x > 0, u) FROM v;
--> []	[]	0	0	1
--> [2]	['2']	1	0	0
--> [2,3,2,3]	['3','3']	4	0	1
--> [3,3,3]	['0','0','0']	3	1	0
SELECT arrayFirst(x -> x > '2', s), arrayLast(x -> x < 3, a), arrayFirstOrNull(x -> x = 0, a), arrayFirstIndex(x -> x = 3, u), arrayLastIndex(x -> x = 3, a) FROM v;
--> 	0	\N	0	0
--> 	2	\N	0	0
--> 3	2	\N	2	4
--> 3	0	0	1	5
SELECT arrayFill(x -> x IS NOT NULL, u), arrayReverseFill(x -> x = 3, a), arraySplit(x -> x = '3', s), arrayReverseSplit(x -> x = 3, a) FROM v;
--> []	[]	[]	[]
--> [NULL,2]	[2,2]	[['1','2']]	[[1,2]]
--> [2,3,2,3]	[3,3,3,3]	[['2'],['3','2'],['3']]	[[2,3],[2,3]]
--> [3,0,3,0,3,0]	[3,3,3,3,3,0]	[['3','0'],['3','0'],['3','0']]	[[3],[0,3],[0,3],[0]]
SELECT arrayFilter(x -> x > n, [1, 2, 3]), arrayMap(x -> n, [1, 2]), arrayFilter(x -> NULL, a), arrayCount([1, 0, 2]) FROM v;
--> [1,2,3]	[0,0]	[]	2
--> [2,3]	[1,1]	[]	2
--> [3]	[2,2]	[]	2
--> []	[3,3]	[]	2
SELECT arrayFilter(x -> x, [300]);
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT arraySort(a), arraySort(s), arrayReverseSort(u), arraySort((x, i) -> (x % 2, -i), a, arrayEnumerate(a)), arraySort(x -> x * (1 - n), [1, 3, 2]) FROM v WHERE n != 1;
--> []	[]	[]	[]	[1,2,3]
--> [2,2,3,3]	['2','2','3','3']	[3,3,2,2]	[2,2,3,3]	[3,2,1]
--> [0,0,0,3,3,3]	['0','0','0','3','3','3']	[3,3,3,0,0,0]	[0,0,0,3,3,3]	[3,2,1]
SELECT arraySort([1, NULL, nan, -inf]), arrayReverseSort([1, NULL, nan, 2]), arraySort([[2], [1, 5], []]), arraySort([(1, 'b'), (1, 'a')]);
--> [-inf,1,nan,NULL]	[2,1,nan,NULL]	[[],[1,5],[2]]	[(1,'a'),(1,'b')]
-- Long arrays, of which some are in order already and some differ from that in one place.
SELECT sum(arraySum((x, i) -> x * i, sorted, arrayEnumerate(sorted))) FROM (SELECT arraySort(arrayMap(i -> if(number % 3 AND i = 1000 + number, 0, i), range(1100))) AS sorted FROM numbers(50));
--> 22165933794
SELECT has([true], 2), hasAny([true], [2]), hasAll([nan], [nan]), arrayIntersect([1], []), arrayAvg([toDecimal32(1.5, 1), 3]);
--> 0	0	0	[]	2.2
-- Many arrays: mostly short or empty, with some on both sides of the lengths at which kernels change their way.
CREATE VIEW many AS SELECT number AS n, arrayMap(i -> toInt64(cityHash64(n, i)), range(multiIf(n % 500 = 7, 1100, n % 50 = 3, 15 + n % 21, n BETWEEN 1000 AND 2200, 0, n % 9))) AS wide, arrayMap(x -> toInt8(x % 20), wide) AS small, arrayMap(x -> concat('a common start ', toString(x)), small) AS s, arrayMap(x -> nullIf(x, 3), small) AS u FROM numbers(3000);
SELECT sum(cityHash64(n, arraySort(wide))), sum(cityHash64(n, arrayReverseSort(s))), sum(cityHash64(n, toString(arrayReverseSort(u)))), sum(cityHash64(n, arraySort(x -> (x % 3, x), wide))), sum(cityHash64(n, toString(arraySort(arrayMap(x -> [x % 2, x], small))))) FROM many;
--> 12926070848762778196	9213564276063172293	7657268631913800192	6145257601036664015	1368651314820615680
SELECT sum(cityHash64(n, arrayDistinct(s))), sum(cityHash64(n, arrayDistinct(u))), sum(n * arrayUniq(u)), sum(n * hasAny(small, [1, -19, 300])), sum(n * hasAny([5, 4], u)), sum(n * hasAny(arrayMap(x -> toString(x), u), ['5', '4'])), sum(n * hasAny(s, ['a common start 7'])), sum(hasAny(s, [])) FROM many;
--> 173393647162021781	484847965674525254	11406475	494861	514207	514207	311425	0
SELECT sum(n * indexOf(small, -19)), sum(n * indexOf(s, 'a common start 19')), sum(n * has(wide, 0)), sum(n * arrayMax(small)), sum(n * arrayMin(small)), sum(cityHash64(n, arrayMin(wide))), sum(cityHash64(n, arrayCumSum(wide))) FROM many;
--> 1706935	1774657	0	24672012	-25018868	385957023878864237	9390568882397402789
SELECT sum(cityHash64(n, range(toUInt8(n % 20)))), sum(cityHash64(n, range(toInt16(n % 30), -5, -1 - toInt8(n % 4)))), sum(cityHash64(n, range(toUInt32(n), 3000, 97))), sum(cityHash64(n, range(18446744073709551000, toUInt64(18446744073709551000 + n % 600), 50))) FROM many;
--> 1113655725318438559	11352987152416509442	9185205160697427522	728227327287632302
