#!/usr/bin/python3
"""Runs the decoder that docs/bitstream*.md spell out on the golden vectors."""
import io
import re
import struct
import unittest
from pathlib import Path
from types import SimpleNamespace
from typing import Any

HERE = Path(__file__).resolve().parent
FIXED, COUNTED, REST = range(3)


def load_spec(*pages: str) -> SimpleNamespace:
    names: dict[str, Any] = {}
    for page in pages:
        text = (HERE.parents[1] / "docs" / f"{page}.md").read_text(encoding="utf-8")
        for block in re.finditer(r"```python\n(.*?)```", text, re.DOTALL):
            lines_before = "\n" * text.count("\n", 0, block.start(1))
            exec(compile(lines_before + block[1], f"docs/{page}.md", "exec"), names)
    return SimpleNamespace(**names)


SPEC = load_spec("bitstream")
RECORDS = load_spec(*(f"bitstream-{page}" for page in ("records", "tables", "values", "bodies")))


def digest(data: bytes) -> int:
    value = 2166136261
    for byte in data:
        value = (value ^ byte) * 16777619 % 2**32
    return value


class SchemaReader(io.BytesIO):
    """The wire form of docs/schemas.md."""

    def number(self) -> int:
        byte = self.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * self.number()

    def string(self) -> bytes:
        return self.read(self.number())

    def index(self) -> int | None:
        number = self.number()
        return number - 1 if number else None

    def kinds(self) -> list[SimpleNamespace]:
        self.read(1)
        self.string()
        return [SimpleNamespace(
            name=self.string(), direction=self.number(), tag=self.string(), mask=self.string(),
            tag_offset=self.number(), tables=[self.table() for _ in range(self.number())])
            for _ in range(self.number())]

    def table(self) -> SimpleNamespace:
        table = SimpleNamespace(name=self.string(), size=self.number(), parent=self.index(),
                                key=self.index(), how=self.number())
        table.count = [self.number() for _ in range({FIXED: 1, COUNTED: 2, REST: 0}[table.how])]
        table.fixed = table.how == FIXED and table.parent is None
        table.fields = [self.field() for _ in range(self.number())]
        return table

    def field(self) -> SimpleNamespace:
        self.string()
        kind, offset, size, more = self.read(1)[0], self.number(), self.number(), {}
        while attribute := self.number():
            more[attribute] = self.string()
        shift, width = more.get(1, (0, 8 * size))
        return SimpleNamespace(
            type=kind % 128, order="big" if kind >= 128 else "little", offset=offset, size=size,
            shift=shift, width=width, meaning=more.get(2, [0])[0], component=more.get(3, [0])[0],
            period=int.from_bytes(more.get(4, b""), "little"),
            bounds=struct.unpack("<2d", more[5]) if 5 in more else None,
            rate=int.from_bytes(more[6], "little") if 6 in more else None)


def split_frame(kind: SimpleNamespace, frame: bytes) -> list[bytes] | None:
    """For the vectors' schemas, which have no child tables."""
    tables: list[bytes] = []
    for table in kind.tables:
        count = table.count[0] if table.how == FIXED else len(frame) // table.size
        if table.how == COUNTED:
            owner, field = table.count
            count = RECORDS.load(kind.tables[owner].fields[field], tables[owner])
        if count * table.size > len(frame):
            return None
        tables.append(frame[:count * table.size])
        frame = frame[count * table.size:]
    return None if frame else tables


class Lane:
    def __init__(self, profile: bytes) -> None:
        schema, *self.priors = SPEC.profile_sections(profile) if profile else [b""] * 4
        self.kinds = SchemaReader(schema).kinds() if schema else []
        self.states: list[tuple[int, bytes]] = []

    def receive(self, coded: bool, distance: int, payload: bytes) -> bytes:
        last, body = self.states[-distance] if distance <= len(self.states) else (None, b"")
        frame, tables = payload, None
        if coded:
            method, payload = SPEC.read_method(payload, last, bool(self.kinds))
        else:
            tables = split_frame(self.kinds[0], frame) if self.kinds else None
            method = SPEC.BYTES if tables is None else SPEC.SCHEMA
        body, prior = body if method == last else b"", self.priors[method]
        if method != SPEC.BYTES:
            _, tables, body = RECORDS.code_frame(
                RECORDS.Coder(payload if coded else None),
                self.kinds if method == SPEC.SCHEMA else None, 0, body, prior, (0, tables))
            frame = b"".join(tables or [])
        elif coded:
            frame, body = SPEC.decode(body or prior or SPEC.FRESH, payload)
        else:
            body = SPEC.absorb(body or prior or SPEC.FRESH, frame)
        self.states.append((method, body))
        return frame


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
