"""Holds a process to a share of a core, as a busy or a smaller machine would. It needs no root."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

STEP_SECONDS = 0.001
# Time that went unused earlier than this is lost, as it is on a slower machine.
SAVED_SECONDS = 0.02


def cpu_seconds(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


@contextmanager
def throttled(pid: int, cores: float) -> Iterator[None]:
    done = threading.Event()

    def hold() -> None:
        used, paid_until = cpu_seconds(pid), time.monotonic()
        while not done.wait(STEP_SECONDS):
            os.kill(pid, signal.SIGSTOP)
            before, used = used, cpu_seconds(pid)
            paid_until = max(paid_until, time.monotonic() - SAVED_SECONDS) + (used - before) / cores
            done.wait(max(paid_until - time.monotonic(), 0))
            os.kill(pid, signal.SIGCONT)

    thread = threading.Thread(target=hold)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
