"""libsnaprelay-tunnel and the C# binding, as engines use them."""

import ctypes
import os
import re
import subprocess

import pytest

from harness import ROOT, free_address, host_port, need_program, route, wait_until
from harness.library import (PONG_SCHEMA, declared_functions, install_libraries, output_of,
                             pong_snapshot)
from harness.traffic import settle

BINDING = ROOT / "bindings" / "csharp" / "Snaprelay.cs"
TRANSIT = {"delay": "15.5ms", "jitter": "10.5ms", "loss": "2%"}


@pytest.fixture(scope="module")
def prefix(binary, tmp_path_factory):
    return install_libraries(tmp_path_factory.mktemp("tunnel"))


@pytest.fixture(scope="module")
def library(prefix):
    return next(prefix.rglob("libsnaprelay-tunnel.so.0"))


def test_it_exports_its_header_and_the_manual_covers_it(prefix, library):
    exported = output_of("nm", "-D", "--defined-only", "--format=just-symbols", library).split()
    assert set(exported) == declared_functions(prefix, "snaprelay_tunnel.h")
    manual = (ROOT / "docs" / "engines.md").read_text()
    assert [name for name in exported if name not in manual] == []


def test_it_runs_one_thread_and_leaves_nothing_behind(library, relay, echo, peer):
    encoder, client = relay(route("encode", echo().address)), peer()
    api, tunnel = ctypes.CDLL(library), ctypes.c_void_p()

    def held():
        return [set(os.listdir(f"/proc/self/{kind}")) for kind in ("task", "fd")]

    threads, descriptors = held()
    assert api.snaprelay_tunnel_open(b"no port", None, ctypes.byref(tunnel)) == -5
    assert api.snaprelay_tunnel_open(None, None, ctypes.byref(tunnel)) == -1
    assert api.snaprelay_tunnel_port(None) == api.snaprelay_tunnel_status(None) == -1
    address = host_port(encoder.address).encode()
    assert api.snaprelay_tunnel_open(address, None, ctypes.byref(tunnel)) == 0
    wait_until(lambda: api.snaprelay_tunnel_status(tunnel) == 1, "a link before the game sends")
    settle(client, ("127.0.0.1", api.snaprelay_tunnel_port(tunnel)))
    assert len(held()[0] - threads) == 1
    api.snaprelay_tunnel_close(tunnel)
    wait_until(lambda: held()[0] <= threads and held()[1] <= descriptors)
    wait_until(lambda: encoder.sessions() == 0, "its goodbye")
    assert encoder.metric("snaprelay_sessions_opened_total") == 1


@pytest.mark.full
def test_an_enet_program_goes_through_it(library, relay, keygen, cleanup, tmp_path):
    if subprocess.run(["pkg-config", "--exists", "libenet"]).returncode != 0:
        pytest.skip("ENet is missing: apt install libenet-dev")
    flags = output_of("pkg-config", "--cflags", "--libs", "snaprelay-tunnel", "libenet",
                      env={**os.environ, "PKG_CONFIG_PATH": str(library.parent / "pkgconfig")})
    program, address = tmp_path / "enet_tunnel", free_address()
    output_of("cc", "-Wall", "-Wextra", "-Werror", ROOT / "examples" / "enet_tunnel.c",
              *flags.split(), f"-Wl,-rpath,{library.parent}", "-o", program)
    server = cleanup.enter_context(subprocess.Popen([program, "--serve", str(address[1])]))
    cleanup.callback(server.kill)
    secret, public = keygen()
    encoder = relay(route("encode", address, **secret,
                          impair={"to_client": TRANSIT, "to_server": TRANSIT}))
    said = output_of(program, host_port(encoder.address), public["server_key"], timeout=90)
    assert said == "100 of 100 messages came back. Connected.\n"
    assert encoder.drops()["impairment"] > 0
    assert (encoder.metric("snaprelay_wire_bytes_total")
            < encoder.metric("snaprelay_payload_bytes_total") / 2)


@pytest.mark.parametrize("way", ["tunnel", "client"])
def test_a_csharp_program_plays(library, relay, echo, keygen, tmp_path, way):
    output_of(need_program("mcs", "mono-mcs"), "-warnaserror", "-langversion:5", BINDING,
              ROOT / "tests/e2e/programs/Game.cs", f"-out:{tmp_path / 'game.exe'}")
    secret, public = keygen()
    encoder = relay(route("encode", echo(reply=pong_snapshot).address, schema=PONG_SCHEMA,
                          **secret))
    assert output_of(need_program("mono", "mono-runtime"), tmp_path / "game.exe", way,
                     host_port(encoder.address), public["server_key"], timeout=60,
                     env={**os.environ, "LD_LIBRARY_PATH": str(library.parent)}) == "played\n"


def test_the_csharp_binding_agrees_with_the_header():
    header, binding = (ROOT / "daemon/client/snaprelay.h").read_text(), BINDING.read_text()

    def pascal(name):
        return name.title().replace("_", "")

    for name, value in re.findall(r"SNAPRELAY_(?:ERROR|SET)_(\w+) = (-?\d+)", header):
        assert f" {pascal(name)} = {value}," in binding
    theirs = re.search(r"struct snaprelay_stats \{(.*?)\}", header, re.DOTALL)[1]
    ours = re.search(r"struct Stats\s*\{(.*?)\}", binding, re.DOTALL)[1]
    assert re.findall(r"(\w+)[,;]", ours) == list(map(pascal, re.findall(r" (\w+);", theirs)))
