"""A forward route against nginx and the floor, and the precision of injected delay."""

from collections import defaultdict
from statistics import median
from typing import NamedTuple

from processes import Bench, Figures
from tables import Series, Targets, in_turn, print_table, ratios, spread


class Scenario(NamedTuple):
    clients: int
    rate_hz: int
    pattern: str

    def __str__(self) -> str:
        manner = "all at once" if self.pattern == "burst" else "spread"
        return f"{self.clients:,} at {self.rate_hz} Hz, {manner}"


SCENARIOS = {f"{clients}-{pattern}": Scenario(clients, rate_hz, pattern)
             for clients, rate_hz in ((100, 60), (500, 60), (5000, 6))
             for pattern in ("spread", "burst")}
RELAYS = ["snaprelay", "nginx", "floor"]
DELAY_US = 20_000


def measure(bench: Bench, scenario: Scenario, subject: str) -> Figures:
    options = {**scenario._asdict(), "spin": int(len(bench.cores) > 1)}
    if subject == "direct":
        return bench.load(bench.server_port, bench.load_core, **options, seconds=1 / 3,
                          warm_up_seconds=0)
    relay = (bench.nginx() if subject == "nginx" else bench.floor() if subject == "floor"
             else bench.snaprelay([bench.route("forward")], bench.relay_core))
    with relay as running:
        empty_bytes = running.resident_bytes()
        figures = bench.load(running.port, bench.load_core, **options, pid_relay=running.pid)
        figures["session_bytes"] = (running.resident_bytes() - empty_bytes) / scenario.clients
    figures["cpu_us"] = 1e6 * figures["relay_cpu_seconds"] / figures["carried"]
    return figures


def compare(bench: Bench, names: list[str], rounds: int, targets: Targets) -> dict[str, float]:
    """Returns the CPU per player and tick, in µs: a datagram each way."""
    results: dict[str, dict[str, Series]] = {name: defaultdict(Series) for name in names}
    for turn, subject in enumerate(in_turn(RELAYS, rounds)):
        for name in names:
            if turn % len(RELAYS) == 0:
                results[name]["direct"].add(measure(bench, SCENARIOS[name], "direct"))
            results[name][subject].add(measure(bench, SCENARIOS[name], subject))
    rows = []
    for name, series in results.items():
        for subject in RELAYS:
            own = series[subject]
            for rank in "p50", "p99":
                key = f"round_trip_{rank}_us"
                own[rank].extend(a - b for a, b in zip(own[key], series["direct"][key]))
            rows.append([str(SCENARIOS[name]) if subject == RELAYS[0] else "", subject,
                         spread(own["cpu_us"], 2), spread(own["p50"]), spread(own["p99"]),
                         spread(own["loss_percent"], 2), spread(own["session_bytes"])])
    print_table("Forwarding", ["clients", "relay", "CPU per datagram, µs",
                               "added round trip p50, µs", "p99, µs", "loss, %",
                               "memory per session, B"], rows, labels=2)
    check_targets(results, targets)
    busy = results.get("500-spread")
    return {"`forward`": 2 * median(busy["snaprelay"]["cpu_us"])} if busy else {}


def check_targets(results: dict[str, dict[str, Series]], targets: Targets) -> None:
    def against(name: str, figure: str, peer: str, limit: float) -> None:
        if name in results:
            what = "CPU per datagram" if figure == "cpu_us" else "added round trip p50"
            values = ratios(results[name]["snaprelay"][figure], results[name][peer][figure])
            targets.check(f"{what}, {SCENARIOS[name]}", values, limit, f"× {peer}")

    against("500-burst", "cpu_us", "nginx", 0.85)
    for name in "100-spread", "500-spread", "5000-spread":
        against(name, "cpu_us", "nginx", 1)
        against(name, "cpu_us", "floor", 1.1)
    for name, scenario in SCENARIOS.items():
        if scenario.rate_hz == 60:
            against(name, "p50", "nginx", 0.5 if scenario.pattern == "burst" else 1.1)
    if "5000-spread" in results:
        many = results["5000-spread"]["snaprelay"]
        targets.check("memory per idle session, of 5,000", many["session_bytes"], 2048, "B", 0)
        if "500-spread" in results:
            values = ratios(many["cpu_us"], results["500-spread"]["snaprelay"]["cpu_us"])
            targets.check("CPU per datagram, 10 × the sessions", values, 1.3, "× that of 500")


def release_error(bench: Bench, rounds: int, targets: Targets) -> None:
    """The error is the whole one-way time less the delay, so it includes forwarding."""
    results: dict[int, Series] = defaultdict(Series)
    impair = {"to_server": {"delay": f"{DELAY_US // 1000}ms"}}
    for clients in in_turn([10, 100], rounds):
        with bench.snaprelay([bench.route("forward", impair=impair)], bench.relay_core) as running:
            figures = bench.load(running.port, bench.load_core, clients=clients, spin=1,
                                 warm_up_seconds=0.1, seconds=2 * bench.seconds)
        results[clients].add({rank: figures[f"up_{rank}_us"] - DELAY_US
                              for rank in ("p0", "p50", "p99")})
    print_table("Release error of a 20 ms delay",
                ["clients at 60 Hz", "least, µs", "p50, µs", "p99, µs"],
                [[str(clients), spread(own["p0"]), spread(own["p50"]), spread(own["p99"])]
                 for clients, own in results.items()])
    for clients, own in results.items():
        targets.check(f"release error p99, {clients} clients", own["p99"], 250, "µs", 0)
