"""The byte codec's decisions: flags, numbers, mixed bits and bytes.

`c` holds the clues that the walk gathers for one byte.
"""


from .arithmetic import signed
from .byte_tables import AT, BELL, COUNTER_LOGIT, PROBABILITY, RATE, TALLY_LOGIT, TALLY_NEXT


GOLDEN = 0x9E3779B1


class Models:
    def __init__(self, coder, words, table):
        self.coder, self.words, self.table, self.work = coder, words, table, 0

    def learn(self, counter, bit):
        word = self.words[counter]
        step = (bit * 4095 - (word >> 4)) * RATE[word % 16] + bit * 255 >> 8
        self.words[counter] = word + step * 16 + (word % 16 < 15)

    def flag(self, counter, known):
        self.work += 1
        bit = self.coder.bit(self.words[counter] & 0xFFF0 | 8, known)
        self.learn(counter, bit)
        return bit

    def number(self, model, known):
        length = 0
        while length < 17 and self.flag(model + length, length < known.bit_length()):
            length += 1
        if length < 2:
            return length
        value, left = 1, length - 1
        while left and value < 4:
            left -= 1
            value = value * 2 + self.flag(
                model + 17 + (length - 2) * 3 + value - 1, known >> left & 1
            )
        return value << left | self.coder.bits(left, known % (1 << left))

    def other_than(self, old, sign, model, known):
        up = self.flag(sign, known > old)
        change = self.number(model, abs(known - old) - 1) + 1
        return old + change if up else old - change

    def slot(self, use, context, node=0):
        product = (use * 0x2545F491 + context) * GOLDEN % 2**32
        return ((product ^ product >> 15) + node) * GOLDEN % 2**32 * len(self.table) >> 32

    def mixed(self, counters, slots, others, weight_sets, known, gain=1):
        self.work += 4
        inputs = [COUNTER_LOGIT[self.words[counter] >> 6] for counter in counters]
        inputs = [gain * x for x in inputs + [TALLY_LOGIT[self.table[s]] for s in slots] + others]
        first, second = (AT[part] + 8 * index for part, index in weight_sets)
        total = sum(
            x * signed(self.words[first + i] + self.words[second + i], 16)
            for i, x in enumerate(inputs)
        )
        probability = PROBABILITY[max(-1535, min(total >> 14, 1535))]
        bit = self.coder.bit(probability, known)
        error = (bit * 65536 - probability) * 3 >> 3
        for i, x in enumerate(inputs):
            for weight in (first + i, second + i):
                self.words[weight] = (self.words[weight] + ((x * error >> 16) + 1 >> 1)) % 65536
        for counter in counters:
            self.learn(counter, bit)
        for s in slots:
            self.table[s] = TALLY_NEXT[self.table[s]][bit]
        return bit


def hit(m, c, known):
    agree = int(c.source == c.extrapolated)
    by_outcomes = c.outcomes % 16 * 16 + c.velocity_spread * 2 + c.from_reference
    return m.mixed(
        [AT["hit_by_note"] + c.note, AT["hit_by_outcomes"] + by_outcomes],
        [
            m.slot(3, c.site * 2 + agree),
            m.slot(4, c.place * 2 + c.outcomes % 2),
            m.slot(5, c.guess * 2 + agree),
            m.slot(6, c.recent >> 16 << 8 | c.guess),
            m.slot(7, c.recent >> 8 << 8 | c.guess),
        ],
        [128],
        [
            ("hit_weights_by_spread", c.note % 8),
            ("hit_weights_by_outcomes", c.outcomes % 4 * 2 + c.from_reference),
        ],
        known == c.guess,
    )


def number_byte(m, c, excluded, known):
    node = 1
    for place in range(7, -1, -1):
        low = (node << place + 1) % 256
        if place == 0 and low == excluded & 0xFE:
            return excluded ^ 1
        node = node * 2 + m.mixed(
            [AT["number_bits"] + 256 * c.from_reference + node],
            [
                m.slot(8, c.recent >> 16, node),
                m.slot(9, c.recent >> 8, node),
                m.slot(10, c.site, node),
                m.slot(11, c.source, node),
            ],
            [
                BELL[c.note % 8][place][(low - c.extrapolated) % 256],
                BELL[c.velocity_spread][place][(low - c.source) % 256],
            ],
            [
                ("number_weights_by_spread", c.note % 8 * 2 + c.from_reference),
                ("number_weights_by_place", place * 4 + c.outcomes % 4),
            ],
            known >> place & 1,
        )
    return node % 256


def stream_byte(m, c, excluded, known):
    node, recent, follows = 1, c.recent, True
    for place in range(8):
        bit = m.mixed(
            [AT["stream_bits"] + (recent >> 16)],
            [
                m.slot(14, recent >> 12),
                m.slot(15, recent >> 10),
                m.slot(16, recent),
                m.slot(12, c.recent >> 16, node),
                m.slot(13, c.site, node),
            ],
            [follows * ((excluded >> place & 1) * 256 - 128)],
            [("stream_weights_by_outcomes", c.outcomes % 4), ("stream_weights_by_place", place)],
            known >> place & 1,
        )
        follows = follows and bit == excluded >> place & 1
        node, recent = node * 2 + bit, recent >> 1 | bit << 23
    return recent >> 16


def plain_byte(m, context, known):
    node = 1
    for place in range(7, -1, -1):
        s = m.slot(17, context, node)
        bit = m.coder.bit(PROBABILITY[TALLY_LOGIT[m.table[s]]], known >> place & 1)
        m.table[s], node = TALLY_NEXT[m.table[s]][bit], node * 2 + bit
    m.work += 8
    return node % 256
