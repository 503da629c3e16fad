"""Segments fed from Kafka and writing to it: kills, downtime, a broker out of reach, and edits beside ingestion."""
import json
import random
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest

from tests.integration.harness import Daemon, Topic, wait_for
from tests.support.broker import Broker

KILLS = 8
PARTITIONS = 3
ENTITIES = 300
CART = {"sequence": [{"event": "cart"}, {"event": "purchase", "absent": True}], "within": "4s"}
TABLES = """
CREATE TABLE entities (tenant_id UInt8, entity_id UInt32, properties String)
ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id);
CREATE TABLE criteria (tenant_id UInt8, segment_id String, rule String)
ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);
CREATE TABLE events (tenant_id UInt8, entity_id UInt32, event String, properties String, event_time DateTime64(3))
ENGINE = MergeTree ORDER BY (entity_id, event_time);
CREATE TABLE audience ENGINE = Segments(entities, criteria, events);
CREATE TABLE changes (segment_id String, entity_id UInt32, change String, cause String, time DateTime64(3))
ENGINE = MergeTree ORDER BY tuple();
CREATE MATERIALIZED VIEW record TO changes AS
SELECT segment_id, entity_id, _change AS change, _cause AS cause, _changed_at AS time FROM audience;
"""
MEMBERS = "SELECT segment_id, entity_id FROM audience"


def write_pipeline(directory: Path, topic: Topic, more: str = "") -> Path:
    """One topic has all three kinds of row: an event has a name, a rule has a segment, and the rest are entities."""
    path = directory / "pipeline.sql"
    path.write_text(TABLES + more + f"""
        CREATE TABLE source (entity_id UInt32, event String, properties String, event_time DateTime64(3),
            segment_id String, rule String) ENGINE = {topic.engine()};
        CREATE MATERIALIZED VIEW a TO entities AS
        SELECT entity_id, properties FROM source WHERE event = '' AND segment_id = '';
        CREATE MATERIALIZED VIEW b TO criteria AS SELECT segment_id, rule FROM source WHERE segment_id != '';
        CREATE MATERIALIZED VIEW c TO events AS
        SELECT entity_id, event, properties, event_time FROM source WHERE event != '';
        """)
    return path


def event(entity: int, name: str, seconds: float) -> str:
    return json.dumps({"entity_id": entity, "event": name, "event_time": round(seconds, 3)})


def rule(segment: str, tree: Any) -> str:
    return json.dumps({"segment_id": segment, "rule": tree})


def replay(changes: list[tuple[str, int, str]]) -> set[str]:
    members: set[str] = set()
    for segment, entity, change in changes:
        member = f"{segment}\t{entity}"
        assert (member in members) == (change == "exit"), f"{member} has two of {change} in a row"
        members ^= {member}
    return members


def wait_until_read(daemon: Daemon, topic: Topic) -> None:
    ends = len(topic.read())
    daemon.wait_for_source(lambda source: sum(each["offset"] or 0 for each in source["partitions"]) == ends)


def test_the_topic_of_changes_replays_to_the_members_across_kills(directory: Path, topic: Topic) -> None:
    dice, changes = random.Random(1), topic.sibling("changes")
    topic.create(PARTITIONS, {"retention.ms": "-1"})
    changes.create(PARTITIONS, {"retention.ms": "-1"})
    pipeline = write_pipeline(directory, topic, f"""
        CREATE TABLE output (_key String, segment_id String, entity_id UInt32, change String)
        ENGINE = {changes.engine("kafka_map_virtual_columns_on_write = 1")};
        CREATE MATERIALIZED VIEW publish TO output AS
        SELECT toString(entity_id) AS _key, segment_id, entity_id, _change AS change FROM audience;""")
    topic.send([rule("recent", {"event": "visit", "window": "1s"}), rule("loyal", {"event": "visit", "value": 4}),
                rule("high_and_away", {"all": [{"segment": "high"}, {"not": {"segment": "recent"}}]})])
    stop = threading.Event()

    def produce() -> None:
        producer = topic.producer()
        while not stop.wait(0.005):
            entity = dice.randrange(ENTITIES)
            producer.produce(topic.name, event(entity, "visit", time.time()), partition=entity % PARTITIONS)
            for entity in dice.sample(range(ENTITIES), 5):
                profile = {"entity_id": entity, "properties": {"score": dice.randrange(100)}}
                producer.produce(topic.name, json.dumps(profile), partition=entity % PARTITIONS)
            if dice.random() < 0.02:
                producer.produce(topic.name, rule("high", {"prop": "score", "op": "gt", "value": dice.randrange(80)}),
                                 partition=0)
        producer.flush()

    with Daemon(directory, "--pipeline", pipeline) as daemon:
        thread = threading.Thread(target=produce)
        thread.start()
        try:
            for kill in range(KILLS):
                wait_for(lambda: daemon.output()["transactions"] > kill % 4, daemon.status)
                daemon.kill_and_restart()
        finally:
            stop.set()
            thread.join()
        wait_until_read(daemon, topic)
        wait_for(lambda: not daemon.status()["segments"][0]["clock_held_by"])
        daemon.wait_for_answer("SELECT count() FROM audience WHERE segment_id = 'recent'", "0\n")
        daemon.wait_until_sent()
        members = set(daemon.sql(MEMBERS).splitlines())
        rows = [json.loads(message.value()) for message in changes.read()]
        assert len(rows) == int(daemon.sql("SELECT count() FROM changes")) > 2 * len(members) > 0
        assert replay([(row["segment_id"], row["entity_id"], row["change"]) for row in rows]) == members
        daemon.sql("CREATE TABLE from_scratch ENGINE = Segments(entities, criteria, events)")
        assert set(daemon.sql("SELECT segment_id, entity_id FROM from_scratch").splitlines()) == members


@pytest.mark.parametrize("has_clock_started", [True, False])
def test_a_purchase_during_downtime_keeps_its_buyer_out(directory: Path, topic: Topic, has_clock_started: bool) -> None:
    topic.create(PARTITIONS, {"retention.ms": "-1"})
    pipeline = write_pipeline(directory, topic)
    with Daemon(directory, "--pipeline", pipeline) as daemon:
        if has_clock_started:
            wait_for(lambda: not daemon.status()["segments"][0]["clock_held_by"])
        daemon.sql(f"INSERT INTO criteria VALUES (0, 'abandoned', '{json.dumps(CART)}')")
        daemon.sql("INSERT INTO entities VALUES (0, 1, '{}'), (0, 2, '{}')")
        carted = round(time.time()) + 2
        daemon.sql(f"INSERT INTO events VALUES (0, 1, 'cart', '', {carted}), (0, 2, 'cart', '', {carted})")
        daemon.kill()
    # The purchase lies behind a backlog, while the other partitions have nothing, or only later messages.
    backlog = [event(9, "view", carted)] * 30_000 + [event(1, "purchase", carted + 1)]
    topic.send(backlog, timestamp=(carted + 1) * 1000)
    wait_for(lambda: time.time() > carted + 5)
    topic.send([event(9, "view", time.time())], partition=1)
    with Daemon(directory, "--pipeline", pipeline) as daemon:
        daemon.wait_for_answer("SELECT entity_id, change, cause, toUnixTimestamp(time) FROM changes",
                               f"2\tenter\tclock\t{carted + 4}\n")
        assert daemon.sql(MEMBERS) == "abandoned\t2\n"
        wait_for(lambda: daemon.status()["segments"][0]["events_of_unknown_entities"] == 30_001, daemon.status)


def test_the_clock_waits_for_a_broker_out_of_reach(directory: Path, broker: Broker, topic: Topic) -> None:
    topic.create()
    with Daemon(directory, "--pipeline", write_pipeline(directory, topic)) as daemon:
        daemon.sql(f"INSERT INTO criteria VALUES (0, 'abandoned', '{json.dumps(CART)}')")
        daemon.sql("INSERT INTO entities VALUES (0, 1, '{}')")
        wait_for(lambda: not daemon.status()["segments"][0]["clock_held_by"])
        broker.kill()
        try:
            carted = time.time()
            daemon.sql("INSERT INTO events VALUES (0, 1, 'cart', '', now64())")
            wait_for(lambda: time.time() > carted + 5)
            assert daemon.status()["segments"][0]["clock_held_by"] == "default.source"
            assert daemon.sql(MEMBERS) == ""
        finally:
            broker.start()
        daemon.wait_for_answer(MEMBERS, "abandoned\t1\n")


def test_a_new_table_starts_its_clock_at_the_latest_stored_event(directory: Path, topic: Topic) -> None:
    topic.create(1, {"retention.ms": "-1"})
    now = round(time.time())
    with Daemon(directory) as daemon:
        for statement in TABLES.split(";")[:3]:
            daemon.sql(statement)
        daemon.sql(f"INSERT INTO criteria VALUES (0, 'abandoned', '{json.dumps(CART)}'), "
                   """(0, 'recent', '{"event": "cart", "window": "1d"}')""")
        daemon.sql("INSERT INTO entities VALUES (0, 1, '{}'), (0, 2, '{}')")
        daemon.sql(f"INSERT INTO events VALUES (0, 1, 'cart', '', {now - 900_000}), (0, 1, 'purchase', '', "
                   f"{now - 899_999}), (0, 2, 'cart', '', {now - 60}), (0, 1, 'view', '', {now + 900_000})")
    topic.send([event(2, "purchase", now - 59)], timestamp=(now - 59) * 1000)
    with Daemon(directory, "--pipeline", write_pipeline(directory, topic)) as daemon:
        wait_until_read(daemon, topic)
        wait_for(lambda: not daemon.status()["segments"][0]["clock_held_by"])
        assert daemon.sql(MEMBERS) == "recent\t2\n"
        assert daemon.sql("SELECT * FROM changes WHERE cause != 'criteria'") == ""


def test_a_changed_pipeline_file_sends_only_differences(directory: Path) -> None:
    pipeline = directory / "pipeline.sql"
    pipeline.write_text(TABLES)
    with Daemon(directory, "--pipeline", pipeline) as daemon:
        daemon.sql("INSERT INTO entities VALUES (0, 1, '{}')")
        daemon.sql("INSERT INTO events VALUES (0, 1, 'view', '', now64())")
        daemon.sql("""INSERT INTO criteria VALUES (0, 'all', '{"all": []}'), (0, 'seen', '{"event": "view"}')""")
        daemon.sql("TRUNCATE TABLE changes")
    pipeline.write_text(TABLES.replace("criteria, events)", "criteria, others)") + "CREATE TABLE others AS events;")
    with Daemon(directory, "--pipeline", pipeline) as daemon:
        assert daemon.sql("SELECT segment_id, change, cause FROM changes") == "seen\texit\tevent\n"


def test_invalid_rules_from_kafka_become_dead_letters(directory: Path, topic: Topic) -> None:
    topic.create()
    topic.send([rule("a", {"segment": "b"}), rule("c", {"all": []}), rule("b", {"not": {"segment": "a"}}),
                rule("c", {"any": [{"prop": "x", "op": "above", "value": 1}]}), '{"entity_id":1}'])
    with Daemon(directory, "--pipeline", write_pipeline(directory, topic)) as daemon:
        daemon.wait_for_answer(MEMBERS, "c\t1\n")
        assert daemon.sql("SELECT kafka_offset, error LIKE '%cycle%', error LIKE '%$.any[0].op%' "
                          "FROM system.dead_letter_queue ORDER BY ALL") == "2\t1\t0\n3\t0\t1\n"
        states = daemon.sql("SELECT segment_id, state, members FROM system.segments ORDER BY ALL")
        assert states == "a\tready\t0\nc\tready\t1\n"


def test_rows_that_arrive_during_a_build_are_in_its_result(directory: Path, topic: Topic) -> None:
    topic.create()
    with Daemon(directory, "--pipeline", write_pipeline(directory, topic)) as daemon:
        daemon.sql("INSERT INTO entities SELECT 0, number, concat('{\"n\":', toString(number % 100), '}') "
                   "FROM numbers(100000)")
        stop = threading.Event()

        def edit_rules() -> None:
            with closing(daemon.connect()) as connection:
                for edit in range(10_000):
                    few = {"prop": "n", "op": "eq", "value": edit % 3}
                    tree = few if edit % 4 < 2 else {"any": [few, {"event": "visit", "value": edit % 3 + 1}]}
                    connection.request("POST", "/", f"INSERT INTO criteria VALUES (0, 'few', '{json.dumps(tree)}')")
                    assert connection.getresponse().read() == b""
                    if stop.is_set():
                        return

        thread = threading.Thread(target=edit_rules)
        thread.start()
        try:
            dice, overlaps = random.Random(2), 0
            building = "SELECT state = 'building', entered FROM system.segments"
            while overlaps < 20 and thread.is_alive():
                before, entity = daemon.sql(building), dice.randrange(ENTITIES)
                daemon.sql(f"INSERT INTO entities VALUES (0, {entity}, '{{\"n\":{dice.randrange(3)}}}')")
                daemon.sql(f"INSERT INTO events VALUES (0, {entity + 1}, 'visit', '', now())")
                overlaps += before.startswith("1") and daemon.sql(building).startswith("1")
            assert overlaps == 20
        finally:
            stop.set()
            thread.join()
        members = set(daemon.sql(MEMBERS).splitlines())
        changes = daemon.sql("SELECT segment_id, entity_id, change FROM changes")
        rows = [line.split("\t") for line in changes.splitlines()]
        assert replay([(segment, int(entity), change) for segment, entity, change in rows]) == members
        daemon.kill_and_restart()
        assert set(daemon.sql(MEMBERS).splitlines()) == members
