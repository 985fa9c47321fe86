"""Loopback sockets that stand in for games and for the network. An address is (host, port)."""

import collections
import contextlib
import heapq
import itertools
import random
import select
import socket
import threading
import time

from .environment import need_listener
from .waiting import PATIENCE_SECONDS

LOOPBACK = "127.0.0.1"
# Below the kernel's ephemeral range, so that no unbound socket can take one in the meantime.
PORTS = range(12000, 32000)
_claims = collections.deque()


def free_port():
    """A port that is free for UDP and TCP, and that no parallel test will be given."""
    # More than any one test takes, and few enough for a limit of 1,024 descriptors.
    while len(_claims) > 400:
        _claims.popleft().close()
    while True:
        port = random.SystemRandom().choice(PORTS)
        claim = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        try:
            claim.bind(f"\0snaprelay-test-port-{port}")
            for kind in socket.SOCK_DGRAM, socket.SOCK_STREAM:
                with socket.socket(socket.AF_INET, kind) as probe:
                    probe.bind((LOOPBACK, port))
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        return port


def free_address(host=LOOPBACK):
    return host, free_port()


def host_port(address):
    """An address as a config file spells it. Text passes through."""
    if isinstance(address, str):
        return address
    host, port = address
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Peer(contextlib.AbstractContextManager):
    """A bound UDP socket."""

    def __init__(self, host=LOOPBACK, port=0):
        need_listener(host)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.socket = socket.socket(family, socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        self.socket.bind((host, port))
        self.address = self.socket.getsockname()[:2]

    def send(self, payload, target):
        self.socket.sendto(payload, target)

    def poll(self, timeout=0.0):
        """(payload, source), or None if nothing came in time."""
        waiter = select.poll()
        waiter.register(self.socket, select.POLLIN)
        if not waiter.poll(1000 * max(timeout, 0)):
            return None
        payload, source = self.socket.recvfrom(65536)
        return payload, source[:2]

    def receive(self):
        received = self.poll(PATIENCE_SECONDS)
        assert received, f"nothing reached {self.address} in {PATIENCE_SECONDS} s"
        return received

    def drain(self, quiet=0.0):
        """The payloads that arrive until none has for `quiet` seconds."""
        return [payload for payload, _ in iter(lambda: self.poll(quiet), None)]

    def ask(self, payload, target):
        """Sends once and returns the next payload to arrive."""
        self.send(payload, target)
        return self.receive()[0]

    def insist(self, payload, target, interval=0.05):
        """Repeats the payload until it is echoed, as a game would. Returns the seconds taken."""
        start = time.monotonic()
        while time.monotonic() < start + PATIENCE_SECONDS:
            self.send(payload, target)
            while received := self.poll(interval):
                if received[0] == payload:
                    return time.monotonic() - start
        raise AssertionError(f"no echo from {target} in {PATIENCE_SECONDS} s")

    def close(self):
        self.socket.close()

    def __exit__(self, *_):
        self.close()


class _Service(contextlib.AbstractContextManager):
    """Calls step() on a thread of its own until it is closed."""

    def _start(self):
        self._closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def _run(self):
        while not self._closed:
            self._step()

    def close(self):
        self._closed = True
        self._thread.join()

    def __exit__(self, *_):
        self.close()


class Echo(_Service):
    """Answers each datagram with reply(payload), or not at all if that is None.

    `received` lists (payload, source), unless `record` is off.
    """

    def __init__(self, host=LOOPBACK, port=0, reply=lambda payload: payload, record=True):
        self.peer, self.reply, self.record = Peer(host, port), reply, record
        self.address = self.peer.address
        self.received = []
        self._start()

    def sources(self, payload=None):
        """Who has sent that payload, or anything."""
        return {source for sent, source in list(self.received) if payload in (None, sent)}

    def _step(self):
        if received := self.peer.poll(0.05):
            if self.record:
                self.received.append(received)
            if (answer := self.reply(received[0])) is not None:
                self.peer.send(answer, received[1])

    def close(self):
        super().close()
        self.peer.close()


class Tap(_Service):
    """A network path that records, delays and drops packets; like a NAT, a port for each client.

    `delay`, `jitter` (both in seconds), `loss` and `upstream` may be changed while it runs.
    It also drops a packet for which lose(packet) is true. `packets` lists what was offered in each
    direction, lost or not.
    """

    def __init__(self, upstream, delay=0.0, jitter=0.0, loss=0.0, seed=1):
        self.upstream, self.delay, self.jitter, self.loss = upstream, delay, jitter, loss
        self.packets = {"to_client": [], "to_server": []}
        self.lose = lambda packet: False
        self._front = Peer()
        self.address = self._front.address
        self._dice = {name: random.Random(f"{seed} {name}") for name in self.packets}
        self._outside_host = LOOPBACK
        self._mappings = {}
        self._retired = []
        self._queue = []
        self._order = itertools.count()
        self._start()

    def bytes(self, direction):
        return sum(map(len, self.packets[direction]))

    def rebind(self, host=LOOPBACK):
        """Gives every client a new outside address, as a NAT that forgot them would."""
        self._outside_host = host
        old, self._mappings = self._mappings, {}
        self._retired += old.values()

    def _step(self):
        now = time.monotonic()
        while self._queue and self._queue[0][0] <= now:
            _, _, sender, packet, target = heapq.heappop(self._queue)
            sender.send(packet, target)
        clients = {outside.socket: client for client, outside in self._mappings.items()}
        timeout = min(0.05, self._queue[0][0] - now) if self._queue else 0.05
        for ready in select.select([self._front.socket, *clients], [], [], timeout)[0]:
            packet, source = ready.recvfrom(65536)
            if ready in clients:
                self._offer("to_client", self._front, packet, clients[ready])
                continue
            mappings = self._mappings
            if source not in mappings:
                mappings[source] = Peer(self._outside_host)
            self._offer("to_server", mappings[source], packet, self.upstream)

    def _offer(self, direction, sender, packet, target):
        self.packets[direction].append(packet)
        dice = self._dice[direction]
        if dice.random() >= self.loss and not self.lose(packet):
            due = time.monotonic() + self.delay + dice.uniform(-self.jitter, self.jitter)
            heapq.heappush(self._queue, (due, next(self._order), sender, packet, target))

    def close(self):
        super().close()
        for each in self._front, *self._mappings.values(), *self._retired:
            each.close()
