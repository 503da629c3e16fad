"""Runs riffle and ClickHouse in turn on the same events, SQL and Kafka broker, and compares answers and costs.

The exit status is 1 if the answers differ or a run fails. A missed target shows only in the report.
"""
import argparse
import contextlib
import functools
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Callable, Iterator

from tests.bench import report, survey
from tests.bench.cases import load_cases, load_fixtures
from tests.bench.servers import CORES, ClickHouse, Riffle, Server
from tests.bench.trials import MEASURES, Trials
from tests.bench.workload import CACHE, Workload, workload_names
from tests.support.broker import Broker, BrokerError
from tests.support.server import ROOT, ServerError

CONTENDERS = [Riffle.name, ClickHouse.name]
# ClickHouse's consumers must all join their group before any reads, or a rebalance makes it repeat events.
BROKER_PROPERTIES = {"group.initial.rebalance.delay.ms": "200"}


def positive(text: str) -> int:
    if int(text) <= 0:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument("--workload", choices=workload_names(), default="rollup", help="default: %(default)s")
    parser.add_argument("--survey", nargs="?", const="", type=lambda text: re.compile(text), metavar="PATTERN",
                        help="in place of a workload, time the small cases whose names match (default: all)")
    parser.add_argument("--rows", type=positive, help="how many events (default: the workload's own number)")
    parser.add_argument("--seed", type=int, default=1, help="of the events (default: %(default)s)")
    parser.add_argument("--runs", type=positive, default=3,
                        help="to take the median of, or in a survey the best (default: %(default)s)")
    parser.add_argument("--measures", nargs="+", choices=MEASURES, default=MEASURES, help="default: all")
    parser.add_argument("--only", choices=CONTENDERS, help="run one contender, and so compare nothing")
    parser.add_argument("--latency-seconds", type=positive, default=10, help="of steady load (default: %(default)s)")
    parser.add_argument("--riffle", type=Path, default=ROOT / "build" / "riffle", help="default: build/riffle")
    parser.add_argument("--json", action="store_true", help="print JSON, with every run's figures")
    arguments = parser.parse_args()
    if arguments.survey and arguments.only:
        parser.error("a survey runs both contenders")
    if arguments.only != ClickHouse.name and not arguments.riffle.is_file():
        parser.error(f"{arguments.riffle} is missing: run tools/build")
    return arguments


@contextlib.contextmanager
def broker_on_demand() -> Iterator[Callable[[], Broker]]:
    with contextlib.ExitStack() as lasting:
        @functools.cache
        def broker() -> Broker:
            directory = Path(lasting.enter_context(tempfile.TemporaryDirectory(dir=CACHE)))
            return lasting.enter_context(Broker(directory, properties=BROKER_PROPERTIES))

        yield broker


def measure(workload: Workload, arguments: argparse.Namespace) -> report.Samples:
    makers: dict[str, Callable[[Path], Server]] = {
        Riffle.name: lambda directory: Riffle(directory, arguments.riffle.resolve(), CACHE),
        ClickHouse.name: ClickHouse,
    }
    samples: report.Samples = {name: {} for name in ([arguments.only] if arguments.only else CONTENDERS)}
    with broker_on_demand() as broker:
        for trial in Trials(workload, arguments.measures, arguments.latency_seconds, broker).chosen():
            for run in range(1, arguments.runs + 1):
                for name, runs in samples.items():
                    os.sync()  # What the last contender left unwritten must not slow this one.
                    with tempfile.TemporaryDirectory(dir=CACHE) as scratch, makers[name](Path(scratch)) as server:
                        figures = trial(server)
                    for figure, value in figures.items():
                        runs.setdefault(figure, []).append(value)
                    progress = "  ".join(f"{figure} {report.number_text(value)}" for figure, value in figures.items())
                    print(f"run {run}  {name:10}  {progress}", file=sys.stderr)
    return samples


def run_survey(arguments: argparse.Namespace) -> None:
    rows = arguments.rows or survey.DEFAULT_ROWS
    cases = [case for case in load_cases(rows) if arguments.survey.search(case.name)]
    if not cases:
        sys.exit(f"tools/bench: no case matches {arguments.survey.pattern!r}; they are in tests/bench/cases")
    with (tempfile.TemporaryDirectory(dir=CACHE) as ours, tempfile.TemporaryDirectory(dir=CACHE) as theirs,
          broker_on_demand() as broker, Riffle(Path(ours), arguments.riffle.resolve(), CACHE) as riffle,
          ClickHouse(Path(theirs)) as clickhouse):
        findings = survey.Survey(riffle, clickhouse, load_fixtures(rows), arguments.runs, broker).findings(cases)
    if arguments.json:
        print(json.dumps({"rows": rows, "runs": arguments.runs, "cores": CORES, "cases": survey.as_json(findings)},
                         indent=2))
    else:
        print(f"survey: {rows:,} rows, {CORES} cores, best of {arguments.runs}.\n\n{survey.as_table(findings)}")
    if any(finding.problem for finding in findings):
        sys.exit(1)


def run_workload(arguments: argparse.Namespace) -> None:
    workload = Workload.load(arguments.workload, arguments.rows, arguments.seed)
    if workload.is_riffle_only:
        arguments.only = Riffle.name
    samples = measure(workload, arguments)
    rows = report.rows_of(samples, report.goals(workload.kafka_cpu_target, len(workload.queries(Riffle.name))))
    were_compared = not arguments.only and any(row.goal.figure.endswith("_cpu_ns") for row in rows)
    if arguments.json:
        print(json.dumps({"workload": workload.name, "rows": workload.rows, "seed": workload.seed,
                          "runs": arguments.runs, "cores": CORES, "answers_compared": were_compared,
                          "measures": [report.as_json(row, samples) for row in rows]}, indent=2))
        return
    print(f"{workload.name}: {workload.rows:,} events, seed {workload.seed}, {CORES} cores, median of {arguments.runs}."
          f" The answers {'agree' if were_compared else 'were not compared'}.\n\n{report.as_table(rows)}")


def main() -> None:
    arguments = parse_arguments()
    # Data goes under the cache because /tmp is often in memory, where a sync costs nothing.
    CACHE.mkdir(parents=True, exist_ok=True)
    try:
        (run_survey if arguments.survey else run_workload)(arguments)
    except (ServerError, BrokerError) as error:
        sys.exit(f"tools/bench: {error}")


if __name__ == "__main__":
    main()
