"""A real, single-node Apache Kafka on loopback.

The first use fetches its jars with Maven into ~/.cache/riffle-kafka. It needs Java 17 or later.
"""
import argparse
import base64
import contextlib
import fcntl
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Callable, Mapping, Optional

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

RELEASE = "4.1.0"
CACHE = Path.home() / ".cache" / "riffle-kafka"
HOST = "127.0.0.1"
PATIENCE_SECONDS = 180.0

# The broker's artifact brings no log backend, and is silent without one.
POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>riffle</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{RELEASE}</version>
    </dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
"""
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"

# A lone broker cannot replicate its internal topics, and with one partition each they appear sooner.
LONE_BROKER = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT",
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "share.coordinator.state.topic.replication.factor": "1",
    "share.coordinator.state.topic.min.isr": "1",
    "group.initial.rebalance.delay.ms": "0",
    "auto.create.topics.enable": "false",
    "log.cleaner.dedupe.buffer.size": str(4 << 20),
    "log.segment.delete.delay.ms": "100",
}


class BrokerError(Exception):
    pass


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as listeners:
        ports = [listeners.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]
    return ports


def _jar_directory() -> Path:
    jars = CACHE / RELEASE
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if jars.is_dir():
            return jars
        if not shutil.which("mvn"):
            raise BrokerError("Maven is needed to fetch Kafka: install the package maven")
        print(f"Fetching Apache Kafka {RELEASE} into {jars}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            Path(scratch, "pom.xml").write_text(POM)
            command = ["mvn", "--batch-mode", "--quiet", COPY_JARS, "-DincludeScope=runtime", "-DoutputDirectory=jars"]
            subprocess.check_call(command, cwd=scratch, stdout=sys.stderr)
            Path(scratch, "jars").rename(jars)
    return jars


class Broker:
    """Runs for the length of a `with` block. Its topics and its address outlast stop() and start().

    `directory` holds its data and broker.log. `properties` are added to the broker's configuration.
    """

    def __init__(self, directory: Path, port: Optional[int] = None, properties: Optional[Mapping[str, str]] = None):
        spare_port, controller_port = free_ports(2)
        self.port = port or spare_port
        self.address = f"{HOST}:{self.port}"
        self._directory = directory.resolve()
        self._process: Optional[subprocess.Popen[bytes]] = None
        self._properties = {
            **LONE_BROKER,
            "controller.quorum.voters": f"1@{HOST}:{controller_port}",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{HOST}:{controller_port}",
            "advertised.listeners": f"PLAINTEXT://{self.address}",
            "log.dirs": str(self._directory / "data"),
            **(properties or {}),
        }

    def __enter__(self) -> "Broker":
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        """Returns once the broker serves requests."""
        self._directory.mkdir(parents=True, exist_ok=True)
        configuration = self._directory / "server.properties"
        configuration.write_text("".join(f"{name}={value}\n" for name, value in self._properties.items()))
        # The quick compiler and the simple collector leave the cores to whatever is under test.
        java = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{_jar_directory()}/*"]
        with open(self._directory / "broker.log", "ab") as log:
            if not (self._directory / "data" / "meta.properties").exists():
                cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
                subprocess.check_call([*java, "kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}",
                                       f"--config={configuration}"], stdout=log)
            # The broker dies with the thread that started it, however that one ends.
            self._process = subprocess.Popen(["setpriv", "--pdeathsig=KILL", *java, "kafka.Kafka", str(configuration)],
                                             stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            self._wait_until("start", lambda admin: bool(admin.list_topics(timeout=1).brokers))
        except BaseException:
            self.kill()
            raise

    def stop(self) -> None:
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        """Ends it as a crash would. The next start waits some seconds for its old session to expire."""
        self._end(signal.SIGKILL)

    def create_topic(self, name: str, partitions: int = 1, config: Optional[Mapping[str, str]] = None) -> None:
        admin = self._admin()
        admin.create_topics([NewTopic(name, partitions, 1, config=dict(config or {}))])[name].result()
        self._wait_for_partitions(name, partitions)

    def add_partitions(self, name: str, total: int) -> None:
        admin = self._admin()
        admin.create_partitions([NewPartitions(name, total)])[name].result()
        self._wait_for_partitions(name, total)

    def delete_topic(self, name: str) -> None:
        admin = self._admin()
        admin.delete_topics([name])[name].result()
        self._wait_until(f"delete {name}", lambda admin: name not in admin.list_topics(timeout=1).topics)

    def _admin(self) -> AdminClient:
        return AdminClient({"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 200})

    def _wait_for_partitions(self, name: str, count: int) -> None:
        def have_leaders(admin: AdminClient) -> bool:
            partitions = admin.list_topics(name, timeout=1).topics[name].partitions.values()
            return len([partition for partition in partitions if partition.leader >= 0]) == count

        self._wait_until(f"lead the partitions of {name}", have_leaders)

    def _wait_until(self, goal: str, reached: Callable[[AdminClient], bool]) -> None:
        admin = self._admin()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._process and self._process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(KafkaException):
                if reached(admin):
                    return
            time.sleep(0.02)
        log = (self._directory / "broker.log").read_text(errors="replace")
        raise BrokerError(f"Kafka did not {goal}. Its log ends:\n{log[-2000:]}")

    def _end(self, how: signal.Signals) -> None:
        process, self._process = self._process, None
        if not process:
            return
        process.send_signal(how)
        try:
            process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/broker", description="Runs Apache Kafka on loopback until Ctrl-C.")
    parser.add_argument("--port", type=int, default=9092, help="0 picks a free one (default: %(default)s)")
    parser.add_argument("--data-dir", type=Path, help="keep the topics here (default: keep nothing)")
    parser.add_argument("--partitions", type=int, default=4, help="of each new topic (default: %(default)s)")
    arguments = parser.parse_args()
    properties = {"auto.create.topics.enable": "true", "num.partitions": str(arguments.partitions)}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        # Otherwise a broker that is already there would pass for this one.
        socket.create_server((HOST, arguments.port)).close()
        with tempfile.TemporaryDirectory(prefix="riffle-broker-") as scratch:
            with Broker(arguments.data_dir or Path(scratch), arguments.port, properties) as broker:
                print(f"Kafka {RELEASE} listens on {broker.address}. A topic appears when first written to:\n"
                      f"  echo '{{\"user_id\": 1}}' | kcat -P -b {broker.address} -t events", flush=True)
                signal.pause()
    except (BrokerError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"tools/broker: {error}")
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
