#!/usr/bin/python3
"""Runs the decoder that docs/bitstream.md spells out on the byte codec's golden vectors."""
import re
import unittest
from pathlib import Path
from types import SimpleNamespace

HERE = Path(__file__).resolve().parent


def load_spec():
    names = {}
    page = (HERE.parents[1] / "docs/bitstream.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    return SimpleNamespace(**names)


def digest(data):
    value = 2166136261
    for byte in data:
        value = (value ^ byte) * 16777619 % 2**32
    return value


class Specification(unittest.TestCase):
    def test_decodes_the_vectors_to_the_same_frames_and_states(self):
        spec = load_spec()
        paths = sorted(HERE.glob("golden/bytes_*.txt"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.check(spec, [line.split() for line in path.read_text().splitlines()])

    def check(self, spec, lines):
        prior = b""
        if lines[0][0] == "profile":
            prior = spec.profile_sections(bytes.fromhex(lines.pop(0)[1]))[1]
        states = []
        for form, distance, frame_digest, body_digest, text in lines:
            method, body = None, prior or spec.FRESH
            if int(distance) <= len(states):
                method, body = spec.BYTES, states[-int(distance)]
            frame = payload = bytes.fromhex(text.strip("-"))
            if form == "coded":
                method, rest = spec.read_method(payload, method, False)
                self.assertEqual(method, spec.BYTES)
                frame, body = spec.decode(body, rest)
            else:
                body = spec.absorb(body, frame)
            place = f"frame {len(states)}"
            self.assertEqual(digest(frame), int(frame_digest), place)
            self.assertEqual(digest(body), int(body_digest), place)
            states.append(body)


if __name__ == "__main__":
    unittest.main()
