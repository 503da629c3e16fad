"""The time from handing an event to the producer until a query first shows it, under a steady load.

One more view on the source keeps how far each partition has been applied, and a client polls its table. The figure so
includes the producer, the broker, the wait for the next poll and the query itself.
"""
import itertools
import multiprocessing
import statistics
import sys
import time
from array import array
from multiprocessing.connection import Connection
from pathlib import Path

from tests.bench.servers import Server
from tests.bench.topics import PARTITIONS, STALL_SECONDS, Sender, Topic

EVENTS_PER_SECOND = 100_000
TICK_EVENTS = 100
WARM_UP_SECONDS = 2
POLL_SECONDS = 0.002

PROGRESS_VIEW = [
    "CREATE TABLE progress (shard UInt64, reached AggregateFunction(max, UInt64))"
    " ENGINE = AggregatingMergeTree ORDER BY shard",
    "CREATE MATERIALIZED VIEW to_progress TO progress AS"
    " SELECT _partition AS shard, maxState(_offset) AS reached FROM source GROUP BY shard",
]


def produce_steadily(topic: Topic, events: Path, count: int, parent: Connection) -> None:
    """Runs in a process of its own. It sends one tick, waits for the word, then sends the rest and their times."""
    with open(events, "rb") as file:
        lines = itertools.cycle(list(itertools.islice(file, count)))
    sender = Sender(topic, linger_ms=1)
    tick_times = []
    start = 0.0
    while sender.count < count:
        time.sleep(max(0.0, start + sender.count / EVENTS_PER_SECOND - time.monotonic()))
        tick_times.append(time.monotonic())
        for line in itertools.islice(lines, TICK_EVENTS):
            sender.send(line)
        if not start:
            parent.recv()
            start = time.monotonic()
    sender.flush()
    parent.send(tick_times)


def kept_pace(tick_times: list[float], count: int) -> bool:
    first = WARM_UP_SECONDS * EVENTS_PER_SECOND
    rate = (count - first) / (tick_times[-1] - tick_times[first // TICK_EVENTS])
    if rate < 0.95 * EVENTS_PER_SECOND:
        print(f"This run does not count: the producer reached only {rate:,.0f} events a second.", file=sys.stderr)
    return rate >= 0.95 * EVENTS_PER_SECOND


class Watcher:
    def __init__(self, server: Server) -> None:
        self._server = server
        self.seen_at = [array("d") for _ in range(PARTITIONS)]

    def poll_until_visible(self, events: int) -> None:
        advanced_at = time.monotonic()
        while sum(map(len, self.seen_at)) < events:
            answer = self._server.sql("SELECT shard, maxMerge(reached) FROM progress GROUP BY shard")
            now = time.monotonic()
            for line in answer.splitlines():
                partition, offset = map(int, line.split())
                if fresh := offset + 1 - len(self.seen_at[partition]):
                    self.seen_at[partition].extend(array("d", [now]) * fresh)
                    advanced_at = now
            if now - advanced_at > STALL_SECONDS:
                raise self._server.failure("stopped showing new events")
            time.sleep(POLL_SECONDS)


def visible_p99_seconds(server: Server, topic: Topic, events: Path, seconds: int) -> float | None:
    """The server must be consuming the empty topic, with PROGRESS_VIEW in place. None if the load fell short."""
    count = (WARM_UP_SECONDS + seconds) * EVENTS_PER_SECOND
    context = multiprocessing.get_context("spawn")
    channel, far_end = context.Pipe()
    producer = context.Process(target=produce_steadily, args=(topic, events, count, far_end), daemon=True)
    producer.start()
    far_end.close()
    watcher = Watcher(server)
    watcher.poll_until_visible(TICK_EVENTS)
    channel.send("go")
    watcher.poll_until_visible(count)
    tick_times: list[float] = channel.recv()
    producer.join()

    first = WARM_UP_SECONDS * EVENTS_PER_SECOND
    if not kept_pace(tick_times, count):
        return None
    delays = (watcher.seen_at[event % PARTITIONS][event // PARTITIONS] - tick_times[event // TICK_EVENTS]
              for event in range(first, count))
    return statistics.quantiles(delays, n=100)[-1]
