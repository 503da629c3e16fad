"""Runs the program under test, which RIFFLE names, as its users do."""
import json
import os
import re
import subprocess
import time
from contextlib import closing
from pathlib import Path
from typing import Any, Callable, Iterable, Mapping, Optional, Sequence, Union

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition

from tests.support.broker import Broker
from tests.support.server import ROOT, ServerProcess, UnixConnection

RIFFLE = os.environ.get("RIFFLE", str(ROOT / "build" / "riffle"))
PATIENCE_SECONDS = 120
IS_SANITIZED = "sanitize" in Path(RIFFLE).parent.name


def wait_for(condition: Callable[[], Any], describe: Callable[[], object] = str) -> Any:
    """The first true value that the condition gives."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain: {describe()}"
        time.sleep(0.02)
    return value


def riffle(*arguments: Union[str, Path], stdin: str = "", zone: str = "UTC") -> "subprocess.CompletedProcess[str]":
    return subprocess.run([RIFFLE, *arguments], input=stdin, capture_output=True, text=True,
                          env={**os.environ, "TZ": zone}, timeout=PATIENCE_SECONDS)


def output_of(*arguments: Union[str, Path], stdin: str = "", zone: str = "UTC") -> str:
    result = riffle(*arguments, stdin=stdin, zone=zone)
    assert result.returncode == 0, result.stderr
    return result.stdout


def error_of(*arguments: Union[str, Path], stdin: str = "") -> str:
    result = riffle(*arguments, stdin=stdin)
    assert result.returncode in (1, 2), result.stdout + result.stderr
    return result.stderr


class Daemon(ServerProcess):
    """`riffle serve`. Leaving its `with` block checks that it ended cleanly, which is where sanitizers object."""

    name = "riffle"

    def __init__(self, directory: Path, *arguments: Union[str, Path]) -> None:
        super().__init__(directory)
        self.socket = directory / "socket"
        self._arguments = [str(argument) for argument in arguments]
        self._was_killed = False

    def command(self, socket_path: Path) -> list[str]:
        return [RIFFLE, "serve", "--data-dir", str(self.data_dir), "--socket", str(socket_path), *self._arguments]

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        assert self._was_killed or self._process.returncode == 0, self.log()

    def kill(self) -> None:
        self.check_alive()
        self._was_killed = True
        self._process.kill()
        self._process.wait()

    def kill_and_restart(self) -> None:
        self.kill()
        super().kill_and_restart()
        self._was_killed = False

    def log(self) -> str:
        return (self.directory / "log").read_text(errors="replace")

    def url(self) -> str:
        """Of its TCP listener."""
        return str(re.findall(r"listening on (\S+)", self.log())[0])

    def connect(self) -> UnixConnection:
        return UnixConnection(self.socket)

    def request(self, method: str, target: str, body: Union[str, Iterable[bytes], None] = None,
                headers: Optional[Mapping[str, str]] = None) -> tuple[int, str]:
        self._connection.request(method, target, body, dict(headers or {}))
        response = self._connection.getresponse()
        return response.status, response.read().decode()

    def status(self) -> Any:
        return json.loads(self.request("GET", "/status")[1])

    def source(self, name: str = "source") -> Any:
        return wait_for(lambda: next((each for each in self.status()["sources"] if each["name"] == name), None))

    def wait_for_source(self, condition: Callable[[Any], object], name: str = "source") -> Any:
        return wait_for(lambda: source if condition(source := self.source(name)) else None, lambda: self.source(name))

    def output(self, name: str = "output") -> Any:
        return wait_for(lambda: [each for each in self.status()["outbox"]["outputs"] if each["name"] == name])[0]

    def wait_until_sent(self) -> None:
        self.wait_for_answer("SELECT count() FROM system.outbox", "0\n")

    def wait_for_answer(self, query: str, answer: str) -> None:
        wait_for(lambda: self.sql(query) == answer, lambda: (self.sql(query), self.status(), self.log()))


class Topic:
    """A name on a broker; the topic need not exist."""

    def __init__(self, broker: Broker, name: str) -> None:
        self.broker, self.name = broker, name

    def create(self, partitions: int = 1, config: Optional[Mapping[str, str]] = None) -> None:
        self.broker.create_topic(self.name, partitions, config)

    def producer(self, properties: Optional[Mapping[str, object]] = None) -> Any:
        return Producer({"bootstrap.servers": self.broker.address, "enable.idempotence": True, "log_level": 0,
                         "queue.buffering.max.messages": 10_000_000, **(properties or {})})

    def send(self, values: Sequence[Optional[str]], partition: int = 0,
             properties: Optional[Mapping[str, object]] = None, **envelope: object) -> None:
        failures: list[object] = []

        def note_failure(error: object, message: object) -> None:
            failures.append(error)

        producer = self.producer({"on_delivery": note_failure, "delivery.report.only.error": True,
                                  **(properties or {})})
        for value in values:
            producer.produce(self.name, value, partition=partition, **envelope)
        assert producer.flush(PATIENCE_SECONDS) == 0 and not failures

    def sibling(self, suffix: str) -> "Topic":
        return Topic(self.broker, f"{self.name}-{suffix}")

    def _consumer(self, isolation: str) -> Any:
        return Consumer({"bootstrap.servers": self.broker.address, "group.id": "test", "log_level": 0,
                         "enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 10,
                         "isolation.level": isolation})

    def read(self, isolation: str = "read_committed") -> list[Any]:
        """Every message that it has now, in order within each partition. It waits for open transactions to end."""
        with closing(self._consumer("read_uncommitted")) as surveyor:
            ends = {partition: surveyor.get_watermark_offsets(TopicPartition(self.name, partition))[1]
                    for partition in surveyor.list_topics(self.name, PATIENCE_SECONDS).topics[self.name].partitions}
        messages = []
        with closing(self._consumer(isolation)) as consumer:
            consumer.assign([TopicPartition(self.name, partition, OFFSET_BEGINNING) for partition in ends])
            while ends:
                message = consumer.poll(PATIENCE_SECONDS)
                if not message.error():
                    messages.append(message)
                    continue
                assert message.error().code() == KafkaError._PARTITION_EOF, message.error()
                if message.offset() >= ends.get(message.partition(), 0):
                    ends.pop(message.partition(), None)
        return messages

    def numbers(self) -> list[int]:
        return [json.loads(message.value())["n"] for message in self.read()]

    def engine(self, settings: str = "") -> str:
        """Its name serves as the group's too."""
        engine = f"Kafka('{self.broker.address}', '{self.name}', '{self.name}', 'JSONEachRow')"
        return engine + (f" SETTINGS {settings}" if settings else "")


def numbered(begin: int, end: int) -> list[str]:
    return [f'{{"n":{n}}}' for n in range(begin, end)]


def copy_numbers(daemon: Daemon, engine: str, select: str = "n") -> None:
    daemon.sql(f"CREATE TABLE source (n Int64) ENGINE = {engine}")
    daemon.sql("CREATE TABLE numbers (n Int64) ENGINE = MergeTree ORDER BY n")
    daemon.sql(f"CREATE MATERIALIZED VIEW copy TO numbers AS SELECT {select} FROM source")


def wait_for_numbers(daemon: Daemon, expected: Iterable[int]) -> None:
    """Until the table of copy_numbers has these, each once."""
    numbers = list(expected)
    daemon.wait_for_answer("SELECT count(), uniqExact(n), sum(n) FROM numbers",
                           f"{len(numbers)}\t{len(numbers)}\t{sum(numbers)}\n")


def define_segments(daemon: Daemon, sizes: Mapping[str, int]) -> None:
    """The table `audience`, over 100 entities. The keys are the segments' ids as SQL strings spell them."""
    keyed = "ENGINE = ReplacingMergeTree ORDER BY"
    rules = ", ".join(f"""(1, '{name}', '{{"prop":"n","op":"lt","value":{size}}}')""" for name, size in sizes.items())
    daemon.sql(f"""
        CREATE TABLE people (tenant_id UInt32, entity_id UInt64, properties String) {keyed} (tenant_id, entity_id);
        CREATE TABLE criteria (tenant_id UInt32, segment_id String, rule String) {keyed} (tenant_id, segment_id);
        CREATE TABLE audience ENGINE = Segments(people, criteria);
        INSERT INTO people SELECT 1, number, concat('{{"n":', toString(number), '}}') FROM numbers(100);
        INSERT INTO criteria VALUES {rules}""")
