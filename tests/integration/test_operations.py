"""What an operator does to a running pipeline: stop, seek, replay, back up, shard and replicate."""
import json
import random
import shutil
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.integration.harness import (PATIENCE_SECONDS, Daemon, Topic, copy_numbers, error_of, numbered, output_of,
                                       wait_for, wait_for_numbers)
from tests.support.server import ServerError


def configured(directory: Path, name: str, settings: str, *arguments: Path) -> Daemon:
    home = directory / name
    home.mkdir(exist_ok=True)
    (home / "riffle.conf").write_text(f"[server]\n{settings}\n" + "".join(f"pipeline = {each}\n" for each in arguments))
    return Daemon(home, "--config", home / "riffle.conf")


def relay_pipeline(directory: Path, topic: Topic, output: Topic) -> Path:
    topic.create()
    output.create()
    (directory / "relay.sql").write_text(f"""
        CREATE TABLE source (n Int64) ENGINE = {topic.engine()};
        CREATE TABLE output (n Int64) ENGINE = {output.engine()};
        CREATE MATERIALIZED VIEW numbers ENGINE = MergeTree ORDER BY n AS SELECT n FROM source;
        CREATE MATERIALIZED VIEW relay TO output AS SELECT n FROM source;""")
    return directory / "relay.sql"


def test_stopping_outlasts_a_restart(directory: Path, topic: Topic) -> None:
    output = topic.sibling("output")
    pipeline = relay_pipeline(directory, topic, output)
    with Daemon(directory, "--pipeline", pipeline) as daemon:
        daemon.sql("SYSTEM STOP PRODUCING output")
        topic.send(numbered(0, 5))
        wait_for_numbers(daemon, range(5))
        daemon.sql("SYSTEM STOP CONSUMING")
        topic.send(numbered(5, 9))
    with Daemon(directory, "--pipeline", pipeline) as daemon:
        assert daemon.wait_for_source(lambda source: source["lag"] == 4)["state"] == "held"
        assert "SYSTEM START CONSUMING" in daemon.status()["hold"]
        assert daemon.sql("SELECT count() FROM numbers") == "5\n"
        daemon.sql("SYSTEM START CONSUMING source")
        wait_for_numbers(daemon, range(9))
        wait_for(lambda: daemon.output()["waiting_messages"] == 9, daemon.status)
        assert daemon.output()["state"] == "stopped" and output.numbers() == []
        daemon.sql("SYSTEM START PRODUCING")
        daemon.wait_until_sent()
        assert output.numbers() == list(range(9))
        with pytest.raises(ServerError, match="not a Kafka table"):
            daemon.sql("SYSTEM STOP CONSUMING numbers")


def test_stopping_follows_a_table_to_its_new_name(daemon: Daemon, topic: Topic) -> None:
    output = topic.sibling("output")
    daemon.sql(relay_pipeline(daemon.directory, topic, output).read_text())
    daemon.sql(f"""SYSTEM STOP CONSUMING source; SYSTEM STOP PRODUCING output; INSERT INTO output VALUES (1);
        DROP TABLE relay; CREATE TABLE spare (n Int64) ENGINE = {topic.sibling("spare").engine()};
        RENAME TABLE output TO renamed; EXCHANGE TABLES renamed AND spare; INSERT INTO spare VALUES (2);
        DROP TABLE numbers; RENAME TABLE source TO input;
        CREATE MATERIALIZED VIEW numbers ENGINE = Memory AS SELECT n FROM input""")
    assert daemon.source("input")["state"] == "held"
    assert daemon.output()["state"] == daemon.output("spare")["state"] == "stopped"
    daemon.sql("SYSTEM START PRODUCING spare")
    daemon.wait_until_sent()
    assert sorted(output.numbers()) == [1, 2]


def test_seek(daemon: Daemon, topic: Topic) -> None:
    topic.create(2)
    now = int(time.time())
    topic.send(numbered(0, 5), timestamp=(now - 100) * 1000)
    topic.send(numbered(5, 10), timestamp=(now - 50) * 1000)
    topic.send(numbered(100, 103), partition=1, timestamp=(now - 100) * 1000)
    copy_numbers(daemon, topic.engine())
    everything = [*range(10), *range(100, 103)]
    wait_for_numbers(daemon, everything)
    for target, expected in {"TO EARLIEST": everything, "PARTITION 0 TO OFFSET 7": [7, 8, 9],
                             f"TO TIME '{now - 60}'": [5, 6, 7, 8, 9]}.items():
        daemon.sql("TRUNCATE TABLE numbers")
        daemon.sql(f"SYSTEM SEEK source {target}")
        daemon.wait_for_source(lambda source: source["lag"] == 0)
        wait_for_numbers(daemon, expected)
    for target, complaint in {"TO OFFSET 7": "partition 1: the offset must be from 0 to 3",
                              "PARTITION 2 TO LATEST": "no partition 2"}.items():
        with pytest.raises(ServerError, match=complaint):
            daemon.sql(f"SYSTEM SEEK source {target}")

    daemon.sql("SYSTEM STOP CONSUMING; TRUNCATE TABLE numbers")
    topic.send(numbered(10, 20))
    daemon.sql("SYSTEM SEEK source TO LATEST; SYSTEM START CONSUMING")
    topic.send(numbered(20, 22))
    wait_for_numbers(daemon, [20, 21])


def test_seek_is_the_way_on_from_a_recreated_topic(directory: Path, topic: Topic) -> None:
    topic.create()
    topic.send(numbered(0, 5))
    with Daemon(directory) as daemon:
        copy_numbers(daemon, topic.engine())
        wait_for_numbers(daemon, range(5))
    topic.broker.delete_topic(topic.name)
    topic.create()
    topic.send(numbered(5, 7))
    with Daemon(directory) as daemon:
        stopped = daemon.wait_for_source(lambda source: source["state"] == "stopped")
        assert "SYSTEM SEEK default.source PARTITION 0 TO EARLIEST" in stopped["last_error"]["message"]
        daemon.sql("SYSTEM SEEK default.source PARTITION 0 TO EARLIEST")
        wait_for_numbers(daemon, range(7))


def test_replaying_dead_letters(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    topic.send(['{"n":1}', '{"n":300}', '{"n":0}', '{"n":', '{"n":2}\n{"n":0}', '{"n":3}\n{"n":400}'], key="k")
    daemon.sql(f"""CREATE TABLE source (n UInt8) ENGINE = {topic.engine()};
        CREATE TABLE rows (n UInt16, offset UInt64, key String) ENGINE = MergeTree ORDER BY n;
        CREATE MATERIALIZED VIEW copy TO rows AS SELECT n, _offset AS offset, _key AS key FROM source;
        CREATE MATERIALIZED VIEW picky ENGINE = Null AS SELECT intDiv(1, n) AS q FROM source""")
    daemon.wait_for_answer("SELECT count() FROM system.dead_letter_queue", "5\n")
    replay = "SYSTEM REPLAY DEAD LETTERS source"
    assert daemon.sql(replay) == "0\t5\n"
    daemon.sql(f"CREATE OR REPLACE TABLE source (n UInt16) ENGINE = {topic.engine()}")
    assert daemon.sql(replay) == "2\t3\n"
    daemon.sql("DROP TABLE picky")
    assert daemon.sql(replay) == "2\t1\n"
    daemon.sql("""ALTER TABLE system.dead_letter_queue UPDATE raw_message = '{"n":9}' WHERE kafka_offset = 3""")
    assert daemon.sql(replay) == "1\t0\n"
    assert daemon.sql("SELECT * FROM rows ORDER BY n, offset") == "".join(
        f"{n}\t{offset}\tk\n" for n, offset in [(0, 2), (0, 4), (1, 0), (2, 4), (3, 5), (9, 3), (300, 1), (400, 5)])
    assert daemon.sql("SELECT kafka_offset FROM system.dead_letter_queue") == ""


@pytest.mark.parametrize("form", ["JSONEachRow", "CSV", "TSVWithNames", "JSONCompactEachRowWithNamesAndTypes",
                                  "RowBinaryWithNamesAndTypes", "Native"])
def test_replay_gives_each_row_of_a_message_once_and_whole(daemon: Daemon, topic: Topic, form: str) -> None:
    topic.create()
    rows = "SELECT number AS n, concat('s', toString(n)) AS s FROM numbers(5)"
    daemon.sql(f"""CREATE TABLE source (n UInt64, s String)
            ENGINE = {topic.engine("kafka_max_rows_per_message = 5").replace("JSONEachRow", form)};
        CREATE TABLE rows (n UInt64, s String) ENGINE = MergeTree ORDER BY n;
        CREATE MATERIALIZED VIEW copy TO rows AS SELECT n FROM source WHERE intDiv(1, n % 2);
        INSERT INTO source {rows}""")
    daemon.wait_for_answer("SELECT count() FROM system.dead_letter_queue", "3\n")
    daemon.sql("ALTER TABLE copy MODIFY QUERY SELECT n, s FROM source")
    assert daemon.sql("SYSTEM REPLAY DEAD LETTERS source") == "3\t0\n"
    assert daemon.sql("SELECT * FROM rows ORDER BY n") == "0\ts0\n1\t\n2\ts2\n3\t\n4\ts4\n"


@pytest.mark.parametrize("form, kind, message", [("LineAsString", "String", "1\nx\ny"),
                                                 ("CSVWithNames", "UInt8", "n\n1\nx\ny")])
def test_replaying_lines(daemon: Daemon, topic: Topic, form: str, kind: str, message: str) -> None:
    topic.create()
    topic.send([message])
    engine = topic.engine().replace("JSONEachRow", form)
    daemon.sql(f"""CREATE TABLE source (n {kind}) ENGINE = {engine}; CREATE TABLE rows (n String) ENGINE = Memory;
        CREATE MATERIALIZED VIEW copy TO rows AS SELECT n FROM source WHERE toUInt8(n)""")
    daemon.wait_for_answer("SELECT count() FROM system.dead_letter_queue", "2\n")
    daemon.sql(f"""ALTER TABLE copy MODIFY QUERY SELECT n FROM source;
        CREATE OR REPLACE TABLE source (n String) ENGINE = {engine}; SYSTEM REPLAY DEAD LETTERS source""")
    assert daemon.sql("SELECT n FROM rows ORDER BY n") == "1\nx\ny\n"


def test_a_backup_catches_up_and_stays_silent(directory: Path, topic: Topic) -> None:
    output, restored = topic.sibling("output"), directory / "restored"
    pipeline = relay_pipeline(directory, topic, output)
    restored.mkdir()
    count = 60_000
    with configured(directory, "first", f"backup_dir = {restored}", pipeline) as daemon:
        daemon.sql("CREATE TABLE bulk ENGINE = MergeTree ORDER BY h AS "
                   "SELECT cityHash64(number) AS h FROM numbers(99999)")
        producer = topic.producer()
        for n, value in enumerate(numbered(0, count)):
            producer.produce(topic.name, value)
            if n == count // 2:
                daemon.wait_for_source(lambda source: source["messages"])
                daemon.sql("BACKUP TO 'data'")
                assert 2 in {part.stat().st_nlink for part in (restored / "data").glob("*.part")}
        assert producer.flush(PATIENCE_SECONDS) == 0
        daemon.sql("DROP TABLE bulk")
        wait_for_numbers(daemon, range(count))
        daemon.wait_until_sent()

        (restored / "link").symlink_to(directory)
        for path, refusal in {"data": "ALREADY_EXISTS", "link": "ALREADY_EXISTS", "": "ACCESS_DENIED",
                              "../out": "ACCESS_DENIED", directory / "out": "ACCESS_DENIED",
                              "link/out": "ACCESS_DENIED"}.items():
            with pytest.raises(ServerError, match=refusal):
                daemon.sql(f"BACKUP TO '{path}'")
        assert not (directory / "out").exists()

    assert "every checksum matches" in output_of("check", "--data-dir", restored / "data")
    with Daemon(restored, "--pipeline", pipeline) as daemon:
        wait_for_numbers(daemon, range(count))
        assert daemon.sql("SELECT uniqExact(h) FROM bulk") == "99999\n"
        assert daemon.output()["state"] == "stopped"
        daemon.sql("TRUNCATE TABLE system.outbox; SYSTEM START PRODUCING")
        topic.send(numbered(count, count + 1))
        wait_for_numbers(daemon, range(count + 1))
        daemon.wait_until_sent()
    assert output.numbers() == list(range(count + 1))


def test_a_backup_of_other_disks_on_another_file_system(directory: Path) -> None:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        with configured(directory, "first", f"backup_dir = {elsewhere}\n[disks]\ncold = cold") as daemon:
            daemon.sql("CREATE TABLE old (day Date, h UInt64) ENGINE = MergeTree ORDER BY h TTL day TO DISK 'cold'")
            daemon.sql("INSERT INTO old SELECT '2001-01-01', cityHash64(number) FROM numbers(300000)")
            daemon.sql("OPTIMIZE TABLE old; BACKUP TO 'copy'")
        (directory / "copy.conf").write_text(
            f"[server]\ndata_dir = {elsewhere}/copy\n[disks]\ncold = {elsewhere}/copy/disk-cold\n")
        assert "1 parts" in output_of("check", "--config", directory / "copy.conf")


def test_a_failed_backup_leaves_nothing(daemon: Daemon) -> None:
    daemon.sql("CREATE TABLE t ENGINE = MergeTree ORDER BY h AS SELECT cityHash64(number) AS h FROM numbers(300000)")
    for part in daemon.data_dir.glob("*.part"):
        part.unlink()
    with pytest.raises(ServerError):
        daemon.sql("BACKUP TO 'broken'")
    assert not list((daemon.data_dir / "backups").iterdir())


def test_a_plain_copy_of_a_data_directory_is_noticed(directory: Path, topic: Topic) -> None:
    topic.create()
    with configured(directory, "first", "") as daemon:
        daemon.sql(f"CREATE TABLE output (n Int64) ENGINE = {topic.engine()}; INSERT INTO output VALUES (1)")
        daemon.wait_until_sent()
    shutil.copytree(directory / "first", directory / "copy")
    with configured(directory, "first", "") as daemon:
        daemon.sql("INSERT INTO output VALUES (2), (3)")
        daemon.wait_until_sent()
    with configured(directory, "copy", "") as daemon:
        daemon.sql("INSERT INTO output VALUES (4), (5), (6)")
        wait_for(lambda: "is a copy" in str(daemon.output()["last_error"]), daemon.status)
        assert daemon.output()["state"] == "stopped"
        daemon.sql("SYSTEM START PRODUCING")
        daemon.wait_until_sent()
    assert topic.numbers() == [1, 2, 3, 4, 5, 6]


def test_a_replica_keeps_only_recent_messages_until_it_takes_over(directory: Path, topic: Topic) -> None:
    output, count = topic.sibling("output"), 200_000
    pipeline = relay_pipeline(directory, topic, output)
    dice = random.Random(1)
    numbers = [dice.getrandbits(44) for _ in range(count)]  # Compressed, they are well over the bound.
    with configured(directory, "replica", "replica = true\noutbox_max_size = 1M", pipeline) as daemon:
        for begin in range(0, count, 10_000):
            topic.send([f'{{"n":{n}}}' for n in numbers[begin:begin + 10_000]])
        wait_for_numbers(daemon, numbers)
        assert daemon.output()["state"] == "stopped" and output.numbers() == []
        daemon.sql("SYSTEM START PRODUCING")
    with configured(directory, "replica", "replica = true", pipeline) as daemon:
        topic.send(numbered(0, 1))
        wait_for_numbers(daemon, [*numbers, 0])
        daemon.wait_until_sent()
    sent = output.numbers()
    assert len(sent) < count and sent == [*numbers, 0][-len(sent):]


def test_a_replica_that_took_over_discards_nothing(directory: Path, topic: Topic) -> None:
    topic.create()
    with configured(directory, "replica", "replica = true\noutbox_max_size = 1M") as daemon:
        daemon.sql(f"""CREATE TABLE output (n UInt64) ENGINE = {topic.engine()};
            SYSTEM START PRODUCING; SYSTEM STOP PRODUCING""")
        with pytest.raises(ServerError, match="the outbox is full"):
            for _ in range(50):
                daemon.sql("INSERT INTO output SELECT rand64() FROM numbers(10000)")
        assert daemon.sql("SELECT min(number) FROM system.outbox") == "0\n"


def test_two_shards_together_equal_one_daemon(directory: Path, topic: Topic) -> None:
    """Events come keyed by user. The rollup by country needs them keyed anew, through a second topic."""
    by_country, names = topic.sibling("by-country"), topic.sibling("names")
    topic.create(4)
    by_country.create(2)
    names.create(1)
    dice, producer = random.Random(1), topic.producer()
    events = [(dice.randrange(300), dice.randrange(12), dice.randrange(100)) for _ in range(5000)]
    for user, country, amount in events:
        producer.produce(topic.name, json.dumps({"user": user, "country": country, "amount": amount}), key=str(user))
    assert producer.flush(PATIENCE_SECONDS) == 0
    names.send(numbered(0, 12))

    def pipeline(name: str, rekeyed: Topic) -> Path:
        (directory / name).write_text(f"""
            CREATE TABLE source (user UInt32, country UInt8, amount UInt32) ENGINE = {topic.engine()};
            CREATE MATERIALIZED VIEW spent ENGINE = SummingMergeTree ORDER BY user AS SELECT user, amount FROM source;
            CREATE TABLE rekeyed (_key String, user UInt32) ENGINE = {rekeyed.engine()};
            CREATE MATERIALIZED VIEW rekey TO rekeyed AS SELECT toString(country) AS _key, user FROM source;
            CREATE MATERIALIZED VIEW countries ENGINE = AggregatingMergeTree ORDER BY country AS
                SELECT _key AS country, countState() AS events, uniqExactState(user) AS users
                FROM rekeyed GROUP BY country;
            CREATE TABLE name_stream (n UInt8) ENGINE = {names.engine("kafka_broadcast = 1")};
            CREATE MATERIALIZED VIEW names ENGINE = MergeTree ORDER BY n AS SELECT n FROM name_stream;""")
        return directory / name

    alone = topic.sibling("alone")
    alone.create(2)
    with ExitStack() as running:
        whole = running.enter_context(configured(directory, "whole", "", pipeline("whole.sql", alone)))
        shards = [running.enter_context(configured(directory, f"shard{i}", f"shard = {i}/2",
                                                   pipeline("shard.sql", by_country))) for i in range(2)]
        for group in ([whole], shards):
            wait_for(lambda: len(events) == sum(int(each.sql("SELECT countMerge(events) FROM countries"))
                                                for each in group))
        for query in ["SELECT * FROM spent",
                      "SELECT country, countMerge(events), uniqExactMerge(users) FROM countries GROUP BY country"]:
            halves = [shard.sql(query).splitlines() for shard in shards]
            assert all(halves) and sorted(halves[0] + halves[1]) == sorted(whole.sql(query).splitlines())
        assert sorted(whole.sql("SELECT country, countMerge(events) FROM countries GROUP BY country").splitlines()) == \
            sorted(f"{country}\t{count}" for country, count in Counter(event[1] for event in events).items())
        for index, shard in enumerate(shards):
            shard.wait_for_answer("SELECT count() FROM names", "12\n")
            assert [each["partition"] for each in shard.source()["partitions"]] == [index, index + 2]

        topic.broker.add_partitions(topic.name, 5)
        shards[0].wait_for_source(lambda source: "no multiple of the 2 shards" in (source["waiting_for"] or ""))
        topic.broker.add_partitions(topic.name, 6)
        topic.send(['{"user":1000,"country":1,"amount":5}'], partition=4)
        shards[0].wait_for_answer("SELECT amount FROM spent WHERE user = 1000", "5\n")

    for name, conf, complaint in [("shard0", "shard1", "holds shard 0/2, and cannot serve as 1/2"),
                                  ("shard1", "whole", "holds shard 1/2, and cannot serve as 0/1"),
                                  ("whole", "shard0", "holds shard 0/1, and cannot serve as 0/2")]:
        assert complaint in error_of("serve", "--config", directory / conf / "riffle.conf", "--data-dir",
                                     directory / name / "data", "--socket", directory / "socket")


def test_two_shards_together_hold_and_publish_the_segments_of_one_daemon(directory: Path, topic: Topic) -> None:
    rules, dice, people = topic.sibling("rules"), random.Random(1), 200
    topic.create(4)
    rules.create(1)
    scores = {}

    def update_scores() -> None:
        producer = topic.producer()
        for _ in range(1000):
            person = dice.randrange(people)
            scores[person] = dice.randrange(100)
            producer.produce(topic.name, json.dumps({"entity_id": person, "properties": {"score": scores[person]}}),
                             key=str(person))
        assert producer.flush(PATIENCE_SECONDS) == 0

    def start(name: str, shard: str, changes: Topic) -> Daemon:
        (directory / f"{name}.sql").write_text(f"""
            CREATE TABLE source (entity_id UInt32, properties String) ENGINE = {topic.engine()};
            CREATE TABLE people (tenant_id UInt8, entity_id UInt32, properties String)
                ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id);
            CREATE MATERIALIZED VIEW keep_people TO people AS SELECT * FROM source;
            CREATE TABLE rule_stream (segment_id UInt8, rule String) ENGINE = {rules.engine("kafka_broadcast = 1")};
            CREATE TABLE rules (tenant_id UInt8, segment_id UInt8, rule String)
                ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);
            CREATE MATERIALIZED VIEW keep_rules TO rules AS SELECT * FROM rule_stream;
            CREATE TABLE members ENGINE = Segments(people, rules);
            CREATE TABLE output (_key String, segment_id UInt8, change String) ENGINE = {changes.engine()};
            CREATE MATERIALIZED VIEW publish TO output AS
                SELECT toString(entity_id) AS _key, segment_id, _change AS change FROM members;""")
        return configured(directory, name, f"shard = {shard}", directory / f"{name}.sql")

    def members(daemons: list[Daemon]) -> list[tuple[int, ...]]:
        return sorted(tuple(map(int, line.split())) for daemon in daemons
                      for line in daemon.sql("SELECT segment_id, entity_id FROM members").splitlines())

    def replayed(changes: Topic) -> list[tuple[int, ...]]:
        inside: set[tuple[int, ...]] = set()
        for message in changes.read():
            change = json.loads(message.value())
            member = (change["segment_id"], int(message.key()))
            assert (member in inside) == (change["change"] == "exit")
            inside ^= {member}
        return sorted(inside)

    from_whole, from_shards = topic.sibling("from-whole"), topic.sibling("from-shards")
    from_whole.create(3)
    from_shards.create(3)
    with ExitStack() as running:
        whole = [running.enter_context(start("whole", "0/1", from_whole))]
        shards = [running.enter_context(start(f"shard{i}", f"{i}/2", from_shards)) for i in range(2)]
        for thresholds in [(20, 70), (50, 10)]:
            update_scores()
            rules.send([json.dumps({"segment_id": segment, "rule": {"prop": "score", "op": "gt", "value": threshold}})
                        for segment, threshold in enumerate(thresholds)])
            update_scores()
            expected = sorted((segment, person) for segment, threshold in enumerate(thresholds)
                              for person, score in scores.items() if score > threshold)
            for daemons, changes in [(whole, from_whole), (shards, from_shards)]:
                wait_for(lambda: members(daemons) == expected, lambda: [each.status() for each in daemons])
                wait_for(lambda: replayed(changes) == expected)
        assert all(members([shard]) for shard in shards)
