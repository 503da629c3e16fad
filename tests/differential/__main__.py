"""Runs seeded random expressions and queries on riffle and on ClickHouse, and compares values, types and names."""
import argparse
import os
import random
import sys
import tempfile
from pathlib import Path

from tests.differential.compare import Comparison
from tests.differential.grammar import Grammar
from tests.differential.rows import setup_statements
from tests.integration.harness import Daemon
from tests.support.clickhouse import ClickHouse

BATCHES_PER_ROUND = 45
EXPRESSIONS_PER_BATCH = 20
QUERIES_PER_ROUND = 100
CASES_PER_ROUND = BATCHES_PER_ROUND * EXPRESSIONS_PER_BATCH + QUERIES_PER_ROUND
DEPTH_MAX = 3
DETAIL_CHARACTERS = 300
# The last keeps it from turning sum(x / 2) into sum(x) / 2, which rounds and overflows elsewhere.
CLICKHOUSE_OPTIONS = ["--max_threads=1", "--compile_expressions=0",
                      "--optimize_arithmetic_operations_in_aggregate_functions=0"]


def run_round(comparison: Comparison, seed: int) -> None:
    rng = random.Random(seed)
    grammar = Grammar(rng)
    for statement in setup_statements(rng):
        comparison.run_on_both(statement)
    for _ in range(BATCHES_PER_ROUND):
        comparison.check_expressions([grammar.make("expression", rng.randint(1, DEPTH_MAX))
                                      for _ in range(EXPRESSIONS_PER_BATCH)])
    for _ in range(QUERIES_PER_ROUND):
        comparison.check_query(grammar.make("query", DEPTH_MAX))


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/differential", description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000, help="stop once so many are compared (%(default)s)")
    parser.add_argument("--seed", type=int, default=1,
                        help=f"of the first round; each round has {CASES_PER_ROUND} cases, new rows and the next seed")
    parser.add_argument("--rows", action="store_true", help="only print the statements that make that round's table")
    arguments = parser.parse_args()
    if arguments.rows:
        print(*setup_statements(random.Random(arguments.seed)), sep=";\n", end=";\n")
        return 0
    os.environ["TZ"] = "UTC"
    with (tempfile.TemporaryDirectory(prefix="riffle-") as scratch, Daemon(Path(scratch)) as riffle,
          ClickHouse(Path(scratch) / "clickhouse", CLICKHOUSE_OPTIONS) as clickhouse):
        comparison = Comparison(riffle, clickhouse)
        seed, reported = arguments.seed, set()
        while comparison.compared < arguments.cases:
            run_round(comparison, seed)
            for difference in comparison.differences:
                if difference.form not in reported:
                    reported.add(difference.form)
                    print(f"seed {seed}: {difference.sql}\n    {difference.detail[:DETAIL_CHARACTERS]}", flush=True)
            seed += 1
    print(f"{comparison.compared} cases compared, {len(comparison.differences)} differ; "
          f"{comparison.excused} more only in LowCardinality beside a constant; "
          f"ClickHouse refused {comparison.unanswered} others")
    return int(bool(comparison.differences))


if __name__ == "__main__":
    sys.exit(main())
