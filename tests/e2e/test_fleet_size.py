"""What an operator sees of a large fleet, and of names that someone else chose."""

import fcntl
import gzip
import http.client
import json
import os
import re
import select
import struct
import subprocess
import termios

import pytest

from harness import BINARY, free_address, host_port, route, wait_until
from harness.traffic import settle, snapshot


def test_top_fits_a_small_screen_with_a_thousand_routes(relay, echo, peer, cleanup):
    server, down = echo(), free_address()
    running = relay(*(route("forward", down if n == 900 else server.address,
                            f"127.78.{os.getpid() % 256}.1:{10000 + n}", f"match-{n}")
                      for n in range(1000)))
    for n in range(30):
        peer().ask(b"hello", running.address_of(f"match-{n}"))
    peer("127.0.0.10").send(b"hello", running.address_of("match-900"))
    wait_until(lambda: "refuses datagrams" in running.log())

    screen, terminal = os.openpty()
    for end in screen, terminal:
        cleanup.callback(os.close, end)
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    usual = termios.tcgetattr(terminal)
    top = subprocess.Popen([BINARY, "top", "--socket", running.admin_socket, "--interval", "1h"],
                           stdin=terminal, stdout=terminal)
    cleanup.callback(top.kill)
    picture = b""
    while not picture.endswith(b"\x1b[J"):
        assert select.select([screen], [], [], 20)[0]
        picture += os.read(screen, 65536)
    os.write(screen, b"q")
    assert top.wait(20) == 0 and termios.tcgetattr(terminal) == usual

    lines = re.sub(r"\x1b\[[HJK]", "", picture.decode()).splitlines()
    print(*lines, sep="\n")
    assert len(lines) < 24 and max(map(len, lines)) <= 80
    assert sum(host_port(server.address) in line for line in lines) >= 14
    assert f"match-900: REFUSING: {host_port(down)}" in lines[1]
    assert any(host_port(down) in line and "refused" in line for line in lines)


def test_warnings_about_the_machine_and_about_keys_come_once(relay, echo, peer, keygen):
    (secret, _), (_, wrong) = keygen(), keygen("other")
    server = echo()
    encoder = relay(*(route("encode", server.address, name=f"r{n}", socket_buffer="512MiB",
                            max_sessions=10**9, **secret) for n in range(3)), workers=2)
    decoder = relay(*(route("decode", encoder.address_of(f"r{n}"), name=f"r{n}", **wrong)
                      for n in range(3)))
    for round_number in 1, 2:
        for n in range(3):
            peer().send(b"hello", decoder.address_of(f"r{n}"))
        wait_until(lambda: encoder.drops().get("bad_handshake", 0) >= 3 * round_number)
        encoder.reload()
        decoder.reload()
    assert encoder.log().count("descriptor limit") == 1
    assert encoder.log().count("does not belong") == decoder.log().count("does not belong") == 1
    # Root gets whatever buffer it asks for.
    assert encoder.log().count("receive buffer") <= 1


def test_the_keys_in_use_show_when_an_old_one_can_go(relay, echo, peer, keygen):
    (old_secret, old), (new_secret, new) = keygen("old"), keygen("new")
    old, new = old["server_key"], new["server_key"]
    encoder = relay(route("encode", echo().address, **old_secret), workers=2)
    decoder = relay(route("decode", encoder.address, server_key=[new, old]))
    veteran = peer()
    settle(veteran, decoder.address)
    encoder.routes[0]["secret_key_file"] = [*new_secret.values(), *old_secret.values()]
    encoder.reload()

    def in_use():
        return [encoder.metric("snaprelay_sessions_by_key", key=key[:8]) for key in (old, new)]
    assert in_use() == [1, 0]
    settle(peer(), decoder.address)
    assert in_use() == [1, 1]
    assert old[:8] in encoder.command("top") and f"{new[:8]}=1" in encoder.command("status")
    assert "turns" not in decoder.log()
    decoder.command("kick", host_port(veteran.address))
    wait_until(lambda: in_use() == [0, 1])


def test_a_reload_says_that_credentials_need_a_restart(relay, echo, keygen, tmp_path):
    keygen("arena")
    running = relay(route("encode", echo().address, secret_key_credential="arena.key"), start=False)
    running.start(env={**os.environ, "CREDENTIALS_DIRECTORY": str(tmp_path)})
    assert re.search(r"arena\.key.*needs a restart", running.command("reload"))
    running.routes[0]["secret_key_credential"] = ["next.key", "arena.key"]
    running.write_config()
    assert re.search(r"next\.key.*a restart", running.command("reload", status=1))


@pytest.mark.parametrize("accepted, packed", [
    ("gzip", True), ("br, GZIP;q=0.5", True), ("gzip;q=0", False), ("identity", False)])
def test_metrics_are_compressed_on_request(relay, echo, accepted, packed):
    running = relay(route("forward", echo().address))
    connection = http.client.HTTPConnection(*running.metrics_address, timeout=20)
    connection.request("GET", "/metrics", headers={"Accept-Encoding": accepted})
    reply = connection.getresponse()
    assert reply.getheader("Content-Encoding") == ("gzip" if packed else None)
    body = gzip.decompress(reply.read()) if packed else reply.read()
    assert b"\nprocess_start_time_seconds " in body


def test_help_groups_the_flags(cli):
    groups = dict(re.findall(r"(?m)^([A-Z][a-z ]+):\n((?:  .*\n)+)", cli("run", "--help").stdout))
    assert "--listen" in groups["One route"] and "--mtu" in groups["Coded link"]
    assert "--workers" in groups["Service"] and "--loss" in groups["Impairment"]


def test_control_characters_in_names_never_reach_a_terminal(relay, cli, echo, tmp_path):
    folder = tmp_path / "x\x1b]0;title\x07\x9b\nFORGED"
    folder.mkdir()
    trace = folder / "\x1b[2J.trace"
    trace.write_bytes(b"".join(struct.pack("<4I", 160, 16 * tick, 0, 0) + snapshot(tick, 10)
                               for tick in range(9)))
    running = relay(route("forward", echo().address), start=False)
    running.config_path = folder / "relay.yaml"
    running.start()
    at = "--socket", running.admin_socket
    for words in (["analyze", trace], ["analyze", trace, "--json"], ["analyze", folder / "missing"],
                  ["train", trace, "-o", folder / "profile"], ["keygen", folder / "key"],
                  ["check", folder / "missing"], ["top", *at], ["top", "--json", *at],
                  ["status", *at], ["reload", *at], ["kick", folder.name, *at],
                  ["why", folder.name, *at], ["top", "--socket", folder], [folder.name]):
        done = cli(*words)
        said = done.stdout + done.stderr + running.log()
        assert done.stdout + done.stderr and not re.search("[\x1b\x07\x9b]|\nFORGED", said), words


def test_check_reads_a_pipe_and_gives_up_on_one_without_a_writer(cli, tmp_path):
    assert cli("check", "/dev/stdin", input="routes: []").stdout == "OK, 0 routes\n"
    os.mkfifo(tmp_path / "pipe")
    config = tmp_path / "relay.yaml"
    config.write_text(json.dumps({"routes": [route("encode", "127.0.0.1:9", schema="pipe")]}))
    done = cli("check", config)
    assert done.returncode == 1 and "it is a pipe" in done.stderr
