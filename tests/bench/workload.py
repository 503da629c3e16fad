"""A workload is a folder under workloads/:

    workload.json   "rows": the default number of events; "kafka_cpu_target": the ratio to reach from Kafka
    events.sql      a ClickHouse query that makes the events, given {rows} and {seed}
    pipeline.sql    the tables and views; the table `source` has ENGINE = {source}
    queries.sql     what is timed and compared

and, for measures that only riffle runs:

    serving.sql     what to add to the pipeline before point queries
    points.sql      the point queries, given a random {key}
    restart.sql     an INSERT of {keys} distinct keys of "key_bytes" each, then a small one
    criteria.sql    a ClickHouse query that makes the segments; the pipeline gets the path of their file as {criteria}
    new_segment.sql an INSERT of one more

workload.json may also have "parameters" to fill in, "riffle_only", and "like": another workload, whose files and
settings serve where this one has none.

A file named like pipeline.riffle.sql or queries.clickhouse.sql takes the plain one's place for that contender.
"""
import hashlib
import json
import re
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

from tests.bench.segments import compiled_conditions
from tests.bench.servers import ClickHouse

WORKLOADS = Path(__file__).parent / "workloads"
CACHE = Path.home() / ".cache" / "riffle-bench"
START_MS = int(time.time() * 1000)


def workload_names() -> list[str]:
    return sorted(path.parent.name for path in WORKLOADS.glob("*/workload.json"))


def settings_of(name: str) -> dict[str, Any]:
    own: dict[str, Any] = json.loads((WORKLOADS / name / "workload.json").read_text())
    return settings_of(own["like"]) | own if "like" in own else own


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
        settings = settings_of(name)
        return Workload(name, rows or settings["rows"], seed, settings["kafka_cpu_target"])

    def setting(self, name: str) -> float:
        return float(settings_of(self.name)[name])

    @property
    def is_riffle_only(self) -> bool:
        return bool(settings_of(self.name).get("riffle_only"))

    @property
    def _folder(self) -> Path:
        return WORKLOADS / str(settings_of(self.name).get("like", self.name))

    def _filled_in(self, path: Path) -> str:
        text = path.read_text()
        parameters = {"rows": self.rows, "seed": self.seed, "start_ms": START_MS}
        for name, value in (parameters | settings_of(self.name).get("parameters", {})).items():
            text = text.replace(f"{{{name}}}", str(value))
        return text

    def _criteria_file(self) -> Path:
        return cached_events("criteria", self._filled_in(self._folder / "criteria.sql"), "JSONEachRow")

    def optional_statements(self, stem: str) -> list[str]:
        return self._statements(stem, "riffle") if (self._folder / f"{stem}.sql").exists() else []

    def _statements(self, stem: str, contender: str) -> list[str]:
        special = self._folder / f"{stem}.{contender}.sql"
        return split_statements(self._filled_in(special if special.exists() else special.with_name(f"{stem}.sql")))

    def pipeline(self, contender: str, source_engine: str) -> list[str]:
        fillers: dict[str, Callable[[], str]] = {
            "source": lambda: source_engine, "criteria": lambda: str(self._criteria_file()),
            "conditions": lambda: compiled_conditions(self._criteria_file())}
        return [re.sub(r"\{(source|criteria|conditions)\}", lambda found: fillers[str(found[1])](), statement)
                for statement in self._statements("pipeline", contender)]

    def queries(self, contender: str) -> list[str]:
        return self._statements("queries", contender)

    def merging_tables(self, contender: str) -> list[str]:
        pattern = re.compile(r"CREATE TABLE (\w+).*ENGINE = \w*MergeTree", re.DOTALL)
        return [match[1] for match in map(pattern.search, self._statements("pipeline", contender)) if match]

    def events_file(self) -> Path:
        """One JSON event a line."""
        query = self._filled_in(self._folder / "events.sql")
        return cached_events(f"{self._folder.name}-{self.rows}", query, "JSONEachRow")
