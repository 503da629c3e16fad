-- Aggregate functions and their combinators.
CREATE TABLE sales (id UInt32, shop LowCardinality(String), item String, units Int8, price Decimal(9, 2), weight Float32, coupon Nullable(String), rebate Nullable(UInt8), day Date, tags Array(String)) ENGINE = MergeTree ORDER BY id;
INSERT INTO sales SELECT number, ['north', 'south', 'west'][1 + number % 3], concat('item-', toString(number * 7 % 11)), number % 9 - 3, number * 1.25, number / 4, if(number % 3 = 2 OR number % 4 = 0, NULL, toString(number % 5)), if(number % 3 = 2, NULL, number % 7), toDate('2030-01-01') + number % 6, arraySlice(['a', 'b', 'c'], 1 + number % 4) FROM numbers(40);

-- Counts, sums and means
SELECT shop, count(), count(coupon), sum(units), sum(price), sum(weight), sum(rebate), avg(units), avg(price), avg(rebate), avg(day) FROM sales GROUP BY shop ORDER BY shop;
--> north	14	10	-3	341.25	68.25	42	-0.21428571428571427	24.375	3	2030-01-02
--> south	13	10	10	308.75	61.75	37	0.7692307692307693	23.75	2.8461538461538463	2030-01-03
--> west	13	0	23	325	65	\N	1.7692307692307692	25	\N	2030-01-04
SELECT toTypeName((sum(units), sum(price), sum(weight), sum(rebate), avg(price), sumWithOverflow(units), sum(true), min(shop), count(rebate))) FROM sales FORMAT TabSeparatedRaw;
--> Tuple(Int64, Decimal(38, 2), Float64, Nullable(UInt64), Float64, Int8, UInt64, String, UInt64)
SELECT count(), sum(units), avg(units), min(item), max(day), any(tags), sum(rebate), uniqExact(coupon), groupArray(rebate), groupBitAnd(id), varPop(id), quantile(id), quantileExact(id) FROM sales WHERE id > 99;
--> 0	0	nan		1970-01-01	[]	\N	0	[]	4294967295	nan	nan	0
SELECT sum(18446744073709551615), sum(-9223372036854775808), sumWithOverflow(toInt8(100)), avg(toDecimal128('12345678901234567890.5', 1)) FROM numbers(3);
--> 18446744073709551613	-9223372036854775808	44	12345678901234567000
SELECT sum(NULL), count(NULL), uniqExact(NULL), groupArray(NULL), sumIf(number, NULL), sumState(NULL) FROM numbers(3);
--> \N	0	0	\N	0	\N
SELECT groupBitAnd(id + 64), groupBitOr(units), groupBitXor(id), SUM(id), Count(*) FROM sales;
--> 64	-1	0	780	40

-- Choosing a row
SELECT shop, min(item), max(item), min(units), max(price), min(weight), max(coupon), max(tags), min((units, item)) FROM sales GROUP BY shop ORDER BY shop;
--> north	item-0	item-9	-3	48.75	0	4	['c']	(-3,'item-0')
--> south	item-0	item-9	-2	46.25	0.25	4	['c']	(-2,'item-1')
--> west	item-0	item-9	-1	47.5	0.5	\N	['c']	(-1,'item-0')
SELECT shop, argMax(item, id), argMin(tags, (units, id)), argMax(coupon, id), argMin(id, (item, -id)), argMax((day, price), weight) FROM sales GROUP BY shop ORDER BY shop;
--> north	item-9	['a','b','c']	4	33	('2030-01-04',48.75)
--> south	item-6	['b','c']	2	22	('2030-01-02',46.25)
--> west	item-2	['c']	\N	11	('2030-01-03',47.5)
SELECT any(coupon), anyLast(coupon), any(tags), anyLast(item) FROM sales WHERE id BETWEEN 4 AND 5;
--> \N	\N	['a','b','c']	item-2
SELECT min(x), max(x), argMin(x, x), min(nan), max(-inf) FROM (SELECT arrayJoin([nan, 2, -1, nan]) AS x);
--> -1	2	-1	nan	-inf
SELECT min(x), max(x) FROM (SELECT arrayJoin([-9223372036854775808, 9223372036854775807::Int64, 0]) AS x);
--> -9223372036854775808	9223372036854775807

-- Distinct values
SELECT shop, uniqExact(units), uniqExact(item), uniqExact(coupon), uniqExact(day, units), uniqExact(tags), uniq(item), uniqCombined(id), uniqHLL12(rebate), count(DISTINCT weight) FROM sales GROUP BY shop ORDER BY shop;
--> north	3	11	5	6	4	11	14	7	14
--> south	3	11	5	6	4	11	13	7	13
--> west	3	11	0	6	4	11	13	0	13
SELECT uniqExact(number % 1000), uniqExact(intHash64(number % 7001)), uniqExact(toInt32(number % 5000) - 2500), uniqExact(toString(number % 777)), uniq(number % 9000) FROM numbers(20000);
--> 1000	7001	5000	777	9000
SELECT uniqExact(a, b) FROM (SELECT arrayJoin(['x', 'xy']) AS a, arrayJoin(['yz', 'z']) AS b);
--> 4

-- Arrays and maps
SELECT shop, arraySort(groupArray((item, units))), arraySort(groupArray(coupon)), length(groupArray(3)(tags)), arraySort(groupUniqArray(tags)), length(groupUniqArray(2)(item)) FROM sales WHERE id < 12 GROUP BY shop ORDER BY shop;
--> north	[('item-0',-3),('item-10',0),('item-8',-3),('item-9',3)]	['1','3','4']	3	[[],['a','b','c'],['b','c'],['c']]	2
--> south	[('item-4',-2),('item-5',4),('item-6',1),('item-7',-2)]	['0','1','2']	3	[[],['a','b','c'],['b','c'],['c']]	2
--> west	[('item-0',-1),('item-1',5),('item-2',2),('item-3',-1)]	[]	3	[[],['a','b','c'],['b','c'],['c']]	2
SELECT topK(2)(intDiv(id * id, 300)), topKWeighted(2)(shop, id) FROM sales;
--> [0,1]	['north','west']
SELECT shop, sumMap(tags, arrayMap(t -> units, tags)), minMap(map(day, price)), maxMap([id % 2], [item], [weight]) FROM sales GROUP BY shop ORDER BY shop;
--> north	(['a','b','c'],[-3,-3,-3])	{'2030-01-01':0,'2030-01-04':3.75}	([0,1],['item-9','item-9'],[9,9.75])
--> south	(['a','b','c'],[3,4,7])	{'2030-01-02':1.25,'2030-01-05':5}	([0,1],['item-9','item-8'],[8.5,9.25])
--> west	(['a','b','c'],[6,12,17])	{'2030-01-03':2.5,'2030-01-06':6.25}	([0,1],['item-8','item-9'],[9.5,8.75])
SELECT sumMap([id % 3], [id % 3]), sumMap(map(id % 3, id % 3)), sumMap(([shop], [price])), avgMap(map(shop, rebate)), uniqExactMap(map(shop, item)) FROM sales;
--> ([1,2],[13,26])	{0:0,1:13,2:26}	(['north','south','west'],[341.25,308.75,325])	{'north':3,'south':2.8461538461538463,'west':NULL}	{'north':11,'south':11,'west':11}
SELECT sumMap(tags, [1]) FROM sales;
--! BAD_ARGUMENTS

-- Statistics and quantiles
SELECT shop, varPop(units), varSamp(price), stddevPop(id), stddevSamp(rebate), covarPop(id, units), covarSamp(id, weight), corr(id, units), avgWeighted(units, weight) FROM sales GROUP BY shop ORDER BY shop;
--> north	5.7397959183673475	246.09375	12.093386622447824	2.0754980866510833	1.6071428571428572	39.375	0.05547001962252291	-0.13186813186813187
--> south	6.177514792899408	213.28125	11.224972160321824	2.0754980866510833	1.3846153846153846	34.125	0.049629166698546515	0.8421052631578947
--> west	6.177514792899408	213.28125	11.224972160321824	\N	1.3846153846153846	34.125	0.049629166698546515	1.8384615384615384
SELECT varSamp(1), covarSamp(1, 2), corr(1, 1), varPop(7);
--> nan	nan	nan	0
SELECT shop, median(id), quantile(0.9)(price), quantiles(0, 0.33, 1)(weight), quantileExact(0.25)(units), quantilesExact(0.5, 1)(day), quantileTDigest(0.7)(id), quantile(rebate) FROM sales GROUP BY shop ORDER BY shop;
--> north	19.5	43.87	[0,3.2175000000000002,9.75]	-3	['2030-01-04','2030-01-04']	27	3
--> south	19	41.75	[0.25,3.22,9.25]	-2	['2030-01-02','2030-01-05']	28	3
--> west	20	43	[0.5,3.4699999999999998,9.5]	-1	['2030-01-03','2030-01-06']	29	\N
SELECT quantile(x), quantileExact(x), quantileTDigest(x) FROM (SELECT arrayJoin([nan, 1, 4, 2]) AS x);
--> 2	2	2
SELECT quantile(95)(id) FROM sales;
--! PARAMETER_OUT_OF_BOUND

-- Combinators
SELECT countIf(units > 0), sumIf(price, rebate > 2), maxIf(item, id > 99), sumIf(rebate, id > 99), avgIf(id, shop = 'west'), uniqExactIf(item, id < 5) FROM sales;
--> 20	372.5		\N	20	5
SELECT countArray(tags), maxArray(tags), uniqExactArrayIf(tags, id % 4 > 0), sumArray([rebate, 1]), arraySort(groupUniqArrayArray(tags)) FROM sales;
--> 60	c	2	119	['a','b','c']
SELECT shop, sum(DISTINCT units), avgDistinct(rebate), arraySort(groupArrayDistinct(coupon)), sumDistinctIf(units, id < 9) FROM sales GROUP BY shop ORDER BY shop;
--> north	0	3	['0','1','2','3','4']	0
--> south	3	3	['0','1','2','3','4']	3
--> west	6	\N	[]	6
SELECT sumOrNull(id), countOrNull(), avgOrDefault(id), maxOrNull(item), sumOrDefault(rebate), groupArrayOrNull(id) FROM sales WHERE id > 99;
--> \N	\N	0	\N	\N	[]
SELECT shop, sumOrNullIf(id, shop = 'west'), countOrNull(rebate) FROM sales GROUP BY shop ORDER BY shop;
--> north	\N	14
--> south	\N	13
--> west	260	\N
SELECT toTypeName(sumIfState(id, id > 1)), toTypeName(sumStateIf(id, id > 1)), toTypeName(medianState(id)), toTypeName(anyState(shop)), toTypeName(maxSimpleState(rebate)), sumSimpleState(units) FROM sales;
--> AggregateFunction(sumIf, UInt32, UInt8)	AggregateFunction(sum, UInt32)	AggregateFunction(quantile, UInt32)	AggregateFunction(any, String)	SimpleAggregateFunction(max, Nullable(UInt8))	30
SELECT sumMerge(s), uniqExactMerge(u), quantilesMerge(0.1, 0.9)(q), argMaxMerge(a), avgMergeIf(m, shop != 'north') FROM (SELECT shop, sumState(rebate) AS s, uniqExactState(id % 17) AS u, quantileState(0.5)(id) AS q, argMaxState(item, id) AS a, avgState(price) AS m FROM sales GROUP BY shop);
--> 79	17	[3.9000000000000004,35.1]	item-9	24.375
SELECT toTypeName(total), finalizeAggregation(total) FROM (SELECT uniqExactMergeState(u) AS total FROM (SELECT uniqExactState(item) AS u FROM sales GROUP BY day));
--> AggregateFunction(uniqExact, String)	11
SELECT shop, finalizeAggregation(maxState(coupon)), finalizeAggregation(sumDistinctState(units)) FROM sales GROUP BY shop ORDER BY shop;
--> north	4	0
--> south	4	3
--> west	\N	6

-- States that may stand for each other
CREATE TABLE totals (shop String, sold AggregateFunction(count), units AggregateFunction(sum, Int8), slow AggregateFunction(quantiles(0.5, 0.9), UInt32)) ENGINE = AggregatingMergeTree ORDER BY shop;
INSERT INTO totals SELECT shop, countState(item), sumIfState(units, id < 20), quantileState(id) FROM sales GROUP BY shop;
INSERT INTO totals SELECT shop, countState(), sumState(units), quantilesState(0.5, 0.9)(id) FROM sales GROUP BY shop;
SELECT shop, countMerge(sold), sumMerge(units), quantileMerge(0.25)(slow) FROM totals GROUP BY shop ORDER BY shop;
--> north	28	-6	9
--> south	26	14	10
--> west	26	35	11
SELECT avgMerge(units) FROM totals;
--! ILLEGAL_TYPE_OF_ARGUMENT

-- Mistakes
SELECT sum(item) FROM sales;
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT sum() FROM sales;
--! NUMBER_OF_ARGUMENTS_DOESNT_MATCH
SELECT sum(1)(id) FROM sales;
--! AGGREGATE_FUNCTION_DOESNT_ALLOW_PARAMETERS
SELECT sumIf(id, id) FROM sales;
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT sumIfIf(id, 1, 1) FROM sales;
--! ILLEGAL_AGGREGATION
SELECT sumMerge(id) FROM sales;
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT sumArray(id) FROM sales;
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT avgSimpleState(id) FROM sales;
--! BAD_ARGUMENTS
SELECT groupArray(0)(id) FROM sales;
--! BAD_ARGUMENTS
SELECT corrArray([1, 2], [1]);
--! SIZES_OF_ARRAYS_DONT_MATCH
--@ own
SELECT uniqExcatMerge(id) FROM sales;
--! UNKNOWN_FUNCTION uniqExactMerge
-- Enough sparse values to thin out before sorting: with many repeats, with none, and with repeats only at first.
SELECT uniqExact(cityHash64(number % 5000)), uniqExact(cityHash64(number)), uniqExact(cityHash64(if(number < 20000, number % 7, number))) FROM numbers(150000);
--> 5000	150000	130007
-- Frequent values outlast many evictions.
SELECT topK(3)(toString(multiIf(number % 4 = 0, 1, number % 7 = 0, 22, number % 11 = 0, 333, number + 1000))) FROM numbers(20000);
--> ['1','22','333']
