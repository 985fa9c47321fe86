version: 1
metrics: {listen: "[::1]:9777"}
log: {level: info, format: json}
admin: {socket: a.sock}
workers: auto
drain_timeout: 1m30s
routes:
  - &a
    name: a
    mode: decode
    listen: :1
    upstream: [game.example:2, 127.0.0.1:3]
    dejitter: auto
    mtu: 1200
    reference_limit: 64KiB
    allow: [10.0.0.0/8, "fd00::/8"]
    impair:
      seed: 1
      to_client: {delay: 15.5ms, jitter: 1 ms, distribution: pareto, loss: 2%, burst: {length: 3}}
      repeat: yes
      sequence:
        - {for: 1s, preset: 4g, rate: 1kbit/s, queue: 1MiB}
        - {for: 1s, spike: {every: 2s, for: 1s, delay: 9ms}, blackout: {every: 2s, for: 1s}}
  - {<<: *a, name: b, listen: "127.0.0.1:3", upstream: "127.0.0.1:4", upstream_source: 127.16.0.0/12}
