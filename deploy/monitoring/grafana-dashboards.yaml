apiVersion: 1
providers:
  - name: Recall
    type: file
    options:
      path: /etc/grafana/dashboards
