"""The table that every case reads: a column of each type, with edge values and NULLs."""
import random
from typing import NamedTuple, Sequence

ROW_COUNT = 24
NULL_SHARE = 0.25


class Column(NamedTuple):
    name: str
    type: str
    sort: str  # Where expressions may use it; see grammar.py.
    values: Sequence[object]  # As SQL.


def quoted(*texts: str) -> list[str]:
    return ["'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'" for text in texts]


def integers(bits: int, signed: bool) -> list[int]:
    top = 2 ** (bits - signed) - 1
    positive = [0, 1, 2, 3, 7, 10, 100, top // 3, top - 1, top]
    return positive + ([-1, -2, -7, -100, -top] if signed else [])


WORDS = quoted("", "a", "ab", "abc", "Hello, World", "a,b,,c", "  padded ", "42", "-7", "3.50", "1e3", "tab\there",
               "it's", "100%", "a_b", "AbAbA", "2024-02-29", "x=1&y=2")
UNICODE = quoted("", "São Paulo", "登录", "Ünïcödé", "plain", "ПрИвет мир", "a😀b")
FLOATS = [0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 0.125, 3.75, 100, -1234.5625, 65536.25]
DAYS = ["1999-12-31", "2000-01-01", "2000-02-29", "2020-12-31", "2021-01-03", "2023-01-31", "2024-02-29", "2024-03-10",
        "2024-03-31", "2024-11-03", "2024-12-30", "2038-01-19"]
TIMES = [f"{day} {clock}" for day in DAYS for clock in ("00:00:00", "06:59:59", "12:30:45", "23:59:59")]
URLS = quoted("", "https://www.example.com/a/b.html?x=1&y=two#top", "http://user:pw@shop.example.co.uk:8080/",
              "example.org/path", "//cdn.example.net/a%20b?q=a+b&q=2", "/only/path?k", "ftp://10.0.0.1/f.txt", "no url",
              "https://example.com?x=&z=3", "https://a.b.example.com.br#frag?x=1")
DOCUMENTS = quoted("{}", "", "[1,2,3]", '{"a":1,"b":"two","c":[1,2,3],"d":{"a":-5,"b":null}}', '{"a":"12","b":true}',
                   '{"a":1.5,"c":["x","y"],"d":{}}', '{"b":"q\\"\\u00e9","a":null,"c":[]}',
                   '{"a":300,"c":[[1],{"a":2}]}', "not json")

COLUMNS = [
    *(Column(f"u{bits}", f"UInt{bits}", "int", integers(bits, False)) for bits in (8, 16, 32)),
    *(Column(f"i{bits}", f"Int{bits}", "int", integers(bits, True)) for bits in (8, 16, 32, 64)),
    Column("u64", "UInt64", "wide", integers(64, False)),
    Column("ni", "Nullable(Int32)", "int", integers(32, True)),
    Column("k", "UInt8", "count", range(5)),
    Column("nk", "Nullable(UInt8)", "small", range(4)),
    Column("sk", "Int8", "small", range(-4, 5)),
    Column("f32", "Float32", "float", FLOATS),
    Column("f64", "Float64", "float", FLOATS),
    Column("nf", "Nullable(Float64)", "float", FLOATS),
    Column("odd", "Float64", "odd_float", ["nan", "inf", "-inf", 0, 0.1, 1e100, -1e-7, 123456789.125]),
    Column("d32", "Decimal(9, 2)", "decimal", [0, 1, -1, 0.05, 2.5, -2.55, 99.99, 123.45]),
    Column("d64", "Decimal(18, 4)", "decimal", [0, 1, -0.0001, 0.5, 3.1416, -250.125]),
    Column("nd", "Nullable(Decimal(38, 6))", "decimal", [0, 2, -1.5, 0.000001, 1234.567891]),
    Column("flag", "Bool", "bool", ["true", "false"]),
    Column("s", "String", "full_text", WORDS),
    Column("ns", "Nullable(String)", "text", WORDS),
    Column("ls", "LowCardinality(String)", "full_text", WORDS[:6]),
    Column("lns", "LowCardinality(Nullable(String))", "text", WORDS[:6]),
    Column("utf", "String", "unicode", UNICODE),
    Column("fs", "FixedString(3)", "fixed", quoted("abc", "ab", "", "xyz")),
    Column("e", "Enum8('low' = -1, 'mid' = 2, 'high' = 5)", "enum", quoted("low", "mid", "high")),
    Column("url", "String", "url", URLS),
    Column("doc", "String", "json", DOCUMENTS),
    Column("d", "Date", "date", quoted(*DAYS)),
    Column("nday", "Nullable(Date)", "date", quoted(*DAYS)),
    Column("dw", "Date32", "date", quoted(*DAYS)),
    Column("t", "DateTime", "time", quoted(*TIMES)),
    Column("nt", "Nullable(DateTime)", "time", quoted(*TIMES)),
    Column("tny", "DateTime('America/New_York')", "time", quoted(*TIMES)),
    Column("t3", "DateTime64(3)", "fine_time", quoted(*(time + ".250" for time in TIMES))),
    Column("t6", "DateTime64(6, 'Asia/Kolkata')", "fine_time", quoted(*(time + ".999001" for time in TIMES))),
    Column("uid", "UUID", "uuid", quoted(*(f"{n:08x}-1111-4222-8333-{9 - n:012x}" for n in range(5)))),
    Column("ip4", "IPv4", "ipv4", quoted("0.0.0.0", "10.0.0.1", "192.168.1.255", "255.255.255.255")),
    Column("ip6", "IPv6", "ipv6", quoted("::", "::1", "2001:db8::ff00:42:8329", "::ffff:10.0.0.1")),
    Column("ai", "Array(Int32)", "ints", ["[]", "[0]", "[1,2,3]", "[3,-1,3,0,7]", "[5,5]", "[100,2,-40,2]"]),
    Column("au", "Array(UInt8)", "ints", ["[]", "[1]", "[0,1,0]", "[255,2,2]"]),
    Column("an", "Array(Nullable(Int16))", "holey_ints", ["[]", "[NULL]", "[1,NULL,3]", "[2,2,NULL,NULL,-1]", "[4]"]),
    Column("at", "Array(String)", "texts", ["[]", "['']", "['a','b']", "['b','a','b','abc']", "['42']"]),
    Column("m", "Map(String, Int32)", "map", ["map()", "map('a',1)", "map('b',-2,'a',7)", "map('',0,'abc',3)"]),
    Column("pair", "Tuple(n Int32, w String)", "pair", ["(0,'')", "(1,'a')", "(1,'b')", "(-3,'abc')"]),
]


def setup_statements(rng: random.Random) -> list[str]:
    """Fill the table `facts`, in two parts."""
    def value(column: Column) -> str:
        is_null = "Nullable" in column.type and column.sort != "holey_ints" and rng.random() < NULL_SHARE
        return "NULL" if is_null else str(rng.choice(column.values))

    rows = [f"({row}, {', '.join(map(value, COLUMNS))})" for row in range(ROW_COUNT)]
    columns = ", ".join(f"{column.name} {column.type}" for column in COLUMNS)
    return [f"CREATE OR REPLACE TABLE facts (id UInt32, {columns}) ENGINE = MergeTree ORDER BY id",
            *(f"INSERT INTO facts VALUES {', '.join(half)}" for half in (rows[:ROW_COUNT // 2], rows[ROW_COUNT // 2:]))]
