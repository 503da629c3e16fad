"""ClickHouse as a library (chDB): the reference for results, and the peer in benchmarks.

The first use installs the shared object from npm, about 550 MB, under ~/.cache/riffle-peer.
"""
import ctypes
import fcntl
import functools
import platform
import re
import subprocess
import sys
from pathlib import Path
from typing import Sequence, Union

RELEASE = "26.7.3-stable.1"
INSTALL_PREFIX = Path.home() / ".cache" / "riffle-peer"


class ClickHouseError(Exception):
    @property
    def code_name(self) -> str:
        """The error's name, such as UNKNOWN_TABLE."""
        names = re.findall(r"\(([A-Z][A-Z_0-9]{3,})\)", str(self))
        return str(names[-1]) if names else "UNKNOWN_EXCEPTION"


def _shared_object() -> Path:
    architecture = {"aarch64": "arm64", "x86_64": "x64"}[platform.machine()]
    package = f"@chdb/lib-linux-{architecture}-gnu"
    path = INSTALL_PREFIX / "node_modules" / package / "libchdb.so"
    INSTALL_PREFIX.mkdir(parents=True, exist_ok=True)
    with open(INSTALL_PREFIX / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Another process may be halfway through writing the file.
        if not path.is_file():
            command = ["npm", "install", "--silent", f"--prefix={INSTALL_PREFIX}", f"{package}@{RELEASE}"]
            subprocess.check_call(command, stdout=sys.stderr)
    return path


@functools.cache
def _library() -> ctypes.CDLL:
    chdb = ctypes.CDLL(str(_shared_object()))
    handle = ctypes.c_void_p
    chdb.chdb_connect.argtypes = [ctypes.c_int, ctypes.POINTER(ctypes.c_char_p)]
    chdb.chdb_connect.restype = ctypes.POINTER(handle)
    chdb.chdb_close_conn.argtypes = [ctypes.POINTER(handle)]
    chdb.chdb_query_n.argtypes = [handle, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p, ctypes.c_size_t]
    chdb.chdb_query_n.restype = handle
    chdb.chdb_result_error.argtypes = [handle]
    chdb.chdb_result_error.restype = ctypes.c_char_p
    chdb.chdb_result_buffer.argtypes = [handle]
    chdb.chdb_result_buffer.restype = ctypes.c_void_p
    chdb.chdb_result_length.argtypes = [handle]
    chdb.chdb_result_length.restype = ctypes.c_size_t
    chdb.chdb_destroy_query_result.argtypes = [handle]
    return chdb


class ClickHouse:
    """An embedded server, to be used in a `with` block. A process has at most one open at a time.

    `options` are those of clickhouse-local, such as "--max_threads=1". Set TZ before the first is opened.
    """

    def __init__(self, data_dir: Union[str, Path], options: Sequence[str] = ()) -> None:
        words = [word.encode() for word in ("clickhouse", f"--path={data_dir}", *options)]
        self._connection = _library().chdb_connect(len(words), (ctypes.c_char_p * len(words))(*words))
        if not self._connection:
            raise ClickHouseError(f"ClickHouse did not start in {data_dir}")

    def __enter__(self) -> "ClickHouse":
        return self

    def __exit__(self, *exception: object) -> None:
        _library().chdb_close_conn(self._connection)

    def query(self, sql: Union[str, bytes], output_format: str = "TabSeparated") -> bytes:
        chdb = _library()
        text = sql.encode() if isinstance(sql, str) else sql
        name = output_format.encode()
        result = chdb.chdb_query_n(self._connection.contents, text, len(text), name, len(name))
        failure = chdb.chdb_result_error(result)
        output = b"" if failure else ctypes.string_at(chdb.chdb_result_buffer(result), chdb.chdb_result_length(result))
        chdb.chdb_destroy_query_result(result)
        if failure:
            raise ClickHouseError(failure.decode(errors="replace"))
        return output
