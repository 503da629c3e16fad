-- Tells a reader "you are in the top X% this hour".
-- A message looks like
--   {"time": 1893499200, "reader": 7, "pages": 2}
-- The first half keeps a running count and publishes it. The second half needs nothing but that topic, so it can run on
-- another machine.

CREATE TABLE page_stream (time DateTime, reader UInt64, pages UInt16)
ENGINE = Kafka('localhost:9092', 'page-reads', 'riffle-readers', 'JSONEachRow');

CREATE TABLE page_reads (hour DateTime, reader UInt64, pages UInt16)
ENGINE = MergeTree
PARTITION BY toDate(hour)
ORDER BY (hour, reader)
TTL hour + INTERVAL 1 DAY;

CREATE MATERIALIZED VIEW keep_page_reads TO page_reads AS
SELECT toStartOfHour(time) AS hour, reader, pages FROM page_stream;

CREATE MATERIALIZED VIEW running_totals REFRESH CONTINUOUSLY AS
SELECT hour, reader, sum(pages) AS total FROM page_reads GROUP BY hour, reader;

-- The key keeps a reader's totals in order.
CREATE TABLE total_output (_key String, hour DateTime('UTC'), reader UInt64, total UInt32)
ENGINE = Kafka('localhost:9092', 'page-totals', 'riffle-readers', 'JSONEachRow')
SETTINGS kafka_map_virtual_columns_on_write = 1, kafka_compression_codec = 'lz4';

-- A group is deleted only when its hour expires, and the table below has a TTL of its own.
CREATE MATERIALIZED VIEW publish_totals TO total_output AS
SELECT toString(reader) AS _key, hour, reader, total FROM running_totals WHERE _change = 'upsert';

CREATE TABLE total_stream (hour DateTime('UTC'), reader UInt64, total UInt32)
ENGINE = Kafka('localhost:9092', 'page-totals', 'riffle-readers', 'JSONEachRow');

-- A total only grows, so it serves as its own version.
CREATE TABLE reader_hours (hour DateTime, reader UInt64, total UInt32)
ENGINE = ReplacingMergeTree(total)
ORDER BY (hour, reader)
TTL hour + INTERVAL 1 DAY;

CREATE MATERIALIZED VIEW keep_reader_hours TO reader_hours AS
SELECT hour, reader, total FROM total_stream;

-- One row an hour: how many readers have 0-4 pages, 5-9, and so on. The last bin holds everyone from 195 up.
CREATE MATERIALIZED VIEW reading_spread REFRESH CONTINUOUSLY AS
SELECT hour, count() AS readers, HISTOGRAM(least(total, 200), 0, 200, 40) AS bins FROM reader_hours GROUP BY hour;

-- Each gives the share of readers who have read at least as much. Ask with WHERE hour = ... AND reader = ...
-- This one reads two rows, and counts all of the reader's own bin as level with them.
CREATE VIEW rank_by_histogram AS
SELECT
    hour,
    reader,
    total,
    round(100 * arraySum(arraySlice(bins, least(intDiv(total, 5), 39) + 1)) / readers, 2) AS top_percent
FROM reader_hours JOIN reading_spread USING (hour);

-- This one is exact. It reads a row for each total that somebody has.
CREATE MATERIALIZED VIEW readers_by_total REFRESH CONTINUOUSLY AS
SELECT hour, total, count() AS readers FROM reader_hours GROUP BY hour, total;

CREATE VIEW exact_rank AS
SELECT hour, reader, total, at_least - readers + 1 AS place, round(100 * at_least / everyone, 2) AS top_percent
FROM reader_hours
JOIN
(
    SELECT
        hour,
        total,
        readers,
        sum(readers) OVER (PARTITION BY hour ORDER BY total DESC) AS at_least,
        sum(readers) OVER (PARTITION BY hour) AS everyone
    FROM readers_by_total
) AS standings USING (hour, total);
