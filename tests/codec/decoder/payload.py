"""A payload's method, and a profile's sections."""


BYTES, INFERRED, SCHEMA = range(3)


def read_method(payload, reference_method, has_schema):
    usual = SCHEMA if has_schema else BYTES
    rest = payload.lstrip(b"\xff")
    steps = len(payload) - len(rest)
    method = ((usual if reference_method is None else reference_method) + steps) % 3
    assert steps < 3 and (has_schema or method != SCHEMA)
    return method, rest


def profile_sections(profile):
    assert profile[:5] == b"SNRP\x01" and len(profile) <= 65536
    at, sections = 5, []
    for _ in range(7):
        size = shift = 0
        while profile[at] >= 128:
            size, shift, at = size | profile[at] % 128 << shift, shift + 7, at + 1
        size, at = size | profile[at] << shift, at + 1
        sections.append(profile[at:at + size])
        at += size
    assert at + 4 == len(profile)
    return sections
