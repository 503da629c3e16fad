"""Topics of events. Message i is at offset i // PARTITIONS of partition i % PARTITIONS."""
import contextlib
import itertools
import time
import uuid
from pathlib import Path
from typing import Iterator

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition

from tests.bench.servers import BenchError, Server
from tests.support.broker import Broker

PARTITIONS = 4
STALL_SECONDS = 120


class Topic:
    def __init__(self, broker: Broker) -> None:
        self.address = broker.address
        self.name = f"events-{uuid.uuid4().hex[:8]}"
        broker.create_topic(self.name, PARTITIONS)

    def fill(self, events: Path, rows_per_message: int = 1, compression: str = "none") -> None:
        sender = Sender(self, linger_ms=20, compression=compression)
        with open(events, "rb") as lines:
            while message := b"".join(itertools.islice(lines, rows_per_message)):
                sender.send(message)
        sender.flush()


class Sender:
    def __init__(self, topic: Topic, linger_ms: int, compression: str = "none") -> None:
        self.count = 0
        self._topic = topic.name
        self._errors: list[object] = []
        self._producer = Producer({"bootstrap.servers": topic.address, "linger.ms": linger_ms,
                                   "enable.idempotence": True, "socket.nagle.disable": True, "log_level": 3,
                                   "delivery.report.only.error": True, "compression.type": compression,
                                   "on_delivery": lambda error, message: self._errors.append(error)})

    def send(self, line: bytes) -> None:
        while True:
            try:
                self._producer.produce(self._topic, line.rstrip(b"\n"), partition=self.count % PARTITIONS)
                self.count += 1
                return
            except BufferError:
                self._producer.poll(0.01)

    def flush(self) -> None:
        if self._producer.flush(STALL_SECONDS) or self._errors:
            raise BenchError(f"the broker did not take every event: {self._errors[:1]}")


class Group:
    """A new consumer group. Both contenders commit its offsets only after they have stored the events."""

    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        self._name = f"bench-{uuid.uuid4().hex[:8]}"

    def source_engine(self, server: Server, for_latency: bool = False) -> str:
        arguments = f"'{self._topic.address}', '{self._topic.name}', '{self._name}', 'JSONEachRow'"
        return f"Kafka({arguments}){server.kafka_settings(PARTITIONS, for_latency)}"

    @contextlib.contextmanager
    def watching(self) -> Iterator["Group"]:
        self._observer = Consumer({"bootstrap.servers": self._topic.address, "group.id": self._name})
        with contextlib.closing(self._observer):
            # The broker makes its topic of offsets on first use, which no contender should be timed on.
            self._committed_events()
            yield self

    def _committed_events(self) -> int:
        partitions = [TopicPartition(self._topic.name, partition) for partition in range(PARTITIONS)]
        try:
            return sum(max(found.offset, 0) for found in self._observer.committed(partitions, timeout=STALL_SECONDS))
        except KafkaException as error:
            raise BenchError(f"cannot read the consumer group's offsets: {error}") from error

    def wait_until_committed(self, events: int, server: Server) -> None:
        """Asks the broker and not the contender, which so spends no time on being watched."""
        committed, advanced_at = 0, time.monotonic()
        while (latest := self._committed_events()) < events:
            if latest > committed:
                committed, advanced_at = latest, time.monotonic()
            if time.monotonic() - advanced_at > STALL_SECONDS:
                raise server.failure(f"stopped at {committed} of {events} events")
            server.check_alive()
            time.sleep(0.02)
