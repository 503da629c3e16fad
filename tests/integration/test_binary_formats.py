"""Native and RowBinary, against the bytes that ClickHouse writes and reads."""
import os
import random
import struct
import time
from pathlib import Path
from typing import Iterator
from urllib.parse import urlencode

import pytest

from tests.integration import every_type
from tests.integration.harness import Daemon, Topic, copy_numbers, wait_for_numbers
from tests.support.clickhouse import ClickHouse

FORMATS = ["Native", "RowBinary", "RowBinaryWithNames", "RowBinaryWithNamesAndTypes"]
JSON_AS_TEXT = "SETTINGS output_format_native_write_json_as_string = 1, output_format_binary_write_json_as_string = 1"


@pytest.fixture(scope="module")
def clickhouse(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ClickHouse]:
    os.environ["TZ"] = "UTC"
    time.tzset()
    with ClickHouse(tmp_path_factory.mktemp("clickhouse")) as reference:
        reference.query(every_type.create("t"))
        reference.query(every_type.fill("t"))
        yield reference


def post(daemon: Daemon, query: str, body: bytes = b"") -> tuple[int, bytes]:
    connection = daemon.connect()
    connection.request("POST", "/?" + urlencode({"query": query, "input_format_binary_read_json_as_string": 1}), body)
    with connection.getresponse() as response:
        return response.status, response.read()


def test_results_are_clickhouses_bytes(daemon: Daemon, clickhouse: ClickHouse) -> None:
    daemon.sql(every_type.create("t"))
    daemon.sql(every_type.fill("t"))
    queries = [f"SELECT {name} FROM t ORDER BY id {JSON_AS_TEXT}" for name in every_type.COLUMNS] + [
        f"SELECT * FROM t ORDER BY id {JSON_AS_TEXT}",
        "SELECT id FROM t WHERE id = 0",
        "SELECT tuple() AS a, [] AS b, NULL AS c, [NULL] AS d, INTERVAL 2 DAY AS e, toLowCardinality('x') AS f",
        "SELECT []::Array(LowCardinality(String)) AS a, [toDateTime(1, 'UTC')] AS b",
        "SELECT toLowCardinality(toString(number % 300)) AS n FROM numbers(1000)",
        """SELECT '{"a":[1,"x",[2],{"b":true},null]}'::JSON AS j""",
        """SELECT '{"a":{"b":18446744073709551615}}'::JSON AS j""",
    ]
    for query in queries:
        for name in FORMATS:
            assert post(daemon, f"{query} FORMAT {name}") == (200, clickhouse.query(query, name)), (query, name)
    for query, name in [("SELECT json FROM t ORDER BY id", "Native"), ("SELECT text AS `a=b`, maybe FROM t", "TSKV")]:
        assert post(daemon, f"{query} FORMAT {name}") == (200, clickhouse.query(query, name))


def test_clickhouse_reads_json_with_more_paths_than_columns(daemon: Daemon, clickhouse: ClickHouse,
                                                            directory: Path) -> None:
    query = """SELECT concat('{"a":[{"b":[[1]]}],"k', toString(number), '":', toString(number), '}')::JSON AS j
               FROM numbers(1500)"""
    for name in ("Native", "RowBinaryWithNamesAndTypes"):
        (directory / name).write_bytes(post(daemon, f"{query} FORMAT {name}")[1])
        assert clickhouse.query(f"SELECT j FROM file('{directory / name}', {name})") == clickhouse.query(query)


@pytest.mark.parametrize("name", FORMATS)
def test_clickhouses_bytes_are_read_and_damage_is_survived(daemon: Daemon, clickhouse: ClickHouse, name: str) -> None:
    daemon.sql(every_type.create("t"))
    data = clickhouse.query(f"SELECT * FROM t {JSON_AS_TEXT}", name)
    assert post(daemon, f"INSERT INTO t FORMAT {name}", data) == (200, b"")
    assert daemon.sql("SELECT * FROM t").encode() == clickhouse.query("SELECT * FROM t")
    assert b"CANNOT_READ_ALL_DATA" in post(daemon, f"INSERT INTO t FORMAT {name}", data[:-1])[1]

    daemon.sql("CREATE TABLE damaged AS t ENGINE = Memory")
    chance = random.Random(name)
    for _ in range(200):
        damaged = bytearray(data)
        damaged[chance.randrange(len(data))] = chance.choice([0, 1, 2, 0x7f, 0x80, 0xff])
        status, answer = post(daemon, f"INSERT INTO damaged FORMAT {name}", bytes(damaged))
        assert status == 200 or answer.startswith(b"Code: ")
    assert daemon.sql("SELECT * FROM damaged")


@pytest.mark.parametrize("name", ["Native", "RowBinaryWithNamesAndTypes"])
def test_large_input_is_cut_between_rows(daemon: Daemon, clickhouse: ClickHouse, name: str) -> None:
    rows = "SELECT toString(number) AS s, 1 AS unknown, range(number % 5) AS a FROM numbers(400000)"
    daemon.sql("CREATE TABLE t (a Array(UInt8), s String, d UInt8 DEFAULT 7) ENGINE = Memory")
    assert post(daemon, f"INSERT INTO t FORMAT {name}", clickhouse.query(rows, name)) == (200, b"")
    digest = "SELECT count(), sum(cityHash64(s, a)), sum({}) FROM {}"
    assert daemon.sql(digest.format("d", "t")).encode() == clickhouse.query(digest.format(7, f"({rows})"))


def test_defaults_and_conversions(daemon: Daemon, clickhouse: ClickHouse) -> None:
    daemon.sql("CREATE TABLE t (n UInt8 DEFAULT 42, s Nullable(String) DEFAULT 'none') ENGINE = Memory")
    assert post(daemon, "INSERT INTO t FORMAT RowBinaryWithDefaults", b"\1\0\1" b"\0\5\1" b"\0\6\0\0\1x")[0] == 200
    wider = "SELECT nullIf(number, 1) AS n, toLowCardinality('y') AS s FROM numbers(2)"
    assert post(daemon, "INSERT INTO t FORMAT Native", clickhouse.query(wider, "Native"))[0] == 200
    assert daemon.sql("SELECT * FROM t") == "42\t\\N\n5\tnone\n6\tx\n0\ty\n42\ty\n"


@pytest.mark.parametrize("column, name, data, message", [
    ("Enum8('a' = 1)", "RowBinary", b"\1\2", "row 2: column 'c': the number 2 stands for no value of Enum8"),
    ("Date32", "RowBinary", struct.pack("<i", 10**6), "the number 1000000 stands for no value of Date32"),
    ("Nullable(UInt8)", "RowBinary", b"\7", "expected a flag of 0 or 1, but found 7"),
    ("Array(UInt8)", "RowBinary", b"\xff" * 9 + b"\1", "the data ends in the middle of a value"),
    ("UInt8", "RowBinaryWithNamesAndTypes", b"\1\1c\6String", "gives column 'c' the type String, but it is UInt8"),
    ("UInt8", "Native", b"\1\1\1c\6UInt16\0\1", "column 'c'"),
    ("UInt8", "Native", b"\1\1\1d\5UInt8\0", "it has none of the table's columns"),
    ("AggregateFunction(sum, UInt8)", "RowBinary", b"\0" * 8, "cannot be read from input"),
])
def test_bad_bytes_are_named(daemon: Daemon, column: str, name: str, data: bytes, message: str) -> None:
    daemon.sql(f"CREATE TABLE t (c {column}) ENGINE = Memory")
    assert message in post(daemon, f"INSERT INTO t FORMAT {name}", data)[1].decode()
    assert daemon.sql("SELECT count() FROM t") == "0\n"


@pytest.mark.parametrize("name", ["Native", "RowBinary", "RowBinaryWithNamesAndTypes"])
def test_kafka_messages(daemon: Daemon, clickhouse: ClickHouse, topic: Topic, name: str) -> None:
    first, cut, last = (clickhouse.query(f"SELECT toInt64(number) AS n FROM numbers({rows})", name)
                        for rows in ("3", "99, 1", "3, 2"))
    topic.create()
    producer = topic.producer()
    for message in (first, cut[:-1], last):
        producer.produce(topic.name, message)
    producer.flush()
    copy_numbers(daemon, topic.engine().replace("JSONEachRow", name))
    wait_for_numbers(daemon, range(5))
    assert daemon.sql("SELECT kafka_offset FROM system.dead_letter_queue WHERE error LIKE '%the middle%'") == "1\n"
