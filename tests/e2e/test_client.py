"""libsnaprelay as a game's author gets it: installed, and used by examples/client.c."""

import os
import re
import subprocess

import pytest

from harness import ROOT, free_address, host_port, need_ipv6, need_program, route
from harness.library import PONG_SCHEMA as SCHEMA
from harness.library import (EXAMPLE, build_cmake_project, declared_functions, install_libraries,
                             output_of, pong_snapshot)


@pytest.fixture(scope="module")
def prefix(binary, tmp_path_factory):
    return install_libraries(tmp_path_factory.mktemp("library"))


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


@pytest.fixture(scope="module")
def example(prefix, library):
    return compile_example(library, prefix / "client")


@pytest.fixture
def server(echo):
    return echo(reply=pong_snapshot)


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


def test_a_cmake_project_in_c_finds_every_library(prefix, tmp_path):
    game = build_cmake_project(prefix, tmp_path)
    for program in "with_snaprelay", "with_static":
        done = subprocess.run([game / program, "no-port"], capture_output=True, text=True)
        assert "not HOST:PORT" in done.stderr
    for program in "with_tunnel", "with_tunnel_static":
        output_of(game / program)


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
