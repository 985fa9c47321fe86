"""The nearest of the records that a table has already coded."""


from .arithmetic import signed


class Neighbours:
    def __init__(self):
        self.ring, self.added = {}, 0

    def add(self, point, track):
        self.ring[self.added % 256], self.added = (point, track), self.added + 1

    def latest(self):
        return self.ring[(self.added - 1) % 256][1] if self.added else None

    def nearest(self, point):
        """The tracks of the nearest two, or None, and the distance of the first."""
        best = [32767] * 8
        for at in range((len(self.ring) + 7) // 8 * 8):
            gaps = (
                [signed(a - b, 16) for a, b in zip(self.ring[at][0], point)]
                if (at in self.ring)
                else [32767]
            )
            distance = min(sum(max(gap, ~gap) for gap in gaps), 32767)
            best[at % 8] = min(best[at % 8], distance & ~31 | at // 8)
        two = sorted(own * 8 + lane for lane, own in enumerate(best))[:2]
        return *(self.ring[one % 256][1] if one >> 8 < 1023 else None for one in two), two[0] >> 3
