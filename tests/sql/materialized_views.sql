-- Views: chains, several on one source, casts and defaults in the target, and all or nothing.
CREATE TABLE raw (at DateTime, user UInt64, amount Int32, doubled Int64 MATERIALIZED amount * 2) ENGINE = MergeTree ORDER BY at;
CREATE TABLE big (user String, amount Int64, note String DEFAULT 'big') ENGINE = MergeTree ORDER BY user;
CREATE TABLE shares (user String, share Int64) ENGINE = MergeTree ORDER BY user;
CREATE TABLE days (day Date, users AggregateFunction(uniqExact, UInt64), total AggregateFunction(sum, Int32))
ENGINE = AggregatingMergeTree ORDER BY day;
CREATE MATERIALIZED VIEW to_big TO big AS SELECT doubled AS amount, user FROM raw WHERE abs(raw.amount) >= 10;
CREATE MATERIALIZED VIEW to_shares TO shares AS SELECT user, intDiv(1000, amount - 26) AS share FROM big;
CREATE MATERIALIZED VIEW to_days TO days AS
SELECT toDate(at) AS day, uniqExactState(user) AS users, sumState(amount) AS total FROM raw GROUP BY day;
INSERT INTO raw VALUES ('2040-01-01 10:00:00', 1, 5), ('2040-01-01 11:00:00', 2, 50), ('2040-01-02 10:00:00', 1, -12);
--@ reopen
INSERT INTO raw VALUES ('2040-01-01 12:00:00', 2, 1);
SELECT * FROM big ORDER BY user;
--> 1	-24	big
--> 2	100	big
SELECT * FROM shares ORDER BY user;
--> 1	-20
--> 2	13
SELECT day, uniqExactMerge(users), sumMerge(total) FROM to_days GROUP BY day ORDER BY day;
--> 2040-01-01	2	56
--> 2040-01-02	1	-12
INSERT INTO raw VALUES ('2040-01-03 10:00:00', 3, 13);
--! ILLEGAL_DIVISION
--@ own
SELECT (SELECT count() FROM raw), (SELECT count() FROM big), (SELECT count() FROM days);
--> 4	2	2

CREATE MATERIALIZED VIEW misnamed TO shares AS SELECT user, amount AS shar, 1 AS extra FROM raw;
--! THERE_IS_NO_COLUMN

-- A view outlives its target, and refuses rows until that is back.
DROP TABLE shares;
--@ own
INSERT INTO raw VALUES ('2040-01-04 10:00:00', 4, 40);
--! UNKNOWN_TABLE
CREATE TABLE shares (user String, share Int64) ENGINE = MergeTree ORDER BY user;
INSERT INTO raw VALUES ('2040-01-04 10:00:00', 4, 40);
SELECT * FROM shares;
--> 4	18

--@ own
CREATE MATERIALIZED VIEW around TO raw AS SELECT toUInt64(user) AS user FROM shares;
--! INFINITE_LOOP

-- A view sees each change to the tables that it joins or looks into.
CREATE TABLE visits_in (shop UInt32) ENGINE = Null;
CREATE TABLE shop_names (shop UInt32, name String) ENGINE = MergeTree ORDER BY shop;
CREATE TABLE open_shops (shop UInt32) ENGINE = Memory;
CREATE TABLE named_visits (shop UInt32, name String, is_open UInt8, shops UInt64) ENGINE = Memory;
CREATE MATERIALIZED VIEW name_visits TO named_visits AS
SELECT shop, name, shop IN (SELECT shop FROM open_shops) AS is_open, (SELECT count() FROM open_shops) AS shops
FROM visits_in LEFT JOIN shop_names USING (shop);
INSERT INTO visits_in VALUES (1);
INSERT INTO shop_names VALUES (2, 'two'), (3, 'three'), (4, 'four'), (5, 'five');
INSERT INTO visits_in VALUES (2);
INSERT INTO visits_in VALUES (3);
INSERT INTO open_shops VALUES (4), (5);
INSERT INTO visits_in VALUES (4);
TRUNCATE TABLE shop_names;
INSERT INTO visits_in VALUES (5);
SELECT * FROM named_visits ORDER BY shop;
--> 1		0	0
--> 2	two	0	0
--> 3	three	0	0
--> 4	four	1	2
--> 5		1	2
