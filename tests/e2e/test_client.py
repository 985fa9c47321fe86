"""libsnaprelay as a game's author gets it: installed, and used by examples/client.c."""

import os
import re
import struct
import subprocess

import pytest

from harness import (BINARY, ROOT, free_address, host_port, need_ipv6, need_program, route,
                     sanitized)

EXAMPLE = ROOT / "examples" / "client.c"
SCHEMA = ROOT / "config" / "schemas" / "pong.yaml"
PROJECT = f"""
cmake_minimum_required(VERSION 3.16)
project(game C)
find_package(snaprelay 0.1 REQUIRED)
foreach(library snaprelay static)
  add_executable(with_${{library}} "{EXAMPLE}")
  target_link_libraries(with_${{library}} PRIVATE snaprelay::${{library}})
endforeach()
"""


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600,
                          **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(binary, tmp_path_factory):
    """Where the library is, after it was installed somewhere else and moved."""
    if not (BINARY.parent / "cmake_install.cmake").exists() or sanitized():
        pytest.skip("needs a build folder without sanitizers")
    folder = tmp_path_factory.mktemp("library")
    for component in "library", "development":
        output_of("cmake", "--install", BINARY.parent, "--component", component,
                  "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def library(prefix):
    return next(prefix.rglob("libsnaprelay.so.0"))


def compile_example(library, program, *how):
    flags = output_of(need_program("pkg-config"), "--cflags", "--libs", *how, "snaprelay",
                      env={**os.environ, "PKG_CONFIG_PATH": str(library.parent / "pkgconfig")})
    if how:
        flags = flags.replace("-lsnaprelay", "-l:libsnaprelay.a")
    output_of("cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", EXAMPLE,
              *flags.split(), f"-Wl,-rpath,{library.parent}", "-o", program)
    return program


def build_alone(folder, *flags):
    """Installs the library from a build with no daemon; unoptimised, which is quicker."""
    output_of("cmake", "-S", ROOT, "-B", folder / "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None",
              "-DCMAKE_UNITY_BUILD=ON", "-DSNAPRELAY_WERROR=ON", *flags)
    output_of("cmake", "--build", folder / "build", "-j", 2)
    output_of("cmake", "--install", folder / "build", "--prefix", folder / "installed")
    return folder / "installed"


def build_cmake_project(prefix, folder, *flags):
    (folder / "CMakeLists.txt").write_text(PROJECT)
    package = next(prefix.rglob("snaprelay-config.cmake")).parent
    # A cross build looks for packages only under its own root, unless it is told the folder.
    where = f"-Dsnaprelay_DIR={package}" if flags else f"-DCMAKE_PREFIX_PATH={prefix}"
    output_of("cmake", "-S", folder, "-B", folder / "game", "-G", "Ninja", where, *flags)
    output_of("cmake", "--build", folder / "game")
    return folder / "game"


def declared_functions(prefix):
    header = next(prefix.rglob("snaprelay.h")).read_text()
    return set(re.findall(r"SNAPRELAY_API [^(#]*(snaprelay_\w+)\(", header))


@pytest.fixture(scope="module")
def example(prefix, library):
    return compile_example(library, prefix / "client")


@pytest.fixture
def server(echo):
    """Answers each input with a snapshot whose ball has moved 4 pixels."""
    def snapshot(request):
        _, tick, _ = struct.unpack("<IIf", request)
        paddles = [struct.pack("<IIfI16s", player, 0, 300, 0, b"") for player in (1, 2)]
        return struct.pack("<II4f", tick, 17 * tick, 4 * tick, 300, 240, 0) + b"".join(paddles)
    return echo(reply=snapshot)


def assert_plays(*command):
    *path, summary = output_of(*command).splitlines()
    xs = [float(line.split()[-2]) for line in path]
    assert len(xs) == 120 and xs[-1] > xs[0] + 200
    assert any(x % 4 for x in xs), "no position lies between two snapshots"
    before, after = map(int, re.search(r"(\d+) bytes received as (\d+)", summary).groups())
    assert after < before


def test_the_example_plays_through_a_lossy_route(example, relay, server):
    lossy = {"to_client": {"delay": "15.5ms", "jitter": "10.5ms", "loss": "2%"}}
    encoder = relay(route("encode", server.address, schema=SCHEMA, impair=lossy))
    assert_plays(example, f"localhost:{encoder.address[1]}")


def test_the_static_library_plays_over_ipv6(library, relay, server, tmp_path):
    need_ipv6()
    program = compile_example(library, tmp_path / "client", "--static")
    assert "libsnaprelay" not in output_of("readelf", "-d", program)
    encoder = relay(route("encode", server.address, listen=free_address("::1"), schema=SCHEMA))
    assert_plays(program, host_port(encoder.address))


def test_an_encrypted_route_needs_its_key(example, cli, relay, server, tmp_path):
    key = cli("keygen", tmp_path / "key").stdout.strip()
    encoder = relay(route("encode", server.address, schema=SCHEMA,
                          secret_key_file=tmp_path / "key"))
    assert_plays(example, host_port(encoder.address), key)
    refused = subprocess.run([example, host_port(encoder.address)], capture_output=True, text=True,
                             timeout=20)
    assert refused.returncode == 1 and "set server_key" in refused.stderr


def test_a_cmake_project_in_c_finds_both_libraries(prefix, tmp_path):
    game = build_cmake_project(prefix, tmp_path)
    for program in "with_snaprelay", "with_static":
        done = subprocess.run([game / program, "no-port"], capture_output=True, text=True)
        assert "not HOST:PORT" in done.stderr


def test_it_exports_the_header_and_the_manual_covers_it(prefix, library):
    header = next(prefix.rglob("snaprelay.h")).read_text()
    exported = output_of("nm", "-D", "--defined-only", "--format=just-symbols", library).split()
    assert set(exported) == declared_functions(prefix)
    manual = (ROOT / "docs" / "client-api.md").read_text()
    constants = re.findall(r"SNAPRELAY_(\w+) = ", header)
    assert [name for name in exported + constants if name not in manual] == []


def test_it_needs_none_of_the_daemons_libraries_and_no_clock_or_thread(library):
    needed = re.findall(r"NEEDED.*\[lib([\w+]+)\.so", output_of("readelf", "-d", library))
    assert set(needed) <= {"c", "m", "gcc_s", "stdc++", "sodium"}
    imported = output_of("nm", "-D", "--undefined-only", "--demangle", library)
    assert not re.search(r"snaprelay|pthread_create|std::thread|clock_gettime|::now\(", imported)


@pytest.mark.full
def test_without_libsodium_it_plays_plain_links_and_refuses_a_key(relay, server, tmp_path):
    prefix = build_alone(tmp_path, "-DSNAPRELAY_DAEMON=OFF", "-DSNAPRELAY_SODIUM=OFF")
    library = next(prefix.rglob("libsnaprelay.so.0"))
    assert "sodium" not in output_of("readelf", "-d", library)
    program = compile_example(library, tmp_path / "client")
    address = host_port(relay(route("encode", server.address, schema=SCHEMA)).address)
    assert_plays(program, address)
    refused = subprocess.run([program, address, "ab" * 32], capture_output=True, text=True)
    assert refused.returncode == 1 and "libsodium" in refused.stderr


def test_it_cross_compiles_to_one_dll_that_needs_only_windows(tmp_path):
    need_program("x86_64-w64-mingw32-g++-posix", "g++-mingw-w64-x86-64-posix")
    toolchain = "--toolchain", ROOT / "cmake" / "mingw-w64.cmake"
    prefix = build_alone(tmp_path, *toolchain)
    dll = output_of("x86_64-w64-mingw32-objdump", "-p", prefix / "bin" / "libsnaprelay.dll")
    needed = set(re.findall(r"dll name: (\w+)", dll.lower()))
    assert "ws2_32" in needed and needed <= {"kernel32", "msvcrt", "ws2_32", "bcrypt"}
    assert set(re.findall(r"\] (snaprelay_\w+)", dll)) == declared_functions(prefix)
    game = build_cmake_project(prefix, tmp_path, *toolchain)
    for program, shared in ("with_snaprelay.exe", True), ("with_static.exe", False):
        imports = output_of("x86_64-w64-mingw32-objdump", "-p", game / program)
        assert ("libsnaprelay.dll" in imports) == shared
