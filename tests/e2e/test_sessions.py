"""When sessions end, and how the game server tells them apart."""

import ipaddress
import time

import pytest

from harness import host_port, route, wait_until
from harness.traffic import join, settle, ticks


def test_an_idle_session_ends_and_the_client_can_return(path, echo, peer):
    server, client = echo(), peer()
    entry, near = path(server.address, idle_timeout="1s")
    empty = near.descriptors()
    settle(client, entry)
    since = time.monotonic()
    wait_until(lambda: near.sessions() == 0 and near.descriptors() <= empty)
    assert time.monotonic() - since > 0.5
    client.insist(b"back", entry)


def test_the_log_says_who_came_as_whom_and_why_they_left(relay, echo, peer):
    server, client = echo(), peer()
    running = relay(route("forward", server.address, idle_timeout="1s"))
    settle(client, running.address)
    (source,) = server.sources()
    running.wait_for_log(f"{host_port(client.address)}.*{host_port(source)}")
    running.wait_for_log(f"{host_port(client.address)}.*idle")
    assert running.log().count(host_port(client.address)) == 2


@pytest.mark.parametrize("direction", ["to_server", "to_client"])
def test_one_way_traffic_keeps_a_session_alive(path, peer, direction):
    server, client = peer(), peer()
    entry, near = path(server.address, idle_timeout="1s")
    player = join(client, entry, server)
    for _ in ticks(25, rate_hz=10):
        if direction == "to_server":
            client.send(b"input", entry)
            assert server.receive() == (b"input", player)
        else:
            server.send(b"state", player)
            assert client.receive()[0] == b"state"
    assert near.metric("snaprelay_sessions_opened_total") == 1


def test_a_query_expires_after_five_seconds_while_a_silent_player_stays(path, echo, peer):
    server, player = echo(), peer()
    entry, near = path(server.address)
    settle(player, entry)
    since = time.monotonic()
    assert peer().ask(b"getstatus", entry) == b"getstatus"
    wait_until(lambda: near.sessions() == 1)
    assert 4.9 < time.monotonic() - since < 15
    assert player.ask(b"map loaded", entry) == b"map loaded"
    assert server.sources(b"map loaded") == server.sources(b"input 0")


def test_a_query_is_evicted_before_any_player(path, echo, peer):
    server, players = echo(), [peer(), peer()]
    entry, near = path(server.address, max_sessions=3)
    for player in players:
        settle(player, entry)
    for _ in range(5):
        peer().insist(b"getstatus", entry)
    assert near.sessions() == 3
    assert near.metric("snaprelay_sessions_closed_total", reason="evicted") >= 4
    for player in players:
        assert player.ask(b"still here", entry) == b"still here"
    assert server.sources(b"still here") == server.sources(b"input 0")


def test_upstream_source_gives_each_client_address_a_stable_one(relay, peer):
    server, pool = peer(), ipaddress.ip_network("127.16.0.0/12")
    running = relay(route("forward", server.address, upstream_source=str(pool)), workers=2)

    def sources(hosts):
        return {host: join(peer(host), running.address, server)[0] for host in hosts}

    hosts = [f"127.1.{n % 3}.{n}" for n in range(1, 41)]
    first = sources(hosts)
    assert len(set(first.values())) == len(hosts)
    assert all(ipaddress.ip_address(source) in pool for source in first.values())
    assert sources(hosts) == first, "from another port"
    running.stop()
    running.start()
    assert sources(reversed(hosts)) == first, "after a restart"


def test_upstream_source_keeps_clients_apart_in_a_small_pool(relay, peer):
    server = peer()
    running = relay(route("forward", server.address, upstream_source="127.16.0.0/28"), workers=2)
    sources = {join(peer(f"127.1.0.{n}"), running.address, server)[0] for n in range(1, 13)}
    assert len(sources) == 12


def test_upstream_source_on_an_encode_route(relay, peer):
    server = peer()
    encoder = relay(route("encode", server.address, upstream_source="127.16.0.0/12"))
    decoder = relay(route("decode", encoder.address, upstream_source="127.32.0.0/12"))
    sources = [join(peer(host), decoder.address, server)[0]
               for host in ("127.1.0.1", "127.1.0.2", "127.1.0.1")]
    assert sources[0] == sources[2] != sources[1]
    assert ipaddress.ip_address(sources[0]) in ipaddress.ip_network("127.16.0.0/12")
