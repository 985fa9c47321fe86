"""A profile's schema, and a stored frame's tables."""

import io
import struct
from types import SimpleNamespace

from .plans import load


FIXED, COUNTED, REST = range(3)


class SchemaReader(io.BytesIO):
    """The wire form of docs/schema-wire.md."""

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
        return [
            SimpleNamespace(
                name=self.string(),
                direction=self.number(),
                tag=self.string(),
                mask=self.string(),
                tag_offset=self.number(),
                tables=[self.table() for _ in range(self.number())],
            )
            for _ in range(self.number())
        ]

    def table(self) -> SimpleNamespace:
        table = SimpleNamespace(
            name=self.string(),
            size=self.number(),
            parent=self.index(),
            key=self.index(),
            how=self.number(),
        )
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
            type=kind % 128,
            order="big" if kind >= 128 else "little",
            offset=offset,
            size=size,
            shift=shift,
            width=width,
            meaning=more.get(2, [0])[0],
            component=more.get(3, [0])[0],
            period=int.from_bytes(more.get(4, b""), "little"),
            bounds=struct.unpack("<2d", more[5]) if 5 in more else None,
            rate=int.from_bytes(more[6], "little") if 6 in more else None,
        )


def split_frame(kind: SimpleNamespace, frame: bytes) -> list[bytes] | None:
    """For the vectors' schemas, which have no child tables."""
    tables: list[bytes] = []
    for table in kind.tables:
        count = table.count[0] if table.how == FIXED else len(frame) // table.size
        if table.how == COUNTED:
            owner, field = table.count
            count = load(kind.tables[owner].fields[field], tables[owner])
        if count * table.size > len(frame):
            return None
        tables.append(frame[: count * table.size])
        frame = frame[count * table.size:]
    return None if frame else tables
