"""The folders of daemon/ keep their order, and the check of that can fail."""

import subprocess
import sys

import pytest

from harness import ROOT


def check(folder):
    return subprocess.run([sys.executable, ROOT / ".ci" / "layering.py", folder],
                          capture_output=True, text=True)


def test_no_folder_includes_a_later_one_and_none_include_each_other():
    result = check(ROOT / "daemon")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("includes, fault", [
    ({"link/a.hpp": "base/b.hpp", "net/c.hpp": "metrics/d.hpp"}, ""),
    ({"codec/a.hpp": "link/b.hpp"}, "codec comes before link, but codec/a.hpp:1 includes link/"),
    ({"session/a.hpp": "../log/b.hpp"}, "session comes before log"),
    ({"codec/format/x/a.hpp": "codec/encoder/b.hpp"}, "codec/format comes before codec/encoder"),
    ({"log/a.hpp": "net/b.hpp", "net/c.hpp": "log/d.hpp"}, "include each other"),
    ({"relay/x/y/a.hpp": "relay/x/z/b.hpp", "relay/x/z/c.hpp": "relay/x/y/d.hpp"},
     "relay/x/z/c.hpp:1 includes relay/x/y/d.hpp"),
    ({"relay/a.hpp": "relay/x/b.hpp", "relay/x/c.hpp": "relay/d.hpp"}, "include each other"),
    ({"cli/x/a.hpp": "cli/y/a.hpp", "cli/y/a.hpp": "cli/z/a.hpp", "cli/z/a.hpp": "cli/x/a.hpp"},
     "include each other"),
    ({"misc/a.hpp": "base/b.hpp"}, "misc has no place")])
def test_it_names_the_include_at_fault(tmp_path, includes, fault):
    for source, target in includes.items():
        for path in tmp_path / source, tmp_path / target.removeprefix("../"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        (tmp_path / source).write_text(f'#include "{target}"\n')
    result = check(tmp_path)
    assert result.returncode == bool(fault) and fault in result.stderr
