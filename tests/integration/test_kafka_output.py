"""Messages out, as a read_committed consumer sees them."""
import json
import random
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import pytest

from tests.integration.harness import PATIENCE_SECONDS, Daemon, Topic, numbered, wait_for
from tests.support.server import ServerError

KILLS = 30
KEYS = 50
SEED = 1
LONGEST_LIFE_SECONDS = 0.4  # Counted from the first transaction, and enough for several more.


def test_envelope_compression_and_partitions(daemon: Daemon, topic: Topic) -> None:
    topic.create(7, {"retention.ms": "-1"})
    settings = "kafka_map_virtual_columns_on_write = 1, kafka_compression_codec = 'zstd', kafka_compression_level = 3"
    daemon.sql("CREATE TABLE output (_key String, _timestamp DateTime64(3), `_headers.name` Array(String), "
               f"`_headers.value` Array(String), n Int64) ENGINE = {topic.engine(settings)}")
    daemon.sql("INSERT INTO output SELECT repeat('k', number), fromUnixTimestamp64Milli(1700000000000 + number), "
               "['h', 'empty'], [toString(number), ''], number FROM numbers(40)")
    daemon.wait_until_sent()
    messages = {json.loads(message.value())["n"]: message for message in topic.read()}
    assert sorted(messages) == list(range(40))
    for n, message in messages.items():
        assert (message.key(), message.value()) == (b"k" * n, b'{"n":%d}\n' % n)
        assert message.timestamp()[1] == 1700000000000 + n
        assert message.headers() == [("h", b"%d" % n), ("empty", b"")]

    like_java = topic.sibling("java")
    like_java.create(7)
    producer = like_java.producer({"partitioner": "murmur2"})
    for n in messages:
        producer.produce(like_java.name, str(n), key="k" * n)
    assert producer.flush(PATIENCE_SECONDS) == 0
    assert {int(message.value()): message.partition() for message in like_java.read()} == {
        n: message.partition() for n, message in messages.items()}
    output = daemon.output()
    assert (output["state"], output["topic"], output["messages"]) == ("sending", topic.name, 40)


def test_a_message_that_is_too_large_blocks_nothing(daemon: Daemon, topic: Topic) -> None:
    topic.create(config={"max.message.bytes": "20000"})
    daemon.sql(f"CREATE TABLE output (n Int64, s String) ENGINE = {topic.engine()}")
    daemon.sql("CREATE MATERIALIZED VIEW again TO output AS SELECT -1 AS n, raw_message AS s "
               "FROM system.dead_letter_queue")
    # One is too large for the topic, one for the producer, and the others together for a batch.
    daemon.sql("INSERT INTO output SELECT number, repeat('xx', multiIf(number = 500, 15000, number = 900, 600000, 20)) "
               "FROM numbers(2000)")
    daemon.wait_until_sent()
    assert topic.numbers() == [n for n in range(2000) if n not in (500, 900)]
    assert daemon.sql("SELECT JSONExtractInt(raw_message, 'n') AS n, table, kafka_topic_name, error ILIKE '%large%' "
                      "FROM system.dead_letter_queue ORDER BY n") == "".join(
                          f"{n}\toutput\t{topic.name}\t1\n" for n in (500, 900))
    assert daemon.output()["dead_letters"] == 2


def test_messages_that_the_broker_finds_invalid_are_set_aside(daemon: Daemon, topic: Topic) -> None:
    topic.create(config={"cleanup.policy": "compact", "message.timestamp.after.max.ms": "3600000"})
    daemon.sql(f"CREATE TABLE output (_key Nullable(String), _timestamp DateTime, n Int64) ENGINE = {topic.engine()}")
    daemon.sql("INSERT INTO output VALUES ('a', 0, 1), ('b', '2100-01-01', 2), ('c', 0, 3), (NULL, 0, 4)")
    daemon.wait_until_sent()
    assert topic.numbers() == [1, 3]
    assert daemon.sql("SELECT JSONExtractInt(raw_message, 'n') AS n, kafka_key, table_engine "
                      "FROM system.dead_letter_queue ORDER BY n") == "2\tb\tOutbox\n4\t\tOutbox\n"


def test_messages_outlive_their_table_and_follow_a_mended_one(directory: Path, topic: Topic) -> None:
    mended = topic.sibling("mended")
    mended.create()
    with Daemon(directory) as daemon:
        daemon.sql(f"CREATE TABLE output (n Int64) ENGINE = {topic.engine()}")
        daemon.sql("INSERT INTO output VALUES (1), (2)")
        wait_for(lambda: "waiting for topic" in (daemon.output()["waiting_for"] or ""), daemon.status)
        daemon.sql("DROP TABLE output")

        daemon.sql(f"CREATE TABLE other (n Int64) ENGINE = {mended.engine('kafka_security_protocol = ' + repr('ssl'))}")
        daemon.sql("INSERT INTO other VALUES (3)")
        wait_for(lambda: daemon.output("other")["state"] == "waiting", daemon.status)
        daemon.sql(f"CREATE OR REPLACE TABLE other (n Int64) ENGINE = {mended.engine()}")
        wait_for(lambda: mended.numbers() == [3], daemon.status)
    topic.create()
    with Daemon(directory) as daemon:
        daemon.wait_until_sent()
    assert topic.numbers() == [1, 2]


def test_a_dropped_table_loses_its_producer_and_can_come_back(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    for n in range(2):
        daemon.sql(f"CREATE TABLE output (n Int64) ENGINE = {topic.engine()}; INSERT INTO output VALUES ({n})")
        daemon.wait_until_sent()
        daemon.sql("DROP TABLE output")
        wait_for(lambda: not daemon.status()["outbox"]["outputs"], daemon.status)
    assert topic.numbers() == [0, 1]


def test_a_full_outbox_pauses_only_what_feeds_it(directory: Path, topic: Topic) -> None:
    """The pipeline reads its own output back, and goes on once the topic exists."""
    count, looped, aside = 100_000, topic.sibling("looped"), topic.sibling("aside")
    topic.create()
    aside.create()
    (directory / "riffle.conf").write_text("[server]\noutbox_max_size = 1M\n")
    (directory / "loop.sql").write_text(f"""
        CREATE TABLE source (n Int64) ENGINE = {topic.engine("kafka_max_block_size = 1000")};
        CREATE TABLE output (n Int64, lap UInt8, noise String) ENGINE = {looped.engine()};
        CREATE MATERIALIZED VIEW publish TO output AS SELECT n, 1 AS lap, hex(MD5(toString(n))) AS noise FROM source;
        CREATE MATERIALIZED VIEW again TO output AS SELECT n, 2 AS lap, noise FROM output WHERE output.lap = 1;
        CREATE MATERIALIZED VIEW laps ENGINE = MergeTree ORDER BY n AS SELECT n, lap FROM output;
        CREATE TABLE aside (n Int64) ENGINE = {aside.engine()};
        CREATE MATERIALIZED VIEW kept ENGINE = MergeTree ORDER BY n AS SELECT n FROM aside;""")
    with Daemon(directory, "--config", directory / "riffle.conf", "--pipeline", directory / "loop.sql") as daemon:
        topic.send(numbered(0, count))
        wait_for(lambda: daemon.status()["outbox"]["stored_bytes"] >= 1 << 20, daemon.status)
        topic.send(numbered(count, count + 1))
        wait_for(lambda: "the outbox is full" in (daemon.status()["hold"] or ""), daemon.status)
        with pytest.raises(ServerError, match="the outbox is full"):
            daemon.sql("INSERT INTO output (n) VALUES (1)")
        aside.send(numbered(0, 3))
        daemon.wait_for_answer("SELECT count() FROM kept", "3\n")
        looped.create(2)
        daemon.wait_for_answer("SELECT lap, count(), uniqExact(n) FROM laps GROUP BY lap ORDER BY lap",
                               "".join(f"{lap}\t{count + 1}\t{count + 1}\n" for lap in (1, 2)))
        daemon.wait_until_sent()


class Counting(threading.Thread):
    """Produces 0, 1, 2... under keys that take turns, until told to stop."""

    def __init__(self, topic: Topic) -> None:
        super().__init__(daemon=True)
        self.topic, self.count, self.enough = topic, 0, threading.Event()

    def run(self) -> None:
        producer = self.topic.producer()
        while not self.enough.wait(0.01):
            for self.count in range(self.count + 1, self.count + 21):
                producer.produce(self.topic.name, f'{{"n":{self.count}}}', key=str(self.count % KEYS))
        assert producer.flush(PATIENCE_SECONDS) == 0


def test_thirty_kills_and_a_broker_restart_lose_and_repeat_nothing(directory: Path, topic: Topic) -> None:
    output = topic.sibling("output")
    topic.create(3)
    output.create(5)
    pipeline = directory / "relay.sql"
    pipeline.write_text(f"""
        CREATE TABLE source (n Int64) ENGINE = {topic.engine()};
        CREATE TABLE output (_key String, n Int64) ENGINE = {output.engine()};
        CREATE MATERIALIZED VIEW relay TO output AS SELECT _key, n FROM source;""")
    counting, dice = Counting(topic), random.Random(SEED)
    counting.start()
    for kill in range(KILLS):
        with Daemon(directory, "--pipeline", pipeline) as daemon:
            if kill % 5:  # The others may die while they connect.
                wait_for(lambda: daemon.output()["transactions"], daemon.status)
            if kill == KILLS // 2 + 1:
                topic.broker.stop()
                topic.broker.start()
                before = daemon.output()["transactions"]
                wait_for(lambda: daemon.output()["transactions"] > before, daemon.status)
            time.sleep(dice.uniform(0, LONGEST_LIFE_SECONDS))
            daemon.kill()
    counting.enough.set()
    counting.join()
    with Daemon(directory, "--pipeline", pipeline) as daemon:
        daemon.wait_for_source(lambda source: source["lag"] == 0)
        daemon.wait_until_sent()

    by_key: dict[int, list[Any]] = defaultdict(list)
    for message in output.read():
        by_key[int(message.key())].append(json.loads(message.value())["n"])
    assert by_key == {key: list(range(key or KEYS, counting.count + 1, KEYS)) for key in range(KEYS)}
    assert len(output.read("read_uncommitted")) > counting.count, "no kill fell within a transaction"
