"""Segments against a naive model, under random rules, rows, deletes, rule edits, clock jumps and restarts."""
import functools
import json
import os
import random
from pathlib import Path
from typing import Any, Callable, Optional

import pytest

from tests.integration.harness import output_of
from tests.integration.segment_model import Event, Judge, Rule, spell_time

SEEDS = int(os.environ.get("SEGMENT_SEEDS", "16"))
STEPS = 45
MINUTE = 60  # Every time is a whole one, so that the model can try each instant at which anything may happen.
START = 1_893_456_000
TENANTS = (1, 2)
ENTITIES = ("ana", "bo", "cy")
SEGMENTS = tuple(f"s{number}" for number in range(9))
SALTS = ("trial",) + SEGMENTS
EVENTS = ("view", "cart", "buy")
BIG = 2**53
NUMBERS = (-1, 0, 1, 2, 2.5, 3, 7, BIG, BIG + 1, 2**64 - 1)
WORDS = ("", "a", "ab", "AB", "bab", "Été", "été", "2", 'q"\\')

SCHEMA = """
CREATE TABLE entities (tenant_id UInt32, entity_id String, properties String, version UInt32, gone UInt8)
ENGINE = ReplacingMergeTree(version, gone) ORDER BY (tenant_id, entity_id) {settings};
CREATE TABLE criteria (tenant_id UInt64, segment_id String, rule String, gone UInt8, version UInt8 DEFAULT 1)
ENGINE = ReplacingMergeTree(version, gone) ORDER BY (tenant_id, segment_id);
CREATE TABLE events (tenant_id UInt16, entity_id String, event LowCardinality(String), properties String,
    event_time DateTime64(6), serial UInt32) ENGINE = MergeTree ORDER BY {order};
CREATE TABLE audience ENGINE = Segments(entities, criteria, events);
CREATE TABLE changes (tenant_id UInt32, segment_id String, entity_id String, change String, cause String, time UInt32)
ENGINE = MergeTree ORDER BY tuple();
CREATE MATERIALIZED VIEW record TO changes AS SELECT tenant_id, segment_id, entity_id, _change AS change,
    _cause AS cause, toUnixTimestamp(_changed_at) AS time FROM audience;
CREATE MATERIALIZED VIEW sizes REFRESH CONTINUOUSLY AS
SELECT tenant_id, segment_id, count() AS members FROM audience GROUP BY tenant_id, segment_id;
"""
EVENT_ORDERS = ("(tenant_id, entity_id, event_time)", "event_time", "tuple()", "(event, event_time)",
                "event_time PARTITION BY serial % 2", "properties")

Member = tuple[int, str, str]


def quoted(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


@functools.cache
def buckets() -> dict[tuple[str, str], float]:
    pairs = [(salt, entity) for salt in SALTS for entity in ENTITIES]
    hashes = output_of("local", "-q", "SELECT " + ", ".join(f"xxHash64('{salt}:{entity}')" for salt, entity in pairs))
    return {pair: int(value) % 10000 / 100 for pair, value in zip(pairs, hashes.split())}


def patched(document: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    merged = dict(document) if isinstance(document, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = patched(merged.get(key), value)
    return merged


class Dice(random.Random):
    now = START

    def maybe(self, chance: float, **members: Any) -> dict[str, Any]:
        return members if self.random() < chance else {}

    def time(self) -> int:
        return self.now + MINUTE * self.randint(-8, 3)

    def value(self, kind: str) -> Any:
        if kind == "datetime":
            return spell_time(self.time())
        pools: dict[str, tuple[Any, ...]] = {"number": NUMBERS, "string": WORDS, "boolean": (True, False)}
        return self.choice(pools[kind])

    def properties(self) -> dict[str, Any]:
        members = {"n": self.choice((self.value("number"), self.randint(0, 3), "3", "x", True)),
                   "s": self.value("string"),
                   "b": self.choice((True, False, "TRUE", 0, "x")),
                   "t": self.choice((self.value("datetime"), self.time())),
                   "list": [self.choice(("a", "AB", 2, 3, None)) for _ in range(self.randint(0, 3))],
                   "amount": self.choice((1, 2, 2.5, "3", -1, "x")), "cart": self.choice((1, "1", 2)),
                   "in": {"n": self.value("number"), "deep": {"s": self.value("string")}},
                   **self.maybe(0.2, **{"in.n": 2})}
        keys = self.sample(list(members), self.randint(2, len(members)))
        return {key: None if self.random() < 0.1 else members[key] for key in keys}

    def window(self) -> Any:
        def end() -> str:
            return self.choice((f"{self.randint(-9, 3):+}m", f"{self.randint(-9, 0) * MINUTE:+}s",
                                spell_time(self.time())))

        return self.choice((f"{self.randint(1, 12)}m",
                            {**self.maybe(0.8, **{"from": end()}), **self.maybe(0.6, to=end())}))

    def test(self, kind: str, has_arrays: bool = True) -> Rule:
        ops = ["eq", "in", "exists"] + ["gt", "gte", "lt", "lte", "between"] * (kind != "boolean")
        ops += {"string": ["contains", "starts_with", "ends_with", "regex"],
                "datetime": ["in_window"] * 6}.get(kind, [])
        op = self.choice(("has_any", "has_all") if has_arrays and kind != "datetime" and self.random() < 0.1 else ops)
        rule: Rule = {"op": self.choice((op, op, "neq" if op == "eq" else "not_" + op))}
        if op in ("in", "has_any", "has_all", "between"):
            rule["value"] = [self.value(kind) for _ in range(2 if op == "between" else self.randint(1, 3))]
            if op == "in" and kind == "number" and self.random() < 0.3:
                rule["value"] += range(100, 130)
        elif op != "exists":
            rule["value"] = (self.window() if op == "in_window" else
                             self.choice(("^a", "b$", "a.+", "[0-9]")) if op == "regex" else self.value(kind))
        return {**rule, **self.maybe(1 if kind == "datetime" else 0.3, type=kind),
                **self.maybe(0.15, if_missing=self.random() < 0.5),
                **self.maybe(0.3 * (kind == "string"), ignore_case=True)}

    def property_rule(self) -> Rule:
        kind, path = self.choice((("number", "n"), ("number", "in.n"), ("string", "s"), ("string", "in.deep.s"),
                                  ("boolean", "b"), ("datetime", "t"), ("string", "n")))
        test = self.test(kind)
        return {"prop": "list" if "has_" in test["op"] and self.random() < 0.9 else path, **test}

    def tree(self, leaf: Callable[[], Rule], depth: int) -> Rule:
        kind = self.choice(("all", "any", "not", "", "")) if depth else ""
        if kind == "not":
            return {kind: self.tree(leaf, depth - 1)}
        children = [self.tree(leaf, depth - 1) for _ in range(self.choice((0, 1, 2, 2, 2, 3)) if kind else 0)]
        return {kind: children, **self.maybe(0.3 * (kind == "any"), min=self.randint(0, 2))} if kind else leaf()

    def step(self) -> Rule:
        return {"event": self.choice(EVENTS), **self.maybe(0.3, where=self.tree(self.property_rule, 1))}

    def aggregate_rule(self) -> Rule:
        name = self.choice(("count", "count", "uniq", "sum", "avg", "min", "max", "first", "last"))
        kind, path = self.choice([("number", "amount")] * 2 +
                                 [("datetime", "t")] * (name in ("min", "max", "first", "last")) +
                                 [("string", "s"), ("boolean", "b"), ("string", "list")] * (name in ("first", "last")))
        rule = {**self.step(), **self.maybe(0.8, window=self.window())}
        if name == "count" and self.random() < 0.3:
            return rule
        test = self.test(kind, has_arrays=name in ("first", "last"))
        if name in ("count", "sum") and self.random() < 0.5:
            test = {"op": self.choice(("gt", "lte")), "value": self.choice((1, 2, 4, 30, 60))}
        return {**rule, "agg": name, **self.maybe(0.3 if name == "count" else 1, of=path), **test}

    def sequence_rule(self) -> Rule:
        steps = [self.step()] + [{**self.step(), **self.maybe(0.4, absent=True)} for _ in range(self.randint(0, 3))]
        return {"sequence": steps, **self.maybe(1 if steps[-1].get("absent") else 0.6, within=f"{self.randint(0, 6)}m"),
                **self.maybe(0.7, window=self.window()), **self.maybe(0.3, same=self.choice((["cart"], ["cart", "b"])))}

    def rule(self, segment: str, has_sequences: bool) -> Rule:
        """It names only segments before it in a fixed order, so there is no cycle."""
        earlier = ["undefined"] + [other for other in SEGMENTS if other[::-1] > segment[::-1]]
        leaves: list[Callable[[], Rule]] = [
            self.property_rule, self.property_rule, self.aggregate_rule, self.aggregate_rule,
            self.sequence_rule if has_sequences else self.aggregate_rule, lambda: {"segment": self.choice(earlier)},
            lambda: {"bucket": sorted(self.sample(range(101), 2)), **self.maybe(0.5, salt="trial")}]
        if self.random() < 0.25:
            return {"all": [self.property_rule() for _ in range(self.randint(0, 2))]}
        return self.choice(leaves[2:5])() if self.random() < 0.5 else self.tree(lambda: self.choice(leaves)(), 2)


class World:
    """Each action changes the model, notes the changes that must follow, and gives the statement."""

    def __init__(self, seed: int) -> None:
        self.dice = Dice(seed)
        self.is_crowded = seed % 4 == 3  # Long histories, in which trying every sequence would take too long.
        self.patches = seed % 3 == 0
        self.entities: dict[tuple[int, str], tuple[int, Optional[Any]]] = {}
        self.rules: dict[tuple[int, str], Rule] = {}
        self.events: dict[tuple[int, str], list[Event]] = {}
        self.members: set[Member] = set()
        self.changes: list[tuple[Any, ...]] = []
        self.serial = 0

    def is_member(self, tenant: int, entity: str, segment: str) -> bool:
        properties = self.entities.get((tenant, entity), (0, None))[1]
        judge = Judge(properties, self.events.get((tenant, entity), []), self.dice.now,
                      functools.partial(self.is_member, tenant, entity),
                      lambda salt: buckets()[salt or segment, entity])
        return properties is not None and (tenant, segment) in self.rules and judge.holds(self.rules[tenant, segment])

    def judge(self, cause: str, only: Optional[tuple[int, str]] = None) -> None:
        for tenant, entity in [only] if only else [(tenant, entity) for tenant in TENANTS for entity in ENTITIES]:
            for segment in SEGMENTS:
                member = (tenant, segment, entity)
                if self.is_member(tenant, entity, segment) != (member in self.members):
                    self.members ^= {member}
                    self.changes.append((*member, "enter" if member in self.members else "exit", cause, self.dice.now))

    def someone(self) -> tuple[int, str]:
        return self.dice.choice(TENANTS), self.dice.choice(ENTITIES)

    def update_entities(self) -> str:
        rows = []
        for _ in range(self.dice.randint(1, 6)):
            key, patch, is_gone = self.someone(), self.dice.properties(), self.dice.random() < 0.1
            version, properties = self.entities.get(key, (0, None))
            is_stale = version > 0 and not self.patches and self.dice.random() < 0.15
            rows.append(f"({key[0]}, '{key[1]}', {quoted(patch)}, {version + (-1 if is_stale else 1)}, {int(is_gone)})")
            if not is_stale:
                updated = patched(properties, patch) if self.patches else patch
                self.entities[key] = (version + 1, None if is_gone else updated)
                self.judge("entity", key)
        return "INSERT INTO entities VALUES " + ", ".join(rows)

    def add_events(self) -> str:
        rows = []
        for _ in range(self.dice.randint(1, 40 if self.is_crowded else 10)):
            self.serial += 1
            key = self.someone()
            event = Event(self.dice.choice(EVENTS), self.dice.time(), self.dice.properties(), self.serial)
            if self.is_crowded and self.dice.random() < 0.9:
                key, event = (1, "ana"), event._replace(name="buy", time=self.dice.now)
            self.events[key] = sorted(self.events.get(key, []) + [event], key=lambda each: each.time)
            rows.append(f"({key[0]}, '{key[1]}', '{event.name}', {quoted(event.properties)}, "
                        f"'{spell_time(event.time)}', {event.serial})")
            self.judge("event", key)
        return "INSERT INTO events VALUES " + ", ".join(rows)

    def edit_rules(self, most: int = 3) -> str:
        rows = []
        for _ in range(self.dice.randint(max(most - 3, 1), most)):
            key = self.dice.choice(TENANTS), self.dice.choice(SEGMENTS)
            self.rules[key] = rule = self.dice.rule(key[1], not self.is_crowded)
            if is_gone := self.dice.random() < 0.1:
                del self.rules[key]
            rows.append(f"({key[0]}, '{key[1]}', {quoted(rule)}, {int(is_gone)})")
        self.judge("criteria")
        return "INSERT INTO criteria (tenant_id, segment_id, rule, gone) VALUES " + ", ".join(rows)

    def pass_time(self) -> str:
        for _ in range(self.dice.choice((1, 1, 1, 2, 3, 14))):
            self.dice.now += MINUTE
            self.judge("clock")
        return f"SYSTEM SET FAKE TIME '{spell_time(self.dice.now)}'"

    def delete(self) -> str:
        (tenant, entity), segment = self.someone(), self.dice.choice(SEGMENTS)
        serial, what = self.dice.randint(0, self.serial), self.dice.random()
        if what < 0.5:
            self.events = {key: [each for each in events if each.serial != serial]
                           for key, events in self.events.items()}
            self.judge("event")
            return f"DELETE FROM events WHERE serial = {serial}"
        if what < 0.6:
            self.events = {}
            self.judge("event")
            return "TRUNCATE TABLE events"
        if what < 0.8:
            self.rules.pop((tenant, segment), None)
            self.judge("criteria")
            return f"DELETE FROM criteria WHERE tenant_id = {tenant} AND segment_id = '{segment}'"
        if self.entities.get((tenant, entity), (0, None))[1] is not None:
            del self.entities[tenant, entity]
        self.judge("entity")
        return f"DELETE FROM entities WHERE tenant_id = {tenant} AND entity_id = '{entity}'"

    def rewrite_entities(self) -> str:
        tenant, properties = self.dice.choice(TENANTS), patched({}, self.dice.properties())
        for key, (version, old) in self.entities.items():
            if key[0] == tenant and old is not None:
                self.entities[key] = (version, properties)
        self.judge("entity")
        return f"ALTER TABLE entities UPDATE properties = {quoted(properties)} WHERE tenant_id = {tenant} AND NOT gone"

    def step(self) -> str:
        actions: list[Callable[[], str]] = [self.update_entities, self.add_events, self.pass_time, self.edit_rules,
                                            self.delete, self.rewrite_entities, lambda: "OPTIMIZE TABLE events"]
        return self.dice.choices(actions, (5, 8, 8, 3, 2, 0.5, 0.5))[0]()

    def observe(self) -> tuple[str, str]:
        """Queries, and what they must print. Sorting is stable, so one member's changes stay in their order."""
        changes, self.changes = sorted(self.changes, key=lambda change: change[:3]), []
        members, (tenant, entity) = sorted(self.members), self.someone()
        sizes = [(*key, sum(member[:2] == key for member in members)) for key in sorted(self.rules)]
        explained = [(segment, int((tenant, segment, entity) in self.members))
                     for owner, segment, _ in sizes if owner == tenant]
        queries = f"""
            SELECT * FROM changes ORDER BY tenant_id, segment_id, entity_id; TRUNCATE TABLE changes;
            SELECT * FROM audience ORDER BY ALL;
            SELECT tenant_id, segment_id, members FROM system.segments ORDER BY ALL;
            SELECT * FROM sizes ORDER BY ALL;
            SELECT segment_id FROM audience WHERE tenant_id = {tenant} AND entity_id = '{entity}' ORDER BY ALL;
            SELECT segment_id, JSONExtractBool(segmentExplain('audience', tenant_id, segment_id, '{entity}'), 'member')
            FROM criteria WHERE tenant_id = {tenant} ORDER BY segment_id;"""
        rows = [*changes, *members, *sizes, *(size for size in sizes if size[2]),
                *(each[:1] for each in explained if each[1]), *explained]
        return queries, "".join("\t".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_members_and_changes_agree_with_the_model(directory: Path, seed: int) -> None:
    world = World(seed)
    script = f"SYSTEM SET FAKE TIME '{spell_time(START)}';" + SCHEMA.format(
        order=world.dice.choice(EVENT_ORDERS), settings="SETTINGS merge_patch = 'properties'" * world.patches)
    expected: list[tuple[str, str]] = []
    for step in range(STEPS):
        statement = world.step() if step > 1 else world.edit_rules(24) if step else world.update_entities()
        queries, answer = world.observe()
        script += f"{statement};{queries} SELECT '=';\n"
        expected.append((statement, answer))
        if step == STEPS - 1 or world.dice.random() < 0.1:
            answers = output_of("local", "--data-dir", directory, stdin=script).split("=\n")
            for (statement, answer), given in zip(expected, answers):
                assert given.splitlines() == answer.splitlines(), statement
            script, expected = f"SYSTEM SET FAKE TIME '{spell_time(world.dice.now)}';", []


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_a_long_history_agrees_with_a_pass_from_scratch(seed: int) -> None:
    """Such an entity's sequences and distinct values are followed event by event, while segmentExplain starts anew."""
    dice = Dice(seed)

    def window() -> Rule:
        return {"window": {"from": f"-{dice.randint(200, 400)}s", **dice.maybe(0.5, to=f"{dice.randint(-190, 5):+}s")}}

    def sequence() -> Rule:
        steps = [{"event": dice.choice(EVENTS), **dice.maybe(0.4 * bool(step), absent=True),
                  **dice.maybe(0.7, where={"prop": "n", "op": "lt", "value": dice.choice((2, 10, 50))})}
                 for step in range(dice.randint(2, 4))]
        return {"sequence": steps, "within": f"{dice.choice((2, 10, 60))}s", **window(), **dice.maybe(0.5, same=["k"])}

    rules = [sequence() for _ in range(60)] + [
        {"event": "view", "agg": "uniq", "of": "n", "op": "gt", "value": dice.randint(60, 90), **window()}
        for _ in range(20)]
    script = f"SYSTEM SET FAKE TIME '{spell_time(START)}';" + SCHEMA.format(order="event_time", settings="")
    script += "INSERT INTO entities VALUES (1, 'bot', '{}', 1, 0); INSERT INTO criteria (tenant_id, segment_id, rule) "
    script += "VALUES " + ", ".join(f"(1, '{number}', {quoted(rule)})" for number, rule in enumerate(rules)) + ";"
    for step in range(80):
        rows = []
        for _ in range(dice.randint(0, 60)):
            dice.now += dice.random() < 0.5
            time = dice.now - (dice.randint(1, 99) if dice.random() < 0.005 else 0)
            properties = quoted({"n": dice.randrange(100), "k": dice.randrange(9)})
            rows.append(f"(1, 'bot', '{dice.choice(EVENTS)}', {properties}, '{spell_time(time)}', {step})")
        script += f"INSERT INTO events VALUES {', '.join(rows)};" * bool(rows)
        script += f"DELETE FROM events WHERE serial = {step - 3} AND event = 'buy';" * (dice.random() < 0.1)
        dice.now += dice.choice((0, 0, 1, 20))
        if step % 10 == 0:  # A plain segment replaces the program, and leaves the histories.
            script += f"INSERT INTO criteria (tenant_id, segment_id, rule) VALUES (1, 'p{step}', '{{\"all\":[]}}');"
        script += f"""SYSTEM SET FAKE TIME '{spell_time(dice.now)}';
            SELECT {step}, rule FROM criteria WHERE (segment_id IN (SELECT segment_id FROM audience))
                != JSONExtractBool(segmentExplain('audience', 1, segment_id, 'bot'), 'member');"""
    assert output_of("local", stdin=script + "SELECT count() > 50 FROM changes") == "1\n"


FILTER_FUNCTIONS = """
CREATE FUNCTION ordered AS (op, a, b) -> multiIf(op = 'eq', a = b, op = 'neq', a != b,
    op = 'gt', a > b, op = 'gte', a >= b, op = 'lt', a < b, op = 'lte', a <= b, 0);
CREATE FUNCTION holds AS (kind, a, op, b) -> ifNull(multiIf(
    kind = 'number', ordered(op, accurateCastOrNull(a, 'Float64'), accurateCastOrNull(b, 'Float64')),
    kind = 'datetime', ordered(op, accurateCastOrNull(a, 'DateTime64'), accurateCastOrNull(b, 'DateTime64')),
    op NOT IN ('eq', 'neq'),
        kind = 'string' AND (op = 'contains' AND position(a, b) > 0 OR op = 'starts_with' AND startsWith(a, b)),
    kind = 'boolean', ordered(op, accurateCastOrNull(a, 'Bool'), accurateCastOrNull(b, 'Bool')),
    ordered(op, a, b)), 0);
"""
FILTER_VALUES = {"number": ("0", "1", "1.5", "-2", "1e3", "35", "nan", "inf", str(BIG + 1)),
                 "boolean": ("true", "0", "yes", "False"),
                 "string": ("", "a", "ab", "1", "true", "é", "[1"),
                 "datetime": ("2030-01-01", "2030-01-01 00:00:00.001", "2029-12-31T23:00:00-02:00", "1893456000")}
PROPERTY_TEXTS = ("null", "true", "false", "0", "1", "1.0", "1.50", "1E3", "-2", "35", str(BIG), "1893456000",
                  "[1, 2]", '{"a": 1}',
                  '"2030-01-01 00:00:00.0019"', '" 1"', '"\\u00e9"', '"+1"', '"bab"',
                  *(json.dumps(value) for values in FILTER_VALUES.values() for value in values))


@pytest.mark.parametrize("seed", range(4))
def test_filters_agree_with_sql_functions(seed: int) -> None:
    dice = random.Random(seed)
    operators = ("eq", "neq", "neq", "gt", "gte", "lt", "lte", "contains", "starts_with")

    def some_filter() -> str:
        kind = dice.choice(list(FILTER_VALUES))
        return str((dice.choice("xyz"), dice.choice(operators), dice.choice(FILTER_VALUES[kind]), kind))

    def some_properties() -> str:
        return "{" + ", ".join(f'"{key}": {dice.choice(PROPERTY_TEXTS)}' for key in dice.sample("wxyz", 3)) + "}"

    criteria = ", ".join(f"(1, {number}, [{', '.join(some_filter() for _ in range(dice.randint(1, 2)))}])"
                         for number in range(1200))
    entities = ", ".join(f"(1, {number}, {quoted(some_properties())})" for number in range(60))
    members, by_functions = output_of("local", stdin=FILTER_FUNCTIONS + f"""
        CREATE TABLE entities (tenant_id UInt8, entity_id Int32, properties {"JSON" if seed % 2 else "String"})
        ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id);
        CREATE TABLE criteria (tenant_id UInt8, segment_id UInt16, filters Array(Tuple(String, String, String, String)))
        ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id);
        CREATE TABLE audience ENGINE = Segments(entities, criteria);
        INSERT INTO criteria VALUES {criteria};
        INSERT INTO entities VALUES {entities};
        SELECT segment_id, entity_id FROM audience ORDER BY ALL;
        SELECT '=';
        SELECT segment_id, entity_id FROM entities JOIN criteria USING tenant_id
        WHERE arrayAll(f -> holds(f.4, JSONExtractString(properties::String, f.1), f.2, f.3), filters) ORDER BY ALL;
        """).split("=\n")
    assert len(members.splitlines()) > 1000
    assert set(members.splitlines()) == set(by_functions.splitlines())
