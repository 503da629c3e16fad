"""/metrics, read by Prometheus's own parser, and the example alert rules."""
import re
import shutil
import subprocess
from typing import Optional

import pytest
from prometheus_client import parser

from tests.integration.harness import Daemon, Topic, copy_numbers, define_segments, numbered, wait_for, wait_for_numbers
from tests.support.server import ROOT


class Scrape:
    def __init__(self, daemon: Daemon) -> None:
        self.text = daemon.request("GET", "/metrics")[1]
        families = parser.text_string_to_metric_families(self.text)
        self.samples = [sample for family in families for sample in family.samples]
        assert len({(each.name, *each.labels.items()) for each in self.samples}) == len(self.samples)

    def values(self, name: str, **labels: str) -> list[float]:
        return [each.value for each in self.samples
                if each.name == f"riffle_{name}" and labels.items() <= each.labels.items()]

    def value(self, name: str, **labels: str) -> Optional[float]:
        values = self.values(name, **labels)
        assert len(values) <= 1
        return values[0] if values else None


def test_sources_are_measured_by_partition(daemon: Daemon, topic: Topic) -> None:
    topic.create(partitions=2)
    topic.send([*numbered(0, 50), "broken", '{"n":50,"other":1}', None], partition=1)
    copy_numbers(daemon, topic.engine())
    wait_for_numbers(daemon, range(51))
    daemon.wait_for_source(lambda source: source["lag"] == 0 and source["state"] == "reading")
    scrape = Scrape(daemon)
    labels = {"database": "default", "table": "source", "topic": topic.name, "partition": "1"}
    for name, value in {"messages_total": 53, "rows_total": 51, "dead_letters_total": 1, "empty_messages_total": 1,
                        "offset": 53, "lag_messages": 0}.items():
        assert scrape.value(f"partition_{name}", **labels) == value, name
    assert scrape.value("partition_messages_total", partition="0") == 0
    assert scrape.value("source_unknown_keys_total") == 1
    assert scrape.value("source_state", state="reading") == sum(scrape.values("source_state")) == 1
    assert scrape.value("table_rows", table="numbers") == 51


def test_the_outbox_is_measured_as_it_fills_and_empties(daemon: Daemon, topic: Topic) -> None:
    topic.create()
    daemon.sql(f"CREATE TABLE sink (n Int64) ENGINE = {topic.engine()}; SYSTEM STOP PRODUCING")
    daemon.sql("INSERT INTO sink SELECT number FROM numbers(25)")
    wait_for(lambda: Scrape(daemon).value("output_waiting_messages", table="sink", topic=topic.name) == 25)
    assert Scrape(daemon).value("outbox_stored_bytes")
    daemon.sql("SYSTEM START PRODUCING")
    wait_for(lambda: Scrape(daemon).value("output_messages_total") == 25)
    wait_for(lambda: Scrape(daemon).value("output_waiting_messages") == 0)


def test_segments_are_measured_whatever_their_ids(daemon: Daemon) -> None:
    define_segments(daemon, {"few": 10, r"a\0b": 20, r"a\0c": 30})
    daemon.sql("DELETE FROM people WHERE entity_id < 3")
    scrape = Scrape(daemon)
    assert [scrape.value(f"segment_{name}", table="audience", tenant="1", segment="few")
            for name in ("members", "entered_total", "exited_total")] == [7, 10, 3]
    assert scrape.value("segment_members", segment=r"a\x00c") == 27 and scrape.value("segments_defined") == 3


def test_statements_and_commits_are_counted_in_histograms(daemon: Daemon) -> None:
    daemon.sql("CREATE TABLE t (n UInt64) ENGINE = MergeTree ORDER BY n; INSERT INTO t VALUES (1), (2)")
    daemon.sql("SELECT sum(n) FROM t; SELECT 1")
    daemon.request("POST", "/", "SELECT nothing")
    scrape = Scrape(daemon)
    assert scrape.values("query_duration_seconds_count") == [3, 1, 1]
    assert scrape.values("query_failures_total") == [1, 0, 0]
    buckets = scrape.values("query_duration_seconds_bucket", kind="select")
    assert buckets == sorted(buckets) and buckets[-2:] == [3, 3]
    assert scrape.value("commit_duration_seconds_bucket", le="+Inf") == daemon.status()["commits"]["count"] >= 2
    assert scrape.value("commit_duration_seconds_sum") and scrape.value("memory_used_bytes")


def test_any_name_survives_as_a_label(daemon: Daemon) -> None:
    names = {r'a\"} 1\nriffle_forged{b=\"\\': 'a"} 1\nriffle_forged{b="\\', "é表": "é表",
             r"\xFF": r"\xFF", r"\xFEé": r"\xFEé"}
    for written in names:
        daemon.sql(f"CREATE TABLE `{written}` (n UInt8) ENGINE = Memory")
    scrape = Scrape(daemon)
    assert [scrape.value("table_rows", table=name) for name in names.values()] == [0] * len(names)
    assert not scrape.values("forged")


def test_the_rules_and_the_manual_name_the_metrics_that_exist(daemon: Daemon) -> None:
    families = set(re.findall(r"^# TYPE (\S+)", Scrape(daemon).text, re.MULTILINE))
    in_rules = set(re.findall(r"\b(riffle_\w+?)(?:_bucket)?\b", (ROOT / "conf" / "alerts.yml").read_text()))
    assert in_rules and in_rules <= families
    assert set(re.findall(r"`(riffle_\w+)`", (ROOT / "docs" / "service.md").read_text())) == families


@pytest.mark.skipif(not shutil.which("promtool"), reason="Debian's promtool comes only with a running Prometheus")
def test_promtool_accepts_the_page_and_the_rules_fire_when_they_should(daemon: Daemon) -> None:
    subprocess.run(["promtool", "check", "metrics"], input=Scrape(daemon).text, text=True, check=True)
    subprocess.run(["promtool", "test", "rules", ROOT / "tests" / "integration" / "alerts_test.yml"], check=True)
