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
