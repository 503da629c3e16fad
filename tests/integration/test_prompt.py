"""`riffle sql`, `riffle local` and `riffle status --watch` on a terminal."""
import signal
import stat
from pathlib import Path
from typing import Iterator

import pytest

from tests.integration.harness import Daemon, wait_for
from tests.integration.terminal import BACKSPACE, CTRL_C, CTRL_D, CTRL_R, DOWN, UP, Terminal

READY = r"riffle>\Z"
ENDLESS = "SELECT sum(sipHash64(number)) FROM numbers(1000000000000) SETTINGS max_threads = 1"


@pytest.fixture(params=["sql", "local"])
def prompt(request: pytest.FixtureRequest, directory: Path) -> Iterator[Terminal]:
    is_remote = getattr(request, "param") == "sql"
    arguments = ["sql", "--socket", request.getfixturevalue("daemon").socket] if is_remote else ["local"]
    with Terminal(directory, *arguments) as terminal:
        yield terminal
        terminal.type(CTRL_D)
        assert terminal.exit_status() == 0 and not terminal.is_editing()


def test_a_statement_is_edited_across_its_lines(prompt: Terminal) -> None:
    prompt.type("SELECT nothing;\r", "UNKNOWN_IDENTIFIER.*" + READY)
    prompt.type("SELECT 10\r + 2 AS answer, 'é;\r' AS text", "riffle> SELECT 10\n \\+ 2 AS answer, 'é;\n' AS text")
    prompt.type(f"; -- done{UP}{UP}\x01\x1bf{BACKSPACE * 6}SELECT 30 +{DOWN}\r", "┌─answer─┬.*│ +42 │.*Done.*" + READY)


def test_ctrl_c_drops_an_entry_or_cancels_a_statement_and_keeps_the_session(prompt: Terminal) -> None:
    prompt.type("CREATE DATABASE shop; USE shop;\r", "Done.*" + READY)
    prompt.type(f"DROP DATABASE shop;{CTRL_C}", "shop;\n" + READY)
    prompt.type(f"{ENDLESS}; DROP DATABASE shop;\r", r"Running for [\d.]+ s, read [\d.]+ [kMG] rows")
    prompt.press(CTRL_C)
    assert "Running" not in prompt.see("QUERY_WAS_CANCELLED.*" + READY)
    prompt.type("SELECT name FROM system.databases WHERE name = currentDatabase();\r", "│ shop │.*" + READY)


def test_tab_completes_keywords_and_names_and_lists_choices(prompt: Terminal) -> None:
    prompt.type("CREATE TABLE visits (visitor String, visited_page String) ENGINE = Memory;\r", "Done.*" + READY)
    for keys, line in [("sele\t", "select"), (" TOSTARTOFH\t", "select toStartOfHour"), ("(now()), visite\t", "_page"),
                       (" FROM vis\t", "FROM visits"), (", system.dead\t", "system.dead_letter_queue"),
                       (" WHERE raw_m\t", "raw_message"), (" AND vis\t", "AND visit")]:
        prompt.type(keys, line + r"\Z")
    prompt.type("\t", "visited_page +visitor +visits\nriffle> select")
    prompt.type(CTRL_C, READY)


def test_pasted_tabs_stay_tabs(prompt: Terminal) -> None:
    prompt.type("SELECT\r\thex('sele\t') AS pasted;\r", "│ 73656C6509 │.*" + READY)


def test_history_outlasts_the_prompt_but_keeps_no_secret(directory: Path) -> None:
    with Terminal(directory, "local") as first, Terminal(directory, "local") as second:
        first.type("SELECT 6\r* 7 AS earlier;\r", "Done.*" + READY)
        second.type("SELECT 'from the second';\r", "Done.*" + READY)
        first.type("SET kafka_sasl_password = 'hunter2';\r", "hunter2';\n.+" + READY)
        first.type(UP, r"hunter2';\Z")
        first.type(f"{CTRL_C}", READY)
        first.type("exit\r")
        assert first.exit_status() == 0
    saved = directory / "riffle" / "history"
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600 and "hunter2" not in saved.read_text()
    with Terminal(directory, "local") as third:
        third.type(UP, r"'from the second';\Z")
        third.type(f"{UP}\r", "│ +42 │.*" + READY)
        third.type(f"{CTRL_R}the sec\r", "│ from the second +│")


def test_a_long_query_shows_progress_and_ends_with_its_client(daemon: Daemon, directory: Path) -> None:
    with Terminal(directory, "sql", "--socket", daemon.socket, "-q", ENDLESS) as terminal:
        terminal.see("Running for .* rows")
        terminal.press(CTRL_C)
        assert terminal.exit_status() == -signal.SIGINT
    wait_for(lambda: daemon.sql("SELECT count() FROM system.processes") == "1\n")


def test_the_live_status_fits_the_screen_and_outlasts_the_daemon(directory: Path) -> None:
    with Terminal(directory, "status", "--watch", "--socket", directory / "socket", rows=12, columns=110) as terminal:
        terminal.see(r"\AWaiting: no daemon")
        with Daemon(directory) as daemon:
            daemon.sql(";".join(f"CREATE TABLE t{i} ENGINE = Memory AS SELECT * FROM numbers(1234)" for i in range(9)))
            screen = terminal.see(r"\Ariffle .*default.t0 +Memory +1,234 .*\(\d+ more lines\)\Z")
            assert screen.count("TABLE") == 1
        terminal.see(r"\AWaiting: [^\n]*\Z")
