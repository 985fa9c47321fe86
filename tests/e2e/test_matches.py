"""Routes that come and go with their matches, and the commands that an operator runs them with."""

import json
import random
import resource
import subprocess

import pytest

from harness import BINARY, free_address, host_port, route, wait_until
from harness.store import restart, start_supervised
from harness.traffic import settle

# Below the ports that the harness hands out. Each test has them to itself on a host of its own.
FIRST, FIRST_SERVER = 10000, 11000


@pytest.fixture
def host():
    dice = random.SystemRandom()
    return f"127.77.{dice.randrange(256)}.{dice.randrange(1, 255)}"


def ranged(mode, host, first, last, **settings):
    return route(mode, f"{host}:{FIRST_SERVER + first}-{FIRST_SERVER + last}",
                 f"{host}:{FIRST + first}-{FIRST + last}", **settings)


def routes_of(running):
    return {each["name"]: each
            for each in json.loads(running.command("status", "--json"))["relays"][0]["routes"]}


def test_a_thousand_ports_are_one_route_and_survive_a_restart(relay, echo, peer, host, cleanup):
    # The relay starts with a login's usual limit on descriptors, and needs twice that.
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
    cleanup.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
    servers = {offset: echo(host, FIRST_SERVER + offset) for offset in (0, 1, 500, 999)}
    running = start_supervised(relay(ranged("forward", host, 0, 999), workers=2, start=False))
    clients = {offset: peer() for offset in servers}
    for _ in range(2):
        for offset, client in clients.items():
            assert client.ask(b"%d" % offset, (host, FIRST + offset)) == b"%d" % offset
        restart(running)
    for offset, server in servers.items():
        assert server.received == [(b"%d" % offset, *server.sources())] * 2

    names = [name for name, _, _ in running.samples()]
    assert names.count("snaprelay_sessions") == names.count("snaprelay_upstream_up") == 1
    assert running.sessions() == routes_of(running)["forward"]["sessions"] == 4
    assert f"{host}:10000-10999" in running.command("status")


def test_a_range_that_moves_keeps_the_sessions_of_the_ports_that_stay(relay, echo, peer, host):
    servers = [echo(host, FIRST_SERVER + offset) for offset in range(4)]
    encoder = relay(ranged("encode", host, 0, 2), workers=2)
    relay(route("decode", f"{host}:{FIRST}-{FIRST + 3}", f"{host}:9000-9003"))
    client = peer()
    for port in 9000, 9002:
        settle(client, (host, port))
    encoder.routes[0] = ranged("encode", host, 1, 3)
    encoder.reload()
    for port in 9002, 9003:
        settle(client, (host, port))
    assert [len(server.sources()) for server in servers] == [1, 0, 1, 1]
    assert encoder.metric("snaprelay_sessions_opened_total") == 3 and encoder.sessions() == 2


def test_a_range_serves_plain_clients_and_links_through_a_restart(relay, echo, peer, host):
    servers = [echo(host, FIRST_SERVER + offset) for offset in range(3)]
    encoder = start_supervised(relay(ranged("encode", host, 0, 2, plain_clients=True), workers=2,
                                     start=False))
    decoder = relay(route("decode", (host, FIRST + 1)))
    clients = {decoder.address: peer(), (host, FIRST + 2): peer()}
    for entry, client in clients.items():
        settle(client, entry)
    restart(encoder)
    for entry, client in clients.items():
        client.insist(b"restarted", entry)
    assert [len(server.sources()) for server in servers] == [0, 1, 1]


def test_a_range_shares_its_session_limit(relay, echo, peer, host):
    server = echo()
    running = relay(route("forward", server.address, f"{host}:{FIRST}-{FIRST + 9}", max_sessions=2))
    for offset in range(10):
        assert peer().ask(b"query", (host, FIRST + offset)) == b"query"
    assert running.sessions() == 2


def test_included_files_come_and_go(relay, echo, peer):
    running = relay(include="routes.d/*.yaml")
    assert "no routes" in running.command("status")
    folder = running.folder / "routes.d"
    folder.mkdir()
    entries, server, client = {"a": free_address(), "b": free_address()}, echo(), peer()
    for name, entry in entries.items():
        (folder / f"{name}.yaml").write_text(
            json.dumps({"routes": [route("forward", server.address, entry, name)]}))
        running.reload()
        settle(client, entry)
    (folder / "a.yaml").unlink()
    running.reload()
    settle(client, entries["b"])
    assert list(routes_of(running)) == ["b"] and len(server.sources()) == 2


def test_one_route_drains_while_the_others_go_on(relay, echo, peer):
    server, player = echo(), peer()
    running = relay(route("forward", server.address, name="old"),
                    route("forward", server.address, name="new"), workers=2)
    settle(player, running.address)
    assert "draining 1 session" in running.command("drain", "--route", "old")
    running.reload()
    peer().send(b"too late", running.address)
    wait_until(lambda: running.drops() == {"draining": 1})
    settle(player, running.address)
    settle(peer(), running.address_of("new"))
    assert running.metric("snaprelay_route_draining", route="old") == 1
    assert running.get("/readyz")[0] == 200 and "DRAINING" in running.command("status")

    running.command("drain", "--route", "old", "--timeout", "100ms", "--wait")
    assert (running.sessions(route="old"), running.sessions(route="new")) == (0, 1)
    running.command("drain", "--route", "old", "--cancel")
    settle(peer(), running.address)
    assert 'did you mean "old"' in running.command("drain", "--route", "odl", status=1)


@pytest.mark.parametrize("member", ["address", "source"])
@pytest.mark.parametrize("with_port", [True, False])
def test_a_kick_ends_one_player_and_keeps_them_out(relay, echo, peer, member, with_port):
    running = relay(route("forward", echo().address, upstream_source="127.16.0.0/12"), workers=2)
    cheat, bystander = peer("127.1.0.1"), peer("127.1.0.10")
    settle(cheat, running.address)
    who = running.players()[0][member]
    who = who if with_port else who.split(":")[0]
    settle(bystander, running.address)
    assert "ended 1 session," in running.command("kick", who, "--for", "1h")
    (cheat if with_port else peer("127.1.0.1")).send(b"back", running.address)
    wait_until(lambda: running.drops() == {"kicked": 1})
    assert [each["address"] for each in running.players()] == [host_port(bystander.address)]
    running.command("kick", who, "--for", "50ms")
    cheat.insist(b"served my time", running.address)


def test_a_kick_of_the_relays_own_address_ends_nobody(relay, echo, peer):
    running = relay(route("forward", echo().address))
    settle(peer("127.1.0.1"), running.address)
    assert "ended 0 sessions" in running.command("kick", "127.0.0.1")


def test_a_party_stays_together_when_balanced_by_address(relay, echo, peer):
    upstreams = [echo(reply=lambda _, n=n: b"%d" % n).address for n in range(6)]
    running = relay(route("forward", upstreams, balance_by="address"))
    parties = [{peer(f"127.1.0.{n}").ask(b"who?", running.address) for _ in range(4)}
               for n in range(1, 16)]
    assert {len(party) for party in parties} == {1} and len(set.union(*parties)) > 1


@pytest.mark.parametrize("unlisted", [
    True, pytest.param(False, marks=pytest.mark.full)], ids=["unlisted", "listed"])
def test_an_answered_session_never_moves_to_another_server(relay, echo, peer, unlisted):
    own, other, client = peer(), echo(), peer()
    running = relay(route("forward", own.address))
    client.send(b"hello", running.address)
    own.send(b"welcome", own.receive()[1])
    client.receive()
    running.routes[0]["upstream"] = [host_port(each.address) for each in [own, other][unlisted:]]
    running.reload()
    own.close()

    def refused_for_long():
        client.send(b"input", running.address)
        return running.drops().get("upstream_unreachable", 0) >= (3 if unlisted else 70)
    wait_until(refused_for_long, interval=0.1)
    assert not other.received
    assert routes_of(running)["forward"]["refusing"] == [host_port(own.address)]
    assert "refused" in running.command("top")


@pytest.fixture
def names(namespace, peer, tmp_path):
    """names(hosts) sets the hosts file. Other names go to a name server that never answers."""
    peer(port=53)
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.1\noptions timeout:2 attempts:1\n")

    def write(hosts):
        (tmp_path / "hosts").write_text(hosts)
    write("")
    write.prefix = ["unshare", "--mount", "sh", "-c",
                    'for f in hosts resolv.conf; do mount --bind "$0/$f" /etc/$f; done; exec "$@"',
                    tmp_path]
    return write


def test_a_name_that_does_not_resolve_troubles_only_its_route(names, relay, echo, peer):
    server = echo()
    running = relay(route("forward", server.address, name="sound"),
                    route("forward", f"game.test:{server.address[1]}", name="named",
                          resolve_interval="off"),
                    route("forward", server.address, "door.test:7000", name="waiting"),
                    start=False).start(names.prefix)
    settle(peer(), running.address)
    running.wait_for_log('route named: .*cannot resolve "game.test"')
    assert running.metric("snaprelay_upstream_up", route="named") == 0
    assert [each["unresolved"] for each in routes_of(running).values()] == [
        [], ["game.test"], ["door.test"]]
    check = subprocess.run([*names.prefix, BINARY, "check", running.config_path],
                           capture_output=True, text=True)
    assert check.returncode == 1 and "cannot resolve" in check.stderr
    assert "reloaded" in running.command("reload")

    names("127.0.0.1 game.test door.test\n")
    peer().insist(b"hello", running.address_of("named"))
    peer().insist(b"hello", ("127.0.0.1", 7000))

    names("")
    assert "reloaded" in running.command("reload")
    for entry in running.address_of("named"), ("127.0.0.1", 7000):
        assert peer().ask(b"the earlier address", entry) == b"the earlier address"
