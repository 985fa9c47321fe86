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
        expr: min_over_time(snaprelay_upstream_up[1m]) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.upstream }} refuses datagrams from {{ $labels.route }} on {{ $labels.instance }}."
          runbook: Start the game server, or take it out of the route's upstream and reload.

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
        expr: histogram_quantile(0.9, rate(snaprelay_rtt_seconds_bucket{mode="encode"}[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A tenth of the round trips of {{ $labels.route }} on {{ $labels.instance }} exceed 250 ms."
          runbook: See in `snaprelay top` whether a few players are slow (their path) or all are (this host's).

      - alert: SnaprelayHighLoss
        expr: |
          rate(snaprelay_frames_lost_total{mode="encode"}[5m])
            / (rate(snaprelay_frames_sent_total[5m]) > 5) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.route }} on {{ $labels.instance }} loses {{ $value | humanizePercentage }} of its frames."
          runbook: Rule out impairment and the relay's own drops, then lower mtu in case the path drops large packets.

      - alert: SnaprelayCodingDoesNotPay
        expr: |
          sum without (direction) (rate(snaprelay_wire_bytes_total{mode="encode"}[15m]))
            / (sum without (direction) (rate(snaprelay_payload_bytes_total[15m])) > 10000) > 1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "The link of {{ $labels.route }} on {{ $labels.instance }} is larger than the game's own traffic."
          runbook: Run `snaprelay analyze` on a capture; a game that packs or encrypts its datagrams belongs on a forward route.
