"""What the codec must reach on the captures of real games, told nothing about them."""
import json
import subprocess

import pytest

from harness import BINARY, need_shared


@pytest.mark.parametrize("game, most_bytes", [
    ("godot", 110), ("cube2", 60), ("teeworlds", 65), ("openarena", 91.5)])
def test_bytes_per_frame_at_ack_distance_3(game, most_bytes):
    capture = need_shared(f"games/{game}.pcap.zst")
    result = subprocess.run([BINARY, "analyze", capture, "--ack-distance", "3", "--json"],
                            capture_output=True, text=True, check=True, timeout=120)
    assert json.loads(result.stdout)["coded_bytes_per_frame"] <= most_bytes
