/* Functions that are an SQL expression of their arguments a, b, c and so on. Binding it checks their types. */
#include "engine/functions/composite.h"

static bool bind_formula(const Planning *planning, Call *call, Error *err) {
    const char *const *formulas = (const char *const *)call->def->variant;
    return call_use_formula(planning, call, formulas[call->arg_count - call->def->args_min], err);
}

/* The first formula is for `arity` arguments, and each further one for one more. */
#define FORMULA(function, arity, ...)                                                                           \
    .name = function, .args_min = (arity), .args_max = (arity) + COUNT_OF(((const char *[]){__VA_ARGS__})) - 1, \
    .bind = bind_formula, .variant = (intptr_t)(const char *const[]) {                                          \
        __VA_ARGS__                                                                                             \
    }

const FunctionDef math_formula_functions[] = {
    {FORMULA("clamp", 3, "if(throwIf(b > c, 'the minimum is above the maximum'), a, greatest(b, least(a, c)))"),
     .doc = "A value, moved into the range from a minimum to a maximum.", .example = {"clamp(5, 1, 3)", "3"}},
    {FORMULA("sqr", 1, "a * a"), .flags = FUNCTION_ANY_CASE, .doc = "The square.", .example = {"sqr(3)", "9"}},
    {FORMULA("min2", 2, "least(toFloat64(a), toFloat64(b))"), .flags = FUNCTION_ANY_CASE,
     .doc = "The smaller of two numbers, as a Float64.", .example = {"min2(1, 2.5)", "1"}},
    {FORMULA("max2", 2, "greatest(toFloat64(a), toFloat64(b))"), .flags = FUNCTION_ANY_CASE,
     .doc = "The larger of two numbers, as a Float64.", .example = {"max2(1, 2.5)", "2.5"}},
    {FORMULA("divideOrNull", 2, "divide(a, nullIf(b, 0))"), .flags = FUNCTION_SEES_NULLS,
     .doc = "divide, or NULL where the divisor is 0.", .example = {"divideOrNull(7, 0)", "\\N"}},
    {FORMULA("intDivOrNull", 2, "intDiv(a, nullIf(b, 0))"), .flags = FUNCTION_SEES_NULLS,
     .doc = "intDiv, or NULL where the divisor is 0.", .example = {"intDivOrNull(7, 0)", "\\N"}},
    {FORMULA("moduloOrNull", 2, "modulo(a, nullIf(b, 0))"), .flags = FUNCTION_SEES_NULLS,
     .doc = "modulo, or NULL where the divisor is 0.", .example = {"moduloOrNull(7, 0)", "\\N"}},
    {FORMULA("positiveModuloOrNull", 2, "positiveModulo(a, nullIf(b, 0))"), .flags = FUNCTION_SEES_NULLS,
     .doc = "positiveModulo, or NULL where the divisor is 0.", .example = {"positiveModuloOrNull(7, 0)", "\\N"}},
    {FORMULA("isZeroOrNull", 1, "ifNull(a = 0, 1)"), .flags = FUNCTION_SEES_NULLS,
     .doc = "Whether a number is 0 or NULL.", .example = {"isZeroOrNull(0)", "1"}},
    {FORMULA(
         "roundDuration", 1,
         "toUInt16(roundDown(a, [0, 1, 10, 30, 60, 120, 180, 240, 300, 600, 1200, 1800, 3600, 7200, 18000, 36000]))"),
     .doc = "Rounds seconds down to one of sixteen common durations.", .example = {"roundDuration(77)", "60"}},
    {FORMULA("roundAge", 1, "multiIf(a < 1, 0, a <= 17, 17, a < 25, 18, a < 35, 25, a < 45, 35, a < 55, 45, 55)"),
     .doc = "The age group: 0, 17, 18, 25, 35, 45 or 55.", .example = {"roundAge(30)", "25"}},
    {FORMULA("widthBucket", 4,
             "toUInt16(multiIf(throwIf(b = c OR d < 1, 'the range and the count must not be empty'), 0, a < b, 0, a >= "
             "c, d + 1, floor(d * ((a - b) / (c - b))) + 1))"),
     .aliases = {"width_bucket"}, .flags = FUNCTION_ANY_CASE,
     .doc = "widthBucket(x, low, high, count): which of count equal buckets holds x, from 1; 0 or count + 1 outside.",
     .example = {"widthBucket(5, 0, 10, 4)", "3"}},
    {FORMULA("greatCircleDistance", 4,
             "2 * 6371007.180918475 * asin(least(1, sqrt(pow(sin(radians(d - b) / 2), 2) + cos(radians(b)) * "
             "cos(radians(d)) * pow(sin(radians(c - a) / 2), 2))))"),
     .doc = "The metres between two pairs of longitude and latitude, on a sphere.",
     .example = {"round(greatCircleDistance(0, 0, 1, 0), -3)", "111000"}},
    {0},
};

const FunctionDef string_formula_functions[] = {
    {FORMULA("basename", 1, "extract(a, '([^/\\\\\\\\]*)\\\\z')"), .doc = "What follows the last slash or backslash.",
     .example = {"basename('/a/b.c')", "b.c"}},
    {FORMULA("firstLine", 1, "extract(a, '^([^\\\\r\\\\n]*)')"), .doc = "The text before the first line break.",
     .example = {"firstLine('a\\nb')", "a"}},
    {FORMULA("appendTrailingCharIfAbsent", 2, "if(empty(a) OR endsWith(a, b), a, concat(a, b))"),
     .doc = "A text that ends with a character, unless it is empty.",
     .example = {"appendTrailingCharIfAbsent('a', '/')", "a/"}},
    {FORMULA("ngrams", 2,
             "arrayMap(start -> substringUTF8(a, start + 1, b), range(greatest(toInt64(lengthUTF8(a)) - toInt64(b) + "
             "1, 0) + throwIf(b < 1, 'a run has at least one character')))"),
     .doc = "Every run of so many characters.", .example = {"ngrams('abc', 2)", "['ab','bc']"}},
    {FORMULA("multiSearchAllPositions", 2, "arrayMap(needle -> position(a, needle), b)"),
     .doc = "The position of each of some strings, or 0.",
     .example = {"multiSearchAllPositions('hello', ['x', 'lo'])", "[0,4]"}},
    {FORMULA("multiSearchFirstIndex", 2, "toUInt64(arrayFirstIndex(needle -> position(a, needle) > 0, b))"),
     .doc = "The number of the first of some strings that occurs, or 0.",
     .example = {"multiSearchFirstIndex('hello', ['x', 'lo'])", "2"}},
    {FORMULA("multiSearchFirstPosition", 2, "arrayMin(arrayFilter(found -> found > 0, multiSearchAllPositions(a, b)))"),
     .doc = "The leftmost position of any of some strings, or 0.",
     .example = {"multiSearchFirstPosition('hello', ['lo', 'el'])", "2"}},
    {0},
};

const FunctionDef json_formula_functions[] = {
    {FORMULA("JSONArrayLength", 1, "if(JSONType(a) = 'Array', JSONLength(a), NULL)"), .aliases = {"JSON_ARRAY_LENGTH"},
     .doc = "The length of a JSON array, or NULL for any other text.",
     .example = {"JSONArrayLength('[1, [2, 3]]')", "2"}},
    {0},
};

const FunctionDef time_formula_functions[] = {
    {FORMULA("toDaysInMonth", 1, "toDayOfMonth(toLastDayOfMonth(a))"), .doc = "The number of days in the month.",
     .example = {"toDaysInMonth(toDate('2024-02-01'))", "29"}},
    {FORMULA("YYYYMMDDToDate", 1, "makeDate(intDiv(a, 10000), intDiv(a, 100) % 100, a % 100)"),
     .doc = "The date that toYYYYMMDD turns into this number.", .example = {"YYYYMMDDToDate(20240229)", "2024-02-29"}},
    {FORMULA("YYYYMMDDToDate32", 1, "makeDate32(intDiv(a, 10000), intDiv(a, 100) % 100, a % 100)"),
     .doc = "YYYYMMDDToDate, as a Date32.", .example = {"YYYYMMDDToDate32(19600229)", "1960-02-29"}},
    {FORMULA("toDateTime32", 1, "toDateTime(a)", "toDateTime(a, b)"), .doc = "toDateTime.",
     .example = {"toDateTime32(5)", "1970-01-01 00:00:05"}},
    {FORMULA("toMicrosecond", 1, "toUInt32(positiveModulo(toUnixTimestamp64Micro(toDateTime64(a, 6)), 1000000))"),
     .doc = "The microseconds past the second.",
     .example = {"toMicrosecond(toDateTime64('2024-01-01 00:00:00.25', 3))", "250000"}},
    {FORMULA("toNanosecond", 1, "toUInt32(positiveModulo(toUnixTimestamp64Nano(toDateTime64(a, 9)), 1000000000))"),
     .doc = "The nanoseconds past the second.",
     .example = {"toNanosecond(toDateTime64('2024-01-01 00:00:00.25', 3))", "250000000"}},
    {FORMULA("fromUTCTimestamp", 2, "addSeconds(a, timeZoneOffset(toTimeZone(a, b)))"),
     .aliases = {"from_utc_timestamp"}, .doc = "Moves a time forward by the offset of a zone.",
     .example = {"fromUTCTimestamp(toDateTime(0), 'Asia/Tokyo')", "1970-01-01 09:00:00"}},
    {FORMULA("toUTCTimestamp", 2, "subtractSeconds(a, timeZoneOffset(toTimeZone(a, b)))"),
     .aliases = {"to_utc_timestamp"}, .doc = "Moves a time back by the offset of a zone.",
     .example = {"toUTCTimestamp(toDateTime(86400), 'Asia/Tokyo')", "1970-01-01 15:00:00"}},
    {FORMULA("UTCTimestamp", 0, "now('UTC')"), .aliases = {"UTC_timestamp"},
     .flags = FUNCTION_ANY_CASE | FUNCTION_PER_RUN, .doc = "now('UTC').", .example = {"UTCTimestamp() = now()", "1"}},
    {FORMULA(
         "timeSlots", 2, "timeSlots(a, b, toUInt32(1800))",
         "arrayMap(slot -> a - toUInt32(a) + slot * c, range(intDiv(toUInt32(a), c), intDiv(toUInt32(a) + b, c) + 1))"),
     .doc = "The starts of the slots, of half an hour or of so many seconds, that a DateTime and a duration touch.",
     .example = {"timeSlots(toDateTime(2000), toUInt32(2000))", "['1970-01-01 00:30:00','1970-01-01 01:00:00']"}},
    {0},
};

const FunctionDef array_formula_functions[] = {
    {FORMULA("arrayRemove", 2, "arrayFilter(x -> NOT isNotDistinctFrom(x, b), a)"), .aliases = {"array_remove"},
     .flags = FUNCTION_SEES_NULLS, .doc = "An array without the elements that equal a value.",
     .example = {"arrayRemove([1, 2, 1], 1)", "[2]"}},
    {FORMULA("arrayUnion", 2,
             "arrayFilter((x, seen) -> seen = 1, arrayConcat(a, b), arrayEnumerateUniq(arrayConcat(a, b)))",
             "arrayUnion(arrayConcat(a, b), c)", "arrayUnion(arrayConcat(a, b, c), d)"),
     .doc = "The distinct elements of two to four arrays.",
     .example = {"arraySort(arrayUnion([1, 2], [2, 3]))", "[1,2,3]"}},
    {FORMULA("arrayJaccardIndex", 2,
             "length(arrayIntersect(a, b)) / (length(a) + length(b) - length(arrayIntersect(a, b)))"),
     .doc = "The share of their elements that two arrays have in common.",
     .example = {"arrayJaccardIndex([1, 2], [2, 3, 4])", "0.25"}},
    {FORMULA("arrayShingles", 2,
             "arrayMap(start -> arraySlice(a, start + 1, b), range(length(a) - b + 1 + throwIf(b < 1 OR b > length(a), "
             "'no run has that length')))"),
     .doc = "Every run of so many elements.", .example = {"arrayShingles([1, 2, 3], 2)", "[[1,2],[2,3]]"}},
    {0},
};

const FunctionDef map_formula_functions[] = {
    {FORMULA("mapContainsValue", 2, "has(mapValues(a), b)"), .doc = "Whether a map has a value.",
     .example = {"mapContainsValue(map('a', 2), 2)", "1"}},
    {FORMULA("mapContainsKeyLike", 2, "arrayExists(key -> key LIKE b, mapKeys(a))"),
     .doc = "Whether some key matches a LIKE pattern.", .example = {"mapContainsKeyLike(map('ab', 1), 'a%')", "1"}},
    {FORMULA("mapExtractKeyLike", 2, "mapFilter((key, value) -> key LIKE b, a)"),
     .doc = "The entries whose keys match a LIKE pattern.",
     .example = {"mapExtractKeyLike(map('ab', 1, 'b', 2), 'a%')", "{'ab':1}"}},
    {FORMULA("mapAdd", 2, "arrayReduce('sumMap', [a, b])", "arrayReduce('sumMap', [a, b, c])"),
     .doc = "Adds up two or three maps, key by key.",
     .example = {"mapAdd(map('b', 1, 'a', 2), map('a', 3))", "{'a':5,'b':1}"}},
    {0},
};
