"""Rigid bodies. One BodyCoder serves a table for a frame."""

import math
from types import SimpleNamespace

from .arithmetic import clamp, dot, log24, log_of, top_bit
from .body_models import BodyErrors, Mix, halved, minus, norm, plus, s32
from .plans import as_integer, load, store
from .rotations import tilt_of, turn_between, turned
from .stats import BodyTrack, CREEPING, FLYING, LANDING, ROLLING, WAKING


class BodyCoder:
    def __init__(self, t):
        self.t, self.coder, self.stats = t, t.coder, t.stats.bodies[t.body_index]
        votes, (least, most), columns = self.stats.votes, t.plan.range, t.plan.body
        self.up = 2 if votes[2] >= max(votes[:2]) else int(votes[1] >= votes[0])
        self.axes = [(self.up + 1 + lane) % 3 for lane in range(3)]
        self.largest, self.parts = columns[0], columns[1:4]
        self.place = [columns[4 + axis] for axis in self.axes] if columns[4:] else []
        self.place_shift = clamp((self.stats.step_level >> 8) - 11, 0, 24)
        self.middle, self.one = 8 * (least + most), max(most - least, 1) * 741455 >> 16
        self.log_of_part = 14 * 256 - log_of(self.one)

    def lanes(self, largest):
        """Where the three components and the largest are in a quaternion."""
        order = [part for part in range(4) if part != largest % 4] + [largest % 4]
        return [3 if part == 3 else (part + 2 - self.up) % 3 for part in order]

    def read(self, columns, record):
        return [s32(as_integer(column, load(column, record))) for column in columns] or [0, 0, 0]

    def unpack(self, record):
        three = [
            clamp(16 * part - self.middle, -self.one, self.one) * (2**38 // self.one) + 2**23
            >> 24
            for part in self.read(self.parts, record)
        ]
        four = three + [math.isqrt(max(2**28 - dot(three, three), 0))]
        return [part for _, part in sorted(zip(self.lanes(load(self.largest, record)), four))]

    def code_three(self, r, errors, columns, bases, targets):
        for column, value in zip(columns, errors.code(bases, targets, self.read(columns, r.now))):
            store(column, r.now, value)

    def code(self, r):
        stats, last = self.stats, BodyTrack.from_buffer_copy(r.track.body[0])
        place, was_still = self.read(self.place, r.old), last.logs[0] == 0
        moves = any(load(column, r.old) != load(column, r.now) for column in self.t.plan.body)
        if r.changed and not self.coder.bit(stats.moves[was_still], moves):
            return
        if was_still:
            last.orientation[:] = self.unpack(r.old)
            self.vote_for_ground(place)
        else:
            ratio = (min(r.duration, 8 * r.track.duration) << 16) // r.track.duration
            for vector in last.turn, last.step:
                vector[:] = [part * ratio >> 16 for part in vector]
        tilt, margin = tilt_of(last.orientation), (stats.reach >> 10) * 5 + 32
        gap = s32((place[2] - stats.places[self.up] << 4) - (tilt * stats.reach >> 16))
        fall = (
            r.duration * (r.duration + r.track.duration) * stats.fall % 2**64 >> 15 & 2**32 - 1
        )
        next_gap = s32(gap + last.step[2] - fall - fall // 2)
        kind = (
            WAKING
            if was_still
            else (CREEPING if last.logs[3] < stats.step_level - 365 else ROLLING)
            if gap < margin
            else LANDING
            if next_gap < 6 * margin
            else FLYING
        )
        gait, (nearby, distance) = stats.gaits[kind], self.find_neighbour_mean(r, place, last, kind)
        youth, turn_apart = 11 - top_bit(min(gait.seen, 2048) + 64), minus(nearby.turn, last.turn)
        sizes = [norm(turn_apart), distance, max(next_gap, 0) + margin]
        errors = BodyErrors(
            self.coder,
            stats,
            gait,
            [*last.logs, *(log24(size + 24) for size in sizes), nearby.error],
        )

        turning = Mix(
            gait.turn, [halved(last.turn), halved(turn_apart)], errors.expected() + self.log_of_part
        )
        guess, now = plus(last.turn, turning.sum), r.next.body[0]
        self.code_rotation(r, errors, last.orientation, turned(last.orientation, guess))
        now.orientation[:] = self.unpack(r.now)
        now.turn[:3] = turn_between(last.orientation, now.orientation)
        turn_error, step_error = minus(now.turn, guess), [0, 0, 0]
        turning.learn(turn_error, youth)

        if self.place:
            roll = [
                now.turn[1] * stats.reach >> 17,
                -(now.turn[0] * stats.reach >> 17),
                (tilt_of(now.orientation) - tilt) * stats.reach >> 16,
            ]
            stepping = Mix(
                gait.step,
                [
                    halved(last.step),
                    halved(minus(nearby.step, last.step)),
                    last.step_change,
                    nearby.step_change,
                    roll if kind < LANDING else [0, 0, 0],
                    [0, 0, gap if kind < LANDING else -fall],
                ],
                errors.expected(),
            )
            guess = plus(last.step, stepping.sum)
            self.code_three(r, errors, self.place, place, guess)
            now.step[:3] = [16 * part for part in minus(self.read(self.place, r.now), place)]
            now.step_change[:3], step_error = minus(now.step, last.step), minus(now.step, guess)
            stepping.learn(step_error, youth)
            if tilt > 600:
                stats.reach += -(stats.reach >> 8) if gap < 0 else (stats.reach >> 16) + 16
            if kind == FLYING:
                outran = s32(now.step_change[2] + fall) < 0
                stats.fall += 5 * (stats.fall >> 7) + 5 if outran else -(stats.fall >> 7)
        errors.learn(youth)
        gait.seen += gait.seen < 2048
        now.logs[:] = [
            log24(norm(vector) + least) | 1
            for vector, least in (
                (turn_error, 64),
                (step_error, 24),
                (now.turn, 64),
                (now.step, 24),
            )
        ]
        stats.step_level += now.logs[3] - stats.step_level + 256 >> 9

    def vote_for_ground(self, place):
        places, votes = self.stats.places, self.stats.votes
        for axis, own in zip(self.axes, place):
            if abs(s32(own - places[axis])) <= 2:
                votes[axis] = min(votes[axis] + 3, 64)
            elif votes[axis] == 0:
                places[axis] = own
            else:
                votes[axis] -= 1

    def find_neighbour_mean(self, r, place, last, kind):
        """The mean of what the two nearest bodies just did, and how far the nearest is."""
        first, second, distance = None, None, 32767
        if kind >= LANDING and self.t.neighbours:
            point = [16 * own + (step >> 1) for own, step in zip(place, last.step)]
            point += [4 * step for step in last.step[:3]]
            point = [s32(part) >> self.place_shift for part in point]
            first, second, distance = self.t.neighbours.nearest(point)
            self.t.neighbours.add(point, r.next)
        a, b = (first or r.track).body[0], (second or first or r.track).body[0]
        return (
            SimpleNamespace(
                turn=halved(plus(a.turn, b.turn)),
                step=halved(plus(a.step, b.step)),
                step_change=halved(plus(a.step_change, b.step_change)),
                error=a.logs[1] + b.logs[1] >> 1,
            ),
            distance,
        )

    def code_rotation(self, r, errors, start, ahead):
        coder, old, largest = self.coder, load(self.largest, r.old), load(self.largest, r.now)
        sizes = [abs(ahead[lane]) for lane in self.lanes(old)]
        size, rival = max(zip(sizes, range(3)))
        lead, rival = sizes[3] - size, rival + (rival >= old % 4)
        sureness = clamp(log_of(abs(lead)) - self.log_of_part - errors.expected() + 512 >> 8, 0, 7)
        if not coder.bit(self.stats.largest[2 * sureness + (lead < 0)], largest != old):
            largest = old
        elif coder.bit(self.stats.runner_up, largest == rival):
            largest = rival
        else:
            small = coder.uniform(min(largest, 4), 5)
            largest = small if small < 4 else coder.bits(largest, self.largest.width)
        store(self.largest, r.now, largest)
        *lanes, top = self.lanes(largest)
        ahead = [-part if ahead[top] < 0 else part for part in ahead]
        if largest == old:
            self.code_three(
                r,
                errors,
                self.parts,
                self.read(self.parts, r.old),
                [(ahead[lane] - start[lane]) * self.one >> 14 for lane in lanes],
            )
        else:
            self.code_three(
                r,
                errors,
                self.parts,
                [0, 0, 0],
                [(ahead[lane] * self.one >> 14) + self.middle for lane in lanes],
            )
