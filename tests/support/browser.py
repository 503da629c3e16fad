"""Headless Chromium, driven by the DevTools protocol over a pipe."""
import base64
import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ANSWER_SECONDS = 120
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost", "--remote-debugging-pipe"]


class Browser:
    """One tab, for the length of a `with` block."""

    def __enter__(self) -> "Browser":
        program = shutil.which("chromium")
        assert program, "chromium is not on the PATH"
        self._profile = tempfile.TemporaryDirectory(prefix="riffle-browser-", ignore_cleanup_errors=True)
        self._pipe, far_end = socket.socketpair()
        self._pipe.settimeout(ANSWER_SECONDS)
        flags = [*FLAGS, f"--user-data-dir={self._profile.name}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        with far_end:  # Chromium reads descriptor 3 and writes 4.
            self._process = subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4>&0 </dev/null', "sh", program, *flags],
                                             stdin=far_end.fileno(), stdout=subprocess.DEVNULL,
                                             stderr=subprocess.DEVNULL)
        self._received = b""
        self._session: dict[str, str] = {}
        self.events: list[Any] = []
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Runtime", "Log", "Network", "Page"):
            self.call(f"{domain}.enable")
        return self

    def __exit__(self, *exception: object) -> None:
        self._pipe.close()  # Which ends it.
        try:
            self._process.wait(ANSWER_SECONDS)
        finally:
            self._process.kill()
            self._profile.cleanup()

    def _receive(self) -> Any:
        while b"\0" not in self._received:
            more = self._pipe.recv(1 << 20)
            assert more, "Chromium has ended"
            self._received += more
        message, self._received = self._received.split(b"\0", 1)
        return json.loads(message)

    def call(self, method: str, **parameters: object) -> Any:
        request = {"id": 1, "method": method, "params": parameters, **self._session}
        self._pipe.sendall(json.dumps(request).encode() + b"\0")
        while "id" not in (message := self._receive()):
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def events_of(self, method: str) -> list[Any]:
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, url: str, width: int = 1440, height: int = 1000) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.events_of("Page.loadEventFired"):
            self.events.append(self._receive())

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector: str, expression: str = "element.textContent") -> list[Any]:
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return list(self.evaluate(f"Array.from({found}, (element) => {expression})"))

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot", captureBeyondViewport=True)["data"]))
