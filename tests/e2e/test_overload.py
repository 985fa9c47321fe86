"""A worker that falls behind. tests/session has the policy, and the benchmark its figures."""

import random
import runpy
import struct
import subprocess
import time

import pytest

from harness import ROOT, free_address, need_program, route, sanitized, store, wait_until

THROTTLE = runpy.run_path(str(ROOT / "tests" / "bench" / "throttle.py"))
TICK_SECONDS = 1 / 60


class Match:
    """A server that sends each player a numbered snapshot at every tick, while play() lasts."""

    def __init__(self, peer, server, entry, count, size_bytes=1000):
        self.server, self.ticks = server, 0
        self.players = [peer() for _ in range(count)]
        self.sources = []
        for player in self.players:
            player.send(b"join", entry)
            self.sources.append(server.receive()[1])
        self.state = bytearray(size_bytes)
        self.dice = random.Random(1)
        self.got = [[] for _ in self.players]

    def tick(self):
        self.ticks += 1
        for _ in range(100):
            self.state[self.dice.randrange(len(self.state))] = self.dice.randrange(256)
        snapshot = struct.pack("<I", self.ticks) + self.state
        for source in self.sources:
            self.server.send(snapshot, source)

    def collect(self):
        for player, got in zip(self.players, self.got):
            got += [struct.unpack_from("<I", frame)[0] for frame in player.drain()]

    def play(self, until):
        due = deadline = time.monotonic()
        while not until():
            assert time.monotonic() < deadline + 60, "the match went on for too long"
            self.tick()
            self.collect()
            due = max(due + TICK_SECONDS, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))

    def wait_for_last_tick(self):
        wait_until(lambda: self.collect() or all(got[-1:] == [self.ticks] for got in self.got),
                   "every player's last snapshot")

    def play_in_step(self, ticks):
        for _ in range(ticks):
            self.tick()
            self.wait_for_last_tick()

    def cores_used_by(self, relay):
        """In step with the relay, so that a busy machine does not change the figure."""
        self.play_in_step(20)
        before = THROTTLE["cpu_seconds"](relay.process.pid)
        self.play_in_step(30)
        return (THROTTLE["cpu_seconds"](relay.process.pid) - before) / 30 / TICK_SECONDS


@pytest.mark.full
def test_overload_is_announced_and_is_not_the_networks_fault(path, peer):
    server = peer()
    entry, near = path(server.address)
    match = Match(peer, server, entry, 40)
    with THROTTLE["throttled"](near.process.pid, match.cores_used_by(near) / 3):
        match.play(lambda: "is overloaded" in near.log())
    match.wait_for_last_tick()
    near.wait_for_log(r"keeps up again; it left out \d+ datagrams")
    assert near.metric("snaprelay_overloaded_workers") == 0
    missing = sum(match.ticks - len(got) for got in match.got)
    assert near.drops() == {"overload": missing}
    assert all(got == sorted(set(got)) for got in match.got)
    assert not [value for name, _, value in near.samples()
                if name == "snaprelay_frames_lost_total" and value]


def test_one_stall_loses_nothing_and_shows_as_processing_time(path, peer):
    server = peer()
    entry, near = path(server.address)
    match = Match(peer, server, entry, 3, 300)
    with near.paused():
        match.play(lambda: match.ticks == 30)
    match.play(lambda: match.ticks == 45)
    match.wait_for_last_tick()
    assert match.got == [list(range(1, 46))] * 3
    # The first tick waited for all 30, and each later one for a tick less.
    assert near.metric("snaprelay_processing_seconds_sum") > 3 * sum(range(30)) * TICK_SECONDS * 0.9


def test_inputs_that_pile_up_arrive_whole_and_in_order(path, peer):
    server = peer()
    entry, near = path(server.address)
    match = Match(peer, server, entry, 3)
    dice = random.Random(2)
    sent = [[dice.randbytes(dice.choice([0, 9, 12, 12, 12, 12, 500])) for _ in range(45)]
            for _ in match.players]
    with near.paused():
        for inputs in zip(*sent):
            for player, datagram in zip(match.players, inputs):
                player.send(datagram, entry)
        # Only inputs that have waited 50 ms are sent in bundles.
        time.sleep(0.1)
    got = [server.receive() for inputs in sent for _ in inputs]
    assert [[data for data, source in got if source == own] for own in match.sources] == sent


@pytest.mark.full
def test_a_restart_keeps_what_waited_through_it(relay, peer):
    server = peer()
    near = relay(route("encode", server.address), start=False)
    store.start_supervised(near)
    match = Match(peer, server, relay(route("decode", near.address)).address, 20, 1000)
    store.restart(near, meanwhile=lambda: match.play(lambda: match.ticks == 60))
    with THROTTLE["throttled"](near.process.pid, 0.02):
        match.play(lambda: match.ticks == 120)
    match.wait_for_last_tick()
    assert all(got[:60] == list(range(1, 61)) for got in match.got)


@pytest.mark.full
@pytest.mark.parametrize("mode", ["encode", "forward"])
def test_enets_reliable_channel_completes_under_overload(relay, peer, cleanup, tmp_path, mode):
    program = tmp_path / "enet_reliable"
    subprocess.run([need_program("cc", "gcc"), ROOT / "tests/e2e/games/enet_reliable.c", "-o",
                    program, "-lenet"], check=True)
    server, enet_server = peer(), free_address()
    near = relay(route(mode, server.address, name="crowd"), route(mode, enet_server, name="enet"))
    entries = near if mode == "forward" else relay(
        *(route("decode", near.address_of(name), name=name) for name in ("crowd", "enet")))
    match = Match(peer, server, entries.address_of("crowd"), 60)
    # A worker that lags batches more. So its share is cut until it has no time for a third.
    cores = match.cores_used_by(near) / 1.5
    for _ in range(8):
        first, delivered = match.ticks, sum(map(len, match.got))
        with THROTTLE["throttled"](near.process.pid, cores):
            enet = cleanup.enter_context(subprocess.Popen(
                [program, str(enet_server[1]), str(entries.address_of("enet")[1]), "120"]))
            match.play(lambda: enet.poll() is not None)
        assert enet.returncode == 0, (near.drops(), match.ticks - first, list(map(len, match.got)))
        match.wait_for_last_tick()
        share = (sum(map(len, match.got)) - delivered) / (match.ticks - first) / len(match.got)
        print(f"{share:.0%} of the crowd's frames were delivered")
        if share <= 1 / 1.5:
            return
        cores *= 0.7
    pytest.fail("the worker never fell that far behind")


@pytest.mark.full
def test_memory_goes_back_when_players_have_left(coded, peer):
    if sanitized():
        pytest.skip("a sanitizer keeps freed memory")
    server = peer()
    near, far = coded(server.address)
    before = near.resident_bytes()
    match = Match(peer, server, far.address, 150, 30000)
    match.play_in_step(6)
    taken = near.resident_bytes() - before
    far.stop()
    wait_until(lambda: near.resident_bytes() - before < taken / 3, "the memory to go back")
