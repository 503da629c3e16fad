"""What a broker with special listeners and an eager log cleaner can show."""
import contextlib
import selectors
import socket
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Iterator, NamedTuple

import pytest

from tests.integration.harness import Daemon, Topic, copy_numbers, numbered, wait_for, wait_for_numbers
from tests.support.broker import HOST, Broker, free_ports


class Relay:
    """Passes connections on to a port, until they are stalled. New ones then work again, as after a lost route."""

    def __init__(self, port: int, to_port: int) -> None:
        self._listener, self._to_port = socket.create_server((HOST, port)), to_port
        self._connections: list[socket.socket] = []
        self._stalled: set[socket.socket] = set()
        threading.Thread(target=self._run, daemon=True).start()

    def stall(self) -> None:
        self._stalled = set(self._connections)

    def _run(self) -> None:
        selector = selectors.DefaultSelector()
        selector.register(self._listener, selectors.EVENT_READ)
        while True:
            for key, _ in selector.select():
                if key.fileobj is self._listener:
                    ends = self._listener.accept()[0], socket.create_connection((HOST, self._to_port))
                    self._connections += ends
                    selector.register(ends[0], selectors.EVENT_READ, ends)
                    selector.register(ends[1], selectors.EVENT_READ, ends[::-1])
                elif not self._pass_on(*key.data):
                    selector.unregister(key.fileobj)

    def _pass_on(self, origin: socket.socket, destination: socket.socket) -> bool:
        with contextlib.suppress(OSError):
            if origin not in self._stalled and (data := origin.recv(1 << 16)):
                destination.sendall(data)
                return True
        return False


class Setting(NamedTuple):
    broker: Broker
    certificates: Path
    secure_address: str
    relay: Relay
    relay_address: str


def make_certificate(stem: Path) -> None:
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
                    "-subj", f"/CN={HOST}/OU={stem.name}", "-addext", f"subjectAltName=IP:{HOST}",
                    "-keyout", f"{stem}.key", "-out", f"{stem}.crt"], check=True, capture_output=True)


@pytest.fixture(scope="module")
def setting() -> Iterator[Setting]:
    plain, controller, secure, relayed, relay = free_ports(5)
    with tempfile.TemporaryDirectory(prefix="riffle-broker-") as scratch:
        here = Path(scratch)
        for name in ("broker", "client", "stranger"):
            make_certificate(here / name)
        (here / "broker.pem").write_text((here / "broker.key").read_text() + (here / "broker.crt").read_text())
        listeners = f"PLAINTEXT://{HOST}:{plain},SSL://{HOST}:{secure},RELAYED://{HOST}"
        with Broker(here, plain, {
            "controller.quorum.voters": f"1@{HOST}:{controller}",
            "listeners": f"{listeners}:{relayed},CONTROLLER://{HOST}:{controller}",
            "advertised.listeners": f"{listeners}:{relay}",
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,RELAYED:PLAINTEXT",
            "ssl.keystore.type": "PEM", "ssl.keystore.location": str(here / "broker.pem"),
            "ssl.truststore.type": "PEM", "ssl.truststore.location": str(here / "client.crt"),
            "ssl.client.auth": "required",
            "log.cleaner.backoff.ms": "100",
        }) as broker:
            yield Setting(broker, here, f"{HOST}:{secure}", Relay(relay, relayed), f"{HOST}:{relay}")


def test_tls_needs_the_right_certificates_at_both_ends(directory: Path, setting: Setting) -> None:
    topic, here = Topic(setting.broker, "secure"), setting.certificates
    topic.create()
    topic.send(numbered(0, 100))
    (directory / "riffle.conf").write_text(
        f"[kafka]\nbootstrap.servers = {setting.secure_address}\nsecurity.protocol = SSL\n"
        f"ssl.ca.location = {here}/broker.crt\n"
        f"ssl.certificate.location = {here}/client.crt\nssl.key.location = {here}/client.key\n"
        f"[kafka distrusting]\nssl.ca.location = {here}/stranger.crt\n"
        f"[kafka unknown]\nssl.certificate.location = {here}/stranger.crt\nssl.key.location = {here}/stranger.key\n")
    with Daemon(directory, "--config", directory / "riffle.conf") as daemon:
        copy_numbers(daemon, f"Kafka('{setting.secure_address}', 'secure', 'right', 'JSONEachRow')")
        for name in ("distrusting", "unknown"):
            daemon.sql(f"CREATE TABLE {name} (n Int64) ENGINE = Kafka('{setting.secure_address}', 'secure', '{name}', "
                       f"'JSONEachRow'); CREATE MATERIALIZED VIEW copy_{name} TO numbers AS SELECT n FROM {name}")
            daemon.wait_for_source(lambda source: "certificate" in (source["waiting_for"] or ""), name)
        wait_for_numbers(daemon, range(100))


def test_a_stalled_connection_is_replaced(directory: Path, setting: Setting) -> None:
    topic = Topic(setting.broker, "stalled")
    topic.create()
    topic.send(numbered(0, 100))
    (directory / "riffle.conf").write_text("[kafka]\nsocket.timeout.ms = 2000\n")
    with Daemon(directory, "--config", directory / "riffle.conf") as daemon:
        copy_numbers(daemon, f"Kafka('{setting.relay_address}', 'stalled', 'stalled', 'JSONEachRow')")
        wait_for_numbers(daemon, range(100))
        setting.relay.stall()
        topic.send(numbered(100, 200))
        wait_for_numbers(daemon, range(200))


def test_a_compacted_topic_has_no_gaps_even_where_the_last_message_read_has_gone(directory: Path,
                                                                                 setting: Setting) -> None:
    topic = Topic(setting.broker, "compacted")
    topic.create(config={"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"})
    topic.send(numbered(0, 1), key="kept")
    topic.send(numbered(1, 10), key="replaced")
    with Daemon(directory) as daemon:
        copy_numbers(daemon, topic.engine())
        daemon.wait_for_answer("SELECT max(n) FROM numbers", "9\n")
    topic.send(numbered(10, 20), key="replaced")
    topic.send(numbered(20, 21), key="in the open segment")
    wait_for(lambda: len(topic.read()) == 3)
    with Daemon(directory) as daemon:
        daemon.wait_for_answer("SELECT n FROM numbers WHERE n > 8 ORDER BY n", "9\n19\n20\n")
        source = daemon.wait_for_source(lambda source: source["lag"] == 0)
        assert source["state"] == "reading" and not source["partitions"][0]["gaps"]["count"]
