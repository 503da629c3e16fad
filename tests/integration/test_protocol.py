"""ClickHouse's HTTP protocol beyond plain statements: compression, ids, summaries, limits and KILL QUERY."""
import gzip
import http.client
import json
import select
import zlib
from pathlib import Path
from typing import Mapping, Optional
from urllib.parse import urlencode

import pytest

from tests.integration.harness import Daemon, wait_for
from tests.support.clickhouse import ClickHouse

ENDLESS = "SELECT sum(cityHash64(number)) FROM numbers(1000000000000000) SETTINGS max_threads = 1"


def send(daemon: Daemon, body: bytes, headers: Optional[Mapping[str, str]] = None,
         **parameters: object) -> http.client.HTTPConnection:
    connection = daemon.connect()
    connection.request("POST", "/?" + urlencode(parameters), body, dict(headers or {}))
    return connection


def ask(daemon: Daemon, body: bytes, headers: Optional[Mapping[str, str]] = None,
        **parameters: object) -> http.client.HTTPResponse:
    return send(daemon, body, headers, **parameters).getresponse()


def lines(count: int) -> bytes:
    return b"".join(b"%d\n" % n for n in range(count))


def test_headers_identify_and_summarise(daemon: Daemon) -> None:
    daemon.sql("CREATE TABLE t (n UInt8) ENGINE = Memory")
    inserts = (b"INSERT INTO t VALUES (1), (2)", b"INSERT INTO t FORMAT CSV\n1\n2\n",
               b"INSERT INTO t SELECT 1 FROM t LIMIT 2")
    for insert in inserts:
        summary = json.loads(ask(daemon, insert, role="any").headers["X-ClickHouse-Summary"])
        assert summary["written_rows"] == "2" and int(summary["written_bytes"]) and "total_rows_to_read" in summary
    headers = ask(daemon, b"SELECT n FROM t FORMAT CSV", query_id="mine", session_timezone="Asia/Tokyo").headers
    for name, value in (("Query-Id", "mine"), ("Format", "CSV"), ("Timezone", "Asia/Tokyo")):
        assert headers[f"X-ClickHouse-{name}"] == value
    summary = json.loads(headers["X-ClickHouse-Summary"])
    assert (summary["read_rows"], summary["result_rows"], summary["result_bytes"]) == ("6", "6", "12")
    assert daemon.sql("SELECT user, result_rows FROM system.query_log WHERE query_id = 'mine'") == "default\t6\n"
    assert len(ask(daemon, b"SELECT nothing").headers["X-ClickHouse-Query-Id"]) == 36


def test_a_requests_settings_do_not_stay_in_its_session(daemon: Daemon) -> None:
    assert b"SESSION_NOT_FOUND" in ask(daemon, b"SELECT 1", session_id="s", session_check=1).read()
    assert ask(daemon, b"SET offset = 1", session_id="s", limit=1).status == 200
    assert ask(daemon, b"SELECT * FROM numbers(3)", session_id="s", session_check=1).read() == b"1\n2\n"


def test_a_session_keeps_only_small_parameters_from_set(daemon: Daemon) -> None:
    assert ask(daemon, b"SELECT {x:UInt8}", session_id="s", param_x=1).read() == b"1\n"
    assert ask(daemon, b"SELECT {x:UInt8}", session_id="s").status != 200
    assert ask(daemon, b"SET param_x = '%s'" % (b"x" * 40_000), session_id="s").status == 200
    assert b"64 KiB" in ask(daemon, b"SET param_y = '%s'" % (b"y" * 40_000), session_id="s").read()
    assert ask(daemon, b"SELECT length({x:String})", session_id="s").read() == b"40000\n"


def test_an_idle_session_ends(daemon: Daemon) -> None:
    ask(daemon, b"SELECT 1", session_id="s", session_timeout=1)
    used_at = daemon.status()["uptime_seconds"]  # Asking for the session itself would renew it.
    wait_for(lambda: daemon.status()["uptime_seconds"] >= used_at + 2)
    assert b"SESSION_NOT_FOUND" in ask(daemon, b"SELECT 1", session_id="s", session_check=1).read()


@pytest.mark.parametrize("rows", [1000, 400_000])
def test_gzip_and_deflate_go_both_ways(daemon: Daemon, rows: int) -> None:
    daemon.sql("CREATE TABLE t (n UInt32) ENGINE = Memory")
    head = b"INSERT INTO t FORMAT TSV\n"
    assert ask(daemon, gzip.compress(head) + gzip.compress(lines(rows), 1), {"Content-Encoding": "gzip"}).status == 200
    assert ask(daemon, zlib.compress(head + lines(rows), 1), {"Content-Encoding": "deflate"}).status == 200
    assert daemon.sql("SELECT count(), uniqExact(n) FROM t") == f"{2 * rows}\t{rows}\n"
    query = b"SELECT number FROM numbers(%d)" % rows
    assert gzip.decompress(ask(daemon, query, {"Accept-Encoding": "br, zstd;q=0, gzip"}).read()) == lines(rows)
    assert zlib.decompress(ask(daemon, query, {"Accept-Encoding": "deflate"}).read()) == lines(rows)
    assert ask(daemon, query, {"Accept-Encoding": "gzip"}, enable_http_compression=0).read() == lines(rows)


def test_bad_compressed_bodies_insert_nothing(daemon: Daemon) -> None:
    daemon.sql("CREATE TABLE t (n UInt32) ENGINE = Memory")
    query = "INSERT INTO t FORMAT TSV"
    for encoding, body, message in [("gzip", gzip.compress(lines(9))[:-4], b"ends in the middle of its gzip stream"),
                                    ("gzip", lines(9), b"not valid gzip"), ("zstd", lines(9), b"not valid zstd"),
                                    ("lz4", lines(9), b"not valid lz4"), ("br", lines(9), b"'br' is not supported")]:
        assert message in ask(daemon, body, {"Content-Encoding": encoding}, query=query).read()
    block = ask(daemon, b"SELECT 1", compress=1).read()
    for body, message in [(block[:-1] + b"2", b"CHECKSUM_DOESNT_MATCH"), (block[:-1], b"ends in the middle"),
                          (lines(99), b"unknown method")]:
        assert message in ask(daemon, body, query=query, decompress=1).read()
    assert daemon.sql("SELECT count() FROM t") == "0\n"


def test_blocks_are_those_of_clickhouses_own_files(daemon: Daemon, directory: Path) -> None:
    """A column's file is such blocks. The sizes take each of the ways through the checksum."""
    block = ask(daemon, b"SELECT 1", compress=1).read()
    assert block.hex() == "de79cf087fb635049db816df195b016b820c0000000200000020310a"
    sizes = [*range(1, 40, 3), 127, 134, 135, 136, 200, 263, 300, 5000]
    with ClickHouse(directory / "clickhouse") as clickhouse:
        clickhouse.query("SET allow_suspicious_fixed_string_types = 1")
        columns = ", ".join([*(f"none{size} FixedString({size}) CODEC(NONE)" for size in sizes),
                             "lz4 FixedString(999) CODEC(LZ4)", "zstd FixedString(999) CODEC(ZSTD)"])
        clickhouse.query(f"CREATE TABLE t ({columns}) ENGINE = MergeTree ORDER BY () "
                         "SETTINGS min_bytes_for_wide_part = 0")
        texts = {f"none{size}": (b"0123456789abc" * size)[:size] for size in sizes}
        texts["lz4"] = texts["zstd"] = b"xyz" * 333
        clickhouse.query(b"INSERT INTO t VALUES ('" + b"', '".join(texts.values()) + b"')")
        part = Path(clickhouse.query("SELECT path FROM system.parts WHERE table = 't'").decode().strip())
        files = {name: (part / f"{name}.bin").read_bytes() for name in texts}
    for name, text in texts.items():
        daemon.sql("CREATE OR REPLACE TABLE t (s String) ENGINE = Memory")
        assert ask(daemon, files[name] * 2, query="INSERT INTO t FORMAT TSV", decompress=1).read() == b""
        assert daemon.sql("SELECT s FROM t").encode() == text * 2 + b"\n"

    blocks = ask(daemon, b"SELECT number FROM numbers(400000)", compress=1).read()
    assert ask(daemon, blocks, query="INSERT INTO t FORMAT TSV", decompress=1).status == 200
    assert daemon.sql("SELECT count() FROM t") == "400001\n"


def test_a_late_error_is_inside_the_compression_unless_the_client_waits(daemon: Daemon) -> None:
    query = b"SELECT number + throwIf(number = 900000) FROM numbers(1000000)"
    response = ask(daemon, query, {"Accept-Encoding": "gzip"})
    with pytest.raises(http.client.IncompleteRead) as cut:
        response.read()
    assert gzip.decompress(cut.value.partial).endswith(
        f" {response.headers['X-ClickHouse-Exception-Tag']}\r\n__exception__\r\n".encode())
    assert ask(daemon, query, wait_end_of_query=1).headers["X-ClickHouse-Exception-Code"] == "395"


def wait_until_running(daemon: Daemon, count: int) -> None:
    daemon.wait_for_answer("SELECT count() FROM system.processes WHERE query_id LIKE 'long%'", f"{count}\n")


def test_kill_query(daemon: Daemon) -> None:
    running = send(daemon, ENDLESS.encode(), query_id="long")
    wait_until_running(daemon, 1)
    assert b"QUERY_WITH_SAME_ID_IS_ALREADY_RUNNING" in ask(daemon, b"SELECT 1", query_id="long").read()
    assert ENDLESS in daemon.sql("SHOW PROCESSLIST")
    assert daemon.sql("KILL QUERY WHERE query_id = 'other'") == ""
    assert daemon.sql("KILL QUERY WHERE query LIKE '%cityHash64%' SYNC") == f"finished\tlong\tdefault\t{ENDLESS}\n"
    assert b"QUERY_WAS_CANCELLED" in running.getresponse().read()


def test_kill_query_gets_past_statements_whose_clients_do_not_read(daemon: Daemon) -> None:
    turns = 64
    stalled = [send(daemon, b"SELECT repeat('x', 99) FROM system.numbers", query_id=f"long{n}") for n in range(turns)]
    wait_until_running(daemon, turns)
    queued = send(daemon, b"SELECT 7")
    disguised = send(daemon, b"SELECT 8 /* system.processes */ FROM system.one")
    assert daemon.sql("SELECT count() FROM system.processes") == f"{turns + 1}\n"
    assert disguised.sock and not select.select([disguised.sock], [], [], 0)[0]
    assert daemon.sql("KILL QUERY WHERE query_id LIKE 'long%'").count("waiting") == len(stalled)
    assert queued.getresponse().read() == b"7\n"
    wait_until_running(daemon, 0)


def test_limits_end_one_statement_alone(daemon: Daemon) -> None:
    assert ask(daemon, ENDLESS.encode(), max_execution_time=0.05).status == 408
    assert b"TIMEOUT_EXCEEDED" in ask(daemon, f"{ENDLESS}, max_execution_time = 0.05".encode()).read()
    hungry = b"SELECT count() FROM (SELECT toString(number) AS s FROM numbers(500000) GROUP BY s)"
    assert b"max_memory_usage is 4.0 MiB" in ask(daemon, hungry, max_memory_usage=4 << 20).read()
    assert ask(daemon, hungry, max_memory_usage=400 << 20).read() == b"500000\n"
    assert ask(daemon, b"SELECT number FROM numbers(1500000)", max_memory_usage=4 << 20).read() == lines(1500000)
    cut = ask(daemon, b"SELECT * FROM system.numbers", max_result_rows=3, result_overflow_mode="break")
    assert cut.read() == lines(3)
