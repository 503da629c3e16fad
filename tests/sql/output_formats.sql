-- Every kind of value in every output format for programs.
CREATE TABLE t (u UInt64, i Int64, f Float64, s String, z Nullable(Int8), d Date, at DateTime('Asia/Kolkata'), a Array(String),
    p Tuple(x Int8, y String), m Map(UInt8, String), b Bool, c Decimal(9, 2), e Enum8('it\'s' = 1), j JSON, l LowCardinality(Nullable(String)))
    ENGINE = MergeTree ORDER BY u;
INSERT INTO t VALUES (1, -1, -1.5, 'a\t"\'/\\é', NULL, '2020-01-02', '2020-01-02 03:04:05', ['x"', '\n'], (1, 'y'), {1:'v'}, true, 1.5, 'it\'s', '{"a":{"b":"q"}}', 'k'),
    (18446744073709551615, 0, nan, '', 7, '1970-01-01', '2100-01-01 00:00:00', [], (0, ''), {}, false, 0, 'it\'s', '{}', NULL);
SELECT * FROM t ORDER BY u FORMAT TSVWithNamesAndTypes;
--> u	i	f	s	z	d	at	a	p	m	b	c	e	j	l
--> UInt64	Int64	Float64	String	Nullable(Int8)	Date	DateTime(\'Asia/Kolkata\')	Array(String)	Tuple(x Int8, y String)	Map(UInt8, String)	Bool	Decimal(9, 2)	Enum8(\'it\\\'s\' = 1)	JSON	LowCardinality(Nullable(String))
--> 1	-1	-1.5	a\t"\'/\\é	\N	2020-01-02	2020-01-02 03:04:05	['x"','\n']	(1,'y')	{1:'v'}	true	1.5	it\'s	{"a":{"b":"q"}}	k
--> 18446744073709551615	0	nan		7	1970-01-01	2100-01-01 00:00:00	[]	(0,'')	{}	false	0	it\'s	{}	\N
SELECT * FROM t ORDER BY u FORMAT TabSeparatedRawWithNames;
--> u	i	f	s	z	d	at	a	p	m	b	c	e	j	l
--> 1	-1	-1.5	a	"'/\é	\N	2020-01-02	2020-01-02 03:04:05	['x"','\n']	(1,'y')	{1:'v'}	true	1.5	it's	{"a":{"b":"q"}}	k
--> 18446744073709551615	0	nan		7	1970-01-01	2100-01-01 00:00:00	[]	(0,'')	{}	false	0	it's	{}	\N
SELECT * FROM t ORDER BY u FORMAT CSVWithNamesAndTypes;
--> "u","i","f","s","z","d","at","a","p.x","p.y","m","b","c","e","j","l"
--> "UInt64","Int64","Float64","String","Nullable(Int8)","Date","DateTime('Asia/Kolkata')","Array(String)","Int8","String","Map(UInt8, String)","Bool","Decimal(9, 2)","Enum8('it\'s' = 1)","JSON","LowCardinality(Nullable(String))"
--> 1,-1,-1.5,"a	""'/\é",\N,"2020-01-02","2020-01-02 03:04:05","['x""','\n']",1,"y","{1:'v'}",true,1.5,"it's","{""a"":{""b"":""q""}}","k"
--> 18446744073709551615,0,nan,"",7,"1970-01-01","2100-01-01 00:00:00","[]",0,"","{}",false,0,"it's","{}",\N
SELECT u, s, p FROM t ORDER BY u SETTINGS format_csv_delimiter = '|' FORMAT CSV;
--> 1|"a	""'/\é"|1|"y"
--> 18446744073709551615|""|0|""
SELECT * FROM t ORDER BY u FORMAT JSONEachRow;
--> {"u":1,"i":-1,"f":-1.5,"s":"a\t\"'\/\\é","z":null,"d":"2020-01-02","at":"2020-01-02 03:04:05","a":["x\"","\n"],"p":{"x":1,"y":"y"},"m":{"1":"v"},"b":true,"c":1.5,"e":"it's","j":{"a":{"b":"q"}},"l":"k"}
--> {"u":18446744073709551615,"i":0,"f":null,"s":"","z":7,"d":"1970-01-01","at":"2100-01-01 00:00:00","a":[],"p":{"x":0,"y":""},"m":{},"b":false,"c":0,"e":"it's","j":{},"l":null}
SELECT u, i, [u] AS w FROM t ORDER BY u SETTINGS output_format_json_quote_64bit_integers = 1 FORMAT JSONEachRow;
--> {"u":"1","i":"-1","w":["1"]}
--> {"u":"18446744073709551615","i":"0","w":["18446744073709551615"]}
SELECT * FROM t ORDER BY u FORMAT JSONCompactEachRowWithNamesAndTypes;
--> ["u", "i", "f", "s", "z", "d", "at", "a", "p", "m", "b", "c", "e", "j", "l"]
--> ["UInt64", "Int64", "Float64", "String", "Nullable(Int8)", "Date", "DateTime('Asia\/Kolkata')", "Array(String)", "Tuple(x Int8, y String)", "Map(UInt8, String)", "Bool", "Decimal(9, 2)", "Enum8('it\\'s' = 1)", "JSON", "LowCardinality(Nullable(String))"]
--> [1, -1, -1.5, "a\t\"'\/\\é", null, "2020-01-02", "2020-01-02 03:04:05", ["x\"","\n"], {"x":1,"y":"y"}, {"1":"v"}, true, 1.5, "it's", {"a":{"b":"q"}}, "k"]
--> [18446744073709551615, 0, null, "", 7, "1970-01-01", "2100-01-01 00:00:00", [], {"x":0,"y":""}, {}, false, 0, "it's", {}, null]
SELECT * EXCEPT (s, a) FROM t ORDER BY u FORMAT Vertical;
--> Row 1:
--> ──────
--> u:  1
--> i:  -1
--> f:  -1.5
--> z:  ᴺᵁᴸᴸ
--> d:  2020-01-02
--> at: 2020-01-02 03:04:05
--> p:  (1,'y')
--> m:  {1:'v'}
--> b:  true
--> c:  1.5
--> e:  it's
--> j:  {
-->     "a": {
-->         "b": "q"
-->     }
--> }
--> l:  k
-->
--> Row 2:
--> ──────
--> u:  18446744073709551615
--> i:  0
--> f:  nan
--> z:  7
--> d:  1970-01-01
--> at: 2100-01-01 00:00:00
--> p:  (0,'')
--> m:  {}
--> b:  false
--> c:  0
--> e:  it's
--> j:  {
-->
--> }
--> l:  ᴺᵁᴸᴸ
SELECT u, f, z, d, b, e, '世界' AS a_long_heading FROM t ORDER BY u FORMAT PrettyCompact;
-->    ┌────────────────────u─┬────f─┬────z─┬──────────d─┬─b─────┬─e────┬─a_long_heading─┐
--> 1. │                    1 │ -1.5 │ ᴺᵁᴸᴸ │ 2020-01-02 │ true  │ it's │ 世界           │
--> 2. │ 18446744073709551615 │  nan │    7 │ 1970-01-01 │ false │ it's │ 世界           │
-->    └──────────────────────┴──────┴──────┴────────────┴───────┴──────┴────────────────┘
SELECT number AS n, 'a\nbb' AS s FROM numbers(2) FORMAT Pretty;
-->    ┏━━━┳━━━━┓
-->    ┃ n ┃ s  ┃
-->    ┡━━━╇━━━━┩
--> 1. │ 0 │ a ↴│
-->    │   │↳bb │
-->    ├───┼────┤
--> 2. │ 1 │ a ↴│
-->    │   │↳bb │
-->    └───┴────┘
SELECT * FROM t FORMAT Null;
SELECT u FROM t WHERE 0 FORMAT CSVWithNames;
--> "u"
SELECT arrayJoin([0., -0., 0.1, 0.1 + 0.2, 1e-6, 1e-7, -123456.789, 999999999.999999, 1e9 + 0.5, 1e21, inf, -inf]) AS x FORMAT CSV;
--> 0
--> -0
--> 0.1
--> 0.30000000000000004
--> 0.000001
--> 1e-7
--> -123456.789
--> 999999999.999999
--> 1000000000.5
--> 1e21
--> inf
--> -inf
SELECT 1 FORMAT Unheard;
--! UNKNOWN_FORMAT
