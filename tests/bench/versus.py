"""An encode route beside the release's, over a link with a round trip of 100 ms."""

import threading
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from coded import unpack
from prices import Cost
from processes import Bench, Figures, Running
from tables import Series, in_turn, print_table, ratios, spread

ONE_WAY = "50ms"
WARM_UP_SECONDS = 2


class Case(NamedTuple):
    trace: str
    schema: str
    # Few enough that the release's decode route and the generator fit on one core.
    players: int
    # At 1% loss. The release has no repair, and only loses those frames.
    repair: bool = False

    def __str__(self) -> str:
        return ", ".join([self.trace, "schema" if self.schema else "no schema",
                          *(["repair at 1% loss"] if self.repair else [])])


CASES = {"versus-q3": Case("q3_ctf", "quake3", 50),
         "versus-q3-repair": Case("q3_ctf", "quake3", 50, repair=True),
         "versus-cubes": Case("cubes_push", "cubes", 24),
         "versus-cubes-repair": Case("cubes_push", "cubes", 24, repair=True),
         "versus-protobuf": Case("shooter_protobuf", "", 12)}


def sent_totals(relay: Running) -> list[float]:
    return [relay.metric(f"snaprelay_{name}_total", 'direction="to_client"')
            for name in ("frames_sent", "payload_bytes", "wire_bytes")]


def measure(bench: Bench, path: Path, case: Case, repair: bool) -> Figures:
    settings: dict[str, Any] = {"repair": "auto"} if repair else {}
    if case.schema:
        settings["schema"] = str(bench.schemas / f"{case.schema}.yaml")
    network = {"delay": ONE_WAY, "loss": "1%" if case.repair else "0%", "seed": 1}
    with (bench.snaprelay([bench.route("encode", **settings)], bench.relay_core) as near,
          bench.snaprelay([bench.route("decode", near.port, impair=network)],
                          bench.load_core) as far):
        empty_bytes = near.resident_bytes()
        # Bytes count from shortly before the warm-up ends, so that the scrape's CPU time does not.
        before: list[float] = []
        threading.Timer(WARM_UP_SECONDS - 0.3, lambda: before.extend(sent_totals(near))).start()
        report = bench.load(far.port, bench.load_core, clients=case.players, trace=path,
                            pattern="burst", warm_up_seconds=WARM_UP_SECONDS,
                            seconds=3 * bench.seconds, pid_relay=near.pid)
        grown_bytes = near.resident_bytes() - empty_bytes
        frames, plain, wire = (a - b for a, b in zip(sent_totals(near), before, strict=True))
    return {"cpu_us": 1e6 * report["relay_cpu_seconds"] / (60 * case.players * report["seconds"]),
            "session_kib": grown_bytes / case.players / 1024,
            "plain_bytes": plain / frames, "frame_bytes": wire / frames,
            "loss_percent": report["loss_percent"]}


def compare(today: Bench, release: Bench, traces: Path, names: list[str],
            rounds: int) -> list[Cost]:
    results: dict[tuple[Case, Bench], Series] = defaultdict(Series)
    cases = [CASES[name] for name in names]
    for case in cases:
        for bench in in_turn([today, release], rounds):
            results[case, bench].add(measure(bench, unpack(today, traces, case.trace), case,
                                             case.repair and bench is today))

    def columns(case: Case, figure: str, digits: int) -> list[str]:
        ours, theirs = results[case, today][figure], results[case, release][figure]
        return [spread(ours, digits), spread(ratios(ours, theirs), 2)]

    print_table(
        "Beside the release",
        ["stream", "CPU per frame, µs", "× release", "memory per session, KiB", "× release",
         "link bytes per frame", "× release", "frames lost, %"],
        [[str(case), *columns(case, "cpu_us", 1), *columns(case, "session_kib", 0),
          *columns(case, "frame_bytes", 0), spread(results[case, today]["loss_percent"], 1)]
         for case in cases])
    return [Cost(str(case), *(median(results[case, today][figure])
                              for figure in ("cpu_us", "plain_bytes", "frame_bytes")))
            for case in cases]
