"""The shipped units under a real systemd. Run with -s to see the gaps that restarts leave."""

import itertools
import json
import re
import resource
import shutil
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import LOOPBACK, ROOT, Tap, host_port, http_get, need_program, route, wait_until
from harness.machine import CONFIG, boot
from harness.traffic import Players, settle, ticks
from test_games import SERVER, Game

UNITS = sorted((ROOT / "systemd").glob("*.service"))
METRICS = LOOPBACK, 9777
ERROR, WARNING, INFO = 3, 4, 6


@pytest.fixture
def machine(binary, tmp_path, cleanup):
    stage = tmp_path / "stage"
    shutil.copytree(ROOT / "systemd", stage / "etc/systemd/system")
    (stage / "usr/bin").mkdir(parents=True)
    shutil.copy(binary, stage / "usr/bin/snaprelay")
    return cleanup.enter_context(boot(stage))


@pytest.fixture
def start(machine):
    """start(route(...), ..., workers=2) writes the service's file and (re)starts it."""
    def run(*routes, **settings):
        machine.write(CONFIG, {"metrics": {"listen": host_port(METRICS)}, "routes": routes,
                               **settings})
        machine.run("systemctl", "restart", "snaprelay")
    return run


def crash(machine):
    victim = machine.show("MainPID")
    machine.run("kill", "-KILL", victim)
    wait_until(lambda: machine.show("MainPID") not in (victim, "0"))


def metric(name):
    return sum(map(float, re.findall(rf"^{name}\b.* (\S+)$", http_get(METRICS, "/metrics")[1],
                                     re.MULTILINE)))


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_the_sandbox_scores_at_most_one_and_a_half(unit):
    subprocess.run([need_program("systemd-analyze", "systemd"), "security", "--offline=true",
                    "--threshold=15", unit], check=True, stdout=subprocess.DEVNULL)


def test_the_template_differs_only_by_the_instances_name():
    plain, template = (unit.read_text().split("\n", 2)[2] for unit in UNITS)
    assert template.replace("-%i", "").replace("%i", "snaprelay") == plain


def test_the_service_reports_reloads_and_drains(machine, start, echo, peer):
    verdict = machine.run("systemd-analyze", "verify", "--recursive-errors=no", "--man=no",
                          "snaprelay.service", "snaprelay@eu.service")
    assert verdict.stdout + verdict.stderr == ""

    game, client = route("forward", echo().address, SERVER, impair={"delay": "1ms"}), peer()
    start(game)
    settle(client, SERVER)
    wait_until(lambda: machine.show("StatusText") == "1 session on 1 route; impairing forward")
    assert machine.path(f"/proc/{machine.show('MainPID')}").stat().st_uid != 0
    assert host_port(client.address) in machine.run("snaprelay", "top").stdout
    stranger = machine.run("setpriv", "--reuid=1234", "snaprelay", "top", check=False)
    assert stranger.returncode == 1 and "try sudo" in stranger.stderr

    machine.write(CONFIG, "routes: [")
    assert machine.run("systemctl", "reload", "snaprelay", check=False).returncode != 0
    wait_until(lambda: "the last reload failed" in machine.show("StatusText"))
    settle(client, SERVER)
    machine.write(CONFIG, {"routes": [game], "log": {"format": "json"}})
    machine.run("systemctl", "reload", "snaprelay")

    machine.run("snaprelay", "drain", "--timeout", "0s", "--wait")
    wait_until(lambda: machine.show("ActiveState") == "inactive")
    assert machine.show("Result") == "success"
    machine.write(CONFIG, "rutes: []")
    assert machine.run("systemctl", "start", "snaprelay", check=False).returncode != 0
    for priority, pattern in ((INFO, "^snaprelay .* is ready"), (WARNING, "impairment is active"),
                              (ERROR, "^reload failed"), (INFO, '^{.*"message":"reloaded'),
                              (ERROR, 'unknown key "rutes"')):
        assert machine.wait_for_journal(pattern) == priority
    records = machine.run("journalctl", "-u", "snaprelay", "-o", "cat", "SNAPRELAY_EVENT=join",
                          f"SNAPRELAY_ADDRESS={host_port(client.address)}").stdout
    assert " connected, as " in records


def test_instances_run_side_by_side(machine, echo, peer):
    server = echo()
    entries = {"eu": (LOOPBACK, 7001), "us": (LOOPBACK, 7002)}
    for name, entry in entries.items():
        machine.write(f"/etc/snaprelay/{name}.yaml",
                      {"routes": [route("forward", server.address, entry, name)]})
        machine.run("systemctl", "start", f"snaprelay@{name}")
        settle(peer(), entry)

    sessions = json.loads(machine.run("snaprelay", "top", "--json").stdout)["sessions"]
    assert sorted(session["route"] for session in sessions) == ["eu", "us"]
    assert "choose one" in machine.run("snaprelay", "drain", check=False).stderr
    machine.run("snaprelay", "impair", "us", "--delay", "1ms")
    machine.run("systemctl", "reload", "snaprelay@eu")
    assert "1ms" in machine.run("snaprelay", "impair", "us").stdout


def test_relays_started_by_hand_are_found_too(machine, echo):
    upstream = host_port(echo().address)
    machine.run("sh", "-c", f"""for port in 7001 7002; do
        snaprelay run --name r$port --listen :$port --upstream {upstream} > /dev/null 2>&1 &
        done""")
    wait_until(lambda: machine.run("snaprelay", "top", check=False).stdout.count("forward on") == 2)
    assert "without a file" in machine.run(
        "snaprelay", "reload", "--socket", "/tmp/snaprelay-0/admin-2.sock", check=False).stderr
    assert machine.path("/tmp/snaprelay-0").stat().st_mode & 0o777 == 0o700


def test_without_an_admin_socket_a_reload_still_reports(machine, start, echo):
    start(route("forward", echo().address), admin={"socket": "off"})
    machine.run("systemctl", "reload", "snaprelay")
    machine.wait_for_journal("^reloaded")
    machine.write(CONFIG, "routes: [")
    assert machine.run("systemctl", "reload", "snaprelay", check=False).returncode != 0


@pytest.mark.parametrize("mode", ["forward", "encode", "decode"])
def test_restarts_keep_every_session_and_its_source_port(machine, start, relay, echo, peer, keygen,
                                                         mode):
    server, entry, link = echo(), (LOOPBACK, 7001), (LOOPBACK, 7002)
    secret, public = keygen()
    if mode == "forward":
        ours = route(mode, server.address, entry, upstream_source="127.16.0.0/12")
    elif mode == "encode":
        machine.write("/etc/credstore/link", secret["secret_key_file"].read_text(), 0o600)
        machine.add_to_unit("LoadCredential=link:/etc/credstore/link")
        ours = route(mode, server.address, link, secret_key_credential="link")
        other = relay(route("decode", link, entry, **public))
    else:
        ours = route(mode, link, entry, **public)
        other = relay(route("encode", server.address, link, **secret))
    start(ours, workers=2)
    clients = [peer() for _ in range(8)]
    players = Players(clients, entry)

    def restart(workers, meanwhile):
        with ThreadPoolExecutor() as pool:
            restarting = pool.submit(start, ours, workers=workers)
            while not restarting.done():
                meanwhile()
        restarting.result()
        assert metric("snaprelay_sessions_restored_total") == 8
        assert machine.show("NFileDescriptorStore") == "0"

    def play_and_allow_loss():
        for _, client in itertools.product(ticks(5), clients):
            client.send(b"input", entry)

    for turn, workers in enumerate([2, 2, 3, 1]):
        # A link loses what was coded against the old process's references.
        lossless = mode == "forward" and workers == 2
        restart(workers, (lambda: players.play(0.2)) if lossless else play_and_allow_loss)
        for client in clients:
            client.insist(b"turn %d" % turn, entry)
    assert len(server.sources()) == 8
    if mode != "forward":
        assert other.metric("snaprelay_sessions_opened_total") == 8


def test_sessions_outlast_a_restart_that_fails(machine, start, echo, peer):
    server, client = echo(), peer()
    game = route("forward", server.address, SERVER)
    machine.add_to_unit("RestartSec=200ms")
    start(game)
    settle(client, SERVER)
    taken = route("forward", SERVER, peer().address, name="taken")
    for broken in {"routes": "none"}, {"routes": [game, taken]}:
        machine.write(CONFIG, broken)
        assert machine.run("systemctl", "restart", "snaprelay", check=False).returncode != 0
        machine.write(CONFIG, {"routes": [game]})
        client.insist(b"still there?", SERVER)
        client.drain(0.1)
        assert len(server.sources()) == 1


def test_a_restart_moves_a_route_to_another_address_of_its_port(start, echo, peer):
    server, bystander, entry = echo(), peer(), (LOOPBACK, SERVER[1] + 1)
    kept = route("forward", server.address, entry, name="kept")
    start(kept, route("forward", echo().address, SERVER), workers=2)
    settle(bystander, entry)
    for host in "0.0.0.0", "::", LOOPBACK:
        start(kept, route("forward", echo().address, (host, SERVER[1])), workers=2)
        settle(peer(), SERVER)
        assert metric("snaprelay_sessions_restored_total") == 1


def test_a_stop_frees_the_ports(machine, start, echo, peer):
    start(route("forward", echo().address, SERVER))
    settle(peer(), SERVER)
    machine.run("systemctl", "stop", "snaprelay")
    assert machine.show("Result") == "success"
    assert peer(*SERVER).address == SERVER


def test_a_crash_replays_no_state_and_the_link_heals(machine, start, relay, echo, peer):
    server, client = echo(), peer()
    game = route("encode", server.address, SERVER)
    start(game)
    entry = relay(route("decode", SERVER)).address
    settle(client, entry)
    start(game)
    # An input that goes before the relay's notice has come names a reference that is gone.
    client.insist(b"restarted", entry)
    client.send(b"no more repeats", entry)
    wait_until(lambda: b"no more repeats" in client.drain())
    settle(client, entry)
    assert metric("snaprelay_sessions_restored_total") == 1

    crash(machine)
    client.insist(b"again", entry)
    assert metric("snaprelay_sessions_restored_total") == 0
    assert len(server.sources()) == 1


def test_one_stuck_worker_fails_the_health_check_and_the_watchdog(machine, start, echo):
    machine.add_to_unit("WatchdogSec=2s\nRestart=no\nLimitCORE=0")
    start(route("forward", echo().address), workers=2)
    with machine.thread_frozen("worker"):
        wait_until(lambda: http_get(METRICS, "/healthz")[0] == 503)
        machine.wait_for_journal("a worker has stalled")
        wait_until(lambda: machine.show("Result") == "watchdog")


def in_ms(gaps):
    return " ".join(f"{1000 * gap:.0f}" for gap in gaps) + " ms"


class TimedTap(Tap):
    def __init__(self, upstream):
        self.arrivals = []
        super().__init__(upstream)

    def _offer(self, direction, *rest):
        if direction == "to_client":
            self.arrivals.append(time.monotonic())
        super()._offer(direction, *rest)


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["forward", "encode"])
@pytest.mark.parametrize("name", ["godot", "teeworlds"])
def test_a_real_game_plays_through_restarts(machine, start, relay, cleanup, name, mode):
    entry = LOOPBACK, 7001
    start(route(mode, SERVER, entry))
    if mode == "encode":
        entry = relay(route("decode", entry)).address
    watcher = cleanup.enter_context(TimedTap(entry))
    gaps = []
    with ThreadPoolExecutor() as pool:
        match = pool.submit(Game(name, cleanup, seconds=20).play, watcher.address)
        wait_until(lambda: len(watcher.arrivals) > 100, "the match", timeout=60)
        for _ in range(5):
            first = len(watcher.arrivals) - 1
            machine.run("systemctl", "restart", "snaprelay")
            last = len(watcher.arrivals) + 30
            wait_until(lambda: len(watcher.arrivals) > last, "snapshots")
            gaps.append(max(b - a for a, b in itertools.pairwise(watcher.arrivals[first:last])))
        match.result()
    print(name, mode, "longest wait for a snapshot:", in_ms(gaps))
    assert statistics.median(gaps) < 0.25


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["forward", "encode", "decode"])
@pytest.mark.parametrize("name", ["godot", "teeworlds"])
def test_a_real_game_plays_through_a_crash(machine, start, relay, cleanup, name, mode):
    entry = LOOPBACK, 7001
    start(route(mode, relay(route("encode", SERVER)).address if mode == "decode" else SERVER,
                entry))
    if mode == "encode":
        entry = relay(route("decode", entry)).address
    watcher = cleanup.enter_context(TimedTap(entry))
    with ThreadPoolExecutor() as pool:
        match = pool.submit(Game(name, cleanup, seconds=15).play, watcher.address)
        wait_until(lambda: len(watcher.arrivals) > 100, "the match", timeout=60)
        crash(machine)
        match.result()


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["forward", "encode"])
def test_thousands_of_sessions_survive_a_restart(machine, start, relay, echo, peer, mode):
    count, server, entry = 5000, echo(record=False), SERVER
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    start(route(mode, server.address, entry, idle_timeout="10m"))
    if mode == "encode":
        entry = relay(route("decode", entry, idle_timeout="10m")).address
    for _ in range(count):
        settle(peer(), entry)
    probe, gaps = peer(), []
    settle(probe, entry)
    with ThreadPoolExecutor() as pool:
        for _ in range(5):
            restarting, waits = pool.submit(machine.run, "systemctl", "restart", "snaprelay"), []
            while not restarting.done():
                waits.append(probe.insist(b"%f" % time.monotonic(), entry, interval=0.01))
            gaps.append(max(waits))
            assert metric("snaprelay_sessions_restored_total") == count + 1
            time.sleep(1)
    print(count, mode, "sessions, longest wait for an echo:", in_ms(gaps))
