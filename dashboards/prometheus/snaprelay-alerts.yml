groups:
  - name: snaprelay-process
    rules:
      - alert: SnaprelayDown
        expr: up{job="snaprelay"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes."
          runbook: Run `systemctl status snaprelay`; if it is up, check metrics.listen and the firewall.

      - alert: SnaprelayRestarting
        expr: changes(process_start_time_seconds[15m]) > 3 and on (job, instance) snaprelay_build_info
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} restarted {{ $value }} times in 15 minutes."
          runbook: Look in `journalctl -u snaprelay` for a watchdog time-out or an out-of-memory kill.

      - alert: SnaprelayReloadFailed
        expr: snaprelay_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused its config, and would not start with it."
          runbook: Fix what `snaprelay check -c FILE` reports, then reload.

      - alert: SnaprelayDescriptorsLow
        expr: process_open_fds / process_max_fds > 0.9 and on (job, instance) snaprelay_build_info
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its descriptors."
          runbook: Raise LimitNOFILE in the unit and restart; each session holds one descriptor.

  - name: snaprelay-routes
    rules:
      - alert: SnaprelayUpstreamDown
        expr: snaprelay_server_down == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.upstream }} went down under the players of {{ $labels.route }} on {{ $labels.instance }}."
          runbook: Start the game server. The alert ends when it answers a client, or 15 minutes after the last player gave up.

      - alert: SnaprelayServerSilent
        expr: snaprelay_server_silent == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.upstream }} sends nothing to the players of {{ $labels.route }} on {{ $labels.instance }}."
          runbook: The game server holds its port but has hung, or its host is cut off; restart it.

      - alert: SnaprelayServerStalling
        expr: |
          rate(snaprelay_lagging_seconds_total{cause="server_stall", mode!="decode"}[5m])
            / ignoring (cause) rate(snaprelay_player_seconds_total[5m]) > 0.34
          unless on (job, instance, route) (snaprelay_server_silent or snaprelay_server_down)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The players of {{ $labels.route }} on {{ $labels.instance }} spend {{ $value | humanizePercentage }} of their time on a stalling server."
          runbook: "`snaprelay why ADDRESS` names the server and the length of its stalls; look at its CPU, disk and garbage collector."

      # One player with a wrong key, beside others who play, is not the route's fault.
      - alert: SnaprelayRefusingEveryone
        expr: |
          rate(snaprelay_handshakes_refused_total[2m]) > 0
          and ignoring (reason) (
            snaprelay_refused_addresses >= 3
            or (snaprelay_refused_addresses > 0 and rate(snaprelay_player_seconds_total[1m]) == 0)
          )
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.route }} on {{ $labels.instance }} refuses every newcomer for their {{ $labels.reason }}."
          runbook: Compare the route's secret_key_file or token key with what clients and the matchmaker were given; the log has each reason.

      - alert: SnaprelayRefusingPlayers
        expr: rate(snaprelay_dropped_total{reason=~"session_limit|no_descriptors|no_ports"}[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.route }} on {{ $labels.instance }} turns newcomers away: {{ $labels.reason }}."
          runbook: Raise max_sessions, LimitNOFILE or net.ipv4.ip_local_port_range, as the reason says, or add a relay.

      - alert: SnaprelayNearlyFull
        expr: snaprelay_sessions / snaprelay_max_sessions > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.route }} on {{ $labels.instance }} is {{ $value | humanizePercentage }} full."
          runbook: If `snaprelay top` shows real players, raise max_sessions; if not, set max_sessions_per_address.

      - alert: SnaprelayOverloaded
        expr: rate(snaprelay_dropped_total{reason=~"overload|receive_queue_overflow|send_queue_full"}[2m]) > 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.route }} on {{ $labels.instance }} cannot keep up, and drops datagrams: {{ $labels.reason }}."
          runbook: For overload, add CPU, workers or a relay. For a queue, check the uplink and raise net.core.rmem_max, wmem_max and socket_buffer.

      - alert: SnaprelayImpairmentLeftOn
        expr: max without (direction) (snaprelay_impairment_active) == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.route }} on {{ $labels.instance }} has been impaired on purpose for an hour."
          runbook: Run `snaprelay impair ROUTE off`, and remove any impair section from the config.

  # Both ends of a link see these, so only the encode end raises them.
  - name: snaprelay-links
    rules:
      - alert: SnaprelayHighRtt
        expr: histogram_quantile(0.5, rate(snaprelay_rtt_seconds_bucket{mode="encode"}[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Most round trips of {{ $labels.route }} on {{ $labels.instance }} exceed 250 ms."
          runbook: Look at this host's uplink, and in `snaprelay top` at whether the slow players share a network.

      # It counts players, since one bad line can outweigh many good ones in a count of packets.
      - alert: SnaprelayHighLoss
        expr: |
          rate(snaprelay_lagging_seconds_total{mode="encode", cause=~"downlink_loss|uplink_loss"}[5m])
            / ignoring (cause) group_left rate(snaprelay_player_seconds_total[5m]) > 0.34
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the players of {{ $labels.route }} on {{ $labels.instance }} lag from {{ $labels.cause }}."
          runbook: Look at this host's uplink, and in `snaprelay top --sort loss` at whether the players share a network.

      - alert: SnaprelayCodingDoesNotPay
        expr: |
          sum without (direction) (rate(snaprelay_wire_bytes_total{mode="encode"}[15m])
            + rate(snaprelay_wire_header_bytes_total[15m]))
          / (sum without (direction) (rate(snaprelay_payload_bytes_total[15m])
            + rate(snaprelay_payload_header_bytes_total[15m])) > 10000) > 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "The link of {{ $labels.route }} on {{ $labels.instance }} is larger than the game's own traffic."
          runbook: Run `snaprelay analyze` on a capture; a game that packs or encrypts its datagrams belongs on a forward route.
