"""A trial starts one contender on an empty directory, puts it to one use and returns figures by name."""
import contextlib
import functools
import statistics
import time
from typing import Callable, Iterator

from tests.bench import latency, points, segments
from tests.bench.answers import first_difference
from tests.bench.servers import BenchError, Riffle, Server
from tests.bench.topics import Group, Topic
from tests.bench.workload import Workload
from tests.support.broker import Broker

Figures = dict[str, float]
Trial = Callable[[Server], Figures]

MEASURES = ["kafka", "file", "queries", "disk", "idle", "latency", "points", "restart", "segments", "changes"]
QUERY_REPEATS = 5
IDLE_SECONDS = 3
MEGABYTE = 1e6


class Trials:
    def __init__(self, workload: Workload, measures: list[str], latency_seconds: int, broker: Callable[[], Broker]):
        self._workload = workload
        self._measures = measures
        self._latency_seconds = latency_seconds
        self._broker = broker
        self._events = workload.events_file()
        workload.pipeline(Riffle.name, "Null")  # Makes the files that it needs, before anything is timed.
        self._first_answers: dict[int, tuple[str, str]] = {}

    def chosen(self) -> Iterator[Trial]:
        if "kafka" in self._measures:
            yield self.kafka
        if {"file", "queries", "disk"}.intersection(self._measures):
            yield self.file
        if "idle" in self._measures:
            yield self.idle
        if "latency" in self._measures:
            yield self.latency
        if "points" in self._measures and self._workload.optional_statements("points"):
            yield self.points
        if "restart" in self._measures and self._workload.optional_statements("restart"):
            yield self.restart
        if "segments" in self._measures and self._workload.optional_statements("new_segment"):
            yield self.segments
        if "changes" in self._measures and self._workload.optional_statements("new_segment"):
            yield self.changes

    def kafka(self, server: Server) -> Figures:
        with Group(self._filled_topic).watching() as group, self._timing("kafka", server) as figures:
            self._create_pipeline(server, group.source_engine(server))
            group.wait_until_committed(self._workload.rows, server)
        self._check_answers(server)
        return figures

    def file(self, server: Server) -> Figures:
        """Queries are timed on fully merged tables, which is ClickHouse's best case."""
        self._create_pipeline(server, "Null")
        with self._timing("file", server) as figures:
            server.sql(f"INSERT INTO source FROM INFILE '{self._events}' FORMAT JSONEachRow")
        for table in self._workload.merging_tables(server.name):
            server.sql(f"OPTIMIZE TABLE {table} FINAL")
        self._check_answers(server)
        if "disk" in self._measures:
            figures["disk_mb"] = server.stored_bytes() / MEGABYTE
        if "queries" in self._measures:
            for number, query in enumerate(self._workload.queries(server.name), start=1):
                figures[f"query_{number}_ms"] = 1e3 * median_seconds(server, query)
        return figures

    def idle(self, server: Server) -> Figures:
        self._create_pipeline(server, Group(Topic(self._broker())).source_engine(server))
        time.sleep(IDLE_SECONDS)
        return {"idle_mb": server.memory_bytes() / MEGABYTE}

    def latency(self, server: Server) -> Figures:
        topic = Topic(self._broker())
        self._create_pipeline(server, Group(topic).source_engine(server, for_latency=True))
        for statement in latency.PROGRESS_VIEW:
            server.sql(statement)
        p99 = latency.visible_p99_seconds(server, topic, self._events, self._latency_seconds)
        return {} if p99 is None else {"visible_p99_ms": 1e3 * p99}

    def points(self, server: Server) -> Figures:
        if server.name != Riffle.name:
            return {}
        topic = Topic(self._broker())
        self._create_pipeline(server, Group(topic).source_engine(server))
        for statement in self._workload.optional_statements("serving"):
            server.sql(statement)
        return points.measure(server, topic, self._events, self._workload.optional_statements("points"))

    def restart(self, server: Server) -> Figures:
        """The first write after a restart builds the key index, so the time and the memory are taken after one."""
        if server.name != Riffle.name:
            return {}
        fill, write = self._workload.optional_statements("restart")
        self._create_pipeline(server, "Null")
        server.sql(fill.replace("{keys}", str(self._workload.rows)))
        start = time.monotonic()
        server.kill_and_restart()
        server.sql(self._workload.queries(server.name)[0])
        figures = {"restart_read_s": time.monotonic() - start}
        memory_before = server.memory_bytes()
        server.sql(write)
        figures["restart_write_s"] = time.monotonic() - start
        time.sleep(2 * IDLE_SECONDS)
        key_bytes = (server.memory_bytes() - memory_before) / self._workload.rows
        return figures | {"index_bytes": key_bytes - self._workload.setting("key_bytes")}

    def segments(self, server: Server) -> Figures:
        if not isinstance(server, Riffle):
            return {}
        self._create_pipeline(server, "Null")
        server.sql(f"INSERT INTO source FROM INFILE '{self._events}' FORMAT JSONEachRow")
        return segments.measure_state(server, self._workload.rows, self._workload.optional_statements("new_segment")[0])

    def changes(self, server: Server) -> Figures:
        if not isinstance(server, Riffle):
            return {}
        return segments.measure_delays(server, Topic(self._broker()), Topic(self._broker()))

    @functools.cached_property
    def _filled_topic(self) -> Topic:
        topic = Topic(self._broker())
        topic.fill(self._events)
        return topic

    def _create_pipeline(self, server: Server, source_engine: str) -> None:
        for statement in self._workload.pipeline(server.name, source_engine):
            server.sql(statement)

    @contextlib.contextmanager
    def _timing(self, prefix: str, server: Server) -> Iterator[Figures]:
        figures: Figures = {}
        cpu_seconds, wall_seconds = server.cpu_seconds(), time.monotonic()
        yield figures
        figures[f"{prefix}_wall_s"] = time.monotonic() - wall_seconds
        figures[f"{prefix}_cpu_ns"] = 1e9 * (server.cpu_seconds() - cpu_seconds) / self._workload.rows
        figures[f"{prefix}_peak_mb"] = server.peak_memory_bytes() / MEGABYTE

    def _check_answers(self, server: Server) -> None:
        """Every load, by either contender and either way in, must answer as the first one did."""
        for number, query in enumerate(self._workload.queries(server.name), start=1):
            answer = server.sql(query)
            witness, expected = self._first_answers.setdefault(number, (server.name, answer))
            if difference := first_difference(answer, expected):
                raise BenchError(f"{server.name} disagrees with {witness} on query {number}: {difference}")


def median_seconds(server: Server, query: str) -> float:
    times = []
    for _ in range(QUERY_REPEATS):
        start = time.perf_counter()
        server.sql(query)
        times.append(time.perf_counter() - start)
    return statistics.median(times)
