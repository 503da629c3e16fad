"""A child process that answers SQL over HTTP on a Unix socket."""
import abc
import ctypes
import http.client
import os
import re
import socket
import subprocess
import time
from pathlib import Path
from typing import TypeVar

ROOT = Path(__file__).resolve().parents[2]
STOP_SECONDS = 60
Self = TypeVar("Self", bound="ServerProcess")


class ServerError(Exception):
    pass


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path: Path) -> None:
        super().__init__("localhost")
        self._path = path

    def connect(self) -> None:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self._path))
            self.sock = connection.dup()


class ServerProcess(abc.ABC):
    """Runs for the length of a `with` block, keeping its data and its log in `directory`."""

    name: str

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.data_dir = directory / "data"

    @abc.abstractmethod
    def command(self, socket_path: Path) -> list[str]:
        ...

    def __enter__(self: Self) -> Self:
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

    def kill_and_restart(self) -> None:
        self._process.kill()
        self.__exit__()
        self.__enter__()

    def failure(self, what: str) -> ServerError:
        log = (self.directory / "log").read_text(errors="replace")
        return ServerError(f"{self.name} {what}" + (f"\nIts log ends:\n{log[-2000:]}" if log else ""))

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
            raise ServerError(f"{self.name} refused {statement!r}: {body}")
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
