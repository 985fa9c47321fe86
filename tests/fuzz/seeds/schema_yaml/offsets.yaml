version: 2
bit_order: msb_first
byte_order: little
to_client:
  m:
    size: u16 min=-2
    n: u8
    at: u16[n] offsets_of=items
    items[n] size=size: {id: varint64, words: "i16[rest]"}
    blob: bytes[rest] size=varint
    odd: i57
    tail: u13[rest]
