"""`snaprelay demo`: its summary, its JSON, its metrics and its page."""

import fcntl
import json
import os
import pty
import re
import signal
import socket
import struct
import subprocess
import termios

import pytest

from harness import BINARY, free_address, host_port, http_get, need_program, wait_until

STRATEGIES = ["latest", "interpolate", "extrapolate", "hybrid"]
# Stops the replay at two moments, and reports how each canvas looked and any script error.
PROBE = """<script>
const look = (ms) => {
  const seek = document.getElementById("seek");
  seek.value = ms;
  seek.dispatchEvent(new Event("input"));
  return [...document.querySelectorAll("canvas")].map((canvas) => canvas.toDataURL());
};
const button = document.getElementById("play");
const opened = button.textContent;
animate(0);
animate(250);
const played = document.getElementById("time").value;
const [early, late] = [look(600), look(1500)];
document.title = JSON.stringify({opened, played, sought: button.textContent,
  moved: early.map((picture, i) => picture != late[i]),
  courts: [...document.querySelectorAll("section")].map((section) => section.id)});
</script>"""


def anywhere():
    return "--metrics", host_port(free_address())


@pytest.fixture(scope="module")
def run(binary, tmp_path_factory):
    """(the JSON, the page) of one run, away from the checkout."""
    folder = tmp_path_factory.mktemp("demo")
    done = subprocess.run([binary, "demo", "--seconds", "3", "--json", "--html", "pong.html",
                           *anywhere()], cwd=folder, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), folder / "pong.html"


@pytest.mark.full
def test_repair_is_shown(cli):
    report = json.loads(cli("demo", "--seconds", "2", "--loss", "10%", "--repair", "auto", "--json",
                            *anywhere(), timeout=60).stdout)
    assert report["repair"] and report["repair_bytes_per_frame"] > 5
    assert report["loss_after_repair_percent"] < report["loss_percent"] / 2


def test_the_json_compares_the_strategies(run):
    report, _ = run
    strategies = report["strategies"]
    assert list(strategies) == STRATEGIES
    for score in strategies.values():
        assert {"delay_ms", "frozen_percent", "jump_percent"} <= score.keys()
        assert score["frames"] > 0 and score["out_of_field_percent"] == 0
    assert strategies["interpolate"]["frozen_percent"] < strategies["latest"]["frozen_percent"]
    assert strategies["extrapolate"]["delay_ms"] < strategies["interpolate"]["delay_ms"]
    assert report["variants"]["dejitter"]["frames"] > 0
    assert 0 < report["wire_bytes_per_frame"] < report["raw_bytes_per_frame"] / 2
    assert report["rtt_ms"] > 10


def test_the_page_replays_the_run_in_chromium(run, tmp_path):
    chromium = need_program("chromium")
    page = run[1].read_text()
    assert not re.search(r"https?:|src=|@import", page)
    (tmp_path / "probed.html").write_text(page + PROBE)
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    done = subprocess.run(
        [chromium, "--headless", *as_root, "--disable-gpu", "--enable-logging=stderr",
         "--no-first-run", "--disable-component-update", "--disable-sync", "--disable-quic",
         "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
         f"--user-data-dir={tmp_path}/profile", "--dump-dom", (tmp_path / "probed.html").as_uri()],
        capture_output=True, text=True, timeout=120)
    assert "Uncaught" not in done.stderr
    seen = json.loads(re.search(r"<title>(.*)</title>", done.stdout)[1])
    assert seen["courts"] == [*STRATEGIES, "low_latency", "dejitter"]
    assert seen["moved"] == [True] * 12
    assert (seen["opened"], seen["played"], seen["sought"]) == ("Pause", "0.25 s", "Play")


def test_a_terminal_shows_a_live_summary_and_metrics_are_up(binary, cleanup):
    screen, terminal = pty.openpty()
    cleanup.callback(os.close, screen)
    cleanup.callback(os.close, terminal)
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    os.set_blocking(screen, False)
    address = free_address()
    demo = cleanup.enter_context(subprocess.Popen(
        [BINARY, "demo", "--metrics", host_port(address)], stdout=terminal, stderr=terminal))
    cleanup.callback(demo.kill)
    shown = bytearray()

    def playing():
        try:
            shown.extend(os.read(screen, 65536))
        except BlockingIOError:
            pass
        return re.search(rb"\x1b\[Jafter .* snapshots of 88 bytes.*\nRTT .* loss .* resends", shown)

    wait_until(playing, "the summary")
    assert f"http://{host_port(address)}/metrics".encode() in shown
    metrics = http_get(address, "/metrics")[1]
    assert re.search(r'snaprelay_rtt_seconds_count\{.*"encode".*\} [1-9]', metrics)
    assert re.search(r'snaprelay_dejitter_delay_seconds_count\{.*"decode".*\} [1-9]', metrics)
    demo.send_signal(signal.SIGINT)
    assert demo.wait(20) == 0


def test_a_metrics_port_in_use_is_named(cli):
    address = free_address()
    with socket.create_server(address):
        done = cli("demo", "--metrics", host_port(address))
    assert done.returncode == 1 and host_port(address) in done.stderr


@pytest.mark.parametrize("arguments, named", [
    (["--seconds", "soon"], "--seconds"), (["--loss", "2"], "2%"), (["--loss", "90%"], "--loss"),
    (["--metrics", "9777"], "--metrics"), (["--simulate", "--json"], "--json"),
    (["--html", "/no/such/folder/pong.html"], "/no/such/folder")])
def test_bad_options_are_refused_before_the_run(cli, arguments, named):
    done = cli("demo", *arguments)
    assert done.returncode != 0 and named in done.stderr and "Pong" not in done.stderr


def test_the_simulator_prints_its_table(cli):
    table = cli("demo", "--simulate", "--seconds", 5).stdout
    assert re.search(r"\| 5% loss +\| interpolate +\| \d\d\.\d ms", table)
