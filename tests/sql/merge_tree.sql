-- MergeTree: order, defaults, partitions, and skipping that changes no answer.
CREATE TABLE visits (at DateTime, user UInt32, page String, seconds Float64 DEFAULT 1.5, day Date MATERIALIZED toDate(at),
    shout String ALIAS upper(page) , label String DEFAULT concat(shout, '!') CODEC(ZSTD(3)))
ENGINE = MergeTree PARTITION BY toYYYYMM(at) ORDER BY (user, at) SETTINGS index_granularity = 16;
INSERT INTO visits (at, user, page) VALUES ('2040-01-31 23:59:59', 2, 'b'), ('2040-01-01 00:00:00', 1, 'a');
SELECT *, day, shout FROM visits;
--> 2040-01-01 00:00:00	1	a	1.5	A!	2040-01-01	A
--> 2040-01-31 23:59:59	2	b	1.5	B!	2040-01-31	B
INSERT INTO visits (at, user, page, seconds) VALUES ('2040-02-01 00:00:00', 3, 'c', NULL);
SELECT * FROM visits WHERE user = 3;
--> 2040-02-01 00:00:00	3	c	1.5	C!
INSERT INTO visits (at, user, page, seconds)
SELECT toDateTime('2040-01-20 00:00:00') + number * 3000, number % 50, concat('p', toString(number % 7)), number FROM numbers(2000);
--@ reopen
SELECT count(), sum(seconds) FROM visits;
--> 2003	1999004.5
SELECT count() FROM visits WHERE user = 7;
--> 40
SELECT count() FROM visits WHERE user != 7;
--> 1963
SELECT count() FROM visits WHERE NOT (user < 48);
--> 80
SELECT count() FROM visits WHERE 48 <= user OR user IN (1, 2, 1000);
--> 162
SELECT count() FROM visits WHERE user NOT IN (1, 2) AND user < 4.5;
--> 121
SELECT count() FROM visits WHERE user > -1 AND user < 5000000000;
--> 2003
SELECT count() FROM visits WHERE toYYYYMM(at) = 204002;
--> 836
SELECT count() FROM visits WHERE toDate(at) BETWEEN '2040-02-27' AND '2040-03-02';
--> 144
SELECT count() FROM visits WHERE at >= toDate('2040-03-01') AND toHour(at) = 3;
--> 35
SELECT count() FROM visits WHERE user IN (SELECT number * 10 FROM numbers(3));
--> 120
OPTIMIZE TABLE visits FINAL;
SELECT partition, rows FROM system.parts WHERE table = 'visits' AND active ORDER BY partition;
--> 204001	348
--> 204002	836
--> 204003	819
SELECT count(), sum(seconds) FROM visits;
--> 2003	1999004.5

-- NULL and NaN lie at the end of a key's order, and must not hide their neighbours.
CREATE TABLE odd (k Nullable(Int32), f Float64) ENGINE = MergeTree ORDER BY k;
--! ILLEGAL_COLUMN
CREATE TABLE odd (k Nullable(Int32), f Float64) ENGINE = MergeTree ORDER BY k SETTINGS allow_nullable_key = 1, index_granularity = 2;
INSERT INTO odd VALUES (NULL, 1), (3, nan), (-1, 5), (NULL, nan), (7, 2), (2, -0.0);
SELECT * FROM odd;
--> -1	5
--> 2	-0
--> 3	nan
--> 7	2
--> \N	1
--> \N	nan
SELECT k FROM odd WHERE k >= 3;
--> 3
--> 7
SELECT k FROM odd WHERE f >= 2;
--> -1
--> 7
SELECT k FROM odd WHERE NOT (f > 0);
--> 2
--> 3
--> \N
SELECT f FROM odd WHERE k IS NULL;
--> 1
--> nan
SELECT k FROM odd WHERE k != 7;
--> -1
--> 2
--> 3

-- A time that a Date cannot hold must not hide its neighbours.
CREATE TABLE eras (id UInt8, at DateTime64(3)) ENGINE = MergeTree ORDER BY id;
INSERT INTO eras VALUES (1, '1969-06-01 00:00:00'), (2, '2024-03-04 05:06:07'), (3, '2200-01-01 00:00:00');
--@ own
SELECT id FROM eras WHERE toDate(at) = '2024-03-04' AND toStartOfHour(at) IN ('2024-03-04 05:00:00');
--> 2

-- Indexes.
CREATE TABLE indexed (id UInt32, tag String, tags Array(String), size Int16,
    INDEX by_tag tag TYPE bloom_filter GRANULARITY 1, INDEX by_tags tags TYPE bloom_filter(0.001) GRANULARITY 1,
    INDEX by_size abs(size) TYPE minmax GRANULARITY 1, INDEX by_lower lower(tag) TYPE set(100) GRANULARITY 1)
ENGINE = MergeTree ORDER BY id SETTINGS index_granularity = 10;
INSERT INTO indexed SELECT number, concat('T', toString(intDiv(number * 7 % 100, 3))), [toString(number), 'x'], 50 - number FROM numbers(100);
SELECT id FROM indexed WHERE tag = 'T5';
--> 31
--> 45
--> 88
SELECT id FROM indexed WHERE lower(tag) IN ('t6', 'none');
--> 17
--> 60
--> 74
SELECT id FROM indexed WHERE has(tags, '42');
--> 42
SELECT id FROM indexed WHERE abs(size) < 2;
--> 49
--> 50
--> 51

-- What a definition may not say.
CREATE TABLE bad (a UInt8) ENGINE = MergeTree ORDER BY b;
--! UNKNOWN_IDENTIFIER
CREATE TABLE bad (a UInt8) ENGINE = MergeTree ORDER BY rand();
--! BAD_ARGUMENTS
CREATE TABLE bad (a UInt8) ENGINE = MergeTrie ORDER BY a;
--! UNKNOWN_STORAGE
CREATE TABLE bad (a UInt8, b UInt8) ENGINE = MergeTree PRIMARY KEY b ORDER BY a;
--! BAD_ARGUMENTS
CREATE TABLE bad (a UInt8 DEFAULT b, b UInt8 DEFAULT a) ENGINE = MergeTree ORDER BY tuple();
--! CYCLIC_ALIASES
CREATE TABLE bad (a UInt8 CODEC(Snappier)) ENGINE = MergeTree ORDER BY a;
--! UNKNOWN_CODEC
CREATE TABLE bad (a UInt8) ENGINE = MergeTree ORDER BY a TTL a;
--! BAD_TTL_EXPRESSION
CREATE TABLE bad (a UInt8) ENGINE = MergeTree ORDER BY a SETTINGS index_granulrity = 1;
--! UNKNOWN_SETTING
CREATE TABLE bad (a UInt8, v String) ENGINE = ReplacingMergeTree(v) ORDER BY a;
--! BAD_TYPE_OF_FIELD
