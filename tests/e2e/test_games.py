"""Unmodified games play through the relay. Run with -s to see the bytes that each one used."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import LOOPBACK, need_program, route, wait_until

SCRIPTS = Path(__file__).parent / "games"
PROGRAMS = {"godot": ("godot3-server", "godot3-server"),
            "cube2": ("/usr/lib/cube2/cube2_server", "cube2 cube2-server cube2-data"),
            "teeworlds": ("teeworlds-server", "teeworlds teeworlds-server"),
            "openarena": ("openarena-server", "openarena openarena-server")}
GAMES = [name if name == "godot" else pytest.param(name, marks=pytest.mark.slow)
         for name in PROGRAMS]
# Fixed ports are safe in a namespace of the test's own.
SERVER = LOOPBACK, 7000
TRANSIT = {"delay": "15.5ms", "jitter": "10.5ms", "loss": "2%"}
BAD_NETWORK = {"seed": 1, "to_client": TRANSIT, "to_server": TRANSIT}
IP_AND_UDP_BYTES = 28


class Game:
    def __init__(self, name, cleanup, seconds, **environment):
        need_program(*PROGRAMS[name])
        self.name, self.cleanup, self.seconds = name, cleanup, seconds
        self._start("server", SERVER[1], stdout=subprocess.DEVNULL,
                    env={**os.environ, **environment})
        sockets = Path("/proc/thread-self/net/udp"), Path("/proc/thread-self/net/udp6")
        wait_until(lambda: any(f":{SERVER[1]:04X} " in table.read_text()
                               for table in sockets if table.exists()), "the server", timeout=60)

    def _start(self, *arguments, **options):
        process = subprocess.Popen([SCRIPTS / f"{self.name}.sh", *map(str, arguments)],
                                   stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                   start_new_session=True, **options)
        self.cleanup.callback(self._stop, process)
        return process

    @staticmethod
    def _stop(process):
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(10)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def play(self, *entries):
        """One client for each entry address, all at once."""
        clients = [self._start("client", *entry, self.seconds, stdout=subprocess.PIPE, text=True)
                   for entry in entries]
        verdicts = [client.communicate(timeout=self.seconds + 90)[0] for client in clients]
        assert [client.returncode for client in clients] == [0] * len(clients), verdicts
        print(*verdicts, sep="")


@pytest.fixture
def game(namespace, cleanup, request):
    seconds = request.config.getoption("--game-seconds")
    return lambda name, **environment: Game(name, cleanup, seconds, **environment)


def usage(encoder, decoder, direction):
    """Prints what the link cost. Returns the game's bytes and the link's, per frame."""
    sender = encoder if direction == "to_client" else decoder
    frames, payload, wire, sent = (
        sender.metric(f"snaprelay_{name}_total", direction=direction)
        for name in ("frames_sent", "payload_bytes", "wire_bytes", "datagrams_sent"))
    with_headers = payload + IP_AND_UDP_BYTES * frames, wire + IP_AND_UDP_BYTES * sent
    print(f"{direction}: {frames:.0f} frames in {sent:.0f} packets; per frame "
          f"{payload / frames:.1f} B became {wire / frames:.1f} B, "
          f"{with_headers[1] / with_headers[0] - 1:+.0%} with IP and UDP headers")
    return payload / frames, wire / frames


@pytest.mark.parametrize("name", GAMES)
def test_a_game_plays_through_a_forward_route(game, relay, name):
    running = relay(route("forward", SERVER))
    game(name).play(running.address)
    assert running.metric("snaprelay_datagrams_sent_total", direction="to_client") > 50


@pytest.mark.parametrize("name, environment", [
    pytest.param("godot", {}, id="godot"),
    pytest.param("godot", {"BOTS": "24"}, id="godot-split-snapshots", marks=pytest.mark.slow),
    *(pytest.param(name, {}, id=name, marks=pytest.mark.slow) for name in list(PROGRAMS)[1:])])
def test_a_game_plays_through_a_bad_coded_link(game, relay, name, environment):
    # A route of its own stands in for the network, so that the ends' counters see no impairment.
    encoder = relay(route("encode", SERVER))
    network = relay(route("forward", encoder.address, impair=BAD_NETWORK))
    decoder = relay(route("decode", network.address))
    game(name, **environment).play(decoder.address)

    plain_bytes, coded_bytes = usage(encoder, decoder, "to_client")
    usage(encoder, decoder, "to_server")
    assert coded_bytes < (plain_bytes / 3 if name == "godot" else plain_bytes + 25)
    assert network.drops()["impairment"] > 0
    assert "bad_frame" not in {*encoder.drops(), *decoder.drops()}


@pytest.mark.slow
def test_five_teeworlds_players_join_at_once(game, relay):
    # Each player has a decode route on an address of their own, as each would at home.
    encoder = relay(route("encode", SERVER, upstream_source="127.16.0.0/12", impair=BAD_NETWORK))
    homes = [relay(route("decode", encoder.address, upstream_source=f"127.2.{n}.1/32"))
             for n in range(5)]
    game("teeworlds", BOTS="0").play(*(home.address for home in homes))
