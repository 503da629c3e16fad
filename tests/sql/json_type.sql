-- The JSON type: its normal form, and paths into it.
SELECT '{"b":1, "a":{"y":null,"x":{}}, "a.b":2.0, "c":[1,2.5], "d":[1,"a"], "e":[null,1], "f":[], "g":[{"z":1,"a":null,"b.c":2}]}'::JSON;
--> {"a":{"b":2},"b":1,"c":[1,2.5],"d":[1,"a"],"e":[null,1],"f":[],"g":[{"b":{"c":2},"z":1}]}
SELECT '{"h":"a/b\\u00e9","i":1e3,"j":1.50,"k":-0,"m":18446744073709551615,"n":1e30}'::JSON;
--> {"h":"a\\/bé","i":1000,"j":1.5,"k":0,"m":18446744073709551615,"n":1e30}
SELECT '{"a":1,"a.b":2,"a-":3,"a0":4,"a-b":{"c":1},"":1}'::JSON, 'null'::JSON, ' { } '::JSON;
--> {"":1,"a":1,"a-":3,"a-b":{"c":1},"a":{"b":2},"a0":4}	{}	{}
SELECT '{"a":1,"a":2}'::JSON;
--! INCORRECT_DATA
SELECT '{"a":{"b":1},"a.b":2}'::JSON;
--! INCORRECT_DATA
SELECT '{"a":184467440737095516150}'::JSON;
--! INCORRECT_DATA
SELECT '[1]'::JSON;
--! INCORRECT_DATA
SELECT '{"a":'::JSON;
--! INCORRECT_DATA
-- Strings stay as they were written, even if they look like times.
--@ own
SELECT '{"at":"2020-01-02T10:00:00Z","mixed":[true,1]}'::JSON;
--> {"at":"2020-01-02T10:00:00Z","mixed":[true,1]}

CREATE TABLE people (id UInt8, j JSON) ENGINE = MergeTree ORDER BY id;
INSERT INTO people VALUES (1, '{"age":30,"name":"A\\tb","home":{"city":"Oslo","lat":59.9},"tags":["x","y"],"vip":true}'),
    (2, '{"age":9,"home":{"city":"Rome"},"tags":[],"vip":false}'), (3, '{}');
SELECT j.age, j.name, j.home, j.home.city, j.home.lat, j.vip, j.nothing.here FROM people ORDER BY id;
--> 30	A\tb	\N	Oslo	59.9	true	\N
--> 9	\N	\N	Rome	\N	false	\N
--> \N	\N	\N	\N	\N	\N	\N
SELECT id FROM people WHERE j.home.city = 'Oslo';
--> 1
SELECT id FROM people WHERE j.age IS NULL;
--> 3
SELECT sum(toInt64(j.age)), sum(j.home.lat::Nullable(Float64)) FROM people;
--> 39	59.9
SELECT j.age > 10, j.vip = true, j.age * 2, j.age + j.home.lat, 1 - j.age FROM people ORDER BY id;
--> 1	1	60	89.9	-29
--> 0	0	18	\N	-8
--> \N	\N	\N	\N	\N
SELECT j.age::UInt8, j.home.lat::Int64, j.name::String, toString(j.age), toFloat64(j.age), j.vip::Bool, j.tags::Array(String) FROM people ORDER BY id;
--> 30	59	A\tb	30	30	true	['x','y']
--> 9	0		9	9	false	[]
--> 0	0			0	false	[]
SELECT sum(j.age) FROM people;
--! ILLEGAL_TYPE_OF_ARGUMENT
--@ own
SELECT getSubcolumn(j, 'home.lat', 'Int64'), getSubcolumn(j, 'vip', 'UInt8'), getSubcolumn(j, 'tags', 'Array(String)') FROM people ORDER BY id;
--> 59	1	['x','y']
--> 0	0	[]
--> 0	0	[]
