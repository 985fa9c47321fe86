# A Quake 3 snapshot before the game's own delta coding: the player's state, then the entities in view.
version: 1
name: quake3

types:
  player_state:
    commandTime: i32 time last_input
    pm_type: i32 enum
    bobCycle: i32 counter wrap=256
    pm_flags: i32 flags
    pm_time: i32 time
    origin: f32[3] position rate=velocity teleport=256
    velocity: f32[3] velocity
    weaponTime: i32 time
    gravity: i32
    speed: i32
    delta_angles: i32[3] angle=65536 smooth=step
    groundEntityNum: i32 enum
    legsTimer: i32 time
    legsAnim: i32 enum
    torsoTimer: i32 time
    torsoAnim: i32 enum
    movementDir: i32 enum
    grapplePoint: f32[3]
    eFlags: i32 flags
    eventSequence: i32 counter
    events: i32[2] enum
    eventParms: i32[2]
    externalEvent: i32 enum
    externalEventParm: i32
    externalEventTime: i32 time
    clientNum: i32 enum teleport
    weapon: i32 enum
    weaponstate: i32 enum
    viewangles: f32[3] angle=degrees
    viewheight: i32
    damageEvent: i32 counter
    damageYaw: i32
    damagePitch: i32
    damageCount: i32
    stats: i32[16]
    persistant: i32[16]
    powerups: i32[16] time
    ammo: i32[16]
    generic1: i32
    loopSound: i32 enum
    jumppad_ent: i32 enum
    ping: i32
    pmove_framecount: i32 counter
    jumppad_frame: i32
    entityEventSequence: i32 counter

  entity_state:
    number: i32 key
    eType: i32 enum teleport
    eFlags: i32 flags
    pos:
      trType: i32 enum
      trTime: i32 time
      trDuration: i32
      trBase: f32[3] position rate=trDelta teleport=256
      trDelta: f32[3] velocity
    apos:
      trType: i32 enum
      trTime: i32 time
      trDuration: i32
      trBase: f32[3] angle=degrees
      trDelta: f32[3]
    time: i32 time
    time2: i32 time
    origin: f32[3] position smooth=step
    origin2: f32[3]
    angles: f32[3] angle=degrees smooth=step
    angles2: f32[3]
    otherEntityNum: i32 enum
    otherEntityNum2: i32 enum
    groundEntityNum: i32 enum
    constantLight: i32 flags
    loopSound: i32 enum
    modelindex: i32 enum
    modelindex2: i32 enum
    clientNum: i32 enum
    frame: i32
    solid: i32 enum
    event: i32 enum
    eventParm: i32
    powerups: i32 flags
    weapon: i32 enum
    legsAnim: i32 enum
    torsoAnim: i32 enum
    generic1: i32

to_client:
  snapshot:
    player: player_state
    entities: entity_state[rest]
