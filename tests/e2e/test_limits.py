"""Each limit refuses what is over it, counts that, and spares everyone else."""

import subprocess
import time
from pathlib import Path

import pytest

from harness import free_address, free_port, need_ipv6, need_program, route, sanitized, wait_until
from harness.traffic import Ledger, Players, join, noise, settle, snapshot, ticks


def expect_refusal(client, entry, near, server, reason):
    before = near.drops().get(reason, 0)
    client.send(b"refused", entry)
    wait_until(lambda: near.drops().get(reason, 0) > before, f"a drop for {reason}")
    assert not server.sources(b"refused")


@pytest.mark.parametrize("listen", ["0.0.0.0", "::"])
def test_allow_and_deny(relay, echo, peer, listen):
    need_ipv6()
    server, port = echo(), free_port()
    running = relay(route("forward", server.address, listen=(listen, port),
                          allow=["127.1.0.0/16", "127.2.0.1"], deny=["127.1.66.0/24"]))
    for host in "127.1.0.1", "127.1.255.254", "127.2.0.1":
        assert peer(host).ask(b"ping", ("127.0.0.1", port)) == b"ping"
    for host in "127.1.66.1", "127.2.0.2", "127.0.0.1":
        expect_refusal(peer(host), ("127.0.0.1", port), running, server, "denied")
    if listen == "::":
        expect_refusal(peer("::1"), ("::1", port), running, server, "denied")


def test_a_denied_address_gets_no_handshake(path, echo, peer):
    server = echo()
    entry, near = path(server.address, deny="127.0.0.1")
    expect_refusal(peer(), entry, near, server, "denied")
    assert near.metric("snaprelay_datagrams_sent_total") == 0


@pytest.mark.parametrize("setting, reason", [("max_sessions", "session_limit"),
                                             ("max_sessions_per_address", "source_session_limit")])
def test_a_session_limit_refuses_newcomers_only(path, echo, peer, setting, reason):
    server = echo()
    entry, near = path(server.address, **{setting: 3})
    players = Players([peer() for _ in range(3)], entry)
    expect_refusal(peer(), entry, near, server, reason)
    players.play(0.1)
    assert near.sessions() == 3


def test_session_limits_hold_across_workers(relay, echo, peer):
    server = echo()
    running = relay(route("forward", server.address, max_sessions=7, max_sessions_per_address=5),
                    workers=4)
    for host, room, reason in ("127.1.0.1", 5, "source_session_limit"), \
                              ("127.1.0.2", 2, "session_limit"):
        Players([peer(host) for _ in range(room)], running.address)
        for _ in range(8):
            expect_refusal(peer(host), running.address, running, server, reason)


def test_an_ipv6_network_counts_as_one_address(namespace, relay, echo, peer):
    need_ipv6()
    for host in "fd00:1::1", "fd00:1::2", "fd00:2::1":
        subprocess.run([need_program("ip"), "address", "add", host, "dev", "lo", "nodad"],
                       check=True)
    server = echo()
    running = relay(route("forward", server.address, listen=("::1", 7000),
                          max_sessions_per_address=1))
    Players([peer("fd00:1::1"), peer("fd00:2::1")], running.address)
    expect_refusal(peer("fd00:1::2"), running.address, running, server, "source_session_limit")


def test_new_sessions_per_second(relay, echo, peer):
    running = relay(route("forward", echo().address, max_new_sessions_per_second=10), workers=2)
    start = time.monotonic()
    for _ in range(100):
        peer().send(b"hello", running.address)
    wait_until(lambda: running.sessions() + running.drops().get("session_rate", 0) == 100)
    assert 10 <= running.sessions() <= 11 + 10 * (time.monotonic() - start)
    peer().insist(b"later", running.address)


def test_packets_per_second_hold_back_one_client_alone(path, echo, peer):
    server, greedy = echo(), peer()
    entry, near = path(server.address, max_packets_per_second=300)
    players, start = Players([peer()], entry), time.monotonic()
    settle(greedy, entry)
    players.play(1, lambda _: [greedy.send(b"more", entry) for _ in range(30)])
    passed = sum(payload == b"more" for payload, _ in server.received)
    assert 200 < passed <= 300 * (1 + time.monotonic() - start)
    assert near.drops()["packet_rate"] > 0


def test_the_delay_queue_is_bounded(relay, peer):
    server, client = peer(), peer()
    running = relay(route("forward", server.address, delay_queue="64KiB",
                          impair={"to_client": {"delay": "1s"}}))
    player = join(client, running.address, server)
    for number in range(100):
        server.send(noise(1000, number), player)
    client.receive()
    arrived = 1 + len(client.drain(quiet=0.3))
    assert 50 < arrived <= 65
    assert running.drops() == {"delay_queue_full": 100 - arrived}


def test_small_packets_cannot_buy_unbounded_decoding(coded, peer):
    server, client = peer(), peer()
    encoder, decoder = coded(server.address, max_decode_bytes_per_second="128KiB")
    join(client, decoder.address, server)
    up, start = Ledger(server), time.monotonic()
    for _ in ticks(30):
        up.send(client, bytes(60000), decoder.address)
        up.collect()
    up.collect(quiet=0.2)
    assert 1 <= up.arrived <= 1 + 128 * 1024 * (1 + time.monotonic() - start) / 60000
    assert encoder.drops()["decode_limit"] > 0


def test_a_peer_that_acks_nothing_costs_bounded_memory(relay, tap, peer):
    server, client = peer(), peer()
    encoder = relay(route("encode", server.address, reference_limit="256KiB",
                          fragment_limit="128KiB"))
    network = tap(encoder.address)
    player = join(client, relay(route("decode", network.address)).address, server)
    network.loss, frames = 1, [snapshot(tick, 2000) for tick in range(20)]

    def resident_after(count):
        for tick in ticks(count, rate_hz=300):
            server.send(frames[tick % 20], player)
        return encoder.resident_bytes()

    warm = resident_after(100)
    assert resident_after(300) < warm + (1 << 20) or sanitized(), "of 9 MiB sent"


@pytest.mark.parametrize("mode", ["forward", "encode"])
def test_running_out_of_descriptors_refuses_newcomers_only(relay, echo, peer, mode):
    server = echo()
    near = relay(route(mode, server.address, max_sessions=1000), start=False)
    near.start(["prlimit", "--nofile=100:100"])
    entry = near.address if mode == "forward" else relay(route("decode", near.address)).address
    near.wait_for_log("(?i)warn.*descriptor")
    players = Players([peer() for _ in range(3)], entry)
    for _ in range(100):
        newcomer = peer()
        newcomer.send(b"me too", entry)
        wait_until(lambda: newcomer.poll(0.05) or "no_descriptors" in near.drops())
        if "no_descriptors" in near.drops():
            break
        settle(newcomer, entry)  # Or the next one would evict it.
    assert near.sessions() > 10 and near.drops()["no_descriptors"] > 0
    near.reload()
    assert near.metric("snaprelay_config_last_reload_successful") == 1
    players.play(0.1)


def test_running_out_of_ports_refuses_newcomers_only(namespace, relay, echo, peer):
    server = echo(port=7000)
    # These settings are the namespace's own. The second keeps ten ports enough for the scrapes.
    Path("/proc/sys/net/ipv4/ip_local_port_range").write_text("40000 40009")
    Path("/proc/sys/net/ipv4/tcp_max_tw_buckets").write_text("0")
    running = relay(route("forward", server.address))
    players = Players([peer(port=8000 + n) for n in range(10)], running.address)
    expect_refusal(peer(port=9000), running.address, running, server, "no_ports")
    players.play(0.1)


@pytest.mark.parametrize("listen, upstream", [
    ("127.0.0.1", "127.0.0.1"), ("0.0.0.0", "127.0.0.2"), ("::", "127.0.0.1"),
    ("0.0.0.0", "localhost")])
def test_a_route_that_loops_into_itself_is_refused(relay, cli, listen, upstream):
    port = free_port()
    looping = relay(route("forward", (upstream, port), listen=(listen, port)), start=False)
    result = cli("run", "-c", looping.config_path, timeout=20)
    assert result.returncode > 0 and "loop" in result.stderr


def test_routes_that_loop_into_each_other_are_refused(relay, cli):
    first, second = free_address(), free_address()
    looping = relay(route("encode", second, listen=first), route("decode", first, listen=second),
                    start=False)
    result = cli("run", "-c", looping.config_path, timeout=20)
    assert result.returncode > 0 and "loop" in result.stderr


def test_what_the_kernel_drops_is_counted(relay, peer):
    server, client = peer(), peer()
    running = relay(route("forward", server.address, socket_buffer="16KiB"))
    join(client, running.address, server)
    with running.paused():
        for _ in range(200):
            client.send(b"burst", running.address)
    server.receive()
    arrived = 1 + len(server.drain(quiet=0.3))
    join(client, running.address, server)
    assert 0 < arrived < 200
    wait_until(lambda: running.drops() == {"receive_queue_overflow": 200 - arrived})
