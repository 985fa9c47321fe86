"""`snaprelay analyze` and `snaprelay train`, on recordings of a made-up racing game."""

import gzip
import json
import math
import os
import pty
import random
import re
import socket
import struct
import subprocess

import pytest

from harness import ROOT, need_program, need_shared, sanitized, wait_until

SERVER_PORT = 7777
DRIVER = b"Secret Driver 01"
SCHEMA = """\
version: 1
name: racing
byte_order: big

types:
  header:
    magic: bytes[2] tag="RC"
    type: u8
    tick: u24 counter
  car:
    id: u16 key
    position: f32[2] position rate=velocity
    velocity: f32[2] velocity
    heading: u16 angle
    gear: u3 enum
    lap: u5 counter
    driver: bytes[16]

to_client:
  state:
    header: header tag.type=1
    cars: car[u8]
to_server:
  input:
    header: header tag.type=2
    steering: i8
"""


def header(kind, tick):
    return b"RC" + bytes([kind]) + tick.to_bytes(3, "big")


def state(tick, seed):
    frame = header(1, tick) + bytes([8])
    for car in range(8):
        turn, radius = seed + car + tick / (150 + car), 200 + 9 * car
        x, y = radius * math.cos(turn), radius * math.sin(turn)
        frame += struct.pack(">H4fHB16s", car, x, y, -y / 5, x / 5, int(turn * 10430) % 65536,
                             3 << 5 | tick // 900 % 32, DRIVER)
    return frame


def captured(time_s, source_port, target_port, payload):
    packet = struct.pack(">BxH4xBB2x4s4sHHH2x", 0x45, 28 + len(payload), 64, 17, b"\x0a\0\0\1",
                         b"\x0a\0\0\1", source_port, target_port, 8 + len(payload)) + payload
    return struct.pack("<4I", int(time_s), int(time_s % 1 * 1e6), len(packet), len(packet)) + packet


def race(path, ticks=300, players=2, seed=0, frame=state):
    """Writes a pcap of raw IP at 30 ticks a second."""
    parts = [struct.pack("<IHH8xII", 0xa1b2c3d4, 2, 4, 65535, 101)]
    for tick in range(ticks):
        for port in range(50000, 50000 + players):
            parts.append(captured(tick / 30, SERVER_PORT, port, frame(tick, seed)))
            parts.append(captured(tick / 30 + 0.01, port, SERVER_PORT, header(2, tick) + b"\0"))
    path.write_bytes(b"".join(parts))
    return path


@pytest.fixture
def capture(tmp_path):
    return race(tmp_path / "race.pcap")


@pytest.fixture
def schema(tmp_path):
    (tmp_path / "racing.yaml").write_text(SCHEMA)
    return tmp_path / "racing.yaml"


@pytest.fixture
def analyze(cli):
    def run(*arguments):
        result = cli("analyze", *arguments, "--json", timeout=300)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)
    return run


def test_finds_the_game_and_reports_the_fixed_names(analyze, capture):
    report = analyze(capture)
    assert (report["port"], report["players"], report["frames"]) == (SERVER_PORT, 2, 600)
    assert report["raw_bytes_per_frame"] == 303
    assert report["raw_kbit_per_second"] == pytest.approx((303 + 28) * 8 * 30 / 1000, rel=0.01)
    assert 0 < report["coded_bytes_per_frame"] < report["zstd_prefix_bytes_per_frame"]
    assert 4 < report["wire_bytes_per_frame"] - report["coded_bytes_per_frame"] <= 12
    assert report["encode_us_per_frame"] > 0 and report["decode_us_per_frame"] > 0
    assert report["to_server"]["raw_bytes_per_frame"] == 7
    assert report["verdict"] == "helps"


def test_the_manual_names_every_key(analyze, capture, schema):
    manual = (ROOT / "docs" / "analyze.md").read_text()
    for key in analyze(capture, "--schema", schema):
        general = re.sub(r"^(raw|coded|zstd_prefix|zstd)_(?!enc)", "METHOD_", key)
        assert f"`{key}`" in manual or f"`{general}`" in manual


def test_both_modes_of_repair_are_predicted(analyze, cli, capture, schema):
    path = "--schema", schema, "--rtt", "100ms", "--loss", "10%"
    prediction = analyze(capture, *path)["prediction"]
    assert (prediction["rtt_ms"], prediction["loss_percent"]) == (100, 10)
    off, auto = prediction["repair_off"], prediction["repair_auto"]
    for without, repaired in (off, auto), (off["to_server"], auto["to_server"]):
        assert without["frames"] == repaired["frames"] == 600
        assert 85 < without["delivered_percent"] < 95 < repaired["within_1_tick_percent"] < 100
        assert repaired["delivered_percent"] == 100
    manual = (ROOT / "docs" / "analyze.md").read_text()
    assert all(f"`{key}`" in manual for key in ["prediction", *prediction, *auto])
    assert re.search(r"auto +100.00% +9\d", cli("analyze", capture, *path).stdout)


def test_without_loss_the_prediction_agrees_with_the_analysis(analyze, capture):
    report = analyze(capture, "--rtt", "70ms")
    off = report["prediction"]["repair_off"]
    assert off["within_1_tick_percent"] == 100
    assert off["kbit_per_second"] == pytest.approx(report["coded_kbit_per_second"], rel=0.05)


@pytest.mark.parametrize("options", [["--rtt", "100"], ["--rtt", "3s"], ["--loss", "5"],
                                     ["--loss", "60%"], ["--burst-length", "3"]])
def test_a_path_that_makes_no_sense_is_refused(cli, capture, options):
    result = cli("analyze", capture, *options)
    assert result.returncode == 1 and options[0] in result.stderr


def test_a_schema_shows_which_fields_cost_the_bits(analyze, capture, schema):
    report = analyze(capture, "--schema", schema)
    assert report["schema_misses"] == report["to_server"]["schema_misses"] == 0
    assert re.match(r"cars\.(position|velocity)", report["fields"][0]["name"])
    assert report["coded_bytes_per_frame"] < analyze(capture)["coded_bytes_per_frame"]


def test_what_was_found_is_told_and_written_as_a_schema(analyze, cli, capture, tmp_path):
    written = tmp_path / "found.yaml"
    alone = analyze(capture, "--write-schema", written)
    assert "8 records of 37 bytes" in alone["found"][0]["parts"][-1]
    assert "Found in" in cli("analyze", capture).stdout
    report = analyze(capture, "--schema", written)
    assert report["schema_misses"] == 0
    assert report["coded_bytes_per_frame"] < 1.03 * alone["coded_bytes_per_frame"]


def test_a_schema_is_written_neither_over_an_input_nor_of_noise(cli, capture, tmp_path):
    result = cli("analyze", capture, "--write-schema", capture)
    assert result.returncode == 1 and "this is an input" in result.stderr
    noise = race(tmp_path / "noise.pcap", frame=lambda tick, _: random.Random(tick).randbytes(300))
    result = cli("analyze", noise, "--write-schema", tmp_path / "found.yaml")
    assert result.returncode == 1 and "no layout was found" in result.stderr
    assert not (tmp_path / "found.yaml").exists()


def test_a_schema_that_does_harm_is_set_aside(analyze, capture, schema):
    schema.write_text("version: 1\nto_client:\n  frame:\n    all: bytes[rest]\n")
    report = analyze(capture, "--schema", schema)
    assert report["schema_set_aside"] > 0.9 * report["frames"]
    assert report["coded_bytes_per_frame"] < 1.03 * analyze(capture)["coded_bytes_per_frame"]


def test_a_wrong_schema_is_explained(cli, capture, schema):
    schema.write_text(SCHEMA.replace("bytes[16]", "bytes[15]"))
    text = " ".join(cli("analyze", capture, "--schema", schema).stdout.split())
    assert "600 frames (100%) fit no message" in text
    assert 'as "state", its fields end after 295 of the 303 bytes' in text

    schema.write_text(SCHEMA.replace("u16 angle", "u16 angel"))
    result = cli("analyze", capture, "--schema", schema)
    assert result.returncode == 1
    assert result.stderr == f'{schema}:14:18: unknown hint "angel"; did you mean "angle"?\n'


@pytest.mark.parametrize("locale, block", [("C.UTF-8", "█"), ("C", "#")])
def test_the_report_draws_bars_within_80_columns(cli, capture, schema, locale, block):
    result = cli("analyze", capture.name, "--schema", schema, cwd=capture.parent,
                 env={**os.environ, "LC_ALL": locale})
    lines = result.stdout.splitlines()
    bars = [next(line for line in lines if line.startswith(label)).count(block)
            for label in ("  as it is", "  zstd with", "  snaprelay")]
    assert bars[0] > bars[1] > bars[2] > 0
    assert max(map(len, lines)) <= 80
    assert result.stdout.isascii() == (locale == "C")


def test_says_when_the_relay_would_not_help(cli, tmp_path):
    path = race(tmp_path / "secret.pcap", frame=lambda tick, _: random.Random(tick).randbytes(200))
    assert "The relay would not help" in cli("analyze", path).stdout


def test_reads_a_compressed_capture_that_was_cut_short(analyze, capture):
    capture.write_bytes(gzip.compress(capture.read_bytes())[:-1000])
    report = analyze(capture)
    assert report["cut_short"] and 500 < report["frames"] < 600


def test_bad_arguments_name_their_cause(cli, capture, schema, tmp_path):
    with open(tmp_path / "sparse", "wb") as sparse:
        sparse.truncate(65 << 30)
    for arguments, cause in [([tmp_path / "none"], "none: No such file"),
                             ([tmp_path / "sparse"], "larger than the limit of 64 GiB"),
                             ([tmp_path], "Is a directory"),
                             ([schema], "not a pcap, pcapng or .trace file"),
                             ([capture, "--port", 9], "it has UDP on port 7777"),
                             ([capture, "--port", 70000], "--port"),
                             ([capture, "--ack-distance", "x"], "--ack-distance"),
                             ([capture, "--profile", schema], "not a profile")]:
        result = cli("analyze", *arguments)
        assert (result.returncode, result.stdout) == (1, "")
        assert cause in result.stderr
    (tmp_path / "sparse").unlink()


@pytest.mark.parametrize("link", [["lo"], ["any"], ["any", "-y", "LINUX_SLL"]], ids=" ".join)
def test_reads_what_tcpdump_writes(analyze, namespace, cleanup, tmp_path, link):
    subprocess.run([need_program("ip", "iproute2"), "link", "set", "lo", "mtu", "1500"], check=True)
    log = tmp_path / "tcpdump.log"
    with open(tmp_path / "real.pcap", "wb") as out, open(log, "wb") as errors:
        # Twenty datagrams of three IP fragments each.
        tcpdump = subprocess.Popen([need_program("tcpdump"), "-i", *link, "-c", "60", "-w", "-"],
                                   stdout=out, stderr=errors)
    cleanup.callback(tcpdump.kill)
    wait_until(lambda: "listening on" in log.read_text())
    server, client = (cleanup.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in "sc")
    server.bind(("127.0.0.1", SERVER_PORT))
    client.bind(("127.0.0.1", 0))
    for tick in range(20):
        server.sendto(state(tick, 0) * 10, client.getsockname())
    assert tcpdump.wait(20) == 0
    report = analyze(tmp_path / "real.pcap")
    assert (report["port"], report["frames"]) == (SERVER_PORT, 20)
    assert report["raw_bytes_per_frame"] == 3030


def test_a_long_file_shows_progress_on_a_terminal(binary, cleanup, tmp_path):
    lap = b"".join(struct.pack("<4I", 303, 33 * n, 1, 0) + state(n, 0) for n in range(3000))
    (tmp_path / "long.trace").write_bytes(gzip.compress(lap) * 50)
    screen, terminal = pty.openpty()
    cleanup.callback(os.close, screen)
    with subprocess.Popen([binary, "analyze", tmp_path / "long.trace"], stderr=terminal) as process:
        os.close(terminal)
        shown = os.read(screen, 200).decode()
        process.kill()
    assert re.match(r"\r\[[#.]+\] (reading|coding) \d+% long.trace", shown)


def test_memory_is_bounded_however_many_players_there_are(binary, tmp_path):
    if sanitized():
        pytest.skip("a sanitizer's memory would be counted")

    def peak_bytes(players):
        path = race(tmp_path / "crowd.pcap", 5, players, frame=lambda *at: state(*at) * 4)
        # Not wait4(): the peak that it gives includes the parent's.
        result = subprocess.run([need_program("time"), "-f", "%M", binary, "analyze", path],
                                capture_output=True, check=True)
        return 1024 * int(result.stderr.split()[-1])
    assert peak_bytes(500) < peak_bytes(30) + (8 << 20)


@pytest.mark.parametrize("with_schema", [False, True])
def test_a_profile_shrinks_another_match_and_holds_no_content(cli, analyze, capture, schema,
                                                              tmp_path, with_schema):
    given = ["--schema", schema] if with_schema else []
    profile = tmp_path / "racing.profile"
    result = cli("train", capture, race(tmp_path / "second.pcap", seed=1), *given, "-o", profile)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("2 players") == 2
    assert DRIVER[:6] not in profile.read_bytes()

    other = race(tmp_path / "other.pcap", ticks=40, seed=2)
    trained = analyze(other, *given, "--profile", profile)
    assert trained["coded_bytes_per_frame"] < analyze(other, *given)["coded_bytes_per_frame"]
    mixed = cli("analyze", other, "--schema", schema, "--profile", profile)
    assert ("was not trained with the schema" in mixed.stderr) != with_schema


def test_content_goes_into_a_profile_when_asked(cli, capture, tmp_path):
    result = cli("train", capture, "--include-content", "-o", tmp_path / "p")
    assert "every client can read" in result.stdout
    assert DRIVER in (tmp_path / "p").read_bytes()


def test_training_that_fails_loses_nothing(cli, capture, schema, tmp_path):
    old = tmp_path / "old.profile"
    old.write_text("in use")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments, cause in [([capture, schema, "-o", old], "not a pcap"),
                             ([capture, "-o", capture], "this is an input"),
                             ([capture, "-o", tmp_path / "no" / "p"], "No such file")]:
        result = cli("train", *arguments)
        assert result.returncode == 1 and cause in result.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("trace, layout, counted, raw, zstd_prefix", [
    ("cubes_push", "cubes", 2831, 28832.0, 1157.1), ("q3_duel", "quake3", 19996, 2795.7, 109.2)])
def test_traces_are_counted_as_in_the_baselines(analyze, trace, layout, counted, raw, zstd_prefix):
    report = analyze(need_shared(f"traces/{trace}.trace.zst"),
                     "--schema", ROOT / "config" / "schemas" / f"{layout}.yaml")
    assert (report["counted_frames"], report["schema_misses"]) == (counted, 0)
    assert report["raw_bytes_per_frame"] == pytest.approx(raw, abs=0.05)
    assert report["zstd_prefix_bytes_per_frame"] == pytest.approx(zstd_prefix, rel=0.005)


@pytest.mark.parametrize("game, port, frames, raw", [
    ("godot", 7777, 2022, 1016.6), ("cube2", 28785, 1885, 84.3),
    ("teeworlds", 8303, 1492, 69.7), ("openarena", 27960, 1332, 91.5)])
def test_finds_the_server_in_real_games(analyze, game, port, frames, raw):
    report = analyze(need_shared(f"games/{game}.pcap.zst"))
    assert (report["port"], report["frames"]) == (port, frames)
    assert report["raw_bytes_per_frame"] == pytest.approx(raw, abs=0.05)
