"""`repair: auto` between two relays, and what the operator sees of it."""

import json
import re
import statistics
import subprocess

import pytest

from harness import ROOT, free_address, need_program, route, wait_until
from harness.traffic import Ledger, join, snapshot, ticks

DIRECTIONS = ["to_client", "to_server"]


def test_both_directions_lose_next_to_nothing_and_say_so(relay, tap, peer, keys, cli):
    server, client = peer(), peer()
    encoder = relay(route("encode", server.address, repair="auto", **keys[0]))
    network = tap(encoder.address, delay=0.01)
    decoder = relay(route("decode", network.address, **keys[1]))
    player = join(client, decoder.address, server)
    down, up = Ledger(client), Ledger(server)

    def play(tick):
        down.send(server, snapshot(tick), player)
        up.send(client, snapshot(tick, 2), decoder.address)
        down.collect()
        up.collect()

    network.loss = 0.1
    for tick in ticks(200, rate_hz=200):
        play(tick)
    # A busy machine may hold a relay up for longer than a frame is repaired.
    down.expect(196)
    up.expect(196)
    for end in encoder, decoder:
        for way in DIRECTIONS:
            wait_until(lambda: end.metric("snaprelay_frames_repaired_total", direction=way) > 5)
            assert 0 < end.metric("snaprelay_repair_bytes_total", direction=way) < end.metric(
                "snaprelay_wire_bytes_total", direction=way)

    session, = json.loads(cli("top", "-c", encoder.config_path, "--json").stdout)["sessions"]
    assert session["repair"] and session["repair_percent"] > 10
    for way in DIRECTIONS:
        assert session[way]["loss_after_repair_percent"] < session[way]["loss_percent"] / 2
    heading = cli("top", "-c", encoder.config_path).stdout.splitlines()[-2]
    assert re.search("LOSS UP +AFTER DN +AFTER UP +REPAIR", heading)


@pytest.mark.slow
def test_enets_reliable_messages_come_much_sooner_than_through_forward(relay, coded, tmp_path):
    program = tmp_path / "enet_latency"
    subprocess.run([need_program("cc", "gcc"), ROOT / "tests/e2e/games/enet_latency.c", "-o",
                    program, "-lenet"], check=True)
    network = {"seed": 1, "delay": "15.5ms", "jitter": "10.5ms", "loss": "5%"}
    servers = free_address(), free_address()
    entries = (relay(route("forward", servers[0], impair=network)),
               coded(servers[1], repair="auto", impair=network)[1])
    # Side by side, so that both suffer the same load.
    games = [subprocess.Popen([program, str(server[1]), str(entry.address[1]), "3600"],
                              stdout=(tmp_path / str(server[1])).open("w"))
             for server, entry in zip(servers, entries)]
    assert [game.wait() for game in games] == [0, 0]

    def slowest_percent_ms(server, way):
        lines = (tmp_path / str(server[1])).read_text().splitlines()
        times = [int(line.split()[1]) for line in lines if line.startswith(way)]
        return statistics.quantiles(times, n=100)[98]

    figures = {way: [slowest_percent_ms(server, way) for server in servers] for way in DIRECTIONS}
    print("99th percentile in ms, forwarded and repaired:", figures)
    for forwarded, repaired in figures.values():
        assert repaired <= 0.6 * forwarded
