"""A Motion's unit and grid."""

import math

from .arithmetic import clamp, limit, quotient, scale_by, signed, top_bit
from .floats import lowest_exponent, split, to_fixed, vote_on_type
from .plans import WORD, as_integer
from .stats import Grid


def amount_of(column, motion, bits):
    if motion.is_float:
        return to_fixed(split(bits, column.width), motion.unit)
    return scale_by(as_integer(column, bits), -motion.unit)


def change_of(column, motion, old, bits):
    if motion.is_float:
        return amount_of(column, motion, bits) - amount_of(column, motion, old)
    change = signed(bits - old, column.width)
    return 16 * limit(change) if motion.unit == -4 else scale_by(change, -motion.unit)


def sample_grid(motion, parts):
    exponent, top, grid = lowest_exponent(parts), parts.exponent + 59, motion.next_grid
    odd = parts.mantissa >> exponent - parts.exponent
    motion.next_grid = (
        Grid(odd if odd < 2**32 else 1, exponent, top)
        if motion.samples == 0
        else (Grid(math.gcd(grid.odd, odd), min(grid.exponent, exponent), max(grid.top, top)))
    )
    motion.samples += 1


def set_unit(motion, unit):
    unit = clamp(unit, -1200, 1200)
    if shift := motion.unit - unit:
        motion.change_level = clamp(motion.change_level + shift * 256, 0, 28 * 256)
        motion.error_level = clamp(motion.error_level + shift * 256, 0, 28 * 256)
        motion.least = motion.most = motion.rate_gain = 0
        motion.unit = unit


def review_scale(column, own, motion, bits):
    def step(grid):
        return grid.exponent + top_bit(grid.odd)

    finest, level, seen = -4, quotient(motion.change_level, 256), motion.next_grid
    if motion.is_float:
        fails, is_grid = motion.grid_misses > 8, seen.top - step(seen) < 20
        if fails or is_grid and step(seen) > step(motion.grid):
            motion.grid = seen if is_grid else Grid(1, seen.top)
        motion.grid.top = seen.top
        finest = -1200 if fails and motion.grid.exponent == seen.top else step(motion.grid) - 4
    if motion.unit < finest or not 10 <= level <= 19:
        set_unit(motion, max(finest, motion.unit + level - 15))
    motion.samples = motion.grid_misses = 0
    if column.content == WORD and bits:
        vote_on_type(column, own, bits, 4)
        if (own.float_votes > 0) != motion.is_float:
            motion.is_float ^= 1
            set_unit(motion, -4)
