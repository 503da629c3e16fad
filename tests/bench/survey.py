"""Times many small cases on both contenders, in CPU time, to find what riffle is slowest at."""
import dataclasses
import itertools
import sys
from typing import Callable

from tests.bench import report
from tests.bench.answers import first_difference
from tests.bench.cases import Case
from tests.bench.servers import Server
from tests.bench.topics import Group, Topic
from tests.bench.workload import cached_events
from tests.support.broker import Broker
from tests.support.server import ServerError

DEFAULT_ROWS = 1_000_000


@dataclasses.dataclass(frozen=True)
class Finding:
    name: str
    riffle_ms: float | None = None
    clickhouse_ms: float | None = None
    problem: str | None = None

    @property
    def ratio(self) -> float | None:
        return self.clickhouse_ms / self.riffle_ms if self.riffle_ms and self.clickhouse_ms else None


class Survey:
    def __init__(self, riffle: Server, clickhouse: Server, fixtures: dict[str, list[str]], runs: int,
                 broker: Callable[[], Broker]) -> None:
        self._servers = [riffle, clickhouse]
        self._unmade_fixtures = dict(fixtures)
        self._runs = runs
        self._broker = broker

    def findings(self, cases: list[Case]) -> list[Finding]:
        """Worst first."""
        findings = []
        for case in cases:
            findings.append(self._examine(case))
            print("  ".join(cells_of(findings[-1])), file=sys.stderr)
        return sorted(findings, key=lambda finding: 0 if finding.problem else finding.ratio or 0)

    def _examine(self, case: Case) -> Finding:
        try:
            self._make_fixtures(case)
            topic = self._filled_topic(case) if case.rows_per_message else None
            (ours, our_answer), (theirs, their_answer) = (self._best(case, server, topic) for server in self._servers)
        except ServerError as error:
            for server in self._servers:
                server.check_alive()
            return Finding(case.name, problem=" ".join(str(error).split()))
        difference = None if our_answer == their_answer else first_difference(our_answer, their_answer)
        return Finding(case.name, 1e3 * ours, 1e3 * theirs, difference and f"the answers differ: {difference}")

    def _make_fixtures(self, case: Case) -> None:
        for name in list(filter(case.mentions, self._unmade_fixtures)):
            for statement, server in itertools.product(self._unmade_fixtures.pop(name), self._servers):
                server.sql(statement)

    def _filled_topic(self, case: Case) -> Topic:
        topic = Topic(self._broker())
        topic.fill(cached_events("survey", case.events, case.written_as), case.rows_per_message, case.compression)
        return topic

    def _best(self, case: Case, server: Server, topic: Topic | None) -> tuple[float, str]:
        """The least CPU time of the runs, since a disturbance only ever adds to it; and the answer."""
        times = []
        for run in range(1, self._runs + 1):
            try:
                seconds, answer = consume(case, server, topic) if topic else execute(case, server)
                times.append(seconds)
                if case.check and run == self._runs:
                    answer = server.sql(case.check)
            finally:
                for statement in case.teardown_statements:
                    server.sql(statement)
        return min(times), answer


def execute(case: Case, server: Server) -> tuple[float, str]:
    for statement in case.setup_statements:
        server.sql(statement)
    run = case.run.replace("{file}", str(cached_events("survey", case.events, case.written_as) if case.events else ""))
    start = server.cpu_seconds()
    answers = [server.sql(run.replace("{number}", str(number))) for number in range(case.repeats)]
    return server.cpu_seconds() - start, "".join(answers)


def consume(case: Case, server: Server, topic: Topic) -> tuple[float, str]:
    with Group(topic).watching() as group:
        start = server.cpu_seconds()
        for statement in case.setup_statements:
            server.sql(statement.replace("{source}", group.source_engine(server)))
        group.wait_until_committed(-(-case.rows // case.rows_per_message), server)
        return server.cpu_seconds() - start, ""


def cells_of(finding: Finding) -> list[str]:
    verdict = finding.problem or ("SLOWER" if finding.ratio and finding.ratio < 1 else "")
    return [finding.name, report.number_text(finding.riffle_ms), report.number_text(finding.clickhouse_ms),
            report.number_text(finding.ratio, "x"), verdict]


def as_table(findings: list[Finding]) -> str:
    brief = [dataclasses.replace(finding, problem=finding.problem and "FAILED") for finding in findings]
    table = report.markdown([["Case", "riffle, CPU-ms", "ClickHouse, CPU-ms", "Ratio", ""], *map(cells_of, brief)])
    return "\n".join([table, *(f"{finding.name}: {finding.problem}" for finding in findings if finding.problem)])


def as_json(findings: list[Finding]) -> list[dict[str, object]]:
    return [{**dataclasses.asdict(finding), "ratio": finding.ratio} for finding in findings]
