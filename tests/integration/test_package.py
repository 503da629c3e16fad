"""riffle as `meson install` and tools/package deliver it. No unit is started and nothing is really installed."""
import configparser
import json
import re
import shlex
import subprocess
from pathlib import Path
from typing import Iterator, Union

import pytest

from tests.integration.harness import IS_SANITIZED, RIFFLE, Daemon, Topic, output_of
from tests.support.server import ROOT

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="only the optimised build is delivered")
BUILD = Path(RIFFLE).parent
EXPOSURE_MAX = 25  # In tenths, as systemd-analyze takes it.


def run(*command: Union[str, Path], cwd: Path = Path("/")) -> str:
    """Both streams, since these tools only warn about much that is wrong."""
    result = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == 0, result.stdout
    return result.stdout


def install(root: Path) -> None:
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root)


def only(root: Path, pattern: str) -> Path:
    [path] = root.rglob(pattern)
    return path


@pytest.fixture(scope="module")
def deb(tmp_path_factory: pytest.TempPathFactory) -> Path:
    output = tmp_path_factory.mktemp("deb")
    printed = run(ROOT / "tools" / "package", "--build", BUILD, "--output", output)
    assert printed.splitlines()[-1] == str(only(output, "*.deb"))
    return only(output, "*.deb")


@pytest.fixture(scope="module", params=["deb", "meson"])
def root(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    scratch = tmp_path_factory.mktemp("root")
    if getattr(request, "param") == "deb":
        run("dpkg-deb", "--extract", request.getfixturevalue("deb"), scratch)
    else:
        install(scratch)
    yield scratch


def unit_command(root: Path, key: str) -> list[str]:
    """With its paths moved under the root."""
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(only(root, "riffle.service"))
    return [f"{root}{word}" if word.startswith("/") else word for word in shlex.split(unit["Service"][key])]


class Service(Daemon):
    def __init__(self, directory: Path, root: Path) -> None:
        super().__init__(directory)
        self._root = root

    def command(self, socket_path: Path) -> list[str]:
        return ["env", "--chdir=/", *unit_command(self._root, "ExecStart")]


def test_the_units_commands_run_an_example_on_kafka(root: Path, directory: Path, topic: Topic) -> None:
    config = only(root, "riffle/riffle.conf")
    config.write_text(config.read_text().replace("/var/lib/riffle", str(directory / "data"))
                      .replace("/run/riffle/riffle.sock", str(directory / "socket")))
    example = only(root, "share/riffle/pipelines/rollups.sql").read_text()
    topic.create()
    topic.send([json.dumps({"time": "2099-01-01 12:00:00", "user_id": n % 7, "country": "NZ"}) for n in range(100)])
    with Service(directory, root) as service:
        assert service.sql("SHOW TABLES") == ""
        (config.parent / "pipelines" / "rollups.sql").write_text(
            example.replace("localhost:9092", topic.broker.address).replace("'clicks'", f"'{topic.name}'"))
        run(*unit_command(root, "ExecReload"))
        service.wait_for_answer("SELECT countMerge(events), uniqExactMerge(users) FROM clicks_daily", "100\t7\n")
    assert "every checksum matches" in run(only(root, "bin/riffle"), "check", "--config", config)


def test_the_demo_finds_its_examples(root: Path) -> None:
    assert "clicks_hourly" in run(only(root, "bin/riffle"), "demo", "--seconds", "1")


def test_systemd_accepts_the_unit_and_finds_it_confined(root: Path) -> None:
    unit = only(root, "riffle.service")
    assert run("systemd-analyze", "verify", f"--root={root}", "--recursive-errors=no", "--man=no", unit) == ""
    assert "exposure" in run("systemd-analyze", "security", "--offline=true", f"--threshold={EXPOSURE_MAX}", unit)
    assert "user 'riffle'" in run("systemd-sysusers", "--dry-run", f"--root={root}")


def test_installing_again_keeps_the_configuration(tmp_path: Path) -> None:
    install(tmp_path)
    only(tmp_path, "riffle/riffle.conf").write_text("[server]\n")
    install(tmp_path)
    assert only(tmp_path, "riffle/riffle.conf").read_text() == "[server]\n"


def test_the_package_declares_its_needs_and_keeps_to_debians_places(deb: Path) -> None:
    depends = run("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ("librdkafka1", "libmicrohttpd12", "libedit2", "libjemalloc2", "tzdata"))
    assert run("dpkg-deb", "--info", deb, "conffiles") == "/etc/riffle/riffle.conf\n"
    listing = run("dpkg-deb", "--contents", deb)
    assert "/local/" not in listing and all(" root/root " in line for line in listing.splitlines())
    assert all(f" ./usr/share/{path}\n" in listing for path in (
        "man/man1/riffle.1.gz", "bash-completion/completions/riffle", "riffle/alerts.yml", "doc/riffle/service.md"))


def test_the_man_page_has_every_command_and_option() -> None:
    source = ROOT / "docs" / "riffle.1"
    assert run("groff", "-man", "-ww", "-z", source) == ""
    page = source.read_text().replace("\\-", "-")
    for command in re.findall(r"^  ([a-z-]+) ", output_of("--help"), re.MULTILINE):
        assert f".B {command}\n" in page
        assert [name for name in re.findall(r"--[a-z-]+", output_of(command, "--help")) if name not in page] == []


@pytest.mark.parametrize("words, offered", [
    (["s"], ["serve", "sql", "status"]),
    (["status", "--w"], ["--watch"]),
    (["check", "--config", "a"], ["a file.conf"]),
    (["check", "--config", "=", "a"], ["a file.conf"]),
    (["serve", "--data-dir", "="], ["data"]),
    (["sql", "-f", "JSONE"], ["JSONEachRow"]),
    (["sql", "-q", ""], []),
])
def test_bash_completes(tmp_path: Path, words: list[str], offered: list[str]) -> None:
    (tmp_path / "a file.conf").touch()
    (tmp_path / "data").mkdir()
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _riffle "$1"; printf "%s\\n" "${COMPREPLY[@]}"'
    printed = run("bash", "-c", script, ROOT / "conf" / "completion.bash", RIFFLE, *words, cwd=tmp_path)
    assert printed.strip().splitlines() == offered
