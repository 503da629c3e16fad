"""A table with a column of every type that can be stored, and rows that reach each type's ends."""

# A type, then its value in each row as SQL.
COLUMNS = {
    "id": ("UInt8", "1", "2", "255"),
    "u16": ("UInt16", "0", "1", "65535"),
    "u32": ("UInt32", "0", "1", "4294967295"),
    "u64": ("UInt64", "0", "1", "18446744073709551615"),
    "i8": ("Int8", "-128", "0", "127"),
    "i16": ("Int16", "-32768", "0", "32767"),
    "i32": ("Int32", "-2147483648", "0", "2147483647"),
    "i64": ("Int64", "-9223372036854775808", "0", "9223372036854775807"),
    "f32": ("Float32", "-1.5", "0", "1024.25"),
    "f64": ("Float64", "-1e300", "0.1", "5e-300"),
    "d32": ("Decimal(9, 2)", "'-9999999.99'", "0", "'1.5'"),
    "d64": ("Decimal(18, 4)", "'-1.0001'", "0", "'99999999999999.9999'"),
    "d128": ("Decimal(38, 10)", "'-1234567890123456789012345678.0123456789'", "0", "1"),
    "flag": ("Bool", "true", "false", "true"),
    "text": ("String", "''", r"'tab\t, \'quote\' and ü'", "repeat('long', 50)"),
    "fixed": ("FixedString(3)", "'abc'", "'xyz'", "'ü!'"),
    "day": ("Date", "'1970-01-01'", "'2024-02-29'", "'2149-06-06'"),
    "day32": ("Date32", "'1900-01-01'", "'1970-01-01'", "'2299-12-31'"),
    "time": ("DateTime", "'1970-01-01 00:00:00'", "'2024-03-04 05:06:07'", "'2106-02-07 06:28:15'"),
    "zoned": ("DateTime('Asia/Tokyo')", "'1970-01-01 09:00:00'", "'2024-03-04 05:06:07'", "'2100-01-01 00:00:00'"),
    "precise": ("DateTime64(3, 'UTC')", "'1950-01-01 00:00:00.000'", "'2024-03-04 05:06:07.089'",
                "'2200-01-01 00:00:00.5'"),
    "e8": ("Enum8('low' = -1, 'high' = 5)", "'low'", "'high'", "'low'"),
    "e16": ("Enum16('a' = 1000, 'b' = 2000)", "'b'", "'a'", "'b'"),
    "uuid": ("UUID", "'00112233-4455-6677-8899-aabbccddeeff'", "'00000000-0000-0000-0000-000000000000'",
             "'ffffffff-0000-4000-8000-000000000001'"),
    "ip4": ("IPv4", "'1.2.3.4'", "'0.0.0.0'", "'255.255.255.254'"),
    "ip6": ("IPv6", "'2001:db8::1'", "'::'", "'fe80::1:2:3:4'"),
    "maybe": ("Nullable(Int32)", "NULL", "0", "-7"),
    "maybe_text": ("Nullable(String)", "''", "NULL", "'x'"),
    "coded": ("LowCardinality(String)", "'x'", "''", "'x'"),
    "coded_maybe": ("LowCardinality(Nullable(String))", "'y'", "NULL", "''"),
    "list": ("Array(Nullable(UInt16))", "[1, NULL]", "[]", "[3]"),
    "lists": ("Array(Array(LowCardinality(String)))", "[['a', 'b'], []]", "[]", "[['a']]"),
    "pair": ("Tuple(Int8, String)", "(1, 'a')", "(0, '')", "(-1, 'b')"),
    "named": ("Tuple(n UInt8, tags Array(String))", "(1, ['a'])", "(0, [])", "(2, ['b', 'c'])"),
    "map": ("Map(LowCardinality(String), Array(UInt8))", "map('k', [1, 2])", "map()", "map('a', [], 'b', [3])"),
    "simple": ("SimpleAggregateFunction(sum, UInt64)", "0", "1", "2"),
    "json": ("JSON", """'{"a":1,"b":{"c":[1.5,null]}}'""", "'{}'", """'{"a":true,"d":["x"]}'"""),
}
ROWS = range(1, 4)


def create(table: str) -> str:
    columns = ", ".join(f"{name} {column[0]}" for name, column in COLUMNS.items())
    return f"CREATE TABLE {table} ({columns}) ENGINE = MergeTree ORDER BY id"


def fill(table: str) -> str:
    rows = ", ".join("(" + ", ".join(column[row] for column in COLUMNS.values()) + ")" for row in ROWS)
    return f"INSERT INTO {table} VALUES {rows}"
