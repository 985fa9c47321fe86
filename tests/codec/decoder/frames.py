"""The record codec's states and frames.

`code_frame` gives the kind's number, each table's records and the next body. `kinds` is None
for the inferred method, and `stored` is the kind and the tables of a stored frame.
"""

from ctypes import c_uint8 as u8, c_uint16 as u16, c_uint32 as u32
from types import SimpleNamespace

from .plans import make_plan, read_layout, tables_of_layout
from .range_coder import Bit, Dist
from .stats import Source, fresh, grant_motions, load_stats, padded, save_stats, shape
from .tables import TableCoder


Head = shape(distances=Dist, age=u32, history_size=u32, stats_size=u32, layout_size=u16, kind=u16)


def read_states(data):
    source = Source(data)
    while source.rest:
        (head,) = source.take(Head)
        yield SimpleNamespace(
            head=head,
            layout=bytes(source.take(u8, head.layout_size)),
            histories=bytes(source.take(u8, head.history_size)),
            stats=bytes(source.take(u8, head.stats_size)),
        )


def code_frame(coder, kinds, direction, reference, prior, stored=(0, None)):
    states, (kind, known), layout = [*read_states(reference), *read_states(prior)], stored, b""
    if kinds is None:
        layout = states[0].layout if states and coder.bit(Bit(0xFE00), 0) else read_layout(coder)
        plans = [make_plan(table, True) for table in tables_of_layout(layout)]
    else:
        same = len(kinds) > 1 and reference and coder.bit(Bit(0xFE00), False)
        kind = states[0].head.kind if same else coder.uniform(kind, len(kinds))
        assert kinds[kind].direction == direction
        plans = [make_plan(table, False) for table in kinds[kind].tables]
    start = next(
        (state for state in states if (state.head.kind, state.layout) == (kind, layout)),
        SimpleNamespace(head=fresh(Head), histories=b"", stats=b""),
    )
    head, stats, source = start.head, load_stats(plans, start.stats), Source(start.histories)
    grant_motions(plans, stats, head.age)
    distance = coder.symbol(head.distances, 0) + 1
    distance += coder.uniform(0, 4081) if distance == 16 else 0
    tables, histories = [], b""
    for index in range(len(plans)):
        table = TableCoder(coder, plans, index, stats, source, distance)
        histories += table.code(known and known[index], 65507 - sum(map(len, tables)))
        tables.append(b"".join(table.records))
    saved = save_stats(plans, stats)
    head = Head(head.distances, head.age + 1, len(histories), len(saved), len(layout), kind)
    return kind, tables, bytes(head) + padded(layout) + histories + saved
