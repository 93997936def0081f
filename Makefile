PYTHON ?= python3
BIN := .venv/bin
PAGE := src/recall/server/built/index.html
API_TYPES := web/src/api/openapi.d.ts

EMULATORS := .tools/emulators
PEERS := .tools/peers
PEER_PYTHON ?= python3.12

.PHONY: demo page test test-all lint bench

demo: .venv/installed page
	$(BIN)/recall demo

page: $(PAGE)

# Sets a variable to the folder of a server's programs, which are installed if need be.
find = $(1)_BIN="$$(scripts/find-server $(2))" && export $(1)_BIN &&

test: .venv/installed-dev page
	$(call find,POSTGRES,postgres) $(BIN)/pytest -m "not heavy" -n 2 $(ARGS)
	cd web && npm test

test-all: test $(EMULATORS)/bigquery/installed $(EMULATORS)/snowflake/installed
	$(call find,POSTGRES,postgres) $(call find,REDIS,redis) $(call find,PROMETHEUS,prometheus) \
		$(call find,KUBECTL,kubectl) $(call find,COMPOSE,compose) $(call find,MARIADB,mariadb) \
		$(call find,TRINO,trino) BIGQUERY_BIN=$(CURDIR)/$(EMULATORS)/bigquery/bin \
		SNOWFLAKE_BIN=$(CURDIR)/$(EMULATORS)/snowflake/bin $(BIN)/pytest -m heavy $(ARGS)
	$(call find,CHROMIUM,chromium) cd web && npm run test:browser

lint: .venv/installed-dev web/node_modules $(API_TYPES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	cd web && npm run lint

bench: .venv/installed-dev $(PEERS)/memories/installed $(PEERS)/postgres-mcp/installed $(PEERS)/first-release/installed
	$(BIN)/python benchmarks/unlearning.py
	$(call find,POSTGRES,postgres) $(BIN)/python benchmarks/queries.py
	$(BIN)/python benchmarks/search.py
	$(BIN)/python benchmarks/taught.py
	$(BIN)/python benchmarks/metrics.py
	$(call find,POSTGRES,postgres) $(BIN)/python benchmarks/server_cpu.py
	$(BIN)/python benchmarks/growth.py
	$(call find,POSTGRES,postgres) $(call find,REDIS,redis) $(BIN)/python benchmarks/load.py

$(PEERS)/first-release/installed:
	mkdir -p $(@D)/source
	git archive ddd77f3 | tar -x -C $(@D)/source
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet $(@D)/source
	touch $@

$(PEERS)/%/installed: benchmarks/peers/%.txt
	$(PEER_PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	$(if $(filter postgres-mcp,$*),$(@D)/bin/pip install --quiet --no-deps postgres-mcp==0.3.0)
	touch $@

# Each needs another sqlglot than Recall does. An old pip cannot resolve the first one's packages.
$(EMULATORS)/%/installed: tests/support/emulators/%.txt
	$(PYTHON) -m venv --upgrade-deps $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Recall needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

web/node_modules: web/package-lock.json
	cd web && npm ci --no-audit --no-fund
	touch $@

$(PAGE): web/node_modules $(wildcard web/*.html web/*.ts web/src/* web/src/*/*)
	cd web && npm run build

$(API_TYPES): $(wildcard src/recall/server/*.py src/recall/core/*.py) | .venv/installed-dev web/node_modules
	$(BIN)/python -c 'import json, recall.server.app as s; print(json.dumps(s.described_app().openapi()))' | \
		(cd web && npx openapi-typescript --default-non-nullable false --output ../$@)
