"""One snaprelay-connect process, seen as its player sees it."""

import contextlib
import re
import subprocess
import tempfile

from .environment import BINARY
from .network import host_port
from .waiting import PATIENCE_SECONDS, wait_until

CONNECT = BINARY.with_name("snaprelay-connect")


class Connect(contextlib.AbstractContextManager):
    """`program` is the command that runs it, such as Wine and the Windows build."""

    def __init__(self, server, *arguments, program=(CONNECT,), **popen):
        self._output = tempfile.NamedTemporaryFile(mode="a")
        self.process = subprocess.Popen(
            [*program, host_port(server), *map(str, arguments)],
            **{"stdin": subprocess.DEVNULL, "stdout": self._output, "stderr": self._output,
               **popen})

    def output(self):
        with open(self._output.name, errors="replace") as file:
            return file.read()

    def wait_for(self, pattern):
        return wait_until(lambda: re.search(pattern, self.output()), f"{pattern!r} in the output",
                          timeout=3 * PATIENCE_SECONDS)

    @property
    def address(self):
        """Where it tells the player to point the game."""
        host, port = self.wait_for(r"Point the game at \[?(\S+?)\]?:(\d+)\s").groups()
        return host, int(port)

    def wait(self):
        return self.process.wait(3 * PATIENCE_SECONDS)

    def __exit__(self, *_):
        self.process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE_SECONDS)
        self.process.kill()
        self.process.wait()
        output = self.output()
        print(f"--- snaprelay-connect\n{output[-3000:]}")  # shown if the test fails
        self._output.close()
        assert not re.search(r"Sanitizer|runtime error:", output)
