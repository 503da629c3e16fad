CREATE MATERIALIZED VIEW readers REFRESH CONTINUOUSLY AS
SELECT time_window, HISTOGRAM(pages_read, 0, 400, 40) AS bins, count() AS users FROM reading GROUP BY time_window;

-- A million readers in the first window, whom the events then replace.
INSERT INTO reading SELECT 0, 1893456000000, number, number % 400 FROM numbers(1000000);
