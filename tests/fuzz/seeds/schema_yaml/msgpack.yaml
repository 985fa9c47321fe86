version: 2
format: msgpack
types: {vec: {x: f32 as=float64, y: f64 as=whole_or_float64}}
to_client:
  m:
    tick: u64
    ships[]: {id: i16 key as=signed, at: vec, name: string inline=2, guns: "u8[]", on: bool, other: any}
    scores: vec[] map=i32
