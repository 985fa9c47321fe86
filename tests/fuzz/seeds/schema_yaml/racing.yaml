version: 1
name: racing
byte_order: big

types:
  header:
    magic: bytes[2] tag="RC"
    type: u8
    tick: u24 counter
  car:
    id: u16 key
    position: f32[2] position rate=velocity
    velocity: f32[2] velocity
    heading: u16 angle
    gear: u3 enum
    lap: u5 counter
    driver: bytes[16]

to_client:
  state:
    header: header tag.type=1
    cars: car[u8]
to_server:
  input:
    header: header tag.type=2
    steering: i8
