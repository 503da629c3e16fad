"""A workload is a folder under workloads/:

    workload.json   "rows": the default number of events; "kafka_cpu_target": the ratio to reach from Kafka
    events.sql      a ClickHouse query that makes the events, given {rows} and {seed}
    pipeline.sql    the tables and views; the table `source` has ENGINE = {source}
    queries.sql     what is timed and compared

and, for measures that only riffle runs:

    serving.sql     what to add to the pipeline before point queries
    points.sql      the point queries, given a random {key}
    restart.sql     an INSERT of {keys} distinct keys of "key_bytes" each, then a small one

A file named like pipeline.riffle.sql or queries.clickhouse.sql takes the plain one's place for that contender.
"""
import hashlib
import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.bench.servers import ClickHouse

WORKLOADS = Path(__file__).parent / "workloads"
CACHE = Path.home() / ".cache" / "riffle-bench"


def workload_names() -> list[str]:
    return sorted(path.parent.name for path in WORKLOADS.glob("*/workload.json"))


def split_statements(text: str) -> list[str]:
    return [statement.strip() for statement in re.split(r";$", text, flags=re.MULTILINE) if statement.strip()]


def cached_events(stem: str, query: str, written_as: str) -> Path:
    """A file with the result of a ClickHouse query. It is made on first use, and kept."""
    path = CACHE / f"{stem}-{hashlib.sha256(query.encode()).hexdigest()[:12]}.{written_as}"
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch, ClickHouse(Path(scratch)) as maker:
            # One thread keeps the events in order.
            maker.sql("SET max_threads = 1, output_format_json_quote_64bit_integers = 0")
            maker.sql(f"INSERT INTO FUNCTION file('{scratch}/events', {written_as})\n{query}")
            Path(scratch, "events").rename(path)
    return path


@dataclass(frozen=True)
class Workload:
    name: str
    rows: int
    seed: int
    kafka_cpu_target: float

    @staticmethod
    def load(name: str, rows: int | None, seed: int) -> "Workload":
        settings = json.loads((WORKLOADS / name / "workload.json").read_text())
        return Workload(name, rows or settings["rows"], seed, settings["kafka_cpu_target"])

    def setting(self, name: str) -> float:
        return float(json.loads((WORKLOADS / self.name / "workload.json").read_text())[name])

    def optional_statements(self, stem: str) -> list[str]:
        return self._statements(stem, "riffle") if (WORKLOADS / self.name / f"{stem}.sql").exists() else []

    def _statements(self, stem: str, contender: str) -> list[str]:
        special = WORKLOADS / self.name / f"{stem}.{contender}.sql"
        return split_statements((special if special.exists() else special.with_name(f"{stem}.sql")).read_text())

    def pipeline(self, contender: str, source_engine: str) -> list[str]:
        return [statement.replace("{source}", source_engine) for statement in self._statements("pipeline", contender)]

    def queries(self, contender: str) -> list[str]:
        return self._statements("queries", contender)

    def merging_tables(self, contender: str) -> list[str]:
        pattern = re.compile(r"CREATE TABLE (\w+).*ENGINE = \w*MergeTree", re.DOTALL)
        return [match[1] for match in map(pattern.search, self._statements("pipeline", contender)) if match]

    def events_file(self) -> Path:
        """One JSON event a line."""
        template = (WORKLOADS / self.name / "events.sql").read_text()
        query = template.replace("{rows}", str(self.rows)).replace("{seed}", str(self.seed))
        return cached_events(f"{self.name}-{self.rows}", query, "JSONEachRow")
