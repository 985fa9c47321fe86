"""What the codec must reach on the traces, as a share of what a hand-written codec takes."""
import json
import subprocess
from statistics import mean

import pytest

from harness import BINARY, ROOT, need_shared

# Bytes per frame of Giesen's codec and of Quake 3's own, from the traces' README.
BASELINES = {"cubes": {"cubes_push": 361.1, "cubes_katamari": 427.8},
             "quake3": {"q3_ctf": 148.0, "q3_2v2": 68.9, "q3_duel": 62.3}}


def coded_bytes(trace, flags):
    result = subprocess.run(
        [BINARY, "analyze", need_shared(f"traces/{trace}.trace.zst"), "--json", *flags],
        capture_output=True, text=True, check=True, timeout=300)
    return json.loads(result.stdout)["coded_bytes_per_frame"]


@pytest.mark.parametrize("game, with_schema, most", [
    ("cubes", True, 0.90), ("quake3", True, 0.45), ("cubes", False, 1.05), ("quake3", False, 0.55)])
def test_mean_ratio_to_the_hand_written_codec(game, with_schema, most):
    flags = ["--schema", ROOT / f"config/schemas/{game}.yaml"] if with_schema else []
    assert mean(coded_bytes(trace, flags) / baseline
                for trace, baseline in BASELINES[game].items()) <= most


@pytest.mark.full
@pytest.mark.parametrize("trace, most_alone, most_with_schema", [
    ("shooter_struct", 120, 100), ("shooter_protobuf", 126, 110), ("shooter_msgpack", 126, 110),
    ("shooter_bitpacked", None, 110), ("shooter_struct_f32", 290, 250),
    ("shooter_protobuf_f32", 300, None), ("rocket_league_int", 121, 112),
    ("rocket_league_float", 170, 130), ("quakeworld", 45, None), ("melee", 60, None),
    ("ddnet", 14, 13.7)])
def test_bytes_however_a_game_is_serialised(trace, most_alone, most_with_schema):
    alone = coded_bytes(trace, []) if most_alone else float("inf")
    assert most_alone is None or alone <= most_alone
    if most_with_schema:
        with_schema = coded_bytes(trace, ["--schema", ROOT / f"config/schemas/{trace}.yaml"])
        assert with_schema <= min(most_with_schema, 1.03 * alone)
