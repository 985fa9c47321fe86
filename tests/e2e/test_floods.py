"""Players lose nothing, and memory stays flat, while unwanted traffic reaches their relay."""

import itertools
import random

import pytest

from harness import Peer, route, sanitized, wait_until
from harness.traffic import Players, snapshot, ticks

PLAYERS = 5
FLOOD_PER_TICK = 10 * PLAYERS
MEASURED_PACKETS = 8000
# A leak of the smallest allocation for every fourth packet would exceed this.
SLACK_BYTES = 48 << 10


def strangers():
    """Sockets on ever new loopback addresses, each closed when the next is taken."""
    for number in itertools.count():
        with Peer(f"127.{40 + number % 7}.{number // 250 % 256}.{1 + number % 250}") as stranger:
            yield stranger


def withstand(running, players, packets, slack_bytes=SLACK_BYTES):
    senders = strangers()

    def flood(_):
        for packet, sender in zip(itertools.islice(packets, FLOOD_PER_TICK), senders):
            sender.send(packet, running.address)

    # A stall fills the relay's batches, whose pages then stay. It is made to happen beforehand.
    with running.paused():
        for tick in range(10):
            flood(tick)
    players.play(1, flood)
    # The players rest meanwhile: what the relay keeps for them depends on the machine's stalls.
    resident, lines = running.resident_bytes(), running.log().count("\n")
    for tick in ticks(MEASURED_PACKETS // FLOOD_PER_TICK, rate_hz=120):
        flood(tick)
    players.play(1 / 60)  # Their datagrams queue behind the flood, so all of it has been read.
    assert sanitized() or running.resident_bytes() - resident <= slack_bytes
    assert running.log().count("\n") < lines + 300, "the log is not rate-limited"
    senders.close()


@pytest.mark.parametrize("kind", ["junk", "damaged packets", "handshakes"])
def test_an_encode_route_under_a_flood(relay, tap, echo, peer, keys, kind):
    server = echo()
    encoder = relay(route("encode", server.address, **keys[0]), workers=2)
    network = tap(encoder.address)
    decoder = relay(route("decode", network.address, **keys[1]))
    players = Players([peer() for _ in range(PLAYERS)], decoder.address)
    recorded, dice = list(network.packets["to_server"]), random.Random(1)

    def damaged():
        packet = bytearray(dice.choice(recorded))
        packet[dice.randrange(len(packet))] ^= 1 << dice.randrange(8)
        return packet

    make = {"junk": lambda: dice.randbytes(dice.choice([0, 1, 9, 20, 200, 1200])),
            "damaged packets": damaged, "handshakes": lambda: dice.choice(recorded[:2])}[kind]
    descriptors = encoder.descriptors()
    withstand(encoder, players, iter(make, None))
    assert encoder.metric("snaprelay_sessions_opened_total") == len(server.sources()) == PLAYERS
    wait_until(lambda: encoder.descriptors() <= descriptors)


def test_a_forward_route_under_a_flood_of_one_datagram_clients(relay, echo, peer):
    server = echo(reply=lambda payload: None if payload == b"getstatus" else payload, record=False)
    running = relay(route("forward", server.address, max_sessions=500), workers=2)
    players = Players([peer() for _ in range(PLAYERS)], running.address)
    # Sessions that come and go fragment the heap. One that leaked would cost ten times this.
    withstand(running, players, itertools.repeat(b"getstatus"), 32 * MEASURED_PACKETS)
    assert running.sessions() <= 500
    assert running.metric("snaprelay_sessions_closed_total", reason="evicted") > 3000
    Players([peer()], running.address).play(0.1)


def test_an_unproved_address_never_gets_more_than_it_sent(relay, tap, echo, peer, keys):
    encoder = relay(route("encode", echo().address, **keys[0]))
    network = tap(encoder.address)
    players = Players([peer()], relay(route("decode", network.address, **keys[1])).address)
    recorded, answered = network.packets["to_server"][:4], 0
    for packet in recorded:
        askers = {size: peer("127.3.0.1") for size in {*range(30), len(packet) - 1, len(packet)}}
        for size, asker in askers.items():
            asker.send(packet[:size], encoder.address)
        players.play(0.02)  # Their datagrams queue behind these, so all have been answered.
        for size, asker in askers.items():
            reply_bytes = sum(map(len, asker.drain()))
            assert reply_bytes <= len(packet[:size])
            answered += reply_bytes > 0
    assert answered > 0 and encoder.sessions() == 1


@pytest.mark.parametrize("length", ["short", pytest.param("long", marks=pytest.mark.slow)])
def test_soak_with_sessions_coming_and_going(relay, echo, peer, keygen, request, length):
    """Each second some twenty clients arrive, play for up to a second, and vanish."""
    server, (secret, public) = echo(record=False), keygen()
    lossy = {"seed": 1, "to_client": {"delay": "10ms", "jitter": "5ms", "loss": "5%"},
             "clients": "127.40.0.0/13"}
    plain = route("encode", server.address, name="plain", idle_timeout="2s")
    sealed = route("encode", server.address, name="sealed", idle_timeout="2s", **secret)
    visited = {"idle_timeout": "2s", "impair": lossy}
    running = relay(
        route("forward", server.address, upstream_source="127.16.0.0/12", **visited),
        route("decode", plain["listen"], name="to_plain", dejitter="auto", **visited),
        route("decode", sealed["listen"], name="to_sealed", **visited, **public),
        plain, sealed, workers=2)
    entries = [running.address_of(name) for name in ("forward", "to_plain", "to_sealed")]
    empty_descriptors = running.descriptors()
    players, dice, visitors = Players([peer()], entries[2]), random.Random(1), []
    frames = [snapshot(tick) for tick in range(30)]

    def come_and_go(tick):
        host = f"127.{dice.randrange(40, 48)}.{dice.randrange(256)}.{dice.randrange(1, 255)}"
        visitors.append((Peer(host), dice.choice(entries), frames[:dice.randrange(1, 20)]))
        for visitor in list(visitors):
            client, entry, left = visitor
            client.send(left.pop(), entry)
            if not left:
                client.close()
                visitors.remove(visitor)

    seconds = request.config.getoption("--soak-seconds") if length == "long" else 3
    resident = []
    for _ in range(4):
        players.play(seconds / 4, come_and_go, rate_hz=20)
        resident.append(running.resident_bytes())
    for client, _, _ in visitors:
        client.close()
    print(f"{running.metric('snaprelay_sessions_opened_total'):.0f} sessions; resident KiB after "
          f"each quarter: {[size // 1024 for size in resident]}")
    wait_until(lambda: running.sessions() == 0 and running.descriptors() <= empty_descriptors,
               "every session and its descriptor to go")
    # The short run ends while the buffer pools are still filling.
    if length == "long" and not sanitized():
        assert resident[3] < 1.1 * resident[0]
