#!/usr/bin/python3
"""Prints the share of a route's CPU that session history takes, from a profile. It needs perf."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from processes import ROOT, Bench, Running

# History's own code, and the whole of the two functions into which its counting is inlined.
HISTORY = re.compile(r"snaprelay::history::|PlayerHistory|ServerWatch|pthread_mutex"
                     r"|Session::count_frame|count_outcome")
# Clients and their rate. The cost of ending each second weighs most on a slow game.
LOADS = [(100, 60), (300, 20)]


def share_percent(bench: Bench, relay: Running, entry_port: int, clients: int, rate_hz: int) -> str:
    profile = str(bench.folder / "perf.data")
    with subprocess.Popen(["perf", "record", "-q", "-e", "cpu-clock", "-F", "5000", "-o", profile,
                           "-p", str(relay.pid)]) as perf:
        bench.load(entry_port, None, clients=clients, rate_hz=rate_hz, pattern="burst")
        perf.terminate()
    report = subprocess.run(["perf", "report", "-q", "-n", "--sort", "symbol", "-i", profile],
                            check=True, capture_output=True, text=True).stdout
    samples = [(int(count), symbol) for count, symbol in re.findall(r"%\s+(\d+)\s+(.*)", report)]
    total = sum(count for count, _ in samples)
    own = sum(count for count, symbol in samples if HISTORY.search(symbol))
    return f"{100 * own / total:.2f}% of {total} samples"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--seconds", type=float, default=10, help="of each run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.build, arguments.build / "snaprelay", Path(folder),
                      arguments.seconds)
        for clients, rate_hz in LOADS:
            load = f"{clients} clients at {rate_hz} Hz:"
            with bench.snaprelay([bench.route("forward")], None) as relay:
                print("forward,", load, share_percent(bench, relay, relay.port, clients, rate_hz))
            with (bench.snaprelay([bench.route("encode")], None) as near,
                  bench.snaprelay([bench.route("decode", near.port)], None) as far):
                print("encode,", load, share_percent(bench, near, far.port, clients, rate_hz))


if __name__ == "__main__":
    main()
