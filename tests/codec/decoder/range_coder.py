"""The record codec's range coder.

Every call is also given the value that the frame implies. A decoder ignores it. A stored
frame runs through the same models with Coder(None), which returns it; what is done only `if
coder.knows` is a choice that a receiver must repeat for a stored frame.
"""

from ctypes import c_int16 as i16, c_uint16 as u16

from .arithmetic import top_bit


class Bit(u16):
    pass


class Dist(i16 * 16):
    pass


class Coder:
    def __init__(self, payload):
        self.knows, self.payload, self.at, self.range = (
            payload is None,
            payload or b"",
            0,
            0xFF << 56,
        )
        self.value = self.word() << 32 | self.word()

    def word(self):
        self.at += 4
        return int.from_bytes(self.payload[self.at - 4:self.at].ljust(4, b"\0"), "big")

    def narrow(self, start, size):
        self.value, self.range = self.value - start, size
        if size < 2**32:
            self.value, self.range = (self.value << 32 | self.word()) % 2**64, size << 32

    def bit(self, model, bit):
        if not self.knows:
            zeros = self.range - (self.range >> 14) * (model.value >> 2 | 1)
            bit = self.value >= zeros
            self.narrow(*((zeros, self.range - zeros) if bit else (0, zeros)))
        seen, flip = model.value % 8, 0x1FFF if bit else 0
        miss = model.value >> 3 ^ flip
        miss += -miss >> [2, 2, 3, 3, 4, 4, 4, 5][seen]
        model.value = (miss ^ flip) << 3 | min(seen + 1, 7)
        return int(bool(bit))

    def symbol(self, model, symbol):
        if not self.knows:
            part, starts = self.range >> 15, [0] + [model[s] + s for s in range(1, 16)] + [32768]
            symbol = max(s for s in range(16) if starts[s] <= self.value // part)
            self.narrow(part * starts[symbol], part * (starts[symbol + 1] - starts[symbol]))
        for s in range(1, 16):
            model[s] += (32752 if s > symbol else 0) - model[s] >> top_bit(model[0] + 8)
        model[0] = min(model[0] + 1, 255)
        return symbol

    def uniform(self, value, count):
        if not self.knows:
            part = self.range // count
            value = min(self.value // part, count - 1)
            self.narrow(part * value, part)
        return value

    def bits(self, value, count):
        if count > 24:
            return self.bits(value, 24) | self.bits(value >> 24, count - 24) << 24
        return self.uniform(value % 2**count, 2**count)

    def below_top(self, value, length):
        return length if length <= 1 else 1 << length - 1 | self.bits(value, length - 1)

    def number(self, model, value):
        length = self.symbol(model, min(value.bit_length(), 15))
        if length == 15:
            length += self.uniform(value.bit_length() - 15, 50)
        return self.below_top(value, length)
