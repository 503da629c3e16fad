"""Whole pipelines, fed from Kafka."""
import json
from datetime import datetime, timedelta, timezone
from pathlib import Path

from tests.integration.harness import Daemon, Topic, wait_for
from tests.support.server import ROOT

# A type, a value as JSON, and that value as TabSeparated.
TYPED_VALUES = [
    ("Int8", "-128", "-128"),
    ("UInt64", '"18446744073709551615"', "18446744073709551615"),
    ("Float32", "0.25", "0.25"),
    ("Bool", "true", "true"),
    ("INT", "7", "7"),
    ("VARCHAR(20)", '"text"', "text"),
    ("LowCardinality(Nullable(String))", "null", "\\N"),
    ("FixedString(3)", '"ab"', "ab\\0"),
    ("Decimal(9, 2)", "-1.5", "-1.5"),
    ("Decimal(38, 10)", "1234567890123456789012345678.0123456789", "1234567890123456789012345678.0123456789"),
    ("Date", '"2024-02-29"', "2024-02-29"),
    ("Date32", '"1901-02-03"', "1901-02-03"),
    ("DateTime('Asia/Kolkata')", '"2024-01-01T00:00:00Z"', "2024-01-01 05:30:00"),
    ("DateTime64(6, 'America/New_York')", "1720000000123456", "2024-07-03 05:46:40.123456"),
    ("Enum8('no' = -1, 'yes' = 1)", '"yes"', "yes"),
    ("UUID", '"00112233-4455-6677-8899-aabbccddeeff"', "00112233-4455-6677-8899-aabbccddeeff"),
    ("IPv4", '"10.0.0.1"', "10.0.0.1"),
    ("IPv6", '"2001:db8::1"', "2001:db8::1"),
    ("Array(Nullable(Int16))", "[1,null]", "[1,NULL]"),
    ("Tuple(UInt8, String)", '[1,"a"]', "(1,'a')"),
    ("Tuple(x Float64, y Array(Date))", '{"y":["2024-01-01"],"x":1.5}', "(1.5,['2024-01-01'])"),
    ("Map(String, Array(UInt8))", '{"k":[1]}', "{'k':[1]}"),
    ("JSON", '{"a":{"b":1}}', '{"a":{"b":1}}'),
]


def test_every_type_passes_through_views_keys_and_parts(directory: Path, topic: Topic) -> None:
    names = [f"c{i}" for i in range(len(TYPED_VALUES))]
    keys = ", ".join(names)
    columns = ", ".join(f"{name} {type_name}" for name, (type_name, _, _) in zip(names, TYPED_VALUES))
    fields = ",".join(f'"{name}":{value}' for name, (_, value, _) in zip(names, TYPED_VALUES))
    topic.create()
    topic.send([f'{{{fields},"n.a":[{n}],"n.b":["x"]}}' for n in (1, 2, 4)])
    query = "SELECT *, doubled FROM totals"
    answer = "\t".join([text for _, _, text in TYPED_VALUES] + ["7", "['x']", "14"]) + "\n"
    with Daemon(directory) as daemon:
        daemon.sql(f"CREATE TABLE source ({columns}, n Nested(a UInt8, b String)) ENGINE = {topic.engine()}")
        daemon.sql(f"CREATE TABLE totals ({columns}, total SimpleAggregateFunction(sum, UInt64), "
                   "last SimpleAggregateFunction(anyLast, Array(String)), doubled UInt64 ALIAS total * 2) "
                   f"ENGINE = AggregatingMergeTree ORDER BY ({keys}) SETTINGS allow_nullable_key = 1")
        daemon.sql(f"CREATE MATERIALIZED VIEW summing TO totals AS SELECT {keys}, sum(n.a[1]) AS total, "
                   f"anyLast(n.b) AS last FROM source GROUP BY {keys}")
        daemon.wait_for_answer(query, answer)
    with Daemon(directory) as daemon:
        assert daemon.sql(query) == answer
        assert daemon.sql(f"SELECT {names[-1]}.a.b FROM totals") == "1\n"


def test_the_coupon_example_finds_the_farm(directory: Path, topic: Topic) -> None:
    start = datetime.now(timezone.utc) - timedelta(hours=1)

    def path(account: int, device: str, *steps: str) -> list[str]:
        return [json.dumps({"time": (start + timedelta(seconds=second)).isoformat(), "account": account, "step": step,
                            "details": {"device": device, "coupon": "NEW10"}}) for second, step in enumerate(steps)]

    messages = path(0, "alone", "signup", "claim", "redeem")
    for account in range(1, 5):
        messages += reversed(path(account, "farm", "signup", "claim", "redeem"))
        messages += path(10 + account, "family", "signup", "browse", "claim", "redeem")
        messages += path(20 + account, "idle", "signup", "claim")
    topic.create()
    topic.send(messages)
    pipeline = directory / "coupons.sql"
    example = (ROOT / "conf" / "pipelines" / "coupons.sql").read_text()
    pipeline.write_text(example.replace("'localhost:9092', 'shop'", f"'{topic.broker.address}', '{topic.name}'"))
    with Daemon(directory, "--pipeline", pipeline) as daemon:
        daemon.wait_for_answer("SELECT * FROM coupon_farms", "farm\t4\tsignup > claim > redeem\n")


def test_populate_misses_and_repeats_no_row_while_kafka_flows(daemon: Daemon, topic: Topic) -> None:
    rounds, rows_per_round = 8, 20_000
    topic.create()
    daemon.sql(f"CREATE TABLE source (n Int64) ENGINE = {topic.engine()}")
    daemon.sql("CREATE MATERIALIZED VIEW numbers ENGINE = MergeTree ORDER BY n AS SELECT n FROM source")
    wait_for(lambda: daemon.source()["partitions"])
    producer = topic.producer({"linger.ms": 0})
    for n in range(rounds * rows_per_round):
        producer.produce(topic.name, f'{{"n":{n}}}')
        if n % rows_per_round == rows_per_round // 2:
            daemon.sql(f"CREATE MATERIALIZED VIEW copy{n // rows_per_round} ENGINE = MergeTree ORDER BY n POPULATE "
                       "AS SELECT n FROM numbers")
    producer.flush()
    total = rounds * rows_per_round
    for view in range(rounds):
        daemon.wait_for_answer(f"SELECT count(), uniqExact(n) FROM copy{view}", f"{total}\t{total}\n")
