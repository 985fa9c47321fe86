"""A game that ticks on both sides, whose server can stall, freeze or crash."""

import collections
import contextlib
import threading
import time

from .network import Peer, Tap
from .traffic import snapshot, ticks

RATE_HZ = 30


class Match(contextlib.AbstractContextManager):
    """The server sends to all whom it has heard from, while server_sends(seconds) is true."""

    def __init__(self):
        self._server = Peer()
        self.address = self._server.address
        self.server_sends = lambda seconds: True
        self.clients_send = True
        self.crashed = False
        self.sources = set()
        self.bytes_each_tick = len(snapshot(0, 20)) + len(b"input")
        self._clients = []
        self._over = False
        self._thread = threading.Thread(target=self._play, daemon=True)
        self._thread.start()

    def join(self, entry, host="127.0.0.1"):
        """Returns the new client's address."""
        client = Peer(host)
        self._clients.append((client, entry))
        return client.address

    def _play(self):
        began = time.monotonic()
        for tick in ticks(10**9, RATE_HZ):
            if self._over:
                return
            for client, entry in list(self._clients):
                client.drain()
                if self.clients_send:
                    client.send(b"input", entry)
            if self.crashed:
                self._server.close()
                continue
            self.sources |= {source for _, source in iter(self._server.poll, None)}
            if self.server_sends(time.monotonic() - began):
                for source in self.sources:
                    self._server.send(snapshot(tick, 20), source)

    def __exit__(self, *_):
        self._over = True
        self._thread.join()
        for each in self._server, *(client for client, _ in self._clients):
            each.close()


class LossyLine(Tap):
    """Loses every fourth packet of each client, in the direction that `losing` names."""

    def __init__(self, upstream):
        self.losing = None
        self._offered = collections.Counter()
        super().__init__(upstream)

    def _offer(self, direction, sender, packet, target):
        self._offered[sender, target] += 1
        if direction == self.losing and self._offered[sender, target] % 4 == 0:
            self.packets[direction].append(packet)
        else:
            super()._offer(direction, sender, packet, target)


def stalls_every_two_seconds(seconds):
    return seconds % 2 < 1.5
