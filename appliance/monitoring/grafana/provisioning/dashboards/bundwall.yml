apiVersion: 1
providers:
  - name: bundwall
    type: file
    allowUiUpdates: false
    options:
      path: /etc/grafana/dashboards
