# From the repository's root: docker build -f deploy/Dockerfile -t recall .
FROM node:22-slim AS page
WORKDIR /build/web
COPY web/package.json web/package-lock.json web/.npmrc ./
RUN npm ci --omit=dev --no-audit --no-fund
COPY web ./
RUN npm run build

FROM python:3.11-slim AS package
WORKDIR /build
COPY pyproject.toml README.md LICENSE ./
COPY scripts/build_page.py scripts/
COPY src src
COPY --from=page /build/src/recall/server/built src/recall/server/built
RUN python -m venv /opt/recall && /opt/recall/bin/pip install --no-cache-dir ".[trino]"

FROM python:3.11-slim
# The local model's library needs OpenMP, which neither its wheel nor this image has.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists/*
RUN useradd --uid 10001 --home-dir /data --create-home recall
COPY --from=package /opt/recall /opt/recall
ENV PATH=/opt/recall/bin:$PATH RECALL_HOST=0.0.0.0 RECALL_HOME=/data/memory RECALL_CACHE_DIR=/data/cache
USER 10001
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=30s CMD ["python", "-c", "import os, http.client as h; c = h.HTTPConnection('127.0.0.1', int(os.environ.get('PORT', 8000)), timeout=3); c.request('GET', '/health'); assert c.getresponse().status == 200"]
CMD ["recall", "serve"]
