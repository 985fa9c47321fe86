"""The byte codec's range decoder, constant tables and state.

A stored frame runs through the same models, to teach them. So every call is also given the
value that the frame implies, which a decoder ignores and Known returns.
"""

import struct

from .arithmetic import signed


class RangeDecoder:
    def __init__(self, payload):
        self.payload, self.at, self.range = payload, 4, 0xFF000000
        self.value = int.from_bytes(payload[:4].ljust(4, b"\0"), "big")

    def refill(self):
        while self.range < 1 << 24:
            byte = self.payload[self.at] if self.at < len(self.payload) else 0
            self.value = (self.value << 8 | byte) % 2**32
            self.range, self.at = self.range << 8, self.at + 1

    def bit(self, probability, _known):
        bound = self.range * probability >> 16
        bit = int(self.value < bound)
        self.value -= 0 if bit else bound
        self.range = bound if bit else self.range - bound
        self.refill()
        return bit

    def bits(self, count, _known):
        self.range >>= count
        value = self.value // self.range % (1 << count)
        self.value -= value * self.range
        self.refill()
        return value


class Known:
    def bit(self, _probability, known):
        return int(known)

    def bits(self, _count, known):
        return known


def log_of(value):
    top = value.bit_length() - 1
    square, bits = value << 8 >> top << 22, 0
    for _ in range(8):
        square = square * square >> 30
        bits, square = bits * 2 + (square >> 31), square >> (square >> 31)
    return top * 128 + (bits + 1) // 2


PROBABILITY, power = {}, 1 << 31
for logit in range(1536):
    PROBABILITY[logit] = 2**47 // (2**31 + power)
    PROBABILITY[-logit] = 65536 - PROBABILITY[logit]
    power = power * 4271771996 >> 32

COUNTER_LOGIT = [log_of(2 * i + 1) - log_of(2047 - 2 * i) for i in range(1024)]
RATE = [100, 72, 56, 45, 38, 32, 28, 24, 21, 18, 16, 14, 12, 10, 8, 6]

COUNTS = [(seen - ones, ones) for seen in range(22) for ones in range(seen + 1)]


def tally_of(zeros, ones):
    if zeros + ones > 21:
        zeros, ones = (zeros * 5 + 4) // 8 if ones else 21, (ones * 5 + 4) // 8 if zeros else 21
    return COUNTS.index((zeros, ones))


# The three tallies that name no counts have the logit 0 and become tally 0.
TALLY_NEXT = [(tally_of(z + 1, o), tally_of(z, o + 1)) for z, o in COUNTS] + [(0, 0)] * 3
TALLY_LOGIT = [
    log_of(4 * o + 2 + (z * o > 0)) - log_of(4 * z + 2 + (z * o > 0)) for z, o in COUNTS
] + [0] * 3


def make_bell(spread):
    width = 4**spread
    mass = [16 + 65536 * width // (width + 2 * signed(i, 8) ** 2) for i in range(512)]
    return [
        [
            16
            * int(
                (
                    log_of(sum(mass[low + half:low + 2 * half]))
                    - log_of(sum(mass[low:low + half]))
                )
                / 16
            )
            for low in range(256)
        ]
        for half in (1 << place for place in range(8))
    ]


BELL = [make_bell(spread) for spread in range(8)]


def spread_of(error):
    return min(abs(signed(error, 8)).bit_length(), 7)


COUNTERS = dict(
    same_distance=1,
    same_size=1,
    larger=1,
    jump_returns=1,
    jump_aligns_ends=1,
    distance=65,
    jump_goes_forward=2,
    size_change=130,
    jump_length=130,
    run_break=130,
    match_length=130,
    run_holds=24,
    jumps=32,
    hit_by_note=256,
    hit_by_outcomes=256,
    number_bits=512,
    stream_bits=256,
)
WEIGHTS = dict(
    run_weights=2,
    hit_weights_by_spread=8,
    hit_weights_by_outcomes=8,
    number_weights_by_spread=16,
    number_weights_by_place=32,
    stream_weights_by_outcomes=4,
    stream_weights_by_place=8,
)
NEARNESS, AT, FRESH_WORDS = 0, {}, [20000]
for part, count in [*COUNTERS.items(), *WEIGHTS.items()]:
    AT[part] = len(FRESH_WORDS)
    FRESH_WORDS += [0x8000] * count if part in COUNTERS else [2000] * 8 * count
WORDS = struct.Struct(f"<{len(FRESH_WORDS)}H")
HEAD = struct.Struct("<IHHHH")  # frame size, mean misses, history size, distance, table bits
FRESH = HEAD.pack(0, 0, 0, 1, 10) + WORDS.pack(*FRESH_WORDS) + bytes(1 << 10)
