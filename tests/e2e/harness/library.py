"""The client libraries as a game's author gets them: installed."""

import re
import struct
import subprocess

import pytest

from .environment import BINARY, ROOT, need_full_run, sanitized

PONG_SCHEMA = ROOT / "config" / "schemas" / "pong.yaml"
EXAMPLE = ROOT / "examples" / "client.c"
TUNNEL_USER = ROOT / "tests" / "e2e" / "programs" / "tunnel_user.c"
PROJECT = f"""
cmake_minimum_required(VERSION 3.16)
project(game C)
find_package(snaprelay 0.1 REQUIRED)
foreach(library snaprelay static)
  add_executable(with_${{library}} "{EXAMPLE}")
  target_link_libraries(with_${{library}} PRIVATE snaprelay::${{library}})
endforeach()
foreach(library tunnel tunnel_static)
  add_executable(with_${{library}} "{TUNNEL_USER}")
  target_link_libraries(with_${{library}} PRIVATE snaprelay::${{library}})
endforeach()
"""


def output_of(*command, timeout=600, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=timeout,
                          **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_libraries(folder):
    """Where they are, after they were installed somewhere else and moved."""
    if not (BINARY.parent / "cmake_install.cmake").exists() or sanitized():
        pytest.skip("needs a build folder without sanitizers")
    for component in "library", "development":
        output_of("cmake", "--install", BINARY.parent, "--component", component,
                  "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def build_cmake_project(prefix, folder, *flags):
    (folder / "CMakeLists.txt").write_text(PROJECT)
    package = next(prefix.rglob("snaprelay-config.cmake")).parent
    # A cross build looks for packages only under its own root, unless it is told the folder.
    where = f"-Dsnaprelay_DIR={package}" if flags else f"-DCMAKE_PREFIX_PATH={prefix}"
    output_of("cmake", "-S", folder, "-B", folder / "game", "-G", "Ninja", where, *flags)
    output_of("cmake", "--build", folder / "game")
    return folder / "game"


def need_build(platform, name):
    """A file of the build for another platform."""
    need_full_run(f"it needs the {platform} build")
    path = ROOT / f"build-{platform}" / name
    if not path.exists():
        pytest.skip(f"{path} is missing: ./dev test --all builds it")
    return path


def declared_functions(prefix, header="snaprelay.h"):
    text = next(prefix.rglob(header)).read_text()
    return set(re.findall(r"SNAPRELAY_API [^(#]*(snaprelay_\w+)\(", text))


def pong_snapshot(request):
    """Answers an input with a snapshot whose ball has moved 4 pixels."""
    _, tick, _ = struct.unpack("<IIf", request)
    paddles = [struct.pack("<IIfI16s", player, 0, 300, 0, b"") for player in (1, 2)]
    return struct.pack("<II4f", tick, 17 * tick, 4 * tick, 300, 240, 0) + b"".join(paddles)
