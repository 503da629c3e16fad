"""The example pipeline, killed again and again while events flow, against a count made here."""
import json
import random
import threading
import time
from collections import defaultdict
from pathlib import Path
from typing import Callable, NamedTuple

from tests.integration.harness import PATIENCE_SECONDS, Daemon, Topic
from tests.support.server import ROOT

KILLS = 30
PARTITIONS = 4
SEED = 1
LONGEST_LIFE_SECONDS = 1.5  # Longer than the commit interval, so that some lives end after a commit and some before.


class Click(NamedTuple):
    time: int
    user_id: int
    country: str
    action: str
    amount: int


class Clicks(threading.Thread):
    """Produces until told to stop, and remembers what."""

    def __init__(self, topic: Topic) -> None:
        super().__init__(daemon=True)
        self.topic = topic
        self.good: list[Click] = []
        self.bad: list[str] = []
        self.enough = threading.Event()

    def run(self) -> None:
        dice, producer, now = random.Random(SEED), self.topic.producer(), int(time.time())
        while not self.enough.wait(0.01):
            for _ in range(100):
                click = Click(now - dice.randrange(3 * 86400), dice.randrange(5000), dice.choice("ABCD"),
                              dice.choice("xyz"), dice.randrange(100))
                self.good.append(click)
                producer.produce(self.topic.name, json.dumps(click._asdict()), partition=dice.randrange(PARTITIONS))
            self.bad.append(f'{{"user_id":"bad {len(self.bad)}"}}')
            producer.produce(self.topic.name, self.bad[-1])
            producer.poll(0)
        assert producer.flush(PATIENCE_SECONDS) == 0


def line(*fields: object) -> str:
    return "\t".join(map(str, fields))


def rollup(clicks: list[Click], key: Callable[[Click], tuple[object, ...]]) -> list[str]:
    groups = defaultdict(list)
    for click in clicks:
        groups[key(click)].append(click)
    return [line(*group, len(rows), len({row.user_id for row in rows}), sum(row.amount for row in rows))
            for group, rows in groups.items()]


def test_thirty_kills_lose_and_repeat_nothing(directory: Path, topic: Topic) -> None:
    topic.create(PARTITIONS)
    example = (ROOT / "conf" / "pipelines" / "rollups.sql").read_text()
    pipeline = directory / "rollups.sql"
    pipeline.write_text(example.replace("'localhost:9092', 'clicks'", f"'{topic.broker.address}', '{topic.name}'"))
    clicks, dice = Clicks(topic), random.Random(SEED)
    clicks.start()
    rows_at_start = set()
    for kill in range(KILLS):
        with Daemon(directory, "--pipeline", pipeline) as daemon:
            if kill % 5:  # The others may die while they start.
                rows_at_start.add(daemon.sql("SELECT count() FROM clicks"))
                daemon.wait_for_source(lambda source: source["messages"], "click_stream")
            time.sleep(dice.uniform(0, LONGEST_LIFE_SECONDS))
            daemon.kill()
    clicks.enough.set()
    clicks.join()
    assert len(rows_at_start) > 2, "no life saw a commit, so the kills proved nothing"

    totals = "countMerge(events), uniqExactMerge(users), toUInt64(sumMerge(revenue))"
    expected = {
        "SELECT toUInt32(time), user_id, country, action, amount FROM clicks":
            [line(*click) for click in clicks.good],
        f"SELECT toUInt32(hour), country, action, {totals} FROM clicks_hourly GROUP BY ALL":
            rollup(clicks.good, lambda click: (click.time // 3600 * 3600, click.country, click.action)),
        f"SELECT toUInt16(day), country, {totals} FROM clicks_daily GROUP BY ALL":
            rollup(clicks.good, lambda click: (click.time // 86400, click.country)),
        "SELECT raw_message FROM system.dead_letter_queue": clicks.bad,
    }
    with Daemon(directory, "--pipeline", pipeline) as daemon:
        daemon.wait_for_source(lambda source: source["lag"] == 0, "click_stream")
        for query, lines in expected.items():
            assert sorted(daemon.sql(query).splitlines()) == sorted(lines), query
