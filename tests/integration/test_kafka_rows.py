"""What becomes of messages."""
import pytest

from tests.integration.harness import PATIENCE_SECONDS, Daemon, Topic, copy_numbers, numbered, wait_for_numbers

DEAD_LETTERS = "SELECT kafka_offset, kafka_key, raw_message FROM system.dead_letter_queue ORDER BY kafka_offset"


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_compressed_topics(daemon: Daemon, topic: Topic, codec: str) -> None:
    topic.create()
    topic.send(numbered(0, 50_000), properties={"compression.type": codec})
    copy_numbers(daemon, topic.engine())
    wait_for_numbers(daemon, range(50_000))


def test_aborted_transactions_are_skipped_and_lag_reaches_zero(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    copy_numbers(daemon, topic.engine())
    producer = topic.producer({"transactional.id": topic.name})
    producer.init_transactions(PATIENCE_SECONDS)
    for begin, end in ((0, producer.commit_transaction), (10, producer.abort_transaction),
                       (20, producer.commit_transaction), (30, producer.abort_transaction)):
        producer.begin_transaction()
        for value in numbered(begin, begin + 10):
            producer.produce(topic.name, value)
        producer.flush()
        end()
    source = daemon.wait_for_source(lambda source: [each["offset"] for each in source["partitions"]] == [44])
    assert (source["lag"], source["messages"]) == (0, 20)
    wait_for_numbers(daemon, [*range(10), *range(20, 30)])


def test_untidy_messages_pass_and_bad_rows_are_set_aside(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    topic.send(['{"n":1,"extra":0}', None, "", '{"n":2}\n{"n":"two"}\n{"n":3}', "not json", '[{"N":"4"},{"n":5}]'],
               key="k")
    copy_numbers(daemon, topic.engine())
    source = daemon.wait_for_source(lambda source: source["messages"] == 6)
    wait_for_numbers(daemon, range(1, 6))
    assert daemon.sql(DEAD_LETTERS) == '3\tk\t{"n":"two"}\n4\tk\tnot json\n'
    assert (source["rows"], source["dead_letters"], source["empty_messages"]) == (5, 2, 2)
    assert source["unknown_keys"] == {"count": 1, "names": ["extra"]}
    assert "'two'" in source["partitions"][0]["last_error"]["message"]


def test_a_message_of_nothing_but_bad_rows_is_bounded_and_loses_no_bytes(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    topic.send(['{"n":"x"}' * 50_000, '{"n":1}'])
    copy_numbers(daemon, topic.engine())
    wait_for_numbers(daemon, [1])
    assert daemon.sql("SELECT count(), sum(length(raw_message)) FROM system.dead_letter_queue") == "1000\t450000\n"


def test_a_row_that_a_view_fails_on_is_set_aside(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    topic.send(['{"n":-1}{"n":-2}', None, *numbered(0, 1000)])
    copy_numbers(daemon, topic.engine(), "n + 0 * intDiv(1, n - 500) AS n")
    wait_for_numbers(daemon, set(range(-2, 1000)) - {500})
    assert daemon.sql(DEAD_LETTERS) == '502\t\t{"n":500}\n'
    assert "ILLEGAL_DIVISION" in daemon.sql("SELECT error FROM system.dead_letter_queue")
    daemon.wait_for_source(lambda source: source["dead_letters"] == 1)


def test_stream_mode_gives_one_row_for_a_bad_message(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    topic.send(['{"n":1}{"n":2}', '{"n":3}{"n":"x"}{"n":4}', None, "?", '{"n":5}'])
    engine = topic.engine("kafka_handle_error_mode = 'stream'")
    daemon.sql(f"CREATE TABLE source (n Int64, unread String) ENGINE = {engine}")
    daemon.sql("CREATE MATERIALIZED VIEW v ENGINE = Memory AS "
               "SELECT _offset AS o, n, _raw_message AS raw, _error != '' AS failed FROM source")
    daemon.wait_for_answer("SELECT * FROM v ORDER BY o, n",
                           '0\t1\t\t0\n0\t2\t\t0\n1\t0\t{"n":3}{"n":"x"}{"n":4}\t1\n3\t0\t?\t1\n4\t5\t\t0\n')
    assert daemon.sql(DEAD_LETTERS) == ""


def test_virtual_columns_of_two_topics(daemon: Daemon, topic: Topic) -> None:
    other = Topic(topic.broker, topic.name + "-other")
    keep_old_messages = {"retention.ms": "-1"}
    topic.create(2, keep_old_messages)
    other.create(1, keep_old_messages)
    topic.send([None, '{"n":1}\n{"n":2}'], partition=1, key="k", timestamp=1577836800123,
               headers=[("a", "x"), ("b", None)])
    other.send(['{"n":3}'], timestamp=1000)
    daemon.sql(f"CREATE TABLE source (n Int64) ENGINE = Kafka SETTINGS kafka_broker_list = '{topic.broker.address}', "
               f"kafka_topic_list = '{topic.name}, {other.name}', kafka_group_name = 'g', kafka_format = 'JSONEachRow'")
    daemon.sql("CREATE MATERIALIZED VIEW v ENGINE = Memory AS SELECT n, _topic AS a, _partition AS b, _offset AS c, "
               "_key AS d, _timestamp AS e, _timestamp_ms AS f, _headers.name AS g, _headers.value AS h, _table AS i "
               "FROM source")
    first = f"{topic.name}\t1\t1\tk\t2020-01-01 00:00:00\t2020-01-01 00:00:00.123\t['a','b']\t['x','']\tsource\n"
    second = f"{other.name}\t0\t0\t\t1970-01-01 00:00:01\t1970-01-01 00:00:01.000\t[]\t[]\tsource\n"
    daemon.wait_for_answer("SELECT * FROM v ORDER BY n", f"1\t{first}2\t{first}3\t{second}")


def test_leading_bytes_can_be_skipped(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    topic.send(["ab", 'abc{"n":1}'])
    copy_numbers(daemon, topic.engine("kafka_schema_registry_skip_bytes = 3"))
    wait_for_numbers(daemon, [1])
    assert daemon.sql(DEAD_LETTERS) == "0\t\tab\n"
