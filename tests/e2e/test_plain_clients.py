"""An encode route that also forwards players who have no link."""

import json
import random

import pytest

from harness import Peer, route, wait_until
from harness.store import restart, start_supervised
from harness.traffic import Players, join, settle


@pytest.fixture
def mixed(relay):
    def make(upstream, workers=4, **settings):
        return relay(route("encode", upstream, plain_clients=True, **settings), workers=workers)
    return make


def plain_sessions(encoder):
    return encoder.metric("snaprelay_plain_sessions")


def recorded_link(relay, tap, peer, encoder, **decode):
    """A link player on an echo server, and the packets that its link has sent."""
    network = tap(encoder.address)
    player = Players([peer()], relay(route("decode", network.address, **decode)).address)
    return player, list(network.packets["to_server"])


def test_random_payloads_keep_one_session_among_four_workers(mixed, relay, tap, echo, peer, keys):
    server, dice = echo(), random.Random(1)
    encoder = mixed(server.address, **keys[0])
    linked, packets = recorded_link(relay, tap, peer, encoder, **keys[1])
    clients = [peer() for _ in range(12)]
    for number in range(60):
        for client in clients:
            payload = dice.randbytes(dice.choice([0, 1, 2, 3, 10, 40, 1200]))
            if number % 3 == 0:  # It names the link's session, as a game's header might.
                payload = packets[-1][:3] + dice.randbytes(30)
            elif number % 7 == 1:  # A hello but for its check.
                payload = packets[0][:-4] + dice.randbytes(4)
            assert client.ask(payload, encoder.address) == payload
    linked.play(0.1)
    assert [client.drain() for client in clients] == [[]] * 12, "no reset"
    assert (plain_sessions(encoder), encoder.sessions(), len(server.sources())) == (12, 13, 13)
    assert encoder.metric("snaprelay_sessions_opened_total") == 13 and encoder.drops() == {}


def test_metrics_top_and_check_tell_the_two_kinds_apart(mixed, relay, echo, peer, cli, keygen):
    secret, public = keygen()
    encoder = mixed(echo().address, **secret)
    settle(peer(), relay(route("decode", encoder.address, **public)).address)
    assert peer().ask(bytes(100), encoder.address) == bytes(100)
    wait_until(lambda: encoder.metric("snaprelay_plain_bytes_total", direction="to_client") == 100)
    report = json.loads(cli("top", "--socket", encoder.admin_socket, "--json").stdout)
    assert sorted((each["status"], each["encrypted"]) for each in report["sessions"]) == [
        ("connected", True), ("plain", False)]
    assert "plain" in cli("top", "--socket", encoder.admin_socket, "--once").stdout
    assert "not encrypted" in encoder.log()
    assert "not encrypted" in cli("check", encoder.config_path).stdout


@pytest.mark.parametrize("workers", [1, 4])
def test_a_link_keeps_its_session_at_new_addresses(mixed, relay, peer, workers):
    server, client, inside = peer(), peer(), peer()
    encoder = mixed(server.address, workers)
    entry = relay(route("decode", inside.address)).address
    seen, link_end = {}, None

    def carry(outside, frame):
        """One step of a NAT whose outer address is `outside`."""
        nonlocal link_end
        client.send(frame, entry)
        while packet := inside.poll(0.005):
            outside.send(packet[0], encoder.address)
            link_end = packet[1]
        while datagram := server.poll():
            seen[datagram[0]] = datagram[1]
            server.send(*datagram)
        for packet in outside.drain():
            inside.send(packet, link_end)
        return frame in client.drain()

    for move in range(8):
        outside, frame = peer(), b"frame %d" % move
        if move % 2:  # A plain player had the address before.
            join(outside, encoder.address, server)
        wait_until(lambda: carry(outside, frame) and plain_sessions(encoder) == 0)
    assert encoder.metric("snaprelay_address_changes_total") == 7 and encoder.sessions() == 1
    assert len({source for frame, source in seen.items() if frame.startswith(b"frame")}) == 1


def test_after_a_kill_the_hello_replaces_the_plain_session(mixed, relay, peer, keygen):
    (secret, public), server, client = keygen(), peer(), peer()
    encoder = mixed(server.address, **secret)
    entry = relay(route("decode", encoder.address, **public)).address
    join(client, entry, server)
    encoder.kill()
    encoder.start()
    arrived = []

    def healed():
        client.send(b"input", entry)
        while datagram := server.poll():
            arrived.append(datagram)
        return arrived and arrived[-1][0] == b"input"

    wait_until(healed)
    assert len({source for _, source in arrived}) == 1
    assert (plain_sessions(encoder), encoder.sessions()) == (0, 1)
    assert encoder.metric("snaprelay_sessions_closed_total", reason="replaced") == 1


def test_an_address_that_sent_a_hello_is_the_links(mixed, relay, tap, echo, peer):
    server = echo()
    encoder = mixed(server.address)
    _, packets = recorded_link(relay, tap, peer, encoder)
    with Peer() as newcomer:
        assert newcomer.ask(packets[0], encoder.address)[0] == 0x82, "a cookie"
        assert newcomer.ask(b"\0\xff\xff" + bytes(30), encoder.address)[0] == 0x83, "a reset"
    assert len(server.sources()) == 1


def test_a_reload_turns_it_on_and_off(relay, echo, peer):
    encoder, client = relay(route("encode", echo().address), workers=4), peer()
    linked = Players([peer() for _ in range(6)], relay(route("decode", encoder.address)).address)
    encoder.routes[0].update(plain_clients=True)
    encoder.reload()
    settle(client, encoder.address)
    encoder.routes[0].update(name="renamed")
    encoder.reload()
    linked.play(0.1)
    assert (plain_sessions(encoder), encoder.sessions()) == (1, 7)
    encoder.routes[0].update(plain_clients=False)
    encoder.reload()
    linked.play(0.1)
    assert (plain_sessions(encoder), encoder.sessions()) == (0, 6)


@pytest.mark.parametrize("mode", ["forward", "decode"])
def test_it_is_for_encode_routes(relay, cli, mode):
    wrong = relay(route(mode, ("127.0.0.1", 9), plain_clients=True), start=False)
    assert "is for encode routes" in cli("check", wrong.config_path).stderr


def test_both_kinds_outlast_a_restart_with_more_workers(relay, echo, peer):
    server = echo()
    encoder = relay(route("encode", server.address, plain_clients=True), workers=2, start=False)
    start_supervised(encoder)
    entry = relay(route("decode", encoder.address)).address
    kinds = [Players([peer() for _ in range(8)], address) for address in (entry, encoder.address)]
    restart(encoder, lambda: encoder.settings.update(workers=3))
    for players in kinds:
        for ledger in players.ledgers:
            client = ledger.receiver
            wait_until(lambda: client.send(b"again", players.entry) or client.drain(0.02))
    assert (plain_sessions(encoder), encoder.sessions(), len(server.sources())) == (8, 16, 16)
