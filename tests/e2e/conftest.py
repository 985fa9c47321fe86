"""Fixtures that every end-to-end test shares. Plain helpers are in harness/."""

import contextlib
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import BINARY, Echo, Peer, Relay, Tap, private_network, route  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--soak-seconds", type=float, default=600, help="of the long soak test")
    parser.addoption("--game-seconds", type=int, default=5, help="how long each game is played")


@pytest.fixture(scope="session")
def binary():
    if not BINARY.exists():
        pytest.fail(f"{BINARY} is missing: run ./dev build, or set SNAPRELAY_BIN")
    return BINARY


@pytest.fixture
def cli(binary):
    """cli("check", "-c", path) runs the binary to its end and returns the CompletedProcess."""
    def run(*arguments, timeout=60, **options):
        return subprocess.run([binary, *map(str, arguments)], capture_output=True, text=True,
                              timeout=timeout, **options)
    return run


@pytest.fixture
def cleanup():
    """An ExitStack that unwinds after the test."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def relay(binary, cleanup):
    """relay(route(...), ..., workers=2) starts a Relay; keywords are top-level settings.

    Unless the test has ended it, each relay must still be running afterwards and exit cleanly.
    """
    def make(*routes, start=True, **settings):
        # Not tmp_path: the admin socket's path must fit a sockaddr_un.
        folder = Path(tempfile.mkdtemp(prefix="snaprelay-"))
        cleanup.callback(shutil.rmtree, folder)
        made = Relay(folder, routes, **settings)
        cleanup.callback(made.finish)
        return made.start() if start else made
    return make


@pytest.fixture
def peer(cleanup):
    """peer() is a UDP socket that the test drives, as a game's client or server."""
    return lambda *args, **options: cleanup.enter_context(Peer(*args, **options))


@pytest.fixture
def echo(cleanup):
    """echo() is a UDP server that returns each datagram."""
    return lambda *args, **options: cleanup.enter_context(Echo(*args, **options))


@pytest.fixture
def tap(cleanup):
    """tap(upstream, loss=0.05, ...) is a network between two relays."""
    return lambda *args, **options: cleanup.enter_context(Tap(*args, **options))


@pytest.fixture
def coded(relay):
    """coded(server_address, **encode_settings) starts two relays: (encoder, decoder)."""
    def make(upstream, decode=None, **encode):
        encoder = relay(route("encode", upstream, **encode))
        return encoder, relay(route("decode", encoder.address, **(decode or {})))
    return make


@pytest.fixture(params=["forward", "coded"])
def path(request, relay, coded):
    """Runs a test both ways. path(server_address, **settings) gives (entry address, relay).

    The relay is the one beside the server, and the settings are its route's.
    """
    def make(upstream, **settings):
        if request.param == "forward":
            near = relay(route("forward", upstream, **settings))
            return near.address, near
        near, far = coded(upstream, **settings)
        return far.address, near
    return make


@pytest.fixture
def namespace(cleanup):
    """Moves the test, and all that it starts, into a network that has only loopback."""
    cleanup.enter_context(private_network())


@pytest.fixture
def keygen(cli, tmp_path):
    """keygen() gives the settings for the two ends of an encrypted link: (encode, decode)."""
    def make(name="link"):
        result = cli("keygen", tmp_path / f"{name}.key")
        assert result.returncode == 0, result.stderr
        return {"secret_key_file": tmp_path / f"{name}.key"}, {"server_key": result.stdout.strip()}
    return make


@pytest.fixture(params=["plain", "encrypted"])
def keys(request, keygen):
    """Runs a test on both kinds of link. Gives their settings as keygen() does."""
    return keygen() if request.param == "encrypted" else ({}, {})
