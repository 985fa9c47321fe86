version: 1
to_client:
  world:
    kind: u4 tag=0x3
    count: u4
    units[count]:
      id: u24be key
      largest: u2 quaternion_largest
      turn: i10[3] quaternion
      at: f64[2] position bounds=0..8,-1..6 teleport=2 smooth=linear
      yaw: f32 angle=degrees wrap=360
      name: bytes[u8]
      player: u8 owner
    text: bytes[rest]
    input: u32 last_input
