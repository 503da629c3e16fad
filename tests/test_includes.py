"""Includes point one way, and the engine touches neither the network nor the event loop."""
import re
from typing import Iterator

from tests.support.server import ROOT

# The longest prefix of a file's path decides what it may include of the project's.
MAY_INCLUDE = {
    "engine/base/": ("engine/base/",),
    "engine/columns/": ("engine/base/", "engine/types/", "engine/columns/"),
    "engine/sql/": ("engine/base/", "engine/types/", "engine/sql/"),
    "engine/": ("engine/",),
    "ingest/": ("engine/", "ingest/"),
    "sinks/": ("engine/", "sinks/"),
    "sinks/kafka/": ("engine/", "sinks/kafka/", "ingest/kafka/"),  # Producers and consumers set up clients alike.
    "daemon/": ("engine/", "ingest/", "sinks/", "daemon/"),
}
FOREIGN_TO_THE_ENGINE = ("uv.h", "librdkafka/", "microhttpd.h", "curl/", "sys/socket.h", "fcntl.h", "systemd/")


def includes(opening: str) -> Iterator[tuple[str, str]]:
    for top in ("engine", "ingest", "sinks", "daemon"):
        for source in ROOT.glob(f"{top}/**/*.[ch]*"):
            for included in re.findall(rf"^#include {opening}(.*?)[\">]", source.read_text(), re.MULTILINE):
                yield str(source.relative_to(ROOT)), included


def test_includes_point_one_way() -> None:
    found = list(includes('"'))
    assert ("daemon/host.h", "engine/engine.h") in found
    assert [(source, included) for source, included in found
            if not included.startswith(MAY_INCLUDE[max(filter(source.startswith, MAY_INCLUDE), key=len)])] == []


def test_the_engine_does_no_input_or_output() -> None:
    assert [(source, included) for source, included in includes("<")
            if source.startswith("engine/") and included.startswith(FOREIGN_TO_THE_ENGINE)] == []
