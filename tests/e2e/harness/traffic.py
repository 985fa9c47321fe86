"""Steady game-like traffic whose every datagram is accounted for."""

import collections
import random
import struct
import subprocess
import time

from .environment import sanitized
from .waiting import PATIENCE_SECONDS


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def snapshot(tick, entities=100):
    """A world whose entities move in straight lines: 16 bytes each, and easy to code."""
    return b"".join(struct.pack("<4i", key, 9000 * key + key * tick, 7919 * key - tick, 100)
                    for key in range(entities))


def read_trace(path, limit=None):
    frames = []
    with subprocess.Popen(["zstd", "-dcq", path], stdout=subprocess.PIPE) as unpack:
        while len(frames) != limit and (header := unpack.stdout.read(16)):
            frames.append(unpack.stdout.read(struct.unpack_from("<I", header)[0]))
    return frames


def sustainable(rate_hz):
    """A sanitized relay is so slow that usual rates overload it, and it rightly sheds frames."""
    return rate_hz / 6 if sanitized() else rate_hz


def ticks(count, rate_hz=60):
    """Counts at that rate. After a stall it carries on, rather than catch up in a burst."""
    due = time.monotonic()
    for tick in range(count):
        time.sleep(max(0, due - time.monotonic()))
        due = max(due, time.monotonic() - 0.05) + 1 / rate_hz
        yield tick


def join(client, entry, server):
    """Opens a session between two Peers. Returns the client's address as the server sees it."""
    client.send(b"hello", entry)
    payload, source = server.receive()
    assert payload == b"hello"
    return source


def settle(client, entry):
    """Exchanges enough with an echo server for the session to count as a player's."""
    for number in range(20):
        assert client.ask(b"input %d" % number, entry) == b"input %d" % number


class Ledger:
    """Checks that what reaches a Peer was sent to it, and arrives no more often than that."""

    def __init__(self, receiver):
        self.receiver = receiver
        self.outstanding = collections.Counter()
        self.sent = self.arrived = 0

    def send(self, sender, payload, target):
        self.outstanding[payload] += 1
        self.sent += 1
        sender.send(payload, target)

    def collect(self, quiet=0.0):
        for payload in self.receiver.drain(quiet):
            assert self.outstanding[payload] > 0, f"changed or repeated: {payload[:40]}"
            self.outstanding -= {payload: 1}
            self.arrived += 1

    def expect_all(self):
        self.expect(self.sent)

    def expect(self, count):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.arrived < count:
            assert time.monotonic() < deadline, f"only {self.arrived} of {self.sent} arrived"
            self.collect(0.005)


class Players:
    """Clients in a match on an echo server, which must lose nothing."""

    def __init__(self, clients, entry):
        self.entry = entry
        self.ledgers = [Ledger(client) for client in clients]
        for client in clients:
            settle(client, entry)

    def play(self, seconds, meanwhile=lambda tick: None, rate_hz=60):
        for tick in ticks(round(seconds * rate_hz), sustainable(rate_hz)):
            meanwhile(tick)
            for number, ledger in enumerate(self.ledgers):
                payload = b"player %d " % number + snapshot(ledger.sent, 10)
                ledger.send(ledger.receiver, payload, self.entry)
                ledger.collect()
        for ledger in self.ledgers:
            ledger.expect_all()
