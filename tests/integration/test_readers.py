"""The example that ranks readers, from page reads to Pinot's endpoint."""
import json
import random
import time
from collections import Counter
from pathlib import Path
from typing import Any

import pytest

from tests.integration.harness import Daemon, Topic
from tests.support.server import ROOT

HOUR = 3600


def post(daemon: Daemon, body: str, target: str = "/query/sql") -> Any:
    status, text = daemon.request("POST", target, body, {"Content-Type": "application/json"})
    answer = json.loads(text)
    assert status == 200 and answer["numServersQueried"] == answer["numServersResponded"] == 1
    return answer


def rows_of(daemon: Daemon, sql: str) -> Any:
    answer = post(daemon, json.dumps({"sql": sql}))
    assert answer["exceptions"] == []
    return answer["resultTable"]["rows"]


def test_the_whole_chain(directory: Path, topic: Topic) -> None:
    totals_topic = topic.sibling("totals")
    topic.create(2)
    totals_topic.create(3)
    example = (ROOT / "conf" / "pipelines" / "readers.sql").read_text()
    pipeline = directory / "readers.sql"
    pipeline.write_text(example.replace("localhost:9092", topic.broker.address).replace("page-reads", topic.name)
                        .replace("page-totals", totals_topic.name))
    dice, now = random.Random(1), int(time.time())
    totals: Counter[tuple[int, int]] = Counter()
    for life in range(3):
        reads = [{"time": now - dice.randrange(2) * HOUR, "reader": int(dice.random() ** 2 * 200),
                  "pages": dice.randrange(1, 6)} for _ in range(1000)]
        for read in reads:
            totals[read["time"] // HOUR * HOUR, read["reader"]] += read["pages"]
        with Daemon(directory, "--pipeline", pipeline) as daemon:
            topic.send([json.dumps(read) for read in reads], partition=life % 2)
            daemon.wait_for_answer("SELECT toUInt32(hour), reader, total FROM reader_hours ORDER BY ALL", "".join(
                f"{hour}\t{reader}\t{total}\n" for (hour, reader), total in sorted(totals.items())))
            daemon.kill()
    assert max(totals.values()) > 200

    with Daemon(directory, "--pipeline", pipeline) as daemon:
        daemon.wait_for_answer("SELECT sum(total) FROM reader_hours", f"{sum(totals.values())}\n")
        for (hour, reader), total in sorted(totals.items())[::10]:
            rivals = [each for (own_hour, _), each in totals.items() if own_hour == hour]
            where = f"WHERE hour = {hour} AND reader = {reader}"
            exact = 100 * sum(each >= total for each in rivals) / len(rivals)
            binned = 100 * sum(each >= min(total // 5 * 5, 195) for each in rivals) / len(rivals)
            assert rows_of(daemon, f"SELECT place, top_percent FROM exact_rank {where}") == [
                [sum(each > total for each in rivals) + 1, pytest.approx(exact, abs=0.006)]]
            assert rows_of(daemon, f"SELECT top_percent FROM rank_by_histogram {where}") == [
                [pytest.approx(binned, abs=0.006)]]


def test_pinot_types(daemon: Daemon) -> None:
    columns = [("toInt32(-1)", "INT", -1), ("toUInt32(1)", "LONG", 1), ("toInt64(5e12)", "LONG", 5 * 10 ** 12),
               ("toFloat32(0.5)", "FLOAT", 0.5), ("toDecimal32(1.25, 2)", "DOUBLE", 1.25), ("true", "BOOLEAN", True),
               ("'a\"\\xff'", "STRING", 'a"\ufffd'), ("toDateTime(0)", "TIMESTAMP", "1970-01-01 00:00:00"),
               ("CAST(NULL, 'Nullable(UInt8)')", "INT", None), ("['x']", "STRING_ARRAY", ["x"]),
               ("HISTOGRAM(number, ARRAY[0, 1, 5])", "LONG_ARRAY", [1, 2]), ("map('k', [1])", "STRING", '{"k":[1]}')]
    sql = "SELECT " + ", ".join(f"{column[0]} AS c{i}" for i, column in enumerate(columns)) + " FROM numbers(3)"
    answer = post(daemon, json.dumps({"sql": sql, "queryOptions": "useMultistageEngine=true;timeoutMs=60000"}))
    assert answer["resultTable"] == {
        "dataSchema": {"columnNames": [f"c{i}" for i in range(len(columns))],
                       "columnDataTypes": [column[1] for column in columns]},
        "rows": [[column[2] for column in columns]]}
    assert rows_of(daemon, "SELECT 1 WHERE 0") == []
    assert rows_of(daemon, "SELECT number FROM numbers(100000) FORMAT CSV") == [[n] for n in range(100000)]
    assert post(daemon, '{"sql": "SELECT currentDatabase()"}', "/query/sql?database=system")["resultTable"]["rows"] == [
        ["system"]]


def test_pinot_errors(daemon: Daemon) -> None:
    endless = "SELECT sum(number) FROM numbers(1000000000000)"
    for body, code, complaint in [
            ({"sql": "SELEC 1"}, 150, "SYNTAX_ERROR"), ({"sql": "SELECT 1 FROM nowhere"}, 190, "nowhere"),
            ({"sql": "SELECT nothing"}, 710, "nothing"), ({"sql": "CREATE DATABASE d"}, 200, "read-only"),
            ({"sql": "SELECT intDiv(1, number - 99999) FROM numbers(100000)"}, 200, "ILLEGAL_DIVISION"),
            ({"sql": "SELECT 1; SELECT 2"}, 150, "one result"), ({"query": "SELECT 1"}, 150, "must be JSON"),
            ({"sql": "SELECT repeat('x', 1000) FROM numbers(100000)"}, 200, "over 64 MiB"),
            ({"sql": endless, "queryOptions": "timeoutMs=20"}, 200, "TIMEOUT"),
            ({"sql": "SELECT 1", "queryOptions": "skipUpsert=true"}, 200, "skipUpsert"),
            ("", 150, "must be JSON"), ("[" * 100000 + "]" * 100000, 150, "must be JSON")]:
        answer = post(daemon, body if isinstance(body, str) else json.dumps(body))
        [exception] = answer["exceptions"]
        assert "resultTable" not in answer and exception["errorCode"] == code and complaint in exception["message"]
