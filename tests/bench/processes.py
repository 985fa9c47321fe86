"""Starts and stops the relays under test and the load generator, all on loopback."""

import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

Cores = Optional[set[int]]
Figures = dict[str, float]

ROOT = Path(__file__).resolve().parents[2]
NGINX = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
NGINX_STREAM = Path("/usr/lib/nginx/modules/ngx_stream_module.so")
NGINX_CONFIG = """
load_module {module};
daemon off;
worker_processes 1;
pid nginx.pid;
error_log stderr crit;
events {{ worker_connections 16384; multi_accept on; }}
stream {{
  server {{
    listen 127.0.0.1:{listen} udp rcvbuf=8m sndbuf=8m;
    proxy_pass 127.0.0.1:{upstream};
  }}
}}
"""


def wait_for(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 20
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"gave up waiting for {what}")
        time.sleep(0.01)


def is_bound(port: int) -> bool:
    return f" 0100007F:{port:04X} " in Path("/proc/net/udp").read_text()


def unused_ports() -> Iterator[int]:
    """Below the ephemeral range, of which the clients take thousands."""
    port = os.getpid() * 97
    while True:
        port = 2000 + (port - 1999) % 10000
        with socket.socket() as probe:
            if not is_bound(port) and probe.connect_ex(("127.0.0.1", port)) != 0:
                yield port


def pinned(cores: Cores) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cores))] if cores else []


@dataclass
class Running:
    port: int
    pid: int
    metrics_port: int = 0

    def resident_bytes(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return 1024 * int(re.findall(r"RssAnon:\s+(\d+)", status)[0])

    def get(self, path: str) -> str:
        """Empty until the relay answers 200."""
        connection = http.client.HTTPConnection("127.0.0.1", self.metrics_port, timeout=10)
        try:
            connection.request("GET", path)
            reply = connection.getresponse()
            return reply.read().decode() if reply.status == 200 else ""
        except ConnectionError:
            return ""
        finally:
            connection.close()

    def metric(self, name: str, label: str = "") -> float:
        pattern = rf"^{name}(?:{{.*{label}.*}})? (\S+)$"
        return sum(map(float, re.findall(pattern, self.get("/metrics"), re.MULTILINE)))


class Bench:
    """The programs, a scratch folder, and the cores: one for the relay, another for the load."""

    def __init__(self, build: Path, binary: Path, folder: Path, seconds: float) -> None:
        self.programs, self.binary = build / "tests" / "bench", binary
        self.schemas = ROOT / "config" / "schemas"
        self.folder, self.seconds = folder, seconds
        self.cores = sorted(os.sched_getaffinity(0))
        self.load_core, self.relay_core = {self.cores[0]}, {self.cores[-1]}
        self.ports = unused_ports()
        self.server_port = next(self.ports)

    @contextmanager
    def _process(self, command: list[Any], port: int, cores: Cores) -> Iterator[int]:
        with subprocess.Popen([*pinned(cores), *map(str, command)]) as process:
            try:
                wait_for(lambda: is_bound(port) or process.poll() is not None, str(command[0]))
                if process.poll() is not None:
                    sys.exit(f"{command[0]} ended with status {process.returncode}")
                yield process.pid
            finally:
                process.terminate()

    def route(self, mode: str, upstream: int = 0, **settings: Any) -> dict[str, Any]:
        return {"name": mode, "mode": mode, "listen": f"127.0.0.1:{next(self.ports)}",
                "upstream": f"127.0.0.1:{upstream or self.server_port}", **settings}

    def write_config(self, routes: list[dict[str, Any]], workers: int = 1,
                     log_level: str = "error") -> tuple[Path, int]:
        """The file, and the port of its metrics."""
        config, metrics_port = self.folder / f"{listen_port(routes[-1])}.yaml", next(self.ports)
        config.write_text(json.dumps({
            "metrics": {"listen": f"127.0.0.1:{metrics_port}"}, "log": {"level": log_level},
            "admin": {"socket": str(config.with_suffix(".sock"))},
            "workers": workers, "routes": routes}))
        return config, metrics_port

    @contextmanager
    def snaprelay(self, routes: list[dict[str, Any]], cores: Cores,
                  workers: int = 1) -> Iterator[Running]:
        """Clients enter by the last route."""
        port = listen_port(routes[-1])
        config, metrics_port = self.write_config(routes, workers)
        with self._process([self.binary, "run", "-c", config], port, cores) as pid:
            running = Running(port, pid, metrics_port)
            wait_for(lambda: running.get("/healthz"), "/healthz")
            yield running

    @contextmanager
    def floor(self) -> Iterator[Running]:
        port = next(self.ports)
        command = [self.programs / "bench_floor", port, self.server_port]
        with self._process(command, port, self.relay_core) as pid:
            yield Running(port, pid)

    @contextmanager
    def nginx(self) -> Iterator[Running]:
        if not NGINX or not NGINX_STREAM.exists():
            sys.exit("nginx is missing: apt install nginx-light libnginx-mod-stream")
        port = next(self.ports)
        config = self.folder / "nginx.conf"
        config.write_text(
            NGINX_CONFIG.format(module=NGINX_STREAM, listen=port, upstream=self.server_port))
        command = [NGINX, "-p", self.folder, "-c", config, "-e", "stderr"]
        with self._process(command, port, self.relay_core) as master:
            def worker() -> bytes:
                return subprocess.run(["pgrep", "-P", str(master), "-f", "worker process"],
                                      stdout=subprocess.PIPE).stdout
            wait_for(worker, "nginx's worker")
            time.sleep(0.05)  # It allocates its connection table after it has taken its name.
            yield Running(port, int(worker()))

    def load(self, entry_port: int, cores: Cores, **options: Any) -> Figures:
        """Runs bench_load; the options are those of load.cpp."""
        options = {"server_port": self.server_port, "entry_port": entry_port, "rate_hz": 60,
                   "seconds": self.seconds, "warm_up_seconds": 1 / 3, **options}
        command = [*pinned(cores), str(self.programs / "bench_load"),
                   *(f"{key}={value}" for key, value in options.items())]
        result = subprocess.run(command, stdout=subprocess.PIPE)
        if result.returncode != 0:
            sys.exit(f"failed: {' '.join(command)}")
        report: Figures = json.loads(result.stdout)
        report["loss_percent"] = 100 * (1 - report["delivered"] / report["sent"])
        return report


def listen_port(route: dict[str, Any]) -> int:
    return int(route["listen"].rsplit(":", 1)[1])
