"""Collects each round's figures, and prints Markdown."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median
from typing import TypeVar

from processes import Figures

T = TypeVar("T")


class Series:
    """One subject's figures in one scenario: a list for each name, with a value per round."""

    def __init__(self) -> None:
        self.rounds: dict[str, list[float]] = defaultdict(list)

    def add(self, figures: Figures) -> None:
        for name, value in figures.items():
            self.rounds[name].append(value)
        print(".", end="", file=sys.stderr, flush=True)

    def __getitem__(self, name: str) -> list[float]:
        return self.rounds[name]


def in_turn(subjects: Sequence[T], rounds: int) -> Iterator[T]:
    """Each round starts with another subject, so that none always follows the same one."""
    for start in range(rounds):
        for offset in range(len(subjects)):
            yield subjects[(start + offset) % len(subjects)]


def ratios(ours: list[float], theirs: list[float]) -> list[float]:
    """Round by round, so that a slow spell of the machine falls on both sides."""
    return [a / b for a, b in zip(ours, theirs)]


def spread(values: list[float], digits: int = 0) -> str:
    """The median, then the range."""
    def text(value: float) -> str:
        return f"{round(value, digits) + 0:,.{digits}f}"
    low, high = text(min(values)), text(max(values))
    return text(median(values)) + ("" if low == high else f" ({low}–{high})")


def print_table(title: str, header: list[str], rows: list[list[str]], labels: int = 1) -> None:
    """The first `labels` columns are text, and the rest are figures."""
    rule = ["---"] * labels + ["---:"] * (len(header) - labels)
    print(file=sys.stderr, flush=True)
    print(f"### {title}\n")
    for row in header, rule, *rows:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


class Comparisons:
    """The ratios to a peer, gathered from all scenarios into one table."""

    def __init__(self) -> None:
        self.rows: list[list[str]] = []

    def add(self, what: str, values: list[float], peer: str) -> None:
        self.rows.append([what, peer, spread(values, 2)])

    def print(self) -> None:
        if self.rows:
            print_table("Ratios", ["", "against", "ratio"], self.rows, labels=2)


def players_per_core(cpu_us_per_tick: float, busy: float = 1) -> float:
    """At 60 Hz, to two figures."""
    return float(f"{busy * 1e6 / 60 / cpu_us_per_tick:.2g}")


def print_capacity(cpu_us_per_tick: dict[str, float]) -> None:
    rows = []
    for workload, cpu_us in cpu_us_per_tick.items():
        players = players_per_core(cpu_us, busy=0.5)
        rows.append([workload, *(f"{players * cores:,.0f}" for cores in (1, 8, 80))])
    if rows:
        print_table("Capacity, calculated: players at 60 Hz with the cores half busy",
                    ["route", "per core", "per machine of 8 cores", "per fleet of 10"], rows)
