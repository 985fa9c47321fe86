# A whole Prometheus config, with the Alertmanager and the jobs that Debian's own has. To extend
# yours instead, add the rule file's name and snaprelay-job.yml.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["localhost:9093"]

rule_files:
  - snaprelay-alerts.yml

scrape_configs:
  - job_name: prometheus
    static_configs:
      - targets: ["localhost:9090"]
  - job_name: node
    static_configs:
      - targets: ["localhost:9100"]
  # SnaprelayDown looks for this job name.
  - job_name: snaprelay
    static_configs:
      # Each relay's metrics.listen.
      - targets: ["127.0.0.1:9777"]
