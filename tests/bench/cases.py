"""The survey's cases, which are data: the files under cases/.

fixtures.toml has the statements that make shared tables, which run when a case first mentions one.
In every other file a section is a group of cases. It has any of Case's fields, and `cases`, which maps each name to a
table of the fields that differ, or to a text for {item}. In SQL, {rows} is the survey's size times the case's `share`.
"""
import dataclasses
import re
import tomllib
from pathlib import Path
from typing import Any

from tests.bench.workload import split_statements

DIRECTORY = Path(__file__).parent / "cases"
FIXTURES = DIRECTORY / "fixtures.toml"
TEMPLATE_FIELDS = ["setup", "run", "check", "events"]
# "{200*c# UInt8}" stands for "c0 UInt8, c1 UInt8, ..., c199 UInt8".
SERIES = re.compile(r"\{(\d+)\*([^{}]*)\}")


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    rows: int
    setup: str = ""  # Statements before each run. What they create is dropped after it.
    copies: str = ""  # More of them, for each number below `copy_count`, which takes the place of #.
    copy_count: int = 0
    run: str = ""  # The statement that is timed. {file} holds the events.
    repeats: int = 1  # How often one run sends it; the count so far is {number}.
    check: str = ""  # The query whose answers are compared, if not `run`.
    events: str = ""  # A ClickHouse query that makes them.
    written_as: str = "JSONEachRow"
    rows_per_message: int = 0  # Above 0 the events come from Kafka, as ENGINE = {source}, and `setup` is timed.
    compression: str = "none"

    @property
    def setup_statements(self) -> list[str]:
        copies = "".join(self.copies.replace("#", str(number)) + "\n" for number in range(self.copy_count))
        return split_statements(f"{self.setup}\n{copies}")

    @property
    def teardown_statements(self) -> list[str]:
        made = re.findall(r"^CREATE (?:MATERIALIZED )?(\w+) (\w+)", "\n".join(self.setup_statements), re.MULTILINE)
        return [f"DROP {kind} IF EXISTS {name} SYNC" for kind, name in reversed(made)]

    def mentions(self, name: str) -> bool:
        return bool(re.search(rf"\b{name}\b", " ".join([self.setup, self.run, self.check])))


def expand(template: str, rows: int, item: str = "") -> str:
    def series(match: re.Match[str]) -> str:
        return ", ".join(match[2].replace("#", str(number)) for number in range(int(match[1])))

    return SERIES.sub(series, template.replace("{item}", item).replace("{rows}", str(rows)))


def make_case(name: str, fields: dict[str, Any], survey_rows: int) -> Case:
    rows = max(1, round(survey_rows * fields.pop("share", 1)))
    item = fields.pop("item", "")
    texts = {field: expand(fields[field], rows, item) for field in TEMPLATE_FIELDS if field in fields}
    return Case(name, rows, **{**fields, **texts})


def load_cases(rows: int) -> list[Case]:
    cases = []
    for path in sorted(set(DIRECTORY.glob("*.toml")) - {FIXTURES}):
        for group, shared in tomllib.loads(path.read_text()).items():
            for name, own in shared.pop("cases").items():
                fields = {**shared, **(own if isinstance(own, dict) else {"item": own})}
                cases.append(make_case(f"{group}/{name}", fields, rows))
    return cases


def load_fixtures(rows: int) -> dict[str, list[str]]:
    return {name: split_statements(expand(text, rows)) for name, text in tomllib.loads(FIXTURES.read_text()).items()}
