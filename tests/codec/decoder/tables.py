"""One table of one frame."""

import ctypes
import math
from ctypes import c_uint8 as u8

from .arithmetic import NONE
from .bodies import BodyCoder
from .history import ActiveRecord, Sizes, UNBORN, YOUTH, differences, track_type
from .neighbours import Neighbours
from .plans import load, store
from .record import RecordCoder
from .roster import code_roster
from .stats import padded


class TableCoder:
    def __init__(self, coder, plans, index, stats, source, distance):
        self.coder, self.stats, self.distance = coder, stats, distance
        self.plan, self.table = plan, table = plans[index], stats.tables[index]
        self.first_column = sum(len(other.columns) for other in plans[:index])
        self.first_word = 2 * sum(other.words for other in plans[:index])
        self.body_index = sum(bool(other.body) for other in plans[:index])
        self.Track, self.is_first = track_type(plan, table.motions), not source.rest
        sizes = Sizes() if self.is_first else source.take(Sizes)[0]
        self.old = [bytes(record) for record in source.take(u8 * plan.size, sizes.records)]
        self.active = {one.index: one for one in source.take(ActiveRecord, sizes.active)}
        self.old_tracks = [
            self.Track.from_buffer_copy(bytes(track) + bytes(12 * table.motions))
            for track in source.take(track_type(plan, sizes.motions), sizes.tracks)
        ]
        self.departed = [bytes(record) for record in source.take(u8 * plan.size, sizes.departed)]
        self.neighbours = Neighbours() if sizes.tracks >= 12 else None
        self.budget, self.place_unit = 128 * 1024, None

    def code(self, known, room):
        coder, plan, table = self.coder, self.plan, self.table
        self.records = [
            bytearray(known[at:at + plan.size]) for at in range(0, len(known or b""), plan.size)
        ]
        sources, keys, same = code_roster(self, room // plan.size)
        if not coder.knows:
            self.records = [bytearray(plan.size if s is None else self.old[s]) for s in sources]
        watched = {
            at: ActiveRecord(at, 0, UNBORN) if s is None else self.active[s]
            for at, s in enumerate(sources)
            if s is None or s in self.active
        }
        woken = self.code_woken(sources, watched)
        body = BodyCoder(self) if plan.body else None
        arrivals, active, tracks, changed = iter(keys), [], [], 0
        for at in sorted({*watched, *woken}):
            one, now = watched.get(at) or ActiveRecord(at, 0, YOUTH, NONE), self.records[at]
            if one.age == UNBORN:
                self.code_arrival(at, next(arrivals) if plan.key else None)
                active += [] if self.is_first else [ActiveRecord(at, 0, 0, NONE)]
                continue
            old, changes = self.old[sources[at]], one.changes * 2 % 256
            if at in watched:
                youth = 0 if one.age == 0 else 1 if one.age < YOUTH else 2 + changed
                changed = coder.bit(table.record_changed[youth * 16 + one.changes % 16], now != old)
            age = min(one.age + self.distance, YOUTH)
            if changed or at not in watched:
                kept = (len(tracks) + 1) * ctypes.sizeof(self.Track) <= 96 * 1024
                self.neighbours = self.neighbours if kept else None
                track = self.Track() if one.track == NONE else self.old_tracks[one.track]
                track = RecordCoder(self, old, now, track).code_changed(body)
                active.append(ActiveRecord(at, changes | 1, age, len(tracks) if kept else NONE))
                tracks += [track] * kept
            elif changes or age < YOUTH:
                active.append(ActiveRecord(at, changes, age, NONE))
        departed = self.departed
        if plan.key and not same:
            departed = [record for s, record in enumerate(self.old) if s not in sources]
            departed += [record for record in self.departed if load(plan.key, record) not in keys]
            del departed[min(32, 3072 // plan.size):]
        sizes = Sizes(len(sources), len(active), len(tracks), table.motions, len(departed))
        return b"".join(
            padded(b"".join(map(bytes, array)))
            for array in ([sizes], self.records, active, tracks, departed)
        )

    def code_woken(self, sources, watched):
        known = [
            at
            for at, s in enumerate(sources)
            if at not in watched and self.records[at] != self.old[s]
        ]
        woken, start = [], 0
        while len(watched) < len(sources) and self.coder.bit(self.table.wakes[bool(woken)], known):
            start += self.coder.number(self.table.wake_gaps, known.pop(0) - start if known else 0)
            assert start < len(sources)
            woken.append(start)
            start += 1
        return woken

    def code_arrival(self, at, key):
        coder, plan, now = self.coder, self.plan, self.records[at]
        namesakes = [
            record for record in self.departed if plan.key and load(plan.key, record) == key
        ]
        choices = [
            [bytes(plan.size)],
            self.records[at - 1:at] if at else [],
            namesakes[:1],
            self.old,
            self.departed,
        ]
        source, index = self.find_likeness(choices, now) if coder.knows else (0, 0)
        source = coder.symbol(self.table.likeness, source)
        if source > 4 or not choices[source]:
            source = 0
        elif source == 3:
            index = coder.uniform(index, len(self.old))
        elif source == 4:
            index = coder.number(self.table.departed, index) % len(self.departed)
        like = bytearray(choices[source][index])
        if plan.key:
            store(plan.key, like, key)
        if not coder.knows:
            now[:] = like
        RecordCoder(self, like, now, self.Track()).code_columns(is_new=1)

    def find_likeness(self, choices, record):
        least = best = math.inf
        for source in 2, 1, 0, 4, 3:
            for index, other in enumerate(choices[source]):
                if source > 2:
                    if least <= 2 or self.budget < len(record) + 16:
                        break
                    self.budget -= len(record) + 16
                if (cost := differences(other, record) + (source > 2)) < least:
                    least, best = cost, (source, index)
        return best
