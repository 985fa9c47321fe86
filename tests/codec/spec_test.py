#!/usr/bin/python3
"""Runs the reference decoder on the golden vectors."""
import unittest
from pathlib import Path

from decoder import Lane

HERE = Path(__file__).resolve().parent


def digest(data: bytes) -> int:
    value = 2166136261
    for byte in data:
        value = (value ^ byte) * 16777619 % 2**32
    return value


class Specification(unittest.TestCase):
    def test_decodes_the_vectors_to_the_same_frames_and_states(self) -> None:
        paths = sorted(HERE.glob("golden/*.txt"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.check([line.split() for line in path.read_text().splitlines()])

    def check(self, lines: list[list[str]]) -> None:
        lane = Lane(bytes.fromhex(lines.pop(0)[1]) if lines[0][0] == "profile" else b"")
        for index, (form, distance, frame_digest, body_digest, text) in enumerate(lines):
            frame = lane.receive(form == "coded", int(distance), bytes.fromhex(text.strip("-")))
            self.assertEqual(digest(frame), int(frame_digest), f"frame {index}")
            self.assertEqual(digest(lane.states[-1][1]), int(body_digest), f"state {index}")


if __name__ == "__main__":
    unittest.main()
