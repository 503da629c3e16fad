"""The program under test on a terminal, with the screen as its user would see it."""
import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
from pathlib import Path
from typing import Any, Union

import pyte

from tests.integration.harness import PATIENCE_SECONDS, RIFFLE, wait_for

UP, DOWN, BACKSPACE, CTRL_C, CTRL_D, CTRL_R = "\x1b[A", "\x1b[B", "\x7f", "\x03", "\x04", "\x12"


class Terminal:
    def __init__(self, home: Path, *arguments: Union[str, Path], rows: int = 40, columns: int = 140) -> None:
        self._keyboard, self._device = pty.openpty()
        fcntl.ioctl(self._device, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        self._screen: Any = pyte.Screen(columns, rows)
        self._stream: Any = pyte.ByteStream(self._screen)
        self._process = subprocess.Popen(
            ["env", "--default-signal", "setsid", "--ctty", RIFFLE, *arguments], stdin=self._device,
            stdout=self._device, stderr=self._device, env={**os.environ, "TERM": "linux", "XDG_STATE_HOME": str(home)})

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._keyboard)
        os.close(self._device)

    def text(self) -> str:
        if select.select([self._keyboard], [], [], 0)[0]:
            self._stream.feed(os.read(self._keyboard, 1 << 16))
        return "\n".join(line.rstrip() for line in self._screen.display).rstrip()

    def see(self, pattern: str) -> str:
        return str(wait_for(lambda: text if re.search(pattern, text := self.text(), re.DOTALL) else None, self.text))

    def is_editing(self) -> bool:
        return not termios.tcgetattr(self._device)[3] & termios.ICANON

    def press(self, keys: str) -> None:
        os.write(self._keyboard, keys.encode())

    def type(self, keys: str, then_see: str = "") -> str:
        """Waits for the editor first, as a person would."""
        wait_for(lambda: self.text() and self.is_editing(), self.text)
        self.press(keys)
        return self.see(then_see)

    def exit_status(self) -> int:
        return self._process.wait(PATIENCE_SECONDS)
