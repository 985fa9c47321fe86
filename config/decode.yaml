# Beside the player, whose unmodified game connects to 127.0.0.1:27961.
metrics:
  listen: 127.0.0.1:9778

routes:
  - name: arena
    mode: decode
    listen: 127.0.0.1:27961
    upstream: 127.0.0.1:7777    # the host that runs encode.yaml
    dejitter: off               # auto evens out arrivals, for some delay
    # server_key: the 64 digits that `snaprelay keygen` printed
