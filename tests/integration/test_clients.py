"""ClickHouse's own clients, unchanged and over TCP. Each copies a table of every type. tools/test installs them."""
import os
import subprocess
from pathlib import Path
from typing import Iterator, Union

import pytest

from tests.integration import every_type
from tests.integration.harness import PATIENCE_SECONDS, Daemon

INSTALLED = Path.home() / ".cache" / "riffle-clients"
SCRIPTS = Path(__file__).parent / "clients"
PASSWORD = "a password"


@pytest.fixture
def server(directory: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Daemon]:
    monkeypatch.setenv("RIFFLE_PASSWORD", PASSWORD)
    with Daemon(directory, "--listen", "127.0.0.1:0") as daemon:
        daemon.sql(every_type.create("original"))
        daemon.sql(every_type.fill("original"))
        yield daemon


def run(*command: Union[str, Path], stdin: bytes = b"") -> bytes:
    environment = {**os.environ, "TZ": "UTC", "NODE_PATH": str(INSTALLED / "node_modules"), "no_proxy": "127.0.0.1"}
    result = subprocess.run(command, input=stdin, capture_output=True, env=environment, timeout=PATIENCE_SECONDS)
    assert result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")
    return result.stdout


def assert_copied(server: Daemon) -> None:
    assert server.sql("SELECT * FROM copy ORDER BY id") == server.sql("SELECT * FROM original ORDER BY id")


def test_curl(server: Daemon) -> None:
    def curl(*arguments: str, path: str = "/", stdin: bytes = b"") -> bytes:
        return run("curl", "-sS", "--fail-with-body", "-u", f"default:{PASSWORD}", *arguments, server.url() + path,
                   stdin=stdin)

    curl("-d", every_type.create("copy"))
    for name in ("TabSeparated", "CSVWithNames", "JSONEachRow"):
        curl("-d", "TRUNCATE TABLE copy")
        rows = curl("--compressed", "-G", "--data-urlencode", f"query=SELECT * FROM original FORMAT {name}")
        curl("-X", "POST", "-T", "-", path=f"/?query=INSERT+INTO+copy+FORMAT+{name}", stdin=rows)
        assert_copied(server)
    assert curl("--http1.0", "--compressed", "-d", "SELECT 1 FROM numbers(1000000)") == b"1\n" * 1_000_000
    assert curl("-F", "query=SELECT {a:UInt8} + {b:UInt8}", "-F", "param_a=1", "-F", "param_b=2") == b"3\n"


def test_node(server: Daemon) -> None:
    run("node", SCRIPTS / "node_client.js", server.url(), PASSWORD, every_type.create("copy"))
    assert_copied(server)


def test_python(server: Daemon) -> None:
    run(INSTALLED / "python" / "bin" / "python", SCRIPTS / "python_client.py", server.url(), PASSWORD,
        every_type.create("copy"))
    assert_copied(server)


def test_grafanas_framing(server: Daemon) -> None:
    """Its Go driver asks for the revision of Native that has block info, and a flag after each type."""
    target = "/?default_format=Native&client_protocol_version=54460&database=default&max_execution_time=65&limit=1"
    block = b"\1\0\2\xff\xff\xff\xff\0" b"\1\1" b"\1t\x0fDateTime('UTC')\0" b"\7\0\0\0"
    assert run("curl", "-sS", "-H", "X-ClickHouse-User: default", "-H", f"X-ClickHouse-Key: {PASSWORD}", "-H",
               "X-ClickHouse-SSL-Certificate-Auth: off", "-d", "SELECT toDateTime(7, 'UTC') AS t FROM numbers(9)",
               server.url() + target) == block
