# Rocket League's ball and cars as a replay reader gives them: floats made from hundredths.
version: 2
name: rocket_league

to_client:
  frame:
    bodies[rest]:
      actor: i32 key
      rotation: f32[4] quaternion rate=spin
      position: f32[3] position step=0.01 rate=velocity
      velocity: f32[3] velocity step=0.01
      spin: f32[3] step=0.01
      sleeping: u8 flags
      throttle: u8
      steer: u8
      handbrake: u8 flags
