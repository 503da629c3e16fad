"""The two contenders. Each is a child process that answers SQL over HTTP on a Unix socket."""
import abc
import json
import os
import sys
from pathlib import Path

from tests.support.server import ServerError, ServerProcess

CORES = len(os.sched_getaffinity(0))


class BenchError(ServerError):
    pass


class Server(ServerProcess):
    @abc.abstractmethod
    def stored_bytes(self) -> int:
        ...

    def kafka_settings(self, partitions: int, for_latency: bool) -> str:
        """What follows the Kafka engine's arguments."""
        return ""


class Riffle(Server):
    """With its default settings, and leave to read the files in `files_dir`."""

    name = "riffle"

    def __init__(self, directory: Path, binary: Path, files_dir: Path) -> None:
        super().__init__(directory)
        self._binary = binary
        self._files_dir = files_dir

    def command(self, socket_path: Path) -> list[str]:
        configuration = self.directory / "riffle.conf"
        configuration.write_text(f"[server]\nfiles_dir = {self._files_dir}\n")
        return [str(self._binary), "serve", "--config", str(configuration), "--data-dir", str(self.data_dir),
                "--socket", str(socket_path)]

    def used_bytes(self) -> int:
        self._connection.request("GET", "/status")
        return int(json.load(self._connection.getresponse())["memory"]["used_bytes"])

    def stored_bytes(self) -> int:
        """Every file, the commit log included."""
        return sum(path.stat().st_size for path in self.data_dir.rglob("*") if path.is_file())


class ClickHouse(Server):
    """Tuned where its defaults would make it wait, and left without fsync, as it comes."""

    name = "clickhouse"
    # librdkafka otherwise sleeps for a second whenever its queue has been full.
    CONFIGURATION = "<clickhouse><kafka><fetch_queue_backoff_ms>10</fetch_queue_backoff_ms></kafka></clickhouse>"

    def command(self, socket_path: Path) -> list[str]:
        configuration = self.directory / "config.xml"
        configuration.write_text(self.CONFIGURATION)
        return [sys.executable, "-m", "tests.bench.clickhouse_child", str(self.data_dir), str(socket_path),
                f"--config-file={configuration}"]

    def kafka_settings(self, partitions: int, for_latency: bool) -> str:
        # It writes its last block only after ten empty polls, which by default is five idle seconds.
        settings = {"num_consumers": min(CORES, partitions), "thread_per_consumer": 1, "poll_timeout_ms": 50,
                    "consumer_reschedule_ms": 10}
        if for_latency:
            settings.update(poll_timeout_ms=10, flush_interval_ms=50)
        return " SETTINGS " + ", ".join(f"kafka_{name} = {value}" for name, value in settings.items())

    def stored_bytes(self) -> int:
        """Without the parts that merges have replaced, which it keeps for some minutes."""
        return int(self.sql("SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database != 'system'"))
