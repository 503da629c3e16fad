"""The meaning of segment rules, evaluated from scratch in the plainest way. Times are seconds since 1970."""
import itertools
import json
import re
from datetime import datetime, timezone
from typing import Any, Callable, Iterator, NamedTuple, Optional

Rule = dict[str, Any]
UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
TIME_FORMAT = "%Y-%m-%d %H:%M:%S"
ABSENT = object()


class Event(NamedTuple):
    name: str
    time: int
    properties: Any
    serial: int


def spell_time(time: int) -> str:
    return datetime.fromtimestamp(time, timezone.utc).strftime(TIME_FORMAT)


def look_up(document: Any, path: str) -> Any:
    if not isinstance(document, dict):
        return ABSENT
    if path in document:
        return document[path]
    for dot in reversed([place for place, letter in enumerate(path) if letter == "."]):
        if (found := look_up(document.get(path[:dot]), path[dot + 1:])) is not ABSENT:
            return found
    return ABSENT


def convert(value: Any, kind: Optional[str]) -> Any:
    """None if it is missing."""
    if value is None or value is ABSENT:
        return None
    if kind is None:
        return value
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    if kind == "string":
        return text
    if kind == "boolean":
        return {"true": True, "1": True, "false": False, "0": False}.get(text.lower())
    if kind == "number" and isinstance(value, bool):
        return int(value)
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return json.loads(text)
    if kind == "datetime" and re.fullmatch(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", text):
        return int(datetime.fromisoformat(text + "+00:00").timestamp())
    return None


def seconds(length: str) -> int:
    return int(length[:-1]) * UNIT_SECONDS[length[-1]]


def in_window(time: float, window: Any, now: int) -> bool:
    def instant(end: str) -> Any:
        return now + seconds(end) if end[0] in "+-" else convert(end, "datetime")

    if isinstance(window, str):
        return now - seconds(window) < time <= now
    has_begun = "from" not in window or instant(window["from"]) < time
    return has_begun and ("to" not in window or time <= instant(window["to"]))


def kind_of(rule: Rule) -> Optional[str]:
    value = rule.get("value", 1)
    sample = value[0] if isinstance(value, list) else value
    if "type" in rule:
        return str(rule["type"])
    if rule.get("op", "").endswith("in_window"):
        return "datetime"
    if rule.get("op", "").endswith("exists"):
        return "number" if rule.get("agg") in ("count", "uniq", "sum", "avg", "min", "max") else None
    return "boolean" if isinstance(sample, bool) else "string" if isinstance(sample, str) else "number"


def read_as(rule: Rule, value: Any) -> Any:
    converted = convert(value, kind_of(rule))
    is_folded = rule.get("ignore_case") and isinstance(converted, str) and not rule["op"].endswith("regex")
    return converted.casefold() if is_folded else converted


def read_subject(rule: Rule, value: Any) -> Any:
    return convert(value, None) if "has_" in rule.get("op", "") else read_as(rule, value)


def passes(rule: Rule, subject: Any, now: int) -> bool:
    op = rule.get("op", "gte").replace("neq", "not_eq")
    negated, op = op.startswith("not_"), op.removeprefix("not_")
    if subject is None or (op.startswith("has_") and not isinstance(subject, list)):
        return bool(rule.get("if_missing", negated))
    given = rule.get("value", 1)
    value: Any = [read_as(rule, each) for each in given] if isinstance(given, list) else read_as(rule, given)
    tests: dict[str, Callable[[], Any]] = {
        "eq": lambda: subject == value,
        "in": lambda: subject in value,
        "gt": lambda: subject > value,
        "gte": lambda: subject >= value,
        "lt": lambda: subject < value,
        "lte": lambda: subject <= value,
        "between": lambda: value[0] <= subject <= value[1],
        "contains": lambda: value in subject,
        "starts_with": lambda: subject.startswith(value),
        "ends_with": lambda: subject.endswith(value),
        "regex": lambda: re.search(value, subject, re.IGNORECASE if rule.get("ignore_case") else 0),
        "exists": lambda: True,
        "has_any": lambda: any(read_as(rule, each) in value for each in subject),
        "has_all": lambda: set(value) <= {read_as(rule, each) for each in subject},
        "in_window": lambda: in_window(subject, given, now),
    }
    return bool(tests[op]()) is not negated


class Judge(NamedTuple):
    """One entity at one time. `events` are by time and then arrival."""

    properties: Any
    events: list[Event]
    now: int
    is_member: Callable[[str], bool]
    bucket: Callable[[Optional[str]], float]

    def holds(self, rule: Rule) -> bool:
        if "all" in rule:
            return all(map(self.holds, rule["all"]))
        if "any" in rule:
            return bool(sum(map(self.holds, rule["any"])) >= rule.get("min", 1))
        if "not" in rule:
            return not self.holds(rule["not"])
        if "prop" in rule:
            return passes(rule, read_subject(rule, look_up(self.properties, rule["prop"])), self.now)
        if "segment" in rule:
            return bool(self.is_member(rule["segment"]))
        if "bucket" in rule:
            return bool(rule["bucket"][0] <= self.bucket(rule.get("salt")) < rule["bucket"][1])
        if "sequence" in rule:
            return any(self.sequence_holds(rule, places) for places in self.choices(rule))
        return passes(rule, self.aggregate(rule), self.now)

    def matches(self, step: Rule, event: Event) -> bool:
        return event.name == step["event"] and (
            "where" not in step or self._replace(properties=event.properties).holds(step["where"]))

    def aggregate(self, rule: Rule) -> Any:
        name = rule.get("agg", "count")
        events = [event for event in self.events
                  if self.matches(rule, event) and in_window(event.time, rule.get("window", {}), self.now)]
        found = [look_up(event.properties, rule["of"]) if "of" in rule else 1 for event in events]
        read = [convert(each, "string") if name in ("count", "uniq") else read_subject(rule, each) for each in found]
        values = [each for each in read if each is not None]
        functions: dict[str, Callable[[list[Any]], Any]] = {
            "count": len, "uniq": lambda items: len(set(items)), "sum": sum, "min": min, "max": max,
            "avg": lambda items: sum(items) / len(items),
            "first": lambda items: items[0], "last": lambda items: items[-1]}
        return functions[name](values) if values or name in ("count", "uniq", "sum") else None

    def choices(self, rule: Rule) -> Iterator[tuple[int, ...]]:
        candidates = [[place for place, event in enumerate(self.events) if self.matches(step, event)]
                      for step in rule["sequence"] if not step.get("absent")]
        return (places for places in itertools.product(*candidates) if list(places) == sorted(set(places)))

    def sequence_holds(self, rule: Rule, places: tuple[int, ...]) -> bool:
        def shared(event: Event) -> list[Any]:
            return [convert(look_up(event.properties, path), "string") for path in rule.get("same", [])]

        first, last = self.events[places[0]], self.events[places[-1]]
        deadline = first.time + seconds(rule["within"]) if "within" in rule else float("inf")
        if not in_window(first.time, rule.get("window", {}), self.now) or last.time > deadline:
            return False
        if None in shared(first) or any(shared(self.events[place]) != shared(first) for place in places):
            return False
        passed = 0
        for step in rule["sequence"]:
            if not step.get("absent"):
                passed += 1
                continue
            between = self.events[places[passed - 1] + 1:places[passed] if passed < len(places) else None]
            if passed == len(places) and self.now < deadline:
                return False
            if any(self.matches(step, event) and shared(event) == shared(first) and event.time <= deadline
                   for event in between):
                return False
        return True
