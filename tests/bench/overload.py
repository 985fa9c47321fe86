"""What players get from a worker that has less CPU time than their traffic takes."""

import os
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Optional

from coded import SCHEMAS, unpack
from processes import Bench, Figures
from tables import Series, print_table, spread
from throttle import throttled

PLAYERS = {"encode": 60, "forward": 200}
LOADS = [1.5, 2.0]
WARM_UP_SECONDS = 1.5
SEARCH_STEPS = 4
COLUMNS = {"frames_percent": "frames delivered, %", "p99_ms": "their age, p99, ms",
           "oldest_ms": "oldest, ms", "inputs_percent": "inputs delivered, %",
           "uneven_percent": "furthest share from the mean, %",
           "memory_ratio": "memory, × at capacity"}


def memory_bytes(pid: int) -> int:
    """What is resident, and what waits in the process's UDP sockets."""
    own = {os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir() if link.exists()}
    rows = [row.split() for row in Path("/proc/net/udp").read_text().splitlines()[1:]]
    queued = sum(int(row[4].split(":")[1], 16) for row in rows if f"socket:[{row[9]}]" in own)
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return queued + pages * os.sysconf("SC_PAGE_SIZE")


def measure(bench: Bench, trace: Path, mode: str, cores: Optional[float],
            seconds: float) -> Figures:
    """With `cores`, the relay is throttled from the end of the warm-up."""
    schema: dict[str, Any] = {}
    if mode == "encode":
        schema = {"schema": str(SCHEMAS / "quake3.yaml")}
    with ExitStack() as stack:
        near = stack.enter_context(bench.snaprelay([bench.route(mode, **schema)], bench.relay_core))
        entry = near
        if mode == "encode":
            entry = stack.enter_context(bench.snaprelay([bench.route("decode", near.port)], None))
        done, memory = threading.Event(), [0]

        def watch() -> None:
            with ExitStack() as limit:
                if not done.wait(WARM_UP_SECONDS) and cores:
                    limit.enter_context(throttled(near.pid, cores))
                while not done.wait(0.25):
                    memory.append(memory_bytes(near.pid))

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            report = bench.load(entry.port, bench.load_core, clients=PLAYERS[mode], trace=trace,
                                pattern="burst", warm_up_seconds=WARM_UP_SECONDS,
                                seconds=seconds, pid_relay=near.pid)
        finally:
            done.set()
            watcher.join()
    offered = 60 * PLAYERS[mode] * report["seconds"]
    return {**report, "memory": max(memory), "frames_percent": 100 * report["carried"] / offered}


def find_capacity(bench: Bench, trace: Path, mode: str) -> tuple[float, Figures]:
    """The least share of a core that carries the players, and the run that had it.

    It is not what they take unthrottled: being stopped costs time, and lagging saves some."""
    seconds = 3 * bench.seconds
    carried = measure(bench, trace, mode, None, seconds)
    unthrottled = carried["relay_cpu_seconds"] / carried["seconds"]
    too_little, enough = 0.6 * unthrottled, 1.4 * unthrottled
    for _ in range(SEARCH_STEPS):
        cores = (too_little + enough) / 2
        got = measure(bench, trace, mode, cores, seconds)
        if got["frames_percent"] >= 98:
            enough, carried = cores, got
        else:
            too_little = cores
    return enough, carried


def show(bench: Bench, traces: Path, rounds: int) -> None:
    trace, rows = unpack(bench, traces, "q3_ctf"), []
    for mode in PLAYERS:
        results = {load: Series() for load in LOADS}
        for _ in range(rounds):
            cores, at_capacity = find_capacity(bench, trace, mode)
            for load in LOADS:
                got = measure(bench, trace, mode, cores / load, 10 * bench.seconds)
                results[load].add({**got, "memory_ratio": got["memory"] / at_capacity["memory"]})
        rows += [[mode, f"{load:g}", *(spread(results[load][name], 1) for name in COLUMNS)]
                 for load in LOADS]
    print_table("Overload", ["route", "× capacity", *COLUMNS.values()], rows)
