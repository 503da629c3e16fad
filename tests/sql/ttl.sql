-- own-semantics
-- TTL takes rows away when the clock passes their deadline.
SYSTEM SET FAKE TIME '2040-01-01 00:00:00';
CREATE TABLE events (at DateTime, kind String) ENGINE = MergeTree ORDER BY kind
TTL at + INTERVAL 1 DAY, at + INTERVAL 1 HOUR DELETE WHERE kind = 'debug';
CREATE TABLE counts (n UInt64) ENGINE = SummingMergeTree ORDER BY tuple();
CREATE MATERIALIZED VIEW counting TO counts AS SELECT count() AS n FROM events;
INSERT INTO events VALUES ('2039-01-01 00:00:00', 'stale'), ('2040-01-01 00:00:00', 'debug'),
    ('2040-01-01 00:00:00', 'info'), ('2040-01-01 12:00:00', 'warning');
-- A row that arrives expired is not stored, but views see it.
SELECT count(), (SELECT n FROM counts) FROM events;
--> 3	4
SYSTEM SET FAKE TIME '2040-01-01 00:59:59';
SELECT count() FROM events;
--> 3
SYSTEM SET FAKE TIME '2040-01-01 01:00:00';
SELECT kind FROM events;
--> info
--> warning
SYSTEM SET FAKE TIME '2040-01-02 00:00:00';
--@ reopen
SELECT kind FROM events;
--> warning
SYSTEM SET FAKE TIME '2040-01-03 00:00:00';
SELECT count() FROM system.parts WHERE table = 'events';
--> 0

-- A deadline past the end of DateTime is late, not early.
CREATE TABLE archive (at DateTime) ENGINE = MergeTree ORDER BY at TTL at + INTERVAL 99 YEAR;
INSERT INTO archive VALUES ('2040-01-01 00:00:00');
SYSTEM SET FAKE TIME '2041-01-01 00:00:00';
SELECT count() FROM archive;
--> 1
ALTER TABLE archive MODIFY TTL at + INTERVAL 1 MONTH;
SYSTEM SET FAKE TIME '2041-01-01 00:00:01';
SELECT count() FROM archive;
--> 0

-- An expired row frees its key, and one that arrives expired still displaces an older version.
CREATE TABLE sessions (id UInt8, version UInt8, until Date) ENGINE = ReplacingMergeTree(version) ORDER BY id TTL until;
INSERT INTO sessions VALUES (1, 5, '2041-01-02'), (2, 5, '2050-01-01');
INSERT INTO sessions VALUES (2, 6, '2020-01-01');
SYSTEM SET FAKE TIME '2041-01-02 00:00:00';
SELECT count() FROM sessions;
--> 0
INSERT INTO sessions VALUES (1, 1, '2050-01-01');
SELECT id, version FROM sessions;
--> 1	1
