"""Which records a table has. `t` is the TableCoder.

`code_roster` gives, for each record, the old one that it continues or None, then the keys of
the new ones, and whether nothing has changed.
"""


from .arithmetic import fold, signed, unfold
from .history import ActiveRecord, YOUTH, differences
from .plans import load


def code_roster(t, most):
    coder, key, table, unchanged = t.coder, t.plan.key, t.table, list(range(len(t.old)))
    known = (match_by_key if key else match_by_place)(t) if coder.knows else []
    same = coder.bit(table.same_roster[table.roster_changes % 4], known == unchanged)
    table.roster_changes = table.roster_changes * 2 + 1 - same
    if same:
        assert len(t.old) <= most
        return unchanged, [], True
    staying, gone = [], 0
    for s in unchanged:
        one = t.active.get(s) or ActiveRecord(s, 0, YOUTH)
        age = YOUTH if one.age == YOUTH else min(one.age + t.distance, YOUTH) - 1
        context = 31 if age == YOUTH and gone else 2 * age + one.changes % 2
        gone = coder.bit(table.gone[context], s not in known)
        staying += [] if gone else [s]
    arrivals = coder.number(table.counts, known.count(None))
    assert arrivals + len(staying) <= most
    keys = []
    if key:
        every = [load(key, record) for record in t.records]
        keys = code_keys(t, [k for k, s in zip(every, known) if s is None] or [0] * arrivals)
        if coder.bit(
            table.sorted,
            every == sorted(set(every)) and staying == [s for s in known if s is not None],
        ):
            sources = []
            for s in staying:
                while (new := sources.count(None)) < arrivals and keys[new] < load(key, t.old[s]):
                    sources.append(None)
                sources.append(s)
            return sources + [None] * (arrivals - sources.count(None)), keys, False
    return code_order(t, staying, arrivals, known or [0] * (arrivals + len(staying))), keys, False


def code_keys(t, known):
    coder, column, table, keys, last = t.coder, t.plan.key, t.table, [], t.table.last_key
    departed = [load(column, record) for record in t.departed]
    for key in known:
        returns = key in departed and key != (last + 1) % 2**64
        if departed and coder.bit(table.returns, returns):
            index = coder.number(table.returners, departed.index(key) if returns else 0)
            last = departed[index % len(departed)]
        else:
            gap = coder.number(table.key_gaps, fold(signed(key - last, column.width)))
            last = (last + unfold(gap)) % 2**column.width
        keys.append(last)
    table.last_key = last
    return keys


def code_order(t, staying, arrivals, known):
    sources, unused, rank, new, in_order = [], list(range(len(staying))), 0, 0, 1
    for source in known:
        new = not unused or arrivals > 0 and t.coder.bit(t.table.is_new[new], source is None)
        if new:
            sources.append(None)
            arrivals -= 1
            continue
        rank = next((other for other in unused if other >= rank), unused[0])
        in_order = t.coder.bit(t.table.in_order[in_order], source == staying[rank])
        if not in_order:
            rank = t.coder.uniform(sum(s < source for s in staying), len(staying))
        assert rank in unused
        unused.remove(rank)
        sources.append(staying[rank])
    return sources


def match_by_key(t):
    old, sources, slots, after = [load(t.plan.key, record) for record in t.old], [], None, 0

    def probes(key):
        home = key * 0x9E3779B97F4A7C15 % 2**64 >> 40
        return [(home + step) % 2 ** (2 * len(old)).bit_length() for step in range(32)]

    for key in (load(t.plan.key, record) for record in t.records):
        source = after
        if old[after:after + 1] != [key] or after in sources:
            if slots is None:
                slots = {}
                for s in (s for s in range(len(old)) if s not in sources):
                    slots.update([(at, s) for at in probes(old[s]) if at not in slots][:1])
            source = next(
                (
                    s
                    for s in map(slots.get, probes(key))
                    if s is None or old[s] == key and s not in sources
                ),
                None,
            )
        sources.append(source)
        after = after if source is None else source + 1
    return sources


def match_by_place(t):
    if len(t.records) == len(t.old) and (t.plan.fixed or t.plan.body or len(t.old) < 2):
        return list(range(len(t.old)))
    sources, after = [], 0
    for record in t.records:
        nearby = [after + side * shift for shift in range(1, 9) for side in (1, -1)]
        costs = {
            s: differences(record, t.old[s])
            for s in [after, *nearby, len(t.old) - 1]
            if 0 <= s < len(t.old) and s not in sources
        }
        best, least = None, len(record) // 4 + 1
        if after in costs:
            best, least = after, costs[after] - costs[after] // 4 - 2 if costs[after] >= 4 else 0
        for s, cost in costs.items():
            best, least = (s, cost) if cost < least else (best, least)
        sources.append(best)
        if best is not None:
            after = best + 1 if best <= after + 8 else after + 1
    return sources
