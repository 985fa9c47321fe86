"""The coded link between two relays, when an end or the network between them fails."""

import pytest

from harness import route, wait_until
from harness.traffic import Ledger, Players, join, noise, settle, snapshot, ticks


@pytest.fixture
def link(relay, tap):
    """link(server, keys, **encode_settings) gives (encoder, tap, decoder)."""
    def make(server, keys=({}, {}), workers=1, **settings):
        encoder = relay(route("encode", server.address, **keys[0], **settings), workers=workers)
        network = tap(encoder.address)
        return encoder, network, relay(route("decode", network.address, **keys[1]))
    return make


@pytest.mark.parametrize("ending", ["kill", "stop"])
@pytest.mark.parametrize("end", ["encoder", "decoder"])
def test_frames_flow_again_when_an_end_returns(link, echo, peer, keys, end, ending):
    encoder, network, decoder = link(echo(), keys)
    network.delay = 0.01
    client = peer()
    Players([client], decoder.address).play(0.2)
    failing = encoder if end == "encoder" else decoder
    getattr(failing, ending)()
    for tick in ticks(10):
        client.send(snapshot(tick), decoder.address)
    failing.start()
    # The simulator holds this to 1 s + 3 RTT; here it only has to beat every time-out.
    assert client.insist(b"back", decoder.address, interval=1 / 60) < 2.9
    client.drain(quiet=0.2)
    Players([client], decoder.address).play(0.2)


def test_a_decoder_may_start_before_its_encoder(relay, echo, peer):
    encoder = relay(route("encode", echo().address), start=False)
    decoder, client = relay(route("decode", encoder.address)), peer()
    for _ in ticks(20):
        client.send(b"anyone?", decoder.address)
    encoder.start()
    client.insist(b"hello", decoder.address)


def test_the_link_comes_back_after_a_long_blackout(link, peer):
    server, client = peer(), peer()
    encoder, network, decoder = link(server)
    player = join(client, decoder.address, server)
    down, counter = Ledger(client), iter(range(10**6))

    def send_until(condition):
        def step():
            down.send(server, snapshot(next(counter)), player)
            down.collect()
            return condition()
        wait_until(step)

    send_until(lambda: down.arrived > 10)
    network.loss = 1
    send_until(lambda: "peer_silent" in encoder.drops())
    network.loss, before = 0, down.arrived
    send_until(lambda: down.arrived > before + 10)
    assert encoder.metric("snaprelay_sessions_opened_total") == 1


@pytest.mark.parametrize("mtu", [256, 1200])
def test_no_packet_exceeds_the_mtu(link, echo, peer, keys, mtu):
    _, network, decoder = link(echo(), keys, mtu=mtu)
    client = peer()
    for size in 65507, *range(mtu - 45, mtu + 2):
        assert client.ask(noise(size, size), decoder.address) == noise(size, size)
    for packets in network.packets.values():
        assert mtu - 50 < max(map(len, packets)) <= mtu


def test_frames_of_fifty_fragments_get_through_loss(link, peer):
    server, client = peer(), peer()
    encoder, network, decoder = link(server)
    player = join(client, decoder.address, server)
    network.delay, network.loss = 0.01, 0.05
    down, world = Ledger(client), noise(60000)
    for tick in ticks(90):
        down.send(server, snapshot(tick, 4) + world, player)
        down.collect()
    down.collect(quiet=0.3)
    assert down.arrived > 30
    assert encoder.metric("snaprelay_resends_total", reason="fragment") > 0


def test_a_lost_last_frame_is_sent_again(link, peer):
    server, client = peer(), peer()
    encoder, network, decoder = link(server)
    player = join(client, decoder.address, server)
    first = iter([True])
    network.lose = lambda packet: len(packet) > 500 and next(first, False)
    server.send(noise(600), player)
    assert client.receive()[0] == noise(600)
    assert encoder.metric("snaprelay_resends_total") > 0


def test_the_byte_counters_agree_with_the_wire(link, echo, peer):
    encoder, network, decoder = link(echo())
    client = peer()
    for tick in range(50):
        assert client.ask(snapshot(tick), decoder.address) == snapshot(tick)
    for direction, sender in ("to_client", encoder), ("to_server", decoder):
        assert sender.metric("snaprelay_payload_bytes_total", direction=direction) == 50 * 1600
        wait_until(lambda: network.bytes(direction)
                   == sender.metric("snaprelay_wire_bytes_total", direction=direction))


@pytest.mark.parametrize("workers", [1, 3])
def test_a_client_keeps_its_session_at_a_new_address(link, echo, peer, keys, workers):
    server, client = echo(), peer()
    encoder, network, decoder = link(server, keys, workers, upstream_source="127.16.0.0/12")
    settle(client, decoder.address)
    for host in "127.0.0.1", "127.3.0.1", "127.4.0.1":
        network.rebind(host)
        client.insist(host.encode(), decoder.address)
    assert len(server.sources()) == 1
    assert encoder.metric("snaprelay_sessions_opened_total") == 1
    assert encoder.metric("snaprelay_address_changes_total") == 3


def test_packets_repeated_from_elsewhere_change_nothing(link, echo, peer, keys):
    server, client, stranger = echo(), peer(), peer("127.3.0.1")
    encoder, network, decoder = link(server, keys)
    settle(client, decoder.address)
    recorded = list(network.packets["to_server"])
    for packet in recorded:
        stranger.send(packet, encoder.address)
    assert client.ask(b"still mine", decoder.address) == b"still mine"
    assert len(server.received) == 21 and encoder.sessions() == 1
    assert sum(map(len, stranger.drain(quiet=0.1))) <= sum(map(len, recorded))


def test_only_an_encrypted_link_hides_the_game(link, echo, peer, keys):
    _, network, decoder = link(echo(), keys)
    secret = noise(200)
    assert peer().ask(secret, decoder.address) == secret
    for packets in network.packets.values():
        assert any(secret[50:70] in packet for packet in packets) == (not keys[0])


@pytest.mark.parametrize("mismatch", ["plain client", "plain server", "wrong key"])
def test_ends_whose_keys_differ_say_so_and_pass_nothing(link, echo, peer, keygen, mismatch):
    (secret, public), (_, other) = keygen(), keygen("other")
    server = echo()
    encoder, _, decoder = link(server, {"plain client": (secret, {}), "plain server": ({}, public),
                                        "wrong key": (secret, other)}[mismatch])
    seen = len(decoder.log())
    peer().send(b"hello", decoder.address)
    wait_until(lambda: "key" in decoder.log()[seen:], "the log to name the cause")
    assert encoder.drops()["bad_handshake"] > 0
    assert encoder.sessions() == 0 and not server.received


def test_keys_rotate_without_dropping_a_player(relay, echo, peer, keygen):
    (old_secret, old), (new_secret, new) = keygen("old"), keygen("new")
    server = echo()
    encoder = relay(route("encode", server.address, **old_secret))
    homes = relay(route("decode", encoder.address, name="old", **old),
                  route("decode", encoder.address, name="new", **new))
    veteran = Players([peer()], homes.address_of("old"))

    def accept(*secrets):
        encoder.routes[0]["secret_key_file"] = [each["secret_key_file"] for each in secrets]
        encoder.reload()
        veteran.play(0.1)

    accept(old_secret, new_secret)
    for name in "old", "new":
        assert peer().ask(b"ping", homes.address_of(name)) == b"ping"
    accept(new_secret)
    assert peer().ask(b"ping", homes.address_of("new")) == b"ping"
    peer().send(b"too late", homes.address_of("old"))
    wait_until(lambda: "bad_handshake" in encoder.drops())
    assert not server.sources(b"too late")
