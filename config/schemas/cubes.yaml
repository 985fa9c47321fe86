# The 901 cubes of Glenn Fiedler's networked physics demo, as plain quantised state.
version: 1
name: cubes

types:
  cube:
    orientation_largest: i32 quaternion_largest
    orientation: i32[3] quaternion bounds=0..511
    # 512 units to the metre; z is the height.
    position: i32[3] position bounds=-131072..131072,-131072..131072,0..16384
    interacting: i32 flags

to_client:
  snapshot:
    cubes: cube[901]
