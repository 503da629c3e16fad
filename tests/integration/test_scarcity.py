"""The daemon short of disk, memory or patience."""
import contextlib
import resource
import socket
from pathlib import Path

import pytest

from tests.integration.harness import Daemon, Topic, copy_numbers, numbered, wait_for, wait_for_numbers
from tests.support.server import ServerError


def limited(directory: Path, memory: str) -> Daemon:
    (directory / "riffle.conf").write_text(f"[server]\nmax_memory = {memory}\nthreads = 2\n")
    return Daemon(directory, "--config", directory / "riffle.conf")


def limit_file_size(daemon: Daemon, limit: int) -> None:
    resource.prlimit(daemon.status()["pid"], resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))


def test_a_disk_that_takes_no_more_pauses_ingestion_and_heals(directory: Path, topic: Topic) -> None:
    topic.create()
    with Daemon(directory) as daemon:
        copy_numbers(daemon, topic.engine())
        limit_file_size(daemon, (daemon.data_dir / "commit.log").stat().st_size)
        topic.send(numbered(0, 100))
        assert "commit.log" in wait_for(lambda: daemon.status()["hold"])
        topic.send(numbered(100, 200))
        daemon.wait_for_source(lambda source: source["state"] == "held")
        assert int(daemon.sql("SELECT count() FROM numbers")) <= 100
        with pytest.raises(ServerError, match="commit.log"):
            daemon.sql("INSERT INTO numbers VALUES (-1)")
        limit_file_size(daemon, resource.RLIM_INFINITY)
        wait_for_numbers(daemon, range(200))
    with Daemon(directory) as daemon:
        wait_for_numbers(daemon, range(200))


def test_ingestion_pauses_at_the_memory_limit_and_resumes(directory: Path, topic: Topic) -> None:
    topic.create()
    with limited(directory, "64M") as daemon:
        copy_numbers(daemon, topic.engine())
        daemon.sql("CREATE MATERIALIZED VIEW hoard ENGINE = Memory AS SELECT range(100000 + n) AS list FROM source")
        with pytest.raises(ServerError, match="MEMORY_LIMIT_EXCEEDED"):
            daemon.sql("SELECT uniqExact(toString(number)) FROM numbers(100000000)")
        for begin in range(0, 200, 5):
            topic.send(numbered(begin, begin + 5))
            source = daemon.wait_for_source(lambda source: source["state"] == "held" or source["rows"] == begin + 5)
            if source["state"] == "held":
                break
        assert source["state"] == "held" and not source["dead_letters"]
        daemon.sql("DROP VIEW hoard")
        wait_for(lambda: not daemon.status()["hold"] and daemon.request("POST", "/", "SELECT 1")[1] == "1\n")
        wait_for_numbers(daemon, range(begin + 5))


def test_a_flood_of_bad_messages_larger_than_memory_is_set_aside(directory: Path, topic: Topic) -> None:
    count = 100_000
    topic.create()
    topic.send(["{" + "broken " * 140] * count + numbered(0, 1), properties={"compression.type": "lz4"})
    with limited(directory, "64M") as daemon:
        copy_numbers(daemon, topic.engine())
        daemon.wait_for_source(lambda source: source["dead_letters"] == count and source["rows"] == 1)
        # A query is refused until a commit has freed the memory.
        wait_for(lambda: daemon.request("POST", "/", "SELECT count() FROM system.dead_letter_queue")[1] == f"{count}\n")
        assert len(daemon.log()) < 10_000


def test_idle_and_dawdling_clients_keep_nobody_out(daemon: Daemon) -> None:
    daemon.sql("CREATE TABLE t (n Int64) ENGINE = Memory")
    openings = [b"", b"POST / HTTP/1.1\r\nHo", b"POST / HTTP/1.1\r\nContent-Length: 100\r\n\r\nSELECT"]
    with contextlib.ExitStack() as clients:
        for opening in openings * 100:
            client = clients.enter_context(socket.socket(socket.AF_UNIX))
            client.connect(str(daemon.socket))
            client.sendall(opening)
        assert daemon.sql("INSERT INTO t VALUES (1); SELECT count() FROM t") == "1\n"
