-- JSONExtract and its kin.
CREATE TABLE docs (n UInt8, j String) ENGINE = MergeTree ORDER BY n;
INSERT INTO docs SELECT n, j FROM (SELECT ['1', '-1', '300', '3.7', '-3.7', '1e3', '1.50', '-0', '-0.5', '"12"', '"1.5"', '" 1"',
    '"1x"', '"+1"', '"1e2"', '""', '"true"', 'true', 'false', ' null ', '[1, 2]', '{"a" : "\\u00e9\\/"}', '18446744073709551615',
    '18446744073709551616', '[1e999]', '01', '', '"\\ud800"', '"\\ud83d\\ude00"', '"\xff"', '"a\tb"', '1e20', '{"a":1} x', '[1,]'] AS all)
    ARRAY JOIN all AS j, arrayEnumerate(all) AS n;
SELECT n, JSONExtractInt(j), JSONExtractUInt(j), JSONExtractFloat(j), JSONExtractBool(j), JSONExtractString(j), JSONExtractRaw(j),
    JSONType(j), JSONLength(j), JSONHas(j), isValidJSON(j) FROM docs ORDER BY n;
--> 1	1	1	1	1	1	1	Int64	0	1	1
--> 2	-1	0	-1	1	-1	-1	Int64	0	1	1
--> 3	300	300	300	1	300	300	Int64	0	1	1
--> 4	3	3	3.7	0	3.7	3.7	Double	0	1	1
--> 5	-3	0	-3.7	0	-3.7	-3.7	Double	0	1	1
--> 6	1000	1000	1000	0	1000	1000	Double	0	1	1
--> 7	1	1	1.5	0	1.5	1.5	Double	0	1	1
--> 8	0	0	0	0	0	0	Int64	0	1	1
--> 9	0	0	-0.5	0	-0.5	-0.5	Double	0	1	1
--> 10	12	12	12	0	12	"12"	String	0	1	1
--> 11	1	1	1.5	0	1.5	"1.5"	String	0	1	1
--> 12	0	0	0	0	 1	" 1"	String	0	1	1
--> 13	0	0	0	0	1x	"1x"	String	0	1	1
--> 14	1	1	1	0	+1	"+1"	String	0	1	1
--> 15	100	100	100	0	1e2	"1e2"	String	0	1	1
--> 16	0	0	0	0		""	String	0	1	1
--> 17	0	0	0	0	true	"true"	String	0	1	1
--> 18	0	0	0	1	true	true	Bool	0	1	1
--> 19	0	0	0	0	false	false	Bool	0	1	1
--> 20	0	0	0	0		null	Null	0	1	1
--> 21	0	0	0	0	[1,2]	[1,2]	Array	2	1	1
--> 22	0	0	0	0	{"a":"é/"}	{"a":"é/"}	Object	1	1	1
--> 23	0	18446744073709551615	18446744073709552000	1	18446744073709551615	18446744073709551615	UInt64	0	1	1
--> 24	0	0	0	0			Null	0	0	0
--> 25	0	0	0	0			Null	0	0	0
--> 26	0	0	0	0			Null	0	0	0
--> 27	0	0	0	0			Null	0	0	0
--> 28	0	0	0	0			Null	0	0	0
--> 29	0	0	0	0	😀	"😀"	String	0	1	1
--> 30	0	0	0	0			Null	0	0	0
--> 31	0	0	0	0			Null	0	0	0
--> 32	0	0	100000000000000000000	0	100000000000000000000	100000000000000000000	Double	0	1	1
--> 33	0	0	0	0			Null	0	0	0
--> 34	0	0	0	0			Null	0	0	0
SELECT n, JSONExtract(j, 'Nullable(Int8)'), JSONExtract(j, 'Nullable(String)'), JSONExtract(j, 'Nullable(Bool)'),
    JSONExtract(j, 'Nullable(Float32)'), JSONExtract(j, 'Nullable(Decimal(38, 1))'), JSONExtract(j, 'Enum8(\'no\' = 0, \'true\' = 1)')
    FROM docs ORDER BY n;
--> 1	1	1	true	1	1	true
--> 2	-1	-1	\N	-1	-1	no
--> 3	\N	300	\N	300	300	no
--> 4	3	3.7	true	3.7	3.7	no
--> 5	-3	-3.7	\N	-3.7	-3.7	no
--> 6	\N	1000	\N	1000	1000	no
--> 7	1	1.5	true	1.5	1.5	no
--> 8	0	0	false	0	0	no
--> 9	0	-0.5	\N	-0.5	-0.5	no
--> 10	12	12	true	12	12	no
--> 11	1	1.5	true	1.5	1.5	no
--> 12	\N	 1	\N	\N	\N	no
--> 13	\N	1x	\N	\N	\N	no
--> 14	1	+1	true	1	1	no
--> 15	100	1e2	true	100	100	no
--> 16	\N		\N	\N	\N	no
--> 17	\N	true	\N	\N	\N	true
--> 18	1	true	true	1	\N	no
--> 19	0	false	false	0	\N	no
--> 20	\N	\N	\N	\N	\N	no
--> 21	\N	[1,2]	\N	\N	\N	no
--> 22	\N	{"a":"é/"}	\N	\N	\N	no
--> 23	\N	18446744073709551615	\N	18446744000000000000	18446744073709551615	no
--> 24	\N	\N	\N	\N	\N	no
--> 25	\N	\N	\N	\N	\N	no
--> 26	\N	\N	\N	\N	\N	no
--> 27	\N	\N	\N	\N	\N	no
--> 28	\N	\N	\N	\N	\N	no
--> 29	\N	😀	\N	\N	\N	no
--> 30	\N	\N	\N	\N	\N	no
--> 31	\N	\N	\N	\N	\N	no
--> 32	\N	100000000000000000000	\N	100000000000000000000	100000000000000000000	no
--> 33	\N	\N	\N	\N	\N	no
--> 34	\N	\N	\N	\N	\N	no
SELECT JSONExtract(j, 'Nullable(DateTime)'), JSONExtract(j, 'Nullable(DateTime64(3))'), JSONExtract(j, 'Nullable(Date)')
    FROM (SELECT arrayJoin(['1700000000', '1700000000.5', '-1', '"2020-01-02"', '"soon"', 'true', '""']) AS j);
--> 2023-11-14 22:13:20	1970-01-20 16:13:20.000	\N
--> \N	2023-11-14 22:13:20.500	\N
--> \N	1969-12-31 23:59:59.999	\N
--> 2020-01-02 00:00:00	2020-01-02 00:00:00.000	2020-01-02
--> \N	\N	\N
--> \N	\N	\N
--> \N	\N	\N
SELECT JSONExtract('"2020-01-02T10:00:00+01:00"', 'DateTime'), JSONExtract('"ab"', 'FixedString(3)'), JSONExtract('"abc"', 'FixedString(2)'),
    JSONExtract('"10.0.0.1"', 'IPv4'), JSONExtract('"nope"', 'UUID'), JSONExtract('{"b":1,"a":null}', 'JSON');
--> 2020-01-02 09:00:00	ab\0	\0\0	10.0.0.1	00000000-0000-0000-0000-000000000000	{"b":1}

-- Paths.
WITH '{"a":1,"b":{"c":[10,20,{"d":"x"}]},"a":3,"\\u006b":null}' AS j
SELECT JSONExtractInt(j, 'a'), JSONExtractInt(j, 3), JSONExtractString(j, 'b', 'c', -1, 'd'), JSONExtractRaw(j, 'b', 1, 0),
    JSONExtractRaw(j, 'b', 'c', 4), JSONExtractRaw(j, 'b', 'c', -4), JSONExtractRaw(j, 'a', 1), JSONHas(j, 'k'), JSONHas(j, 'A'),
    JSONKey(j, -1), JSONKey(j, 'b', 'c', 1), JSONLength(j), JSONLength(j, 'b', 'c'), JSONType(j, 'z');
--> 1	3	x					1	0	k		4	3	Null
SELECT JSONExtractInt('[5,6,7]', number - 1), JSONExtractInt('{"k1":8}', concat('k', toString(number))) FROM numbers(4);
--> 7	0
--> 0	8
--> 5	0
--> 6	0
SELECT JSONExtractInt(arrayJoin(['{"a":1}', NULL]), 'a') AS v, toTypeName(v);
--> 1	Nullable(Int64)
--> \N	Nullable(Int64)
SELECT JSONExtractInt('{"a":{"b":2}}'::JSON, 'a', 'b'), JSONHas('{"a":null}'::JSON, 'a');
--> 2	0

-- Containers.
SELECT JSONExtract('{"a":1,"b":"x"}', 'Tuple(b String, c Int8)'), JSONExtract('{"a":1,"b":"x"}', 'Tuple(Int8, String, Int8)'),
    JSONExtract('[1,"x",3]', 'Tuple(a Int8, b String)'), JSONExtract('7', 'Tuple(Int8, Int8)');
--> ('x',0)	(1,'x',0)	(1,'x')	(0,0)
SELECT JSONExtract('[1,"x",null]', 'Array(Int8)'), JSONExtract('["x"]', 'Array(Int8)'), JSONExtract('[null]', 'Array(Nullable(Int8))'),
    JSONExtract('[[],[1],["x"]]', 'Array(Array(Int8))'), JSONExtract('{"a":1,"b":"x"}', 'Map(String, Int8)');
--> [1,0,0]	[]	[NULL]	[[],[1],[]]	{'a':1,'b':0}
SELECT JSONExtractKeysAndValues('{"a":1,"b":"x","c":null}', 'Int8'), JSONExtractKeysAndValues('{"a":1,"c":null}', 'Nullable(String)'),
    JSONExtractKeysAndValuesRaw('{"a": [1.0, "/"]}'), JSONExtractKeys('{"a":1,"a":2}'), JSONExtractKeys('[1]'),
    JSONExtractArrayRaw('[1.0, {"a" : null}]'), JSONExtractArrayRaw('{"a":1}');
--> [('a',1)]	[('a','1'),('c',NULL)]	[('a','[1,"/"]')]	['a','a']	[]	['1','{"a":null}']	[]
SELECT toTypeName(JSONType('1')), toTypeName(JSONExtractKeysAndValues('1', 'Int8')), toTypeName(JSONLength('1'));
--> Enum8(\'Null\' = 0, \'String\' = 34, \'Array\' = 91, \'Bool\' = 98, \'Double\' = 100, \'Int64\' = 105, \'UInt64\' = 117, \'Object\' = 123)	Array(Tuple(String, Int8))	UInt64
SELECT JSONExtractInt(1, 'a');
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT JSONExtractInt('[1]', 1.5);
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT JSONExtract('{}', 'Map(Int8, Int8)');
--! ILLEGAL_TYPE_OF_ARGUMENT
SELECT JSONExtract('{}', materialize('Int8'));
--! ILLEGAL_COLUMN

-- SQL/JSON paths.
WITH '{"a":{"b":[1,"x",null,{"c":1.50}]},"k k":true}' AS j
SELECT JSON_VALUE(j, '$.a.b[1]'), JSON_VALUE(j, '$.a'), JSON_VALUE(j, '$.a.b[2]'), JSON_VALUE(j, '$.a.b[*].c'), JSON_QUERY(j, '$.a.b[*]'),
    JSON_QUERY(j, '$."k k"'), JSON_QUERY(j, '$["k k"]'), JSON_QUERY(j, '$.z'), JSON_QUERY(j, '$.a.b[0 to 2, 3]'), JSON_QUERY('[ 1 ]', '$'),
    JSON_EXISTS(j, '$.a.b[2]'), JSON_EXISTS(j, '$.a[0]'), JSON_EXISTS('{', '$');
--> x		null	1.5	[1, "x", null, {"c":1.5}]	[true]	[true]		[1, "x", {"c":1.5}]	[[1]]	1	0	0
SELECT JSON_VALUE('{}', 'a');
--! BAD_ARGUMENTS

-- simpleJSON.
SELECT simpleJSONExtractInt(j, 'a'), simpleJSONExtractUInt(j, 'a'), simpleJSONExtractFloat(j, 'a'), simpleJSONExtractBool(j, 'a'),
    simpleJSONExtractString(j, 'a'), visitParamExtractRaw(j, 'a'), visitParamHas(j, 'a')
    FROM (SELECT arrayJoin(['{"a":-4e3}', '{"a": 1}', '{"a":"1.5x\\n"}', '{"a":true,"b":1}', '{"b":{"a":[1,{"c":"]"}]}}', '{"a" :1}',
    '{"a":"x', '{"a":12']) AS j);
--> -4	0	-4000	0		-4e3	1
--> 0	0	0	0		 1	1
--> 1	1	1.5	0	1.5x\n	"1.5x\\n"	1
--> 0	0	0	1		true	1
--> 0	0	0	0		[1,{"c":"]"}]	1
--> 0	0	0	0			0
--> 0	0	0	0			1
--> 12	12	12	0			1

SELECT toJSONString((1, 'a/"')), toJSONString(map(1, [NULL, 2.5])), toJSONString(toDate('2020-01-02')), toJSONString(nan),
    toJSONString((1, true)::Tuple(a Int8, b Bool)), toJSONString('\x01\xe2\x80\xa8');
--> [1,"a\\/\\""]	{"1":[null,2.5]}	"2020-01-02"	null	{"a":1,"b":true}	"\\u0001\\u2028"
