"""The pause of a restart with thousands of coded sessions, beside the release's."""

import os
import queue
import select
import socket
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from processes import Bench, Running, listen_port, pinned, wait_for
from tables import Series, in_turn, print_table, ratios, spread

SESSIONS = 5000
RESTARTS = 3
SETTLING_ECHOES = 4
PROBE_SECONDS = 0.002
# Only the shell knows the process id, and the protocol wants the first descriptor at 3.
WITH_PARCEL = 'LISTEN_PID=$$ LISTEN_FDS=1 LISTEN_FDNAMES=sessions exec "$@" 3<&{}-'


class Supervisor:
    """Does systemd's part: keeps the old process's parcel, and starts a new one once it is gone."""

    def __init__(self, bench: Bench, config: Path, notify: socket.socket) -> None:
        self.command = [*pinned(bench.relay_core), str(bench.binary), "run", "-c", str(config)]
        self.log, self.notify = config.with_suffix(".log"), notify
        self.messages: queue.Queue[tuple[bytes, list[int]]] = queue.Queue()
        threading.Thread(target=self.listen, daemon=True).start()
        self.process = self.start([], [])

    def listen(self) -> None:
        """All the time, since the relay's main thread waits while the socket's queue is full."""
        while (received := socket.recv_fds(self.notify, 4096, 1))[0]:
            self.messages.put(received[:2])

    def start(self, prefix: list[str], parcel: list[int]) -> "subprocess.Popen[bytes]":
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*prefix, *self.command], stderr=log, pass_fds=parcel,
                env={**os.environ, "NOTIFY_SOCKET": self.notify.getsockname()})
        for descriptor in parcel:
            os.close(descriptor)
        self.receive(b"READY=1")
        return process

    def receive(self, word: bytes) -> list[int]:
        while True:
            message, descriptors = self.messages.get(timeout=20)
            if word in message:
                return descriptors

    def restart(self) -> None:
        self.process.terminate()
        parcel = self.receive(b"FDSTORE=1")
        os.close(*self.receive(b"BARRIER=1"))
        self.process.wait()
        self.process = self.start(["bash", "-c", WITH_PARCEL.format(*parcel), "bash"], parcel)


@contextmanager
def supervised(bench: Bench, config: Path) -> Iterator[Supervisor]:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify:
        notify.bind(str(config.with_suffix(".notify")))
        supervisor = Supervisor(bench, config, notify)
        try:
            yield supervisor
        finally:
            supervisor.process.kill()
            supervisor.process.wait()
            notify.shutdown(socket.SHUT_RD)


def join(server: socket.socket, client: socket.socket, port: int) -> tuple[str, int]:
    """Plays until the session has settled. Returns its address as the server sees it."""
    client.connect(("127.0.0.1", port))
    client.settimeout(0.5)
    name, echoes = str(client.getsockname()).encode(), 0
    for _ in range(10 * SETTLING_ECHOES):
        client.send(name)
        with suppress(TimeoutError):
            while (received := server.recvfrom(64))[0] != name:
                pass
            source: tuple[str, int] = received[1]
            server.sendto(b"snapshot", source)
            client.recv(64)
            if (echoes := echoes + 1) == SETTLING_ECHOES:
                return source
    sys.exit("a client could not join")


def longest_silence(server: socket.socket, client: socket.socket, restart: Future[None]) -> float:
    """At a player to whom the server sends all the time, until frames flow again after it."""
    waiting = select.poll()
    waiting.register(client, select.POLLIN)
    heard_at, longest, flowing = time.monotonic(), 0.0, 0
    while flowing < 100:
        server.send(b"snapshot")
        time.sleep(PROBE_SECONDS)
        silence = time.monotonic() - heard_at
        if silence > 20:
            sys.exit("the probe's link did not survive the restart")
        while waiting.poll(0):
            client.recv(64)
            longest, heard_at = max(longest, silence), time.monotonic()
        flowing += restart.done() and silence < 5 * PROBE_SECONDS
    restart.result()
    return longest


def measure(bench: Bench) -> dict[str, float]:
    encode = bench.route("encode", idle_timeout="10m")
    # Joins and leaves are logged, as they are by default.
    config, metrics_port = bench.write_config([encode], log_level="info")
    decode = bench.route("decode", listen_port(encode), idle_timeout="10m")
    with (supervised(bench, config) as supervisor, ThreadPoolExecutor() as pool,
          bench.snaprelay([decode], bench.load_core) as far, ExitStack() as sockets):
        server = sockets.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        server.bind(("127.0.0.1", bench.server_port))
        server.settimeout(0.5)
        for _ in range(SESSIONS):
            client = sockets.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            source = join(server, client, far.port)
        server.connect(source)
        near, pauses = Running(0, 0, metrics_port), []
        for _ in range(RESTARTS):
            time.sleep(1)
            pauses.append(longest_silence(server, client, pool.submit(supervisor.restart)))
            wait_for(lambda: near.metric("snaprelay_sessions_restored_total") == SESSIONS,
                     "every session to be restored")
    return {"pause_ms": 1000 * sorted(pauses)[RESTARTS // 2]}


def compare(today: Bench, release: Bench, rounds: int) -> None:
    results: dict[Bench, Series] = defaultdict(Series)
    for bench in in_turn([today, release], rounds):
        results[bench].add(measure(bench))
    ours, theirs = results[today]["pause_ms"], results[release]["pause_ms"]
    print_table("Restart", ["coded sessions", "pause, ms", "the release's, ms", "× release"],
                [[f"{SESSIONS:,}", spread(ours), spread(theirs), spread(ratios(ours, theirs), 2)]])
