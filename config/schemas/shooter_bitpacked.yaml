# The shooter as a bit stream with no alignment, with ranges and optional fields.
version: 2
name: shooter
bit_order: lsb_first

types:
  player:
    id: u6 key
    position: u15[2] position rate=velocity*8
    velocity: u9[2] velocity min=-256 optional
    aim: u10 angle
    health: u7 optional default=100
    ammo: u5
    weapon: u2 enum
    flags: u5 flags
    life: u8 counter teleport
    score: u10 counter optional
  shot:
    id: u16 key
    owner: u6 enum
    weapon: u2 enum
    position: u15[2] position rate=velocity*8
    velocity: u11[2] velocity min=-1024

to_client:
  snapshot:
    type: u3 tag=1
    tick: u16 counter clock=60Hz
    last_input: u16 counter last_input
    player_count: u6
    shot_count: u8
    players: player[player_count]
    shots: shot[shot_count]
