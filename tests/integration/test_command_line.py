import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.integration.harness import RIFFLE, Daemon, error_of, output_of, riffle

TABLE = "CREATE TABLE t (n UInt32, s String) ENGINE = MergeTree ORDER BY n"


@pytest.fixture(params=["local", "sql"])
def client(request: pytest.FixtureRequest, directory: Path) -> list[str]:
    """The two commands that run SQL, which must behave alike."""
    if request.param == "local":
        return ["local", "--data-dir", str(directory / "data")]
    return ["sql", "--socket", str(request.getfixturevalue("daemon").socket)]


def test_help_and_version() -> None:
    assert re.fullmatch(r"riffle \d+\.\d+\.\d+\n", output_of("--version"))
    for command in ("serve", "sql", "local", "status", "demo"):
        assert f"  {command} " in output_of("--help")
        assert f"riffle {command} [OPTION" in output_of(command, "--help")


def test_mistakes_on_the_command_line_name_the_way_on(directory: Path) -> None:
    assert "riffle serve" in error_of("sevre")
    assert "riffle local --help" in error_of("local", "--qeury", "SELECT 1")
    assert "Unexpected argument" in error_of("local", "SELECT 1")
    assert "riffle serve" in error_of("status", "--socket", directory / "nothing")


def test_local_without_a_data_directory_keeps_nothing() -> None:
    assert output_of("local", "-q", f"{TABLE}; INSERT INTO t VALUES (1, 'a'); SELECT * FROM t") == "1\ta\n"
    assert "UNKNOWN_TABLE" in error_of("local", "-q", "SELECT * FROM t")


def test_a_comment_ends_at_any_kind_of_line_end() -> None:
    assert output_of("local", stdin="-- a\rSELECT 1; -- b\r\nSELECT 2 -- c") == "1\n2\n"


def test_local_follows_the_time_zone_of_the_environment() -> None:
    assert output_of("local", "-q", "SELECT toDateTime(0)", zone="Asia/Kolkata") == "1970-01-01 05:30:00\n"


def test_a_script_keeps_its_session_and_stops_at_the_first_error(client: list[str]) -> None:
    script = "SET session_timezone = 'Asia/Tokyo';\nSELECT toDateTime(0), ';'; SELECT lenght('a');\nSELECT 2;"
    result = riffle(*client, stdin=script)
    assert (result.returncode, result.stdout) == (1, "1970-01-01 09:00:00\t;\n")
    assert result.stderr.startswith("UNKNOWN_FUNCTION at line 2, column 35: ")
    assert "'length'" in result.stderr


def test_format_database_and_parameters(client: list[str]) -> None:
    output_of(*client, "-q", "CREATE DATABASE shop")
    answer = output_of(*client, "--format", "JSONEachRow", "--database", "shop", "--param", "who=São & co",
                       "-q", "SELECT currentDatabase() AS d; SELECT {who:String} AS w")
    assert answer == '{"d":"shop"}\n{"w":"São & co"}\n'


def test_rows_come_from_the_script_from_standard_input_and_from_files(client: list[str], directory: Path) -> None:
    (directory / "rows.csv").write_text('5,"e;"\n')
    (directory / "rows.txt").write_text("6\tf\n")
    output_of(*client, stdin=f"""{TABLE};
        INSERT INTO t VALUES (1, 'a;');
        INSERT INTO t FORMAT JSONEachRow {{"n": 2, "s": "b;"}}
        {{"n": 3, "s": "c"}};
        INSERT INTO t FROM INFILE '{directory}/rows.csv';
        INSERT INTO t (n, s) FROM INFILE '{directory}/rows.txt' FORMAT TabSeparated""")
    output_of(*client, "-q", "INSERT INTO t FORMAT CSV", stdin="4,d\n")
    output_of(*client, "-q", "INSERT INTO t FORMAT Values", stdin="(7, 'g')")
    assert output_of(*client, "-q", "INSERT INTO t VALUES; SELECT max(n) FROM t", stdin="(8, 'h')") == "8\n"
    answer = output_of(*client, "-q", "INSERT INTO t FORMAT CSV; SELECT s FROM t ORDER BY n", stdin="9,i")
    assert answer == "a;\nb;\nc\nd\ne;\nf\ng\nh\ni\n"
    assert "FILE_DOESNT_EXIST" in error_of(*client, "-q", f"INSERT INTO t FROM INFILE '{directory}/none.csv'")


def test_a_large_insert_is_whole_or_absent(client: list[str]) -> None:
    rows = "".join(f"{n}\t{'x' * 40}\n" for n in range(200_000))
    output_of(*client, "-q", TABLE)
    assert "'many'" in error_of(*client, "-q", "INSERT INTO t FORMAT TabSeparated", stdin=rows + "many\tx\n" + rows)
    output_of(*client, "-q", "INSERT INTO t FORMAT TabSeparated", stdin=rows)
    assert output_of(*client, "-q", "SELECT * FROM t ORDER BY n") == rows


def test_an_error_after_many_rows_is_not_taken_for_rows(client: list[str]) -> None:
    result = riffle(*client, "-q", "SELECT number + throwIf(number = 900000) FROM numbers(1000000)")
    assert result.returncode == 1
    assert result.stderr.startswith("FUNCTION_THROW_IF_VALUE_IS_NON_ZERO")
    lines = result.stdout.splitlines()
    assert lines and lines == [str(n) for n in range(len(lines))]


def test_status_for_people_and_for_programs(daemon: Daemon) -> None:
    daemon.sql(TABLE)
    daemon.sql("INSERT INTO t SELECT number, '' FROM numbers(1234)")
    assert re.search(r"default\.t +MergeTree +1,234 ", output_of("status", "--socket", daemon.socket))
    status = json.loads(output_of("status", "--socket", daemon.socket, "--json"))
    assert [table["rows"] for table in status["tables"] if table["name"] == "t"] == [1234]
    assert status["commits"]["count"] >= 2 and status["commits"]["last_time"]
    assert 0 < status["memory"]["resident_bytes"] and status["hold"] is None


def test_the_demo_shows_rollups_of_its_events_and_leaves_nothing() -> None:
    with subprocess.Popen([RIFFLE, "demo"], stdout=subprocess.PIPE, text=True) as demo:
        assert demo.stdout
        next(line for line in demo.stdout if re.search(r"│ US +│ +\d+", line))
        next(line for line in demo.stdout if "signup > claim > redeem" in line)
        next(line for line in demo.stdout if re.search(r"1/here_now +ready( +[1-9][\d,]*){3}", line))
        socket = next(found[1] for line in demo.stdout if (found := re.search(r"--unix-socket (\S+)", line)))
        assert output_of("sql", "-s", socket, "-q", "SELECT count() > 0 FROM clicks") == "1\n"
        demo.terminate()
        demo.communicate()
    assert demo.returncode == 0
    assert not Path(socket).parent.exists()
    assert "kcat -P -b 127.0.0.1:" in output_of("demo", "--seconds", "1")
