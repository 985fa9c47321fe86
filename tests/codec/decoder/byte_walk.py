"""The byte codec's walk over a frame.

`decode` and `absorb` take the reference's body: FRESH or the prior, for frame -1.
"""


from .arithmetic import signed
from .byte_models import Models, hit, number_byte, plain_byte, stream_byte
from .byte_tables import AT, HEAD, Known, NEARNESS, RangeDecoder, WORDS, spread_of


class Motion:
    def __init__(self, old_distance, distance):
        self.old_distance, self.distance = old_distance, distance
        self.stop()

    def stop(self):
        self.carry = self.change_carry = self.left = 0

    def extrapolate(self, source, velocities):
        if self.left == 0:
            digits = velocities[:4].split(b"\0")[0]
            word = sum(signed(digit, 8) << 8 * i for i, digit in enumerate(digits))
            size = (abs(word) * self.distance + self.old_distance // 2) // self.old_distance
            self.word, self.left = -size if word < 0 else size, len(digits)
        self.expected = source + signed(self.word, 8) + self.carry
        return self.expected % 256

    def follow(self, source, byte, was_quiet):
        change, moves = byte - source + self.change_carry, byte != source or not was_quiet
        self.change_carry = moves * (change - signed(change, 8) >> 8)
        self.carry = moves * (self.expected + signed(byte - self.expected, 8) >> 8)
        self.word = self.word - signed(self.word, 8) >> 8
        self.carry += signed(self.word, 8) if self.left == 1 else 0
        self.left = max(self.left - 1, 0)
        return moves * change % 256


class Clues:
    pass


class Walk:
    def __init__(self, body, coder, known=b""):
        old_size, self.mean_misses, history, old_distance, bits = HEAD.unpack_from(body)
        table_at = HEAD.size + WORDS.size
        table, rest = body[table_at:table_at + 2**bits], body[table_at + 2**bits:]
        assert (
            10 <= bits <= 13
            and old_distance
            and len(table + rest) == 2**bits + history + 3 * old_size
        )
        while len(table) < 2**13 and self.mean_misses // 16 * 384 > len(table):
            table = [tally for tally in table for _ in range(2)]
        m = self.m = Models(coder, list(WORDS.unpack_from(body, HEAD.size)), bytearray(table))

        self.first, self.distance, size = int(old_size == 0), old_distance, old_size
        if not m.flag(AT["same_distance"], True):
            self.distance = m.number(AT["distance"], 0) + 1
        if not m.flag(AT["same_size"], len(known) == old_size):
            size = m.other_than(
                old_size, AT["larger"], AT["size_change"] + 65 * self.first, len(known)
            )
        assert self.distance <= 65535 and 0 <= size <= 65507

        self.reference_at, self.frame_at = 1 + history, 1 + history + old_size
        self.at, self.end = self.frame_at, self.frame_at + size
        self.window = bytearray(b"\0" + rest[: history + old_size] + known.ljust(size, b"\0"))
        self.notes, self.velocities = (
            bytearray(self.reference_at) + rest[history + i * old_size:][:old_size] + bytes(size)
            for i in (1, 2)
        )
        self.motion, self.streams = Motion(old_distance, self.distance), m.words[NEARNESS] < 10000
        self.lag = self.last_lag = max(old_size, 1)
        self.streak = self.outcomes = self.site = self.misses = self.reused = self.jumped = 0
        self.last_run_held = 1

    def from_reference(self):
        return int(self.reference_at <= self.at - self.lag < self.frame_at)

    def matching(self, limit):
        return next(
            (
                i
                for i in range(limit)
                if self.window[self.at + i] != self.window[self.at + i - self.lag]
            ),
            limit,
        )

    def step(self):
        m, source, left = self.m, self.at - self.lag, self.end - self.at
        mixing = m.work < 65536
        notes = self.notes[source:source + min(left, self.lag, 1024)]
        quiet = len(notes) - len(notes.lstrip(b"\0"))
        if not mixing or self.streak >= 16:
            same = m.number(AT["match_length"] + 65 * (self.outcomes >> 1 & 1), self.matching(left))
            assert same <= left
            self.copy(same)
            self.streak = 0
            if same < left and mixing:
                self.miss(self.clues(), self.window[source + same])
            elif same < left:
                self.plain_miss()
        elif quiet >= 2:
            same = self.matching(quiet)
            self.last_run_held = m.mixed(
                [AT["run_holds"] + quiet.bit_length() * 2 + self.last_run_held],
                [m.slot(1, self.site + quiet), m.slot(2, source - self.reference_at)],
                [],
                [("run_weights", 0), ("run_weights", 1)],
                same == quiet,
                gain=2,
            )
            if self.last_run_held:
                return self.copy(quiet)
            same = m.number(AT["run_break"] + 65 * self.first, same)
            assert same < quiet
            self.copy(same)
            self.miss(self.clues(), self.window[source + same])
        else:
            c = self.clues()
            if not hit(m, c, self.window[self.at]):
                return self.miss(c, c.guess)
            self.streak = self.streak + 1 if c.guess == c.source else 0
            self.put(c, c.guess, 0)

    def copy(self, length):
        if length == 0:
            return
        self.reused += length * self.from_reference()
        for self.at in range(self.at + 1, self.at + length + 1):
            self.window[self.at - 1] = self.window[self.at - 1 - self.lag]
        self.site = self.jumped = 0
        for byte in self.window[self.at - min(length, 8):self.at]:
            self.site = self.site * 773 + byte + 1
        self.outcomes = (self.outcomes << min(length, 4)) % 16
        self.motion.stop()

    def jump(self, context):
        m = self.m
        if self.jumped or not m.flag(AT["jumps"] + context, False):
            return False
        if m.flag(AT["jump_aligns_ends"], False):
            lag = self.end - self.frame_at
        elif m.flag(AT["jump_returns"], False):
            lag = self.last_lag
        else:
            lag = m.other_than(
                self.lag,
                AT["jump_goes_forward"] + self.first,
                AT["jump_length"] + 65 * self.first,
                0,
            )
        assert 0 < lag <= self.at
        self.lag, self.last_lag, self.jumped = lag, self.lag, 1
        self.motion.stop()
        return True

    def clues(self):
        c, source = Clues(), self.at - self.lag
        c.source = c.extrapolated = self.window[source]
        c.note, c.from_reference = self.notes[source], self.from_reference()
        c.velocity_spread = c.note % 8
        if c.from_reference:
            c.extrapolated = self.motion.extrapolate(
                c.source, self.velocities[source:self.frame_at]
            )
            c.velocity_spread = spread_of(self.velocities[source])
        c.guess = c.extrapolated if c.note and c.note % 8 <= c.velocity_spread else c.source
        recent = self.window[max(self.at - 3, self.frame_at):self.at]
        c.recent = int.from_bytes(recent.rjust(3, b"\0"), "little")
        c.outcomes, c.site, c.place = self.outcomes, self.site, source - self.reference_at
        return c

    def miss(self, c, excluded):
        m, self.streak = self.m, 0
        changes = min((c.note >> 3).bit_count(), 3)
        if self.jump(changes * 6 + (self.outcomes % 4).bit_count() * 2 + c.from_reference):
            return
        byte = (stream_byte if self.streams else number_byte)(m, c, excluded, self.window[self.at])
        if c.from_reference:
            near = spread_of(byte - c.extrapolated) <= 3
            m.words[NEARNESS] += near * 65535 - m.words[NEARNESS] >> 8
        self.put(c, byte, 1)

    def plain_miss(self):
        if self.jump(24 + self.outcomes % 8):
            return
        drifts = self.from_reference() and self.outcomes != 15
        base, context = (self.window[self.at - self.lag], self.outcomes % 4) if drifts else (0, 4)
        byte = (base + plain_byte(self.m, context, (self.window[self.at] - base) % 256)) % 256
        self.motion.stop()
        self.advance(byte, 15, 1)

    def put(self, c, byte, missed):
        changes = ((c.note >> 3) * 2 + (byte != c.source)) % 32
        spread = max(spread_of(byte - c.extrapolated), c.note % 8 - 1)
        if c.from_reference:
            self.velocities[self.at] = self.motion.follow(c.source, byte, c.note == 0)
            self.reused += 1 - missed
        else:
            self.motion.stop()
        self.site += 0x3779B1
        self.advance(byte, changes * 8 + spread if changes else 0, missed)

    def advance(self, byte, note, missed):
        self.window[self.at], self.notes[self.at] = byte, note
        self.at, self.misses, self.jumped = self.at + 1, self.misses + missed, 0
        self.outcomes = (self.outcomes * 2 + missed) % 16

    def body(self):
        m, planes = self.m, (self.window, self.notes, self.velocities)
        keeps_reference = self.reused * 2 < self.frame_at - self.reference_at
        history = self.window[1:self.frame_at if keeps_reference else self.reference_at]
        history = history[-(len(m.table) // 2):]
        mean_misses = self.mean_misses - self.mean_misses // 16 + min(self.misses, 64)
        head = HEAD.pack(
            self.end - self.frame_at,
            mean_misses,
            len(history),
            self.distance,
            len(m.table).bit_length() - 1,
        )
        return b"".join(
            [
                head,
                WORDS.pack(*m.words),
                m.table,
                history,
                *(plane[self.frame_at:] for plane in planes),
            ]
        )


def decode(reference, payload):
    coder = RangeDecoder(payload)
    walk = Walk(reference, coder)
    while walk.at < walk.end:
        walk.step()
        assert walk.m.work <= 4096 + 128 * len(payload) and coder.at <= len(payload) + 4
    return bytes(walk.window[walk.frame_at:]), walk.body()


def absorb(reference, frame):
    walk = Walk(reference, Known(), frame)
    while walk.at < walk.end and walk.m.work < 8192:
        walk.step()
    return walk.body()
