# A whole Prometheus config. To extend your own instead, copy the rule file's name and the job.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - snaprelay-alerts.yml

scrape_configs:
  # SnaprelayDown looks for this job name.
  - job_name: snaprelay
    static_configs:
      # Each relay's metrics.listen.
      - targets: ["127.0.0.1:9777"]
