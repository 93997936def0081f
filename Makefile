PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all lint

demo: .venv/installed
	$(BIN)/recall demo

test: .venv/installed-dev web/node_modules
	POSTGRES_BIN="$$(scripts/find-server postgres)" && export POSTGRES_BIN && $(BIN)/pytest -m "not heavy" $(ARGS)

test-all: test
	MARIADB_BIN="$$(scripts/find-server mariadb)" && TRINO_BIN="$$(scripts/find-server trino)" && \
		export MARIADB_BIN TRINO_BIN && $(BIN)/pytest -m heavy $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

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
