-- A value of every type, and a state of every aggregate function. The fuzzers start from these tables too.
CREATE TABLE scalars ENGINE = MergeTree ORDER BY n AS
SELECT
    number AS n, toBool(n % 2) AS b, toUInt8(n) AS u8, toUInt16(n * 700) AS u16, toUInt32(n * n * n) AS u32,
    cityHash64(n) AS u64, toInt8(n % 3 - 1) AS i8, toInt16(-n) AS i16, toInt32(if(n = 9, -2000000000, toInt32(n))) AS i32,
    toInt64(cityHash64(n % 4)) AS i64, toFloat32(n / 4) AS f32, if(n = 3, inf, n / 7) AS f64,
    toDecimal32(n, 2) / 4 AS d32, toDecimal64(-n, 6) / 8 AS d64, toDecimal128(u64, 10) AS d128,
    toDate('2024-02-27') + n AS day, toDate32('1901-01-01') + n * 1000 AS day32,
    toDateTime(1700000000 + n * 3600, 'Asia/Kolkata') AS time, toDateTime64(1700000000 + n / 8, 3, 'UTC') AS time64,
    CAST(n % 2 + 1 AS Enum8('a' = 1, 'b' = 2)) AS e8, CAST(n % 2 * 1000 AS Enum16('low' = 0, 'high' = 1000)) AS e16,
    toUUID(concat('61f0c404-5cb3-11e7-907b-a6006ad3db', toString(10 + n))) AS id, toIPv4(toUInt32(n * 65537)) AS ip4,
    toIPv6(concat('2001:db8::', toString(n))) AS ip6
FROM numbers(60);

CREATE TABLE composites ENGINE = MergeTree ORDER BY n AS
SELECT
    number AS n, concat(repeat('é\t"', n % 5), toString(n)) AS text, toFixedString(toString(n), 3) AS fixed,
    toLowCardinality(toString(n % 3)) AS label, nullIf(n % 4, 0) AS maybe, nullIf(toString(n % 4), '0') AS maybe_text,
    arrayMap(i -> range(i), range(n % 4)) AS lists, CAST((n, [maybe_text]) AS Tuple(a UInt32, b Array(Nullable(String))))
    AS pair, map('k', n, label, 1) AS entries, CAST(concat('{"a":{"b":', toString(n), '},"c":["x"]}') AS JSON) AS document
FROM numbers(60);

-- One group is small and the other large, because many states change their form as they grow.
CREATE TABLE states ENGINE = AggregatingMergeTree ORDER BY n AS
WITH toUInt32(number) AS x, toString(number % 40) AS s, number % 7 / 2 AS f, number % 3 = 0 AS c
SELECT
    toUInt64(number > 2) AS n,
    countState() AS count_, sumState(x) AS sum_, sumWithOverflowState(toUInt8(x)) AS sumWithOverflow_,
    avgState(f) AS avg_, avgWeightedState(f, x) AS avgWeighted_, sumState(toDecimal64(f, 2)) AS sum_decimal,
    groupBitAndState(x) AS groupBitAnd_, groupBitOrState(x) AS groupBitOr_, groupBitXorState(x) AS groupBitXor_,
    minState(s) AS min_, maxState(x) AS max_, argMinState(s, x) AS argMin_, argMaxState((s, f), x) AS argMax_,
    anyState(s) AS any_, anyLastState(nullIf(x, 1)) AS anyLast_,
    uniqExactState(x * 3) AS uniqExact_, uniqExactState(s) AS uniqExact_text, uniqState(x) AS uniq_,
    uniqCombinedState(x) AS uniqCombined_, uniqCombined64State(s) AS uniqCombined64_, uniqHLL12State(x) AS uniqHLL12_,
    groupArrayState(5)(s) AS groupArray_, groupUniqArrayState(x % 1) AS groupUniqArray_,
    topKState(2)(toString(x > 9)) AS topK_, topKWeightedState(1)(x % 2, x) AS topKWeighted_,
    sumMapState([x % 3], [x]) AS sumMap_, minMapState([x % 3], [f]) AS minMap_, maxMapState(map(s < '2', x)) AS maxMap_,
    varPopState(f) AS varPop_, varSampState(f) AS varSamp_, stddevPopState(f) AS stddevPop_,
    stddevSampState(f) AS stddevSamp_, covarPopState(f, x) AS covarPop_, covarSampState(f, x) AS covarSamp_,
    corrState(f, x) AS corr_, quantileState(0.9)(x) AS quantile_, quantilesState(0.1, 0.5)(f) AS quantiles_,
    quantileExactState(x) AS quantileExact_, quantilesExactState(0.1, 0.5)(f) AS quantilesExact_,
    quantileTDigestState(x) AS quantileTDigest_, quantilesTDigestState(0.1, 0.5)(f) AS quantilesTDigest_,
    windowFunnelState(10)(x, c, NOT c) AS windowFunnel_, retentionState(c, x = 1) AS retention_,
    sequenceMatchState('(?1)(?2)')(x, c, NOT c) AS sequenceMatch_,
    sequenceCountState('(?1)(?2)')(x, c, NOT c) AS sequenceCount_, HISTOGRAMState(x, 0, 600, 3) AS HISTOGRAM_,
    sumIfState(x, c) AS with_if, sumArrayState([x, 1]) AS with_array, sumDistinctState(x % 5) AS with_distinct,
    maxOrNullState(x) AS with_or_null, maxSimpleState(x) AS simple
FROM numbers(600)
GROUP BY n;
