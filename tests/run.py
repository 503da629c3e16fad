"""Runs the tests of builds that tools/test has made, side by side, and prints one count."""
import argparse
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[1]
JOB_SECONDS_MAX = 1200
SANITIZERS = {"ASAN_OPTIONS": "abort_on_error=1", "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
              "TSAN_OPTIONS": "halt_on_error=1"}


@dataclass
class Job:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)


@dataclass
class Outcome:
    job: Job
    passed: int
    failed: int
    seconds: float
    output: str


def count_tests(output: str) -> tuple[int, int]:
    """Passed and failed, from the last line of check, run_sql or pytest."""
    if check := re.search(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", output):
        total, failures, errors = map(int, check.groups())
        return total - failures - errors, failures + errors
    last_line = output.strip().rpartition("\n")[2]
    passed, failed = (sum(map(int, re.findall(pattern, last_line)))
                      for pattern in (r"(\d+) (?:files )?passed", r"(\d+) (?:failed|error)"))
    return passed, failed


def run(job: Job) -> Outcome:
    start = time.monotonic()
    process = subprocess.run(["timeout", str(JOB_SECONDS_MAX), *job.command], cwd=ROOT,
                             env={**SANITIZERS, **os.environ, **job.environment}, stdin=subprocess.DEVNULL,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    passed, failed = count_tests(process.stdout)
    if process.returncode or not passed:
        failed = max(failed, 1)
    return Outcome(job, passed, failed, time.monotonic() - start, process.stdout)


def pytest_job(build: str, *folders: str) -> Job:
    return Job(f"{build}: {' '.join(folders)}", [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", *folders],
               {"RIFFLE": str(ROOT / build / "riffle")})


def engine_jobs(build: str) -> Iterator[Job]:
    yield Job(f"{build}: tests/simulation", [f"{build}/tests/simulation/simulate"])
    for label, environment in (("", {"RIFFLE_SIMD": "on"}), (" (portable)", {"RIFFLE_SIMD": "off"})):
        for source in sorted(ROOT.glob("tests/unit/test_*.c")):
            yield Job(f"{build}: tests/unit/{source.stem}{label}", [f"{build}/tests/unit/{source.stem}"], environment)
        for script in sorted(ROOT.glob("tests/sql/*.sql")):
            path = f"tests/sql/{script.name}"
            yield Job(f"{build}: {path}{label}", [f"{build}/tests/sql/run_sql", path], environment)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/test", description=__doc__)
    parser.add_argument("--build", action="append", required=True, help="a build directory; may be repeated")
    parser.add_argument("words", nargs="*", help="run only what has one of these in its name, such as 'unit'")
    arguments = parser.parse_args()
    # The longest come first, so that no core waits for them at the end.
    # ThreadSanitizer crashes on the C11 threads that librdkafka starts.
    jobs = [pytest_job(build, "tests/integration" + ("/test_socket.py" if build == "build-thread" else ""))
            for build in arguments.build]
    jobs.append(pytest_job(arguments.build[0], "tests/bench", "tests/test_includes.py"))
    jobs += [job for build in arguments.build for job in engine_jobs(build)]
    jobs = [job for job in jobs if any(word in job.name for word in arguments.words or [""])]
    passed = failed = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for future in as_completed([pool.submit(run, job) for job in jobs]):
            outcome = future.result()
            passed, failed = passed + outcome.passed, failed + outcome.failed
            print(f"{'FAILED' if outcome.failed else 'ok':6} {outcome.seconds:6.1f} s  {outcome.job.name}", flush=True)
            if outcome.failed:
                print(outcome.output, flush=True)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or not passed)


if __name__ == "__main__":
    sys.exit(main())
