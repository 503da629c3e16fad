-- own-semantics: SYSTEM STOP MERGES, where only `--@ upkeep` merges.
SYSTEM SET FAKE TIME '2030-01-01 00:00:00';
CREATE TABLE held (n UInt8) ENGINE = MergeTree ORDER BY n;
CREATE TABLE free (n UInt8) ENGINE = MergeTree ORDER BY n;
CREATE MATERIALIZED VIEW copy TO free AS SELECT n FROM held;
SYSTEM STOP MERGES held;
INSERT INTO held VALUES (1);
INSERT INTO held VALUES (2);
INSERT INTO held VALUES (3);
SYSTEM SET FAKE TIME '2030-01-02 00:00:00';
--@ upkeep
SELECT table, count() FROM system.parts WHERE database = 'default' GROUP BY table ORDER BY table;
--> free	1
--> held	3
SYSTEM STOP MERGES;
SYSTEM START MERGES held;
--@ upkeep
SELECT count() FROM system.parts WHERE table = 'held';
--> 1
