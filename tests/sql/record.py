#!/usr/bin/env python3
"""Rewrites the expectations in SQL test files with ClickHouse's answers. run_sql.c describes the files."""
import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tests.support.clickhouse import ClickHouse, ClickHouseError  # noqa: E402

EXPECTATION_MARKS = (b"-->", b"--!")
HEADING_LINES = 10


def answer(server: ClickHouse, statement: bytes, place: str) -> list[bytes]:
    try:
        output = server.query(statement)
    except ClickHouseError as error:
        print(f"{place}: {str(error).splitlines()[0][:200]}", file=sys.stderr)
        return [b"--! " + error.code_name.encode()]
    rows = output.removesuffix(b"\n").split(b"\n") if output else []
    return [b"--> " + row if row else b"-->" for row in rows]


def record(server: ClickHouse, name: str, lines: list[bytes]) -> list[bytes]:
    recorded: list[bytes] = []
    statement: list[bytes] = []
    next_is_own = last_was_own = False
    for line in lines:
        if not statement and line.startswith(EXPECTATION_MARKS) and not last_was_own:
            continue
        recorded.append(line)
        if not statement and (line.startswith(b"--") or not line.strip()):
            next_is_own = next_is_own or line.strip() == b"--@ own"
            continue
        statement.append(line)
        if line.endswith(b";"):
            expectation = answer(server, b"\n".join(statement)[:-1], f"{name}:{len(recorded)}")
            if not next_is_own:
                recorded += expectation
            statement, last_was_own, next_is_own = [], next_is_own, False
    if statement:
        sys.exit(f"{name}: the last statement does not end with ';'")
    return recorded


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--check", action="store_true", help="change nothing; fail if a file would change")
    arguments = parser.parse_args()
    os.environ["TZ"] = "UTC"
    stale = False
    for path in arguments.files:
        lines = path.read_bytes().removesuffix(b"\n").split(b"\n")
        if any(b"-- own-semantics" in line for line in lines[:HEADING_LINES]):
            print(f"{path}: skipped, as it has its own semantics")
            continue
        with tempfile.TemporaryDirectory() as data_dir, ClickHouse(data_dir, ["--max_threads=1"]) as server:
            recorded = record(server, str(path), lines)
        if not arguments.check:
            path.write_bytes(b"\n".join(recorded) + b"\n")
        elif recorded != lines:
            print(f"{path}: differs from ClickHouse")
            stale = True
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
