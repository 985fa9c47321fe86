"""What an operator does to a running relay: scrape, read the log, reload, drain, top, impair."""

import contextlib
import fcntl
import json
import os
import re
import signal
import socket
import stat
import subprocess
import time

import pytest

from harness import (BINARY, free_address, host_port, http_get, need_ipv6, need_program, need_root,
                     route, wait_until)
from harness.traffic import Players, settle, snapshot, ticks

NOBODY = 65534


@pytest.fixture
def admin(cli):
    """admin(relay, "top", "--json") runs a command on that relay, and expects that status."""
    def run(running, *words, status=0):
        done = cli(*words, "--socket", running.admin_socket)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout
    return run


def exchange(family, address, request):
    with socket.socket(family) as connection:
        connection.settimeout(20)
        connection.connect(address)
        connection.sendall(request)
        return connection.makefile("rb").readline()


def test_promtool_finds_nothing_wrong_in_any_mode(relay, echo, peer):
    promtool = need_program("promtool", "prometheus")
    server, link = echo(), free_address()
    running = relay(route("forward", server.address), route("encode", server.address, link),
                    route("decode", link, dejitter="auto"), workers=2)
    for name in "forward", "decode":
        settle(peer(), running.address_of(name))

    done = subprocess.run([promtool, "check", "metrics"], input=running.get("/metrics")[1],
                          capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
    for name in "forward", "encode", "decode":
        assert running.sessions(route=name, mode=name) == 1
        assert running.metric("snaprelay_processing_seconds_count", route=name) >= 20
        assert running.metric("snaprelay_payload_bytes_total", route=name,
                              direction="to_server") == 10 * 7 + 10 * 8
    assert running.metric("process_open_fds") == pytest.approx(running.descriptors(), abs=2)
    assert running.metric("process_resident_memory_bytes") >= running.resident_bytes() / 2
    assert running.metric("process_start_time_seconds") == pytest.approx(time.time(), abs=120)


def test_http_answers_what_it_does_not_serve(relay, echo):
    running = relay(route("forward", echo().address))
    assert running.get("/readyz?verbose") == (200, "ok\n")
    assert running.get("/")[0] == 404
    for request, status in ((b"POST /metrics HTTP/1.1\r\n\r\n", 405), (b"hello\n\n", 400),
                            (b"HEAD /healthz HTTP/1.0\n\n", 200), (b"x" * (16 << 10), 400)):
        assert int(exchange(socket.AF_INET, running.metrics_address, request).split()[1]) == status


def test_a_reload_moves_the_metrics_to_ipv6(relay, echo):
    need_ipv6()
    running = relay(route("forward", echo().address))
    moved = free_address("::1")
    running.settings["metrics"] = {"listen": host_port(moved)}
    running.reload()
    assert http_get(moved, "/healthz")[0] == 200
    with pytest.raises(ConnectionError):
        running.get("/healthz")


def test_slow_scrapers_hold_up_neither_players_nor_other_scrapers(relay, echo, peer, cleanup):
    server = echo()
    running = relay(*(route("encode", server.address, name=f"r{n}") for n in range(20)),
                    route("forward", server.address))
    players = Players([peer()], running.address_of("forward"))
    usual = running.descriptors()

    def add_slow_scraper(tick):
        scraper = cleanup.enter_context(socket.socket())
        scraper.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        scraper.connect(running.metrics_address)
        scraper.sendall([b"", b"GET /met", b"GET /metrics HTTP/1.1\r\n\r\n"][tick % 3])

    players.play(1, add_slow_scraper)
    assert running.sessions() == 1
    assert running.descriptors() <= usual + 33


def test_a_log_that_nobody_reads_holds_up_nothing(relay, echo, peer, cleanup):
    unread, log = os.pipe()
    cleanup.callback(os.close, unread)
    fcntl.fcntl(log, fcntl.F_SETPIPE_SZ, 4096)
    running = relay(route("forward", echo().address), start=False).start(stderr=log)
    os.close(log)
    players = Players([peer()], running.address)

    def write_lines(_):
        for _ in range(25):
            exchange(socket.AF_UNIX, str(running.admin_socket), b'{"command":"resume"}\n')

    players.play(1, write_lines)
    assert running.metric("snaprelay_log_lines_dropped_total") > 0
    running.stop()


def test_a_log_whose_reader_has_gone_ends_nothing(relay, echo, peer):
    running = relay(route("forward", echo().address), start=False).start(stderr=subprocess.PIPE)
    running.process.stderr.close()
    settle(peer(), running.address)
    running.stop()


def test_json_logs_say_who_came_and_why_they_left(relay, echo, peer):
    server, client = echo(), peer()
    running = relay(route("forward", server.address, idle_timeout="1s"), log={"format": "json"})
    settle(client, running.address)
    running.wait_for_log("idle")
    running.stop()

    lines = [json.loads(line) for line in running.log().splitlines()]
    assert {tuple(line)[:4] for line in lines} == {("version", "time", "level", "message")}
    came, left = [line["message"] for line in lines if host_port(client.address) in line["message"]]
    assert host_port(*server.sources()) in came
    assert "idle" in left


def test_a_bad_file_changes_nothing_and_says_so(relay, echo, peer, admin):
    server, client = echo(), peer()
    running = relay(route("forward", server.address))
    settle(client, running.address)
    running.routes[0].update(deny=["127.0.0.0/8"], idle_timeot="5s")
    running.reload()

    complaint = r'relay\.yaml:\d+:\d+: unknown key "idle_timeot"'
    assert re.search("error +reload failed.*" + complaint, running.log())
    assert re.search(complaint, admin(running, "reload", status=1))
    assert running.metric("snaprelay_config_last_reload_successful") == 0
    assert running.metric("snaprelay_config_reload_failures_total") == 2
    settle(client, running.address)

    running.routes[0] = route("forward", server.address, running.address, max_sessions=7)
    running.write_config()
    assert "reloaded" in admin(running, "reload")
    assert running.metric("snaprelay_config_last_reload_successful") == 1
    assert running.metric("snaprelay_max_sessions") == 7
    settle(client, running.address)
    assert len(server.sources()) == 1


def test_a_reload_to_a_metrics_port_in_use_changes_nothing(relay, echo, cleanup):
    running = relay(route("forward", echo().address, max_sessions=5))
    taken = cleanup.enter_context(socket.create_server(free_address()))
    running.settings["metrics"] = {"listen": host_port(taken.getsockname())}
    running.routes[0]["max_sessions"] = 6
    running.reload()
    assert "Address already in use" in running.log()
    assert running.metric("snaprelay_max_sessions") == 5


def test_a_drain_refuses_newcomers_and_ends_with_the_last_session(path, echo, peer, admin):
    player = peer()
    entry, running = path(echo().address, idle_timeout="2s")
    players = Players([player], entry)
    assert "draining 1 session" in admin(running, "drain")

    assert (running.get("/readyz")[0], running.get("/healthz")[0]) == (503, 200)
    assert running.metric("snaprelay_draining") == 1
    newcomer = peer()
    players.play(0.5, lambda _: newcomer.send(b"hello", entry))
    assert not newcomer.drain()
    assert running.drops()["draining"] > 0
    assert running.wait() == 0
    assert "stopping: drained" in running.log()


def test_a_drain_can_be_cancelled_and_has_a_deadline(relay, echo, peer, admin):
    running = relay(route("forward", echo().address))
    settle(peer(), running.address)
    running.process.send_signal(signal.SIGUSR1)
    wait_until(lambda: running.get("/readyz")[0] == 503)
    admin(running, "drain", "--cancel")
    assert running.get("/readyz")[0] == 200
    settle(peer(), running.address)

    assert "has stopped" in admin(running, "drain", "--timeout", "300ms", "--wait")
    assert running.wait() == 0
    assert "deadline has passed with 2 sessions" in running.log()


def test_top_shows_which_player_is_lagging(relay, echo, peer, tap, admin):
    encoder = relay(route("encode", echo().address))
    bad_network = tap(encoder.address, delay=0.05)
    decoder = relay(route("decode", encoder.address, name="good", upstream_source="127.3.0.1/32"),
                    route("decode", bad_network.address, name="bad"))
    clients = {decoder.address_of(name): peer() for name in ("good", "bad")}
    for entry, client in clients.items():
        client.ask(b"hello", entry)
    bad_network.loss = 0.2
    for tick in ticks(300, 100):
        for entry, client in clients.items():
            client.send(snapshot(tick, 10), entry)

    report = json.loads(admin(encoder, "top", "--json"))
    bad, good = report["sessions"]
    assert report["version"] == 1 and good["address"].startswith("127.3.0.1:")
    assert good["rtt_ms"] < 100 <= bad["rtt_ms"]
    assert good["loss_percent"] < 10 < bad["loss_percent"] < 30
    assert good["reference_age_frames"] < bad["reference_age_frames"]
    assert good["saving_percent"] > 50

    heading, first, second = admin(encoder, "top").splitlines()[-3:]
    assert re.match("ROUTE +ADDRESS +RTT +JITTER +LOSS.*REF AGE +SAVING +RESENDS", heading)
    assert bad["address"] in first and good["address"] in second
    assert bad["address"] not in admin(encoder, "top", "--address", "127.3.0.1")
    assert 'did you mean "jitter"' in admin(encoder, "top", "--sort", "jiter", status=1)
    assert 'did you mean "encode"' in admin(encoder, "top", "--route", "encod", status=1)


def test_top_repaints_a_terminal(relay, echo, peer, cleanup):
    running, client = relay(route("forward", echo().address)), peer()
    screen, terminal = os.openpty()
    cleanup.callback(os.close, screen)
    with subprocess.Popen([BINARY, "top", "-c", running.config_path, "--interval", "50ms"],
                          stdout=terminal) as top:
        os.close(terminal)
        try:
            assert os.read(screen, 4096).startswith(b"\x1b[H")
            settle(client, running.address)
            wait_until(lambda: host_port(client.address).encode() in os.read(screen, 4096))
        finally:
            top.terminate()


def test_impair_changes_a_running_route_until_the_next_reload(relay, echo, peer, admin):
    running, client = relay(route("forward", echo().address, name="arena")), peer()
    settle(client, running.address)

    assert "40ms" in admin(running, "impair", "arena", "--delay", "40ms")
    start = time.monotonic()
    client.ask(b"slow", running.address)
    assert time.monotonic() - start >= 0.08
    assert running.metric("snaprelay_impairment_active") == 2
    running.wait_for_log("warning route arena: impairment is active.*40ms")

    assert "--loss" in admin(running, "impair", "arena", "--loss", "200%", status=1)
    assert 'did you mean "arena"' in admin(running, "impair", "arna", "off", status=1)
    assert "40ms" in admin(running, "impair", "arena")

    admin(running, "impair", "arena", "loss=100%", "direction=to_server")
    client.send(b"lost", running.address)
    wait_until(lambda: running.drops() == {"impairment": 1})
    admin(running, "impair", "arena", "off")
    assert client.ask(b"back", running.address) == b"back"

    admin(running, "impair", "arena", "--preset", "4g")
    running.reload()
    assert running.metric("snaprelay_impairment_active") == 0


def test_the_admin_socket_is_for_its_user_and_root(relay, echo):
    running = relay(route("forward", echo().address), start=False).start(umask=0)
    assert stat.S_IMODE(running.admin_socket.stat().st_mode) == 0o600
    need_root()
    running.folder.chmod(0o755)

    def connect_as_nobody():
        connection = socket.socket(socket.AF_UNIX)
        os.seteuid(NOBODY)
        try:
            connection.connect(str(running.admin_socket))
        finally:
            os.seteuid(0)
        return connection

    with pytest.raises(PermissionError):
        connect_as_nobody()
    running.admin_socket.chmod(0o666)
    with connect_as_nobody() as connection, contextlib.suppress(ConnectionError):
        connection.sendall(b'{"command":"status"}\n')
        assert connection.recv(100) == b""


def test_the_admin_socket_explains_a_bad_request(relay, echo):
    running = relay(route("forward", echo().address))
    for request in b"top\n", b'{"command":"dance"}\n', b"[" * (16 << 10), b"\xff\n":
        assert "error" in json.loads(exchange(socket.AF_UNIX, str(running.admin_socket), request))


def test_a_killed_relays_socket_is_reused_and_a_live_ones_is_not(relay, echo, cli, admin):
    running = relay(route("forward", echo().address))
    running.kill()
    assert "Connection refused" in admin(running, "top", status=1)
    running.start()

    rival = relay(route("forward", echo().address), admin=running.settings["admin"], start=False)
    refused = cli("run", "-c", rival.config_path)
    assert refused.returncode == 1 and "cannot open the admin socket" in refused.stderr
    assert f"pid {running.process.pid}" in admin(running, "top")
    running.stop()
    assert not running.admin_socket.exists()
