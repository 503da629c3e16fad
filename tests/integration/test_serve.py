"""Starting and stopping, the configuration file and pipeline files."""
import stat
from pathlib import Path

import pytest

from tests.integration.harness import Daemon, error_of
from tests.support.server import ROOT

TABLES = """CREATE TABLE events (n Int64) ENGINE = Null;
            CREATE TABLE kept (n Int64) ENGINE = MergeTree ORDER BY n;"""


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def refusal(directory: Path, *arguments: object) -> str:
    return error_of("serve", "--data-dir", directory / "data", "--socket", directory / "socket", *map(str, arguments))


def test_an_answered_insert_survives_a_kill(directory: Path) -> None:
    with Daemon(directory) as daemon:
        daemon.sql(TABLES + "INSERT INTO kept VALUES (7)")
        daemon.kill()
    with Daemon(directory) as daemon:
        assert daemon.sql("SELECT * FROM kept") == "7\n"


def test_a_second_daemon_gets_neither_the_data_nor_the_socket(daemon: Daemon, directory: Path) -> None:
    assert "another" in error_of("serve", "--data-dir", daemon.data_dir, "--socket", directory / "other")
    assert "another" in error_of("local", "--data-dir", daemon.data_dir, "-q", "SELECT 1")
    assert "is listening" in error_of("serve", "--data-dir", directory / "other", "--socket", daemon.socket)
    assert daemon.socket.exists() and daemon.sql("SELECT 1") == "1\n"


def test_a_file_in_the_sockets_place_is_left_alone(directory: Path) -> None:
    write(directory / "socket", "precious")
    assert "not a socket" in refusal(directory)
    assert (directory / "socket").read_text() == "precious"


def test_the_configuration_applies_and_flags_override_it(directory: Path) -> None:
    write(directory / "pipelines" / "tables.sql", TABLES)
    config = write(directory / "riffle.conf",
                   "\ufeff[Server]\r\n  data_dir = unused\r\n  SOCKET_MODE = 0640 # group\r\nreplica = FALSE\n"
                   "time_zone=Asia/Tokyo\nmax_memory = '1.5 GiB'\npipeline = pipelines\n[disks]\ncold = \"cold\"\n")
    with Daemon(directory, "--config", config) as daemon:
        assert stat.S_IMODE(daemon.socket.stat().st_mode) == 0o640
        assert daemon.sql("SELECT toDateTime(0), count() FROM kept") == "1970-01-01 09:00:00\t0\n"
        assert daemon.status()["memory"]["limit_bytes"] == 3 << 29
    assert (directory / "cold").is_dir() and not (directory / "unused").exists()


def test_the_example_configuration_starts(directory: Path) -> None:
    with Daemon(directory, "--config", ROOT / "conf" / "riffle.conf",
                "--pipeline", write(directory / "tables.sql", TABLES)) as daemon:
        assert daemon.sql("SHOW TABLES") == "events\nkept\n"


@pytest.mark.parametrize("text, words", [
    ("[server]\n\nmax_memroy = 1G", "riffle.conf:3: [server] has no key 'max_memroy'. Hint: did you mean 'max_memory'"),
    ("[server]\nmax_memory = plenty", "riffle.conf:2: max_memory: 'plenty' is not a size"),
    ("[server]\nthreads = 0", "is not a number from 1"),
    ("[server]\nsocket_mode = 0999", "octal"),
    ("[server]\ntime_zone = Mars/Olympus", "Mars/Olympus"),
    ("[sever]\nthreads = 1", "no section 'sever'"),
    ("# old Mac\r[server]\rthreads = 1", "a lone CR"),
    ("[server]\ndata_dir =\u00a0data", "riffle.conf:2: the line has a no-break space"),
    ("threads = 1", "before any section"),
    ("[server]\nthreads", "riffle.conf:2: expected"),
    ("[kafka]\nfetch.wait.max.sm = 1", "did you mean 'fetch.wait.max.ms'"),
    ("[kafka]\nauto_offset_reset = latest", "riffle sets auto.offset.reset itself"),
    ("[kafka]\nsasl.password = secret", "does not say which brokers"),
])
def test_a_bad_configuration_is_refused(directory: Path, text: str, words: str) -> None:
    assert words in refusal(directory, "--config", write(directory / "riffle.conf", text))


def test_statements_read_files_only_in_the_files_directory(directory: Path) -> None:
    outside, inside = write(directory / "files-not.csv", "1\n"), write(directory / "files" / "rows.csv", "2\n")
    (directory / "files" / "link.csv").symlink_to(outside)

    def insert(daemon: Daemon, path: object) -> str:
        return daemon.request("POST", "/", f"INSERT INTO kept FROM INFILE '{path}' FORMAT CSV")[1]

    with Daemon(directory) as daemon:
        daemon.sql(TABLES)
        assert "set files_dir" in insert(daemon, inside)
    with Daemon(directory, "--config", write(directory / "riffle.conf", "[server]\nfiles_dir = files")) as daemon:
        for path in (outside, "../files-not.csv", "link.csv", "../missing.csv"):
            assert "PATH_ACCESS_DENIED" in insert(daemon, path)
        assert insert(daemon, inside) == insert(daemon, "rows.csv") == ""
        assert daemon.sql("SELECT * FROM kept") == "2\n2\n"


def test_pipeline_files_are_the_truth_about_their_views(directory: Path) -> None:
    pipelines = directory / "pipelines"
    write(pipelines / "b_tables.sql", TABLES)
    write(pipelines / "notes.txt", "not SQL")
    for view, factor, kept in (("first", 1, "1\n"), ("first", 2, "1\n2\n"), ("renamed", 3, "1\n2\n3\n")):
        write(pipelines / "a_view.sql",
              f"CREATE MATERIALIZED VIEW {view} TO kept AS SELECT n * {factor} AS n FROM events")
        with Daemon(directory, "--pipeline", pipelines) as daemon:
            daemon.sql("INSERT INTO events VALUES (1)")
            assert daemon.sql("SELECT n FROM kept ORDER BY n") == kept
            assert "a_view.sql" in daemon.request("POST", "/", f"DROP VIEW {view}")[1]


def test_a_bad_pipeline_file_is_placed_and_changes_nothing(directory: Path) -> None:
    path = write(directory / "bad.sql", TABLES + "\nCREATE MATERIALIZED VIEW v TO kept AS SELECT m FROM events")
    assert "bad.sql:3:46" in refusal(directory, "--pipeline", path)
    assert "FILE_DOESNT_EXIST" in refusal(directory, "--pipeline", directory / "missing.sql")
    with Daemon(directory) as daemon:
        assert daemon.sql("SHOW TABLES") == ""
