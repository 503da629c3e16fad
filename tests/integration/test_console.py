"""/console in headless Chromium."""
import json
import socket
from pathlib import Path
from typing import Iterator

import pytest

from tests.integration.harness import (IS_SANITIZED, Daemon, Topic, copy_numbers, define_segments, numbered, output_of,
                                       wait_for)
from tests.support.browser import Browser
from tests.support.forward import forwarded

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="the page is the same in every build")
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    with Browser() as running:
        yield running


@pytest.fixture
def page(browser: Browser, daemon: Daemon) -> Iterator[Browser]:
    """Reached as by ssh. Whatever a test does, the page must not throw, break its policy or ask another host."""
    with forwarded(daemon.socket) as port:
        origin = f"http://localhost:{port}/"
        browser.open(origin + "console")
        see(browser, "#connection", "Live")
        yield browser
        assert not browser.each("img") and not browser.events_of("Runtime.exceptionThrown")
        assert not [each for each in browser.events_of("Log.entryAdded") if each["entry"]["source"] == "security"]
        assert all(each["request"]["url"].startswith((origin, "data:"))
                   for each in browser.events_of("Network.requestWillBeSent"))
        browser.open("about:blank")


def see(page: Browser, selector: str, *words: str) -> None:
    wait_for(lambda: any(all(word in text for word in words) for text in page.each(selector)),
             lambda: page.each(selector))


def start(page: Browser, sql: str) -> None:
    page.each("#sql", "element.select()")
    page.each("#sql", "element.focus()")
    page.call("Input.insertText", text=sql)
    page.call("Input.dispatchKeyEvent", type="keyDown", key="Enter", modifiers=2)


def run(page: Browser, sql: str) -> list[str]:
    """The result's cells."""
    start(page, sql)
    see(page, "#run", "Run")
    return page.each("#result td")


def test_the_graph_shows_sources_views_and_tables_live(page: Browser, daemon: Daemon, topic: Topic) -> None:
    topic.create()
    copy_numbers(daemon, topic.engine())
    daemon.sql(f"CREATE VIEW `{MARKUP}` AS SELECT count() AS total FROM numbers")
    topic.send([*numbered(0, 1234), MARKUP])
    see(page, ".node", "source", f"From {topic.name} · reading", "messages/s", "lag 0 · 1 dead")
    see(page, ".node", "numbers", "1,234 rows")
    see(page, "#dead-letters tr", f"{topic.name}/0 @ 1234", MARKUP)
    placed = page.each(".node", "[element.offsetLeft, element.title]")
    assert [name for _, name in sorted(placed)] == ["source", "copy", "numbers", MARKUP]
    assert len(page.each(".edge[d]")) == 3
    page.each(".node:last-of-type", "element.click()")
    see(page, "#result td", "1234")


def test_segment_sizes_are_plotted_as_they_change(page: Browser, daemon: Daemon) -> None:
    assert page.each("#segments-panel", "element.hidden") == [True]
    define_segments(daemon, {"few": 10, MARKUP: 60})
    see(page, "#segment-sizes", f"1 / {MARKUP}60", "1 / few10")
    daemon.sql("DELETE FROM people WHERE entity_id < 3")
    see(page, "#segment-sizes", "1 / few7")
    assert [height > 0 for height in page.each("#segment-chart .line", "element.getBBox().height")] == [True, True]
    assert len(page.each(".edge[d]")) == 2


def test_the_sql_box_charts_what_suits_a_chart(page: Browser) -> None:
    run(page, f"SELECT toDateTime('2030-01-01 10:00:00') + 3600 * intDiv(number, 2), ['a', '{MARKUP}'][number % 2 + 1],"
              " number FROM numbers(8)")
    assert page.each("#chart .legend > span") == ["a", MARKUP] and len(page.each("#chart .line")) == 2
    assert {"10:00", "13:00"} <= set(page.each("#chart text"))

    run(page, "SELECT HISTOGRAM(number * number, 0, 30, 3) FROM numbers(6)")
    heights = page.each("#chart .bar", "element.getBBox().height")
    assert [round(height / heights[-1]) for height in heights] == [4, 1, 1]
    assert {"0–10", "20–30"} <= set(page.each("#chart text"))

    run(page, "SELECT ['x', 'y', 'z'][number + 1], [-2, nan, 5][number + 1] FROM numbers(3)")
    assert len(page.each("#chart .bar")) == 2
    assert run(page, f"SELECT 18446744073709551615, NULL, '{MARKUP}'") == ["18446744073709551615", "NULL", MARKUP]
    assert not page.each("#chart svg")


def test_the_sql_box_copes_with_errors_and_endless_work(page: Browser, daemon: Daemon) -> None:
    run(page, f"SELECT `{MARKUP}`")
    see(page, "#result .failure", "UNKNOWN_IDENTIFIER", MARKUP)
    run(page, "SELECT 1 AS a FORMAT JSONEachRow")
    see(page, "#result pre", '{"a":1}')
    run(page, "SELECT repeat('x', 200) FROM numbers(1000000000000)")
    see(page, "#outcome", "Stopped after")
    start(page, "SELECT sum(sipHash64(number)) FROM numbers(1000000000000) SETTINGS max_threads = 1")
    daemon.wait_for_answer("SELECT count() FROM system.processes WHERE query LIKE 'SELECT sum%'", "1\n")
    page.each("#run", "element.click()")
    see(page, "#outcome", "Cancelled")
    daemon.wait_for_answer("SELECT count() FROM system.processes WHERE query LIKE 'SELECT sum%'", "0\n")


def test_a_read_only_user_opens_it_over_tcp_and_the_policy_holds(browser: Browser, directory: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    config = directory / "riffle.conf"
    config.write_text(f"[user ana]\nread_only = true\npassword_hash = {output_of('hash-password', stdin='sesame')}")
    with Daemon(directory, "--config", config, "--listen", address) as daemon:
        daemon.sql("SELECT 1")
        browser.open(f"http://ana:sesame@{address}/console")
        see(browser, "#connection", "Live")
        assert run(browser, "SELECT currentUser()") == ["ana"]
        see(browser, "#dead-letters", "None.")
        run(browser, "CREATE DATABASE mine")
        see(browser, "#result .failure", "READONLY")
        attempt = f"try {{ document.body.innerHTML = {json.dumps(MARKUP)} }} catch (error) {{ error.name }}"
        assert browser.evaluate(attempt) == "TypeError"
    see(browser, "#connection", "Not connected")
