# For /etc/grafana/provisioning/dashboards/.
apiVersion: 1
providers:
  - name: snaprelay
    type: file
    options:
      path: /usr/share/snaprelay/dashboards
