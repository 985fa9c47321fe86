  # SnaprelayDown looks for this job name. The targets are each relay's metrics.listen.
  - job_name: snaprelay
    static_configs:
      - targets: ["127.0.0.1:9777"]
