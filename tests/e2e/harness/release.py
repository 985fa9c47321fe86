"""The released commit, as sources and as a build, for tests that hold today's code to it."""

import fcntl
import os
import subprocess
from pathlib import Path

import pytest

from .environment import BINARY, ROOT, need_program

COMMIT = "f3d8f25"
CACHE = BINARY.parent / f"release-{COMMIT}"


def _once(step, *commands):
    """Runs the commands unless an earlier or parallel test has."""
    CACHE.mkdir(exist_ok=True)
    with open(CACHE / f"{step}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (CACHE / f"{step}.done").exists():
            return
        for command in commands:
            done = subprocess.run(command, cwd=CACHE, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
        (CACHE / f"{step}.done").touch()


def released_sources():
    # The checkout may belong to another user than the one who tests it.
    git = [need_program("git"), "-c", f"safe.directory={ROOT}", "-C", ROOT]
    if subprocess.run([*git, "cat-file", "-e", COMMIT], capture_output=True).returncode:
        pytest.skip(f"this checkout's history does not reach the release, {COMMIT}")
    _once("export", [*git, "archive", "--prefix=source/", "-o", CACHE / "source.tar", COMMIT],
          ["tar", "xf", "source.tar"])
    return CACHE / "source"


def released_build():
    """The folder that holds the release's `snaprelay` and `libsnaprelay.so.0`."""
    if ready := os.environ.get("SNAPRELAY_RELEASE"):
        return Path(ready).resolve()
    sources = released_sources()
    if not (CACHE / "build.done").exists() and not os.environ.get("SNAPRELAY_BUILD_RELEASE"):
        pytest.skip("the release is not built yet: ./dev test --all builds it, once")
    # Unoptimised, which builds in a third of the time and gives the same bits.
    _once("build",
          ["cmake", "-S", sources, "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None",
           "-DCMAKE_UNITY_BUILD=ON", f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={CACHE / 'build'}"],
          ["cmake", "--build", "build", "-j", str(os.cpu_count()), "--target", "snaprelay",
           "snaprelay_shared"])
    return CACHE / "build"
