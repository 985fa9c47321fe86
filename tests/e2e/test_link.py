"""The coded link between two relays, when an end or the network between them fails."""

import pytest

from harness import ROOT, route, wait_until
from harness.traffic import Ledger, Players, join, noise, settle, snapshot, sustainable, ticks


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
    # The simulator holds this to 1 s + 3 RTT; here it only has to beat the idle time-out.
    print(f"back after {client.insist(b'back', decoder.address, interval=1 / 60):.3f} s")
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
    down.expect(30)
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


def test_a_network_that_damages_and_repeats_packets_changes_no_frame(coded, peer, keys):
    server, client = peer(), peer()
    hostile = {"delay": "20ms", "jitter": "20ms", "corrupt": "10%", "duplicate": "20%"}
    encoder, decoder = coded(server.address, keys[1], **keys[0],
                             impair={"seed": 1, "to_client": hostile, "to_server": hostile})
    player = join(client, decoder.address, server)
    down, up = Ledger(client), Ledger(server)
    for tick in ticks(200, rate_hz=sustainable(200)):
        down.send(server, snapshot(tick) + noise(2000 * (tick % 10 == 0), tick), player)
        up.send(client, snapshot(tick, 2), decoder.address)
        down.collect()
        up.collect()
    for ledger, receiver in (down, decoder), (up, encoder):
        ledger.expect(140)
        assert {"bad_check", "duplicate"} <= receiver.drops().keys()


@pytest.mark.parametrize("dejitter", ["off", "500ms"])
def test_dejitter_restores_the_order_that_the_network_lost(coded, peer, dejitter):
    server, client = peer(), peer()
    _, decoder = coded(server.address, {"dejitter": dejitter}, tail_resend=False,
                       impair={"seed": 1, "to_client": {"delay": "15ms", "jitter": "15ms"}})
    player, frames = join(client, decoder.address, server), [snapshot(n, 5) for n in range(60)]
    for tick in ticks(len(frames), rate_hz=200):
        server.send(frames[tick], player)
    arrived = [client.receive()[0] for _ in frames]
    assert sorted(arrived) == sorted(frames)
    assert (arrived == frames) == (dejitter != "off")


def test_a_session_with_heavy_frames_does_not_starve_another(link, peer):
    server = peer()
    encoder, network, decoder = link(server)
    heavy, light = (join(peer(), decoder.address, server) for _ in range(2))
    backlog, urgent = [noise(1000, tick) + snapshot(tick, 500) for tick in range(20)], noise(50, 99)
    with encoder.paused():
        for frame in backlog:
            server.send(frame, heavy)
        server.send(urgent, light)
    wait_until(lambda: encoder.metric("snaprelay_frames_sent_total") == len(backlog) + 1)
    wait_until(lambda: network.bytes("to_client")
               >= encoder.metric("snaprelay_wire_bytes_total", direction="to_client"))
    packets = network.packets["to_client"]
    place = next(index for index, packet in enumerate(packets) if urgent in packet)
    assert sum(map(len, packets[:place])) < network.bytes("to_client") / 2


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


def test_the_log_says_once_that_a_plain_client_came_to_an_encode_route(relay, echo, peer):
    running, client = relay(route("encode", echo().address)), peer()
    for seed in range(20):
        client.send(noise(100, seed), running.address)
    wait_until(lambda: sum(running.drops().values()) == 20, "the drops")
    running.stop()
    assert running.log().count("it needs snaprelay-connect") == 1


def test_the_log_says_when_a_decode_route_is_aimed_at_the_game_server(relay, peer):
    running = relay(route("decode", peer().address))
    peer().send(b"hello", running.address)
    running.wait_for_log("does not answer the handshake")


def test_the_log_says_when_frames_miss_the_schema(coded, echo, peer):
    encoder, decoder = coded(echo().address, schema=ROOT / "config/schemas/pong.yaml")
    client = peer()

    def said():
        client.ask(b"no Pong at all", decoder.address)
        return "do not fit the schema" in encoder.log()
    wait_until(said, "the hint")


def test_a_hello_with_the_wrong_key_evicts_nobody(relay, echo, peer, keygen):
    (secret, right), (_, wrong) = keygen("right"), keygen("wrong")
    server = echo()
    encoder = relay(route("encode", server.address, max_sessions=1, **secret))
    player, entry = peer(), relay(route("decode", encoder.address, **right)).address
    # One exchange does not settle the session, so a newcomer with the right key could evict it.
    assert player.ask(b"joining", entry) == b"joining"
    peer().send(b"stranger", relay(route("decode", encoder.address, **wrong)).address)
    wait_until(lambda: "bad_handshake" in encoder.drops())
    assert player.ask(b"still here", entry) == b"still here"
    assert encoder.metric("snaprelay_sessions_opened_total") == 1
