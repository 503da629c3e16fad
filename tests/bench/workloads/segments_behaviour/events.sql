-- Ninety days in a shop, in order, about fifty events a shopper. Each day's events lie in its middle half, so none
-- crosses the edge of a window while the benchmark runs.
WITH intDiv(number * 90 * 43200000, {rows}) AS busy_ms
SELECT
    concat('shopper_', toString(cityHash64(number, {seed}, 1) % intDiv({rows}, 50))) AS entity_id,
    ['view', 'view', 'view', 'search', 'search', 'cart', 'purchase', 'login', 'claim', 'redeem', 'review', 'support']
        [1 + cityHash64(number, {seed}, 2) % 12] AS event,
    CAST((concat('c', toString(cityHash64(number, {seed}, 3) % 20)), cityHash64(number, {seed}, 4) % 20000 / 100,
          ['web', 'ios', 'android'][1 + cityHash64(number, {seed}, 5) % 3], cityHash64(number, {seed}, 6) % 5000)
         AS Tuple(category String, amount Float64, device String, product UInt32)) AS properties,
    (90 - intDiv(busy_ms, 43200000)) * 86400000 - 21600000 - busy_ms % 43200000 AS age_ms
FROM numbers({rows})
