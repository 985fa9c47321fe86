# Every setting is described in /usr/share/doc/snaprelay/docs/configuration.md, and there are
# examples in /usr/share/snaprelay/config. After a change: systemctl reload snaprelay
metrics:
  listen: 127.0.0.1:9777
routes:
  - name: game
    mode: forward               # forward | encode | decode
    listen: 127.0.0.1:7777      # 0.0.0.0:7777 and a restart open it to players
    upstream: 127.0.0.1:27960   # the game server
    # repair: auto              # with mode: encode, rebuild what the network loses
