-- Finds coupon farms: devices on which many accounts redeem a coupon without ever looking at a product.
-- A message looks like
--   {"time": "2030-01-01 12:00:00.250", "account": 7, "step": "claim", "details": {"device": "d-81", "coupon": "NEW10"}}
-- and an account's steps are signup, browse, claim and redeem.

CREATE TABLE shop_stream
(
    time DateTime64(3),
    account UInt64,
    step LowCardinality(String),
    details String
)
ENGINE = Kafka('localhost:9092', 'shop', 'riffle-coupons', 'JSONEachRow');

CREATE TABLE shop_steps
(
    time DateTime64(3),
    account UInt64,
    step LowCardinality(String),
    device String,
    coupon LowCardinality(String)
)
ENGINE = MergeTree
PARTITION BY toDate(time)
ORDER BY (account, time)
TTL toDateTime(time) + INTERVAL 7 DAY;

CREATE MATERIALIZED VIEW keep_shop_steps TO shop_steps AS
SELECT
    time,
    account,
    step,
    JSONExtractString(details, 'device') AS device,
    JSONExtractString(details, 'coupon') AS coupon
FROM shop_stream;

-- What each account did in the last day, in order.
CREATE VIEW account_paths AS
SELECT
    account,
    argMax(device, time) AS last_device,
    arrayMap(pair -> pair.2, arraySort(groupArray((time, step)))) AS path
FROM shop_steps
WHERE time > now() - INTERVAL 1 DAY
GROUP BY account;

-- A path is only known once its last step has come, so this is worked out afresh on a timer.
CREATE MATERIALIZED VIEW coupon_farms
REFRESH EVERY 2 SECOND
ENGINE = MergeTree ORDER BY device AS
SELECT
    last_device AS device,
    count() AS accounts,
    any(arrayStringConcat(path, ' > ')) AS typical_path
FROM account_paths
WHERE has(path, 'redeem') AND NOT has(path, 'browse')
GROUP BY last_device
HAVING accounts >= 3;
