"""The two contenders. Each is a child process that answers SQL over HTTP on a Unix socket."""
import abc
import ctypes
import http.client
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORES = len(os.sched_getaffinity(0))
STOP_SECONDS = 60


class BenchError(Exception):
    pass


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path: Path) -> None:
        super().__init__("localhost")
        self._path = path

    def connect(self) -> None:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self._path))
            self.sock = connection.dup()


class Server(abc.ABC):
    """Runs for the length of a `with` block, keeping its data and its log in `directory`."""

    name: str

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.data_dir = directory / "data"

    @abc.abstractmethod
    def command(self, socket_path: Path) -> list[str]:
        ...

    @abc.abstractmethod
    def stored_bytes(self) -> int:
        ...

    def kafka_settings(self, partitions: int, for_latency: bool) -> str:
        """What follows the Kafka engine's arguments."""
        return ""

    def __enter__(self) -> "Server":
        socket_path = self.directory / "socket"
        self._connection = UnixConnection(socket_path)
        with open(self.directory / "log", "wb") as log:
            self._process = subprocess.Popen(["setpriv", "--pdeathsig=KILL", *self.command(socket_path)], cwd=ROOT,
                                             env={**os.environ, "TZ": "UTC"}, stdout=log, stderr=log)
        while not self._connection.sock:
            self.check_alive()
            try:
                self._connection.connect()
            except (FileNotFoundError, ConnectionRefusedError):
                time.sleep(0.01)
        return self

    def __exit__(self, *exception: object) -> None:
        self._connection.close()
        self._process.terminate()
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def failure(self, what: str) -> BenchError:
        log = (self.directory / "log").read_text(errors="replace")
        return BenchError(f"{self.name} {what}" + (f"\nIts log ends:\n{log[-2000:]}" if log else ""))

    def check_alive(self) -> None:
        if self._process.poll() is not None:
            raise self.failure(f"ended with status {self._process.returncode}")

    def sql(self, statement: str) -> str:
        """The result as TabSeparated."""
        try:
            self._connection.request("POST", "/", statement.encode())
            response = self._connection.getresponse()
            body = response.read().decode(errors="replace")
        except (OSError, http.client.HTTPException) as error:
            raise self.failure(f"did not answer {statement!r}: {error}") from error
        if response.status != http.HTTPStatus.OK:
            raise BenchError(f"{self.name} refused {statement!r}: {body}")
        return body

    def cpu_seconds(self) -> float:
        """Of all its threads, in user and kernel mode."""
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(self._process.pid, ctypes.byref(clock)):
            raise self.failure("is gone")
        return time.clock_gettime(clock.value)

    def memory_bytes(self) -> int:
        return self._status_bytes("VmRSS")

    def peak_memory_bytes(self) -> int:
        return self._status_bytes("VmHWM")

    def _status_bytes(self, field: str) -> int:
        self.check_alive()
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.findall(rf"^{field}:\s+(\d+) kB", status, re.MULTILINE)[0]) * 1024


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
