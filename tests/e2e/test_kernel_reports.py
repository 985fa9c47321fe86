"""What only the kernel can tell the relay: dead hosts, a device's drops, routes and ports."""

import json
import subprocess
from pathlib import Path

import pytest

from harness import free_port, host_port, need_ipv6, need_program, route, wait_until

FAMILIES = {"ipv4": ("10.9.0.1", "10.9.0.2", 24), "ipv6": ("fd09::1", "fd09::2", 64)}


def run(command):
    program, *words = command.split()
    return subprocess.run([need_program(program, "iproute2"), *words], check=True,
                          capture_output=True, text=True).stdout


@pytest.fixture(params=FAMILIES)
def cable(request, namespace):
    """A device, v0, with nobody at its other end. Gives our address and one over there."""
    ours, theirs, bits = FAMILIES[request.param]
    if ":" in ours:
        need_ipv6()
    run("ip link add v0 type veth peer name v1")
    Path(f"/proc/sys/net/{request.param}/neigh/v0/retrans_time_ms").write_text("50")
    run(f"ip address add {ours}/{bits} dev v0 nodad")
    for device in "v0", "v1":
        run(f"ip link set {device} up")
    return ours, theirs


def test_a_host_that_is_switched_off_is_avoided(cable, relay, echo, peer):
    dead = cable[1], 7777
    near = relay(route("forward", [echo().address, dead]))
    for _ in range(20):
        peer().insist(b"anyone there?", near.address)
    wait_until(lambda: near.metric("snaprelay_upstream_up", upstream=host_port(dead)) == 0)
    assert near.drops()["upstream_unreachable"] > 0


def test_what_a_devices_queue_drops_is_not_counted_as_sent(cable, relay, peer):
    run(f"ip neighbour add {cable[1]} lladdr 02:00:00:00:00:02 dev v0")
    run("tc qdisc add dev v0 root tbf rate 8kbit burst 2k limit 4k")
    near, player = relay(route("forward", (cable[1], 7777))), peer()
    for sent in range(1, 31):
        player.send(bytes(1000), near.address)
        wait_until(lambda: near.metric("snaprelay_datagrams_sent_total")
                   + near.drops().get("send_queue_full", 0) == sent)
    dropped = json.loads(run("tc -j -s qdisc show dev v0"))[0]["drops"]
    # The device also drops the kernel's own packets.
    assert 20 <= near.drops()["send_queue_full"] <= dropped


def test_a_wildcard_listener_answers_from_an_address_of_a_local_route(namespace, relay, echo, peer):
    need_ipv6()
    run("ip -6 route add local 2001:db8:1::/64 dev lo")
    port = free_port()
    relay(route("forward", echo().address, listen=f":{port}"))
    player = peer("::1")
    player.send(b"ping", ("2001:db8:1::7", port))
    assert player.receive() == (b"ping", ("2001:db8:1::7", port))


def test_sessions_take_only_ports_that_the_kernel_would_give(namespace, relay, echo, peer):
    Path("/proc/sys/net/ipv4/ip_local_port_range").write_text("20000 20099")
    Path("/proc/sys/net/ipv4/ip_local_reserved_ports").write_text("20000-20049,20060")
    server = echo()
    near = relay(route("forward", server.address))
    for _ in range(15):
        peer().ask(b"ping", near.address)
    assert {port for _, port in server.sources()} <= set(range(20050, 20100)) - {20060}
