"""Impairment as it reaches real sockets. tests/impair checks the distributions."""

import time

import pytest

from harness import route, wait_until


@pytest.fixture
def impaired(relay, peer):
    """impaired(loss="5%") gives (relay, server) for a forward route."""
    def make(**impair):
        server = peer()
        return relay(route("forward", server.address, impair=impair)), server
    return make


def survivors(running, server, client, count=100):
    """Sends numbered datagrams, and returns those that arrive once the rest are counted lost."""
    dropped = sum(running.drops().values())
    for number in range(count):
        client.send(b"%100d" % number, running.address)
    arrived = []

    def accounted_for():
        arrived.extend(map(int, server.drain()))
        return len(arrived) + sum(running.drops().values()) - dropped == count
    wait_until(accounted_for, "every datagram to arrive or be counted")
    return arrived


def test_a_seed_gives_every_session_and_every_run_the_same_losses(impaired, peer):
    first = impaired(loss="30%", seed=7)
    arrived = survivors(*first, peer())
    assert 50 < len(arrived) < 90
    assert survivors(*first, peer()) == arrived
    assert survivors(*impaired(loss="30%", seed=7), peer()) == arrived
    unseeded = impaired(loss="30%")
    assert survivors(*unseeded, peer()) != survivors(*unseeded, peer())


def test_only_the_listed_clients_are_impaired(impaired, peer):
    way = impaired(loss="100%", clients=["127.0.1.0/24"])
    assert survivors(*way, peer("127.0.1.9")) == []
    assert survivors(*way, peer("127.0.2.9")) == list(range(100))


@pytest.mark.parametrize("reorder", [True, False])
def test_jitter_reorders_only_if_allowed(impaired, peer, reorder):
    arrived = survivors(*impaired(delay="50ms", jitter="50ms", reorder=reorder), peer())
    assert sorted(arrived) == list(range(100))
    assert (arrived != sorted(arrived)) == reorder


def test_a_duplicate_is_whole_even_if_the_original_is_corrupted(impaired, peer):
    running, server = impaired(duplicate="100%", corrupt="100%")
    peer().send(bytes(50), running.address)
    copies = [server.receive()[0] for _ in range(2)]
    assert sorted(int.from_bytes(copy, "big").bit_count() for copy in copies) == [0, 1]


def test_a_rate_limit_paces_what_fits_its_queue_and_drops_the_rest(impaired, peer):
    way = impaired(rate="20480bit/s", queue="1280B")  # 50 ms for each of ten datagrams
    start = time.monotonic()
    arrived = survivors(*way, peer())
    assert arrived[:10] == list(range(10))
    assert len(arrived) * 0.05 <= time.monotonic() - start
    assert len(arrived) < 50


def test_a_sequence_moves_on_by_itself(impaired, peer):
    running, server = impaired(sequence=[{"for": "500ms", "loss": "100%"}])
    client = peer()
    start = time.monotonic()
    wait_until(lambda: client.send(b"knock", running.address) or server.poll(), "the next step")
    assert time.monotonic() - start >= 0.5


def test_a_first_handshake_is_impaired_too(coded, echo, peer):
    _, far = coded(echo().address, impair={"to_client": {"delay": "60ms"},
                                           "to_server": {"delay": "40ms"}})
    start = time.monotonic()
    assert peer().ask(b"ping", far.address) == b"ping"
    # The cookie, the welcome and the game's own datagram each take a round trip.
    assert time.monotonic() - start >= 0.3


def test_no_session_opens_through_total_loss(coded, echo, peer):
    near, far = coded(echo().address, impair={"to_server": {"loss": "100%"}})
    peer().send(b"ping", far.address)
    wait_until(lambda: near.drops().get("impairment", 0) >= 2)
    assert near.metric("snaprelay_sessions_opened_total") == 0
