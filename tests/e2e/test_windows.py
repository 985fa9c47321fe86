"""What ./dev windows builds, run under Wine."""

import fcntl
import os
import re
import subprocess
import time
import zipfile

import pytest

from harness import ROOT, need_program, route, wait_until
from harness.connect import Connect
from harness.library import (TUNNEL_USER, build_cmake_project, declared_functions, need_build,
                             output_of)
from harness.traffic import noise, settle, ticks
from test_games import BAD_NETWORK, SERVER, Game

WINDOWS_OWN = {"advapi32", "bcrypt", "kernel32", "msvcrt", "shell32", "user32", "ws2_32"}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows")
    build = need_build("windows", "snaprelay-connect.exe").parent
    with zipfile.ZipFile(next(build.glob("snaprelay-*-windows.zip"))) as archive:
        archive.extractall(folder)
    return next(folder.iterdir())


@pytest.fixture
def wine(namespace, cleanup):
    """The command that runs a Windows program. Wine's server makes the program's sockets, so each
    test has it to itself, in the test's own network."""
    prefix = need_build("windows", "snaprelay-connect.exe").with_name("wine")
    # Without the overrides, Wine offers to download .NET and a browser engine.
    env = ["env", f"WINEPREFIX={prefix}", "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=",
           "LC_ALL=C.UTF-8"]
    server, program = need_program("wineserver", "wine"), need_program("wine", "wine wine64")
    fcntl.flock(cleanup.enter_context(open(prefix.with_suffix(".lock"), "w")), fcntl.LOCK_EX)
    prefix.mkdir(exist_ok=True)
    quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "timeout": 300}
    subprocess.run([*env, server, "--persistent"], check=True, **quietly)
    cleanup.callback(subprocess.run, [*env, server, "--wait"], **quietly)
    cleanup.callback(subprocess.run, [*env, server, "--kill"], **quietly)
    subprocess.run([*env, program, "wineboot"], check=True, **quietly)
    return [*env, program]


@pytest.fixture
def connect(wine, unpacked, cleanup):
    program = [*wine, unpacked / "bin" / "snaprelay-connect.exe"]
    return lambda *arguments: cleanup.enter_context(Connect(*arguments, program=program))


def headers_of(path):
    return output_of("x86_64-w64-mingw32-objdump", "-p", path)


@pytest.mark.parametrize("name, header", [("libsnaprelay.dll", "snaprelay.h"),
                                          ("libsnaprelay-tunnel.dll", "snaprelay_tunnel.h"),
                                          ("snaprelay-connect.exe", None)])
def test_each_is_one_small_file_that_needs_only_windows(unpacked, name, header):
    path = unpacked / "bin" / name
    assert path.stat().st_size < 3_000_000
    headers = headers_of(path)
    assert {"ws2_32"} <= set(re.findall(r"dll name: (\w+)", headers.lower())) <= WINDOWS_OWN
    assert "DYNAMIC_BASE" in headers and "NX_COMPAT" in headers
    assert b"Noise_NK_25519" in path.read_bytes(), "it is built with encryption"
    if header:
        exported = set(re.findall(r"\] (snaprelay_\w+)", headers))
        assert exported == declared_functions(unpacked, header)


def test_the_libraries_link_with_mingw_and_in_the_manner_of_visual_cpp(wine, unpacked, tmp_path):
    game = build_cmake_project(unpacked, tmp_path, "--toolchain", ROOT / "cmake/mingw-w64.cmake",
                               "-DCMAKE_EXE_LINKER_FLAGS=-static")
    for program, shared in ("with_snaprelay.exe", True), ("with_static.exe", False):
        assert ("libsnaprelay.dll" in headers_of(game / program)) == shared
    msvc = [need_program("clang"), "--target=x86_64-pc-windows-msvc", "-ffreestanding", "-Wall",
            "-Wextra", "-pedantic", "-Werror", f"-I{unpacked / 'include'}"]
    for language in ["-xc", "-std=c89"], ["-xc++", "-std=c++11"]:
        output_of(*msvc, *language, "-fsyntax-only", unpacked / "include" / "snaprelay_tunnel.h")
    output_of(*msvc, "-c", TUNNEL_USER, "-o", game / "user.obj")
    output_of(need_program("lld-link", "lld"), "/entry:main", "/subsystem:console", "/nodefaultlib",
              "/include:snaprelay_version", f"/out:{game / 'msvc.exe'}", game / "user.obj",
              *(unpacked / "lib").glob("*.lib"))
    for program in "with_tunnel.exe", "with_tunnel_static.exe", "msvc.exe":
        output_of(*wine, game / program, env={**os.environ, "WINEPATH": str(unpacked / "bin")})


def test_the_golden_vectors_pass(wine):
    said = output_of(*wine, need_build("windows", "golden_test.exe"))
    assert int(re.search(r"PASSED +\] (\d+) tests", said)[1]) >= 18


def test_godot_plays_encrypted_beside_a_plain_player(connect, relay, keygen, cleanup, request):
    secret, public = keygen()
    encoder = relay(route("encode", SERVER, plain_clients=True, impair=BAD_NETWORK, **secret),
                    workers=4)
    game = Game("godot", cleanup, request.config.getoption("--game-seconds"))
    running = connect(encoder.address, "--key", public["server_key"])
    game.play(running.address, encoder.address)
    assert encoder.metric("snaprelay_plain_sessions_opened_total") == 1
    assert encoder.drops()["impairment"] > 0 and "bad_frame" not in encoder.drops()
    running.wait_for(r"RTT \d+ ms, .*, encrypted")


def test_the_game_gets_its_words_and_gives_its_status(connect, relay, echo, tmp_path):
    game = tmp_path / "Jeux d'été 游戏" / "the game.exe"
    game.parent.mkdir()
    output_of("x86_64-w64-mingw32-gcc-posix", "-municode",
              ROOT / "tests/e2e/programs/windows_game.c", "-o", game)
    words = ["two words", "", 'a "quote"', "C:\\a folder\\", '\\\\"', "*", "%PATH%", "名前"]
    server = relay(route("encode", echo().address)).address
    running = connect(server, "--listen", 7001, "--", game, tmp_path / "out", "{address}", *words)
    assert running.wait() == 42
    assert (tmp_path / "out").read_text("utf-16-le").split("\0") == ["127.0.0.1:7001", *words, ""]
    assert connect(server, "--", "no-such-game").wait() == 127


def test_closed_ports_on_either_side_do_no_harm(connect, relay, echo, peer):
    """Windows answers the next read with WSAECONNRESET."""
    encoder = relay(route("encode", echo().address), start=False)
    running = connect(encoder.address)
    running.wait_for("does not answer")
    encoder.start()
    player = peer()
    wait_until(lambda: player.send(b"join", running.address) or player.drain(0.2))
    player.drain(0.5)
    for _ in range(10):
        with peer() as gone:
            gone.send(b"the answer finds nobody", running.address)
        settle(player, running.address)
    assert player.ask(noise(60000), running.address) == noise(60000)


def test_dejitter_is_not_bound_to_the_default_timer(connect, relay, peer):
    server, client = peer(), peer()
    running = connect(relay(route("encode", server.address)).address, "--dejitter", "500ms")
    client.send(b"join", running.address)
    player = server.receive()[1]
    for tick in ticks(60, rate_hz=200):
        server.send(b"%d" % tick, player)
    arrivals = [client.receive() and time.monotonic() for _ in range(60)]
    gaps = sorted(after - before for before, after in zip(arrivals, arrivals[1:]))
    # At steps of 15.6 ms, two in three would come together with another.
    assert gaps[30] > 0.002
