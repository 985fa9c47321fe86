"""The Debian package, made from the build that is being tested."""

import fcntl
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import LOOPBACK, ROOT, need_program, sanitized
from harness.machine import CONFIG, boot
from harness.traffic import Players

# As in the packaged settings.
ENTRY, GAME_PORT = (LOOPBACK, 7777), 27960


def output(*words):
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def package(binary, tmp_path_factory):
    need_program("dh", "debhelper")
    if sanitized() or not (binary.parent / "cmake_install.cmake").exists():
        pytest.skip("needs a plain build in its build folder")
    # Parallel workers share one package.
    base = tmp_path_factory.getbasetemp()
    folder = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with open(folder / "package.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not any(folder.glob("*.deb")):
            output(ROOT / "packaging/build-deb.sh", binary.parent, folder)
    return next(folder.glob("*.deb"))


@pytest.fixture(scope="module")
def files(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    output("dpkg-deb", "--extract", package, folder)
    return folder


def test_it_holds_everything(files):
    for pattern in ("usr/bin/snaprelay", "usr/lib/**/libsnaprelay.so.*", "usr/include/snaprelay.h",
                    "etc/snaprelay/snaprelay.yaml", "lib/systemd/system/snaprelay.service",
                    "lib/systemd/system/snaprelay@.service", "usr/share/snaprelay/config/*.yaml",
                    "usr/share/snaprelay/dashboards/**/*.json"):
        assert list(files.glob(pattern)), pattern


def test_the_files_that_the_install_guide_names_are_there(files):
    named = re.findall(r"/(usr/share/[\w./-]*\w)", (ROOT / "docs/install.md").read_text())
    assert named and [name for name in named if not (files / name).exists()] == []


def test_the_example_client_builds_against_it(files, tmp_path):
    flags = output(need_program("pkg-config"), "--cflags", "--libs",
                   files / "usr/lib/pkgconfig/snaprelay.pc")
    output("cc", files / "usr/share/doc/snaprelay/examples/client.c", *flags.split(),
           "-o", tmp_path / "client")


@pytest.mark.slow
def test_lintian_finds_no_error(package):
    output(need_program("lintian"), "--fail-on", "error", package)


def test_the_man_page_has_every_command_and_option(files, cli):
    page = output(need_program("man", "man-db"), "-E", "ascii", "--nh", "-l",
                  files / "usr/share/man/man1/snaprelay.1.gz")
    commands = re.findall(r"^  ([a-z]+)  ", cli("--help").stdout, re.MULTILINE)
    assert {"run", "check", "top"} <= set(commands)
    for command in commands:
        section = re.search(rf"^   {command}\n((?: {{4}}.*\n|\n)+)", page, re.MULTILINE)[1]
        for option in re.findall(r"--[a-z-]+", cli(command, "--help").stdout):
            assert option in section or option == "--help", (command, option)


@pytest.mark.parametrize("line, offered", [("dr", ["drain"]), ("--v", ["--version"]),
                                           ("top --js", ["--json"]), ("check -c re", []),
                                           ("impair arena --loss 1% --ji", ["--jitter"])])
def test_completion(files, binary, line, offered):
    script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _snaprelay "$1"; echo "${COMPREPLY[@]}" """
    assert output("bash", "-c", script, files / "usr/share/bash-completion/completions/snaprelay",
                  binary, *line.split()).split() == offered


def test_an_upgrade_keeps_the_match_going(package, tmp_path, cleanup, echo, peer):
    (tmp_path / "var/lib/dpkg").mkdir(parents=True)
    shutil.copy(package, tmp_path / "snaprelay.deb")
    machine = cleanup.enter_context(boot(tmp_path))
    machine.run("rm", "-f", "/usr/sbin/policy-rc.d")  # A container's, which forbids restarts.
    # The libraries are there, but this machine's dpkg has no record of them.
    install = "dpkg", "--force-depends", "--install", "/snaprelay.deb"
    machine.run(*install)
    machine.run("systemctl", "enable", "--now", "/lib/systemd/system/snaprelay.service")
    server = echo(port=GAME_PORT)
    players = Players([peer(), peer()], ENTRY)

    old = machine.show("MainPID")
    with ThreadPoolExecutor() as pool:
        upgrade = pool.submit(machine.run, *install)
        while not upgrade.done():
            players.play(0.2, rate_hz=30)
        upgrade.result()
    new = machine.show("MainPID")
    assert new not in (old, "0")

    machine.write(CONFIG, "routes: [")
    assert "still runs the old version" in machine.run(*install).stderr
    assert machine.show("MainPID") == new
    players.play(0.1)
    assert len(server.sources()) == 2

    machine.run("dpkg", "--purge", "snaprelay")
    assert machine.show("MainPID") == "0" and not machine.path(CONFIG).exists()
