"""Tests wait for conditions, with time-outs that a loaded machine still meets."""

import time

PATIENCE_SECONDS = 20


def wait_until(condition, what="the condition", timeout=PATIENCE_SECONDS, interval=0.02):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(interval)
    return value
