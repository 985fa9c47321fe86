"""The predictors and the errors of rigid bodies. Vectors of three wrap at 32 bits."""


from .arithmetic import clamp, dot, fold, log_of, nudge, short, signed, top_bit, unfold
from .errors import STARTS, bucket_bits, bucket_of


def s32(value):
    return signed(value, 32)


def plus(a, b):
    return [s32(x + y) for x, y in zip(a[:3], b)]


def minus(a, b):
    return [s32(x - y) for x, y in zip(a[:3], b)]


def halved(a):
    return [x >> 1 for x in a[:3]]


def norm(a):
    return sum(map(abs, a[:3]))


class Mix:
    """A weighted sum of cues. A row of weights serves two cues, axis by axis."""

    def __init__(self, weights, cues, doubt):
        self.weights, self.shift = weights, clamp((doubt >> 8) - 1, 0, 20)
        self.cues = [
            [self.scaled(cue[axis]) for axis in range(3) for cue in cues[at:at + 2]]
            for at in range(0, len(cues), 2)
        ]
        self.sum = [
            s32(total >> 11 << self.shift) >> 6 for total in self.by_axis(self.cues, weights)
        ]

    def scaled(self, value):
        return short(s32(value << 4) >> self.shift)

    def by_axis(self, a, b):
        return [
            s32(sum(dot(x[at:at + 2], y[at:at + 2]) for x, y in zip(a, b))) for at in (0, 2, 4)
        ]

    def learn(self, errors, youth):
        cues, pulls = [[clamp(cue, -2047, 2047) for cue in row] for row in self.cues], []
        for error, energy in zip(errors, self.by_axis(cues, cues)):
            log = 13 * 256 + 96 * youth - log_of(energy // 4 + 2000) // 2
            pulls += 2 * [clamp(self.scaled(error), -34, 34) * (256 + log % 256 << log // 256 >> 8)]
        for weights, row in zip(self.weights, cues):
            nudge(weights, [16 * cue for cue in row], pulls)


class BodyErrors:
    def __init__(self, coder, stats, gait, known):
        self.coder, self.stats, self.gait, self.surprises = coder, stats, gait, []
        rate = min(top_bit(gait.seen + 1), 7)
        gait.centres[:] = [
            short(c + (signed(k - c, 16) >> rate)) for k, c in zip(known, gait.centres)
        ]
        self.known = [signed(k - c, 16) for k, c in zip(known, gait.centres)]

    def expected(self):
        gait, at, before = self.gait, len(self.surprises), [0] + self.surprises
        carried = gait.latest[at] * before[-1] + gait.earlier[at] * sum(before[:-1]) >> 12
        gauge = dot(self.known, gait.gauges[at // 3]) >> 12
        return clamp(7 * 256 + gauge + (gait.bias[at] >> 3) + carried, 512, 24 * 256)

    def code_span(self, folded):
        doubt = self.expected()
        half = (doubt >> 7) - 4
        shift = max(half // 2 - 4, 0)
        model = self.stats.errors[len(self.surprises)][min(half, 10 + half % 2)]
        symbol = self.coder.symbol(model, bucket_of(folded >> shift))
        log = 13 * 256 if symbol == 15 else log_of(4 * (STARTS[symbol] + STARTS[symbol + 1]))
        self.surprises.append(clamp(log + shift * 256 - doubt, -326, 2047))
        if symbol == 15:
            top = self.coder.uniform(top_bit(folded), 32)
            return 1 << top, top
        return STARTS[symbol] << shift, bucket_bits(symbol) + shift

    def code(self, bases, targets, values):
        """Each value is predicted to be its base and its target's 16ths."""
        centres = [base + ((s32(target) >> 3) + 1 >> 1) for base, target in zip(bases, targets)]
        signs = [-1 if target & 8 else 1 for target in targets]
        folded = [
            fold(-s32(sign * (centre - value))) % 2**32
            for sign, centre, value in zip(signs, centres, values)
        ]
        starts, counts = zip(*map(self.code_span, folded))
        if sum(counts) > 24 or self.coder.knows:
            offsets = [self.coder.bits(f - start, n) for f, start, n in zip(folded, starts, counts)]
        else:
            bits = self.coder.bits(0, sum(counts))
            offsets = [(bits >> sum(counts[:at])) % 2 ** counts[at] for at in range(3)]
        return [
            centre + sign * unfold(start + offset)
            for centre, sign, start, offset in zip(centres, signs, starts, offsets)
        ]

    def learn(self, youth):
        gait, before = self.gait, [0] + self.surprises
        pushes = [min(surprise, 896) * (8 + 3 * youth) for surprise in self.surprises]
        nudge(gait.latest, [3 * surprise for surprise in before], pushes)
        nudge(gait.earlier, [3 * sum(before[:at]) for at in range(6)], pushes)
        nudge(gait.bias, [2048] * 6, pushes)
        for half in 0, 1:
            nudge(gait.gauges[half], self.known, [sum(pushes[3 * half:3 * half + 3]) >> 1] * 8)
