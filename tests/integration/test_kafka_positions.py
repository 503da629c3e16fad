"""Where reading starts, and how it goes on when topics, brokers and tables change."""
from pathlib import Path

import pytest
from confluent_kafka import Consumer, TopicPartition

from tests.integration.harness import (PATIENCE_SECONDS, Daemon, Topic, copy_numbers, numbered, output_of, wait_for,
                                       wait_for_numbers)
from tests.support.broker import HOST, Broker, free_ports


def group_of(topic: Topic) -> Consumer:
    return Consumer({"bootstrap.servers": topic.broker.address, "group.id": topic.name})


def wait_until_reading(daemon: Daemon) -> None:
    daemon.wait_for_source(lambda source: source["state"] == "reading")


@pytest.mark.parametrize("start, first", [("earliest", 0), ("committed", 4), ("latest", 10)])
def test_start_offsets_hold_only_for_the_first_start(directory: Path, topic: Topic, start: str, first: int) -> None:
    topic.create()
    topic.send(numbered(0, 10))
    group_of(topic).commit(offsets=[TopicPartition(topic.name, 0, 4)], asynchronous=False)
    with Daemon(directory) as daemon:
        copy_numbers(daemon, topic.engine(f"kafka_start_offset = '{start}'"))
        wait_until_reading(daemon)
        daemon.kill()
    topic.send(numbered(10, 20))
    with Daemon(directory) as daemon:
        wait_for_numbers(daemon, range(first, 20))


def test_a_topic_made_while_the_daemon_is_down_is_read_whole(directory: Path, topic: Topic) -> None:
    with Daemon(directory) as daemon:
        copy_numbers(daemon, topic.engine("kafka_start_offset = 'latest'"))
        daemon.wait_for_source(lambda source: f"topic {topic.name}" in (source["waiting_for"] or ""))
    topic.create()
    topic.send(numbered(0, 10))
    with Daemon(directory) as daemon:
        wait_for_numbers(daemon, range(10))


def test_offsets_reach_the_group_and_the_system_table(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    topic.send(numbered(0, 10))
    copy_numbers(daemon, topic.engine())
    group = group_of(topic)
    wait_for(lambda: group.committed([TopicPartition(topic.name, 0)], PATIENCE_SECONDS)[0].offset == 10)
    assert daemon.source()["partitions"][0]["durable_offset"] == 10
    assert daemon.sql("SELECT table, assignments.topic, assignments.current_offset, num_messages_read "
                      "FROM system.kafka_consumers") == f"source\t['{topic.name}']\t[10]\t10\n"
    assert f"{topic.name}/0 " in output_of("status", "--socket", daemon.socket)


def test_sigterm_commits_what_was_visible(directory: Path, topic: Topic) -> None:
    topic.create()
    topic.send(numbered(0, 10))
    with Daemon(directory) as daemon:
        copy_numbers(daemon, topic.engine())
        wait_for_numbers(daemon, range(10))
    assert output_of("local", "--data-dir", daemon.data_dir, "-q", "SELECT count() FROM numbers") == "10\n"


def test_added_partitions_are_read_from_their_beginning(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    copy_numbers(daemon, topic.engine("kafka_start_offset = 'latest'"))
    wait_until_reading(daemon)
    topic.send(numbered(0, 10))
    topic.broker.add_partitions(topic.name, 3)
    topic.send(numbered(10, 20), partition=2)
    wait_for_numbers(daemon, range(20))


def test_consuming_follows_the_views_and_offsets_outlive_the_table(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    topic.send(numbered(0, 10))
    copy_numbers(daemon, topic.engine())
    wait_for_numbers(daemon, range(10))
    daemon.sql("DROP VIEW copy")
    topic.send(numbered(10, 20))
    wait_for(lambda: not daemon.status()["sources"])
    daemon.sql(f"DROP TABLE source; CREATE TABLE again (n Int64) ENGINE = {topic.engine()};"
               "CREATE MATERIALIZED VIEW copy TO numbers AS SELECT n FROM again")
    wait_for_numbers(daemon, range(20))


def test_views_that_come_and_go_do_not_disturb_the_others(daemon: Daemon, topic: Topic) -> None:
    topic.create(2)
    topic.send(numbered(0, 200_000))
    topic.send(numbered(200_000, 400_000), partition=1)
    copy_numbers(daemon, topic.engine())
    daemon.sql("CREATE TABLE sink (names Array(String)) ENGINE = Null")

    def churn() -> bool:
        daemon.sql("CREATE MATERIALIZED VIEW passing TO sink AS SELECT _headers.name AS names FROM source")
        daemon.sql("DROP VIEW passing")
        return int(daemon.sql("SELECT count() FROM numbers")) >= 200_000

    wait_for(churn)
    wait_for_numbers(daemon, range(400_000))


def test_a_view_without_its_target_holds_ingestion_back(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    copy_numbers(daemon, topic.engine())
    wait_until_reading(daemon)
    daemon.sql("DETACH TABLE numbers")
    topic.send(numbered(0, 10))
    daemon.wait_for_source(lambda source: source["state"] == "held")
    assert "numbers" in daemon.status()["hold"]
    daemon.sql("ATTACH TABLE numbers")
    wait_for_numbers(daemon, range(10))
    wait_until_reading(daemon)


def test_a_gap_left_by_retention_is_recorded_and_passed(directory: Path, topic: Topic) -> None:
    topic.create(config={"retention.ms": "3600000"})
    with Daemon(directory) as daemon:
        copy_numbers(daemon, topic.engine())
        wait_until_reading(daemon)
    topic.send(numbered(0, 10), timestamp=1)
    group = group_of(topic)
    wait_for(lambda: group.get_watermark_offsets(TopicPartition(topic.name, 0), PATIENCE_SECONDS) == (10, 10))
    topic.send(numbered(10, 20))
    for _ in range(2):
        with Daemon(directory) as daemon:
            wait_until_reading(daemon)
            wait_for_numbers(daemon, range(10, 20))
            gaps = daemon.source()["partitions"][0]["gaps"]
            assert gaps == {"count": 1, "offsets": 10, "last_begin": 0, "last_end": 10}


def recreate(topic: Topic, values: list[str]) -> None:
    topic.broker.delete_topic(topic.name)
    topic.create()
    topic.send(values)


def check_stopped_with_the_old_rows(daemon: Daemon) -> None:
    source = daemon.wait_for_source(lambda source: source["state"] == "stopped")
    assert "recreated" in source["partitions"][0]["last_error"]["message"]
    wait_for_numbers(daemon, range(10))


@pytest.mark.parametrize("new_length", [3, 30])
def test_a_topic_recreated_between_runs_stops(directory: Path, topic: Topic, new_length: int) -> None:
    topic.create()
    topic.send(numbered(0, 10))
    with Daemon(directory) as daemon:
        copy_numbers(daemon, topic.engine())
        wait_for_numbers(daemon, range(10))
    recreate(topic, numbered(100, 100 + new_length))
    with Daemon(directory) as daemon:
        check_stopped_with_the_old_rows(daemon)


def test_a_topic_recreated_while_it_is_read_stops(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    topic.send(numbered(0, 10))
    copy_numbers(daemon, topic.engine())
    wait_for_numbers(daemon, range(10))
    recreate(topic, numbered(100, 103))
    check_stopped_with_the_old_rows(daemon)


def test_a_late_broker_a_late_topic_and_a_restart_are_waited_for(directory: Path) -> None:
    topic = Topic(Broker(directory / "broker"), "late")

    def wait_until_waiting_for(what: str) -> None:
        daemon.wait_for_source(lambda source: source["state"] == "waiting" and what in source["waiting_for"])

    with Daemon(directory) as daemon:
        copy_numbers(daemon, topic.engine("kafka_start_offset = 'latest'"))
        wait_until_waiting_for("Connection refused")
        with topic.broker:
            wait_until_waiting_for("topic late")
            topic.create()
            topic.send(numbered(0, 10))
            wait_for_numbers(daemon, range(10))
        wait_until_waiting_for("a broker")
        with topic.broker:
            topic.send(numbered(10, 20))
            wait_for_numbers(daemon, range(20))


def test_credentials_from_the_configuration_go_only_to_its_brokers(directory: Path) -> None:
    plain, controller, secure, other = free_ports(4)
    ports = {"PLAINTEXT": plain, "SECURE": secure, "OTHER": other}
    listeners = ",".join(f"{name}://{HOST}:{port}" for name, port in ports.items())
    login = 'org.apache.kafka.common.security.plain.PlainLoginModule required user_riffle="secret";'
    broker = Broker(directory / "broker", plain, {
        "controller.quorum.voters": f"1@{HOST}:{controller}",
        "listeners": f"{listeners},CONTROLLER://{HOST}:{controller}",
        "advertised.listeners": listeners,
        "listener.security.protocol.map":
            "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SECURE:SASL_PLAINTEXT,OTHER:SASL_PLAINTEXT",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.secure.plain.sasl.jaas.config": login,
        "listener.name.other.plain.sasl.jaas.config": login,
    })
    (directory / "riffle.conf").write_text(
        f"[kafka]\nbootstrap.servers = {HOST}:{secure}\nsecurity_protocol = SASL_PLAINTEXT\nsasl.mechanism = PLAIN\n"
        "sasl.username = riffle\nsasl.password = secret\n[kafka wrong]\nsasl.password = guess\n")
    with broker, Daemon(directory, "--config", directory / "riffle.conf") as daemon:
        topic = Topic(broker, "guarded")
        topic.create()
        topic.send(numbered(0, 30_000))
        copy_numbers(daemon, f"Kafka('{HOST}:{secure}', 'guarded', 'right', 'JSONEachRow')")
        for name, port in (("wrong", secure), ("elsewhere", other)):
            daemon.sql(f"CREATE TABLE {name} (n Int64) ENGINE = Kafka('{HOST}:{port}', 'guarded', '{name}', "
                       f"'JSONEachRow'); CREATE MATERIALIZED VIEW copy_{name} TO numbers AS SELECT n FROM {name}")
        daemon.wait_for_source(lambda source: "Authentication failed" in source["waiting_for"], "wrong")
        daemon.wait_for_source(lambda source: "waiting for a broker" in source["waiting_for"], "elsewhere")
        wait_for_numbers(daemon, range(30_000))
        assert "secret" not in str(daemon.status()) + daemon.log()
