-- own-semantics
-- Partial updates. The expected documents follow RFC 7386.
CREATE TABLE profiles (id UInt8, properties String, version UInt8, source String, gone UInt8)
ENGINE = ReplacingMergeTree(version, gone) ORDER BY id SETTINGS merge_patch = 'properties';
INSERT INTO profiles VALUES (1, '{"name": "Ada", "home": {"city": "Oslo", "zip": "1"}, "tags": [1], "none": null}', 5, 'first', 0);
SELECT properties FROM profiles;
--> {"name":"Ada","home":{"city":"Oslo","zip":"1"},"tags":[1]}
--@ reopen
INSERT INTO profiles VALUES (1, '{"home": {"zip": null, "street": {"n": 7, "m": null}}, "t\\u0061gs": [2, null]}', 6, 'second', 0),
    (2, '', 1, 'empty', 0), (1, '{"name": {"first": "Ada"}, "age": 1, "age": 36}', 4, 'late', 0);
-- A late patch still applies, and the row keeps the greater version with its other columns.
SELECT * FROM profiles ORDER BY id;
--> 1	{"name":{"first":"Ada"},"home":{"city":"Oslo","street":{"n":7}},"tags":[2, null],"age":36}	6	second	0
--> 2	{}	1	empty	0

-- A deleted row starts afresh, and only a newer one revives it.
INSERT INTO profiles VALUES (1, '{}', 7, '', 1);
INSERT INTO profiles VALUES (1, '{"stale": 1}', 6, '', 0);
SELECT count() FROM profiles WHERE id = 1;
--> 0
INSERT INTO profiles VALUES (1, '{"new": 1}', 8, '', 0);
DELETE FROM profiles WHERE id = 2;
INSERT INTO profiles VALUES (2, '[1]', 0, '', 0), (2, '{"a": "b"}', 0, '', 0);
SELECT properties FROM profiles ORDER BY id;
--> {"new":1}
--> {"a":"b"}

INSERT INTO profiles VALUES (1, '{"broken": ', 9, '', 0);
--! INCORRECT_DATA must hold a JSON patch
CREATE TABLE bad (id UInt8, p String) ENGINE = MergeTree ORDER BY id SETTINGS merge_patch = 'p';
--! BAD_ARGUMENTS
CREATE TABLE bad (id UInt8, p String, n UInt64 MATERIALIZED length(p)) ENGINE = ReplacingMergeTree ORDER BY id SETTINGS merge_patch = 'p';
--! BAD_ARGUMENTS ALIAS

-- Text from before the setting that is not JSON counts as an empty document.
CREATE TABLE older (id UInt8, p String) ENGINE = ReplacingMergeTree ORDER BY id;
INSERT INTO older VALUES (1, '{oops}'), (2, '{"a":1}'), (3, '{"a":');
ALTER TABLE older MODIFY SETTING merge_patch = 'p';
INSERT INTO older VALUES (1, '{"b":1}'), (2, '{"b":1}'), (3, '');
SELECT p FROM older ORDER BY id;
--> {"b":1}
--> {"a":1,"b":1}
--> {}

-- A deletion that comes too late changes nothing.
INSERT INTO profiles VALUES (1, 'null', 2, '', 1);
SELECT properties FROM profiles WHERE id = 1;
--> {"new":1}
CREATE TABLE bad (id UInt8, p String, day Date) ENGINE = ReplacingMergeTree PARTITION BY day ORDER BY id SETTINGS merge_patch = 'p';
--! BAD_ARGUMENTS PARTITION BY

-- A row that has expired frees its key at once, even within an INSERT. A late one only lends its patch.
CREATE TABLE brief (id UInt8, p String, version UInt8, until DateTime)
ENGINE = ReplacingMergeTree(version) ORDER BY id TTL until SETTINGS merge_patch = 'p';
CREATE MATERIALIZED VIEW documents REFRESH CONTINUOUSLY AS SELECT p, count() AS n FROM brief GROUP BY p;
INSERT INTO brief VALUES (1, '{"a":1}', 5, '2001-01-01'), (1, '{"b":1}', 1, '2100-01-01'),
    (2, '{"a":2}', 5, '2100-01-01'), (2, '{"b":2}', 1, '2001-01-01'),
    (3, '{"a":3}', 1, '2100-01-01'), (3, '{"b":3}', 2, '2001-01-01');
SELECT p FROM brief ORDER BY id;
--> {"b":1}
--> {"a":2,"b":2}
SELECT * FROM documents ORDER BY p;
--> {"a":2,"b":2}	1
--> {"b":1}	1
