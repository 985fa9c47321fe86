"""A value's distance from its prediction. `t` is the TableCoder."""


from .arithmetic import clamp, fold, log_of, quotient, scale_by, signed, top_bit, unfold
from .floats import FORMATS, join, lowest_exponent, split, to_fixed


STARTS = [0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256, 512]


def bucket_of(scaled):
    return sum(start <= scaled for start in STARTS) - 1


def bucket_bits(symbol):
    return top_bit(STARTS[symbol + 1] - STARTS[symbol])


def code_error(t, motion, folded, log_error):
    coder, half = t.coder, clamp(log_error + 256 >> 7, 0, 100)
    shift, length = max(half // 2 - 3, 0), folded.bit_length()
    model = t.table.narrow_errors[half] if half < 8 else motion.wide_errors[half % 2]
    symbol = coder.symbol(model, bucket_of(folded >> shift))
    if symbol == 15:
        excess, most = length - shift - 10, 54 - shift
        is_small = most >= 4 and coder.bits(excess < 4, 1)
        excess = coder.bits(excess, 2) if is_small else coder.uniform(excess, most + 1)
        return coder.below_top(folded, shift + 10 + excess)
    if symbol == 0 and shift >= 3:
        symbol = coder.symbol(
            motion.fine_errors, length if length < 4 else 4 + min(shift - length, 11)
        )
        if symbol == 15:
            return coder.bits(folded, max(shift - 11, 0))
        return coder.below_top(folded, symbol if symbol < 4 else max(shift + 4 - symbol, 0))
    start = STARTS[symbol] << shift
    return start + coder.bits(folded - start, bucket_bits(symbol) + shift)


def code_near(t, motion, value, centre, flip, old, width, log_error):
    """Leaves no room for `old`. With `flip`, the number below the centre is the nearer."""

    def number(one):
        return fold(signed(centre - one if flip else one - centre, width))

    excluded = 2**64 - 1 if old is None else number(old)
    folded = code_error(t, motion, number(value) - (number(value) > excluded), log_error)
    miss = unfold((folded + (folded >= excluded)) % 2**64)
    return signed(centre - miss if flip else centre + miss, 64)


def steps_on(grid, bits, width):
    parts = split(bits, width)
    steps = to_fixed(parts, grid.exponent)
    fits = parts.mantissa and lowest_exponent(parts) >= grid.exponent and abs(steps) < 2**59
    return steps // grid.odd if bits == 0 or fits and steps % grid.odd == 0 else None


def code_float(t, motion, width, old, bits, target, log_error):
    coder, grid, fraction = t.coder, motion.grid, FORMATS[width][0]
    steps, shift = steps_on(grid, bits, width), motion.unit - grid.exponent
    motion.was_on_grid = coder.bit(motion.on_grid[motion.was_on_grid], steps is not None)
    if motion.was_on_grid:
        halves = quotient(scale_by(target, shift + 1), grid.odd)
        steps = code_near(
            t,
            motion,
            steps or 0,
            halves + 1 >> 1,
            halves % 2,
            steps_on(grid, old, width),
            64,
            log_error + shift * 256 - log_of(grid.odd),
        )
        return join(steps < 0, abs(steps) * grid.odd, grid.exponent, width)
    motion.grid_misses += 1
    coarser = max(top_bit(abs(target)) - fraction, 0)
    steps, centre = to_fixed(split(bits, width), motion.unit + coarser), target >> coarser
    if not coder.bit(motion.is_normal, 0 < abs(steps) < 2**59):
        return coder.bits(bits, width)
    folded = code_error(t, motion, fold(steps - centre), log_error - coarser * 256)
    steps = signed(centre + unfold(folded), 64)
    finer = max(fraction - top_bit(abs(steps)), 0)
    return join(
        steps < 0,
        abs(steps) << finer | coder.bits(bits, finer),
        motion.unit + coarser - finer,
        width,
    )
