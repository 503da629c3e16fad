"""Running under a service manager, reloading the pipeline files, and `riffle check`."""
import os
import re
import signal
import socket
from pathlib import Path
from typing import Iterator

import pytest

from tests.integration.harness import PATIENCE_SECONDS, Daemon, Topic, error_of, output_of, riffle, wait_for

TABLES = """CREATE TABLE events (n Int64) ENGINE = Null;
CREATE TABLE kept (n Int64) ENGINE = MergeTree ORDER BY n;
"""


def multiplying(factor: str, tables: str = TABLES) -> str:
    return f"{tables}CREATE MATERIALIZED VIEW copy TO kept AS SELECT n * {factor} AS n FROM events;\n"


@pytest.fixture
def pipeline(directory: Path) -> Path:
    path = directory / "pipeline.sql"
    path.write_text(multiplying("1"))
    return path


@pytest.fixture
def manager(directory: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[socket.socket]:
    """The socket on which the daemons of a test find their service manager."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(directory / "notify"))
        listener.settimeout(PATIENCE_SECONDS)
        monkeypatch.setenv("NOTIFY_SOCKET", listener.getsockname())
        monkeypatch.setenv("WATCHDOG_USEC", "300000")
        yield listener


def hear(manager: socket.socket, beat: bool = False) -> dict[str, str]:
    """The next watchdog message, or the next of any other kind."""
    while True:
        message = dict(line.split("=", 1) for line in manager.recv(4096).decode().splitlines())
        if ("WATCHDOG" in message) == beat:
            return message


def files_of(directory: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def flip_bit(path: Path, position: int) -> None:
    contents = bytearray(path.read_bytes())
    contents[position] ^= 1
    path.write_bytes(contents)


def test_the_manager_hears_each_phase_and_the_watchdog_is_fed(directory: Path, pipeline: Path,
                                                              manager: socket.socket) -> None:
    with Daemon(directory, "--pipeline", pipeline) as daemon:
        assert hear(manager) == {"READY": "1"}
        for _ in range(3):
            assert hear(manager, beat=True)["STATUS"].startswith("Reading 0 of 0 sources")
        pipeline.write_text("CREATE TABLE `a\nSTOPPING=1` (n Nonsense) ENGINE = Null")
        os.kill(daemon.status()["pid"], signal.SIGHUP)
        assert hear(manager).keys() == {"RELOADING", "MONOTONIC_USEC"}
        assert hear(manager) == {"READY": "1"}
        beat = wait_for(lambda: beat if "refused" in (beat := hear(manager, beat=True))["STATUS"] else None)
        assert beat.keys() == {"WATCHDOG", "STATUS"} and "Nonsense" in beat["STATUS"]
    assert hear(manager)["STOPPING"] == "1"


def test_a_daemon_that_cannot_start_never_says_ready(directory: Path, pipeline: Path, manager: socket.socket) -> None:
    pipeline.write_text("CREATE nonsense")
    error_of("serve", "--data-dir", directory / "data", "--socket", directory / "socket", "--pipeline", pipeline)
    manager.setblocking(False)
    with pytest.raises(BlockingIOError):
        manager.recv(4096)


@pytest.mark.parametrize("text, words", [
    (multiplying("m"), "pipeline.sql:3:53"),
    (multiplying("5", TABLES.replace("ORDER BY n", "ORDER BY -n")), "its ORDER BY differs"),
    (multiplying("5") + "DROP TABLE kept", "only CREATE statements"),
])
def test_check_foretells_a_refusal_which_changes_nothing(directory: Path, pipeline: Path, text: str,
                                                         words: str) -> None:
    with Daemon(directory, "--pipeline", pipeline) as daemon:
        pipeline.write_text(text)
        verdict = error_of("check", "--data-dir", daemon.data_dir, "--pipeline", pipeline).strip()
        assert words in verdict
        assert verdict in error_of("reload", "--socket", daemon.socket)
        assert verdict in daemon.log() and verdict in output_of("status", "--socket", daemon.socket)
        assert daemon.sql("INSERT INTO events VALUES (1); SELECT n FROM kept") == "1\n"

        pipeline.write_text(multiplying("2"))
        before = files_of(daemon.data_dir)
        assert "would apply" in output_of("check", "--data-dir", daemon.data_dir, "--pipeline", pipeline)
        assert files_of(daemon.data_dir) == before
        assert "applied" in output_of("reload", "--socket", daemon.socket)
        assert daemon.sql("INSERT INTO events VALUES (1); SELECT n FROM kept ORDER BY n") == "1\n2\n"
        reloads = daemon.status()["reloads"]
        assert (reloads["state"], reloads["count"], reloads["refusals"], reloads["refusal"]) == ("applied", 2, 1, None)
        assert "reload 2 applied" in daemon.log()


def test_reloads_while_consuming_lose_and_repeat_no_row(directory: Path, pipeline: Path, topic: Topic) -> None:
    rounds, rows = 6, 20_000
    topic.create()
    tables = TABLES.replace("Null", topic.engine("kafka_max_block_size = 100"))
    pipeline.write_text(multiplying("1", tables))
    with Daemon(directory, "--pipeline", pipeline) as daemon:
        for turn in range(rounds):
            topic.send([f'{{"n":{n}}}' for n in range(turn * rows, (turn + 1) * rows)])
            pipeline.write_text(multiplying("1", tables).replace("VIEW copy", f"VIEW copy_{turn}"))
            output_of("reload", "--socket", daemon.socket)
        daemon.wait_for_answer("SELECT count(), uniqExact(n) FROM kept", f"{rounds * rows}\t{rounds * rows}\n")


def test_a_reload_needs_a_daemon_with_pipeline_files(daemon: Daemon, directory: Path) -> None:
    assert "no pipeline files" in error_of("reload", "--socket", daemon.socket)
    assert "no daemon answers" in error_of("reload", "--socket", directory / "nothing")


def test_check_makes_no_data_directory_and_does_not_pass_a_mistyped_one(directory: Path, pipeline: Path) -> None:
    assert "counts as empty" in output_of("check", "--data-dir", directory / "data", "--pipeline", pipeline)
    assert "no data directory" in error_of("check", "--data-dir", directory / "data")
    assert not (directory / "data").exists()


def test_check_reads_the_configuration(directory: Path, pipeline: Path) -> None:
    config = directory / "riffle.conf"
    config.write_text("[server]\nthreads = none")
    assert "riffle.conf:2" in error_of("check", "--config", config)
    config.write_text("[server]\ndata_dir = data\npipeline = pipeline.sql\n[kafka events]\nbootstrap.servers = a:1")
    pipeline.write_text(multiplying("1", TABLES.replace("Null", "Kafka('b:1', 't', 'g', 'JSONEachRow')")))
    assert "is for the brokers a:1" in error_of("check", "--config", config)


def test_check_foretells_a_wrong_shard_and_a_missing_certificate(directory: Path) -> None:
    config = directory / "riffle.conf"
    config.write_text("[server]\nshard = 1/2")
    with Daemon(directory, "--config", config) as daemon:
        daemon.sql(TABLES)
    assert "every checksum matches" in output_of("check", "--data-dir", daemon.data_dir)
    config.write_text("[server]\ndata_dir = data\nshard = 0/2")
    assert "holds shard 1/2" in error_of("check", "--config", config)
    config.write_text("[server]\nlisten = 127.0.0.1:0\ntls_certificate = absent.pem\ntls_key = absent.pem")
    assert "absent.pem" in error_of("check", "--config", config)


def test_check_names_every_damaged_file(directory: Path) -> None:
    data = directory / "data"
    output_of("local", "--data-dir", data, "-q", ";".join(
        f"CREATE TABLE {name} ENGINE = MergeTree ORDER BY n AS SELECT cityHash64(number) AS n FROM numbers(300000)"
        for name in "abc"))
    assert "every checksum matches" in output_of("check", "--data-dir", data)
    first, second, third = sorted(data.glob("*.part"))

    def blamed() -> set[Path]:
        result = riffle("check", "--data-dir", data)
        assert result.returncode == 1 and "matches" not in result.stdout
        return {Path(path) for path in re.findall(rf"{data}/[\w.]+", result.stderr)}

    flip_bit(first, 0)
    flip_bit(third, third.stat().st_size // 2)
    assert blamed() == {first, third}
    flip_bit(second, -30)
    assert second in blamed()
    second.unlink()
    assert second in blamed()
    flip_bit(data / "commit.log", 100)
    assert blamed() == {data / "commit.log"}


def test_check_tries_kafka_properties_together(directory: Path, pipeline: Path) -> None:
    config = directory / "riffle.conf"
    head = "[server]\ndata_dir = data\npipeline = pipeline.sql\n"
    config.write_text(head + "[kafka]\nmessage.max.bytes = 5000000\n[kafka typo]\nclient.id = x")
    assert "[kafka default.typo] names no Kafka table" in output_of("check", "--config", config)
    config.write_text(head + "[kafka]\nacks = 1")
    assert "acks" in error_of("check", "--config", config)
    config.write_text(head)
    for protocol, complaint in {"sasl_sl": "sasl_sl", "sasl_plaintext": "GSSAPI"}.items():
        pipeline.write_text("CREATE TABLE k (n UInt8) ENGINE = Kafka('k.invalid:1', 't', 'g', 'CSV') "
                            f"SETTINGS kafka_security_protocol = '{protocol}'")
        assert complaint in error_of("check", "--config", config)
