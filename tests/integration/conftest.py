import tempfile
import uuid
from pathlib import Path
from typing import Iterator

import pytest

from tests.integration.harness import Daemon, Topic
from tests.support.broker import Broker


@pytest.fixture(scope="session")
def broker() -> Iterator[Broker]:
    with tempfile.TemporaryDirectory(prefix="riffle-broker-") as scratch:
        with Broker(Path(scratch), properties={"log.retention.check.interval.ms": "200",
                                               "log.initial.task.delay.ms": "0"}) as running:
            yield running


@pytest.fixture
def topic(broker: Broker) -> Topic:
    return Topic(broker, f"topic-{uuid.uuid4().hex[:8]}")


@pytest.fixture
def directory() -> Iterator[Path]:
    """Its path is short enough for a socket, unlike tmp_path's."""
    with tempfile.TemporaryDirectory(prefix="riffle-") as scratch:
        yield Path(scratch)


@pytest.fixture
def daemon(directory: Path) -> Iterator[Daemon]:
    with Daemon(directory) as running:
        yield running
