"""Quaternions as x, y, z, w in 2**14 parts."""


from .arithmetic import clamp, dot


def product(p, q):
    (a, b, c, d), (x, y, z, w) = p, q
    return [
        part + 8192 >> 14
        for part in (
            a * w + b * z - c * y + d * x,
            b * w + c * x - a * z + d * y,
            c * w + a * y - b * x + d * z,
            d * w - a * x - b * y - c * z,
        )
    ]


def turned(start, turn):
    by = [clamp(part, -16384, 16384) for part in turn]
    half = min(dot(by, by) >> 15, 8192)
    return product(by + [16384 - half - (half * half >> 15)], start)


def turn_between(start, end):
    turn = product(end, [-start[0], -start[1], -start[2], start[3]])
    return [-part if turn[3] < 0 else part for part in turn[:3]]


def tilt_of(q):
    x, y, z, w = q
    return abs(z * x - w * y) + abs(z * y + w * x) + abs(2**27 - x * x - y * y) - 2**27 >> 15
