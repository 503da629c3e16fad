"""Runs the demo's pipelines and queries for a long time, and checks that memory, parts and descriptors level off."""
import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.server import ROOT, UnixConnection

SAMPLES = 60
# The last third of the run may pass the middle third by this share and this amount. Merges make every figure a saw.
GROWTH_SHARE = 0.2
GROWTH_AMOUNT = {"resident MiB": 8, "counted MiB": 8, "parts": 20, "descriptors": 8, "threads": 2}


def measure(pid: int, socket: Path) -> dict[str, float]:
    connection = UnixConnection(socket)
    connection.request("GET", "/status")
    status = json.load(connection.getresponse())
    connection.close()
    process = Path(f"/proc/{pid}")
    return {
        "resident MiB": int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20,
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


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="(default: %(default)s)")
    parser.add_argument("--rate", default="3", help="percent of the demo's events (default: %(default)s)")
    parser.add_argument("--riffle", default=str(ROOT / "build" / "riffle"), help="the program to run")
    arguments = parser.parse_args()
    samples = []
    with tempfile.TemporaryDirectory(prefix="riffle-") as scratch:
        command = ["setpriv", "--pdeathsig=KILL", arguments.riffle, "demo", "--rate", arguments.rate]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, env={**os.environ, "TMPDIR": scratch}) as demo:
            try:
                for _ in range(SAMPLES):
                    time.sleep(arguments.minutes * 60 / SAMPLES)
                    if demo.poll() is not None:
                        sys.exit(f"tools/soak: the demo ended with status {demo.returncode}")
                    for socket in Path(scratch).glob("*/socket"):
                        samples.append(measure(demo.pid, socket))
                        print(", ".join(f"{value:.0f} {name}" for name, value in samples[-1].items()), flush=True)
            finally:
                demo.terminate()
    if grown := grown_figures(samples):
        sys.exit(f"tools/soak: still growing: {', '.join(grown)}")


if __name__ == "__main__":
    main()
