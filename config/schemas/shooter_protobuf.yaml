# The shooter as Protobuf. Fields are numbered from 1 unless field=N says otherwise.
version: 2
name: shooter
format: protobuf

types:
  player:
    id: uint32 key
    x: uint32 position rate=vx*8
    y: uint32 position rate=vy*8
    vx: sint32 velocity
    vy: sint32 velocity
    aim: uint32 angle=1024
    health: uint32
    ammo: uint32
    weapon: uint32 enum
    flags: uint32 flags
    life: uint32 counter teleport
    score: uint32 counter
  shot:
    id: uint32 key
    owner: uint32 enum
    weapon: uint32 enum
    x: uint32 position rate=vx*8
    y: uint32 position rate=vy*8
    vx: sint32 velocity
    vy: sint32 velocity

to_client:
  snapshot:
    tick: uint32 counter clock=60Hz
    last_input: uint32 counter last_input
    players: player[]
    shots: shot[]
