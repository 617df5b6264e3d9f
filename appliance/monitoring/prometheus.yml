# Start Prometheus with --web.listen-address=127.0.0.1:9090: it asks for no credential.
global:
  scrape_interval: 5s
  scrape_timeout: 5s
  evaluation_interval: 5s

# Relative to this file.
rule_files:
  - alerts.yml

scrape_configs:
  # The gateway answers for every service. An address, not a name, so that nothing is looked up.
  - job_name: bundwall
    static_configs:
      - targets: ["127.0.0.1:9464"]
