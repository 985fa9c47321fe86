# Relays a game's datagrams unchanged, and measures them. Players connect to port 7777.
metrics:
  listen: 127.0.0.1:9777

routes:
  - name: arena
    mode: forward
    listen: ":7777"
    upstream: 127.0.0.1:27960
    # The server sees each player's address as another one, so its limits and bans still work.
    upstream_source: 127.16.0.0/12
