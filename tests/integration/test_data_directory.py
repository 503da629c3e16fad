"""Data directories that earlier releases wrote, that later ones wrote, and that are damaged."""
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.integration.harness import RIFFLE, error_of, output_of, riffle
from tests.support.server import ROOT

KEPT = ROOT / "tests" / "compatibility"
LATER = "SYSTEM SET FAKE TIME '2030-01-01 00:30:00';"
GO_ON = """ATTACH TABLE shop.away; INSERT INTO shop.entry SELECT number % 12, number FROM numbers(90, 30);
    INSERT INTO states SELECT * FROM states; OPTIMIZE TABLE states FINAL; OPTIMIZE TABLE shop.log FINAL"""


def run(data: Path, script: str) -> str:
    return output_of("local", "--data-dir", data, stdin=script)


def script_that_shows_everything(data: Path) -> str:
    """States are shown by their results."""
    return run(data, """
        SELECT concat('SELECT * FROM (SELECT ', arrayStringConcat(groupArray(concat('toString(',
            if(type LIKE 'Aggregate%', 'finalizeAggregation', ''), '(`', name, '`))')), ', '),
            ' FROM ', database, '.', table, ') ORDER BY ALL;')
        FROM system.columns
        WHERE table NOT IN ('stream', 'output', 'consume', 'send') AND (database != 'system' OR table = 'outbox')
        GROUP BY database, table ORDER BY database, table FORMAT TSVRaw""")


@pytest.mark.parametrize("kept", sorted(KEPT.glob("format-*")), ids=lambda path: str(path.name))
def test_a_kept_directory_reads_and_goes_on_like_a_new_one(directory: Path, kept: Path) -> None:
    old, new = directory / "old", directory / "new"
    shutil.copytree(kept, old)
    subprocess.run([KEPT / "make", RIFFLE, new], check=True)
    show = script_that_shows_everything(old)
    assert show.count("\n") > 10
    for script in (show, f"{LATER} {GO_ON}; {show} SELECT * FROM shop.away"):
        assert run(old, script) == run(new, script)


def test_a_newer_format_is_refused_and_left_alone(directory: Path) -> None:
    run(directory, "CREATE TABLE t (n UInt8) ENGINE = Memory")
    log = directory / "commit.log"
    newer = bytearray(log.read_bytes())
    newer[len("RIFFLOG\n")] += 1
    log.write_bytes(newer)
    assert "run the release of riffle that wrote it" in error_of("local", "--data-dir", directory, "-q", "SELECT 1")
    assert log.read_bytes() == newer


def test_a_flipped_bit_is_named_or_harmless(directory: Path) -> None:
    sound, damaged = directory / "sound", directory / "damaged"
    run(sound, """CREATE TABLE t (key UInt64, value UInt64) ENGINE = ReplacingMergeTree ORDER BY key;
        INSERT INTO t SELECT number, cityHash64(number) FROM numbers(40000);
        INSERT INTO t VALUES (1, 1); DELETE FROM t WHERE key = 2""")
    query = "SELECT count(), sum(key), sum(value) FROM t"
    answer = run(sound, query)
    assert len(list(sound.iterdir())) == 2
    for file in sound.iterdir():
        places, named = random.Random(1), 0
        for _ in range(25):
            shutil.rmtree(damaged, ignore_errors=True)
            shutil.copytree(sound, damaged)
            contents = bytearray(file.read_bytes())
            contents[places.randrange(len(contents))] ^= 1 << places.randrange(8)
            (damaged / file.name).write_bytes(contents)
            result = riffle("local", "--data-dir", damaged, "-q", query)
            named += result.returncode == 1 and file.name in result.stderr
            assert result.stdout == answer or (result.returncode == 1 and file.name in result.stderr)
        assert named > 20
