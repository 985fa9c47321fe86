#!/usr/bin/python3
"""Measures the relay from outside and prints Markdown tables; docs/performance.md has the method.

    relay_bench.py                          everything, in about six minutes
    relay_bench.py 500-burst --rounds 1     one scenario, in a few seconds
"""

import argparse
import os
import platform
import re
import resource
import sys
import tempfile
import time
from pathlib import Path

import coded
import forward
import overload
import prices
import restart
import versus
from processes import ROOT, Bench
from release import COMMIT, released
from tables import Comparisons, print_capacity

NEED_TRACES = [*coded.TRACES, *versus.CASES, "workers", "overload"]
NEED_RELEASE = [*forward.SCENARIOS, *versus.CASES, "restart"]
SCENARIOS = [*forward.SCENARIOS, *NEED_TRACES, "restart", "delay"]
GROUPS = {"forward": list(forward.SCENARIOS), "coded": list(coded.TRACES),
          "versus": list(versus.CASES)}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO",
                        help=f"{', '.join([*GROUPS, *SCENARIOS])}; default: all")
    parser.add_argument("--rounds", type=int, help="default: 5 for forwarding, 3 for the rest")
    parser.add_argument("--seconds", type=float, default=1, help="measured in each run")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--binary", type=Path, help="default: snaprelay in the build folder")
    parser.add_argument("--release", type=Path,
                        help=f"where to build {COMMIT}; default: in the build folder")
    parser.add_argument("--core-price", type=float, default=30, help="of a core for a month")
    parser.add_argument("--traffic-price", type=float, default=0.05, help="of a GB sent")
    shared = Path(os.environ.get("SNAPRELAY_SHARED", ROOT.parent / "shared"))
    parser.add_argument("--traces", type=Path, default=shared / "traces")
    arguments = parser.parse_args()
    arguments.scenarios = [name for given in arguments.scenarios or SCENARIOS
                           for name in GROUPS.get(given, [given])]
    for name in set(arguments.scenarios) - set(SCENARIOS):
        parser.error(f"there is no scenario called {name}")
    return arguments


def describe_machine(bench: Bench) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{models[0] if models else platform.machine()}, {len(bench.cores)} cores, Linux "
            f"{platform.release().split('-')[0]}, load average {os.getloadavg()[0]:.1f} at the "
            "start. Each figure is the median of the rounds, with their range in brackets.\n")


def foreign_cpu_seconds() -> float:
    """Time taken from the cores by anything but this script and its finished children."""
    user, nice, system, _, _, irq, softirq, steal = map(
        int, Path("/proc/stat").read_text().split()[1:9])
    busy = (user + nice + system + irq + softirq + steal) / os.sysconf("SC_CLK_TCK")
    return busy - sum(os.times()[:4])


def main() -> None:
    arguments = parse_arguments()
    chosen, rounds = arguments.scenarios, arguments.rounds
    if not arguments.traces.is_dir():
        print(f"{arguments.traces} is missing: leaving out what needs a trace", file=sys.stderr)
        chosen = [name for name in chosen if name not in NEED_TRACES]
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    comparisons, start, foreign_before = Comparisons(), time.monotonic(), foreign_cpu_seconds()
    costs: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:
        binary = arguments.binary or arguments.build / "snaprelay"
        bench = Bench(arguments.build, binary, Path(folder), arguments.seconds)
        release = bench
        if set(chosen) & set(NEED_RELEASE):
            release = released(bench, (arguments.release or arguments.build / "versus").resolve())
        print(describe_machine(bench), flush=True)
        if names := [name for name in chosen if name in forward.SCENARIOS]:
            costs |= forward.compare(bench, release, names, rounds or 5, comparisons)
        if names := [name for name in chosen if name in coded.TRACES]:
            costs |= coded.compare(bench, arguments.traces, names, rounds or 3, comparisons)
        if names := [name for name in chosen if name in versus.CASES]:
            prices.show(versus.compare(bench, release, arguments.traces, names, rounds or 3),
                        arguments.core_price, arguments.traffic_price)
        if "restart" in chosen:
            restart.compare(bench, release, rounds or 3)
        if "workers" in chosen:
            coded.scale(bench, arguments.traces, rounds or 3)
        if "overload" in chosen:
            overload.show(bench, arguments.traces, rounds or 3)
        if "delay" in chosen:
            forward.delay_error(bench, rounds or 3)
    print_capacity(costs)
    comparisons.print()
    foreign_cores = (foreign_cpu_seconds() - foreign_before) / (time.monotonic() - start)
    print(f"Other programs used {max(foreign_cores, 0):.2f} cores meanwhile.",
          "That is too much: do not trust these figures." if foreign_cores > 0.15 else "")


if __name__ == "__main__":
    main()
