"""A reload changes a route under its players, who lose nothing."""

import pytest

from harness import ROOT, host_port, route, wait_until
from harness.traffic import Players, settle


@pytest.mark.parametrize("workers", [1, 3])
def test_players_lose_nothing_through_many_reloads(relay, echo, peer, workers):
    server = echo()
    encode = route("encode", server.address)
    forward = route("forward", server.address)
    running = relay(forward, encode, route("decode", encode["listen"]), workers=workers)
    changes = [lambda: encode.update(schema=ROOT / "config/schemas/cubes.yaml"),
               lambda: running.routes.insert(0, route("forward", server.address, name="extra")),
               lambda: encode.update(schema=ROOT / "config/schemas/quake3.yaml", mtu=600),
               lambda: forward.update(max_sessions=1, idle_timeout="30s"),
               lambda: forward.update(impair={"to_client": {"delay": "30ms"}}),
               lambda: forward.pop("impair"),
               lambda: running.routes.pop(0),
               lambda: encode.pop("schema")]
    matches = [Players([peer() for _ in range(4)], running.address_of(name))
               for name in ("forward", "decode")]
    for change in changes:
        change()
        for players in matches:
            players.play(0.1, lambda tick: tick == 3 and running.reload())
    assert running.metric("snaprelay_config_reload_failures_total") == 0
    assert len(server.sources()) == 8


def test_a_new_upstream_gets_the_newcomers_and_the_match_goes_on(path, echo, peer):
    old, new, veteran = echo(), echo(), peer()
    entry, near = path(old.address)
    settle(veteran, entry)
    near.routes[0]["upstream"] = host_port(new.address)
    near.reload()
    assert peer().ask(b"newcomer", entry) == b"newcomer"
    assert veteran.ask(b"veteran", entry) == b"veteran"
    assert new.sources(b"newcomer") and old.sources(b"veteran") == old.sources(b"input 0")


def test_a_removed_route_frees_its_port_and_its_sessions(relay, echo, peer):
    server = echo()
    running = relay(route("forward", server.address))
    before = running.descriptors()
    running.routes.append(route("forward", server.address, name="event"))
    running.reload()
    address = running.address_of("event")
    settle(peer(), address)
    running.routes.pop()
    running.reload()
    wait_until(lambda: running.descriptors() <= before)
    assert peer(*address).address == address


def test_a_reload_that_cannot_bind_changes_nothing(relay, echo, peer):
    server = echo()
    running = relay(route("forward", server.address))
    players = Players([peer()], running.address)
    running.routes[0]["deny"] = "127.0.0.0/8"
    running.routes.append(route("forward", server.address, listen=peer().address, name="taken"))
    running.reload()
    assert running.metric("snaprelay_config_last_reload_successful") == 0
    players.play(0.1)


def test_a_ban_ends_that_players_session_alone(relay, echo, peer):
    server, banned = echo(), peer("127.66.0.1")
    running = relay(route("forward", server.address))
    players = Players([peer()], running.address)
    settle(banned, running.address)
    running.routes[0]["deny"] = "127.66.0.0/16"
    running.reload()
    players.play(0.1, lambda _: banned.send(b"let me in", running.address))
    assert running.sessions() == 1 and not server.sources(b"let me in")
