"""Where things are, and skips that say what is missing."""

import contextlib
import ctypes
import functools
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
SHARED = Path(os.environ.get("SNAPRELAY_SHARED", ROOT.parent / "shared"))
BINARY = Path(os.environ.get("SNAPRELAY_BIN", ROOT / "build" / "snaprelay")).resolve()
CLONE_NEWNET = 0x40000000
# The plain ./dev test does the same for every user, whatever else is installed.
PLAIN_RUN = "SNAPRELAY_PLAIN_RUN" in os.environ
PLAIN_PROGRAMS = {"git", "pkg-config", "zstd"}


def need_full_run(reason):
    if PLAIN_RUN:
        pytest.skip(f"{reason}: ./dev test --all runs it")


def need_listener(host):
    """Only a full run listens beyond loopback."""
    if host in {"", "*", "0.0.0.0", "::"}:
        need_full_run("it listens on every address")


def need_shared(name):
    """The path of a trace, capture or game script."""
    if not (SHARED / name).exists():
        pytest.skip(f"{SHARED / name} is missing; SNAPRELAY_SHARED names the folder")
    return SHARED / name


def need_program(name, package=None):
    if name not in PLAIN_PROGRAMS:
        need_full_run(f"it needs {name}")
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/usr/games")
    if not found:
        pytest.skip(f"{name} is missing: apt install {package or name}")
    return found


def need_root():
    need_full_run("it needs root")
    if os.geteuid() != 0:
        pytest.skip("needs root")


def need_ipv6():
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.bind(("::1", 0))
    except OSError:
        pytest.skip("loopback has no IPv6 address")


@functools.cache
def sanitized():
    """Whether a sanitizer's own memory would spoil a measurement of the binary's."""
    image = BINARY.read_bytes()
    return b"__asan_init" in image or b"__tsan_init" in image


@contextlib.contextmanager
def private_network():
    """A network namespace for this thread, and for the threads and processes that it starts."""
    need_root()
    ip = need_program("ip", "iproute2")
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as home:
        if libc.unshare(CLONE_NEWNET) != 0:
            pytest.skip(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
        try:
            subprocess.run([ip, "link", "set", "lo", "up"], check=True)
            yield
        finally:
            assert libc.setns(home.fileno(), CLONE_NEWNET) == 0
