# The shooter as MessagePack, each struct an array of its fields. Maps by these names fit too.
version: 2
name: shooter
format: msgpack

types:
  player:
    id: i32 key
    x: i32 position rate=vx*8
    y: i32 position rate=vy*8
    vx: i32 velocity
    vy: i32 velocity
    aim: i32 angle=1024
    health: i32
    ammo: i32
    weapon: i32 enum
    flags: i32 flags
    life: i32 counter teleport
    score: i32 counter
  shot:
    id: i32 key
    owner: i32 enum
    weapon: i32 enum
    x: i32 position rate=vx*8
    y: i32 position rate=vy*8
    vx: i32 velocity
    vy: i32 velocity

to_client:
  snapshot:
    tick: i32 counter clock=60Hz
    last_input: i32 counter last_input
    players: player[]
    shots: shot[]
