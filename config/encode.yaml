# Beside the game server. Its other half is snaprelay-connect, a library, or decode.yaml.
metrics:
  listen: 127.0.0.1:9777

routes:
  - name: arena
    mode: encode
    listen: ":7777"
    upstream: 127.0.0.1:27960
    upstream_source: 127.16.0.0/12
    repair: auto                    # rebuild what the network loses, in both directions
    # schema: schemas/cubes.yaml    # the layout of your frames, for smaller packets
    # secret_key_file: arena.key    # from `snaprelay keygen`, to encrypt the link
    # secret_key_credential: arena  # the same under systemd; see docs/install.md

  # For players without the link, and for server browsers. With `plain_clients: true` above,
  # they share port 7777 instead.
  - name: arena-plain
    mode: forward
    listen: ":7778"
    upstream: 127.0.0.1:27960
    upstream_source: 127.16.0.0/12
