"""A throwaway machine that runs a real systemd."""

import contextlib
import ctypes
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from .environment import CLONE_NEWNET, need_program, need_root, sanitized
from .waiting import PATIENCE_SECONDS, wait_until

CONFIG = "/etc/snaprelay/snaprelay.yaml"
PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207
WAIT_FOR_THREADS = 0x40000000


class Machine:
    def __init__(self, init):
        self.init = init

    def path(self, inside):
        return Path(f"/proc/{self.init}/root{inside}")

    def write(self, inside, content, mode=0o644):
        """Text, or anything else as JSON, which is YAML."""
        path = self.path(inside)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        path.chmod(mode)

    def command(self, *words):
        # From a chroot, entering the mount namespace alone would land in the host's own files.
        return ["nsenter", "-t", str(self.init), "-a", "--root", "--wd",
                "env", "-i", "PATH=/usr/bin:/usr/sbin", *map(str, words)]

    def run(self, *words, check=True):
        done = subprocess.run(self.command(*words), capture_output=True, text=True,
                              stdin=subprocess.DEVNULL, timeout=3 * PATIENCE_SECONDS)
        assert done.returncode == 0 or not check, f"{words}:\n{done.stdout}{done.stderr}"
        return done

    def show(self, name, unit="snaprelay"):
        """A property of the unit."""
        return self.run("systemctl", "show", "--value", "-p", name, unit).stdout.strip()

    def add_to_unit(self, settings):
        self.write("/etc/systemd/system/snaprelay.service.d/test.conf", f"[Service]\n{settings}\n")
        self.run("systemctl", "daemon-reload")

    def wait_for_journal(self, pattern):
        """Returns the priority of the relays' first line that matches."""
        def matches():
            lines = self.run("journalctl", "-o", "json", "-t", "snaprelay").stdout.splitlines()
            return [line for line in map(json.loads, lines) if re.search(pattern, line["MESSAGE"])]
        return int(wait_until(matches, f"{pattern!r} in the journal")[0]["PRIORITY"])

    @contextlib.contextmanager
    def thread_frozen(self, name):
        """Holds one of the service's threads still, as a debugger would."""
        children = Path(f"/proc/{self.init}/task/{self.init}/children").read_text().split()
        thread = next(int(task.name) for child in children
                      for task in Path(f"/proc/{child}/task").iterdir()
                      if name in (task / "comm").read_text())
        libc = ctypes.CDLL(None)
        if libc.ptrace(PTRACE_SEIZE, thread, None, None) != 0:
            pytest.skip("needs ptrace")
        libc.ptrace(PTRACE_INTERRUPT, thread, None, None)
        os.waitpid(thread, WAIT_FOR_THREADS)
        try:
            yield
        finally:
            if libc.ptrace(PTRACE_DETACH, thread, None, None) != 0:  # It was killed meanwhile.
                os.waitpid(thread, WAIT_FOR_THREADS)


@contextlib.contextmanager
def boot(stage):
    """Boots a Machine with the stage's files, and moves this thread into its network."""
    need_root()
    need_program("systemctl", "systemd")
    if sanitized():
        pytest.skip("the unit's sandbox leaves a sanitizer no room")
    probe = subprocess.run(["unshare", "--mount", "--pid", "--net", "--fork", "sh", "-c",
                            'test -w "$(findmnt -nft cgroup2 -o TARGET)"'], capture_output=True)
    if probe.returncode != 0:
        pytest.skip("needs namespaces and a writable cgroup2 mount")
    libc = ctypes.CDLL(None)
    with (subprocess.Popen([Path(__file__).with_name("boot-systemd.sh"), stage],
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE) as script,
          open("/proc/thread-self/ns/net") as home):
        machine = Machine(int(script.stdout.readline()))
        machine.run("test", "-d", "/.upper")  # Tests change files, and only that root has this.
        machine.run("systemctl", "is-system-running", "--wait", check=False)
        with open(f"/proc/{machine.init}/ns/net") as inside:
            assert libc.setns(inside.fileno(), CLONE_NEWNET) == 0
        try:
            yield machine
        finally:
            assert libc.setns(home.fileno(), CLONE_NEWNET) == 0
            print(machine.run("journalctl", "-n", "60").stdout)  # shown if the test fails
