"""The first release, built as its users build it, for today's build to be measured against."""

import copy
import subprocess
from pathlib import Path

from processes import ROOT, Bench

COMMIT = "f3d8f25"


def released(bench: Bench, folder: Path) -> Bench:
    """The same bench with the release's binary and schemas, which are built in `folder` once."""
    source = folder / "source"
    if not (folder / "snaprelay").exists():
        source.mkdir(parents=True, exist_ok=True)
        for command in (["git", "-C", ROOT, "archive", "-o", folder / "source.tar", COMMIT],
                        ["tar", "-C", source, "-xf", folder / "source.tar"],
                        ["cmake", "-S", source, "-B", folder, "-GNinja", "-DCMAKE_UNITY_BUILD=ON"],
                        ["cmake", "--build", folder, "--target", "snaprelay"]):
            subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    former = copy.copy(bench)
    former.binary, former.schemas = folder / "snaprelay", source / "config" / "schemas"
    return former
