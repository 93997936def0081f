name: recall

services:
  recall:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: recall
    env_file: .env
    environment:
      APP_API_KEY: ${APP_API_KEY:?Set it in .env}
      METRICS_KEY: ${METRICS_KEY:?Set it in .env}
      RECALL_STORE: postgresql://recall:${POSTGRES_PASSWORD:?Set it in .env}@postgres/recall
      REDIS_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis
    # Keys travel in a header, so other machines should come through a proxy that speaks HTTPS.
    ports: ["127.0.0.1:8000:8000"]
    volumes: [cache:/data]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    stop_grace_period: 40s
    restart: unless-stopped
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  postgres:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: recall
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, which is closed while the first start is still setting up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=recall]
      interval: 3s
      retries: 20
    restart: unless-stopped

  redis:
    image: redis:8-alpine
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?Set it in .env}", --save, "", --maxmemory, 64mb, --maxmemory-policy, volatile-ttl]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 3s
    restart: unless-stopped

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    volumes:
      - ./monitoring/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - prometheus:/prometheus
    secrets: [metrics_key]
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
    restart: unless-stopped

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?Set it in .env}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./monitoring/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/recall.yaml:ro
      - ./monitoring/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/recall.yaml:ro
      - ./monitoring/dashboard.json:/etc/grafana/dashboards/recall.json:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:3000/api/health"]
      interval: 10s
    restart: unless-stopped
    depends_on: [prometheus]

secrets:
  metrics_key:
    environment: METRICS_KEY

volumes:
  cache:
  postgres:
  prometheus:
  grafana:
