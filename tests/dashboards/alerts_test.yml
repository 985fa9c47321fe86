# For `promtool test rules`. Each case has a relay that must raise the alert, and others that
# come close and must not. Samples are a minute apart.
rule_files: [../../dashboards/prometheus/snaprelay-alerts.yml]

tests:
  - name: down, but not for one missed scrape
    interval: 1m
    input_series:
      - {series: 'up{job="snaprelay", instance="bad"}', values: 1 1 0 0 0}
      - {series: 'up{job="snaprelay", instance="blip"}', values: 1 1 1 1 0}
      - {series: 'up{job="node", instance="other"}', values: 0x4}
    alert_rule_test:
      - alertname: SnaprelayDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {job: snaprelay, instance: bad, severity: critical}
            exp_annotations:
              summary: bad does not answer scrapes.
              runbook: Run `systemctl status snaprelay`; if it is up, check metrics.listen and the firewall.

  - name: restarting, but not for one upgrade
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{instance="bad"}', values: 0+60x10}
      - {series: 'process_start_time_seconds{instance="upgraded"}', values: 0x5 300x4}
      - {series: 'process_start_time_seconds{instance="other"}', values: 0+60x10}
      - {series: 'snaprelay_build_info{instance="bad"}', values: 1x10}
      - {series: 'snaprelay_build_info{instance="upgraded"}', values: 1x10}
    promql_expr_test:
      - expr: &firing count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{alertname="SnaprelayRestarting", instance="bad"}', value: 1}]

  - name: a refused reload, unless it is soon put right
    interval: 1m
    input_series:
      - {series: 'snaprelay_config_last_reload_successful{instance="bad"}', values: 1 0x6}
      - {series: 'snaprelay_config_last_reload_successful{instance="fixed"}', values: 1 0 0 1x4}
    promql_expr_test:
      - expr: *firing
        eval_time: 7m
        exp_samples: [{labels: '{alertname="SnaprelayReloadFailed", instance="bad"}', value: 1}]

  - name: few descriptors left
    interval: 1m
    input_series:
      - {series: 'process_open_fds{instance="bad"}', values: 950x6}
      - {series: 'process_max_fds{instance="bad"}', values: 1000x6}
      - {series: 'snaprelay_build_info{instance="bad"}', values: 1x6}
      - {series: 'process_open_fds{instance="busy"}', values: 850x6}
      - {series: 'process_max_fds{instance="busy"}', values: 1000x6}
      - {series: 'snaprelay_build_info{instance="busy"}', values: 1x6}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="SnaprelayDescriptorsLow", instance="bad"}', value: 1}]

  - name: a server that stays down, but not one that restarts or an empty slot
    interval: 1m
    input_series:
      - {series: 'snaprelay_server_down{instance="bad"}', values: _ 1x4}
      - {series: 'snaprelay_server_down{instance="restarted"}', values: _ _ _ 1 stale}
      - {series: 'snaprelay_upstream_up{instance="empty"}', values: 0x5}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="SnaprelayUpstreamDown", instance="bad"}', value: 1}

  - name: a silent server, which is not also called stalling
    interval: 1m
    input_series:
      - {series: 'snaprelay_server_silent{instance="bad"}', values: 1x10}
      - {series: 'snaprelay_lagging_seconds_total{instance="bad", mode="encode", cause="server_stall"}', values: 0+240x10}
      - {series: 'snaprelay_player_seconds_total{instance="bad", mode="encode"}', values: 0+240x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="SnaprelayServerSilent", instance="bad"}', value: 1}

  - name: stalls for the match, but not for one player of four
    interval: 1m
    input_series:
      - {series: 'snaprelay_lagging_seconds_total{instance="bad", mode="encode", cause="server_stall"}', values: 0+200x10}
      - {series: 'snaprelay_player_seconds_total{instance="bad", mode="encode"}', values: 0+240x10}
      - {series: 'snaprelay_lagging_seconds_total{instance="one", mode="encode", cause="server_stall"}', values: 0+60x10}
      - {series: 'snaprelay_player_seconds_total{instance="one", mode="encode"}', values: 0+240x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="SnaprelayServerStalling", instance="bad"}', value: 1}

  - name: everyone refused, but not one player beside three who play
    interval: 1m
    input_series:
      - {series: 'snaprelay_handshakes_refused_total{instance="empty", reason="key"}', values: 0+20x6}
      - {series: 'snaprelay_refused_addresses{instance="empty"}', values: 1x6}
      - {series: 'snaprelay_player_seconds_total{instance="empty"}', values: 0+0x6}
      - {series: 'snaprelay_handshakes_refused_total{instance="rotated", reason="key"}', values: 0+20x6}
      - {series: 'snaprelay_refused_addresses{instance="rotated"}', values: 5x6}
      - {series: 'snaprelay_player_seconds_total{instance="rotated"}', values: 0+600x6}
      - {series: 'snaprelay_handshakes_refused_total{instance="one", reason="key"}', values: 0+20x6}
      - {series: 'snaprelay_refused_addresses{instance="one"}', values: 1x6}
      - {series: 'snaprelay_player_seconds_total{instance="one"}', values: 0+180x6}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="SnaprelayRefusingEveryone", instance="empty"}', value: 1}
          - {labels: '{alertname="SnaprelayRefusingEveryone", instance="rotated"}', value: 1}

  - name: newcomers refused for want of room, but not by a list
    interval: 1m
    input_series:
      - {series: 'snaprelay_dropped_total{instance="bad", reason="session_limit"}', values: 0+5x6}
      - {series: 'snaprelay_dropped_total{instance="earlier", reason="no_ports"}', values: 0 9x5}
      - {series: 'snaprelay_dropped_total{instance="strict", reason="denied"}', values: 0+500x6}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="SnaprelayRefusingPlayers", instance="bad"}', value: 1}]

  - name: nearly full
    interval: 1m
    input_series:
      - {series: 'snaprelay_sessions{instance="bad"}', values: 95x6}
      - {series: 'snaprelay_max_sessions{instance="bad"}', values: 100x6}
      - {series: 'snaprelay_sessions{instance="busy"}', values: 85x6}
      - {series: 'snaprelay_max_sessions{instance="busy"}', values: 100x6}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="SnaprelayNearlyFull", instance="bad"}', value: 1}]

  - name: steady kernel drops, but not a stray one
    interval: 1m
    input_series:
      - {series: 'snaprelay_dropped_total{instance="bad", reason="receive_queue_overflow"}', values: 0+600x6}
      - {series: 'snaprelay_dropped_total{instance="short of CPU", reason="overload"}', values: 0+600x6}
      - {series: 'snaprelay_dropped_total{instance="stray", reason="receive_queue_overflow"}', values: 0+5x6}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="SnaprelayOverloaded", instance="bad"}', value: 1}
          - {labels: '{alertname="SnaprelayOverloaded", instance="short of CPU"}', value: 1}

  - name: impairment left on, but not a short test
    interval: 1m
    input_series:
      - {series: 'snaprelay_impairment_active{instance="bad", direction="to_client"}', values: 1x65}
      - {series: 'snaprelay_impairment_active{instance="bad", direction="to_server"}', values: 0x65}
      - {series: 'snaprelay_impairment_active{instance="testing", direction="to_client"}', values: 0x30 1x34}
    promql_expr_test:
      - expr: *firing
        eval_time: 65m
        exp_samples: [{labels: '{alertname="SnaprelayImpairmentLeftOn", instance="bad"}', value: 1}]

  - name: slow round trips, from one end only and not for one player of four
    interval: 1m
    input_series:
      - {series: 'snaprelay_rtt_seconds_bucket{instance="bad", mode="encode", le="0.25"}', values: 0+30x15}
      - {series: 'snaprelay_rtt_seconds_bucket{instance="bad", mode="encode", le="0.5"}', values: 0+100x15}
      - {series: 'snaprelay_rtt_seconds_bucket{instance="bad", mode="encode", le="+Inf"}', values: 0+100x15}
      - {series: 'snaprelay_rtt_seconds_bucket{instance="far-end", mode="decode", le="0.25"}', values: 0+30x15}
      - {series: 'snaprelay_rtt_seconds_bucket{instance="far-end", mode="decode", le="0.5"}', values: 0+100x15}
      - {series: 'snaprelay_rtt_seconds_bucket{instance="far-end", mode="decode", le="+Inf"}', values: 0+100x15}
      - {series: 'snaprelay_rtt_seconds_bucket{instance="fine", mode="encode", le="0.25"}', values: 0+75x15}
      - {series: 'snaprelay_rtt_seconds_bucket{instance="fine", mode="encode", le="0.5"}', values: 0+100x15}
      - {series: 'snaprelay_rtt_seconds_bucket{instance="fine", mode="encode", le="+Inf"}', values: 0+100x15}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="SnaprelayHighRtt", instance="bad"}', value: 1}]

  - name: loss for half the players, but not for one of four
    interval: 1m
    input_series:
      - {series: 'snaprelay_lagging_seconds_total{instance="bad", mode="encode", cause="uplink_loss"}', values: 0+120x15}
      - {series: 'snaprelay_player_seconds_total{instance="bad", mode="encode"}', values: 0+240x15}
      - {series: 'snaprelay_lagging_seconds_total{instance="one", mode="encode", cause="downlink_loss"}', values: 0+60x15}
      - {series: 'snaprelay_player_seconds_total{instance="one", mode="encode"}', values: 0+240x15}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="SnaprelayHighLoss", instance="bad"}', value: 1}

  - name: a link that adds bytes, but not an idle one
    interval: 1m
    input_series:
      - {series: 'snaprelay_wire_header_bytes_total{instance="bad", mode="encode"}', values: 0+100000x70}
      - {series: 'snaprelay_payload_header_bytes_total{instance="bad", mode="encode"}', values: 0+100000x70}
      - {series: 'snaprelay_wire_header_bytes_total{instance="fine", mode="encode"}', values: 0+100000x70}
      - {series: 'snaprelay_payload_header_bytes_total{instance="fine", mode="encode"}', values: 0+100000x70}
      - {series: 'snaprelay_wire_header_bytes_total{instance="idle", mode="encode"}', values: 0+900x70}
      - {series: 'snaprelay_payload_header_bytes_total{instance="idle", mode="encode"}', values: 0+900x70}
      - {series: 'snaprelay_wire_bytes_total{instance="bad", mode="encode"}', values: 0+7000000x70}
      - {series: 'snaprelay_payload_bytes_total{instance="bad", mode="encode"}', values: 0+6000000x70}
      - {series: 'snaprelay_wire_bytes_total{instance="fine", mode="encode"}', values: 0+900000x70}
      - {series: 'snaprelay_payload_bytes_total{instance="fine", mode="encode"}', values: 0+6000000x70}
      - {series: 'snaprelay_wire_bytes_total{instance="idle", mode="encode"}', values: 0+900x70}
      - {series: 'snaprelay_payload_bytes_total{instance="idle", mode="encode"}', values: 0+60x70}
    promql_expr_test:
      - expr: *firing
        eval_time: 70m
        exp_samples: [{labels: '{alertname="SnaprelayCodingDoesNotPay", instance="bad"}', value: 1}]
