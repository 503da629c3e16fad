-- ENGINE = Segments: definitions, invalid criteria, reading, TTL and explanations. The rules' meanings are tested
-- against a model in tests/integration/test_segment_rules.py.
-- own-semantics
SYSTEM SET FAKE TIME '2031-03-01 00:00:00';
CREATE TABLE people (tenant_id String, entity_id UUID, properties JSON, until DateTime DEFAULT '2100-01-01')
ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id) TTL until;
CREATE TABLE rules (tenant_id LowCardinality(String), segment_id Int16, rule String,
    filters Array(Tuple(data_type String, property_path String, operator String, value String)))
ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);
CREATE TABLE acts (tenant_id String, entity_id UUID, event String, properties String, event_time DateTime)
ENGINE = MergeTree ORDER BY event_time TTL event_time + INTERVAL 1 DAY;

-- What the tables must be.
CREATE TABLE bad ENGINE = Segments(people);
--! NUMBER_OF_ARGUMENTS_DOESNT_MATCH
CREATE TABLE bad ENGINE = Segments(people, nothing);
--! UNKNOWN_TABLE
CREATE TABLE bad ENGINE = Segments(people, 'rules');
--! BAD_ARGUMENTS
CREATE TABLE bad ENGINE = Segments(acts, rules);
--! BAD_ARGUMENTS
CREATE TABLE bad ENGINE = Segments(people, acts);
--! NO_SUCH_COLUMN_IN_TABLE
CREATE TABLE bad (x UInt8) ENGINE = Segments(people, rules);
--! BAD_ARGUMENTS
CREATE TABLE split (tenant_id String, entity_id UUID, properties String, day Date)
ENGINE = ReplacingMergeTree PARTITION BY day ORDER BY (tenant_id, entity_id);
CREATE TABLE bad ENGINE = Segments(split, rules);
--! BAD_ARGUMENTS
CREATE TABLE numbered (tenant_id UInt8, entity_id UUID, properties String)
ENGINE = ReplacingMergeTree PARTITION BY tenant_id ORDER BY (tenant_id, entity_id);
CREATE TABLE bad ENGINE = Segments(numbered, rules);
--! TYPE_MISMATCH

-- Rows that are there first count, and must be valid too.
INSERT INTO people (tenant_id, entity_id, properties) VALUES
    ('t', '00000000-0000-0000-0000-000000000001', '{"age":40,"home":{"city":"Oslo"}}'),
    ('t', '00000000-0000-0000-0000-000000000002', '{"age":"17"}'), ('u', '00000000-0000-0000-0000-000000000001', '{}');
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', -1, '{"all":[]}'), ('t', 9, '{"every":[]}');
CREATE TABLE audience ENGINE = Segments(people, rules, acts);
--! BAD_ARGUMENTS
DELETE FROM rules WHERE segment_id = 9;
CREATE TABLE audience ENGINE = Segments(people, rules, acts);
CREATE MATERIALIZED VIEW moves ENGINE = MergeTree ORDER BY tuple() POPULATE AS
SELECT segment_id, right(toString(entity_id), 1) AS who, _change AS change, _cause AS cause FROM audience;
SELECT * FROM moves ORDER BY who;
--> -1	1	enter	
--> -1	2	enter	
SELECT engine_full, total_rows FROM system.tables WHERE name = 'audience';
--> Segments(default.people, default.rules, default.acts)	2

INSERT INTO audience VALUES ('t', 1, '00000000-0000-0000-0000-000000000001');
--! NOT_IMPLEMENTED
TRUNCATE TABLE audience;
--! NOT_IMPLEMENTED
ALTER TABLE audience ADD COLUMN x UInt8;
--! BAD_ARGUMENTS
DROP TABLE rules;
--! UNKNOWN_TABLE
ALTER TABLE people DROP COLUMN properties;
--! NO_SUCH_COLUMN_IN_TABLE
CREATE MATERIALIZED VIEW back TO people AS SELECT tenant_id, entity_id FROM audience;
--! INFINITE_LOOP

-- Filters and a rule must both hold. Fields are found by name, and paths may be nested.
TRUNCATE TABLE moves;
INSERT INTO rules VALUES ('t', 1, '{"segment":-1}', [('string', 'home.city', 'eq', 'Oslo')]),
    ('t', 2, '', [('number', 'age', 'neq', '40')]), ('u', 2, '', [('number', 'age', 'neq', '40')]),
    ('u', 3, '', [('string', 'age', 'neq', '40')]),
    ('t', 4, '{"event":"buy","agg":"sum","of":"n","op":"gte","value":0.3}', []);
SELECT * FROM moves ORDER BY ALL;
--> 1	1	enter	criteria
--> 2	2	enter	criteria
--> 3	1	enter	criteria

-- An invalid row fails its whole INSERT.
TRUNCATE TABLE moves;
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 5, '{"all":[]}'), ('t', 1, '');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"all":[]');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"all":[],"any":[]}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"not":[]}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"any":[],"min":-1}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"prop":"a","op":"eq"}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"prop":"a","op":"eq","value":null}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"prop":"a","op":"in","value":[1,"b"]}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"prop":"a","op":"between","value":[1]}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"prop":"a","op":"eq","value":"x","type":"number"}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"prop":"a","op":"eq","value":1,"type":"integer"}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"prop":"a","op":"contains","value":1}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"prop":"a","op":"regex","value":"("}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"event":"a","window":"1y"}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"event":"a","window":"99999999999999999999999d"}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"event":"a","window":{"since":"-1d"}}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"event":"a","agg":"sum"}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"event":"a","where":{"segment":"2"}}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"sequence":[]}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"sequence":[{"event":"a","absent":true}],"within":"1s"}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"sequence":[{"event":"a"},{"event":"b","absent":true}]}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 1, '{"bucket":[10,101]}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) SELECT 't', 1, repeat('{"not":', 100) || '{"all":[]}' || repeat('}', 100);
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', -1, '{"segment":"1"}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, rule) VALUES ('t', 5, '{"segment":5}');
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, filters) VALUES ('t', 1, [('number', 'age', 'gt', 'old')]);
--! BAD_ARGUMENTS
INSERT INTO rules (tenant_id, segment_id, filters) VALUES ('t', 1, [('number', 'age', 'not_gt', '1')]);
--! BAD_ARGUMENTS
ALTER TABLE rules UPDATE rule = 'nonsense' WHERE segment_id = 1;
--! BAD_ARGUMENTS
SELECT count() FROM moves;
--> 0

-- A change that is abandoned after the segments have acted on it leaves no trace.
CREATE TABLE gone (who UUID) ENGINE = Memory;
CREATE MATERIALIZED VIEW broken TO gone AS SELECT entity_id AS who FROM audience;
DROP TABLE gone;
INSERT INTO acts VALUES ('t', '00000000-0000-0000-0000-000000000002', 'buy', '{"n":5}', now());
--! UNKNOWN_TABLE
SELECT count() FROM audience WHERE segment_id = 4;
--> 0
DROP VIEW broken;
INSERT INTO acts VALUES ('t', '00000000-0000-0000-0000-000000000001', 'buy', '{"n":0.1}', now()),
    ('t', '00000000-0000-0000-0000-000000000001', 'buy', '{"n":"0.2"}', now());
SELECT * FROM moves;
--> 4	1	enter	event

-- Look-ups and walks give the same rows.
SELECT count() FROM audience WHERE tenant_id = 't' AND segment_id = -1;
--> 2
SELECT count() FROM audience WHERE tenant_id = 'nobody' AND segment_id = -1;
--> 0
SELECT segment_id FROM audience WHERE tenant_id = 't' AND entity_id = '00000000-0000-0000-0000-000000000001' AND segment_id > 0 ORDER BY ALL;
--> 1
--> 4
SELECT tenant_id, count() FROM audience WHERE entity_id = toUUID('00000000-0000-0000-0000-000000000001') GROUP BY ALL ORDER BY ALL;
--> t	3
--> u	1
SELECT tenant_id, sum(segment_id), count() FROM audience WHERE segment_id IN (-1, 3) GROUP BY ALL ORDER BY ALL;
--> t	-2	2
--> u	3	1
SELECT entity_id FROM audience WHERE tenant_id = 'u';
--> 00000000-0000-0000-0000-000000000001

SELECT segmentExplain('audience', 't', 1, '00000000-0000-0000-0000-000000000002');
--> {"all":[{"filter":["home.city","eq","Oslo","string"],"actual":null,"verdict":false},{"segment":-1,"verdict":true}],"actual":1,"verdict":false,"member":false}
SELECT segmentExplain('default.audience', 't', 4, '00000000-0000-0000-0000-000000000001');
--> {"event":"buy","agg":"sum","of":"n","op":"gte","value":0.3,"actual":0.30000000000000004,"verdict":true,"member":true}
SELECT segmentExplain('audience', 't', 77, '00000000-0000-0000-0000-000000000001');
--! BAD_ARGUMENTS
SELECT segmentExplain('people', 't', 1, '00000000-0000-0000-0000-000000000001');
--! BAD_ARGUMENTS

-- TTL on a table is a change of that table.
TRUNCATE TABLE moves;
INSERT INTO people VALUES ('t', '00000000-0000-0000-0000-000000000002', '{"age":17}', now() + 3600);
SYSTEM SET FAKE TIME '2031-03-03 00:00:00';
SELECT * FROM moves ORDER BY ALL;
--> -1	2	exit	entity
--> 2	2	exit	entity
--> 4	1	exit	event
SELECT tenant_id, segment_id, state, members, entered, exited FROM system.segments WHERE table = 'audience' ORDER BY ALL;
--> t	-1	ready	1	2	1
--> t	1	ready	1	1	0
--> t	2	ready	0	1	1
--> t	4	ready	0	1	1
--> u	2	ready	0	0	0
--> u	3	ready	1	1	0

-- Redefining the tables, or detaching, sends nothing twice. Without an events table, rules on events are invalid.
TRUNCATE TABLE moves;
ALTER TABLE people ADD COLUMN note String;
DROP VIEW moves;
DETACH TABLE audience;
TRUNCATE TABLE people;
ATTACH TABLE audience;
SELECT count() FROM audience;
--> 0
CREATE TABLE plain ENGINE = Segments(people, rules);
--! BAD_ARGUMENTS
