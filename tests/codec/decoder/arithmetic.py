"""Integer helpers. Logarithms are to base 2, piecewise linear, in 256ths."""


NONE = 0xFFFF


def signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def clamp(value, least, most):
    return max(least, min(value, most))


def limit(change):
    return clamp(change, -(2**26), 2**26)


def short(value):
    return clamp(value, -32768, 32767)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def top_bit(value):
    return max(value, 1).bit_length() - 1


def log_of(value):
    return (top_bit(value) - 1) * 256 + (max(value, 1) << 8 >> top_bit(value))


def log24(value):
    return log_of(value % 2**24)


def dot(a, b):
    return signed(sum(x * y for x, y in zip(a, b)), 32)


def fold(value):
    return (signed(-value, 64) << 1 ^ signed(-value, 64) >> 63) % 2**64


def unfold(folded):
    return -(folded >> 1 ^ -(folded & 1))


def scale_by(value, shift):
    if shift <= 0:
        return clamp(value >> -shift, -(2**60), 2**60)
    return clamp(value << min(shift, 60), -(2**60), 2**60)


def nudge(weights, cues, pulls):
    for at, (cue, pull) in enumerate(zip(cues, pulls)):
        weights[at] = short(weights[at] + ((cue * pull >> 16) + 1 >> 1))
