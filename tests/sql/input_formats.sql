-- own-semantics
CREATE TABLE t (id UInt8, name String DEFAULT 'none', score Nullable(Float64) DEFAULT 1) ENGINE = MergeTree ORDER BY id;
INSERT INTO t FORMAT JSONEachRow {"id":1} {"ID":"2","name":null,"score":null} [{"id":3e0,"name":7,"score":"2.5"}];
INSERT INTO t FORMAT JSONCompactEachRow [4, "d", null] [5, null, true];
INSERT INTO t FORMAT CSV
6,"f,""g""",\N
7,,;
INSERT INTO t FORMAT CSVWithNames
Name;ID
h;8;
INSERT INTO t FORMAT TabSeparated
9	i\tj	NULL;
SELECT * FROM t ORDER BY id;
--> 1	none	1
--> 2	none	\N
--> 3	7	2.5
--> 4	d	\N
--> 5	none	1
--> 6	f,"g"	\N
--> 7	none	1
--> 8	h	1
--> 9	i\tj	\N
INSERT INTO t FORMAT JSONEachRow {"id":10} {"id":3.7};
--! CANNOT_PARSE_NUMBER column 'id'
INSERT INTO t FORMAT JSONEachRow {"key":1};
--! INCORRECT_DATA names a column
INSERT INTO t FORMAT JSONEachRow {"id":1,"skipped":[tru]};
--! INCORRECT_DATA broken JSON
INSERT INTO t FORMAT JSONCompactEachRow [1, "a"];
--! INCORRECT_NUMBER_OF_COLUMNS found 2
INSERT INTO t FORMAT CSV 1,a,2,3;
--! INCORRECT_NUMBER_OF_COLUMNS found 4
INSERT INTO t FORMAT JSONAsString {};
--! BAD_ARGUMENTS exactly one column
INSERT INTO t FORMAT JSONEachRaw {};
--! UNKNOWN_FORMAT
SELECT count() FROM t;
--> 9

CREATE TABLE nested (id UInt8, items Nested(sku String, n UInt8), p Tuple(x Int8, y String), m Map(UInt8, Array(Date)), j JSON)
    ENGINE = MergeTree ORDER BY id;
INSERT INTO nested FORMAT JSONEachRow
{"id":1,"items.sku":["a"],"items.n":[1],"p":[1,"y"],"m":{"2":["2020-01-02",1]},"j":{"b":1,"a":null}}
{"id":2,"items":{"sku":["b"],"n":["2"]},"p":{"Y":"z","other":0},"j":"{\"c\":[1.0]}"}
{"id":3,"items":[{"sku":"c","n":3},{"sku":"d"}],"p":null};
SELECT * FROM nested ORDER BY id;
--> 1	['a']	[1]	(1,'y')	{2:['2020-01-02','1970-01-02']}	{"b":1}
--> 2	['b']	[2]	(0,'z')	{}	{"c":[1]}
--> 3	['c','d']	[3,0]	(0,'')	{}	{}
INSERT INTO nested FORMAT JSONEachRow {"id":4,"p":[1]};
--! CANNOT_PARSE_INPUT_ASSERTION_FAILED column 'p'

CREATE TABLE raw (text String) ENGINE = MergeTree ORDER BY text;
INSERT INTO raw FORMAT JSONAsString [{"a": 1}, {"b":"}"}];
INSERT INTO raw FORMAT LineAsString
a "line", as it is;
SELECT * FROM raw ORDER BY text;
--> a "line", as it is
--> {"a": 1}
--> {"b":"}"}

CREATE TABLE dated (day Date, time Nullable(DateTime('UTC'))) ENGINE = Memory;
INSERT INTO dated FORMAT CSV 45366,2024-03-15 10:30:00;
--! CANNOT_PARSE_DATE column 'day': '45366' could be an epoch or a spreadsheet's serial date
INSERT INTO dated FORMAT TabSeparated 2024-03-15	45366.4375;
--! CANNOT_PARSE_DATE column 'time': '45366.4375' could be
INSERT INTO dated FORMAT CSV 19797,453664375;
SELECT * FROM dated;
--> 2024-03-15	1984-05-17 17:52:55
