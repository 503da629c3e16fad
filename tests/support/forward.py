"""A loopback port that leads to a Unix socket, as `ssh -L` gives."""
import contextlib
import select
import socket
import socketserver
import threading
from pathlib import Path
from typing import Iterator


@contextlib.contextmanager
def forwarded(path: Path) -> Iterator[int]:
    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.socket(socket.AF_UNIX) as inner, contextlib.suppress(OSError):
                inner.connect(str(path))
                others = {inner: self.request, self.request: inner}
                while data := (ready := select.select(list(others), [], [])[0][0]).recv(1 << 16):
                    others[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
