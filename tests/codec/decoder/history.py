"""What a table remembers of its records. Durations are in 16ths of a frame."""

from ctypes import c_int16 as i16, c_int32 as i32, c_uint8 as u8, c_uint16 as u16
from ctypes import c_uint32 as u32

from .stats import BodyTrack, shape


Sizes = shape(records=u16, active=u16, tracks=u16, motions=u8, departed=u8)
ActiveRecord = shape(index=u16, changes=u8, age=u8, track=u16)
Move = shape(change=i32, turn=i32, error=i16, mean_error=i16)
YOUTH, UNBORN = 15, 255


def track_type(plan, motions):
    return shape(
        duration=u32,
        roughness=i32,
        past=u8 * ((len(plan.columns) + 15) // 16 * 16),
        body=BodyTrack * bool(plan.body),
        moves=Move * motions,
    )


def differences(a, b):
    return sum(x != y for x, y in zip(a, b))
