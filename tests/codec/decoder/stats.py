"""The record codec's statistics, as they lie in a state.

`shape` lists a structure's members in order, each with its first value if that is not 0. An
Entry and a Column name a Column and a Motion by their index plus 1.
"""

import ctypes
import struct
from ctypes import c_int8 as i8, c_int16 as i16, c_int32 as i32, c_uint8 as u8
from ctypes import c_uint16 as u16, c_uint32 as u32, c_uint64 as u64
from types import SimpleNamespace

from .arithmetic import clamp
from .plans import FLOAT, STRING, WORD
from .range_coder import Bit, Dist


def shape(**members):
    members = {name: it if isinstance(it, tuple) else (it, None) for name, it in members.items()}
    return type(
        "Shape",
        (ctypes.Structure,),
        dict(_fields_=[(name, kind) for name, (kind, _) in members.items()], members=members),
    )


def fresh(kind, first=None):
    if kind is Bit or kind is Dist:
        return Bit(0x8000) if kind is Bit else Dist(*range(0, 32752, 2047))
    if issubclass(kind, ctypes.Array):
        return kind(*(first or [fresh(kind._type_) for _ in range(kind._length_)]))
    if issubclass(kind, ctypes.Structure):
        return kind(*(fresh(*member) for member in kind.members.values()))
    return first or 0


Weights = i16 * 8
Table = shape(
    narrow_errors=Dist * 8,
    lengths=Dist * 2,
    wake_gaps=Dist,
    counts=Dist,
    key_gaps=Dist,
    returners=Dist,
    likeness=Dist,
    departed=Dist,
    record_changed=Bit * 64,
    gone=Bit * 32,
    same_roster=Bit * 4,
    cold_change=Bit * 8,
    follows=Bit * 2,
    wakes=Bit * 2,
    in_order=Bit * 2,
    is_new=Bit * 2,
    sorted=Bit,
    returns=Bit,
    new_twin=Bit,
    spare=u16,
    records=u16 * 2,
    first_cold=u16 * 2,
    ticks_per_frame=u32,
    last_key=u32,
    motions=u16,
    roster_changes=u16,
    misses=u32,
)
Entry = shape(stats=u16, follower=u16, changed_at=(u16 * 2, [0x8000, 0x8000]))
Column = shape(
    values=u32 * 3,
    changes=u32 * 2,
    changed=Bit * 40,
    guessed=Bit * 16,
    anchor=Bit * 6,
    is_whole=Bit,
    twin=u16,
    lengths=(u8 * 2, [24, 24]),
    motion=u8,
    misses=u8,
    hits=u8,
    float_votes=i8,
    spare=u16,
)
Grid = shape(odd=(u32, 1), exponent=i16, top=i16)
Regime = shape(
    change=Weights, error=(Weights, [600, 900, 300, 600, 900, 0, 300]), bias=i16, seen=u16
)
Motion = shape(
    regimes=Regime * 3,
    wide_errors=Dist * 2,
    fine_errors=Dist,
    steady=Bit * 4,
    on_grid=Bit * 2,
    wraps=Bit * 3,
    wraps_oddly=Bit,
    is_normal=Bit,
    unit=(i16, -4),
    change_level=(i16, 2560),
    error_level=(i16, 2048),
    is_float=u8,
    was_on_grid=u8,
    slot=u8,
    samples=u8,
    grid_misses=u8,
    spare=u8 * 3,
    rate_gain=u32,
    grid=Grid,
    next_grid=Grid,
    least=i32,
    most=i32,
)
Strings = shape(nibbles=Dist * 17, same=Bit * 8)


WAKING, CREEPING, ROLLING, LANDING, FLYING = range(5)
Gait = shape(
    turn=Weights * 1,
    step=Weights * 3,
    gauges=Weights * 2,
    centres=Weights,
    latest=(Weights, [0, 2048, 1536, 512, 1536, 1024]),
    earlier=(Weights, [0, 0, 1536, 512, 512, 512]),
    bias=Weights,
    seen=u32,
)
Bodies = shape(
    gaits=Gait * 5,
    errors=Dist * 12 * 6,
    places=u32 * 3,
    votes=u8 * 3,
    spare=u8,
    reach=u32,
    fall=u32,
    largest=Bit * 16,
    moves=Bit * 2,
    runner_up=Bit,
    step_level=(i16, 2560),
)
BodyTrack = shape(
    turn=i32 * 4, step=i32 * 4, step_change=i32 * 4, orientation=i16 * 4, logs=i16 * 4
)


def fresh_bodies():
    stats = fresh(Bodies)
    for gait in stats.gaits[:LANDING]:
        gait.turn[0][:6], gait.step[0][:6] = [-8192, 0] * 3, [-12288, 0, -12288, 0, -16384, 0]
        gait.step[2][:6] = [6144, 0, 6144, 0, 8192, -2048]
    stats.gaits[LANDING].step[0][:6] = [-4096, 0] * 3
    stats.gaits[LANDING].step[2][5] = stats.gaits[FLYING].step[2][5] = 8192
    return stats


def pools(plans, columns, motions):
    """The parts of a kind's statistics in order: each one's type and count."""
    every = [column for plan in plans for column in plan.columns]
    return dict(
        tables=(Table, len(plans)),
        entries=(Entry, len(every)),
        hot=(u64, 2 * sum(plan.words for plan in plans)),
        columns=(Column, columns),
        motions=(Motion, motions),
        successors=(u32 * 2, clamp(1 << (4 * len(every) - 1).bit_length(), 32, 256)),
        strings=(Strings, any(column.type == STRING for column in every)),
        bodies=(Bodies, sum(bool(plan.body) for plan in plans)),
    )


def padded(data):
    return bytes(data) + bytes(-len(bytes(data)) % 8)


class Source:
    """Takes arrays, each padded to 8 bytes, off the front of a state."""

    def __init__(self, data):
        self.rest = data

    def take(self, kind, count=1):
        size = ctypes.sizeof(kind) * count
        items, self.rest = (kind * count).from_buffer_copy(self.rest), self.rest[size + -size % 8:]
        return list(items)


def load_stats(plans, data):
    source = Source(data)
    if data:
        return SimpleNamespace(
            **{
                name: source.take(*pool)
                for name, pool in pools(plans, *source.take(u32, 2)).items()
            }
        )
    return SimpleNamespace(
        **{
            name: [fresh_bodies() if kind is Bodies else fresh(kind) for _ in range(count)]
            for name, (kind, count) in pools(plans, 0, 0).items()
        }
    )


def save_stats(plans, stats):
    counts = len(stats.columns), len(stats.motions)
    return struct.pack("<II", *counts) + b"".join(
        padded((kind * count)(*getattr(stats, name)))
        for name, (kind, count) in pools(plans, *counts).items()
    )


def grant_motions(plans, stats, age):
    entries = iter(stats.entries)
    for plan, table in zip(plans, stats.tables) if age < 32 or age % 32 == 0 else ():
        for column, entry in zip(plan.columns, entries):
            if not entry.stats:
                continue
            own = stats.columns[entry.stats - 1]
            if (
                own.misses >= (8 if age < 32 else 32)
                and own.misses > own.hits
                and not own.motion
                and len(stats.motions) < 96
                and not column.discrete
            ):
                motion = fresh(Motion)
                motion.is_float = column.content == FLOAT or (
                    column.content == WORD and own.float_votes > 0
                )
                stats.motions.append(motion)
                motion.slot, own.motion = table.motions, len(stats.motions)
                table.motions += 1
            if age >= 32:
                own.misses, own.hits = own.misses * 3 // 4, own.hits * 3 // 4
