"""Encode and decode routes on recorded traces, and how they scale with workers."""

import functools
import json
import struct
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from processes import ROOT, Bench, Figures, listen_port, pinned
from tables import Comparisons, Series, in_turn, players_per_core, print_table, ratios, spread

SCHEMAS = ROOT / "config" / "schemas"
TRACE_FRAMES = 4000


class Trace(NamedTuple):
    schema: str
    # Few enough that the decode route and the generator fit on one core.
    players: int
    players_without_schema: int


TRACES = {"q3_duel": Trace("quake3", 150, 50), "q3_2v2": Trace("quake3", 150, 50),
          "q3_ctf": Trace("quake3", 150, 40),
          "cubes_push": Trace("cubes", 50, 16), "cubes_katamari": Trace("cubes", 50, 16)}


class Case(NamedTuple):
    trace: str
    subject: str  # "schema", "no schema" or "floor"
    inputs: bool

    def players(self) -> int:
        trace = TRACES[self.trace]
        return trace.players_without_schema if self.subject == "no schema" else trace.players

    def schema(self) -> dict[str, Any]:
        path = SCHEMAS / f"{TRACES[self.trace].schema}.yaml"
        return {"schema": str(path)} if self.subject == "schema" else {}


@functools.cache
def unpack(bench: Bench, traces: Path, name: str) -> Path:
    data = subprocess.run(["zstd", "-dc", traces / f"{name}.trace.zst"], check=True,
                          stdout=subprocess.PIPE).stdout
    end = 0
    for _ in range(TRACE_FRAMES):
        if end < len(data):
            end += 16 + struct.unpack_from("<I", data, end)[0]
    path = bench.folder / f"{name}.trace"
    path.write_bytes(data[:end])
    return path


def codec_alone_us(bench: Bench, path: Path, case: Case, distance: int) -> float:
    command: list[Any] = [bench.binary, "analyze", path, "--json", "--ack-distance", str(distance)]
    if case.schema():
        command += ["--schema", case.schema()["schema"]]
    result = subprocess.run([*pinned(bench.relay_core), *command], check=True, capture_output=True)
    return float(json.loads(result.stdout)["encode_us_per_frame"])


def measure(bench: Bench, path: Path, case: Case) -> Figures:
    players = case.players()
    options = {"clients": players, "trace": path, "pattern": "burst", "inputs": int(case.inputs),
               "warm_up_seconds": 1}
    if case.subject == "floor":
        with bench.floor() as floor:
            figures = bench.load(floor.port, bench.load_core, **options, pid_encode=floor.pid)
    else:
        with (bench.snaprelay([bench.route("encode", **case.schema())], bench.relay_core) as near,
              bench.snaprelay([bench.route("decode", near.port)], bench.load_core) as far):
            empty_bytes = near.resident_bytes()
            figures = bench.load(far.port, bench.load_core, **options, pid_encode=near.pid,
                                 pid_decode=far.pid)
            figures["session_kib"] = (near.resident_bytes() - empty_bytes) / players / 1024
            ages = [near.metric(f"snaprelay_reference_age_frames_{part}")
                    for part in ("sum", "count")]
        figures["decode_us"] = 1e6 * figures["decode_cpu_seconds"] / figures["carried"]
        if case.subject == "schema" and TRACES[case.trace].schema == "quake3":
            distance = max(1, round(ages[0] / max(ages[1], 1)))
            figures["codec_us"] = codec_alone_us(bench, path, case, distance)
    figures["encode_us"] = 1e6 * figures["encode_cpu_seconds"] / figures["carried"]
    return figures


def cost_columns(cpu_us: list[float]) -> list[str]:
    return [spread(cpu_us, 1), f"{players_per_core(median(cpu_us)):,.0f}"]


def compare(bench: Bench, traces: Path, names: list[str], rounds: int,
            comparisons: Comparisons) -> dict[str, float]:
    """Returns the CPU per player and tick, in µs, of each game's heaviest trace."""
    cases = []
    for name in names:
        cases += [Case(name, "schema", True), Case(name, "no schema", True)]
        if TRACES[name].schema == "quake3":
            cases += [Case(name, "floor", True), Case(name, "schema", False),
                      Case(name, "floor", False)]
    results: dict[Case, Series] = defaultdict(Series)
    for case in in_turn(cases, rounds):
        results[case].add(measure(bench, unpack(bench, traces, case.trace), case))

    print_table(
        "Coded routes",
        ["trace", "given", "players", "encode, µs per frame", "players per core",
         "decode, µs per frame", "players per core", "loss, %", "encode memory per session, KiB"],
        [[case.trace, case.subject, str(case.players()),
          *cost_columns(own["encode_us"]), *cost_columns(own["decode_us"]),
          spread(own["loss_percent"], 2), spread(own["session_kib"])]
         for case, own in results.items() if case.inputs and case.subject != "floor"], labels=2)
    print_overhead(results, comparisons)
    costs: dict[str, float] = defaultdict(float)
    for case, own in results.items():
        if case.subject != "floor":
            workload = f"`encode`, {TRACES[case.trace].schema}, {case.subject}"
            costs[workload] = max(costs[workload], median(own["encode_us"]))
    return costs


def print_overhead(results: dict[Case, Series], comparisons: Comparisons) -> None:
    rows = []
    for case, own in results.items():
        if own["codec_us"]:
            floor_us = results[case._replace(subject="floor")]["encode_us"]
            acks = "ride on inputs" if case.inputs else "go alone"
            rows.append([case.trace, acks, spread(own["encode_us"], 1), spread(floor_us, 1),
                         spread(own["codec_us"], 1)])
            least_us = [a + b for a, b in zip(floor_us, own["codec_us"])]
            comparisons.add(f"`encode` CPU per frame, {case.trace}, ACKs {acks}",
                            ratios(own["encode_us"], least_us), "floor + codec")
    if rows:
        print_table("What the link adds to an encode route",
                    ["trace", "ACKs", "encode route, µs per frame", "floor, µs",
                     "codec alone, µs"], rows, labels=2)


def scale(bench: Bench, traces: Path, rounds: int) -> None:
    """One process runs both routes flat out, on frames heavy enough to keep the generator light."""
    path = unpack(bench, traces, "cubes_push")
    counts = [count for count in (1, 2, 4, 8, 16) if count <= len(bench.cores)]
    results: dict[int, Series] = defaultdict(Series)
    for workers in in_turn(counts, rounds):
        encode = bench.route("encode")
        routes = [encode, bench.route("decode", listen_port(encode))]
        with bench.snaprelay(routes, None, workers) as running:
            figures = bench.load(running.port, None, clients=32 * counts[-1], trace=path,
                                 pattern="saturate", rate_hz=3, pid_relay=running.pid)
        results[workers].add({"rate": figures["carried"] / figures["seconds"],
                              "cores": figures["relay_cpu_seconds"] / figures["seconds"],
                              "cpu_us": 1e6 * figures["relay_cpu_seconds"] / figures["carried"]})
    print_table("Workers", ["workers", "frames per second", "× one worker", "cores used",
                            "CPU per frame, µs"],
                [[str(workers), spread(own["rate"]),
                  spread(ratios(own["rate"], results[1]["rate"]), 2), spread(own["cores"], 2),
                  spread(own["cpu_us"], 1)] for workers, own in results.items()])
