version: 2
format: protobuf
types: {vec: {x: float, y: double always}}
to_client:
  m:
    tick: uint64
    ships[] field=3: {id: sint32 key, at: vec, name: string inline=2, guns: "int32[]", aim: "float[2]"}
    scores: vec[] map=string
    loose: fixed32[] unpacked field=200
