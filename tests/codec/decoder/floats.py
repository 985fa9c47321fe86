"""Floats as integers.

A float's size is mantissa * 2**exponent. The mantissa is 0 for zeros, subnormals, infinities
and NaNs, and otherwise has 60 bits.
"""

from types import SimpleNamespace

from .arithmetic import clamp, top_bit


FORMATS = {32: (23, 255), 64: (52, 2047)}


def split(bits, width):
    fraction, top = FORMATS[width]
    biased = bits >> fraction & top
    mantissa = (bits % 2**fraction + 2**fraction) << 59 - fraction if 0 < biased < top else 0
    return SimpleNamespace(
        mantissa=mantissa, exponent=biased - top // 2 - 59, negative=bits >> width - 1
    )


def join(negative, size, exponent, width):
    fraction, top = FORMATS[width]
    size %= 2**64
    return size and (
        negative << width - 1
        | (exponent + top_bit(size) + top // 2 & top) << fraction
        | (size << fraction >> top_bit(size)) % 2**fraction
    )


def to_fixed(parts, unit):
    size = parts.mantissa >> max(unit - parts.exponent, 0)
    return -size if parts.negative else size


def lowest_exponent(parts):
    return parts.exponent + top_bit(parts.mantissa & -parts.mantissa)


def vote_on_type(column, own, bits, weight):
    fraction, top = FORMATS[column.width]
    is_float = -24 <= (bits >> fraction & top) - top // 2 < 24
    own.float_votes = clamp(own.float_votes + (weight if is_float else -weight), -16, 16)
