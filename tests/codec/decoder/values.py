"""Changed values that have no Motion. `t` is the TableCoder and `r` the RecordCoder."""


from .arithmetic import clamp, fold, log_of, signed, unfold
from .floats import join, lowest_exponent, split, to_fixed, vote_on_type
from .plans import FLOAT, WORD


def code_string(r, column):
    model, changes = r.t.stats.strings[0], 0
    for at in range(column.offset, column.offset + column.size):
        same = r.coder.bit(model.same[changes % 4 * 2 + (r.old[at] == 0)], r.now[at] == r.old[at])
        changes = changes % 2 * 2 + 1 - same
        if not same:
            high = r.coder.symbol(model.nibbles[16], r.now[at] >> 4)
            r.now[at] = high << 4 | r.coder.symbol(model.nibbles[high], r.now[at] % 16)


def promote(recent, value):
    value %= 2**32
    recent[:] = (
        [value]
        + [old for at, old in enumerate(recent) if old != value or value in recent[:at] or at > 1]
    )[: len(recent)]


def code_value(t, column, own, is_new, old, bits):
    def widen(low):
        return (old >> 32 << 32 | low % 2**32) % 2**column.width

    def mark(value):
        return value * 0x9E3779B97F4A7C15 % 2**64 >> 58

    place = (old + (t.first_column + column.index) * 0x632BE5AB) * 0x9E3779B1 % 2**32 >> 20
    successors, tried = t.stats.successors[place % len(t.stats.successors)], {mark(old)}
    for at, guess in enumerate(
        map(
            widen,
            [
                successors[0],
                old + own.changes[0],
                successors[1],
                old + own.changes[1],
                own.values[0],
                t.stats.columns[own.twin].values[0],
                own.values[1],
                0,
            ],
        )
    ):
        if mark(guess) not in tried and t.coder.bit(own.guessed[2 * at + is_new], bits == guess):
            bits, own.hits = guess, min(own.hits + 1 - is_new, 255)
            break
        tried.add(mark(guess))
    else:
        latest = [widen(other.values[0]) for other in t.stats.columns]
        bits = code_miss(t, column, own, is_new, [old, widen(own.values[0])], latest, bits)
        own.misses = min(own.misses + 1 - is_new, 255)
    promote(successors, bits)
    promote(own.values, bits)
    if not is_new:
        promote(own.changes, bits - old)
    if column.content == WORD and bits:
        vote_on_type(column, own, bits, 1)
    return bits


def code_miss(t, column, own, is_new, anchors, latest, bits):
    coder, width, table = t.coder, column.width, t.table
    parts = split(bits, width) if column.content in (FLOAT, WORD) else None
    whole = parts and coder.bit(
        own.is_whole, parts.mantissa and lowest_exponent(parts) >= 0 > parts.exponent
    )

    def number(value):
        return to_fixed(split(value, width), 0) if whole else value

    def apart(anchor):
        return fold(signed(number(bits) - number(anchor), 64 if whole else width))

    def cost(model, bit):
        chance = model.value >> 2 | 1
        return 14 * 256 - log_of(chance if bit else 2**14 - chance)

    models, twin, choice = own.anchor[3 * is_new:3 * is_new + 3], own.twin, 0
    table.misses += 1
    if coder.knows:
        least, choice = min(
            (
                apart(anchor).bit_length() * 256
                + cost(models[0], at // 2)
                + cost(models[1 + at // 2], at % 2),
                at,
            )
            for at, anchor in enumerate(anchors + [latest[twin], 0])
        )
        length, at = min((apart(value).bit_length(), at) for at, value in enumerate(latest[:256]))
        if table.misses % 4 == 0 and length < least // 256 - 8:
            twin, choice = at, 2
    high = coder.bit(models[0], choice // 2)
    choice = 2 * high + coder.bit(models[1 + high], choice % 2)
    if choice == 2 and coder.bit(table.new_twin, twin != own.twin):
        own.twin = coder.uniform(twin, len(latest))
    anchor = (anchors + [latest[own.twin], 0])[choice]

    first, length = clamp(own.lengths[is_new] // 4 - 7, -7, 50), apart(anchor).bit_length()
    symbol = coder.symbol(table.lengths[is_new], min((length - first) % 2**32, 15))
    length = coder.uniform(length, 65) if symbol == 15 else max(first + symbol, 0)
    own.lengths[is_new] += 4 * min(length, 63) + 2 - own.lengths[is_new] >> 2
    value = signed(number(anchor) + unfold(coder.below_top(apart(anchor), length)), 64)
    return join(value < 0, abs(value), 0, width) if whole else value % 2**width
