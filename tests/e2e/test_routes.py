"""What a game sees of a route: its datagrams, unchanged, at the addresses that it expects."""

import socket

import pytest

from harness import LOOPBACK, free_address, free_port, host_port, need_ipv6, route, wait_until
from harness.traffic import Players, join, noise, snapshot, ticks

V6 = "::1"


@pytest.mark.parametrize("mode", ["forward", "coded"])
@pytest.mark.parametrize("listen, client_host, server_host", [
    (LOOPBACK, LOOPBACK, V6), (V6, V6, LOOPBACK), (V6, V6, V6),
    ("::", LOOPBACK, LOOPBACK), ("::", V6, LOOPBACK)])
def test_address_families(relay, echo, peer, mode, listen, client_host, server_host):
    need_ipv6()
    upstream, routes = echo(server_host).address, []
    for each in ["forward"] if mode == "forward" else ["encode", "decode"]:
        port = free_port()
        routes.append(route(each, upstream, listen=(listen, port)))
        upstream = client_host, port
    relay(*routes)
    assert peer(client_host).ask(b"ping", upstream) == b"ping"


def test_host_names(relay, echo, peer):
    host = socket.getaddrinfo("localhost", 0, type=socket.SOCK_DGRAM)[0][4][0]
    server, port = echo(host), free_port()
    relay(route("forward", ("localhost", server.address[1]), listen=("localhost", port)))
    assert peer(host).ask(b"ping", (host, port)) == b"ping"


@pytest.mark.parametrize("wildcard", ["0.0.0.0", "::"])
def test_a_wildcard_replies_from_the_address_that_the_client_used(relay, echo, peer, wildcard):
    need_ipv6()
    server, (forward, encode, decode) = echo(), (free_port() for _ in range(3))
    relay(route("forward", server.address, listen=(wildcard, forward)),
          route("encode", server.address, listen=(wildcard, encode)),
          route("decode", ("127.0.0.5", encode), listen=(wildcard, decode)))
    for port in forward, decode:
        client = peer()
        for host in "127.0.0.2", "127.9.8.7", "127.0.0.2":
            client.send(b"ping", (host, port))
            assert client.receive() == (b"ping", (host, port))


def test_datagrams_of_every_size(path, echo, peer):
    entry, _ = path(echo().address)
    client = peer()
    for size in 0, 1, 0, *range(1170, 1210), 1472, 1473, 2048, 2049, 9000, 65506, 65507, 0:
        for payload in noise(size, seed=size), bytes(size):
            assert client.ask(payload, entry) == payload


@pytest.mark.parametrize("payload", [b"", noise(65507)], ids=["empty", "largest"])
def test_any_datagram_may_open_a_session(path, echo, peer, payload):
    entry, _ = path(echo().address)
    assert peer().ask(payload, entry) == payload


def test_a_burst_is_not_reordered(path, peer):
    server, client = peer(), peer()
    entry, _ = path(server.address)
    player = join(client, entry, server)
    burst = [b"%d " % n + noise(3000 if n % 10 == 3 else n) for n in range(100)]
    for sender, target, receiver in (client, entry, server), (server, player, client):
        for payload in burst:
            sender.send(payload, target)
        assert [receiver.receive()[0] for _ in burst] == burst


def test_datagrams_sent_during_the_handshake_arrive_in_order(coded, peer):
    server, client = peer(), peer()
    _, decoder = coded(server.address)
    for number in range(5):
        client.send(b"%d" % number, decoder.address)
    assert [server.receive()[0] for _ in range(5)] == [b"0", b"1", b"2", b"3", b"4"]


def test_each_client_has_its_own_steady_source_port(path, echo, peer):
    server = echo()
    entry, near = path(server.address)
    Players([peer() for _ in range(8)], entry).play(0.2)
    assert len(server.sources()) == near.sessions() == 8


def test_only_the_upstream_can_reach_a_client(path, peer):
    server, client = peer(), peer()
    entry, _ = path(server.address)
    player = join(client, entry, server)
    peer().send(b"from a stranger", player)
    server.send(b"from the server", player)
    assert client.receive()[0] == b"from the server"


def test_routes_keep_their_traffic_and_their_figures_apart(relay, echo, peer):
    routes = [route("forward", echo(reply=lambda _, n=n: b"x" * n).address, name=f"game{n}")
              for n in range(1, 6)]
    running, client = relay(*routes), peer()
    for n in range(1, 6):
        assert client.ask(b"ping", running.address_of(f"game{n}")) == b"x" * n
    for n in range(1, 6):
        assert running.metric("snaprelay_payload_bytes_total", route=f"game{n}", mode="forward",
                              direction="to_client") == n


def test_the_first_datagram_reaches_a_server_that_has_returned(path, peer):
    address, client = free_address(), peer()
    server = peer(*address)
    entry, near = path(address)
    player = join(client, entry, server)
    for unanswered in 1, 2, 5:
        server.close()
        before = near.metric("snaprelay_payload_bytes_total", direction="to_server")
        for _ in ticks(unanswered):
            client.send(b"x", entry)
        wait_until(lambda: near.metric("snaprelay_payload_bytes_total", direction="to_server")
                   == before + unanswered)
        server = peer(*address)
        client.send(b"again", entry)
        assert server.receive() == (b"again", player)
        server.send(b"welcome", player)
        assert client.receive()[0] == b"welcome"


def test_an_upstream_that_is_down_harms_only_its_own_sessions(relay, echo, peer):
    running = relay(route("forward", echo().address), route("forward", free_address(), name="down"))
    stranded = peer()
    Players([peer()], running.address).play(
        0.5, lambda _: stranded.send(b"anyone?", running.address_of("down")))
    assert running.metric("snaprelay_dropped_total", route="down",
                          reason="upstream_unreachable") > 0


def test_a_client_that_vanishes_harms_nobody(path, peer):
    server, staying, leaving = peer(), peer(), peer()
    entry, _ = path(server.address)
    stays, left = join(staying, entry, server), join(leaving, entry, server)
    leaving.close()
    for tick in range(20):
        server.send(snapshot(tick), left)
        server.send(snapshot(tick), stays)
        assert staying.receive()[0] == snapshot(tick)


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("holder", ["a socket", "another relay"])
def test_a_port_in_use_gets_one_clear_line(relay, cli, peer, holder, workers):
    address = free_address()
    if holder == "a socket":
        peer(*address)
    else:
        relay(route("forward", free_address(), listen=address), workers=workers)
    second = relay(route("forward", free_address(), listen=address), workers=workers, start=False)
    result = cli("run", "-c", second.config_path, timeout=20)
    assert result.returncode > 0
    (line,) = (result.stdout + result.stderr).splitlines()
    assert host_port(address) in line and "in use" in line


@pytest.mark.parametrize("workers", [3, "auto"])
def test_several_workers(relay, echo, peer, workers):
    server = echo()
    encode = route("encode", server.address)
    running = relay(route("forward", server.address), encode, route("decode", encode["listen"]),
                    workers=workers)
    for name in "forward", "decode":
        Players([peer() for _ in range(12)], running.address_of(name)).play(0.2)
    assert len(server.sources()) == 24
    assert [running.sessions(route=name) for name in ("forward", "encode", "decode")] == [12] * 3
    assert running.drops().keys() <= {"duplicate"}
