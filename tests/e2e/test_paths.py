"""The coded link on paths that drop large packets, and on machines whose address changes."""

import re
import subprocess

import pytest

from harness import free_address, free_port, need_ipv6, need_program, route, wait_until
from harness.traffic import noise


def ip(*commands):
    for command in commands:
        subprocess.run([need_program("ip", "iproute2"), *command.split()], check=True)


def play_until(client, entry, condition, size=1400):
    """Sends frames that will not shrink."""
    sent = iter(range(1 << 30))

    def step():
        for _ in range(3):
            client.send(noise(size, next(sent)), entry)
        client.drain()
        return condition()
    wait_until(step)


def mtus(*relays):
    return {player["mtu"] for relay in relays for player in relay.players()}


def test_a_black_hole_is_found_shown_and_left_behind(relay, tap, echo, peer):
    encoder = relay(route("encode", echo().address))
    network = tap(encoder.address)
    network.lose = lambda packet: len(packet) > 1072
    decoder, client = relay(route("decode", network.address)), peer()
    play_until(client, decoder.address, lambda: mtus(encoder, decoder) == {1072})
    client.insist(noise(5000), decoder.address)
    encoder.wait_for_log(r"warning .*drops larger packets; the link's MTU is now 1072 bytes")
    assert re.search(r"\bMTU\b.*\n.*\b1072\b", encoder.command("top"))

    network.lose = lambda packet: False
    play_until(client, decoder.address, lambda: mtus(encoder, decoder) == {1472})


@pytest.mark.parametrize("host, interface_mtu, found", [
    ("127.0.0.1", 1300, 1272), ("::1", 1300, 1252), ("::1", 9000, 1452)])
def test_probes_are_never_fragmented_and_plain_datagrams_are(namespace, relay, echo, peer, host,
                                                             interface_mtu, found):
    if ":" in host:
        need_ipv6()
    ip(f"link set lo mtu {interface_mtu}")
    encoder = relay(route("encode", echo().address, listen=free_address(host)))
    decoder, client = relay(route("decode", encoder.address)), peer()
    play_until(client, decoder.address, lambda: mtus(encoder, decoder) == {found})
    # The decode route's listener, and the encode route's upstream socket, carry it in fragments.
    client.insist(noise(20000), decoder.address)
    assert not {"oversize", "send_error"} & {*encoder.drops(), *decoder.drops()}


def test_a_listener_still_fragments_for_plain_clients_after_a_probe(namespace, relay, echo, peer):
    ip("link set lo mtu 1300")
    encoder = relay(route("encode", echo().address, plain_clients=True))
    decoder = relay(route("decode", encoder.address))
    play_until(peer(), decoder.address, lambda: mtus(encoder) == {1272})
    peer().insist(b"plain" + noise(20000), encoder.address)


@pytest.mark.parametrize("mode, server, old, new", [
    ("decode", "192.0.2.1", "192.0.2.10", "192.0.2.11"),
    ("decode", "2001:db8::1", "2001:db8::10", "2001:db8::11"),
    ("forward", "192.0.2.1", "192.0.2.10", "192.0.2.11")])
def test_a_route_follows_its_own_machine_to_a_new_address(namespace, relay, echo, peer, mode,
                                                          server, old, new):
    ipv6 = ":" in server
    if ipv6:
        need_ipv6()

    def move_to(address):
        ip(f"addr add {address} dev lo" + " nodad" * ipv6,
           f"route replace local {server} dev lo src {address} table local")

    move_to(old)
    game, port = echo(), free_port()
    relay(route("encode" if mode == "decode" else mode, game.address,
                listen=("::" if ipv6 else "0.0.0.0", port)))
    near, client = relay(route(mode, (server, port))), peer()
    client.insist(b"before", near.address)
    assert old in near.players()[0]["source"]

    move_to(new)
    ip(f"addr del {old} dev lo")
    client.insist(b"after", near.address)
    assert new in near.players()[0]["source"]
    if mode == "decode":
        assert game.sources(b"after") == game.sources(b"before")
