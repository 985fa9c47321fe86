# The same shooter with its floats as the simulation has them, in metres and seconds.
version: 2
name: shooter

types:
  player:
    id: u16 key
    position: f32[2] position rate=velocity bounds=0..160
    velocity: f32[2] velocity
    aim: f32 angle=radians
    health: u8
    ammo: u8
    weapon: u8 enum
    flags: u8 flags
    life: u8 counter teleport
    score: u16 counter
  shot:
    id: u16 key
    owner: u8 enum
    weapon: u8 enum
    position: f32[2] position rate=velocity
    velocity: f32[2] velocity

to_client:
  snapshot:
    type: u8 tag=1
    tick: u32 counter clock=60Hz
    last_input: u32 counter last_input
    player_count: u8
    shot_count: u8
    players: player[player_count]
    shots: shot[shot_count]
