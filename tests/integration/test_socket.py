import http.client
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import pytest

from tests.integration.harness import Daemon, wait_for

ENDLESS = "SELECT sum(cityHash64(number)) FROM numbers(1000000000000000)"


def target(**parameters: str) -> str:
    return "/?" + urlencode(parameters)


def test_pages(daemon: Daemon) -> None:
    assert daemon.request("GET", "/ping") == daemon.request("GET", "/") == (200, "Ok.\n")
    assert daemon.request("GET", "/nothing")[0] == 404
    assert daemon.request("PUT", "/ping", "x")[0] == 405


def test_the_statement_is_the_url_and_then_the_body(daemon: Daemon) -> None:
    assert daemon.request("GET", target(query="SELECT 1 + 1")) == (200, "2\n")
    assert daemon.request("POST", target(query="SELECT 1"), "+ 2") == (200, "3\n")
    assert daemon.request("POST", "/", "")[0] == 400


def test_parameters_and_headers(daemon: Daemon) -> None:
    daemon.sql("CREATE DATABASE shop")
    query = "SELECT currentDatabase() AS d, {n:UInt8} AS n, toDateTime(0) AS t"
    expected = (200, '{"d":"shop","n":7,"t":"1970-01-01 09:00:00"}\n')
    settings = {"param_n": "7", "session_timezone": "Asia/Tokyo"}
    assert daemon.request("POST", target(database="shop", default_format="JSONEachRow", **settings), query) == expected
    headers = {"X-ClickHouse-Database": "shop", "X-ClickHouse-Format": "JSONEachRow"}
    assert daemon.request("POST", target(**settings), query, headers) == expected


@pytest.mark.parametrize("method, parameters, status, start, name", [
    ("POST", {"query": "SELECT (1"}, 400, "Code: 62. ", "SYNTAX_ERROR"),
    ("POST", {"query": "SELECT * FROM nothing"}, 404, "Code: 60. ", "UNKNOWN_TABLE"),
    ("POST", {"query": "SELECT 1", "no_such_setting": "1"}, 404, "Code: 115. ", "UNKNOWN_SETTING"),
    ("POST", {"query": "SELECT 1", "extremes": "1"}, 501, "Code: 48. ", "NOT_IMPLEMENTED"),
    ("GET", {"query": "CREATE DATABASE d"}, 500, "Code: 164. ", "READONLY"),
])
def test_errors_have_clickhouses_shape(daemon: Daemon, method: str, parameters: dict[str, str], status: int,
                                       start: str, name: str) -> None:
    actual_status, text = daemon.request(method, target(**parameters))
    assert actual_status == status
    assert text.startswith(start + "DB::Exception: ") and f"({name})" in text


def test_only_a_named_session_remembers(daemon: Daemon) -> None:
    query = "SELECT toDateTime(0)"
    for session in ("/", target(session_id="a")):
        daemon.request("POST", session, "SET session_timezone = 'Asia/Tokyo'")
    assert daemon.request("POST", "/", query)[1] == "1970-01-01 00:00:00\n"
    assert daemon.request("POST", target(session_id="a", close_session="1"), query)[1] == "1970-01-01 09:00:00\n"
    assert daemon.request("POST", target(session_id="a"), query)[1] == "1970-01-01 00:00:00\n"


def test_bodies_and_results_larger_than_memory_stream(directory: Path) -> None:
    (directory / "riffle.conf").write_text("[server]\nmax_memory = 128M\nthreads = 2\n")
    piece, pieces = (b"x" * 1023 + b"\n") * 1024, 200
    with Daemon(directory, "--config", directory / "riffle.conf") as daemon:
        daemon.sql("CREATE TABLE sink (s String) ENGINE = Null")
        daemon.sql("CREATE MATERIALIZED VIEW v ENGINE = Memory AS SELECT count() AS n FROM sink")
        assert daemon.request("POST", "/", [b"INSERT INTO sink FORMAT TSV\n", *[piece] * pieces]) == (200, "")
        assert daemon.sql("SELECT sum(n) FROM v") == f"{1024 * pieces}\n"
        connection = daemon.connect()
        connection.request("POST", "/", f"SELECT repeat('x', 127) FROM numbers({8192 * pieces})")
        response = connection.getresponse()
        assert sum(map(len, iter(lambda: response.read(len(piece)), b""))) == len(piece) * pieces


def test_a_late_error_ends_the_response_abruptly(daemon: Daemon) -> None:
    connection = daemon.connect()
    connection.request("POST", "/", "SELECT number + throwIf(number = 900000) FROM numbers(1000000)")
    response = connection.getresponse()
    with pytest.raises(http.client.IncompleteRead) as cut:
        response.read()
    tag = response.headers["X-ClickHouse-Exception-Tag"]
    assert f"\r\n__exception__\r\n{tag}\r\nCode: 395. ".encode() in cut.value.partial


def session_is_busy(daemon: Daemon) -> bool:
    return "SESSION_IS_LOCKED" in daemon.request("POST", target(session_id="s"), "SELECT 1")[1]


def occupy_session(daemon: Daemon, body: bytes, length: int) -> list[http.client.HTTPConnection]:
    """Asking whether the session is busy may itself get in first, so this tries until the statement runs."""
    connections: list[http.client.HTTPConnection] = []

    def try_once() -> bool:
        if not session_is_busy(daemon):
            connections.append(daemon.connect())
            connections[-1].request("POST", target(session_id="s"), body, {"Content-Length": str(length)})
            return False
        return True

    wait_for(try_once)
    return connections


def test_a_client_that_leaves_cancels_its_query(daemon: Daemon) -> None:
    for connection in occupy_session(daemon, ENDLESS.encode(), len(ENDLESS)):
        connection.close()
    wait_for(lambda: not session_is_busy(daemon))


def test_an_upload_that_breaks_off_inserts_nothing(daemon: Daemon) -> None:
    daemon.sql("CREATE TABLE t (n UInt8) ENGINE = MergeTree ORDER BY n")
    body = b"INSERT INTO t FORMAT CSV\n" + b"1\n" * 2_000_000
    for connection in occupy_session(daemon, body, len(body) + 2):
        connection.close()
    wait_for(lambda: not session_is_busy(daemon))
    assert daemon.sql("SELECT count() FROM t") == "0\n"


def test_stopping_does_not_wait_for_queries_or_slow_readers(directory: Path) -> None:
    with Daemon(directory) as daemon:
        busy = occupy_session(daemon, ENDLESS.encode(), len(ENDLESS))
        slow = daemon.connect()
        slow.request("POST", "/", "SELECT number FROM numbers(1000000000000)")
        unread = slow.getresponse()
    assert busy and unread.status == 200
    assert not daemon.socket.exists()


def test_many_clients_at_once(daemon: Daemon) -> None:
    daemon.sql("CREATE TABLE t (n UInt32) ENGINE = MergeTree ORDER BY n")

    def insert_and_find(n: int) -> bytes:
        connection = daemon.connect()
        connection.request("POST", "/", f"INSERT INTO t VALUES ({n})")
        connection.getresponse().read()
        connection.request("POST", "/", f"SELECT n FROM t WHERE n = {n}")
        return connection.getresponse().read()

    with ThreadPoolExecutor(100) as clients:
        assert list(clients.map(insert_and_find, range(300))) == [b"%d\n" % n for n in range(300)]
