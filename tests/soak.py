"""Runs the example pipelines and queries for a long time, and checks that memory, parts and descriptors level off.

The demo supplies the broker and the events. Its broker keeps them in memory, so a second daemon is the one measured.
"""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.integration.harness import RIFFLE, Daemon, wait_for

SAMPLES = 60
# The last third of the run may pass the middle third by this share and this amount. Merges make every figure a saw.
GROWTH_SHARE = 0.2
GROWTH_AMOUNT = {"resident MiB": 8, "counted MiB": 8, "parts": 20, "descriptors": 8, "threads": 2}


def measure(daemon: Daemon) -> dict[str, float]:
    status = daemon.status()
    process = Path(f"/proc/{status['pid']}")
    return {
        "resident MiB": daemon.memory_bytes() / 2**20,
        "counted MiB": status["memory"]["used_bytes"] / 2**20,
        "parts": sum(table["parts"] for table in status["tables"]),
        "descriptors": len(os.listdir(process / "fd")),
        "threads": len(os.listdir(process / "task")),
        "rows": sum(table["rows"] for table in status["tables"]),
    }


def grown_figures(samples: list[dict[str, float]]) -> list[str]:
    third = len(samples) // 3
    grown = []
    for name, amount in GROWTH_AMOUNT.items():
        middle, last = (statistics.median(sample[name] for sample in samples[start:start + third])
                        for start in (third, len(samples) - third))
        print(f"{name}: median {middle:.0f} in the middle third, {last:.0f} in the last")
        if last > middle * (1 + GROWTH_SHARE) + amount:
            grown.append(name)
    return grown


def soak(daemon: Daemon, seconds: float) -> list[dict[str, float]]:
    tables = daemon.sql("SELECT name FROM system.tables WHERE database = 'default' "
                        "AND engine NOT IN ('Kafka', 'Null', 'MaterializedView')").split()
    samples = []
    for _ in range(SAMPLES):
        until = time.monotonic() + seconds / SAMPLES
        while time.monotonic() < until:
            for table in tables:
                daemon.sql(f"SELECT * FROM {table} LIMIT 10000 FORMAT Null")
            time.sleep(1)
        samples.append(measure(daemon))
        print(", ".join(f"{value:.0f} {name}" for name, value in samples[-1].items()), flush=True)
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="(default: %(default)s)")
    parser.add_argument("--rate", default="3", help="percent of the demo's events (default: %(default)s)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="riffle-") as scratch:
        command = ["setpriv", "--pdeathsig=KILL", RIFFLE, "demo", "--rate", arguments.rate]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, env={**os.environ, "TMPDIR": scratch}) as demo:
            try:
                pipelines = wait_for(lambda: list(Path(scratch).glob("*/socket")))[0].parent
                with Daemon(Path(scratch), "--pipeline", pipelines) as daemon:
                    samples = soak(daemon, arguments.minutes * 60)
                if demo.poll() is not None:
                    sys.exit(f"tools/soak: the demo ended with status {demo.returncode}")
            finally:
                demo.terminate()
    if grown := grown_figures(samples):
        sys.exit(f"tools/soak: still growing: {', '.join(grown)}")


if __name__ == "__main__":
    main()
