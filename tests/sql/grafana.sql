-- The shapes of statement that Grafana's ClickHouse data source sends, and the settings that limit a result.
SELECT toTypeName(displayName()), version(), revision(), timezone();
--> String	26.7.2.1	54513	UTC
CREATE DATABASE logs;
CREATE TABLE logs.lines (time DateTime, exact DateTime64(3), level LowCardinality(String), labels Map(String, String))
    ENGINE = MergeTree ORDER BY time;
INSERT INTO logs.lines SELECT 1700000000 + number * 10, toDateTime64(1700000000 + number / 4, 3),
    if(number % 3 = 0, 'warn', 'info'), map('host', toString(number % 2), 'zone', 'a') FROM numbers(6);

-- The query editor.
SHOW TABLES FROM "logs";
--> lines
DESC TABLE "logs"."lines";
--> time	DateTime					
--> exact	DateTime64(3)					
--> level	LowCardinality(String)					
--> labels	Map(String, String)					
SELECT name, type, table, database FROM system.columns WHERE database = 'logs' ORDER BY position;
--> time	DateTime	lines	logs
--> exact	DateTime64(3)	lines	logs
--> level	LowCardinality(String)	lines	logs
--> labels	Map(String, String)	lines	logs
SELECT name, is_aggregate, alias_to, origin, ignore(case_insensitive, description, syntax, arguments, returned_value,
    examples, categories) FROM system.functions WHERE name = 'sum';
--> sum	1		System	0
SELECT DISTINCT level FROM logs.lines ORDER BY level LIMIT 1000;
--> info
--> warn
SELECT DISTINCT arrayJoin(mapKeys(labels)) AS key FROM logs.lines WHERE mapContains(labels, 'host') ORDER BY key;
--> host
--> zone

-- Its macros.
SELECT toStartOfInterval(toDateTime(time), INTERVAL 20 second) AS t, count() FROM logs.lines
    WHERE time >= toDateTime(1700000010) AND time <= toDateTime(1700000040) AND toDate(time) >= toDate('2023-11-14')
    GROUP BY t ORDER BY t;
--> 2023-11-14 22:13:20	1
--> 2023-11-14 22:13:40	2
--> 2023-11-14 22:14:00	1
SELECT toStartOfInterval(toDateTime64(exact, 3), INTERVAL 500 millisecond) AS t, count() FROM logs.lines
    WHERE exact >= fromUnixTimestamp64Milli(1700000000250) GROUP BY t ORDER BY t;
--> 2023-11-14 22:13:20.000	1
--> 2023-11-14 22:13:20.500	2
--> 2023-11-14 22:13:21.000	2

-- Ad hoc filters.
SELECT count() FROM logs.lines settings additional_table_filters={'logs.lines' : ' level = \'warn\' '};
--> 2
USE logs;
SELECT count() FROM lines settings additional_table_filters={'lines' : 'labels[\'host\'] = \'1\' AND level != \'warn\''};
--> 2
SELECT count() FROM (SELECT * FROM lines AS l) settings additional_table_filters={'l' : 'level IN (\'info\')', 'other' : 'x'};
--> 4
SELECT count() FROM lines settings additional_table_filters={};
--> 6
CREATE VIEW everything AS SELECT * FROM logs.lines;
SELECT count() FROM everything settings additional_table_filters={'everything' : 'level = \'warn\''};
--> 2
SELECT count() FROM everything settings additional_table_filters={'logs.lines' : 'level = \'warn\''};
--> 2
SELECT count() FROM lines settings additional_table_filters={'lines' : 'nothing = 1'};
--! UNKNOWN_IDENTIFIER

-- Row limits.
SELECT number FROM numbers(10) SETTINGS limit = 2, offset = 4;
--> 4
--> 5
SELECT number FROM numbers(10) LIMIT 5 SETTINGS limit = 2, offset = 4;
--> 4
SELECT count() FROM (SELECT * FROM numbers(10) SETTINGS limit = 3);
--> 3
SELECT count() FROM (SELECT * FROM numbers(10)) SETTINGS limit = 3;
--> 10
SELECT number FROM numbers(10) SETTINGS max_result_rows = 2;
--! TOO_MANY_ROWS_OR_BYTES
SELECT number FROM numbers(2) SETTINGS max_result_rows = 2;
--> 0
--> 1
SET limit = 1;
SELECT level, count() FROM lines GROUP BY level ORDER BY level;
--> info	4
SET readonly = 2;
DROP TABLE lines;
--! READONLY
SET readonly = 0;
--! READONLY
