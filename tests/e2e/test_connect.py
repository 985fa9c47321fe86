"""snaprelay-connect, as a player and a launcher use it."""

import os
import pty
import re
import select
import signal
import socket
import subprocess
import sys
import time

import pytest

from harness import LOOPBACK, free_address, host_port, need_ipv6, route, sanitized, wait_until
from harness.connect import CONNECT, Connect
from harness.traffic import Players, noise, settle, snapshot, ticks
from test_tokens import SECRET, mint

GAME = """
import socket, sys
address, host, port = sys.argv[1:]
assert address == f"+connect={host}:{port}"
game = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
game.connect((host, int(port)))
game.send(b"join")
assert game.recv(99) == b"join"
game.send(b"leave")
sys.exit(42)
"""


@pytest.fixture
def connect(binary, cleanup):
    return lambda *arguments, **options: cleanup.enter_context(Connect(*arguments, **options))


def run(*arguments):
    return subprocess.run([CONNECT, *map(str, arguments)], capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, timeout=20)


def key_flags(keys):
    return ["--key", keys[1]["server_key"]] if keys[1] else []


def test_datagrams_of_every_size_arrive_exact(connect, relay, echo, peer, keys):
    encoder = relay(route("encode", echo().address, **keys[0]))
    running, client = connect(encoder.address, *key_flags(keys)), peer()
    assert running.address[0] == LOOPBACK
    for size in 0, 1, 1199, 1472, 9000, 65507:
        assert client.ask(noise(size, size), running.address) == noise(size, size)
    running.process.terminate()
    assert running.wait() == 0
    assert ("not encrypted" in running.output()) == (not keys[1])
    wait_until(lambda: encoder.metric("snaprelay_sessions_closed_total", reason="goodbye") == 1)


def test_it_starts_the_game_and_exits_with_its_status(connect, relay, peer):
    server = peer()
    encoder = relay(route("encode", server.address))
    running = connect(encoder.address, "--", sys.executable, "-c", GAME, "+connect={address}",
                      "{host}", "{port}")
    server.send(*server.receive())
    assert server.receive()[0] == b"leave", "the game's last datagram is not lost"
    assert running.wait() == 42


def test_a_request_to_stop_reaches_the_game(connect):
    running = connect(free_address(), "--", "sh", "-c", "echo started; exec sleep 60")
    running.wait_for("started")
    running.process.terminate()
    assert running.wait() == 128 + signal.SIGTERM


def test_the_game_gets_its_words_as_they_are_and_none_of_our_sockets(binary):
    words = ["a b", "$(id)", "--key", "--", "", "{other}"]
    done = run(host_port(free_address()), "--", "sh", "-c",
               'printf "%s|" "$@"; ls -l /proc/self/fd | grep -c socket:', "sh", *words)
    assert done.stdout == "|".join([*words, "0\n"])


def test_each_socket_of_the_game_is_a_client_of_its_own(connect, relay, echo, peer):
    server = echo()
    running = connect(relay(route("encode", server.address)).address)
    player = Players([peer()], running.address)
    for number in range(80):  # More than it keeps open, as from a server browser.
        assert peer().ask(b"query %d" % number, running.address) == b"query %d" % number
    player.play(0.1)
    assert 70 < len(server.sources()) <= 81  # The kernel may give a port out twice.


def test_a_terminal_shows_one_live_line(connect, relay, echo, peer, cleanup):
    delay = {"to_client": {"delay": "40ms"}}
    encoder = relay(route("encode", echo(reply=lambda _: snapshot(0)).address, impair=delay))
    terminal, inside = pty.openpty()
    cleanup.callback(os.close, terminal)
    cleanup.callback(os.close, inside)
    running, client, shown = connect(encoder.address, stderr=inside), peer(), b""

    def has_shown_three():
        nonlocal shown
        client.ask(b"input", running.address)
        shown += os.read(terminal, 999) if select.select([terminal], [], [], 0)[0] else b""
        return shown.count(b"\rRTT") >= 3

    wait_until(has_shown_three, "the live line", interval=0)
    assert b"\n" not in shown[shown.index(b"\rRTT"):]
    rtt_ms, saving = re.findall(rb"RTT (\d+) ms, loss 0.0%, saving (\d+)%", shown)[-1]
    assert int(rtt_ms) >= 39 and int(saving) > 80


def test_refusals_and_silence_are_explained(connect, relay, echo, keygen):
    (secret, public), (_, other) = keygen(), keygen("other")
    running = relay(route("encode", echo().address, name="sealed", **secret),
                    route("encode", echo().address, name="open"))
    sealed, late = running.address_of("sealed"), free_address()
    cases = {"only takes encrypted": connect(sealed),
             "wrong key": connect(sealed, "--key", other["server_key"]),
             "has no key": connect(running.address_of("open"), "--key", other["server_key"]),
             "Connected": connect(sealed, "--key", other["server_key"],
                                  f"--key=\ufeff{public['server_key'].upper()}\r\n"),
             "does not answer": connect(late, "--quiet")}
    for words, each in cases.items():
        each.wait_for(words)
    assert "Connecting" not in cases["does not answer"].output()


def test_a_token_leads_to_its_server(connect, relay, echo, peer, keygen, tmp_path):
    (secret, public), server = keygen(), echo()
    (tmp_path / "secret").write_text(SECRET)
    tokens = {"key_file": tmp_path / "secret", "upstreams": ["127.0.0.0/8"]}
    door = relay(route("encode", None, tokens=tokens, **secret)).address
    key, token = ["--key", public["server_key"]], mint(server.address)
    for running in (connect(door, *key, "--token", token),
                    connect(door, *key, env={**os.environ, "SNAPRELAY_TOKEN": token})):
        assert peer().ask(b"join", running.address) == b"join"
        assert token not in running.output()
    connect(door, *key).wait_for("it needs a token")
    connect(door, *key, "--token", "a.b.c").wait_for("not valid")
    connect(door, *key, "--token", mint(server.address, seconds=-99)).wait_for("has expired")


def test_it_outlasts_a_server_that_comes_late_and_one_that_forgets(connect, relay, echo, peer):
    encoder = relay(route("encode", echo().address), start=False)
    running, client = connect(encoder.address), peer()

    def gets_through():
        client.send(b"input", running.address)
        return client.drain(0.1)

    assert not gets_through()
    for _ in range(2):
        encoder.start()
        wait_until(gets_through)
        encoder.kill()
        client.drain(0.1)


@pytest.mark.full
def test_it_survives_a_sleep_that_outlasts_its_session(connect, relay, echo, peer):
    encoder = relay(route("encode", echo().address, idle_timeout="2s"))
    running, client = connect(encoder.address), peer()
    settle(client, running.address)
    running.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: encoder.sessions() == 0)
    running.process.send_signal(signal.SIGCONT)
    wait_until(lambda: client.send(b"awake", running.address) or client.drain(0.1))


def test_it_survives_a_change_of_its_own_address(namespace, connect, relay, echo, peer):
    def ip(words):
        subprocess.run(["ip", *words.split()], check=True)

    def move_to(host):
        ip(f"address add {host}/32 dev lo")
        ip(f"route replace local 192.0.2.1 dev lo src {host} table local")

    ip("address add 192.0.2.1/32 dev lo")
    move_to("192.0.2.10")
    server = echo()
    encoder = relay(route("encode", server.address, listen=("192.0.2.1", 7777)))
    running, client = connect(encoder.address), peer()
    settle(client, running.address)
    move_to("192.0.2.11")
    ip("address del 192.0.2.10/32 dev lo")
    wait_until(lambda: client.send(b"moved", running.address) or client.drain(0.1))
    assert encoder.metric("snaprelay_address_changes_total") == len(server.sources()) == 1


@pytest.mark.parametrize("host, found", [(LOOPBACK, 1272), ("::1", 1252)])
def test_its_probes_are_not_fragmented(namespace, connect, relay, peer, host, found):
    need_ipv6()
    subprocess.run(["ip", "link", "set", "lo", "mtu", "1300"], check=True)
    encoder = relay(route("encode", peer().address, listen=free_address(host)))
    # A packet that came in fragments would be larger than the interface carries.
    sniffer = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_RAW,
                            socket.IPPROTO_UDP)
    running, client, sizes = connect(encoder.address), peer(), set()
    with sniffer:
        sniffer.setblocking(False)
        for tick in ticks(150):
            client.send(noise(1400, tick), running.address)
            while select.select([sniffer], [], [], 0)[0]:
                udp = sniffer.recv(65536)[0 if ":" in host else 20:]
                if int.from_bytes(udp[2:4], "big") == encoder.address[1]:
                    sizes.add(len(udp) - 8)
    assert 1200 < max(sizes) <= found


@pytest.mark.full
def test_repair_comes_from_the_route(connect, relay, peer):
    server, client = peer(), peer()
    lossy = {"seed": 1, "to_client": {"loss": "20%"}}
    encoder = relay(route("encode", server.address, repair="auto", impair=lossy))
    client.send(b"join", connect(encoder.address).address)
    player, arrived = server.receive()[1], set()
    for tick in ticks(150, rate_hz=120):
        server.send(snapshot(tick, 10), player)
        arrived.update(client.drain())
    arrived.update(client.drain(0.5))
    assert encoder.drops()["impairment"] > 20
    assert sum(snapshot(tick, 10) in arrived for tick in range(50, 150)) >= 93


def test_dejitter_restores_the_order(connect, relay, peer):
    server, client = peer(), peer()
    uneven = {"seed": 1, "to_client": {"delay": "30ms", "jitter": "25ms"}}
    running = connect(relay(route("encode", server.address, impair=uneven)).address,
                      "--dejitter", "300ms")
    client.send(b"join", running.address)
    player = server.receive()[1]
    frames = [b"frame %d" % number for number in range(40)]
    sent_at = time.monotonic()
    for frame in frames:
        server.send(frame, player)
    first = client.receive()[0]
    assert time.monotonic() - sent_at > 0.15
    assert [first] + [client.receive()[0] for _ in frames[1:]] == frames


def test_it_listens_where_it_is_told(connect, relay, echo, peer):
    need_ipv6()
    encoder = relay(route("encode", echo().address, listen=free_address("::1")))
    port = free_address()[1]
    for written, host in (port, LOOPBACK), ("[::1]:0", "::1"):
        running = connect(encoder.address, "--listen", written)
        assert running.address[0] == host
        assert peer(host).ask(b"ping", running.address) == b"ping"
    taken = run(host_port(encoder.address), "--listen", port)
    assert taken.returncode == 1 and f"cannot listen on 127.0.0.1:{port}" in taken.stderr


@pytest.mark.parametrize("arguments, status, words", [
    ([], 2, "usage: "),
    (["localhost"], 2, "needs a port"),
    ([":7777"], 2, "needs the server's name"),
    (["udp://localhost:1"], 2, "is a URL"),
    (["\x1b[2J:1"], 2, '"?[2J:1"'),
    (["localhost:1", "game.exe"], 2, "go after --"),
    (["localhost:1", "--kye", "x"], 2, 'unknown option "--kye"'),
    (["localhost:1", "--key"], 2, "--key needs a value"),
    (["localhost:1", "--mtu", "9"], 2, '--mtu: "9" is not auto'),
    (["localhost:1", "--dejitter", "30"], 2, '--dejitter: "30"'),
    (["localhost:1", "--listen", "99999"], 2, "--listen: "),
    (["localhost:1", "--"], 2, "name the game"),
    (["localhost:1", "--key", "abc"], 1, "64 hexadecimal digits"),
    (["localhost:1", "--key", ""], 1, "64 hexadecimal digits"),
    (["localhost:1", "--token", "abc"], 1, "needs --key"),
    (["127.0.0.1:11999", "--listen", "11999"], 1, "cannot listen"),
    (["localhost:1", "--", "/no/such/game"], 127, 'cannot start "/no/such/game"'),
    (["localhost:1", "--", "/dev/null"], 126, "Permission denied")])
def test_bad_input_is_named(binary, arguments, status, words):
    done = run(*arguments)
    assert done.returncode == status and words in done.stderr


def test_it_is_one_small_file(binary):
    if sanitized():
        pytest.skip("needs a build without sanitizers")
    assert CONNECT.stat().st_size < 3_000_000
    needed = subprocess.run(["readelf", "-d", CONNECT], capture_output=True, text=True).stdout
    assert {"c"} <= set(re.findall(r"NEEDED.*\[lib([\w+]+)\.so", needed)) <= {"c", "m"}
