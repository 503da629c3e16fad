"""Who may do what: logins over TCP, TLS, read-only users, browsers, files and secrets."""
import base64
import http.client
import socket
import ssl
import subprocess
from pathlib import Path
from typing import Iterator, Mapping, Optional
from urllib.parse import urlsplit

import pytest

from tests.integration.harness import PATIENCE_SECONDS, Daemon, error_of, output_of, wait_for

PASSWORDS = {"default": "owner-secret", "reader": "rëader: secret", "writer": "writer-secret"}
ENDLESS = "SELECT sum(cityHash64(number)) FROM numbers(1000000000000000) SETTINGS max_threads = 1"


def configure(directory: Path, server: str = "") -> Path:
    hashes = {name: output_of("hash-password", stdin=PASSWORDS[name] + "\n") for name in ("reader", "writer")}
    (directory / "riffle.conf").write_text(
        f"[server]\nlisten = 127.0.0.1:0\n{server}\n"
        f"[user writer]\npassword_hash = {hashes['writer']}"
        f"[user reader]\npassword_hash = {hashes['reader']}read_only = true\n"
        f"[user limited]\npassword_hash = {hashes['writer']}max_execution_time = 1\nmax_memory_usage = 8M\n")
    return directory / "riffle.conf"


@pytest.fixture
def server(directory: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Daemon]:
    monkeypatch.setenv("RIFFLE_PASSWORD", PASSWORDS["default"])
    with Daemon(directory, "--config", configure(directory)) as running:
        yield running


def refusal_to_serve(config: Path) -> str:
    return error_of("serve", "-c", config, "--data-dir", config.parent / "data", "-s", config.parent / "socket")


def basic(user: str, password: Optional[str] = None) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password or PASSWORDS[user]}".encode()).decode()}


def connect(daemon: Daemon) -> http.client.HTTPConnection:
    return http.client.HTTPConnection(urlsplit(daemon.url()).netloc, timeout=PATIENCE_SECONDS)


def ask(connection: http.client.HTTPConnection, sql: Optional[str], headers: Mapping[str, str],
        target: str = "/") -> tuple[int, str]:
    connection.request("POST" if sql else "GET", target, sql, dict(headers))
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_each_way_to_log_in(server: Daemon) -> None:
    client, who = connect(server), "SELECT currentUser()"
    for user in [*PASSWORDS] * 2:
        assert ask(client, who, basic(user)) == (200, user + "\n")
    assert ask(client, who, {"X-ClickHouse-User": "writer", "X-ClickHouse-Key": "writer-secret"}) == (200, "writer\n")
    assert ask(client, who, {}, "/?password=owner-secret") == (200, "default\n")
    assert ask(client, who, basic("writer"), "/?user=writer&password=writer-secret")[0] == 403


def test_nothing_but_ping_works_without_the_password(server: Daemon) -> None:
    client = connect(server)
    assert ask(client, None, {}, "/ping") == (200, "Ok.\n")
    for target in ("/status", "/metrics", "/console", "/?query=SELECT+1"):
        assert ask(client, None, basic("reader"), target)[0] == 200
        assert ask(client, None, {}, target)[0] == 401
        assert ask(client, None, basic("reader", "writer-secret"), target)[0] == 403
    assert ask(client, '{"sql": "SELECT 1"}', {}, "/query/sql")[0] == 401
    assert ask(client, "SELECT 1", basic("default", "wrong")) == ask(client, "SELECT 1", basic("owner-secret", "wrong"))
    assert ask(client, "SELECT 1", {"Authorization": "Basic !"})[0] == 401
    assert ask(client, "x" * 5_000_000, basic("writer", "x" * 600))[0] == 403
    assert "a login as reader from 127.0.0.1 failed" in server.log() and "secret" not in server.log()


def test_a_read_only_user_changes_nothing(server: Daemon) -> None:
    client = connect(server)
    server.sql("CREATE TABLE t (n UInt8) ENGINE = Memory")
    for sql in ("INSERT INTO t VALUES (1)", "DROP TABLE t", "SYSTEM STOP MERGES", "SET readonly = 0",
                "TRUNCATE TABLE t SETTINGS readonly = 0", "SELECT 1; DROP TABLE t"):
        assert "(READONLY)" in ask(client, sql, basic("reader"))[1]
    assert "(READONLY)" in ask(client, "DROP TABLE t", basic("reader"), "/?readonly=0")[1]
    assert ask(client, "SELECT count() FROM t", basic("reader"), "/?max_threads=1") == (200, "0\n")
    assert ask(client, "SELECT 1", basic("writer"), "/?session_id=s")[0] == 200
    assert "(READONLY)" in ask(client, "DROP TABLE t", basic("reader"), "/?session_id=s")[1]


def test_only_a_writer_kills_others_and_leaving_cancels(server: Daemon) -> None:
    running = "SELECT query_id FROM system.processes WHERE query_id = 'long'"
    leaver = connect(server)
    leaver.request("POST", "/?query_id=long", ENDLESS, basic("default"))
    server.wait_for_answer(running, "long\n")
    assert "(ACCESS_DENIED)" in ask(connect(server), "KILL QUERY WHERE query_id = 'long'", basic("reader"))[1]
    assert server.sql(running) == "long\n"
    leaver.close()
    server.wait_for_answer(running, "")


def test_a_users_limits_cannot_be_raised(server: Daemon) -> None:
    client, target = connect(server), "/?max_execution_time=0&max_memory_usage=1000000000"
    limited = basic("limited", PASSWORDS["writer"])
    assert ask(client, ENDLESS, limited, target)[0] == 408
    assert "max_memory_usage is 8.0 MiB" in ask(client, "SELECT range(10000000)", limited, target)[1]


def test_a_page_on_another_site_runs_nothing(server: Daemon) -> None:
    client, own = connect(server), server.url()
    browser = {"User-Agent": "Mozilla/5.0", **basic("default")}
    causes: list[dict[str, str]] = [{"Origin": "http://other.test"}, {"Origin": "null"}, {"Origin": own + "0"}, {},
                                    {"Sec-Fetch-Site": "same-site"}, {"Referer": f"http://other.test/{own}"}]
    for foreign in causes:
        assert ask(client, "CREATE DATABASE d", {**browser, **foreign})[0] == 403
        assert ask(client, None, {**browser, **foreign}, "/?query=SELECT+1")[0] == 403
        assert ask(client, '{"sql": "SELECT 1"}', {**browser, **foreign}, "/query/sql")[0] == 403
    assert server.sql("EXISTS DATABASE d") == "0\n"
    for native in ({"Origin": own}, {"Referer": own + "/console"}, {"Sec-Fetch-Site": "same-origin"}):
        assert ask(client, "SELECT 1", {**browser, **native}) == (200, "1\n")
    # The socket asks no password, so when it is forwarded to a port only the name gives a rebound page away.
    for host, status in (("other.test:8123", 403), ("localhost:8123", 200)):
        assert server.request("POST", "/", "SELECT 1", {"Host": host, "Origin": f"http://{host}"})[0] == status


def test_slow_strangers_are_dropped_and_cannot_block_the_socket(directory: Path) -> None:
    with Daemon(directory, "--config", configure(directory, "max_connections = 3\nlogin_timeout = 1")) as daemon:
        address = ("127.0.0.1", urlsplit(daemon.url()).port or 0)
        strangers = [socket.create_connection(address) for _ in range(3)]
        assert daemon.sql("SELECT 1") == "1\n"

        def is_dropped(stranger: socket.socket) -> bool:
            try:
                return not stranger.send(b"G")
            except ConnectionError:
                return True

        wait_for(lambda: all([is_dropped(stranger) for stranger in strangers]))
        assert ask(connect(daemon), "SELECT 1", basic("reader")) == (200, "1\n")


def test_tls(directory: Path) -> None:
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=riffle", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem",
                    "-out", "cert.pem"], cwd=directory, check=True, capture_output=True)
    with Daemon(directory, "--config", configure(directory, "tls_certificate = cert.pem\ntls_key = key.pem")) as daemon:
        trust = ssl.create_default_context(cafile=directory / "cert.pem")
        client = http.client.HTTPSConnection(urlsplit(daemon.url()).netloc, context=trust, timeout=PATIENCE_SECONDS)
        rows = "".join(f"{n}\n" for n in range(500_000))
        assert ask(client, "CREATE TABLE t (n UInt32) ENGINE = Memory", basic("writer")) == (200, "")
        assert ask(client, "INSERT INTO t FORMAT TSV\n" + rows[:rows.index("200000")], basic("writer")) == (200, "")
        assert ask(client, "SELECT number FROM numbers(500000)", basic("reader")) == (200, rows)
        with pytest.raises((ConnectionError, http.client.HTTPException)):
            ask(connect(daemon), None, {}, "/ping")
    bad = configure(directory, "tls_certificate = key.pem\ntls_key = cert.pem")
    assert "TLS could not start" in refusal_to_serve(bad)


@pytest.mark.parametrize("text, message", [
    ("[server]\nlisten = 127.0.0.1:0", "listening on TCP needs a user with a password"),
    ("[server]\nlisten = 8123", "'8123' is not HOST:PORT"),
    ("[server]\ntls_key = key.pem", "tls_certificate and tls_key go together"),
    ("[user a]\nread_only = true", "[user a] has no password_hash"),
    ("[user default]\nread_only = true", "needs a password_hash or RIFFLE_PASSWORD"),
    ("[user a]\npassword = plain-secret", "riffle hash-password"),
    ("[user a]\npassword_hash = plain-secret", "riffle hash-password"),
    ("[user a]\npassword_hash = $6$cut$short", "not a whole"),
])
def test_unsafe_configurations_are_refused(directory: Path, text: str, message: str) -> None:
    (directory / "riffle.conf").write_text(text + "\n")
    error = refusal_to_serve(directory / "riffle.conf")
    assert message in error and "plain-secret" not in error


def test_sql_reaches_no_file_outside_files_dir(directory: Path) -> None:
    (directory / "files").mkdir()
    outside = directory / "outside.csv"
    outside.write_text("1,private\n")
    (directory / "files" / "link.csv").symlink_to(outside)
    with Daemon(directory, "--config", configure(directory, "files_dir = files")) as daemon:
        daemon.sql("CREATE TABLE t (n UInt64, s String) ENGINE = Memory")
        client = connect(daemon)
        for path in (outside, "../outside.csv", "link.csv"):
            for sql in (f"INSERT INTO t FROM INFILE '{path}' FORMAT CSV",
                        f"CREATE OR REPLACE DICTIONARY d (n UInt64, s String) PRIMARY KEY n LAYOUT(HASHED()) "
                        f"LIFETIME(0) SOURCE(FILE(path '{path}' format 'CSV')); SELECT dictGet('d', 's', 1)"):
                assert "is outside the daemon's files_dir" in ask(client, sql, basic("writer"))[1]
        for sql in (f"SELECT * FROM file('{outside}')", f"SELECT 1 INTO OUTFILE '{directory}/written'",
                    f"BACKUP TO '{directory}/written'", "BACKUP TO '../written'"):
            assert ask(client, sql, basic("writer"))[0] != 200
        assert not (directory / "written").exists()


def test_a_tables_password_shows_nowhere(server: Daemon) -> None:
    with socket.create_server(("127.0.0.1", 0)) as silent_broker:
        port = silent_broker.getsockname()[1]
        create = (f"CREATE TABLE k (n UInt8) ENGINE = Kafka('127.0.0.1:{port}', 't', 'g', 'CSV') "
                  "SETTINGS kafka_security_protocol = 'sasl_plaintext', kafka_sasl_mechanism = 'PLAIN', "
                  "kafka_sasl_username = 'u', kafka_sasl_password")
        server.sql(f"{create} = 'hunter2'")
        server.sql("CREATE MATERIALIZED VIEW v ENGINE = Memory AS SELECT n FROM k")
        assert "sasl.password must be set" in server.request("POST", "/", "CREATE TABLE copy AS k")[1]
        server.source("k")
        failures = [f"{create} = 'hunter2'", f"{create} 'hunter2'", f"{create} = 'hunter2", f"{create} = hunter2",
                    f"{create} = $$hunter2$$", f"{create} = 'x''hunter2'", f'{create} = "hunter2"',
                    "ALTER TABLE k MODIFY SETTING kafka_sasl_password = 'hunter2'",
                    "SET kafka_sasl_password = 'hunter2'"]
        shown = [server.request("POST", "/", sql)[1] for sql in [*failures, "SHOW CREATE k"]]
        shown += [server.sql(f"SELECT * FROM system.{table} LIMIT 10000")
                  for table in server.sql("SHOW TABLES FROM system").split()]
        shown += [server.request("GET", page)[1] for page in ("/status", "/metrics")] + [server.log()]
    assert [line for text in shown for line in text.splitlines() if "hunter2" in line] == []
    assert "[HIDDEN]" in server.sql("SHOW CREATE k")


def test_stopping_does_not_wait_for_logins(directory: Path) -> None:
    with Daemon(directory, "--config", configure(directory)) as daemon:
        guessers = [connect(daemon) for _ in range(50)]
        for guesser in guessers:
            guesser.request("POST", "/", "SELECT 1", basic("writer", "wrong"))
        assert guessers[0].getresponse().status == 403
