"""What only the segments workloads measure: memory, a new segment, and the delay of a change on its topic."""
import json
import statistics
import time
from contextlib import closing
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from tests.bench.servers import BenchError, Riffle
from tests.bench.topics import PARTITIONS, STALL_SECONDS, Group, Sender, Topic

SIGNS = {"eq": "=", "neq": "!=", "gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
PROBES = 400
PROBE_SECONDS = 0.01
WINDOW_SECONDS = 1
SETTLE_SECONDS = 2


def compiled_conditions(criteria: Path) -> str:
    """Each segment's filters as one SQL condition over the tuple `profile`."""
    def compile_filter(property_path: str, operator: str, value: str, data_type: str) -> str:
        operand = f"'{value}'" if data_type in ("string", "datetime") else value
        if operator == "contains":
            return f"position(profile.{property_path}, {operand}) > 0"
        return f"profile.{property_path} {SIGNS[operator]} {operand}"

    rows = map(json.loads, criteria.read_text().splitlines())
    return ", ".join(" AND ".join(compile_filter(**each) for each in row["filters"]) for row in rows)


def measure_state(server: Riffle, rows: int, new_segment: str) -> dict[str, float]:
    """The events must have been loaded. The memory is what dropping the Segments table gives back."""
    figures = {"changes_per_event": int(server.sql("SELECT sum(entered + exited) FROM movement")) / rows}
    has_events = server.sql("EXISTS TABLE events") == "1\n"
    for table in ["entities"] + ["events"] * has_events:
        server.sql(f"OPTIMIZE TABLE {table} FINAL")
    start = time.monotonic()
    server.sql(new_segment)
    figures["new_segment_s"] = time.monotonic() - start
    time.sleep(SETTLE_SECONDS)
    before = server.used_bytes()
    server.sql("DROP TABLE audience")
    time.sleep(SETTLE_SECONDS)
    figure, table = ("event_bytes", "events") if has_events else ("entity_bytes", "entities")
    return figures | {figure: (before - server.used_bytes()) / int(server.sql(f"SELECT count() FROM {table}"))}


def measure_delays(server: Riffle, inward: Topic, outward: Topic) -> dict[str, float]:
    """Each probe is a new entity that enters a segment on arrival, and leaves it when its window ends."""
    rule = json.dumps({"prop": "seen", "op": "in_window", "value": {"from": f"-{WINDOW_SECONDS}s"}})
    for statement in [
        f"CREATE TABLE source (entity_id UInt32, properties String) ENGINE = {Group(inward).source_engine(server)}",
        f"CREATE TABLE output (entity_id UInt32, change String) ENGINE = {Group(outward).source_engine(server)}",
        "CREATE TABLE entities (tenant_id UInt8, entity_id UInt32, properties String) "
        "ENGINE = ReplacingMergeTree ORDER BY (tenant_id, entity_id)",
        "CREATE TABLE criteria (tenant_id UInt8, segment_id String, rule String) "
        "ENGINE = ReplacingMergeTree ORDER BY (tenant_id, segment_id)",
        f"INSERT INTO criteria VALUES (0, 'recent', '{rule}')",
        "CREATE TABLE audience ENGINE = Segments(entities, criteria)",
        "CREATE MATERIALIZED VIEW publish TO output AS SELECT entity_id, _change AS change FROM audience",
        "CREATE MATERIALIZED VIEW keep TO entities AS SELECT * FROM source",
        f"INSERT INTO output VALUES ({PROBES}, 'ready')",
    ]:
        server.sql(statement)
    sender = Sender(inward, linger_ms=0)
    # A producer's first message waits half a second for its id, so it must not be a probe.
    sender.send(json.dumps({"entity_id": PROBES, "properties": {}}).encode())
    sender.flush()
    sent: list[float] = []
    delays: dict[str, list[float]] = {"ready": [], "enter": [], "exit": []}
    properties = {"bootstrap.servers": outward.address, "group.id": "probe", "fetch.wait.max.ms": 5}
    with closing(Consumer(properties)) as reader:
        reader.assign([TopicPartition(outward.name, partition, OFFSET_BEGINNING) for partition in range(PARTITIONS)])
        deadline = time.time() + STALL_SECONDS
        while len(delays["exit"]) < PROBES:
            now = time.time()
            if now > deadline:
                raise BenchError(f"only {len(delays['exit'])} of {PROBES} exits reached the topic")
            is_ready = delays["ready"] and now > delays["ready"][0] + SETTLE_SECONDS
            if is_ready and len(sent) < PROBES and (not sent or now > sent[-1] + PROBE_SECONDS):
                sender.send(json.dumps({"entity_id": len(sent), "properties": {"seen": round(now, 3)}}).encode())
                sent.append(now)
            if message := reader.poll(PROBE_SECONDS / 5):
                row = json.loads(message.value())
                change = row["change"]
                due = 0 if change == "ready" else sent[row["entity_id"]] + WINDOW_SECONDS * (change == "exit")
                delays[change].append(time.time() - due)
    return {f"{change}_p99_ms": 1e3 * statistics.quantiles(delays[change], n=100)[-1] for change in ("enter", "exit")}
