# Rocket League's ball and cars with the integers of its replays, in hundredths of the game's units.
version: 2
name: rocket_league

to_client:
  frame:
    bodies[rest]:
      actor: i32 key
      largest: i32 quaternion_largest
      rotation: i32[3] quaternion bounds=0..262143 rate=spin
      position: i32[3] position rate=velocity
      velocity: i32[3] velocity
      spin: i32[3]
      sleeping: u8 flags
      throttle: u8
      steer: u8
      handbrake: u8 flags
