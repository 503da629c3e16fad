"""The benchmark's judgement: which answers agree, and which targets are met."""
import pytest

from tests.bench import report
from tests.bench.answers import first_difference
from tests.bench.cases import load_cases, make_case
from tests.bench.workload import Workload


@pytest.mark.parametrize("first, second, agree", [
    ("a\t1.0000000001\n", "a\t1\n", True),
    ("a\t1.00000001\n", "a\t1\n", False),
    ("10000000000001\n", "10000000000000\n", False),
    ("a\n", "b\n", False),
    ("a\t1\n", "a\n", False),
    ("a\n", "a\n\n", False),
    ("", "", True),
])
def test_only_floats_may_differ(first: str, second: str, agree: bool) -> None:
    assert (first_difference(first, second) is None) == agree


def test_medians_are_set_against_targets() -> None:
    samples: report.Samples = {
        "riffle": {"kafka_cpu_ns": [100, 9000, 200], "query_1_ms": [1], "query_2_ms": [4], "idle_mb": [31]},
        "clickhouse": {"kafka_cpu_ns": [2000, 2000, 1], "query_1_ms": [32], "query_2_ms": [2], "idle_mb": [310]},
    }
    rows = report.rows_of(samples, report.goals(kafka_cpu_target=10, query_count=2))
    assert {row.goal.figure: (round(row.ratio or 0, 6), row.is_met) for row in rows} == {
        "kafka_cpu_ns": (10, True),
        "query_1_ms": (32, True),
        "query_2_ms": (0.5, False),
        "queries_ms": (4, True),
        "idle_mb": (10, False),
    }


def test_every_stored_table_is_merged_before_it_is_weighed() -> None:
    assert Workload.load("rollup", None, 1).merging_tables("riffle") == ["clicks", "hourly", "daily"]


def test_a_case_is_filled_in_and_drops_what_it_made() -> None:
    case = make_case("wide", {"setup": "CREATE TABLE t ({2*c# {item}}) ENGINE = Null;", "item": "UInt8", "share": 0.5,
                              "copies": "CREATE MATERIALIZED VIEW v# TO u AS SELECT #;", "copy_count": 2,
                              "run": "SELECT {rows}"}, 10)
    assert case.run == "SELECT 5"
    assert case.setup_statements[::2] == ["CREATE TABLE t (c0 UInt8, c1 UInt8) ENGINE = Null",
                                          "CREATE MATERIALIZED VIEW v1 TO u AS SELECT 1"]
    assert case.teardown_statements == [f"DROP {made} SYNC" for made in
                                        ("VIEW IF EXISTS v1", "VIEW IF EXISTS v0", "TABLE IF EXISTS t")]


def test_every_case_times_something() -> None:
    cases = load_cases(1000)
    assert cases and all(case.run or case.rows_per_message for case in cases)
