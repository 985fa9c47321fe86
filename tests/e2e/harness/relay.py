"""One `snaprelay run` process, seen as its operator sees it."""

import contextlib
import http.client
import json
import os
import re
import signal
import subprocess
from pathlib import Path

from .environment import BINARY, need_listener
from .network import LOOPBACK, free_address, host_port
from .waiting import PATIENCE_SECONDS, wait_until


def route(mode, upstream, listen=None, name=None, **settings):
    """A route's settings. It is named after its mode and listens on a free loopback port."""
    if isinstance(upstream, list):
        settings = {"upstream": list(map(host_port, upstream)), **settings}
    elif upstream:
        settings = {"upstream": host_port(upstream), **settings}
    return {"name": name or mode, "mode": mode, "listen": host_port(listen or free_address()),
            **settings}


def http_get(address, path):
    """(status, body)."""
    connection = http.client.HTTPConnection(*address, timeout=PATIENCE_SECONDS)
    try:
        connection.request("GET", path)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()
    finally:
        connection.close()


class Relay:
    """To change the config, edit `routes` or `settings`, then reload(), or stop() and start()."""

    def __init__(self, folder, routes, binary=BINARY, **settings):
        self.binary = binary
        self.folder = folder
        self.config_path = folder / "relay.yaml"
        self.log_path = folder / "relay.log"
        self.admin_socket = folder / "admin.sock"
        self.metrics_address = free_address()
        self.routes = list(routes)
        self.settings = {"metrics": {"listen": host_port(self.metrics_address)}, "workers": 1,
                         "admin": {"socket": str(self.admin_socket)}, **settings}
        self.process = None
        self.log_path.touch()
        self.write_config()

    @property
    def address(self):
        """Where the first route listens."""
        return self.address_of(self.routes[0]["name"])

    def address_of(self, name):
        listen = next(each["listen"] for each in self.routes if each["name"] == name)
        host, port = listen.rsplit(":", 1)
        return host.strip("[]") or LOOPBACK, int(port)

    def write_config(self):
        """JSON is YAML. A setting of None is left out, and a Path becomes text."""
        settings = {key: value for key, value in self.settings.items() if value is not None}
        self.config_path.write_text(
            json.dumps({**settings, "routes": self.routes}, indent=1, default=str))

    def start(self, prefix=(), **popen):
        """Runs it, behind a command such as prlimit if given, and waits for /healthz."""
        for each in self.routes:
            need_listener(each["listen"].rpartition(":")[0].strip("[]"))
        self.write_config()
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                [*prefix, self.binary, "run", "-c", self.config_path],
                **{"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **popen})
        wait_until(self._healthy, "/healthz")
        return self

    def _healthy(self):
        assert self.process.poll() is None, f"the relay exited:\n{self.log()}"
        try:
            return self.get("/healthz")[0] == 200
        except ConnectionError:
            return False

    def reload(self, write=True):
        """Sends SIGHUP and waits until the log says how that went."""
        if write:
            self.write_config()
        seen = len(self.log())
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: re.search(r"(?i)reloaded|reload failed", self.log()[seen:]), "a reload")

    def wait(self):
        """The exit status of a relay that is ending."""
        status = self.process.wait(PATIENCE_SECONDS)
        self.process = None
        return status

    def stop(self):
        assert self.process.poll() is None, f"the relay died with {self.process.returncode}"
        self.process.terminate()
        assert self.wait() == 0, "the relay did not exit cleanly"

    def kill(self):
        self.process.kill()
        self.wait()

    @contextlib.contextmanager
    def paused(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def finish(self):
        try:
            if self.process:
                self.stop()
        finally:
            if self.process:
                self.kill()
            print(f"--- {self.config_path}\n{self.log()[-6000:]}")  # shown if the test fails
        assert not re.search(r"Sanitizer|runtime error:", self.log())

    def command(self, *words, status=0):
        """What a command such as "top" prints for this relay: its error, if it is to fail."""
        done = subprocess.run([BINARY, *map(str, words), "--socket", self.admin_socket],
                              capture_output=True, text=True, timeout=60)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    def players(self):
        return json.loads(self.command("top", "--json"))["sessions"]

    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, pattern):
        return wait_until(lambda: re.search(pattern, self.log()), f"{pattern!r} in the log")

    def get(self, path):
        return http_get(self.metrics_address, path)

    def samples(self):
        """Every series as (name, labels, value)."""
        rows = re.findall(r"^(\w+)(?:\{(.*)\})? (\S+)$", self.get("/metrics")[1], re.MULTILINE)
        return [(name, dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value))
                for name, labels, value in rows]

    def metric(self, name, **labels):
        """The sum of the series with that name and those labels, of which there must be one."""
        values = [value for found, has, value in self.samples()
                  if found == name and labels.items() <= has.items()]
        assert values, f"/metrics has no {name} with {labels}"
        return sum(values)

    def sessions(self, **labels):
        return self.metric("snaprelay_sessions", **labels)

    def drops(self):
        """The reasons for which something was dropped, with their counts."""
        counts = {}
        for name, labels, value in self.samples():
            if name == "snaprelay_dropped_total" and value:
                counts[labels["reason"]] = counts.get(labels["reason"], 0) + value
        return counts

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def resident_bytes(self):
        """Heap and stacks; the pages of the binary and its libraries are left out."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.search(r"RssAnon:\s+(\d+)", status)[1])
