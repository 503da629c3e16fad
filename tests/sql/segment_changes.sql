-- What the views of a Segments table hear of removals, of expired rows and of DDL.
-- own-semantics
SYSTEM SET FAKE TIME '2031-03-01 00:00:00';
CREATE TABLE e (tenant_id UInt32, entity_id String, properties String, until DateTime DEFAULT '2100-01-01')
ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id) TTL until;
CREATE TABLE c (tenant_id UInt32, segment_id String, rule String) ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);
CREATE TABLE ev (tenant_id UInt8, entity_id String, event String, properties String, event_time DateTime)
ENGINE = MergeTree ORDER BY (tenant_id, entity_id, event_time);
CREATE TABLE a ENGINE = Segments(e, c, ev);
CREATE MATERIALIZED VIEW log ENGINE = Memory AS SELECT segment_id, entity_id, _change AS change, _cause AS cause FROM a;
INSERT INTO e (tenant_id, entity_id) VALUES (1, 'mia');

-- One DELETE is one step, however many parts it touches.
INSERT INTO c VALUES (1, 'vip', '{"all":[]}');
INSERT INTO c VALUES (1, 'rest', '{"not":{"segment":"vip"}}');
DELETE FROM c WHERE tenant_id = 1;
INSERT INTO c VALUES (1, 'looker', '{"all":[{"event":"visit"},{"not":{"event":"buy"}}]}');
INSERT INTO ev VALUES (1, 'mia', 'buy', '', now());
INSERT INTO ev VALUES (1, 'mia', 'visit', '', now());
DELETE FROM ev WHERE tenant_id = 1;
SELECT * FROM log;
--> vip	mia	enter	criteria
--> vip	mia	exit	criteria

-- A tenant that the events' narrower type cannot hold has no events.
INSERT INTO c VALUES (257, 'buyer', '{"event":"buy"}');
INSERT INTO ev VALUES (1, 'mia', 'buy', '', now());
SELECT segmentExplain('a', 257, 'buyer', 'mia');
--> {"event":"buy","actual":0,"verdict":false,"member":false}
SELECT segmentExplain('a', 4294967296 + 257, 'buyer', 'mia');
--! BAD_ARGUMENTS the tenant has no segment
CREATE TABLE signed (tenant_id Int64, entity_id String, properties String) ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id);
CREATE TABLE unsigned (tenant_id UInt64, segment_id UUID, rule String) ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);
CREATE TABLE bad ENGINE = Segments(signed, unsigned);
--! TYPE_MISMATCH

-- A reference is read as a value of the id's type.
CREATE TABLE by_uuid ENGINE = Segments(e, unsigned);
INSERT INTO unsigned VALUES (1, 'aaaaaaaa-0000-0000-0000-000000000001', '{"all":[]}'),
    (1, 'aaaaaaaa-0000-0000-0000-000000000002', '{"segment":"AAAAAAAA-0000-0000-0000-000000000001"}'),
    (1, 'aaaaaaaa-0000-0000-0000-000000000003', '{"segment":"no id"}');
SELECT right(toString(segment_id), 1) FROM by_uuid ORDER BY ALL;
--> 1
--> 2
DROP TABLE by_uuid;

-- Views follow the name, and hear only how the members of its new holder differ.
INSERT INTO c VALUES (1, 'all', '{"all":[]}');
TRUNCATE TABLE log;
CREATE OR REPLACE TABLE a ENGINE = Segments(e, c, ev);
CREATE TABLE e2 AS e;
INSERT INTO e2 (tenant_id, entity_id) VALUES (1, 'mia'), (1, 'noor');
CREATE TABLE a2 ENGINE = Segments(e2, c, ev);
EXCHANGE TABLES a AND a2;
SELECT * FROM log;
--> all	noor	enter	entity
SELECT entity_id FROM a2;
--> mia
DROP TABLE a2;
--@ reopen
SYSTEM SET FAKE TIME '2031-03-01 00:00:00';
EXCHANGE TABLES e AND e2;
SELECT * FROM log;
--> all	noor	exit	entity

-- What would leave them with wrong members is refused.
DETACH TABLE a;
--! NOT_IMPLEMENTED would miss changes
RENAME TABLE a TO b;
--! NOT_IMPLEMENTED would miss changes
CREATE TABLE c2 AS c;
INSERT INTO c2 VALUES (1, 'all', '{"every":[]}');
EXCHANGE TABLES c AND c2;
--! BAD_ARGUMENTS
CREATE TABLE narrow (tenant_id UInt8, entity_id String, properties String) ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id);
EXCHANGE TABLES e2 AND narrow;
--! TYPE_MISMATCH cannot hold

-- A row that has already expired is never a member, but takes the place of one.
TRUNCATE TABLE log;
INSERT INTO e2 VALUES (1, 'old', '', '2001-01-01'), (1, 'mia', '', '2001-01-01'), (1, 'mia', '', '2100-01-01');
SELECT * FROM log;
--> all	mia	exit	entity
--> all	mia	enter	entity

-- An event that also rewrites a rule, by way of an older follower, counts once.
CREATE TABLE ev3 AS ev;
CREATE TABLE c3 AS c;
CREATE MATERIALIZED VIEW kinds REFRESH CONTINUOUSLY AS SELECT event, count() AS n FROM ev3 GROUP BY event;
CREATE MATERIALIZED VIEW make_rules TO c3 AS
SELECT 1 AS tenant_id, event AS segment_id, concat('{"event":"', event, '","op":"eq","value":1}') AS rule FROM kinds;
CREATE TABLE once ENGINE = Segments(e, c3, ev3);
INSERT INTO ev3 VALUES (1, 'mia', 'buy', '', now());
SELECT * FROM once;
--> 1	buy	mia
