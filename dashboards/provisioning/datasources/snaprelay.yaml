# For /etc/grafana/provisioning/datasources/, unless Grafana already knows your Prometheus.
apiVersion: 1
datasources:
  - name: Prometheus (snaprelay)
    uid: snaprelay-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      # Keep it equal to scrape_interval: the dashboard's rates are taken over four of these.
      timeInterval: 15s
