#!/usr/bin/python3
"""layering.py FOLDER: fails if the folders below it include each other, or against their order."""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Folder = tuple[str, ...]

# A folder may include only those before it. The key is their parent.
ORDERS: dict[Folder, list[str]] = {
    (): ["base", "schema", "codec", "link", "impair", "playout", "address", "session", "client",
         "connect", "log", "net", "metrics", "config", "token", "relay", "service", "analyze",
         "demo", "cli"],
    ("codec",): ["format", "encoder"],
    ("link",): ["transport", "stream"],
}
# These run on Linux alone, and may use the daemon's other plumbing as long as no cycle forms.
PLUMBING = {"log", "net", "metrics"}
# Stands for the files that lie in a folder itself, beside its subfolders.
OWN_FILES = "."


@dataclass(frozen=True)
class Include:
    source: Folder
    target: Folder
    place: str


def includes(root: Path) -> Iterator[Include]:
    for path in sorted(root.rglob("*.[ch]*")):
        if path.suffix not in {".c", ".h", ".cpp", ".hpp"}:
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if match := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line):
                found = [each for each in (path.parent / match[1], root / match[1])
                         if each.is_file()]
                if found:
                    yield Include(path.parent.relative_to(root).parts,
                                  found[0].resolve().parent.relative_to(root).parts,
                                  f"{path.relative_to(root)}:{number} includes {match[1]}")


def edges_by_parent(root: Path) -> dict[Folder, dict[tuple[str, str], str]]:
    """Each include, as an edge between two children of the deepest folder that holds both ends."""
    edges: dict[Folder, dict[tuple[str, str], str]] = defaultdict(dict)
    for include in includes(root):
        steps = zip((*include.source, OWN_FILES), (*include.target, OWN_FILES))
        for depth, (source, target) in enumerate(steps):
            if source != target:
                edges[include.source[:depth]].setdefault((source, target), include.place)
                break
    return edges


def name(parent: Folder, child: str) -> str:
    return "/".join(parent if child == OWN_FILES else (*parent, child))


def faults(root: Path) -> Iterator[str]:
    for folder in sorted(root.iterdir()):
        if folder.is_dir() and folder.name not in ORDERS[()]:
            yield f"{folder.name} has no place in the order of folders, in {Path(__file__).name}"
    for parent, edges in edges_by_parent(root).items():
        order = ORDERS.get(parent, [])
        graph: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
        for (source, target), place in edges.items():
            graph.add(target, source)
            if {source, target} <= set(order) and not {source, target} <= PLUMBING:
                if order.index(target) > order.index(source):
                    yield f"{name(parent, source)} comes before {name(parent, target)}, but {place}"
        try:
            graph.prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            yield ("folders include each other: " + " -> ".join(name(parent, c) for c in cycle)
                   + "".join(f"\n  {edges[pair]}" for pair in zip(cycle, cycle[1:])))


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]).resolve())) or None)
