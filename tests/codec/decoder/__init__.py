"""A decoder of bitstream version 1 that shares no code with the daemon's.

docs/bitstream.md explains the format, and leaves its exact arithmetic to these files. Integers
are unbounded, >> rounds towards minus infinity, and stored integers are little-endian. A failed
assert means that the payload or profile is malformed.
"""

from .byte_tables import FRESH
from .byte_walk import absorb, decode
from .frames import code_frame
from .payload import BYTES, SCHEMA, profile_sections, read_method
from .range_coder import Coder
from .schema_wire import SchemaReader, split_frame


class Lane:
    """One lane of frames to the client."""

    def __init__(self, profile: bytes) -> None:
        schema, *self.priors = profile_sections(profile) if profile else [b""] * 4
        self.kinds = SchemaReader(schema).kinds() if schema else []
        self.states: list[tuple[int, bytes]] = []

    def receive(self, coded: bool, distance: int, payload: bytes) -> bytes:
        last, body = self.states[-distance] if distance <= len(self.states) else (None, b"")
        frame, tables = payload, None
        if coded:
            method, payload = read_method(payload, last, bool(self.kinds))
        else:
            tables = split_frame(self.kinds[0], frame) if self.kinds else None
            method = BYTES if tables is None else SCHEMA
        body, prior = body if method == last else b"", self.priors[method]
        if method != BYTES:
            _, tables, body = code_frame(
                Coder(payload if coded else None),
                self.kinds if method == SCHEMA else None,
                0,
                body,
                prior,
                (0, tables),
            )
            frame = b"".join(tables or [])
        elif coded:
            frame, body = decode(body or prior or FRESH, payload)
        else:
            body = absorb(body or prior or FRESH, frame)
        self.states.append((method, body))
        return frame
