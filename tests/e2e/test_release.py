"""What was written against the release, or stored by it, keeps working with today's code."""

import json
import os
import re
import socket
import struct

import pytest

from harness import BINARY, ROOT, free_address, host_port, route, sanitized
from harness.library import output_of
from harness.release import released_build, released_sources
from harness.store import restart, start_supervised
from harness.traffic import Ledger, Players, join, noise, settle, snapshot, ticks

pytestmark = pytest.mark.release

# Loss and reordering cause other drops. These would mean that the two ends disagree.
DISAGREEMENTS = {"malformed", "bad_check", "bad_frame"}
# Their values depend on the build or the run.
INCIDENTAL_LABELS = {"compiler", "version", "upstream"}


@pytest.fixture(scope="module")
def sources():
    return released_sources()


@pytest.fixture(scope="module")
def released():
    return released_build() / "snaprelay"


@pytest.fixture(params=["old_server", "old_client"])
def ends(request, released):
    """The programs at the (server's, client's) end: one is the release and the other today's."""
    return (released, BINARY) if request.param == "old_server" else (BINARY, released)


def pong(tick):
    paddles = [struct.pack("<IIfI16s", player, 0, 300, 0, b"") for player in (1, 2)]
    return struct.pack("<II4f", tick, 17 * tick, 4 * tick, 300, 240, 0) + b"".join(paddles)


def write_trace(path, frames):
    path.write_bytes(b"".join(struct.pack("<4I", len(frame), 16 * tick, min(tick, 3), 0) + frame
                              for tick, frame in enumerate(frames)))
    return path


def assert_crosses_a_lossy_link(encoder, decoder, network, server, client):
    """Frames of every method: by schema, as inferred records, as bytes, stored and in fragments."""
    player = join(client, decoder.address, server)
    network.delay, network.jitter, network.loss = 0.01, 0.005, 0.05
    down, up = Ledger(client), Ledger(server)
    for tick in ticks(80, rate_hz=100):
        for frame in pong(tick), snapshot(tick, 40), b"score %d of the red team" % (tick // 9):
            down.send(server, frame, player)
        if tick % 20 == 0:
            down.send(server, noise(300 + 50 * tick, tick), player)
        up.send(client, struct.pack("<IIf", 1, tick, tick / 3), decoder.address)
        down.collect()
        up.collect()
    for ledger, sender in (down, encoder), (up, decoder):
        # A busy machine looks like a slow line, for which today's sender leaves frames out.
        left_out = sum(sender.drops().get(reason, 0) for reason in ("congestion", "overload"))
        print(f"{left_out} of {ledger.sent} left out", sender.drops())
        ledger.expect(max(0.8 * (ledger.sent - left_out), 0.3 * ledger.sent))
    assert not DISAGREEMENTS & {*encoder.drops(), *decoder.drops()}
    assert (encoder.metric("snaprelay_wire_bytes_total", direction="to_client")
            < encoder.metric("snaprelay_payload_bytes_total", direction="to_client") * 0.7)


@pytest.mark.parametrize("schema", [None, "pong"])
def test_routes_of_both_versions_form_a_link(relay, tap, peer, ends, keys, sources, schema):
    server = peer()
    layout = {"schema": sources / f"config/schemas/{schema}.yaml"} if schema else {}
    encoder = relay(route("encode", server.address, **keys[0], **layout), binary=ends[0])
    network = tap(encoder.address)
    decoder = relay(route("decode", network.address, **keys[1]), binary=ends[1])
    assert_crosses_a_lossy_link(encoder, decoder, network, server, peer())


@pytest.mark.parametrize("fixed", ["", """
  pong: {tick: u32 clock=60Hz, time: u32, x: f32 step=0.5 rate=v*2, y: "f16[2] position", v: f32,
         rest: "bytes[60]"}"""], ids=["no_message_left", "one_message_left"])
def test_a_released_client_is_served_under_a_schema_of_version_2(relay, tap, peer, released,
                                                                 tmp_path, fixed):
    schema = tmp_path / "game.yaml"
    schema.write_text(f'version: 2\nto_client:{fixed}\n  other: {{a: varint, b: "bytes[rest]"}}\n')
    server = peer()
    encoder = relay(route("encode", server.address, schema=schema))
    network = tap(encoder.address)
    decoder = relay(route("decode", network.address), binary=released)
    assert_crosses_a_lossy_link(encoder, decoder, network, server, peer())


@pytest.mark.parametrize("training", [["--include-content"], ["--schema", "pong.yaml"]],
                         ids=["content", "schema"])
def test_a_released_profile_serves_a_released_client(relay, tap, peer, released, sources, tmp_path,
                                                     training):
    trace, profile = write_trace(tmp_path / "t.trace", map(pong, range(60))), tmp_path / "profile"
    output_of(released, "train", trace, "-o", profile, *training, cwd=sources / "config/schemas")
    output_of(BINARY, "analyze", trace, "--profile", profile)
    server = peer()
    encoder = relay(route("encode", server.address, profile=profile))
    network = tap(encoder.address)
    decoder = relay(route("decode", network.address), binary=released)
    assert_crosses_a_lossy_link(encoder, decoder, network, server, peer())


def library_folder(binary):
    """Beside the release's binary, or where today's build leaves it."""
    if binary != BINARY:
        return binary.parent
    if sanitized():
        pytest.skip("needs a library without sanitizers")
    return BINARY.parent / "daemon" / "client"


@pytest.fixture(scope="module")
def released_example(released, sources, tmp_path_factory):
    program = tmp_path_factory.mktemp("example") / "client"
    output_of("cc", sources / "examples/client.c", "-I", sources / "daemon/client",
              released.parent / "libsnaprelay.so.0", "-o", program)
    return program


def test_a_program_built_for_the_release_plays_with_either_library(
        relay, echo, ends, keys, sources, released_example):
    server = echo(reply=lambda request: pong(struct.unpack("<IIf", request)[1]))
    encoder = relay(route("encode", server.address, schema=sources / "config/schemas/pong.yaml",
                          impair={"seed": 1, "delay": "10ms", "loss": "5%"}, **keys[0]),
                    binary=ends[0])
    *path, summary = output_of(released_example, host_port(encoder.address), *keys[1].values(),
                               env={**os.environ, "LD_LIBRARY_PATH": str(library_folder(ends[1]))}
                               ).splitlines()
    xs = [float(line.split()[-2]) for line in path]
    assert len(xs) == 120 and xs[-1] > xs[0] + 200
    before, after = map(int, re.search(r"(\d+) bytes received as (\d+)", summary).groups())
    assert after < before and not DISAGREEMENTS & encoder.drops().keys()


def test_the_header_keeps_its_constants_fields_and_functions(sources, tmp_path):
    def declarations(root):
        text = re.sub(r"(?s)/\*.*?\*/", "", (root / "daemon/client/snaprelay.h").read_text())
        return text, {re.sub(r"\s+", " ", each)
                      for each in re.findall(r"(?m)^SNAPRELAY_API [^;]*;", text)}

    header, functions = declarations(sources)
    assert len(functions) > 10 and functions <= declarations(ROOT)[1]
    values = re.findall(r"(SNAPRELAY_\w+)(?: = | \d)", header)
    for name, body in re.findall(r"(?s)typedef struct (\w+) \{(.*?)\}", header):
        for pointer, plain in re.findall(r"\(\*(\w+)\)[^;]*;|(\w+);", body):
            values += [f"offsetof({name}, {pointer or plain})",
                       f"sizeof((({name}*)0)->{pointer or plain})"]
    lines = "".join(f'printf("{value} %ld\\n", (long){value});\n' for value in values)
    (tmp_path / "abi.c").write_text(
        f"#include <snaprelay.h>\n#include <stdio.h>\nint main(void) {{\n{lines}}}\n")

    def printed(root):
        output_of("cc", "abi.c", "-I", root / "daemon/client", cwd=tmp_path)
        return output_of(tmp_path / "a.out")
    assert printed(ROOT) == printed(sources)


def test_released_configs_and_schemas_load(cli, sources, tmp_path):
    configs = [*sources.glob("config/*.yaml"), sources / "packaging/snaprelay.yaml"]
    for schema in sources.glob("config/schemas/*.yaml"):
        configs.append(tmp_path / schema.name)
        configs[-1].write_text(json.dumps({"routes": [route("encode", "127.0.0.1:9",
                                                            schema=str(schema))]}))
    assert len(configs) == 8
    for config in configs:
        done = cli("check", "-c", config)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("workers", [1, 2])
def test_an_upgrade_keeps_every_session_and_a_rollback_comes_up(relay, echo, peer, keys, released,
                                                                sources, workers):
    server, link = echo(), free_address()
    running = relay(route("forward", server.address),
                    route("encode", server.address, link, **keys[0],
                          schema=sources / "config/schemas/pong.yaml"),
                    route("decode", link, **keys[1]),
                    binary=released, workers=workers, start=False)
    start_supervised(running)
    clients = {running.address_of(name): peer() for name in ("forward", "decode")}
    for entry, client in clients.items():
        settle(client, entry)
    known_as = server.sources()

    restart(running, lambda: setattr(running, "binary", BINARY))
    assert running.sessions() == 3
    for entry, client in clients.items():
        client.insist(b"upgraded", entry)
        client.drain(quiet=0.1)
        Players([client], entry).play(0.1)
    assert server.sources() == known_as
    assert running.metric("snaprelay_sessions_opened_total") == 0

    # A newcomer leaves whatever today's code adds to the state.
    settle(peer(), running.address_of("decode"))
    restart(running, lambda: setattr(running, "binary", released))
    for entry, client in clients.items():
        client.insist(b"rolled back", entry)


def key_paths(value, path=""):
    """Every member of a JSON value, with its type unless it is null."""
    if isinstance(value, dict):
        return {each for key in value for each in key_paths(value[key], f"{path}.{key}")}
    if isinstance(value, list):
        return {path} | {each for item in value for each in key_paths(item, f"{path}[]")}
    kind = {int: "number", float: "number", str: "text", bool: "switch"}.get(type(value))
    return {path, f"{path}: {kind}"} if kind else {path}


def ask_admin(running, command):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(running.admin_socket))
        connection.sendall(json.dumps({"command": command}).encode() + b"\n")
        return json.loads(connection.makefile().readline())


def test_a_running_relay_keeps_its_metrics_and_json(relay, echo, peer, released):
    def interface(binary):
        server, link = echo(), free_address()
        running = relay(route("forward", server.address), route("encode", server.address, link),
                        route("decode", link, dejitter="auto"), binary=binary,
                        log={"format": "json"})
        for name in "forward", "decode":
            settle(peer(), running.address_of(name))
        found = set(re.findall(r"(?m)^# TYPE .*", running.get("/metrics")[1]))
        found |= {f"{name} {label}={'' if label in INCIDENTAL_LABELS else value}"
                  for name, labels, _ in running.samples() for label, value in labels.items()}
        found |= {f"{path} {running.get(path)}" for path in ("/healthz", "/readyz")}
        for command in "status", "sessions", "reload", "resume":
            found |= key_paths(ask_admin(running, command), command)
        for program in released, binary:
            top = output_of(program, "top", "--json", "--socket", running.admin_socket)
            found |= key_paths(json.loads(top), f"top of {program == binary}")
        return found | key_paths(json.loads(running.log().splitlines()[0]), "log")

    old = interface(released)
    assert len(old) > 200 and old - interface(BINARY) == set()


@pytest.mark.parametrize("command", ["analyze", "demo"])
def test_reports_keep_their_json(released, sources, tmp_path, command):
    arguments = {"analyze": [write_trace(tmp_path / "t.trace", map(pong, range(60))),
                             "--schema", sources / "config/schemas/pong.yaml"],
                 "demo": ["--seconds", 1, "--metrics", host_port(free_address())]}[command]
    old, new = (key_paths(json.loads(output_of(binary, command, "--json", *arguments)))
                for binary in (released, BINARY))
    assert len(old) > 20 and old - new == set()


def test_every_command_keeps_its_flags(released):
    def flags(binary, *command):
        lines = re.findall(r"(?m)^  (-\S+)", output_of(binary, *command, "--help"))
        return {flag for line in lines for flag in line.split(",")}

    commands = re.findall(r"(?m)^  ([a-z]+) ", output_of(released, "--help"))
    assert len(commands) == 10
    for command in [], *([each] for each in commands):
        assert flags(released, *command) - flags(BINARY, *command) == set(), command
