apiVersion: 1
datasources:
  - name: Bundwall
    uid: bundwall-prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    editable: false
    jsonData:
      timeInterval: 5s # The scrape_interval in prometheus.yml.
