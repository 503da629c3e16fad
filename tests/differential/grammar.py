"""Expands the forms in forms.txt into SQL."""
import random
import re
from collections import defaultdict
from pathlib import Path
from typing import Iterator, NamedTuple

from tests.differential.rows import COLUMNS

HOLE = re.compile(r"<([a-z_0-9]+)>")
CHOICE = re.compile(r"\{([^{}]*\|[^{}]*)\}")
LEAF_SHARE = 0.3


class Node(NamedTuple):
    sql: str
    form: str
    children: tuple["Node", ...]

    def bottom_up(self) -> Iterator["Node"]:
        for child in self.children:
            yield from child.bottom_up()
        yield self


class Grammar:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._leaves: dict[str, list[str]] = defaultdict(list)
        self._forms: dict[str, list[str]] = defaultdict(list)
        for column in COLUMNS:
            self._leaves[column.sort] += [column.name] * 2
        sort = ""
        for line in Path(__file__).with_name("forms.txt").read_text().replace("\\\n", "").splitlines():
            if line.startswith("    "):
                for form in line.strip().split(" ; "):
                    (self._forms if HOLE.search(form) else self._leaves)[sort].append(form)
            elif line and not line.startswith("#"):
                sort = line.removesuffix(":")

    def _choose(self, choice: "re.Match[str]") -> str:
        alternatives: list[str] = choice[1].split("|")
        return self._rng.choice(alternatives)

    def make(self, sort: str, depth: int) -> Node:
        leaves, forms = self._leaves[sort], self._forms[sort]
        is_leaf = leaves and (not forms or depth <= 0 or self._rng.random() < LEAF_SHARE)
        form = CHOICE.sub(self._choose, self._rng.choice(leaves if is_leaf else forms))
        children = tuple(self.make(hole, depth - (not HOLE.fullmatch(form))) for hole in HOLE.findall(form))
        texts = (child.sql for child in children)
        return Node(HOLE.sub(lambda _: next(texts), form), form, children)
