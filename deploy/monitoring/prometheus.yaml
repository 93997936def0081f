global:
  scrape_interval: 15s

scrape_configs:
  - job_name: recall
    authorization:
      credentials_file: /run/secrets/metrics_key
    # Each replica counts for itself, and this finds them all.
    dns_sd_configs:
      - { names: [recall], type: A, port: 8000 }
