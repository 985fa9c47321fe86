# The Pong of `snaprelay demo`: a field of 800 by 600 pixels, sent 60 times a second.
version: 1
name: pong

to_client:
  snapshot:
    tick: u32 counter
    # Smoothed, so that a drawn snapshot says which moment it shows.
    time_ms: u32 time smooth=linear
    ball[1]:
      # With its walls and its velocity known, the ball bounces even between two snapshots.
      position: f32[2] position bounds=0..800,0..600 rate=velocity
      velocity: f32[2] velocity smooth=step
    paddles[2]:
      player: u32 key owner
      last_input: u32 counter last_input
      y: f32 position bounds=50..550
      score: u32 counter
      name: bytes[16]

to_server:
  input:
    player: u32 enum
    number: u32 counter
    target_y: f32 position
