"""Which columns of a record changed."""


from .arithmetic import clamp, signed
from .motion import MotionCoder
from .plans import STRING, load, store
from .stats import Column, fresh
from .values import code_string, code_value


class RecordCoder:
    def __init__(self, t, old, now, track):
        self.t, self.coder, self.old, self.now, self.track = t, t.coder, old, now, track
        self.next, self.duration, self.changed, self.eventful = t.Track(), 16 * t.distance, [], 0

    def code_changed(self, body):
        self.next.past[:] = [2 * past for past in self.track.past]
        self.motions = MotionCoder(self)
        self.code_columns(is_new=0)
        if body:
            body.code(self)
        self.next.duration, self.next.roughness = self.duration, self.motions.roughness
        return self.next

    def code_columns(self, is_new):
        t, plan, words = self.t, self.t.plan, self.t.stats.hot
        first = t.first_word + is_new * plan.words
        hot = {at for at in range(len(plan.columns)) if words[first + at // 64] >> at % 64 & 1}
        loose = {column.index for column in plan.columns if is_new or column not in plan.body}
        changes = {
            at
            for at in loose
            if load(plan.columns[at], self.old) != load(plan.columns[at], self.now)
        }
        t.table.records[is_new] += 1
        cold = self.code_cold(is_new, sorted(changes - hot))
        self.eventful = int(bool(cold))
        for word in range(plan.words):
            recent = words[first + word] = 0
            for at in sorted(at for at in (hot | cold) & loose if at // 64 == word):
                entry = t.stats.entries[t.first_column + at]
                changed = self.code_flag(
                    plan.columns[at], entry, is_new, recent, at in cold, at in changes
                )
                recent = recent % 2 * 2 + changed
                idle = (t.table.records[is_new] - entry.changed_at[is_new]) % 65536
                words[first + word] |= (idle <= (16 if at in cold else 64)) << at % 64
                entry.changed_at[is_new] += idle * changed
        for column, own in self.changed:
            self.code_column(column, own, is_new)

    def code_cold(self, is_new, known):
        t, coder, count, cold, start = self.t, self.coder, len(self.t.plan.columns), set(), 0
        while start < count:
            last = t.stats.entries[t.first_column + start - 1] if cold else None
            follower = last.follower if cold else t.table.first_cold[is_new]
            at, can_follow = known.pop(0) if known else count, start <= follower < count
            context = 2 + can_follow if cold else self.track.duration == 0 and not is_new
            if not coder.bit(t.table.cold_change[4 * is_new + context], at < count):
                if cold:
                    last.follower = 0
                break
            follows = can_follow and coder.bit(t.table.follows[bool(cold)], at == follower)
            at = follower if follows else start + coder.uniform(at - start, count - start)
            if cold:
                last.follower = at
            else:
                t.table.first_cold[is_new] = at
            cold.add(at)
            start = at + 1
        return cold

    def code_flag(self, column, entry, is_new, recent, is_cold, differs):
        stats, past = self.t.stats, self.track.past[column.index]
        if not entry.stats:
            stats.columns.append(fresh(Column))
            entry.stats, stats.columns[-1].twin = len(stats.columns), len(stats.columns) - 1
        own, history = stats.columns[entry.stats - 1], [0, 2, 1, 2, 1, 2, 1, 3][past % 8]
        context = 16 + recent if is_new else history * 4 + recent % 2 * 2 + self.eventful
        was_zero = column.type == STRING or load(column, self.old) == 0
        if not is_cold and not self.coder.bit(own.changed[2 * context + was_zero], differs):
            return 0
        self.changed.append((column, own))
        self.eventful |= past % 2 == 0 and not own.motion
        return 1

    def code_column(self, column, own, is_new):
        old, bits = load(column, self.old), load(column, self.now)
        if own.motion and not is_new:
            self.motions.code(column, own)
        elif column.type == STRING:
            code_string(self, column)
        else:
            store(column, self.now, code_value(self.t, column, own, is_new, old, bits))
        self.next.past[column.index] |= 1
        if column is self.t.plan.clock and not is_new:
            self.read_clock(signed(load(column, self.now) - old, column.width))

    def read_clock(self, ticks):
        if not 0 < ticks < 2**23:
            return
        table, seen = self.t.table, ticks * 16 // self.t.distance
        usual = table.ticks_per_frame or max(seen, 1)
        if usual // 3 <= seen <= 3 * usual:
            self.duration = clamp(ticks * 256 // usual % 2**32, 1, 65536)
            table.ticks_per_frame = usual + (seen - usual + 32 >> 6)
        else:
            table.ticks_per_frame = usual + usual // 16 + 1 if seen > usual else usual - usual // 16
