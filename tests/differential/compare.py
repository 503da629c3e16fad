"""Asks both servers, and narrows a difference down to its smallest cause."""
import math
import re
from dataclasses import dataclass, field
from typing import Callable, NamedTuple, Optional, Sequence

from tests.differential.grammar import Node
from tests.support.clickhouse import ClickHouse, ClickHouseError
from tests.support.server import ServerError, ServerProcess

FORMAT = "TabSeparatedWithNamesAndTypes"
HEADER_LINES = 2
LOW_CARDINALITY = re.compile(r"LowCardinality\(((?:Nullable\(\w+\))|\w+)\)")
FLOAT_TOLERANCE = 1e-12


class Answer(NamedTuple):
    columns: list[tuple[str, ...]]  # Each is a name, a type and the values.
    error: str = ""


class Difference(NamedTuple):
    sql: str
    form: str
    detail: str


def ask(query: Callable[[str], str], sql: str) -> Answer:
    try:
        lines = query(f"{sql} FORMAT {FORMAT}").split("\n")[:-1]
    except (ClickHouseError, ServerError) as error:
        return Answer([], str(error).replace(repr(f"{sql} FORMAT {FORMAT}"), "it").strip())
    return Answer(list(zip(*(line.split("\t") for line in lines))))


def are_close(ours: str, theirs: str) -> bool:
    try:
        return math.isclose(float(ours), float(theirs), rel_tol=FLOAT_TOLERANCE)
    except ValueError:
        return False


def without_low_cardinality(answer: Answer) -> Answer:
    columns = [(name, LOW_CARDINALITY.sub(r"\1", type_name), *values) for name, type_name, *values in answer.columns]
    return Answer(columns, answer.error)


def describe_difference(ours: Answer, theirs: Answer) -> Optional[str]:
    if ours.error:
        return ours.error
    shapes = [(len(answer.columns), len(answer.columns[0]) - HEADER_LINES) for answer in (ours, theirs)]
    if shapes[0] != shapes[1]:
        return f"columns and rows: riffle {shapes[0]}, ClickHouse {shapes[1]}"
    for our_column, their_column in zip(ours.columns, theirs.columns):
        for line, (our_cell, their_cell) in enumerate(zip(our_column, their_column)):
            if our_cell != their_cell and not ("Float64" in our_column[1] and are_close(our_cell, their_cell)):
                place = ("name", "type")[line] if line < HEADER_LINES else f"row {line - HEADER_LINES}"
                return f"{place}: riffle {our_cell!r}, ClickHouse {their_cell!r}"
    return None


def select(expressions: Sequence[Node]) -> str:
    return f"SELECT {', '.join(node.sql for node in expressions)} FROM facts ORDER BY id"


@dataclass
class Comparison:
    riffle: ServerProcess
    clickhouse: ClickHouse
    compared: int = 0
    unanswered: int = 0  # ClickHouse refused these, so there was nothing to compare with.
    excused: int = 0
    differences: list[Difference] = field(default_factory=list)

    def run_on_both(self, statement: str) -> None:
        self.riffle.sql(statement)
        self.clickhouse.query(statement)

    def answers(self, sql: str) -> tuple[Answer, Answer]:
        ours = ask(self.riffle.sql, sql)
        self.riffle.check_alive()
        theirs = ask(lambda text: self.clickhouse.query(text).decode(errors="replace"), sql)
        if theirs.error:
            self.clickhouse.query("SELECT 1")  # What a failed query wrote comes out with the next result.
        return ours, theirs

    def check_query(self, query: Node) -> None:
        ours, theirs = self.answers(query.sql)
        self._judge(query, ours, theirs)

    def check_expressions(self, expressions: Sequence[Node]) -> None:
        """In one query, which is many times faster, unless one of them fails it."""
        ours, theirs = self.answers(select(expressions))
        if not ours.error and not theirs.error:
            for node, our_column, their_column in zip(expressions, ours.columns, theirs.columns, strict=True):
                self._judge(node, Answer([our_column]), Answer([their_column]))
        elif len(expressions) == 1:
            self._judge(expressions[0], ours, theirs)
        else:
            self.check_expressions(expressions[:len(expressions) // 2])
            self.check_expressions(expressions[len(expressions) // 2:])

    def _judge(self, case: Node, ours: Answer, theirs: Answer) -> None:
        if theirs.error:
            self.unanswered += 1
            return
        self.compared += 1
        if detail := self._unlisted_difference(case, ours, theirs):
            self.differences.append(self._smallest_cause(case) or Difference(case.sql, case.form, detail))

    def _unlisted_difference(self, case: Node, ours: Answer, theirs: Answer) -> Optional[str]:
        """LowCardinality may differ where only one of the two sees that an argument is constant."""
        detail = describe_difference(ours, theirs)
        if detail and not describe_difference(without_low_cardinality(ours), without_low_cardinality(theirs)):
            calls = [part for part in case.bottom_up() if part.children and part is not case and "(" in part.form]
            for answer in (ask(self.riffle.sql, select([call])) for call in calls):
                if not answer.error and len(set(answer.columns[0][HEADER_LINES:])) == 1:
                    self.excused += 1
                    return None
        return detail

    def _smallest_cause(self, case: Node) -> Optional[Difference]:
        for part in case.bottom_up():
            if part.children and part is not case:
                ours, theirs = self.answers(select([part]))
                if not theirs.error and (detail := self._unlisted_difference(part, ours, theirs)):
                    return Difference(part.sql, part.form, detail)
        return None
