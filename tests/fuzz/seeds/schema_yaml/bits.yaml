version: 2
bit_order: lsb_first
types: {body: {x: i11 optional, y: f16, z: u40, name: "string[u3] inline=2"}}
to_client:
  m:
    flags: u3
    speed: u9[2] min=-256 optional
    ammo: zigzag if=flags&1 default=7
    items[u4]:
      id: u5 key
      type: u2
      body: body if=type==1
      rest: varint[u2] else
    gap: align
    text: string[zero]
    list[] until=3: {kind: u2, value: f32}
