"""Sets the figures against their targets. A ratio is ClickHouse's cost over riffle's."""
import statistics
from dataclasses import dataclass

POINT_QUERIES_MAX = 4

# By contender, then by figure: the value from each run.
Samples = dict[str, dict[str, list[float]]]


@dataclass(frozen=True)
class Goal:
    figure: str
    label: str
    ratio_at_least: float | None = None
    riffle_at_most: float | None = None
    riffle_at_least: float | None = None


@dataclass(frozen=True)
class Row:
    goal: Goal
    riffle: float | None
    clickhouse: float | None

    @property
    def ratio(self) -> float | None:
        return self.clickhouse / self.riffle if self.riffle and self.clickhouse else None

    @property
    def is_met(self) -> bool | None:
        """None if there is no target, or too little was measured to tell."""
        if self.goal.ratio_at_least and self.ratio:
            return self.ratio >= self.goal.ratio_at_least
        if self.goal.riffle_at_most and self.riffle:
            return self.riffle <= self.goal.riffle_at_most
        if self.goal.riffle_at_least and self.riffle:
            return self.riffle >= self.goal.riffle_at_least
        return None


def goals(kafka_cpu_target: float, query_count: int) -> list[Goal]:
    return [
        Goal("kafka_cpu_ns", "Kafka, CPU-ns an event", kafka_cpu_target),
        Goal("kafka_wall_s", "Kafka, wall seconds", 5),
        Goal("kafka_peak_mb", "Kafka, peak memory, MB", 4),
        Goal("file_cpu_ns", "File, CPU-ns an event", 2),
        Goal("file_wall_s", "File, wall seconds"),
        Goal("file_peak_mb", "File, peak memory, MB"),
        *(Goal(f"query_{number}_ms", f"Query {number}, ms", 1) for number in range(1, query_count + 1)),
        Goal("queries_ms", "Queries, geometric mean, ms", 2),
        Goal("disk_mb", "On disk, fully merged, MB", 1 / 0.6),
        Goal("idle_mb", "Idle memory, MB", riffle_at_most=30),
        Goal("visible_p99_ms", "Produce to visible, p99, ms", riffle_at_most=50),
        *(goal for number in range(1, POINT_QUERIES_MAX + 1) for goal in [
            Goal(f"point_{number}_per_s", f"Point query {number}, a second", riffle_at_least=20_000),
            Goal(f"point_{number}_p99_ms", f"Point query {number} while ingesting, p99, ms", riffle_at_most=2)]),
        Goal("restart_read_s", "Restart to first answer, seconds", riffle_at_most=3),
        Goal("restart_write_s", "Restart to first write, seconds", riffle_at_most=3),
        Goal("index_bytes", "Key index beyond the key, bytes a key", riffle_at_most=32),
        Goal("changes_per_event", "Entries and exits an event"),
        Goal("new_segment_s", "A new segment, seconds", riffle_at_most=1),
        Goal("entity_bytes", "Segments' memory, bytes an entity"),
        Goal("event_bytes", "Segments' memory, bytes an event"),
        Goal("enter_p99_ms", "Produce to the change on its topic, p99, ms", riffle_at_most=300),
        Goal("exit_p99_ms", "A window's end to the change on its topic, p99, ms", riffle_at_most=300),
    ]


def medians(runs: dict[str, list[float]]) -> dict[str, float]:
    figures = {figure: statistics.median(values) for figure, values in runs.items()}
    if query_times := [value for figure, value in figures.items() if figure.startswith("query_")]:
        figures["queries_ms"] = statistics.geometric_mean(query_times)
    return figures


def rows_of(samples: Samples, wanted: list[Goal]) -> list[Row]:
    riffle, clickhouse = medians(samples.get("riffle", {})), medians(samples.get("clickhouse", {}))
    rows = [Row(goal, riffle.get(goal.figure), clickhouse.get(goal.figure)) for goal in wanted]
    return [row for row in rows if row.riffle is not None or row.clickhouse is not None]


def as_json(row: Row, samples: Samples) -> dict[str, object]:
    return {**vars(row.goal), "riffle": row.riffle, "clickhouse": row.clickhouse, "ratio": row.ratio, "met": row.is_met,
            "runs": {contender: runs.get(row.goal.figure, []) for contender, runs in samples.items()}}


def number_text(value: float | None, suffix: str = "") -> str:
    if value is None:
        return ""
    return (f"{value:,.0f}" if value >= 100 else f"{value:.3g}") + suffix


def as_table(rows: list[Row]) -> str:
    lines = [["Measure", "riffle", "ClickHouse", "Ratio", "Target", "Verdict"]]
    for row in rows:
        target = (number_text(row.goal.ratio_at_least, "x") or number_text(row.goal.riffle_at_most, " at most")
                  or number_text(row.goal.riffle_at_least, " at least"))
        verdict = {True: "met", False: "MISSED", None: ""}[row.is_met]
        lines.append([row.goal.label, number_text(row.riffle), number_text(row.clickhouse), number_text(row.ratio, "x"),
                      target, verdict])
    return markdown(lines)


def markdown(lines: list[list[str]]) -> str:
    """A table whose first line is its heading."""
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines = [lines[0], ["-" * width for width in widths], *lines[1:]]
    cells = ([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
