"""Past each limit in docs/guarantees.md comes a refusal that says so, and that costs little time and memory."""
import tempfile
from pathlib import Path
from typing import Iterator

import pytest

from tests.integration.harness import Daemon

CPU_SECONDS_MAX = 20  # Loose enough for a build with sanitizers.
MEMORY_MIB = 256
TABLES = """
    CREATE TABLE rows (s String) ENGINE = Null;
    CREATE TABLE people (tenant_id UInt8, entity_id UInt8, properties String)
    ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id);
    CREATE TABLE rules (tenant_id UInt8, segment_id UInt8, rule String)
    ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);
    CREATE TABLE acts (tenant_id UInt8, entity_id UInt8, event String, properties String, event_time DateTime)
    ENGINE = MergeTree ORDER BY entity_id;
    CREATE TABLE audience ENGINE = Segments(people, rules, acts)"""


def listed(pattern: str, count: int, separator: str = ", ") -> str:
    return separator.join(pattern.replace("#", str(i)) for i in range(count))


def nested(opening: str, core: str, closing: str, depth: int) -> str:
    return opening * depth + core + closing * depth


def doubling_aliases(count: int) -> str:
    return "SELECT number AS a0, " + ", ".join(f"a{i} + a{i} AS a{i + 1}" for i in range(count)) + " FROM numbers(1)"


def view_chain(length: int) -> str:
    return listed("CREATE TABLE link# (n UInt8) ENGINE = Null;", length + 1, "") + "".join(
        f"CREATE MATERIALIZED VIEW pass{i} TO link{i + 1} AS SELECT n FROM link{i};" for i in range(length))


# A statement, and words that its refusal has.
CASES = {
    "statement text": ("SELECT '" + "x" * (5 << 20) + "'", "4194304"),
    "statement elements": ("SELECT [" + "1," * 300_000 + "1]", "250000"),
    "parentheses": ("SELECT " + nested("(", "1", ")", 100_000), "256"),
    "long sum": ("SELECT 1" + " + 1" * 100_000, "256"),
    "subqueries": (nested("SELECT * FROM (", "SELECT 1", ")", 101), "100"),
    "name": ("SELECT 1 AS " + "x" * 2000, "1024"),
    "expanded aliases": (doubling_aliases(60), "500000"),
    "result columns": ("SELECT " + listed("#", 10_001), "10000"),
    "aliases": ("SELECT [" + listed("1 AS a#", 20_001) + "]", "20000"),
    "lambdas": ("SELECT " + nested("arrayMap(x -> ", "x", ", [1])", 64), "64"),
    "rollup keys": ("SELECT 1 FROM numbers(1) GROUP BY ROLLUP(" + listed("number + #", 64) + ")", "63"),
    "cube keys": ("SELECT 1 FROM numbers(1) GROUP BY CUBE(" + listed("number + #", 13) + ")", "12"),
    "filled rows": ("SELECT count() FROM (SELECT 1::UInt64 AS n ORDER BY n WITH FILL TO 1000000000000)", "max_memory"),
    "table columns": ("CREATE TABLE wide (" + listed("c# UInt8", 4097) + ") ENGINE = Memory", "4096"),
    "view chain": (view_chain(66), "64"),
    "type nesting": ("SELECT CAST([] AS " + nested("Array(", "UInt8", ")", 65) + ")", "64"),
    "type names": ("WITH (1, 1) AS t0, " + ", ".join(f"(t{i}, t{i}) AS t{i + 1}" for i in range(40)) + " SELECT t40",
                   "262144"),
    "fixed string": ("SELECT toFixedString('', 65537)", "65536"),
    "array elements": ("SELECT range(600000000)", "500000000"),
    "repeat": ("SELECT repeat('x', 1000001)", "1000000"),
    "memory of a value": ("SELECT repeat(repeat('x', 1000000), 1000000)", "max_memory"),
    "memory of a sort": ("SELECT number FROM numbers(10000000000) ORDER BY -number", "max_memory"),
    "memory of a join": ("SELECT count() FROM numbers(9) a JOIN numbers(10000000000) b USING number", "max_memory"),
    "memory of a state": ("SELECT length(groupArray(number)) FROM numbers(10000000000)", "max_memory"),
    "regular expression": ("SELECT match(repeat('a', 100) || 'b', '^(a|aa)+$')", "backtracks"),
    "funnel conditions": ("SELECT windowFunnel(1)(1, " + listed("1", 33) + ")", "33"),
    "sequence pattern": ("SELECT sequenceMatch('" + "(?1)" * 300 + "')(1, 1, 1)", "255"),
    "sequence work": ("SELECT sequenceMatch('(?1)(?t>9999)(?2)')(toUInt32(number), 1, 1) FROM numbers(5000)",
                      "TOO_SLOW"),
    "quantile levels": ("SELECT quantiles(" + listed("0.5", 1025) + ")(1)", "1024"),
    "histogram bins": ("SELECT HISTOGRAM(1, 0, 1, 100001)", "100000"),
    "JSON nesting": ('INSERT INTO rows FORMAT JSONEachRow {"s":' + nested("[", "", "]", 100_000) + "}", "1024"),
    "JSON type nesting": ("SELECT '" + nested('{"a":', "1", "}", 129) + "'::JSON", "128"),
    "rule nesting": ("INSERT INTO rules VALUES (0, 0, '" + nested('{"not":', '{"all":[]}', "}", 65) + "')", "64"),
    "rule size": ("INSERT INTO rules SELECT 0, 0, '{\"all\":[]' || repeat('     ', 900000) || '}'", "4194304"),
    "rule sequence": ("INSERT INTO rules VALUES (0, 0, '{\"sequence\":[" + listed('{"event":"e"}', 33) + "]}')", "32"),
    "session parameters": ("SET " + listed("param_p# = 1", 1025), "1024"),
}


@pytest.fixture(scope="module")
def capped() -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory(prefix="riffle-") as scratch:
        Path(scratch, "riffle.conf").write_text(f"[server]\nmax_memory = {MEMORY_MIB}M\nthreads = 2\n")
        with Daemon(Path(scratch), "--config", Path(scratch, "riffle.conf")) as daemon:
            daemon.sql(TABLES)
            yield daemon


@pytest.mark.parametrize("name", CASES)
def test_a_limit_refuses_quickly_and_clearly(capped: Daemon, name: str) -> None:
    statement, words = CASES[name]
    started = capped.cpu_seconds()
    status, answer = capped.request("POST", "/", statement)
    assert status != 200 and words in answer.replace(",", ""), answer[:500]
    assert capped.cpu_seconds() - started < CPU_SECONDS_MAX
    assert capped.peak_memory_bytes() < 4 * MEMORY_MIB << 20
    assert capped.sql("SELECT 1") == "1\n"
