"""Point queries over the socket: how many are answered a second, and how long they take while events stream in."""
import itertools
import multiprocessing
import random
import re
import select
import socket
import statistics
import time
from pathlib import Path

from tests.bench import latency
from tests.bench.servers import Server
from tests.bench.topics import Topic

KEYS = 1_000_000
DISTINCT_REQUESTS = 50_000
CONNECTIONS = 16
SECONDS = 3
PACED_QUERIES_PER_SECOND = 1000
CONTENT_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Client:
    """Bare sockets, since Python's HTTP client costs more than the query that it would time."""

    def __init__(self, server: Server, template: str) -> None:
        keys = random.Random(1)
        bodies = (template.replace("{key}", str(keys.randrange(KEYS))).encode() for _ in range(DISTINCT_REQUESTS))
        self._requests = itertools.cycle([b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s"
                                          % (len(body), body) for body in bodies])
        self._server = server

    def _connect(self) -> socket.socket:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(str(self._server.directory / "socket"))
        return connection

    def _receive(self, connection: socket.socket) -> None:
        response = b""
        while received := connection.recv(1 << 16):
            response += received
            head, separator, body = response.partition(b"\r\n\r\n")
            length = CONTENT_LENGTH.search(head)
            if separator and (len(body) == int(length[1]) if length else body.endswith(b"0\r\n\r\n")):
                break
        if not response.startswith(b"HTTP/1.1 200") or response.endswith(b"Content-Length: 0\r\n\r\n"):
            raise self._server.failure(f"answered a point query with {response!r}")

    def queries_per_second(self) -> float:
        connections = [self._connect() for _ in range(CONNECTIONS)]
        for connection in connections:
            connection.sendall(next(self._requests))
        answered, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < SECONDS:
            for connection in select.select(connections, [], [])[0]:
                self._receive(connection)
                connection.sendall(next(self._requests))
                answered += 1
        for connection in connections:
            self._receive(connection)
            connection.close()
        return answered / elapsed

    def p99_seconds(self) -> float:
        times = []
        with self._connect() as connection:
            for _ in range(SECONDS * PACED_QUERIES_PER_SECOND):
                start = time.perf_counter()
                connection.sendall(next(self._requests))
                self._receive(connection)
                times.append(time.perf_counter() - start)
                time.sleep(max(0.0, 1 / PACED_QUERIES_PER_SECOND - times[-1]))
        return statistics.quantiles(times, n=100)[-1]


def measure(server: Server, topic: Topic, events: Path, templates: list[str]) -> dict[str, float]:
    """The server must be consuming the empty topic. {key} in a query is a random number below KEYS."""
    clients = [Client(server, template) for template in templates]
    figures = {f"point_{number}_per_s": client.queries_per_second() for number, client in enumerate(clients, start=1)}

    count = (latency.WARM_UP_SECONDS + (SECONDS + 1) * len(clients)) * latency.EVENTS_PER_SECOND
    context = multiprocessing.get_context("spawn")
    channel, far_end = context.Pipe()
    producer = context.Process(target=latency.produce_steadily, args=(topic, events, count, far_end), daemon=True)
    producer.start()
    channel.send("go")
    time.sleep(latency.WARM_UP_SECONDS)
    loaded = {f"point_{number}_p99_ms": 1e3 * client.p99_seconds() for number, client in enumerate(clients, start=1)}
    is_valid = latency.kept_pace(channel.recv(), count)
    producer.join()
    return figures | loaded if is_valid else figures
