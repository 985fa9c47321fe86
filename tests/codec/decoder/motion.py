"""Changed values that have a Motion. `r` is the RecordCoder."""

from types import SimpleNamespace

from .arithmetic import (
    clamp,
    dot,
    limit,
    log24,
    log_of,
    nudge,
    quotient,
    scale_by,
    short,
    signed,
    top_bit,
)
from .errors import code_float, code_near
from .floats import join, split, to_fixed
from .history import Move
from .plans import FLOAT, WORD, load, store
from .scale import amount_of, change_of, review_scale, sample_grid


class MotionCoder:
    def __init__(self, r):
        self.r, self.t, self.coder, self.near = r, r.t, r.coder, None
        self.latest = self.surprise = self.roughness = self.was_steady = 0
        if r.t.table.motions and r.t.neighbours and not r.t.plan.body:
            self.find_neighbour()

    def motion_of(self, column):
        stats = self.t.stats
        own = stats.entries[self.t.first_column + column.index].stats
        index = own and stats.columns[own - 1].motion
        return stats.motions[index - 1] if index else None

    def speed_of(self, motion):
        change, last = self.r.track.moves[motion.slot].change, self.r.track.duration
        return limit(quotient(change * min(self.r.duration, 8 * last), last)) if last else change

    def find_neighbour(self):
        t, point, has_place = self.t, [0] * 6, False
        for axis, column in enumerate(t.plan.position):
            if motion := self.motion_of(column):
                if t.place_unit is None:
                    t.place_unit = motion.unit + quotient(motion.change_level, 256) - 8
                has_place, speed, shift = True, self.speed_of(motion), motion.unit - t.place_unit
                place = amount_of(column, motion, load(column, self.r.old)) + (speed >> 1)
                point[axis], point[3 + axis] = scale_by(place, shift), scale_by(2 * speed, shift)
        self.near = t.neighbours.nearest(point)[0] if has_place else t.neighbours.latest()
        t.neighbours.add(point, self.r.next)

    def travel(self, rate):
        """The mean and the change of a rate over the step, times its duration."""
        motion = self.motion_of(rate) or SimpleNamespace(
            unit=-4, is_float=rate.content in (FLOAT, WORD)
        )
        before, after = (
            limit(amount_of(rate, motion, load(rate, record)))
            for record in (self.r.old, self.r.now)
        )
        return [limit((after + side * before) * self.r.duration >> 5) for side in (1, -1)]

    def code(self, column, own):
        r, motion = self.r, self.t.stats.motions[own.motion - 1]
        last, speed = r.track.moves[motion.slot], self.speed_of(motion)
        travel = self.travel(column.rate) if column.rate else [0, 0]
        expected = limit(travel[0] * motion.rate_gain >> 20) if column.rate else speed

        def note(change, error):
            mean = last.mean_error + (error - last.mean_error >> 2) if last.mean_error else error
            r.next.moves[motion.slot] = Move(change, limit(change - speed), error, mean)

        old, bits = load(column, r.old), load(column, r.now)
        target = amount_of(column, motion, old) + speed
        steady = (
            join(target < 0, abs(target), motion.unit, column.width)
            if motion.is_float
            else ((old + scale_by(speed, motion.unit)) % 2**column.width)
        )
        may_be_steady = last.turn == 0 and speed != 0
        if may_be_steady:
            context = 2 * (last.error == 1) + self.was_steady
            self.was_steady = self.coder.bit(motion.steady[context], bits == steady)
        if may_be_steady and self.was_steady:
            bits = steady
            note(limit(change_of(column, motion, old, bits)), 1)
        else:
            bits, change, error = self.code_predicted(column, motion, speed, travel, expected)
            note(change, error)
            if travel[0] * change > 0:
                learn_gain(motion, travel[0], abs(expected), change)
            if motion.samples >= 32:
                review_scale(column, own, motion, bits)
        store(column, r.now, bits)
        own.values[0] = bits

    def code_predicted(self, column, motion, speed, travel, expected):
        r, level, last = self.r, motion.error_level, self.r.track.moves[motion.slot]
        old, bits = load(column, r.old), load(column, r.now)
        near = self.near.moves[motion.slot] if self.near else Move(speed)
        by_rate = limit(travel[1] * motion.rate_gain >> 20)
        cues = [
            speed,
            last.turn,
            speed - expected >> 1,
            by_rate,
            near.change - speed >> 1,
            near.turn,
        ]
        sizes = list(
            map(
                short,
                [
                    last.error and last.error - level,
                    last.mean_error and last.mean_error - level,
                    log24(abs(speed) + 8) - level,
                    self.latest,
                    self.surprise >> 1,
                    r.track.roughness,
                    log24(abs(by_rate if travel[0] else last.turn) + 8) - level,
                    near.error - level if near.error else self.roughness,
                ],
            )
        )
        regime = motion.regimes[last.change and 1 + r.eventful]
        doubt = clamp(level + (regime.bias >> 3) + (dot(sizes, regime.error) >> 12), 512, 26 * 256)
        shift = (doubt >> 8) - 2
        cues = [short(signed(cue << 4, 32) >> shift) for cue in cues]
        guess = limit(expected + (dot(cues, regime.change) << shift >> 16))

        wrap = self.code_wrap(column, motion, old, bits, guess, doubt)
        if motion.is_float:
            target = amount_of(column, motion, old) + guess - wrap
            bits = code_float(self.t, motion, column.width, old, bits, target, doubt)
            if split(bits, column.width).mantissa:
                sample_grid(motion, split(bits, column.width))
        else:
            halves = scale_by(guess, motion.unit + 1)
            centre = old + (halves + 1 >> 1) - scale_by(wrap, motion.unit)
            bits = (
                code_near(
                    self.t,
                    motion,
                    bits,
                    centre,
                    halves % 2,
                    old,
                    column.width,
                    doubt + motion.unit * 256,
                )
                % 2**column.width
            )
            motion.samples += 1
        change = limit(change_of(column, motion, old, bits) + wrap)

        error, youth = change - guess, 5 - top_bit(regime.seen // 16 + 1)
        log_error = log_of(abs(error) + 6 + (1 << shift >> 1))
        push = clamp(log_error - doubt, -640, 640) * (7 + 4 * youth)
        cues = [clamp(cue, -2047, 2047) for cue in cues]
        pace = (3 + 4 * youth) * 1024 >> top_bit(dot(cues, cues) + 4096) // 2
        nudge(
            regime.change,
            [16 * cue for cue in cues],
            [clamp(error * 16 >> shift, -16, 16) * pace] * 8,
        )
        nudge(regime.error, sizes, [push] * 8)
        regime.bias = clamp(regime.bias + (push + 32 >> 6), -32000, 32000)
        regime.seen += regime.seen < 512
        self.latest = log_error - doubt
        self.surprise += self.latest - (self.surprise >> 2)
        self.roughness += log_error - level - self.roughness >> 1
        motion.error_level += log_error - level + 64 >> 7
        motion.change_level += log_of(abs(change)) - motion.change_level + 16 >> 5
        return bits, change, log_error

    def code_wrap(self, column, motion, old, bits, guess, doubt):
        """What wrapping around took off a periodic value. `period` holds the bits of an f64."""
        if not split(column.period, 64).mantissa:
            return 0
        period = to_fixed(split(column.period, 64), motion.unit)
        place = limit(amount_of(column, motion, old))
        motion.least, motion.most = min(motion.least, place), max(motion.most, place)
        below, above = place + guess - motion.least, motion.most - place - guess
        miss, room = change_of(column, motion, old, bits) - guess, min(below, above)
        context = 0 if room < 0 else 1 if room >> (doubt >> 8) < 4 else 2
        if not self.coder.bit(motion.wraps[context], abs(miss) > period // 2):
            return 0
        oddly = self.coder.bit(motion.wraps_oddly, (miss < 0) != (below > above))
        return period if oddly != (below > above) else -period


def learn_gain(motion, travel, expected, change):
    gain, seen = motion.rate_gain, quotient(change << 20, travel)
    if abs(change) > 2 * expected or 2 * abs(change) < expected:
        gain = seen if gain == 0 else gain + gain // 32 + 1 if seen > gain else gain - gain // 32
    else:
        gain += (gain >> 9) + 1 if abs(change) > expected else -(gain >> 9) - 1
    motion.rate_gain = clamp(gain, 0, 2**31 - 1)
