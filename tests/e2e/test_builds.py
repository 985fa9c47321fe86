"""The builds for other Linux systems, and the hardening of this one."""

import re

import pytest

from harness import BINARY, need_program, route, sanitized
from harness.connect import CONNECT, Connect
from harness.library import need_build, output_of
from harness.traffic import Players


def qemu():
    return need_program("qemu-aarch64", "qemu-user"), "-L", "/usr/aarch64-linux-gnu"


def test_the_golden_vectors_pass_on_arm64():
    said = output_of(*qemu(), need_build("arm64", "golden_test"))
    assert int(re.search(r"PASSED +\] (\d+) tests", said)[1]) >= 18


@pytest.mark.parametrize("platform", ["arm64", "gcc11"])
def test_its_snaprelay_connect_plays_against_this_relay(relay, echo, peer, platform):
    program = [*(qemu() if platform == "arm64" else []), need_build(platform, "snaprelay-connect")]
    with Connect(relay(route("encode", echo().address)).address, program=program) as running:
        Players([peer()], running.address).play(1)


@pytest.mark.parametrize("path", [BINARY, CONNECT,
                                  BINARY.parent / "daemon/client/libsnaprelay.so",
                                  BINARY.parent / "daemon/connect/libsnaprelay-tunnel.so"],
                         ids=lambda path: path.name)
def test_what_is_shipped_is_hardened(binary, path):
    cache = BINARY.with_name("CMakeCache.txt")
    if sanitized() or not cache.exists() or "SNAPRELAY_HARDEN:BOOL=OFF" in cache.read_text():
        pytest.skip("needs a build folder with the usual flags")
    elf = output_of("readelf", "--wide", "--dynamic", "--program-headers", "--dyn-syms", path)
    assert "BIND_NOW" in elf and "GNU_RELRO" in elf and "file type is DYN" in elf
    assert "__stack_chk_fail" in elf and re.search(r"__\w+_chk@", elf)
