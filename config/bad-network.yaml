# One game server behind three bad networks. Testers choose one by its port.
metrics:
  listen: 127.0.0.1:9777

routes:
  - &tester
    name: mobile
    mode: forward
    listen: 127.0.0.1:7001
    upstream: 127.0.0.1:27960
    impair: {preset: 4g}

  - <<: *tester
    name: lossy
    listen: 127.0.0.1:7002
    impair:
      seed: 1
      delay: 40ms
      jitter: 10ms
      to_client:
        loss: 5%
        burst: {length: 3}
        rate: 512kbit/s
        queue: 16KiB

  - <<: *tester
    name: train-ride
    listen: 127.0.0.1:7003
    impair:
      repeat: true
      sequence:
        - {for: 30s, preset: 4g}
        - {for: 10s, preset: 3g}
        - {for: 2s, loss: 100%}
