# A DDNet snapshot: a list of offsets, then items whose layout depends on their type.
version: 2
name: ddnet

types:
  character:
    tick: i32 time
    position: i32[2] position rate=velocity*50/256
    velocity: i32[2] velocity
    angle: i32
    direction: i32 enum
    jumped: i32 flags
    hooked_player: i32 enum
    hook_state: i32 enum
    hook_tick: i32
    hook: i32[2] position
    hook_direction: i32[2]
    player_flags: i32 flags
    health: i32
    armor: i32
    ammo: i32
    weapon: i32 enum
    emote: i32 enum
    attack_tick: i32
  player_info:
    local: i32 flags
    client: i32 enum
    team: i32 enum
    score: i32
    latency: i32
  # Extensions get their type numbers from the server, counting down from 32767.
  character_extension:
    flags: i32 flags
    freeze_end: i32
    jumps: i32
    checkpoint: i32
    hook_strength: i32
    jumped: i32
    ninja_tick: i32
    freeze_start: i32
    target: i32[2]
  item:
    id: u16 key
    type: u16 enum
    character: character if=type==9
    player_info: player_info if=type==10
    extension: character_extension if=type==32765
    # The next item's offset says where these end.
    words: i32[rest] else

to_client:
  snapshot:
    data_size: i32
    item_count: i32
    offsets: i32[item_count] offsets_of=items
    items: item[item_count] size=data_size
