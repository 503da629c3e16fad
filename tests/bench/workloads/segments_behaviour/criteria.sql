-- Counts, sums, distinct counts, greatest and last values, and sequences with and without absent steps.
-- Braces are written as angle brackets, because format() has a use for them.
WITH
    ['view', 'search', 'cart', 'purchase', 'login', 'claim', 'redeem', 'review', 'support'] AS names,
    format('"event":"{}"', names[1 + cityHash64(number, {seed}, 1) % 9]) AS one,
    format('"event":"{}"', names[1 + cityHash64(number, {seed}, 2) % 9]) AS other,
    format('"window":"{}d"', [7, 14, 30, 60, 90][1 + cityHash64(number, {seed}, 3) % 5]) AS window,
    format('"where":<"prop":"category","op":"eq","value":"c{}">', cityHash64(number, {seed}, 4) % 20) AS category,
    2 + cityHash64(number, {seed}, 5) % 8 AS few
SELECT 1 AS tenant_id, concat('segment_', toString(number)) AS segment_id,
    translate([format('<{},{},"value":{}>', one, window, few),
     format('<{},{},{}>', one, category, window),
     format('<{},{},"agg":"sum","of":"amount","op":"gt","value":{}>', one, window, 100 * few),
     format('<{},{},"agg":"uniq","of":"category","value":{}>', one, window, few),
     format('<{},{},{},"agg":"max","of":"amount","op":"gt","value":150>', one, category, window),
     format('<"all":[<"prop":"plan","op":"eq","value":"pro">,<{},{},"agg":"last","of":"device","op":"eq","value":"ios">]>',
            one, window),
     format('<"all":[<{},{},"value":{}>,<"not":<{},{}>>]>', one, window, few, other, window),
     format('<"any":[<{},{},{}>,<{},{},"value":{}>]>', one, category, window, other, window, few),
     format('<"sequence":[<{},{}>,<{}>],"within":"1d",{}>', one, category, other, window),
     format('<"sequence":[<{},{}>,<{},"absent":true>],"within":"1h",{}>', one, category, other, window)]
    [1 + number % 10], '<>', '{}') AS rule
FROM numbers({segments})
