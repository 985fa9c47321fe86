"""Several upstreams, the PROXY protocol, and several relays behind a balancer."""

import re
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from harness import (LOOPBACK, ROOT, free_address, host_port, need_ipv6, need_program, route,
                     wait_until)
from harness.store import restart, start_supervised
from harness.traffic import Players, settle

SIGNATURE = b"\r\n\r\n\0\r\nQUIT\n"
NGINX_STREAM = Path("/usr/lib/nginx/modules/ngx_stream_module.so")


def proxy_header(source, destination):
    """Version 2, for a datagram."""
    family, code = (socket.AF_INET6, 0x22) if ":" in source[0] else (socket.AF_INET, 0x12)
    body = (socket.inet_pton(family, source[0]) + socket.inet_pton(family, destination[0])
            + struct.pack("!HH", source[1], destination[1]))
    return SIGNATURE + struct.pack("!BBH", 0x21, code, len(body)) + body


def named_servers(echo, count):
    return [echo(reply=lambda _, n=n: b"%d" % n) for n in range(count)]


def test_upstreams_share_clients_by_a_consistent_hash(relay, echo, peer):
    upstreams = [server.address for server in named_servers(echo, 3)]
    clients = [peer(f"127.1.0.{n}") for n in range(1, 91)]

    def choices(among):
        running = relay(route("forward", among))
        return [client.ask(b"who?", running.address) for client in clients]

    of_three = choices(upstreams)
    assert all(of_three.count(name) > 10 for name in (b"0", b"1", b"2"))
    assert choices(upstreams[::-1]) == of_three
    moved = {before for before, after in zip(of_three, choices(upstreams[:2])) if before != after}
    assert moved == {b"2"}


def test_an_upstream_that_refuses_is_avoided(path, echo, peer):
    down = free_address()
    entry, near = path([echo().address, down])
    for n in range(1, 25):
        peer(f"127.1.0.{n}").send(b"hello", entry)
    wait_until(lambda: near.metric("snaprelay_upstream_up", upstream=host_port(down)) == 0)
    for n in range(1, 25):
        assert peer(f"127.2.0.{n}").ask(b"hello", entry) == b"hello"


def test_names_are_looked_up_again(namespace, relay, echo, peer, tmp_path):
    hosts = tmp_path / "hosts"
    hosts.write_text("127.0.0.11 game.test\n")
    for n in 11, 12:
        echo(f"127.0.0.{n}", 7000, reply=lambda _, n=n: b"%d" % n)
    running = relay(route("forward", "game.test:7000", resolve_interval="100ms"), start=False)
    running.start(["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"',
                   hosts])
    early = peer()
    assert early.ask(b"who?", running.address) == b"11"
    hosts.write_text("127.0.0.12 game.test\n")
    wait_until(lambda: peer().ask(b"who?", running.address) == b"12", interval=0.1)
    assert early.ask(b"who?", running.address) == b"11"


@pytest.mark.parametrize("host", [LOOPBACK, "::1"])
def test_the_server_learns_the_players_address(relay, peer, host):
    need_ipv6()
    server, client = peer(), peer(host)
    running = relay(route("forward", server.address, free_address(host), send_proxy_protocol=True))
    for payload in b"first", b"", b"third":
        client.send(payload, running.address)
        received, source = server.receive()
        assert received == proxy_header(client.address, running.address) + payload
    server.send(b"reply", source)
    assert client.receive()[0] == b"reply"


def test_players_behind_one_port_of_a_balancer_are_told_apart(relay, peer):
    server, balancer = peer(), peer("127.5.0.1")
    running = relay(route("forward", server.address, accept_proxy_protocol="127.5.0.0/24",
                          send_proxy_protocol=True, deny="127.66.0.0/16"))
    first, second, banned = (proxy_header((host, 5000), ("127.9.9.9", 7777))
                             for host in ("127.1.0.1", "127.1.0.2", "127.66.0.1"))
    sources = []
    for header in first, second, first:
        balancer.send(banned + b"input", running.address)
        balancer.send(header + b"input", running.address)
        received, source = server.receive()
        assert received == header + b"input"
        sources.append(source)
    assert sources[0] == sources[2] != sources[1]
    assert running.drops() == {"denied": 3}
    server.send(b"reply", sources[0])
    assert balancer.receive()[0] == b"reply"


def test_bad_proxy_headers_are_counted_and_go_no_further(relay, peer):
    server, balancer = peer(), peer("127.5.0.1")
    running = relay(route("forward", server.address, accept_proxy_protocol="127.5.0.0/24"))
    header = proxy_header(("127.1.0.1", 5000), running.address)
    peer().send(header + b"from an unlisted sender", running.address)
    for bad in header[:-1], header[:14], header[:12] + b"\x31" + header[13:]:
        balancer.send(bad, running.address)
    balancer.send(header + b"good", running.address)
    assert server.receive()[0] == b"good"
    assert running.drops() == {"bad_proxy_header": 4}


@pytest.mark.parametrize("workers, headers", [(1, True), (3, True), (3, "first")])
def test_a_coded_link_crosses_a_balancer_that_speaks_proxy(relay, echo, peer, workers, headers):
    server = echo(reply=lambda payload: payload[28:])
    encoder = relay(route("encode", server.address, accept_proxy_protocol="127.5.0.1/32",
                          send_proxy_protocol=True), workers=workers)
    balancer = relay(route("forward", encoder.address, send_proxy_protocol=headers,
                           upstream_source="127.5.0.1/32"))
    decoder = relay(route("decode", balancer.address, upstream_source="127.7.0.1/32"))
    Players([peer() for _ in range(6)], decoder.address).play(0.2)
    assert {payload[16:20] for payload, _ in server.received} == {socket.inet_aton("127.7.0.1")}
    assert len(server.sources()) == 6


def test_a_header_in_a_flows_first_datagram_holds_for_the_flow(relay, peer):
    server, balancer = peer(), peer("127.5.0.1")
    running = start_supervised(relay(
        route("forward", server.address, accept_proxy_protocol="127.5.0.1", idle_timeout="300ms",
              send_proxy_protocol=True), start=False))
    first, second = (proxy_header((host, 5000), ("127.9.9.9", 7777))
                     for host in ("127.1.0.1", "127.1.0.2"))

    def arrives_as(datagram):
        balancer.send(datagram, running.address)
        return server.receive()[0]

    assert arrives_as(first + b"hello") == first + b"hello"
    wait_until(lambda: running.sessions() == 0)
    running.routes[0]["idle_timeout"] = "1min"
    running.reload()
    assert arrives_as(b"a new session") == first + b"a new session"
    restart(running)
    assert arrives_as(b"restarted") == first + b"restarted"
    assert arrives_as(second + b"port reused") == second + b"port reused"
    assert arrives_as(b"more") == second + b"more"
    peer("127.5.0.1").send(b"never named", running.address)
    wait_until(lambda: running.drops() == {"bad_proxy_header": 1})


def test_a_header_can_be_sent_once(relay, peer):
    server, client = peer(), peer()
    running = start_supervised(relay(route("forward", server.address, send_proxy_protocol="first"),
                                     start=False))
    for payload in b"one", b"two":
        client.send(payload, running.address)
    assert server.receive()[0] == proxy_header(client.address, running.address) + b"one"
    assert server.receive()[0] == b"two"
    restart(running)
    client.send(b"three", running.address)
    assert server.receive()[0] == b"three"


def start_nginx(cleanup, folder, listen, backends):
    """With the stream block that docs/fleets.md shows."""
    nginx = need_program("nginx", "nginx-light libnginx-mod-stream")
    if not NGINX_STREAM.exists():
        pytest.skip("nginx has no stream module: apt install libnginx-mod-stream")
    stream = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/fleets.md").read_text(), re.DOTALL)[1]
    for shown, real in zip(["0.0.0.0:7777", "10.0.0.11:7777", "10.0.0.12:7777"],
                           [listen, *backends]):
        assert shown in stream
        stream = stream.replace(shown, host_port(real))
    (folder / "nginx.conf").write_text(
        f"load_module {NGINX_STREAM};\ndaemon off;\npid nginx.pid;\nevents {{}}\n{stream}")
    process = cleanup.enter_context(
        subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]))
    cleanup.callback(process.terminate)
    wait_until((folder / "nginx.pid").exists, "nginx")


def test_links_recover_on_the_other_relay_behind_nginx(relay, echo, peer, keys, cleanup, tmp_path):
    server, front = echo(), free_address()
    doomed, survivor = (relay(route("encode", server.address, **keys[0]), workers=2)
                        for _ in range(2))
    start_nginx(cleanup, tmp_path, front, [doomed.address, survivor.address])
    decoder = relay(route("decode", front, upstream_source="127.32.0.0/12", **keys[1]))
    clients = []
    while doomed.sessions() < 3 or survivor.sessions() < 3:
        assert len(clients) < 100, "nginx does not share the clients out"
        clients.append(peer(f"127.1.0.{len(clients) + 1}"))
        settle(clients[-1], decoder.address)

    doomed.kill()
    for client in clients:
        client.insist(b"after", decoder.address)
    assert survivor.sessions() == len(clients)
    for client in clients:
        client.drain(quiet=0.02)
    Players(clients, decoder.address).play(0.2)
