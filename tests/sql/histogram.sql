-- own-semantics
-- Pinot's HISTOGRAM. A bin holds its left edge, and the last one its right edge too.
SELECT HISTOGRAM(number, 2, 8, 3) FROM numbers(10);
--> [2,2,3]
SELECT histogram(number, [-inf, 1, 2.5, 9]) FROM numbers(12);
--> [1,2,7]
SELECT HISTOGRAM(number, 0, 1, 2) FROM numbers(0);
--> [0,0]
SELECT HISTOGRAM(x, 0, 1, 3) FROM (SELECT arrayJoin([0.9999999999999999, NULL, nan, -0.1, 0]) AS x);
--> [1,0,1]
SELECT HISTOGRAMIf(toDecimal32(number, 1) / 2, 0, 4, 2, number > 0) FROM numbers(9) GROUP BY number % 2 ORDER BY number % 2;
--> [1,3]
--> [2,2]
SELECT HISTOGRAM(number, [1, 1]) FROM numbers(3);
--! BAD_ARGUMENTS rise strictly
SELECT HISTOGRAM(number, 5, 0, 2) FROM numbers(3);
--! BAD_ARGUMENTS lower below the upper
SELECT HISTOGRAM(number, 0, 5, 1e12) FROM numbers(3);
--! BAD_ARGUMENTS number of bins
SELECT HISTOGRAM(number, 0, number, 2) FROM numbers(3);
--! BAD_ARGUMENTS constant bins

-- A state has its bins in its type.
CREATE TABLE spreads (odd UInt8, even_bins AggregateFunction(HISTOGRAM(0, 10, 2), UInt64),
    edged AggregateFunction(HISTOGRAM('edges', -inf, -1, 2.5, 9), UInt64)) ENGINE = AggregatingMergeTree ORDER BY odd;
INSERT INTO spreads SELECT number % 2 AS odd, HISTOGRAMState(number, 0, 10., 2), HISTOGRAMState(number, [-inf, -1, 2.5, 9]) FROM numbers(12) GROUP BY odd;
INSERT INTO spreads SELECT 1, HISTOGRAMStateIf(number, 0, 10, 2, number > 3), HISTOGRAMState('edges', -inf, -1, 2.5, 9)(number) FROM numbers(6);
--@ reopen
SELECT odd, HISTOGRAMMerge(even_bins), HISTOGRAMMerge(edged) FROM spreads GROUP BY odd ORDER BY odd;
--> 0	[3,3]	[0,2,3]
--> 1	[3,4]	[0,4,7]
SELECT toTypeName(HISTOGRAMState(number, -1, 0.5, 3)) FROM numbers(1);
--> AggregateFunction(HISTOGRAM(-1, 0.5, 3), UInt64)
SELECT HISTOGRAMMerge(0, 10, 5)(even_bins) FROM spreads;
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT HISTOGRAMState(number, 0, number, 2) FROM numbers(3);
--! BAD_ARGUMENTS constant bins
SELECT histogram(5)(number) FROM numbers(3);
--! BAD_ARGUMENTS
