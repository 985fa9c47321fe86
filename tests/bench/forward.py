"""A forward route against the release, nginx and the floor, and the precision of injected delay."""

from collections import defaultdict
from statistics import median
from typing import NamedTuple

from processes import Bench, Figures
from tables import Comparisons, Series, in_turn, print_table, ratios, spread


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
RELAYS = ["snaprelay", "release", "nginx", "floor"]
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


def compare(bench: Bench, release: Bench, names: list[str], rounds: int,
            comparisons: Comparisons) -> dict[str, float]:
    """Returns the CPU per player and tick, in µs: a datagram each way."""
    results: dict[str, dict[str, Series]] = {name: defaultdict(Series) for name in names}
    for turn, subject in enumerate(in_turn(RELAYS, rounds)):
        for name in names:
            if turn % len(RELAYS) == 0:
                results[name]["direct"].add(measure(bench, SCENARIOS[name], "direct"))
            build = release if subject == "release" else bench
            results[name][subject].add(measure(build, SCENARIOS[name], subject))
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
    add_ratios(results, comparisons)
    busy = results.get("500-spread")
    return {"`forward`": 2 * median(busy["snaprelay"]["cpu_us"])} if busy else {}


def add_ratios(results: dict[str, dict[str, Series]], comparisons: Comparisons) -> None:
    for name, own in results.items():
        for figure, what in ("cpu_us", "CPU per datagram"), ("p50", "added round trip p50"):
            for peer in RELAYS[1:]:
                comparisons.add(f"{what}, {SCENARIOS[name]}",
                                ratios(own["snaprelay"][figure], own[peer][figure]), peer)


def delay_error(bench: Bench, rounds: int) -> None:
    """The error is the whole one-way time less the delay, so it includes forwarding."""
    results: dict[int, Series] = defaultdict(Series)
    impair = {"to_server": {"delay": f"{DELAY_US // 1000}ms"}}
    for clients in in_turn([10, 100], rounds):
        with bench.snaprelay([bench.route("forward", impair=impair)], bench.relay_core) as running:
            figures = bench.load(running.port, bench.load_core, clients=clients, spin=1,
                                 warm_up_seconds=0.1, seconds=2 * bench.seconds)
        results[clients].add({rank: figures[f"up_{rank}_us"] - DELAY_US
                              for rank in ("p0", "p50", "p99")})
    print_table("Error of an injected delay of 20 ms",
                ["clients at 60 Hz", "least, µs", "p50, µs", "p99, µs"],
                [[str(clients), spread(own["p0"]), spread(own["p50"]), spread(own["p99"])]
                 for clients, own in results.items()])
